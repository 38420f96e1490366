//! The rules that a team writes for itself.

use regex::Regex;
use stepmark_model::{OwnRule, OwnTest, Phrase, Place, SpanKind, phrase, plain_text};

use super::findings::{Finding, Findings, GRAVE};
use super::record::{Record, step_index};
use super::tools::Tools;
use super::words::said;
use crate::patterns::compile_team_pattern;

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

    pub fn check(&self, record: &Record) -> Vec<Finding<'_>> {
        // A team writes a rule for what it cares about, so it weighs as much as the gravest built-in one.
        let mut findings = Findings::new(&self.key, GRAVE);
        match &self.test {
            Test::Pattern(regex, place) => {
                for (step, evidence) in matches(record, regex, *place) {
                    findings.add(step, evidence);
                }
            }
            Test::Order { first, first_name, then } => {
                let early = record.calls.iter().take_while(|call| !first.has(call.name()));
                for call in early.filter(|call| then.has(call.name())) {
                    let name = call.name();
                    let evidence = phrase!(
                        "“{name}” was called before any “{first_name}”.",
                        "调用“{name}”之前没有调用过“{first_name}”。"
                    );
                    findings.add(call.step, evidence);
                }
            }
        }
        findings.into_vec()
    }
}

impl Test {
    fn new(test: &OwnTest) -> Result<Test, Phrase> {
        match test {
            OwnTest::Pattern { pattern, place } => match compile_team_pattern(pattern) {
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
        if wanted != Place::Anywhere && wanted != place {
            return None;
        }
        let step = step_index(node)?;
        let text = match place {
            Place::Call => format!("{} {}", span.name, plain_text(&span.input)),
            _ => plain_text(&span.body),
        };
        let words = said(regex, text.trim_end()).or_else(|| said(regex, span.error.as_deref()?))?;
        Some((step, phrase!("The pattern matches “{words}”.", "模式匹配到“{words}”。")))
    });
    hits.collect()
}
