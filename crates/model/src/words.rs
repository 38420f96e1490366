//! What counts as a word, for the index and for a search alike.
//!
//! Neither database finds a Chinese word inside a sentence, so both index the keys made here: every word,
//! every CJK character and pair of them, and every short run of a name's parts, such as `user_id`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Keyed;

/// A key is cut to this many bytes, which keeps hashes and encoded data from bloating the index.
pub(crate) const MAX_KEY: usize = 64;
/// The most parts of a name that one key holds.
const NAME_PARTS: usize = 4;

/// A run of letters and digits, or one character of a script that is written without spaces.
#[derive(Clone, Debug)]
pub(crate) struct Word<'a> {
    /// In lower case, and with full-width and decomposed letters in their usual form.
    pub folded: Cow<'a, str>,
    pub place: Range<usize>,
    pub is_unspaced: bool,
    /// Whether it continues the word before: the next character of a sentence, or the next part of a name.
    pub is_joined: bool,
}

impl Word<'_> {
    /// How many joined words of this kind one key holds.
    pub fn per_key(&self) -> usize {
        if self.is_unspaced { 2 } else { NAME_PARTS }
    }
}

pub(crate) fn is_unspaced(c: char) -> bool {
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

pub(crate) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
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

pub(crate) fn key<'a>(run: &'a [Word]) -> Cow<'a, str> {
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

crate::keyed_enum! {
    /// Whose words they are.
    pub enum SearchScope {
        Agent = "agent", "The agent", "智能体";
        User = "user", "The user", "用户";
        Tool = "tool", "Tools", "工具";
        System = "system", "The system prompt", "系统提示词";
        Note = "note", "Notes and comments", "备注与评论";
        /// The task, plumbing and the environment's state. No search names it.
        Other = "other", "Anything else", "其他";
    }
}

impl SearchScope {
    /// The key as the index holds it for this scope.
    pub fn indexed(self, key: &str) -> String {
        format!("{}_{key}", &self.key()[..1])
    }
}

/// The distinct keys that texts are indexed under, sorted. A key holds only letters, marks, digits and `_`.
pub fn index_keys(texts: impl IntoIterator<Item = (SearchScope, impl AsRef<str>)>) -> Vec<String> {
    let mut by_scope: BTreeMap<SearchScope, HashSet<String>> = BTreeMap::new();
    for (scope, text) in texts {
        let (keys, mut run) = (by_scope.entry(scope).or_default(), Vec::new());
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
    let indexed = by_scope.iter().flat_map(|(scope, keys)| keys.iter().map(|key| scope.indexed(key)));
    let mut keys: Vec<String> = indexed.collect();
    keys.sort_unstable();
    keys
}

/// The words of a text in order, each with its place. Where there are no spaces, each pair of characters stands for one.
pub fn plain_words(text: &str) -> Vec<(String, Range<usize>)> {
    let all: Vec<Word> = words(text).collect();
    let runs = all.chunk_by(|_, next| next.is_joined && next.is_unspaced);
    runs.flat_map(|run| run.windows(run.len().min(2)))
        .map(|run| (key(run).into_owned(), run[0].place.start..run[run.len() - 1].place.end))
        .collect()
}
