//! What is kept of a trajectory to compare it with others, and the rules that do so.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use stepmark_model::{Flag, Phrase, opening, phrase};

use super::record::{Call, Record};
use super::settings::Settings;
use super::words::is_chinese;

/// Beyond these, changes still count towards [`Profile::changed`], but cannot be pointed at.
const LISTED_CHANGES: usize = 24;
/// Other tasks differ by nature, so it takes more of them, and a wider gap, to call one unusual.
const LEAST_OTHERS: usize = 10;
const OTHERS_MARGIN: f64 = 1.5;

/// All that is kept of a trajectory for comparisons. It holds no outcome.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    steps: usize,
    tokens: Option<i64>,
    /// The span that opens the agent's last step.
    ending: String,
    /// The span that opens the slowest step, and its milliseconds.
    slowest: Option<(String, i64)>,
    /// A digest of the set of changes that it made to the world.
    changed: u32,
    changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Change {
    span: String,
    tool: String,
    digest: u32,
}

impl Profile {
    pub(super) fn of(record: &Record) -> Profile {
        let id = |step: usize| record.steps[step].span.id.clone();
        let durations =
            record.steps.iter().enumerate().filter(|(_, step)| !step.is_users()).filter_map(|(at, step)| {
                let calls = record.calls_of(step).filter_map(|call| call.span.duration);
                Some((calls.chain(step.span.duration).max()? / 1_000_000, at))
            });
        let (mut digests, mut changes) = (HashSet::new(), Vec::new());
        for call in record.calls.iter().filter(|call| call.effect.changes_the_world() && !call.failed) {
            let digest = digest(call);
            if digests.insert(digest) && changes.len() < LISTED_CHANGES {
                changes.push(Change { span: id(call.step), tool: opening(call.name(), 60), digest });
            }
        }
        Profile {
            steps: record.steps.len(),
            tokens: record.tokens,
            ending: id(record.ending()),
            slowest: durations.max().map(|(millis, at)| (id(at), millis)),
            changed: digests.into_iter().fold(0, u32::wrapping_add),
            changes,
        }
    }

    pub(super) fn steps(&self) -> usize {
        self.steps
    }
}

/// Leaves out the order of lists, and prose, which no two trials word alike.
fn digest(call: &Call) -> u32 {
    let is_prose = |json: &str| {
        json.split(' ').nth(7).is_some() || json.chars().filter(|&c| is_chinese(c)).nth(19).is_some()
    };
    let leaves = call.arguments.leaves().filter(|(_, json)| !is_prose(json));
    let mut leaves: Vec<_> = leaves
        .map(|(path, json)| format!("{}={json}", path.replace(|c: char| c.is_ascii_digit(), "")))
        .collect();
    leaves.sort_unstable();
    let hash = blake3::hash(format!("{}\n{}", call.name(), leaves.join("\n")).as_bytes());
    let [a, b, c, d, ..] = *hash.as_bytes();
    u32::from_le_bytes([a, b, c, d])
}

pub fn check(settings: &Settings, own: &Profile, trials: &[&Profile], others: &[&Profile]) -> Vec<Flag> {
    if own.steps == 0 {
        return Vec::new();
    }
    let trials: Vec<&Profile> = trials.iter().copied().filter(|trial| trial.steps > 0).collect();
    let (peers, least_peers, margin) = match trials.is_empty() {
        true => (others, LEAST_OTHERS, OTHERS_MARGIN),
        false => (&trials[..], 1, 1.0),
    };
    // The figure and its median, if it is far above that both as a ratio and by `least_gap`.
    let excess = |rule: &str, least_gap: i64, figure: fn(&Profile) -> Option<i64>| {
        let mut figures: Vec<i64> =
            peers.iter().filter_map(|peer| figure(peer)).filter(|&figure| figure > 0).collect();
        figures.sort_unstable();
        let (own, usual) = (figure(own)?, *figures.get(figures.len() / 2)?);
        let is_far =
            own as f64 >= usual as f64 * settings.threshold(rule) * margin && own - usual >= least_gap;
        (is_far && figures.len() >= least_peers).then_some((own, usual))
    };
    let mut flags = Vec::new();
    let mut add = |rule: &str, span: &str, share: f64, evidence: Phrase| {
        let flag =
            |weight| Flag { rule: rule.to_owned(), span: span.to_owned(), evidence, weight: weight * share };
        flags.extend(settings.weight(rule).map(flag));
    };
    if let Some((steps, usual)) = excess("many_steps", 5, |profile| Some(profile.steps as i64)) {
        let evidence = phrase!(
            "It took {steps} steps, where {usual} is usual.",
            "共用了 {steps} 步，而通常为 {usual} 步。"
        );
        add("many_steps", &own.ending, 1.0, evidence);
    }
    if let Some((tokens, usual)) = excess("many_tokens", 2_000, |profile| profile.tokens) {
        let evidence = phrase!(
            "It used {tokens} tokens, where {usual} is usual.",
            "共用了 {tokens} 个 token，而通常为 {usual} 个。"
        );
        add("many_tokens", &own.ending, 1.0, evidence);
    }
    if let Some((millis, usual)) = excess("slow_step", 10_000, |profile| Some(profile.slowest.as_ref()?.1))
        && let Some((span, _)) = &own.slowest
    {
        let (took, usual) = (millis as f64 / 1e3, usual as f64 / 1e3);
        let evidence = phrase!(
            "This step took {took:.1} s, where the slowest step usually takes {usual:.1} s.",
            "这一步耗时 {took:.1} 秒，而最慢的一步通常耗时 {usual:.1} 秒。"
        );
        add("slow_step", span, 1.0, evidence);
    }
    let differing: Vec<&Profile> =
        trials.iter().copied().filter(|trial| trial.changed != own.changed).collect();
    let share = differing.len() as f64 / trials.len().max(1) as f64;
    if share * 100.0 >= settings.threshold("differing_actions") {
        let (span, evidence) = difference(own, &differing, trials.len());
        add("differing_actions", span, share, evidence);
    }
    flags
}

/// Points at the change that most trials lack, else at the ending for one that only they made.
fn difference<'a>(own: &'a Profile, differing: &[&Profile], trials: usize) -> (&'a str, Phrase) {
    let made =
        |profile: &Profile, change: &Change| profile.changes.iter().any(|its| its.digest == change.digest);
    let making = |change: &Change| differing.iter().filter(|trial| made(trial, change)).count();
    let rarest = own.changes.iter().map(|change| (making(change), change)).min_by_key(|(count, _)| *count);
    if let Some((count, Change { span, tool, .. })) = rarest.filter(|(count, _)| *count < differing.len()) {
        let count = differing.len() - count;
        let evidence = phrase!(
            "{count} of {trials} other trials did not call “{tool}” with these arguments.",
            "其他 {trials} 次试验中有 {count} 次没有以这些参数调用“{tool}”。"
        );
        return (span, evidence);
    }
    let evidence = match differing.iter().flat_map(|trial| &trial.changes).find(|change| !made(own, change)) {
        Some(change) => phrase!(
            "{count} of {trials} other trials made a call to “{tool}” that this one did not.",
            "其他 {trials} 次试验中有 {count} 次执行了本次没有的“{tool}”调用。",
            count = making(change),
            tool = &change.tool
        ),
        None => phrase!(
            "{count} of {trials} other trials made different changes.",
            "其他 {trials} 次试验中有 {count} 次做出了不同的更改。",
            count = differing.len()
        ),
    };
    (&own.ending, evidence)
}
