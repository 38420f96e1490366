//! Markdown from an untrusted source. No HTML passes through: a prompt's own tags show as text.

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

pub fn to_html(text: &str) -> String {
    let mut events = Vec::new();
    // For each open link or image, its address if that is to be shown as text after it.
    let mut addresses: Vec<Option<CowStr>> = Vec::new();
    // Inside a code fence, what it says its language is.
    let mut fence = None;
    for event in TextMergeStream::new(Parser::new_ext(text, Options::ENABLE_TABLES)) {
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
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => events.push(markup("<p class=\"lines\">")),
            Event::End(TagEnd::HtmlBlock) => events.push(markup("</p>")),
            // Not real headings, which would become part of the page's own outline.
            Event::Start(Tag::Heading { .. }) => events.push(markup("<p class=\"headline\">")),
            Event::End(TagEnd::Heading(_)) => events.push(markup("</p>")),
            Event::SoftBreak => events.push(Event::HardBreak),
            Event::Start(Tag::Link { ref dest_url, .. }) if is_safe_address(dest_url) => {
                addresses.push(None);
                events.push(event);
            }
            // Loading an image would tell its host who is reading.
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                addresses.push(Some(dest_url))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => events.push(match addresses.pop().flatten() {
                Some(address) => Event::Text(format!(" ({address})").into()),
                None => Event::End(TagEnd::Link),
            }),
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
        assert_eq!(to_html("[a](javascript:x)"), "<p>a (javascript:x)</p>\n");
        assert_eq!(to_html("![a](https://example.com/i.png)"), "<p>a (https://example.com/i.png)</p>\n");
    }
}
