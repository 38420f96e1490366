//! The rules that a team writes for itself.

use regex::Regex;
use stepmark_model::{OwnRule, OwnTest, Phrase, Place, SpanKind, phrase, plain_text};

use super::catalogue::GRAVE;
use super::findings::Findings;
use super::record::{Record, step_index};
use super::settings::{Tools, compile};
use super::words::said;

pub struct Own {
    key: String,
    test: Test,
}

enum Test {
    Pattern(Regex, Place),
    Order { first: Tools, first_name: String, then: Tools },
}

impl Own {
    pub fn new(rule: &OwnRule) -> Result<Own, Phrase> {
        let name = rule.name.trim();
        if name.is_empty() {
            return Err(phrase!("A rule needs a name.", "规则需要一个名称。"));
        }
        let test =
            Test::new(&rule.test).map_err(|cause| cause.at(&phrase!("Rule “{name}”", "规则“{name}”")))?;
        Ok(Own { key: rule.key(), test })
    }
}

impl Test {
    fn new(test: &OwnTest) -> Result<Test, Phrase> {
        match test {
            OwnTest::Pattern { pattern, place } => match compile(pattern) {
                Err(cause) => Err(phrase!(
                    "“{pattern}” is not a regular expression: {cause}",
                    "“{pattern}”不是有效的正则表达式：{cause}"
                )),
                Ok(regex) if regex.is_match("") => {
                    Err(phrase!("“{pattern}” matches even an empty text.", "“{pattern}”连空文本也会匹配。"))
                }
                Ok(regex) => Ok(Test::Pattern(regex, *place)),
            },
            OwnTest::Order { first, then } if first.trim().is_empty() || then.trim().is_empty() => {
                Err(phrase!("name both tools.", "请填写两个工具的名称。"))
            }
            OwnTest::Order { first, then } => Ok(Test::Order {
                first: Tools::new(std::slice::from_ref(first))?,
                first_name: first.trim().to_owned(),
                then: Tools::new(std::slice::from_ref(then))?,
            }),
        }
    }
}

/// A team writes a rule for what it cares about, so each weighs as much as the gravest built-in one.
pub fn check(record: &Record, findings: &mut Findings) {
    for Own { key, test } in &findings.settings.own {
        let hits = match test {
            Test::Pattern(regex, place) => matches(record, regex, *place),
            Test::Order { first, first_name, then } => {
                let early = record.calls.iter().take_while(|call| !first.has(call.name()));
                let hits = early.filter(|call| then.has(call.name())).map(|call| {
                    let name = call.name();
                    (
                        call.step,
                        phrase!(
                            "“{name}” was called before any “{first_name}”.",
                            "调用“{name}”之前没有调用过“{first_name}”。"
                        ),
                    )
                });
                hits.collect()
            }
        };
        for (step, evidence) in hits {
            findings.add_weighing(GRAVE, key, step, evidence);
        }
    }
}

fn matches(record: &Record, regex: &Regex, wanted: Place) -> Vec<(usize, Phrase)> {
    let hits = record.nodes.iter().filter(|node| !node.folded).filter_map(|node| {
        let span = &node.span;
        let place = match span.kind {
            SpanKind::Model => Place::Reply,
            SpanKind::Tool => Place::Call,
            SpanKind::Result | SpanKind::Retrieval => Place::Result,
            SpanKind::User => Place::User,
            _ => Place::Anywhere,
        };
        let step = step_index(node).filter(|_| wanted == Place::Anywhere || wanted == place)?;
        let text = match place {
            Place::Call => format!("{} {}", span.name, plain_text(&span.input)),
            _ => plain_text(&span.body),
        };
        let words = said(regex, text.trim_end()).or_else(|| said(regex, span.error.as_deref()?))?;
        Some((step, phrase!("The pattern matches “{words}”.", "模式匹配到“{words}”。")))
    });
    hits.collect()
}
