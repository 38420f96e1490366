//! Which texts are alike, by their words alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use stepmark_model::plain_words;

/// Below this, two texts share only a word that many have.
pub const ALIKE: f64 = 0.1;

/// In a handful of notes these are rare enough to look telling.
static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after again agent all also an and any are as at be been before but by can could did do does for from had has \
     have he her here his how i if in into is it its just me my no not of on or our s she should so t than that the their \
     them then there these they this those though to up us was we were what when which while who will with would you your \
     智能 能体 没有 一个 这个 但是 因为 所以 然后 可以 应该 已经 了 的 是"
        .split(' ')
        .collect()
});

fn is_telling(word: &str) -> bool {
    !FUNCTION_WORDS.contains(word) && !word.chars().all(|character| character.is_ascii_digit())
}

/// Texts as weighted sets of words. A word weighs more the fewer of them have it.
pub struct Texts {
    /// Each has a length of 1, unless it is empty.
    vectors: Vec<BTreeMap<usize, f64>>,
}

impl Texts {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Texts {
        let (stemmer, mut numbers) = (Stemmer::create(Algorithm::English), HashMap::new());
        let mut sets: Vec<BTreeSet<usize>> = Vec::new();
        for text in texts {
            let words = plain_words(text.as_ref()).into_iter().filter(|(word, _)| is_telling(word));
            let number_of = |(word, _): (String, _)| {
                let next = numbers.len();
                *numbers.entry(stemmer.stem(&word).into_owned()).or_insert(next)
            };
            sets.push(words.map(number_of).collect());
        }
        let mut holders = vec![0.0; numbers.len()];
        sets.iter().flatten().for_each(|&word| holders[word] += 1.0);
        let weight = |word: usize| 1.0 + ((1.0 + sets.len() as f64) / (1.0 + holders[word])).ln();
        let vector = |set: &BTreeSet<usize>| {
            let length = set.iter().map(|&word| weight(word).powi(2)).sum::<f64>().sqrt();
            set.iter().map(|&word| (word, weight(word) / length)).collect()
        };
        Texts { vectors: sets.iter().map(vector).collect() }
    }

    /// From 0 to 1: the cosine of the texts at these places.
    pub fn likeness(&self, one: usize, other: usize) -> f64 {
        let shared = |(word, weight)| Some(weight * self.vectors[other].get(word)?);
        self.vectors[one].iter().filter_map(shared).sum()
    }

    /// How like the text at `one` is to the nearest of the `others`.
    pub fn nearest(&self, one: usize, others: impl IntoIterator<Item = usize>) -> f64 {
        others.into_iter().map(|other| self.likeness(one, other)).fold(0.0, f64::max)
    }
}

/// A regular expression for the few pairs of words that most of the texts share. It is a start, for a person to edit.
pub fn shared_pattern(texts: &[String]) -> String {
    const PHRASES: usize = 3;
    let mut holders: BTreeMap<String, usize> = BTreeMap::new();
    for text in texts {
        let words = plain_words(text);
        let pairs = words.windows(2).filter(|pair| pair.iter().all(|(word, _)| is_telling(word)));
        let phrases = pairs.map(|pair| text[pair[0].1.start..pair[1].1.end].to_lowercase());
        for phrase in phrases.filter(|phrase| !phrase.contains(['\n', '"'])).collect::<BTreeSet<_>>() {
            *holders.entry(phrase).or_default() += 1;
        }
    }
    let mut phrases = Vec::from_iter(holders.into_iter().filter(|(_, count)| *count >= texts.len().min(2)));
    phrases.sort_by_key(|(phrase, count)| std::cmp::Reverse((*count, phrase.len())));
    Vec::from_iter(phrases.iter().take(PHRASES).map(|(phrase, _)| regex::escape(phrase))).join("|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_are_alike_by_their_telling_words_in_either_language() {
        let texts = Texts::new([
            "The agent invented a rule about baggage",
            "It invents rules that the policy does not have",
            "The agent asked the user for an id that it could look up",
            "智能体编造了退款规则",
            "又编造规则，拒绝改签",
            "智能体没有查询订单",
            "",
        ]);
        for (one, like, unlike) in [(0, 1, 2), (3, 4, 5)] {
            assert!(texts.likeness(one, like) > ALIKE);
            assert_eq!(texts.likeness(one, unlike), 0.0);
        }
        assert!((texts.likeness(0, 0) - 1.0).abs() < 1e-9);
        assert_eq!(texts.nearest(6, 0..6), 0.0);
    }

    #[test]
    fn a_pattern_has_what_examples_share_and_is_escaped() {
        let texts = ["Sorry: basic economy (B.E) cannot change.", "No. Basic economy is final", "It is 1.5"];
        assert_eq!(shared_pattern(&texts.map(str::to_owned)), "basic economy");
        assert_eq!(shared_pattern(&["call get.user".to_owned()]), r"call get|get\.user");
        assert_eq!(shared_pattern(&[]), "");
    }
}
