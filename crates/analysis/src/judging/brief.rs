//! One criterion as a model is asked it, and the shape of its reply.

use serde_json::{Value, json};
use stepmark_model::{
    AnswerState, CountedTheme, Criterion, Keyed, Lang, Level, NO_STEP, Phrase, Scale, phrase, yes_and_no,
};

pub const YES: &str = "yes";
/// Vendors limit the size of an enum.
const MAX_LISTED_STEPS: u32 = 200;

#[derive(Clone, Debug)]
pub struct Brief {
    pub criterion: Criterion,
    /// The lead's instructions, the question, and each answer with its anchor and example.
    pub wording: String,
    pub lang: Lang,
    /// The levels that nobody should take on trust.
    pub needs_quote: Vec<String>,
}

/// A question in plain words.
pub fn question_criterion(question: &str, key: String) -> Criterion {
    let [yes, no] = yes_and_no();
    let level = |key: &str, name, anchor| Level { key: key.to_owned(), name, anchor, ..Level::default() };
    Criterion {
        key,
        question: Phrase::in_each(|_| question.to_owned()),
        levels: vec![
            level(YES, yes, phrase!("The record shows that this is so.", "记录表明确实如此。")),
            level("no", no, phrase!("The record does not show that.", "记录未表明这一点。")),
        ],
        ..Criterion::default()
    }
}

/// That none fits is *not applicable*.
pub fn themes_criterion(themes: &[CountedTheme]) -> Criterion {
    let level = |theme: &CountedTheme| Level {
        key: theme.key(),
        name: Phrase::in_each(|_| theme.name.clone()),
        anchor: Phrase::in_each(|_| theme.description.clone()),
        ..Level::default()
    };
    Criterion {
        key: "themes".to_owned(),
        question: phrase!(
            "Which of these ways of failing does the agent show?",
            "智能体出现了以下哪些失败模式？"
        ),
        scale: Scale::Categories,
        levels: themes.iter().map(level).collect(),
        ..Criterion::default()
    }
}

fn with_example(line: String, example: &Phrase, lang: Lang) -> String {
    if example.is_blank() { line } else { format!("{line}\n  Example: {}", json!(example.get(lang))) }
}

fn answers_offered(criterion: &Criterion, lang: Lang) -> Vec<String> {
    let level = |level: &Level| {
        let line = format!("- \"{}\" ({}): {}", level.key, level.name.get(lang), level.anchor.get(lang));
        with_example(line, &level.example, lang)
    };
    let mut lines = Vec::from_iter(criterion.levels.iter().map(level));
    match (criterion.scale, &criterion.range) {
        (Scale::Number, Some(range)) => lines.push(format!(
            "- a number from {} ({}) to {} ({}), as a string",
            range.min,
            range.min_anchor.get(lang),
            range.max,
            range.max_anchor.get(lang)
        )),
        (Scale::Text, _) => lines.push("- a sentence or two".to_owned()),
        (Scale::Step, _) => {
            lines.push(format!("- a step's number, as a string\n- \"{NO_STEP}\": no step fits"))
        }
        _ => {}
    }
    let not_applicable = if criterion.scale == Scale::Categories {
        "none of these fits"
    } else {
        "the question does not apply"
    };
    lines.push(format!("- \"{}\": {not_applicable}", AnswerState::NotApplicable.key()));
    lines.push(format!("- \"{}\": the record does not let you tell", AnswerState::CannotJudge.key()));
    lines
}

/// Every property is required and no other is allowed, as strict modes ask.
pub(super) fn object(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().into_iter().flat_map(|all| all.keys().cloned()));
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub(super) fn language_of(lang: Lang) -> &'static str {
    if lang == Lang::Zh { "Simplified Chinese" } else { "English" }
}

fn quotes_schema() -> Value {
    json!({"type": "array", "items": object(json!({"step": {"type": "integer"}, "text": {"type": "string"}}))})
}

const QUOTES: &str = "\"quotes\": up to five short passages that bear it out, each as {\"step\": its step's number or 0, \
                      \"text\": words copied exactly from the record}. They will be checked.";

impl Brief {
    pub fn new(criterion: &Criterion, instructions: &str, lang: Lang) -> Brief {
        let question =
            with_example(format!("Question: {}", criterion.question.get(lang)), &criterion.example, lang);
        let choose = if criterion.scale == Scale::Categories {
            "Answer with a list of:"
        } else {
            "Answer with one of:"
        };
        let mut lines = [vec![question, choose.to_owned()], answers_offered(criterion, lang)].concat();
        if !instructions.is_empty() {
            lines.insert(0, format!("Instructions from the team:\n{instructions}\n"));
        }
        Brief { criterion: criterion.clone(), wording: lines.join("\n"), lang, needs_quote: Vec::new() }
    }

    pub(super) fn answer_schema(&self, steps: u32) -> Value {
        let mut choices = Vec::from_iter(self.criterion.levels.iter().map(|level| level.key.clone()));
        if self.criterion.scale == Scale::Step && steps <= MAX_LISTED_STEPS {
            choices.extend((1..=steps).map(|step| step.to_string()).chain([NO_STEP.to_owned()]));
        }
        let mut answer = json!({"type": "string"});
        if !choices.is_empty() {
            for state in
                [AnswerState::NotApplicable, AnswerState::CannotJudge].map(|state| state.key().to_owned())
            {
                choices.extend((!choices.contains(&state)).then_some(state));
            }
            answer["enum"] = choices.into();
        }
        if self.criterion.scale == Scale::Categories {
            answer = json!({"type": "array", "items": answer});
        }
        object(json!({
            "explanation": {"type": "string"},
            "quotes": quotes_schema(),
            "answer": answer,
            "confidence": {"type": "string", "enum": ["sure", "unsure"]},
        }))
    }

    pub(super) fn notes_schema() -> Value {
        object(json!({"explanation": {"type": "string"}, "quotes": quotes_schema()}))
    }

    pub(super) fn ask_for_answer(&self, step: Option<u32>) -> String {
        let about = step.map_or("the whole trajectory".to_owned(), |step| format!("step {step} alone"));
        let needs_quote = match self.needs_quote.is_empty() {
            true => String::new(),
            false => format!(" Give at least one if you answer {}.", self.needs_quote.join(" or ")),
        };
        format!(
            "{}\n\nThe question is about {about}. Reply with one JSON object and nothing else, with these keys in this order:\n\
             \"explanation\": your reasons in a few sentences of {}, before you decide.\n{QUOTES}{needs_quote}\n\
             \"answer\": as described above.\n\"confidence\": \"sure\" or \"unsure\".",
            self.wording,
            language_of(self.lang)
        )
    }

    pub(super) fn ask_for_notes(&self, part: usize, parts: usize) -> String {
        format!(
            "{}\n\nThis is part {part} of {parts} of the record, so do not answer yet. Whoever answers will have only your notes on it. \
             Reply with one JSON object and nothing else, with these keys in this order:\n\
             \"explanation\": in under 150 words, what happens here that bears on the question, with step numbers, \
             and what is left unfinished.\n{QUOTES}",
            self.wording
        )
    }
}
