//! Validating a model's reply, and checking its quotes against what it was shown.

use serde_json::Value;
use stepmark_model::{
    Answer, AnswerState, CallFailure, Keyed, Lang, MAX_NOTE, MAX_QUOTES, NO_STEP, Question, Quote, Scale,
    folded, opening,
};

use super::transcript::Block;
use super::{Brief, PartNotes, Reading};

/// Why a reply is no answer, with the words at fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid(pub CallFailure, pub String);

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub answer: Answer,
    pub is_unsure: bool,
}

pub(super) fn unparsable(text: &str) -> Invalid {
    Invalid(CallFailure::Unparsable, opening(text, 300))
}

/// The one object that the reply ends with. With another before it, either may be the record's and not the model's.
pub(super) fn object_in(reply: &str) -> Result<Value, Invalid> {
    let start = reply.find('{').ok_or_else(|| unparsable(reply))?;
    let json = reply[start..].trim_end().trim_end_matches("```");
    let object: Value = serde_json::from_str(json).map_err(|_| unparsable(reply))?;
    let is_explained = object["explanation"].as_str().is_some_and(|text| !text.trim().is_empty());
    if is_explained { Ok(object) } else { Err(unparsable(reply)) }
}

pub(super) fn explanation_in(object: &Value) -> String {
    object["explanation"].as_str().unwrap_or_default().trim().chars().take(MAX_NOTE).collect()
}

/// Models change spacing, letter case, quotation marks, emphasis and escapes as they copy.
fn comparable(text: &str) -> String {
    let mut text = folded(&text.replace("\\n", " ").replace("\\t", " ").replace('…', "..."));
    text.retain(|letter| !letter.is_whitespace() && !"\"'‘’“”`*\\".contains(letter));
    text
}

/// An ellipsis stands for words left out.
fn holds(text: &str, pieces: &[&str]) -> bool {
    pieces.iter().try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(yes) => Some(if *yes { "yes" } else { "no" }.to_owned()),
        _ => None,
    }
}

impl Reading {
    /// True words under the wrong step are moved to their own. Those of a flag are true, and no evidence.
    fn checked_quotes(&self, object: &Value) -> Result<Vec<(Option<u32>, Quote)>, Invalid> {
        let given = match &object["quotes"] {
            Value::Null => return Ok(Vec::new()),
            quotes => quotes.as_array().ok_or_else(|| unparsable(&quotes.to_string()))?,
        };
        let shown =
            self.blocks().map(|block| (block, comparable(&format!("{} {}", block.heading, block.text))));
        let shown: Vec<(&Block, String)> = if given.is_empty() { Vec::new() } else { shown.collect() };
        let mut quotes = Vec::new();
        for quote in given.iter().take(MAX_QUOTES) {
            let text =
                quote["text"].as_str().or(quote.as_str()).ok_or_else(|| unparsable(&quote.to_string()))?;
            let wanted = comparable(text);
            let pieces = Vec::from_iter(wanted.split("...").map(|piece| piece.trim_end_matches(['.', '。'])));
            if pieces.iter().all(|piece| piece.is_empty()) {
                continue;
            }
            let step: Option<u32> = as_text(&quote["step"]).and_then(|step| step.parse().ok());
            let found = shown.iter().filter(|(_, text)| holds(text, &pieces)).map(|(block, _)| *block);
            let block = found
                .min_by_key(|block| (block.span.is_none(), block.step != step))
                .ok_or_else(|| Invalid(CallFailure::FalseQuote, opening(text, 300)))?;
            let text: String = text.trim().chars().take(MAX_NOTE).collect();
            quotes.extend(block.span.clone().map(|span| (block.step, Quote { span, text })));
        }
        Ok(quotes)
    }

    pub fn read_notes(&self, reply: &str) -> Result<PartNotes, Invalid> {
        let object = object_in(reply)?;
        Ok(PartNotes { explanation: explanation_in(&object), quotes: self.checked_quotes(&object)? })
    }

    /// One thing that it said, as a label holds it.
    fn choice(&self, brief: &Brief, said: &str) -> Option<(AnswerState, String)> {
        let word = |text: &str| folded(text).replace([' ', '-'], "_");
        let (criterion, wanted) = (&brief.criterion, word(said));
        let by_key =
            criterion.level(said).or(criterion.levels.iter().find(|level| word(&level.key) == wanted));
        let by_name = criterion
            .levels
            .iter()
            .find(|level| Lang::ALL.iter().any(|&lang| word(level.name.get(lang)) == wanted));
        if let Some(level) = by_key.or(by_name) {
            return Some((AnswerState::Answered, level.key.clone()));
        }
        if let Some(state @ (AnswerState::CannotJudge | AnswerState::NotApplicable)) =
            AnswerState::from_key(&wanted)
        {
            return Some((state, String::new()));
        }
        let value = match criterion.scale {
            Scale::Step if wanted == NO_STEP => NO_STEP.to_owned(),
            Scale::Step => {
                let number: usize = wanted.trim_start_matches("step_").parse().ok()?;
                self.steps.get(number.checked_sub(1)?)?.clone()
            }
            Scale::Number | Scale::Text => said.to_owned(),
            _ => return None,
        };
        Some((AnswerState::Answered, value))
    }

    fn state_and_value(&self, brief: &Brief, said: &Value) -> Option<(AnswerState, String)> {
        let said = match said.as_array().filter(|_| brief.criterion.scale == Scale::Categories) {
            Some(several) => several.iter().collect(),
            None => vec![said],
        };
        let choices = said.into_iter().map(|each| self.choice(brief, &as_text(each)?));
        let (states, values): (Vec<AnswerState>, Vec<String>) = choices.collect::<Option<_>>()?;
        let state = states.first().copied().unwrap_or(AnswerState::NotApplicable);
        states.iter().all(|other| *other == state).then(|| (state, values.join(";")))
    }

    pub fn read_answer(&self, brief: &Brief, question: &Question, reply: &str) -> Result<Reply, Invalid> {
        let object = object_in(reply)?;
        let not_offered = || unparsable(&format!("\"answer\": {}", object["answer"]));
        let (state, value) = self.state_and_value(brief, &object["answer"]).ok_or_else(not_offered)?;
        let quotes = self.checked_quotes(&object)?.into_iter().map(|(_, quote)| quote).collect();
        let answer =
            Answer { question: question.clone(), state, value, note: explanation_in(&object), quotes };
        let answer = answer.checked(&brief.criterion).map_err(|_| not_offered())?;
        if answer.quotes.is_empty()
            && answer.choices().any(|key| brief.needs_quote.iter().any(|other| other == key))
        {
            return Err(unparsable(&format!("\"answer\": {}, \"quotes\": []", object["answer"])));
        }
        let says_unsure =
            object["confidence"].as_str().is_some_and(|said| said.eq_ignore_ascii_case("unsure"));
        Ok(Reply { is_unsure: says_unsure || state == AnswerState::CannotJudge, answer })
    }
}
