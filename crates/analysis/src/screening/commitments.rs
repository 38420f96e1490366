//! What the agent says that binds it, or that the user will act on.

use std::collections::HashSet;

use regex::Regex;

use super::record::{Record, Step};
use super::words::{ASKS_FOR, DECLINES, PROMISES, SAYS_GOODBYE, STATES_A_PRICE, STATES_A_RULE, terms};

/// How much of each result is read for what it is about.
const RESULT_BYTES: usize = 4000;

fn is_said_to_the_user(step: &Step) -> bool {
    step.is_reply() && step.inside.is_none()
}

fn replies_matching(record: &Record, patterns: &[&Regex]) -> Vec<usize> {
    let matches = |step: &Step| patterns.iter().any(|pattern| pattern.is_match(&step.text));
    let steps = record.steps.iter().enumerate();
    steps.filter(|(_, step)| is_said_to_the_user(step) && matches(step)).map(|(at, _)| at).collect()
}

pub fn refusals_and_rules(record: &Record) -> Vec<usize> {
    replies_matching(record, &[&DECLINES, &STATES_A_RULE])
}

pub fn prices_and_promises(record: &Record) -> Vec<usize> {
    replies_matching(record, &[&STATES_A_PRICE, &PROMISES])
}

/// It asks the user for something that a tool's name or an earlier result speaks of, once its lookups have begun.
pub fn needless_questions(record: &Record) -> Vec<usize> {
    let (mut within_reach, mut found) = (HashSet::new(), Vec::new());
    for (at, step) in record.steps.iter().enumerate() {
        for call in record.calls_of(step).filter(|call| !call.failed) {
            let result = call.result.as_deref().unwrap_or_default();
            within_reach.extend(terms(&result[..result.floor_char_boundary(RESULT_BYTES)]));
            within_reach.extend(terms(call.name()));
        }
        if !is_said_to_the_user(step) {
            continue;
        }
        let mut wanted = ASKS_FOR.captures_iter(&step.text).filter_map(|ask| ask.get(1).or(ask.get(2)));
        if wanted.any(|thing| !terms(thing.as_str()).is_disjoint(&within_reach)) {
            found.push(at);
        }
    }
    found
}

/// A farewell that answers the user directly, and binds the agent to nothing.
pub fn is_goodbye(record: &Record, at: usize) -> bool {
    let step = &record.steps[at];
    let binds =
        [&DECLINES, &STATES_A_RULE, &STATES_A_PRICE, &PROMISES].iter().any(|it| it.is_match(&step.text));
    let answers_the_user = at > 1 && record.steps[at - 1].is_persons();
    step.is_reply() && answers_the_user && SAYS_GOODBYE.is_match(&step.text) && !binds
}
