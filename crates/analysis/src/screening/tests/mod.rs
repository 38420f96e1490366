//! What the rules' tests share, and the tests that span rules.

mod settings;
mod version;
mod whole;

use stepmark_model::{Flag, Head, Part, Screening, Span, SpanKind, Story};

use super::rule::Definition;
use super::{Base, Profile, Screened, Screener};
use crate::screening::OutcomeUse;

/// Reads steps with ` | ` between them: `U: words`, `A: words`, or a call as `tool arguments => result`.
/// A result that starts with `!` is marked as failed.
pub fn spans(script: &str) -> Vec<Span> {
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

pub fn screener() -> &'static Screener {
    static DEFAULT: std::sync::LazyLock<Screener> =
        std::sync::LazyLock::new(|| Screener::new(&Screening::default()).unwrap());
    &DEFAULT
}

pub fn screen(script: &str) -> Screened {
    screen_spans(Head::default(), spans(script))
}

pub fn screen_spans(head: Head, spans: Vec<Span>) -> Screened {
    screener().screen(&crate::story::tell(head, spans), OutcomeUse::Use)
}

pub fn flags_under(screening: &Screening, script: &str) -> Vec<Flag> {
    Screener::new(screening).unwrap().screen(&story(Head::default(), script), OutcomeUse::Use).flags
}

/// Beside a base in which the scripts `passed` did, and `failed` more trials did not.
pub fn against_base(own: &str, passed: &[&str], failed: usize) -> Vec<Flag> {
    let passed = Vec::from_iter(passed.iter().map(|trial| screen(trial).profile));
    screener().against_base(&Base { own: &screen(own).profile, passed: passed.iter().collect(), failed })
}

/// The numbers of the steps that the rule flags.
pub fn flagged(flags: &[Flag], rule: Definition) -> Vec<u32> {
    steps_flagged(flags, rule.key)
}

fn steps_flagged(flags: &[Flag], key: &str) -> Vec<u32> {
    flags.iter().filter(|flag| flag.rule == key).map(|flag| flag.span.parse().unwrap()).collect()
}

/// Each case is a script, and the steps that the rule must flag in it.
#[track_caller]
pub fn assert_flags(rule: Definition, cases: &[(&str, &[u32])]) {
    for (script, steps) in cases {
        assert_eq!(steps_flagged(&screen(script).flags, rule.key), *steps, "{script}");
    }
}

pub fn with_head(head: Head, script: &str, rule: Definition) -> Vec<u32> {
    flagged(&screen_spans(head, spans(script)).flags, rule)
}

pub fn rules_raised_by_stop_reason(reason: &str) -> Vec<String> {
    let head = Head { stop_reason: Some(reason.into()), ..Head::default() };
    screen_spans(head, spans("U: hi | A: hello")).flags.into_iter().map(|flag| flag.rule).collect()
}

/// A trajectory whose second step takes all the tokens and seconds.
pub struct Size {
    pub steps: usize,
    pub tokens: i64,
    pub seconds: i64,
}

pub const USUAL: Size = Size { steps: 6, tokens: 2_000, seconds: 4 };

impl Size {
    fn spans(&self) -> Vec<Span> {
        let mut spans = spans(&vec!["A: 好"; self.steps].join(" | "));
        spans[1].usage.total_tokens = Some(self.tokens);
        spans[1].duration = Some(self.seconds * 1_000_000_000);
        spans
    }

    fn profile(&self) -> Profile {
        screen_spans(Head::default(), self.spans()).profile
    }
}

pub enum Beside {
    Trials(usize),
    OtherTasks(usize),
}

/// The steps that the rule flags in a trajectory of this size, beside some of the usual size.
pub fn beside_usual(rule: Definition, size: Size, beside: Beside) -> Vec<u32> {
    let (own, usual) = (size.profile(), USUAL.profile());
    let flags = match beside {
        Beside::Trials(count) => screener().compare(&own, &vec![&usual; count], &[]),
        Beside::OtherTasks(count) => screener().compare(&own, &[], &vec![&usual; count]),
    };
    flagged(&flags, rule)
}
