//! Markdown from an untrusted source. No HTML passes through: a prompt's own tags show as text.
//! What only looks like markup, in a name, a path or a sum, stays as it was written.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, CowStr, Event, Options, Parser, Tag, TagEnd, TextMergeStream, html};

use super::code;

fn markup(html: &'static str) -> Event<'static> {
    Event::InlineHtml(CowStr::Borrowed(html))
}

fn is_safe_address(address: &str) -> bool {
    ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

/// Whether the stars or underscores around `span` set off words, and are no part of `__init__`, `2*3*4` or `*/*`.
fn is_emphasis(text: &str, span: &Range<usize>) -> bool {
    let Some(inner) = text[span.clone()].strip_prefix('*') else { return false };
    // Chinese has no spaces to go by, and writes its sums with single stars too.
    let stands_apart = |next: char, marks: &str| {
        next.is_whitespace()
            || marks.contains(next)
            || !next.is_ascii() && (inner.starts_with('*') || !next.is_alphanumeric())
    };
    let before = text[..span.start].trim_end_matches('*').chars().next_back();
    let mut after = text[span.end..].trim_start_matches('*').chars();
    let ends_word = match (after.next(), after.next()) {
        (Some('.' | ':' | ','), Some(next)) if next.is_ascii_alphanumeric() => false,
        (next, _) => next.is_none_or(|next| stands_apart(next, ".,:;!?)]\"'|-")),
    };
    let words = inner.trim_matches('*');
    before.is_none_or(|before| stands_apart(before, "([\"'|>"))
        && ends_word
        && !words.starts_with(['/', '\\', '.'])
        && !words.ends_with(['/', '\\', '_', '='])
}

/// The parser's events, with whatever it would swallow put back as text.
fn faithful_events<'a>(text: &'a str, parser: Parser<'a>) -> Vec<Event<'a>> {
    let written = |span: Range<usize>| Event::Text(text[span].into());
    let (mut events, mut shown_to, mut in_code) = (Vec::new(), 0, false);
    let mut spans = parser.into_offset_iter();
    // Where in `events` a row's last cell ends, and where in the text.
    let mut last_cell = (0, 0);
    while let Some((event, span)) = spans.next() {
        let marks =
            if matches!(event, Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)) { 2 } else { 1 };
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong) if !is_emphasis(text, &span) => {
                events.push(written(span.start..span.start + marks));
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong) if !is_emphasis(text, &span) => {
                events.push(written(span.end - marks..span.end));
            }
            Event::Start(Tag::Link { ref dest_url, .. }) if is_safe_address(dest_url) => events.push(event),
            // It may be a call such as `items[0](x)`. And loading an image would tell its host who is reading.
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                spans.find(|(event, end)| {
                    matches!(event, Event::End(TagEnd::Link | TagEnd::Image)) && *end == span
                });
                events.push(written(span));
            }
            // As written, so that an entity stays one, and with the backslash that the parser took for an escape.
            Event::Text(_) if !in_code => {
                let is_escaped = span.start > shown_to && text[..span.start].ends_with('\\');
                shown_to = span.end;
                events.push(written(span.start - usize::from(is_escaped)..span.end));
            }
            Event::Html(html) | Event::InlineHtml(html) => events.push(Event::Text(html)),
            Event::HardBreak if text[span.clone()].starts_with('\\') => {
                events.extend([Event::Text("\\".into()), event])
            }
            // The marker may be a sign, or a number that is not the next.
            Event::Start(Tag::Item) => {
                let is_marker = |letter: &char| letter.is_ascii_digit() || "-+*.)".contains(*letter);
                let marker: String = text[span].trim_start().chars().take_while(is_marker).collect();
                events.push(Event::Html(format!("<li style=\"list-style-type:'{marker} '\">").into()));
            }
            Event::End(TagEnd::TableCell) => {
                last_cell = (events.len(), span.end);
                events.push(event);
            }
            // Cells past the header's number, as a pipe in a command makes, would be dropped.
            Event::End(TagEnd::TableRow) => {
                let rest =
                    text.get(last_cell.1..span.end).unwrap_or_default().trim_end().trim_end_matches('|');
                events.insert(last_cell.0, Event::Text(rest.into()));
                events.push(event);
            }
            event => {
                in_code = matches!(event, Event::Start(Tag::CodeBlock(_)))
                    || in_code && matches!(event, Event::Text(_));
                events.push(event);
            }
        }
    }
    events
}

pub fn to_html(text: &str) -> String {
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES);
    // A line such as `[1]: /tmp/out` would be taken for a link's definition, and never shown.
    let has_definitions = parser.reference_definitions().iter().next().is_some();
    let source = if has_definitions {
        vec![Event::Start(Tag::HtmlBlock), Event::Text(text.into()), Event::End(TagEnd::HtmlBlock)]
    } else {
        faithful_events(text, parser)
    };
    let mut events = Vec::new();
    // Inside a code fence, what it says its language is.
    let mut fence = None;
    for event in TextMergeStream::new(source.into_iter()) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                fence = Some(info);
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
            }
            Event::Text(text) if let Some(info) = &fence => events.extend(code::fenced(&text, info)),
            Event::End(TagEnd::CodeBlock) => {
                fence = None;
                events.push(event);
            }

            Event::Start(Tag::HtmlBlock) => events.push(markup("<p class=\"lines\">")),
            Event::End(TagEnd::HtmlBlock) => events.push(markup("</p>")),
            // Not real headings, which would become part of the page's own outline.
            Event::Start(Tag::Heading { .. }) => events.push(markup("<p class=\"headline\">")),
            Event::End(TagEnd::Heading(_)) => events.push(markup("</p>")),
            Event::SoftBreak => events.push(Event::HardBreak),
            event => events.push(event),
        }
    }
    let mut rendered = String::with_capacity(text.len() * 5 / 4);
    html::push_html(&mut rendered, events.into_iter());
    rendered
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn tags_stay_text() {
        assert_eq!(
            to_html("<policy>\nBe kind\n</policy>"),
            "<p class=\"lines\">&lt;policy&gt;\nBe kind\n&lt;/policy&gt;</p>"
        );
        assert_eq!(
            to_html("a <img src=x onerror=y> **b**"),
            "<p>a &lt;img src=x onerror=y&gt; <strong>b</strong></p>\n"
        );
    }

    #[test]
    fn only_web_links_are_links_and_no_image_loads() {
        assert_eq!(to_html("[a](https://example.com)"), "<p><a href=\"https://example.com\">a</a></p>\n");
        assert_eq!(to_html("[a](javascript:x)"), "<p>[a](javascript:x)</p>\n");
        assert_eq!(to_html("![a](https://example.com/i.png)"), "<p>![a](https://example.com/i.png)</p>\n");
    }

    #[test]
    fn names_paths_and_sums_keep_every_character() {
        for text in [
            "__init__.py and 2*3*4",
            "if __name__ is __main__, call _private_ now",
            "2**3**4 and (a)*b*(c) and 长*宽*高",
            "rm **/*.pyc **/cache/** *.log */tmp/* foo_* and *_test*.py",
            r"C:\_data\*.txt, \\server\share and ^\d+\.\d+$",
            "handlers[0](event) and f(*args, **kwargs)",
        ] {
            assert_eq!(to_html(text), format!("<p>{text}</p>\n"));
        }
        assert_eq!(to_html("?a=1&amp;b=2"), "<p>?a=1&amp;amp;b=2</p>\n");
        assert_eq!(to_html("make \\\nall"), "<p>make \\<br />\nall</p>\n");
        assert!(to_html("[1]: /tmp/out.txt").contains("[1]: /tmp/out.txt"));
        assert!(to_html("| a | b |\n|---|---|\n| run | ls | wc |").contains("ls| wc"));
        let sum = to_html("12\n+ 3\n- 4\n\n7. a\n9. b");
        assert!(["'+ '", "'- '", "'7. '", "'9. '"].iter().all(|marker| sum.contains(marker)), "{sum}");
    }

    #[test]
    fn emphasis_on_words_is_shown() {
        assert_eq!(
            to_html("**Total:** it is *not* (***due***)."),
            "<p><strong>Total:</strong> it is <em>not</em> (<em><strong>due</strong></em>).</p>\n"
        );
        assert_eq!(to_html("这是**重点**内容"), "<p>这是<strong>重点</strong>内容</p>\n");
    }
}
