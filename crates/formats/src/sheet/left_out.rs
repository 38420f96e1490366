//! What a table held that does not count, and why.

use stepmark_model::{Keyed, Lang, Phrase, opening, phrase};

const EXAMPLES_SHOWN: usize = 5;
const EXAMPLE_LENGTH: usize = 40;

stepmark_model::keyed_enum! {
    pub enum Omission {
        AboveHeader = "above_header", "above the header", "位于表头之上";
        RepeatedHeader = "repeated_header", "a repeat of the header", "重复的表头";
        Summary = "summary", "a summary of the rows above; if it is an item, rename it", "以上各行的汇总；如果它是条目，请改名";
        OtherColumn = "other_column", "a column that is not taken for ratings", "该列未被视为评分";
        NotByPerson = "not_by_person", "not given by a person", "并非由人给出";
        NoRating = "no_rating", "it says that there is no rating", "表示没有评分";
        RepeatedRating = "repeated_rating", "a repeat of an earlier rating", "与此前的评分重复";
        RatedOnce = "rated_once", "rated only once, so in no pair; check the item's spelling", "只有一个评分，无法配对；请检查条目的拼写";
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    pub line: usize,
    pub reason: Omission,
    /// The row, the rating, or the name of the item or column.
    pub text: String,
}

impl LeftOut {
    /// One for each reason, with its count and first examples.
    pub fn sentences(all: &[LeftOut]) -> Vec<Phrase> {
        let sentence = |reason: &Omission| {
            let own: Vec<&LeftOut> = all.iter().filter(|each| each.reason == *reason).collect();
            if own.is_empty() {
                return None;
            }
            let examples: Vec<Phrase> = own.iter().take(EXAMPLES_SHOWN).map(|each| each.example()).collect();
            let list = |lang, comma| Vec::from_iter(examples.iter().map(|each| each.get(lang))).join(comma);
            let (count, more) = (own.len(), if own.len() > EXAMPLES_SHOWN { " …" } else { "" });
            Some(Phrase {
                en: format!("Left out {count} ({}): {}{more}", reason.name(Lang::En), list(Lang::En, ", ")),
                zh: format!("未计入 {count} 处（{}）：{}{more}", reason.name(Lang::Zh), list(Lang::Zh, "、")),
            })
        };
        Omission::ALL.iter().filter_map(sentence).collect()
    }

    fn example(&self) -> Phrase {
        let (text, line) = (opening(&self.text, EXAMPLE_LENGTH), self.line);
        phrase!("“{text}” (line {line})", "“{text}”（第 {line} 行）")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_counts_all_and_shows_the_first() {
        let all = Vec::from_iter((1..=7).map(|line| LeftOut {
            line,
            reason: Omission::AboveHeader,
            text: "x".into(),
        }));
        let [sentence] = &LeftOut::sentences(&all)[..] else { panic!("one reason makes one sentence") };
        assert!(sentence.en.starts_with("Left out 7 (above the header): “x” (line 1), “x” (line 2)"));
        assert!(sentence.en.ends_with("(line 5) …") && sentence.zh.ends_with("（第 5 行） …"));
    }
}
