//! Looking for text in one trajectory.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use stepmark_model::{Found, Node, Note, Part, SearchScope, Snippet, SpanKind, Story, Term};

/// How much a snippet shows around its match.
const CHARACTERS_BEFORE: usize = 40;
const CHARACTERS_AFTER: usize = 160;
/// A shorter system prompt may stand in other text by chance.
const SHORTEST_PROMPT: usize = 40;
const MAX_PROMPTS: usize = 4;

static JSON_ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(u[0-9a-fA-F]{4}|.)").unwrap());
static TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").unwrap());

/// The text as a person sees it. An escape or a colour code left in would stick to the word after it.
fn readable(part: &Part) -> Option<Cow<'_, str>> {
    let decode = |escape: &Captures| {
        serde_json::from_str::<String>(&format!("\"{}\"", &escape[0])).unwrap_or_default()
    };
    let text = match part {
        Part::Json(json) => JSON_ESCAPE.replace_all(json, decode),
        _ => part.text()?.into(),
    };
    Some(without_colour_codes(text))
}

fn without_colour_codes(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\x1b') { TERMINAL_CODE.replace_all(&text, "").into_owned().into() } else { text }
}

/// A node's texts, in the order that the transcript shows them.
fn texts_of(Node { span, .. }: &Node) -> impl Iterator<Item = Cow<'_, str>> {
    let is_message = matches!(span.kind, SpanKind::Model | SpanKind::Result | SpanKind::System);
    let name = (!is_message).then_some(Cow::Borrowed(span.name.as_str()));
    let parts = span.input.iter().chain(&span.body);
    let is_in_body =
        |error: &str| span.body.iter().filter_map(Part::text).any(|text| text.contains(error.trim()));
    let error = span.error.as_deref().filter(|error| !is_in_body(error));
    name.into_iter()
        .chain(parts.filter_map(readable))
        .chain(error.map(|error| without_colour_codes(error.into())))
}

/// Plumbing comes last, since it mostly repeats the steps.
fn nodes(story: &Story) -> impl Iterator<Item = &Node> {
    let steps = story.nodes.iter().filter(|node| !node.folded);
    steps.chain(story.nodes.iter().filter(|node| node.folded))
}

fn scope_of(node: &Node) -> SearchScope {
    match node.span.kind {
        SpanKind::Model | SpanKind::Thought => SearchScope::Agent,
        SpanKind::User => SearchScope::User,
        SpanKind::Tool | SpanKind::Result | SpanKind::Retrieval | SpanKind::Http | SpanKind::Sql => {
            SearchScope::Tool
        }
        SpanKind::System => SearchScope::System,
        SpanKind::Agent | SpanKind::Plumbing | SpanKind::Evaluator | SpanKind::State => SearchScope::Other,
    }
}

/// A text that a search looks at.
struct Searched<'a> {
    node: Option<&'a Node>,
    scope: SearchScope,
    text: Cow<'a, str>,
}

fn searched(story: &Story) -> impl Iterator<Item = Searched<'_>> {
    let system = nodes(story).filter(|node| scope_of(node) == SearchScope::System).flat_map(texts_of);
    let prompts: Vec<_> = system.filter(|text| text.len() >= SHORTEST_PROMPT).take(MAX_PROMPTS).collect();
    let in_nodes =
        nodes(story).flat_map(|node| texts_of(node).map(move |text| (Some(node), scope_of(node), text)));
    let own = [
        Some((SearchScope::Other, &story.summary.task_text)),
        story.head.final_answer.as_ref().map(|answer| (SearchScope::Agent, answer)),
    ];
    let own = own.into_iter().flatten().map(|(scope, text)| (None, scope, Cow::Borrowed(text.as_str())));
    in_nodes.chain(own).map(move |(node, scope, mut text)| {
        // A framework's spans pass the system prompt along.
        for prompt in prompts.iter().filter(|_| scope == SearchScope::Other) {
            if text.contains(&**prompt) {
                text = text.replace(&**prompt, " ").into();
            }
        }
        Searched { node, scope, text }
    })
}

pub fn index_keys(story: &Story) -> Vec<String> {
    stepmark_model::index_keys(searched(story).map(|each| (each.scope, each.text)))
}

pub fn holds(story: &Story, term: &Term) -> bool {
    searched(story).any(|each| term.scopes().contains(&each.scope) && term.find_in(&each.text).is_some())
}

/// With no place yet.
fn snippet_of(text: &str, term: &Term) -> Option<Snippet> {
    let place = term.find_in(text)?;
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let start = before.char_indices().nth_back(CHARACTERS_BEFORE);
    let end = after.char_indices().nth(CHARACTERS_AFTER);
    Some(Snippet {
        span: None,
        step: None,
        noted_by: None,
        before: start.map_or_else(|| before.to_owned(), |(start, _)| format!("…{}", &before[start..])),
        matched: text[place].to_owned(),
        after: end.map_or_else(|| after.to_owned(), |(end, _)| format!("{}…", &after[..end])),
    })
}

/// The first match of the search's first term that has one. `notes` are the trajectory's, and come first.
pub fn snippet(story: &Story, notes: &[Note], search: &str) -> Option<Snippet> {
    Term::all_in(search).iter().filter(|term| !term.is_excluded).find_map(|term| {
        let in_note = notes.iter().filter(|_| term.scopes().contains(&SearchScope::Note)).find_map(|note| {
            let node = story.nodes.iter().find(|node| node.span.id == note.span);
            Some((node, Snippet { noted_by: Some(note.author.clone()), ..snippet_of(&note.text, term)? }))
        });
        let in_record = || {
            let mut texts = searched(story).filter(|each| term.scopes().contains(&each.scope));
            texts.find_map(|each| Some((each.node, snippet_of(&each.text, term)?)))
        };
        let (node, snippet) = in_note.or_else(in_record)?;
        Some(Snippet {
            span: node.map(|node| node.span.id.clone()),
            step: node.and_then(|node| node.step),
            ..snippet
        })
    })
}

/// The spans that hold these characters, in any case and even inside a word, as a browser's find would.
/// Markdown's marks of emphasis are not on screen, so they may stand anywhere. `find.js` matches the same way.
pub fn find(story: &Story, wanted: &str) -> Result<Vec<Found>, regex::Error> {
    let word =
        |word: &str| word.chars().map(|c| regex::escape(&c.to_string())).collect::<Vec<_>>().join("[*`]*");
    let words: Vec<String> = wanted.split_whitespace().map(word).collect();
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let pattern = Regex::new(&format!("(?i){}", words.join(r"[*`]*\s[\s*`]*")))?;
    let found = |node: &Node| {
        let times: usize = texts_of(node).map(|text| pattern.find_iter(&text).count()).sum();
        // Plumbing's text is not in the transcript, so there is only the span to go to.
        (times > 0).then(|| Found { span: node.span.id.clone(), times: if node.folded { 1 } else { times } })
    };
    Ok(nodes(story).filter_map(found).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use stepmark_model::{SearchScope, Term, index_keys};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_index_misses_no_match_and_proves_no_false_one(text in "[aAb退款_ ，]{0,24}", search in "[ab退款_ ]{1,6}") {
            let keys = index_keys([(SearchScope::Agent, &text)]);
            for term in Term::all_in(&format!("\"{search}\"")) {
                let is_candidate = term.keys().iter().all(|key| keys.contains(&SearchScope::Agent.indexed(key)));
                let matches = term.find_in(&text).is_some();
                prop_assert!(is_candidate || !matches);
                prop_assert!(!term.is_proved_by_index() || is_candidate == matches);
            }
        }

        #[test]
        fn no_key_holds_a_database_s_syntax(text in "\\PC{0,40}") {
            for key in index_keys([(SearchScope::Agent, &text)]) {
                prop_assert!(!key.is_empty());
                prop_assert!(key.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_'));
            }
        }
    }
}
