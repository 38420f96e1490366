mod comparisons;
mod rules;
mod settings;
mod whole;

use stepmark_model::{Flag, Head, Part, Screening, Span, SpanKind, Story};

use super::{Screened, Screener};

/// Reads steps with ` | ` between them: `U: words`, `A: words`, or a call as `tool arguments => result`.
/// A result that starts with `!` is marked as failed.
fn spans(script: &str) -> Vec<Span> {
    let text = |text: &str| vec![Part::Text(text.into())];
    let mut spans = Vec::new();
    for (line, number) in script.split(" | ").zip(1..) {
        let id = number.to_string();
        let step = Span { id: id.clone(), kind: SpanKind::Model, position: Some(number), ..Span::default() };
        if let Some(words) = line.strip_prefix("U: ") {
            spans.push(Span { kind: SpanKind::User, body: text(words), ..step });
        } else if let Some(words) = line.strip_prefix("A: ") {
            spans.push(Span { body: text(words), ..step });
        } else {
            let (call, result) = line.split_once(" => ").unwrap_or((line, "fine"));
            let (name, arguments) = call.split_once(' ').unwrap_or((call, "{}"));
            let call = Span {
                id: format!("{id}/call"),
                parent: Some(id),
                kind: SpanKind::Tool,
                name: name.into(),
                input: text(arguments),
                body: text(result.trim_start_matches('!')),
                failed: result.starts_with('!'),
                ..Span::default()
            };
            spans.extend([step, call]);
        }
    }
    spans
}

fn story(head: Head, script: &str) -> Story {
    crate::story::tell(head, spans(script))
}

fn screener() -> &'static Screener {
    static DEFAULT: std::sync::LazyLock<Screener> =
        std::sync::LazyLock::new(|| Screener::new(&Screening::default()).unwrap());
    &DEFAULT
}

fn screen(script: &str) -> Screened {
    screener().screen(&story(Head::default(), script), false)
}

/// The numbers of the steps that the rule flags.
fn flagged(flags: &[Flag], rule: &str) -> Vec<u32> {
    flags.iter().filter(|flag| flag.rule == rule).map(|flag| flag.span.parse().unwrap()).collect()
}

#[track_caller]
fn check(rule: &str, cases: &[(&str, &[u32])]) {
    for (script, steps) in cases {
        assert_eq!(flagged(&screen(script).flags, rule), *steps, "{rule}: {script}");
    }
}
