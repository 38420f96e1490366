//! What changed between two versions of a rubric.

use similar::{ChangeTag, TextDiff};
use stepmark_model::{Keyed, Lang, Phrase, Rubric, phrase};

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Kept(String),
    Removed(String),
    Added(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub place: Phrase,
    pub edits: Vec<Edit>,
}

/// One thing that a rubric says.
struct Field {
    key: String,
    place: Phrase,
    text: String,
}

fn fields(rubric: &Rubric) -> Vec<Field> {
    let mut all = Vec::new();
    let mut add = |key: &str, owner: &Phrase, what: Phrase, text: &Phrase| {
        for (side, text) in [("en", &text.en), ("zh", &text.zh)] {
            all.push(Field {
                key: format!("{key} {} {side}", what.en),
                place: what.beside(owner),
                text: text.clone(),
            });
        }
    };
    let plain = |text: String| Phrase { en: text, zh: String::new() };
    add("", &rubric.name, phrase!("name", "名称"), &rubric.name);
    add(
        "",
        &rubric.name,
        phrase!("outcome criterion", "结果评分项"),
        &plain(rubric.outcome.clone().unwrap_or_default()),
    );
    for criterion in &rubric.criteria {
        let (key, question) = (&criterion.key, &criterion.question);
        add(key, question, phrase!("question", "问题"), question);
        add(key, question, phrase!("example", "示例"), &criterion.example);
        let condition = criterion
            .only_if
            .iter()
            .map(|only| format!(", only if {} {}", only.criterion, only.levels.join("|")));
        let order: Vec<&str> = criterion.levels.iter().map(|level| level.key.as_str()).collect();
        let settings = format!(
            "{}, {} {}, weight {}, {}{}",
            criterion.about.key(),
            criterion.scale.key(),
            criterion
                .range
                .as_ref()
                .map_or(order.join(" "), |range| format!("{} to {}", range.min, range.max)),
            criterion.weight,
            if criterion.required { "required" } else { "optional" },
            condition.collect::<String>(),
        );
        add(key, question, phrase!("settings", "设置"), &plain(settings));
        if let Some(range) = &criterion.range {
            add(key, question, phrase!("anchor of the lowest", "最低分的判定依据"), &range.min_anchor);
            add(key, question, phrase!("anchor of the highest", "最高分的判定依据"), &range.max_anchor);
        }
        for level in &criterion.levels {
            let [en, zh] =
                [Lang::En, Lang::Zh].map(|lang| format!("{} {}", question.get(lang), level.name.get(lang)));
            let (key, owner) = (&format!("{key} {}", level.key), &Phrase { en, zh });
            add(key, owner, phrase!("name", "名称"), &level.name);
            add(key, owner, phrase!("anchor", "判定依据"), &level.anchor);
            add(key, owner, phrase!("example", "示例"), &level.example);
            let value = level.value.map(|value| value.to_string()).unwrap_or_default();
            add(
                key,
                owner,
                phrase!("value", "分值"),
                &plain(value + if level.passes { " passes" } else { "" }),
            );
        }
    }
    all
}

fn edits(before: &str, after: &str) -> Vec<Edit> {
    // Chinese has no spaces between its words.
    let is_spaced =
        [before, after].iter().all(|text| !text.chars().any(|c| ('\u{3400}'..='\u{9fff}').contains(&c)));
    let diff =
        if is_spaced { TextDiff::from_words(before, after) } else { TextDiff::from_chars(before, after) };
    // Of a text that was written anew, the few shared words would only get in the way.
    if diff.ratio() < 0.6 {
        let whole = [Edit::Removed(before.to_owned()), Edit::Added(after.to_owned())];
        return whole
            .into_iter()
            .zip([before, after])
            .filter(|(_, text)| !text.is_empty())
            .map(|(edit, _)| edit)
            .collect();
    }
    let pieces: Vec<_> = diff.iter_all_changes().collect();
    let runs = pieces.chunk_by(|a, b| a.tag() == b.tag()).map(|run| {
        let text = run.iter().map(|piece| piece.value()).collect();
        match run[0].tag() {
            ChangeTag::Equal => Edit::Kept(text),
            ChangeTag::Delete => Edit::Removed(text),
            ChangeTag::Insert => Edit::Added(text),
        }
    });
    runs.collect()
}

pub fn changes(old: &Rubric, new: &Rubric) -> Vec<Change> {
    let (old, new) = (fields(old), fields(new));
    let text_in =
        |all: &[Field], key: &str| all.iter().find(|field| field.key == key).map(|field| field.text.clone());
    let dropped = old.iter().filter(|field| text_in(&new, &field.key).is_none());
    let change = |Field { key, place, .. }: &Field| {
        let [before, after] = [&old, &new].map(|all| text_in(all, key).unwrap_or_default());
        (before != after).then(|| Change { place: place.clone(), edits: edits(&before, &after) })
    };
    new.iter().chain(dropped).filter_map(change).collect()
}
