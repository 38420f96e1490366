//! Reads the traces of one conversation as one. Each turn's prompt repeats the turns before it.

use std::collections::HashSet;

use stepmark_model::{Node, SpanKind, Story, plain_text};

/// For each story, in order, the indexes of the nodes that say something new.
pub fn new_nodes<'a>(stories: impl IntoIterator<Item = &'a Story>) -> Vec<Vec<usize>> {
    let content = |Node { span, .. }: &Node| {
        let text = format!("{}\0{}", plain_text(&span.input).trim(), plain_text(&span.body).trim());
        // A traced reply's input is its prompt, which an echo of the reply does not have.
        (
            span.kind,
            if span.kind == SpanKind::Model { plain_text(&span.body).trim().to_owned() } else { text },
        )
    };
    let mut told = HashSet::new();
    let new_in = |story: &Story| {
        let nodes = &story.nodes;
        let is_own_reply =
            |node: &Node| node.span.traced && node.span.kind == SpanKind::Model && node.opens_step;
        let history = &nodes[..nodes.iter().position(is_own_reply).unwrap_or(0)];
        // The last thing that the user said is new, even if they have said it before.
        let request = history.iter().rposition(|node| node.span.kind == SpanKind::User);
        let is_echo = |index: usize| {
            index < history.len() && Some(index) != request && told.contains(&content(&nodes[index]))
        };
        let new = (0..nodes.len()).filter(|&index| !is_echo(index)).collect();
        told.extend(nodes.iter().map(content));
        new
    };
    stories.into_iter().map(new_in).collect()
}

#[cfg(test)]
mod tests {
    use stepmark_model::{Head, Message, Part, Span};

    use super::*;
    use crate::story::tell;

    #[test]
    fn history_is_told_once_and_a_repeated_request_each_time() {
        let text = |text: &str| vec![Part::Text(text.into())];
        let turn = |history: &[(SpanKind, &str)], reply: &str| {
            let message =
                |&(kind, said): &(SpanKind, &str)| Message { kind, body: text(said), ..Message::default() };
            let prompt = history.iter().map(message).collect();
            let (id, kind) = ("a".into(), SpanKind::Model);
            tell(
                Head::default(),
                vec![Span { id, kind, traced: true, prompt, body: text(reply), ..Span::default() }],
            )
        };
        let (system, user) = ((SpanKind::System, "Be brief"), (SpanKind::User, "yes"));
        let stories =
            [turn(&[system, user], "Sure?"), turn(&[system, user, (SpanKind::Model, "Sure?"), user], "Done")];
        let said: Vec<Vec<String>> = (stories.iter().zip(new_nodes(&stories)))
            .map(|(story, new)| new.iter().map(|&index| plain_text(&story.nodes[index].span.body)).collect())
            .collect();
        assert_eq!(said, [vec!["Be brief", "yes", "Sure?"], vec!["yes", "Done"]]);
    }
}
