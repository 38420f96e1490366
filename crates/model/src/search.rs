//! A search, as people type it, and what it finds.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Keyed;
use crate::words::{MAX_KEY, SearchScope, Word, is_unspaced, key, words};

/// The most characters that a search, or a find within a trajectory, may have.
pub const MAX_SEARCH: usize = 200;
const QUOTATION_MARKS: [char; 6] = ['"', '“', '”', '＂', '「', '」'];
/// The system prompt is the same in a whole run, so it would match all of it.
const USUAL_SCOPES: &[SearchScope] =
    &[SearchScope::Agent, SearchScope::User, SearchScope::Tool, SearchScope::Other, SearchScope::Note];

/// A word or a phrase of a search. It has at least one word.
#[derive(Clone, Debug)]
pub struct Term<'a> {
    words: Vec<Word<'a>>,
    pub scope: Option<SearchScope>,
    /// Whether a match must not hold it.
    pub is_excluded: bool,
}

/// The pieces between spaces. In a script without spaces, punctuation does their job.
fn unquoted_pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, character) in text.char_indices() {
        let end = at + character.len_utf8();
        let mut neighbours = text[..at].chars().next_back().into_iter().chain(text[end..].chars().next());
        let is_break = character.is_whitespace()
            || "，、；。！？".contains(character)
            || ",;".contains(character) && neighbours.any(is_unspaced);
        if is_break {
            pieces.push(&text[start..at]);
            start = end;
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// Takes a leading `-`, and not the two of a command's option.
fn without_minus(piece: &str) -> Option<&str> {
    piece.strip_prefix(['-', '－', '−']).filter(|rest| !rest.starts_with('-'))
}

fn without_scope(piece: &str) -> Option<(SearchScope, &str)> {
    let (name, rest) = piece.split_once([':', '：'])?;
    Some((SearchScope::from_key(name).filter(|scope| *scope != SearchScope::Other)?, rest))
}

impl<'a> Term<'a> {
    /// The terms of a search: each quoted phrase, and each piece outside quotes. `-` and a scope go before either.
    pub fn all_in(search: &'a str) -> Vec<Term<'a>> {
        let (mut terms, mut scope, mut is_excluded) = (Vec::new(), None, false);
        for (number, part) in search.split(QUOTATION_MARKS).enumerate() {
            let is_quoted = number % 2 == 1;
            for mut piece in if is_quoted { vec![part] } else { unquoted_pieces(part) } {
                if !is_quoted {
                    // A dash that stands alone excludes nothing.
                    is_excluded &= scope.is_some();
                    if let Some(rest) = without_minus(piece) {
                        (is_excluded, piece) = (true, rest);
                    }
                    if let Some((named, rest)) = without_scope(piece) {
                        (scope, piece) = (Some(named), rest);
                    }
                    if let Some(rest) = without_minus(piece).filter(|_| scope.is_some()) {
                        (is_excluded, piece) = (true, rest);
                    }
                }
                let words: Vec<Word> = words(piece).collect();
                if !words.is_empty() {
                    terms.push(Term {
                        words,
                        scope: scope.take(),
                        is_excluded: std::mem::take(&mut is_excluded),
                    });
                }
            }
        }
        terms
    }

    /// Where it is looked for.
    pub fn scopes(&self) -> &[SearchScope] {
        if self.scope.is_some() { self.scope.as_slice() } else { USUAL_SCOPES }
    }

    /// The keys that any text which holds this term is indexed under, less their scope.
    pub fn keys(&self) -> Vec<String> {
        let runs = self.words.chunk_by(|_, next| next.is_joined);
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
            if last.len() == self.words.len() {
                last.pop_front();
            }
            let end = word.place.end;
            last.push_back(word);
            let fits = |(own, found): (&Word, &Word)| {
                own.folded == found.folded && (found.is_joined || !own.is_joined)
            };
            (last.len() == self.words.len() && self.words.iter().zip(&last).all(fits))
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
    /// Whose note or comment it is in, if it is not in the record.
    pub noted_by: Option<String>,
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
