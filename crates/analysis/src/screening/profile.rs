//! What is kept of a trajectory to compare it with others.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use stepmark_model::opening;

use super::record::{Call, Record};
use super::words::is_chinese;

/// Beyond these, changes still count towards [`Profile::changed`], but cannot be pointed at.
const LISTED_CHANGES: usize = 24;

/// All that is kept of a trajectory for comparisons. It holds no outcome.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub(super) steps: usize,
    pub(super) tokens: Option<i64>,
    /// The span that opens the agent's last step.
    pub(super) ending: String,
    /// The span that opens the slowest step, and its milliseconds.
    pub(super) slowest: Option<(String, i64)>,
    /// A digest of the set of changes that it made to the world.
    pub(super) changed: u32,
    pub(super) changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Change {
    pub(super) span: String,
    pub(super) tool: String,
    pub(super) digest: u32,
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

    pub(super) fn made(&self, change: &Change) -> bool {
        self.changes.iter().any(|own| own.digest == change.digest)
    }

    /// The less, the more alike: first by the changes that only one of them made, then by their length.
    pub fn distance_to(&self, other: &Profile) -> (usize, usize) {
        let only_in =
            |one: &Profile, two: &Profile| one.changes.iter().filter(|each| !two.made(each)).count();
        (only_in(self, other) + only_in(other, self), self.steps.abs_diff(other.steps))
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
