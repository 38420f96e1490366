//! Looking for text in one trajectory.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use stepmark_model::{Found, Node, Part, Snippet, SpanKind, Story, Term};

/// How much a snippet shows around its match.
const CHARACTERS_BEFORE: usize = 40;
const CHARACTERS_AFTER: usize = 160;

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

/// Every text that a search looks at, with its node if it has one.
fn passages(story: &Story) -> impl Iterator<Item = (Option<&Node>, Cow<'_, str>)> {
    let own = [Some(&story.summary.task_text), story.head.final_answer.as_ref()];
    // The standing instructions are the same in a whole run, so a snippet from them says least.
    let (system, others): (Vec<_>, Vec<_>) =
        nodes(story).partition(|node| node.span.kind == SpanKind::System);
    let (plumbing, steps): (Vec<_>, Vec<_>) = others.into_iter().partition(|node| node.folded);
    [steps, system, plumbing]
        .into_iter()
        .flatten()
        .flat_map(|node| texts_of(node).map(move |text| (Some(node), text)))
        .chain(own.into_iter().flatten().map(|text| (None, Cow::Borrowed(text.as_str()))))
}

pub fn index_keys(story: &Story) -> Vec<String> {
    stepmark_model::index_keys(passages(story).map(|(_, text)| text))
}

pub fn holds(story: &Story, term: &Term) -> bool {
    passages(story).any(|(_, text)| term.find_in(&text).is_some())
}

/// The first match of the search's first term that has one.
pub fn snippet(story: &Story, search: &str) -> Option<Snippet> {
    Term::all_in(search).iter().find_map(|term| {
        passages(story).find_map(|(node, text)| {
            let place = term.find_in(&text)?;
            let (before, after) = (&text[..place.start], &text[place.end..]);
            let start = before.char_indices().nth_back(CHARACTERS_BEFORE);
            let end = after.char_indices().nth(CHARACTERS_AFTER);
            Some(Snippet {
                span: node.map(|node| node.span.id.clone()),
                step: node.and_then(|node| node.step),
                before: start
                    .map_or_else(|| before.to_owned(), |(start, _)| format!("…{}", &before[start..])),
                matched: text[place].to_owned(),
                after: end.map_or_else(|| after.to_owned(), |(end, _)| format!("{}…", &after[..end])),
            })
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
    use stepmark_model::{Term, index_keys};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_index_misses_no_match_and_proves_no_false_one(text in "[aAb退款_ ，]{0,24}", search in "[ab退款_ ]{1,6}") {
            let keys = index_keys([&text]);
            for term in Term::all_in(&format!("\"{search}\"")) {
                let is_candidate = term.keys().iter().all(|key| keys.contains(key));
                let matches = term.find_in(&text).is_some();
                prop_assert!(is_candidate || !matches);
                prop_assert!(!term.is_proved_by_index() || is_candidate == matches);
            }
        }

        #[test]
        fn no_key_holds_a_database_s_syntax(text in "\\PC{0,40}") {
            for key in index_keys([&text]) {
                prop_assert!(!key.is_empty());
                prop_assert!(key.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_'));
            }
        }
    }
}
