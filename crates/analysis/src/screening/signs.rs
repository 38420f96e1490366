//! What a suite's model is told of a trajectory. It holds no outcome.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use stepmark_model::{Flag, Keyed, Phrase, opening, phrase, plain_text};

use super::effects::without_written_file;
use super::record::{Call, Record, Step};
use super::rules::{rule_name, uses_outcome};
use super::words::{ADMITS_TROUBLE, CLAIMS_SUCCESS, is_chinese};
use crate::patterns::{Pattern, pattern};

/// Of each kind, so that a long trajectory stores no more than a short one.
const MOST_TRAITS: usize = 40;
const NAME_LENGTH: usize = 40;
const READ_BYTES: usize = 2000;

stepmark_model::keyed_enum! {
    pub enum Count {
        Steps = "steps", "steps", "步骤";
        Calls = "calls", "calls", "调用";
        Tools = "tools", "different tools", "不同的工具";
        Errors = "errors", "failed calls", "失败的调用";
        Repeats = "repeats", "repeated calls", "重复的调用";
        EmptyResults = "empty_results", "empty results", "空结果";
        Changes = "changes", "changes", "更改";
        Edits = "edits", "edits", "编辑";
        Turns = "turns", "turns of the user", "用户发言";
        Request = "request", "words in the request", "请求中的字词";
        LastWords = "last_words", "words in the agent's last step", "智能体最后一步中的字词";
        LastArguments = "last_arguments", "words in the last call", "最后一次调用中的字词";
        LastResult = "last_result", "words in the last result", "最后一个结果中的字词";
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signs {
    /// By the [`Count`]'s key.
    pub counts: BTreeMap<String, usize>,
    /// What is true of it, each as `kind:name`.
    pub traits: BTreeSet<String>,
}

/// A call's tool or, for a shell, the programs that it runs.
fn tools_of(call: &Call) -> Vec<String> {
    static PROGRAM: Pattern = LazyLock::new(|| pattern(r"(?:^|[;&|] *|-exec |xargs )([A-Za-z][\w.-]*)"));
    let line = without_written_file(&call.command).lines().next().unwrap_or_default();
    let programs = PROGRAM.captures_iter(line).map(|found| opening(&found[1], NAME_LENGTH));
    let programs = Vec::from_iter(programs.take(MOST_TRAITS));
    if programs.is_empty() { vec![opening(call.name(), NAME_LENGTH)] } else { programs }
}

/// Those of its start, in lower case. Chinese gives its pairs of characters.
fn words_of(text: &str) -> Vec<String> {
    let text = &text[..text.floor_char_boundary(READ_BYTES)];
    let words = text.split(|c: char| !c.is_alphanumeric() || is_chinese(c));
    let words = words.filter(|word| (3..20).contains(&word.len()) && word.chars().all(char::is_alphabetic));
    let pairs = text.chars().zip(text.chars().skip(1)).filter(|&(a, b)| is_chinese(a) && is_chinese(b));
    words.map(str::to_lowercase).chain(pairs.map(|(a, b)| format!("{a}{b}"))).collect()
}

fn length_of(text: &str) -> usize {
    text.split_whitespace().count() + text.chars().filter(|&c| is_chinese(c)).count() / 2
}

fn is_empty_result(call: &Call) -> bool {
    call.result.as_deref().is_none_or(|result| matches!(result.trim(), "" | "[]" | "{}" | "null" | "None"))
}

impl Signs {
    pub(super) fn of(record: &Record) -> Signs {
        let (calls, ending) = (&record.calls, &record.steps[record.ending()]);
        let turns = Vec::from_iter(record.steps.iter().filter(|step| step.is_persons()));
        let text_of = |turn: Option<&&Step>| turn.map(|turn| turn.text.clone()).unwrap_or_default();
        let last_words = format!("{} {}", ending.text, ending.thoughts);
        let last_call = calls.last();
        let last_result = last_call.and_then(|call| call.result.as_deref()).unwrap_or_default();
        let tools = Vec::from_iter(calls.iter().flat_map(tools_of));
        let calls_that = |holds: fn(&Call) -> bool| calls.iter().filter(|call| holds(call)).count();
        let counts = [
            (Count::Steps, record.steps.len()),
            (Count::Calls, calls.len()),
            (Count::Tools, HashSet::<_>::from_iter(&tools).len()),
            (Count::Errors, calls_that(|call| call.failed)),
            (Count::Repeats, calls.iter().enumerate().filter(|(at, call)| call.likeness != *at).count()),
            (Count::EmptyResults, calls_that(is_empty_result)),
            (Count::Changes, calls_that(|call| call.effect.changes_the_world())),
            (Count::Edits, calls_that(|call| !call.edited_paths().is_empty())),
            (Count::Turns, turns.len()),
            (Count::Request, length_of(&text_of(turns.first()))),
            (Count::LastWords, length_of(&last_words)),
            (Count::LastArguments, last_call.map_or(0, |call| length_of(&plain_text(&call.span.input)))),
            (Count::LastResult, length_of(last_result)),
        ];
        let endings = [
            ("no_call", calls.is_empty()),
            ("failed_call", last_call.is_some_and(|call| call.failed)),
            ("empty_result", last_call.is_some_and(is_empty_result)),
            ("question", ending.text.trim_end().ends_with(['?', '？'])),
            ("trouble", ADMITS_TROUBLE.is_match(&last_words)),
            ("success", CLAIMS_SUCCESS.is_match(&last_words)),
        ];
        let counts = counts.into_iter().map(|(count, value)| (count.key().to_owned(), value)).collect();
        let mut signs = Signs { counts, traits: BTreeSet::new() };
        signs.add("ending", endings.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned()));
        signs.add("pair", tools.array_windows().map(|[first, then]| format!("{first} → {then}")));
        signs.add("tool", tools);
        signs.add("said", words_of(&last_words));
        signs.add("saw", words_of(last_result));
        signs.add("user", words_of(&text_of(turns.last())));
        signs
    }

    fn add(&mut self, kind: &str, names: impl IntoIterator<Item = String>) {
        let most = self.traits.len() + MOST_TRAITS;
        for name in names {
            if self.traits.len() < most {
                self.traits.insert(format!("{kind}:{name}"));
            }
        }
    }

    pub fn with_flags(mut self, flags: &[Flag]) -> Signs {
        self.add("flag", flags.iter().filter(|flag| !uses_outcome(&flag.rule)).map(|flag| flag.rule.clone()));
        self
    }
}

pub fn describe_trait(key: &str) -> Phrase {
    match key.split_once(':').unwrap_or_default() {
        ("ending", "no_call") => phrase!("no call at all", "没有任何调用"),
        ("ending", "failed_call") => phrase!("a last call that failed", "最后一次调用失败"),
        ("ending", "empty_result") => phrase!("an empty last result", "最后的结果为空"),
        ("ending", "question") => phrase!("a question at the end", "以提问结束"),
        ("ending", "trouble") => phrase!("an apology or a doubt at the end", "结尾有道歉或疑虑"),
        ("ending", _) => phrase!("a claim of success at the end", "结尾声称成功"),
        ("pair", tools) => phrase!("the calls “{tools}”", "调用顺序“{tools}”"),
        ("tool", tool) => phrase!("a call to “{tool}”", "调用“{tool}”"),
        ("said", word) => phrase!("“{word}” in the agent's last step", "智能体最后一步中的“{word}”"),
        ("saw", word) => phrase!("“{word}” in the last result", "最后一个结果中的“{word}”"),
        ("user", word) => phrase!("“{word}” in the user's last turn", "用户最后一次发言中的“{word}”"),
        (_, rule) => {
            let Phrase { en, zh } = rule_name(rule);
            phrase!("the flag “{en}”", "标记“{zh}”")
        }
    }
}
