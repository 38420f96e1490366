//! What counts as a word, for the index and for a search alike.
//!
//! Neither database finds a Chinese word inside a sentence, so both index the keys made here: every word,
//! every CJK character and pair of them, and every short run of a name's parts, such as `user_id`.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The most characters that a search, or a find within a trajectory, may have.
pub const MAX_SEARCH: usize = 200;
/// A key is cut to this many bytes, which keeps hashes and encoded data from bloating the index.
const MAX_KEY: usize = 64;
/// The most parts of a name that one key holds.
const NAME_PARTS: usize = 4;

/// A run of letters and digits, or one character of a script that is written without spaces.
#[derive(Clone, Debug)]
struct Word<'a> {
    /// In lower case, and with full-width and decomposed letters in their usual form.
    folded: Cow<'a, str>,
    place: Range<usize>,
    is_unspaced: bool,
    /// Whether it continues the word before: the next character of a sentence, or the next part of a name.
    is_joined: bool,
}

impl Word<'_> {
    /// How many joined words of this kind one key holds.
    fn per_key(&self) -> usize {
        if self.is_unspaced { 2 } else { NAME_PARTS }
    }
}

fn is_unspaced(c: char) -> bool {
    // Thai and Lao, kana, Han, Hangul, compatibility Han, half-width kana, and the rare Han planes.
    matches!(c as u32, 0x0E00..=0x0EFF | 0x3005..=0x30FF | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F | 0x20000..=0x3FFFF)
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

fn fold(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        return word.into();
    }
    if word.is_ascii() {
        return word.to_ascii_lowercase().into();
    }
    word.nfkc().flat_map(char::to_lowercase).filter(|&c| c.is_alphanumeric() || is_mark(c)).collect()
}

fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let (mut end, mut was_unspaced) = (0, None);
    std::iter::from_fn(move || {
        // A mark continues a word, and never starts one: some are alphabetic, and most follow an emoji.
        let (gap, first) = text[end..].char_indices().find(|&(_, c)| c.is_alphanumeric() && !is_mark(c))?;
        let (start, unspaced) = (end + gap, is_unspaced(first));
        let joins =
            if unspaced { gap == 0 } else { gap > 0 && text[end..start].bytes().all(|byte| byte == b'_') };
        let is_joined = was_unspaced.replace(unspaced) == Some(unspaced) && joins;
        let rest = start + first.len_utf8();
        let continues = |c: char| is_mark(c) || (!unspaced && c.is_alphanumeric() && !is_unspaced(c));
        end = text[rest..].find(|c| !continues(c)).map_or(text.len(), |length| rest + length);
        Some(Word { folded: fold(&text[start..end]), place: start..end, is_unspaced: unspaced, is_joined })
    })
}

fn key<'a>(run: &'a [Word]) -> Cow<'a, str> {
    let whole = match run {
        [word] => Cow::Borrowed(&*word.folded),
        _ => run
            .iter()
            .map(|word| &*word.folded)
            .collect::<Vec<_>>()
            .join(if run[0].is_unspaced { "" } else { "_" })
            .into(),
    };
    if whole.len() > MAX_KEY { whole[..whole.floor_char_boundary(MAX_KEY)].to_owned().into() } else { whole }
}

/// The distinct keys that texts are indexed under, sorted. A key holds only letters, marks, digits and `_`.
pub fn index_keys(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut keys = HashSet::new();
    for text in texts {
        let mut run = Vec::new();
        for word in words(text.as_ref()) {
            if !word.is_joined {
                run.clear();
            } else if run.len() == word.per_key() {
                run.remove(0);
            }
            run.push(word);
            for key in (0..run.len()).map(|start| key(&run[start..])) {
                if !keys.contains(&*key) {
                    keys.insert(key.into_owned());
                }
            }
        }
    }
    let mut keys: Vec<String> = keys.into_iter().collect();
    keys.sort_unstable();
    keys
}

/// A word or a phrase of a search. It has at least one word.
#[derive(Clone, Debug)]
pub struct Term<'a>(Vec<Word<'a>>);

impl<'a> Term<'a> {
    /// The terms of a search: each quoted phrase, and each piece between spaces outside quotes.
    pub fn all_in(search: &'a str) -> Vec<Term<'a>> {
        let pieces = search.split(['"', '“', '”', '＂', '「', '」']).enumerate();
        pieces
            .flat_map(
                |(number, piece)| {
                    if number % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
                },
            )
            .map(|piece| Term(words(piece).collect()))
            .filter(|term| !term.0.is_empty())
            .collect()
    }

    /// The keys that any text which holds this term is indexed under.
    pub fn keys(&self) -> Vec<String> {
        let runs = self.0.chunk_by(|_, next| next.is_joined);
        runs.flat_map(|run| run.windows(run[0].per_key().min(run.len())))
            .map(|run| key(run).into_owned())
            .collect()
    }

    /// Whether the index alone proves a match. If not, the text has to be read.
    pub fn is_proved_by_index(&self) -> bool {
        // A cut key falls short of the limit by less than a character.
        matches!(&self.keys()[..], [key] if key.len() + 4 <= MAX_KEY)
    }

    /// Where it first stands in `text`.
    pub fn find_in(&self, text: &str) -> Option<Range<usize>> {
        let mut last = VecDeque::new();
        words(text).find_map(|word| {
            if last.len() == self.0.len() {
                last.pop_front();
            }
            let end = word.place.end;
            last.push_back(word);
            let fits = |(own, found): (&Word, &Word)| {
                own.folded == found.folded && (found.is_joined || !own.is_joined)
            };
            (last.len() == self.0.len() && self.0.iter().zip(&last).all(fits))
                .then(|| last[0].place.start..end)
        })
    }
}

/// Where a search matched in a trajectory, with the text around it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snippet {
    /// Absent when the match is in the task or the final answer alone.
    pub span: Option<String>,
    pub step: Option<u32>,
    pub before: String,
    pub matched: String,
    pub after: String,
}

/// A span that holds the text to find, and how many times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub span: String,
    pub times: usize,
}
