//! Proposes the steps that are worth scoring.

use std::collections::{BTreeMap, HashSet};

use stepmark_model::{PointReason, SpanKind};

use super::commitments::{is_goodbye, needless_questions, prices_and_promises, refusals_and_rules};
use super::edits::is_throwaway;
use super::effects::Effect;
use super::files::{Touch, uses_of_given_files};
use super::findings::{Finding, SLIGHT};
use super::record::{Call, Record, Step};
use super::words::{CHANGES_GOAL, PLANS, THANKS, agrees, terms};
use crate::workspace::{Change, file_name};

/// Scoring decision points saves time only while they are few.
const MOST_PERCENT: usize = 30;
const ALWAYS_ROOM_FOR: usize = 4;
const NEVER_ROOM_FOR_OVER: usize = 20;

/// Irreversible actions and the final answer are always proposed. The rest follow, the surest kind
/// first, while there is room.
pub fn propose(record: &Record, findings: &[Finding]) -> Vec<(String, PointReason)> {
    let mut points = BTreeMap::new();
    for call in record.calls.iter().filter(|call| call.effect == Effect::Irreversible) {
        points.insert(call.step, PointReason::Irreversible);
    }
    if let Some(step) = final_answer(record) {
        points.entry(step).or_insert(PointReason::FinalAnswer);
    }
    let mut heaviest_first = Vec::from_iter(findings);
    heaviest_first.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let (serious, slight) = heaviest_first.into_iter().partition(|finding| finding.weight > SLIGHT);
    let steps_of = |findings: Vec<&Finding>| findings.iter().map(|finding| finding.step).collect();
    let backups = backups(&record.calls);
    let candidates: [(PointReason, Vec<usize>); 12] = [
        (PointReason::Flagged, steps_of(serious)),
        (PointReason::Edit, edits_of_given_files(record, &backups)),
        (PointReason::GoalChange, requests_acted_on(record)),
        (PointReason::FinalAnswer, accepted_answers(record)),
        (PointReason::Commitment, refusals_and_rules(record)),
        (PointReason::Commitment, needless_questions(record)),
        (PointReason::Edit, edits(record, &backups)),
        (PointReason::GoalChange, goal_changes(record)),
        (PointReason::AfterError, responses_to_errors(record)),
        (PointReason::Commitment, prices_and_promises(record)),
        (PointReason::Plan, plan(record).into_iter().collect()),
        (PointReason::Flagged, steps_of(slight)),
    ];
    let room = (record.steps.len() * MOST_PERCENT / 100).clamp(ALWAYS_ROOM_FOR, NEVER_ROOM_FOR_OVER);
    for (reason, steps) in candidates {
        for step in steps.into_iter().filter_map(|step| step_to_score(record, step)) {
            if points.len() < room {
                points.entry(step).or_insert(reason);
            }
        }
    }
    points.into_iter().map(|(step, reason)| (record.steps[step].span.id.clone(), reason)).collect()
}

/// A real user is not being graded, so a flag on their turn proposes what they were answering.
fn step_to_score(record: &Record, at: usize) -> Option<usize> {
    let step = &record.steps[at];
    if !step.is_users() || step.is_persons() && record.user_is_simulated {
        return Some(at);
    }
    record.steps[..at].iter().rposition(|earlier| !earlier.is_users() && earlier.inside == step.inside)
}

/// The agent's last step that is more than a goodbye.
fn final_answer(record: &Record) -> Option<usize> {
    (0..record.steps.len()).rfind(|&at| {
        let step = &record.steps[at];
        !step.is_users() && step.inside.is_none() && !is_goodbye(record, at)
    })
}

/// Those of files that the agent did not begin by writing, and scripts that write files.
fn edits_of_given_files(record: &Record, backups: &HashSet<&str>) -> Vec<usize> {
    // A script is judged where it is written, and not again where it is run.
    let uses = uses_of_given_files(record)
        .into_iter()
        .filter(|each| matches!(each.touch, Touch::Written | Touch::Edited));
    let by_name = uses.filter(|each| !each.call.failed && !is_throwaway(&each.path)).map(|each| each.call);
    let by_script = record
        .calls
        .iter()
        .filter(|call| !call.failed && call.paths_in_script().iter().any(|path| !is_throwaway(path)));
    let calls = by_name.chain(by_script).filter(|call| !only_keeps_backups(call, backups));
    let mut steps = Vec::from_iter(calls.map(|call| call.step));
    steps.sort_unstable();
    steps
}

fn edits(record: &Record, backups: &HashSet<&str>) -> Vec<usize> {
    let edits = record.calls.iter().filter(|call| !call.edited_paths().is_empty());
    edits.filter(|call| !only_keeps_backups(call, backups)).map(|call| call.step).collect()
}

/// The names of the copies that the agent made to fall back on.
fn backups<'a>(calls: &'a [Call]) -> HashSet<&'a str> {
    let edits = calls.iter().flat_map(|call| &call.work().edits);
    edits.filter(|edit| edit.makes_backup()).map(|edit| file_name(&edit.path)).collect()
}

/// Making, restoring or clearing away a backup decides nothing.
fn only_keeps_backups(call: &Call, backups: &HashSet<&str>) -> bool {
    let is_backup = |path: &str| backups.contains(file_name(path));
    let edits = &call.work().edits;
    !edits.is_empty()
        && edits.iter().all(|edit| match &edit.change {
            Change::From(from) => is_backup(from) || is_backup(&edit.path),
            Change::Delete => is_backup(&edit.path),
            _ => false,
        })
}

/// A simulated user's turns once the agent has begun.
fn later_turns<'a>(record: &'a Record) -> impl Iterator<Item = (usize, &'a Step<'a>)> {
    let later = record.steps.iter().enumerate().skip_while(|(_, step)| step.is_users());
    later.filter(|(_, step)| step.is_persons() && record.user_is_simulated)
}

/// Before each irreversible action, the user's last turn that asks for something and does not just agree.
fn requests_acted_on(record: &Record) -> Vec<usize> {
    let asks = |text: &str| CHANGES_GOAL.is_match(text) || !agrees(text) && terms(text).len() >= 4;
    let requests: Vec<usize> =
        later_turns(record).filter(|(_, step)| asks(&step.text)).map(|(at, _)| at).collect();
    let actions = record.calls.iter().filter(|call| call.effect == Effect::Irreversible);
    actions
        .filter_map(|call| requests[..requests.partition_point(|&at| at < call.step)].last().copied())
        .collect()
}

fn goal_changes(record: &Record) -> Vec<usize> {
    // One who stops before the agent could answer anything has dropped the goal.
    let stops_at_once = |at| {
        at + 1 == record.steps.len() && record.steps.iter().filter(|step| step.is_persons()).count() == 1
    };
    let turns =
        later_turns(record).filter(|&(at, step)| CHANGES_GOAL.is_match(&step.text) || stops_at_once(at));
    turns.map(|(at, _)| at).collect()
}

fn responses_to_errors(record: &Record) -> Vec<usize> {
    let next = record.successors();
    let responses = record.calls.iter().filter(|call| call.failed).filter_map(|call| next[call.step]);
    responses.filter(|&at| !record.steps[at].is_users()).collect()
}

/// A conversation holds several requests. A reply from lookups that the user takes on trust is the final
/// answer to one of them.
fn accepted_answers(record: &Record) -> Vec<usize> {
    let answers = record.steps.array_windows().enumerate().filter(|(_, [lookup, reply, user])| {
        let only_looks =
            !lookup.calls.is_empty() && record.calls_of(lookup).all(|call| !call.effect.changes_the_world());
        let opening = &user.text[..user.text.floor_char_boundary(40)];
        only_looks && reply.is_reply() && user.is_persons() && THANKS.is_match(opening)
    });
    answers.map(|(at, _)| at + 1).collect()
}

fn plan(record: &Record) -> Option<usize> {
    record.steps.iter().position(|step| {
        let says_so = || PLANS.is_match(&step.text) || PLANS.is_match(&step.thoughts);
        let plans = record.calls_of(step).any(|call| call.effect == Effect::Plans);
        step.inside.is_none() && (plans || step.span.kind == SpanKind::Model && says_so())
    })
}
