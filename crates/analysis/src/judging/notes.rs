//! Asking a model what people's notes come to: themes, or better instructions for a judge.

use serde_json::{Value, json};
use stepmark_model::{Lang, Prompt, Proposal, ProposedTheme, estimated_tokens, opening};

use super::Invalid;
use super::brief::{language_of, object};
use super::fence::Fence;
use super::reply::{explanation_in, object_in, unparsable};

const MAX_THEMES: usize = 12;
const FRAME_TOKENS: i64 = 400;
const NOTE_TOKENS: i64 = 15;

/// With as many of the notes as fit, and how many those are.
fn prompt(purpose: &str, notes: &[String], question: String, schema: Value, room: i64) -> (Prompt, usize) {
    let mut left = room - FRAME_TOKENS - estimated_tokens(&question);
    let fitting = notes.iter().map(String::as_str).filter(|note| {
        let tokens = NOTE_TOKENS + estimated_tokens(note);
        let fits = tokens <= left;
        left -= if fits { tokens } else { 0 };
        fits
    });
    let notes = Vec::from_iter(fitting);
    let fence = Fence::around(notes.iter().copied());
    let material = fence.enclose(notes.iter().map(|note| ("note", *note)));
    (Prompt { system: format!("{purpose}\n{}", fence.warning()), material, question, schema }, notes.len())
}

/// `notes` come shuffled, so that those which fit are a fair sample. `known` are the names of the team's themes.
pub fn themes_prompt(notes: &[String], known: &[String], lang: Lang, room: i64) -> (Prompt, usize) {
    let question = format!(
        "Name up to {MAX_THEMES} ways in which the agent fails, that these notes show. Each is one behaviour that a reviewer could \
         spot in a transcript. Leave out those that the team has already: {}.\n\
         Reply in {} with one JSON object and nothing else, with these keys in this order:\n\
         \"explanation\": what the notes have in common.\n\
         \"themes\": a list of {{\"name\": a few words, \"description\": one sentence on when it applies}}, the most common first.",
        json!(known),
        language_of(lang)
    );
    let theme = object(json!({"name": {"type": "string"}, "description": {"type": "string"}}));
    let schema =
        object(json!({"explanation": {"type": "string"}, "themes": {"type": "array", "items": theme}}));
    prompt("You sort reviewers' notes on an AI agent's failures.", notes, question, schema, room)
}

/// Each of the `notes` has a judge's answer and reasons, and people's.
pub fn draft_prompt(notes: &[String], instructions: &str, lang: Lang, room: i64) -> (Prompt, usize) {
    let question = format!(
        "The judge's instructions are now: {}\n\
         Rewrite them so that it would answer as the people did. State general guidelines, and name no single case.\n\
         Reply in {} with one JSON object and nothing else, with these keys in this order:\n\
         \"explanation\": what the judge gets wrong.\n\"instructions\": the whole new text.",
        json!(instructions),
        language_of(lang)
    );
    let schema = object(json!({"explanation": {"type": "string"}, "instructions": {"type": "string"}}));
    let purpose = "You improve a model judge, from the cases in which it disagreed with people.";
    prompt(purpose, notes, question, schema, room)
}

/// It must have what the prompt's schema asks for.
pub fn read_proposal(prompt: &Prompt, reply: &str) -> Result<Proposal, Invalid> {
    let object = object_in(reply)?;
    let mut proposal = Proposal { explanation: explanation_in(&object), ..Proposal::default() };
    if prompt.schema["properties"]["themes"].is_null() {
        let text = object["instructions"].as_str().map(str::trim).filter(|text| !text.is_empty());
        proposal.instructions = text.ok_or_else(|| unparsable(reply))?.to_owned();
    } else {
        proposal.themes = serde_json::from_value(object["themes"].clone()).map_err(|_| unparsable(reply))?;
        proposal.themes.truncate(MAX_THEMES);
        for ProposedTheme { name, .. } in &mut proposal.themes {
            *name = opening(name, 190);
        }
    }
    Ok(proposal)
}
