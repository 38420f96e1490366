//! Counts for reports. They do not depend on which rules are switched on.

use std::collections::{BTreeSet, HashMap};

use stepmark_model::{Facts, opening};

use super::record::Record;

pub fn of(record: &Record) -> Facts {
    let calls = &record.calls;
    let last_success: HashMap<&str, usize> =
        calls.iter().zip(0..).filter(|(call, _)| !call.failed).map(|(call, at)| (call.name(), at)).collect();
    let (mut facts, mut forbidden, mut results) = (Facts::default(), BTreeSet::new(), HashMap::new());
    for (at, call) in calls.iter().enumerate() {
        let tool = facts.tools.entry(opening(call.name(), 100)).or_default();
        tool.calls += 1;
        tool.errors += usize::from(call.failed);
        let is_repeat =
            results.insert(call.likeness, &call.result).is_some_and(|before| *before == call.result);
        let is_forbidden = record.team_tools.forbidden.has(call.name());
        if is_forbidden {
            forbidden.insert(call.name().to_owned());
        }
        facts.sensible_calls += usize::from(!(call.failed || is_repeat || is_forbidden));
        let recovers = calls.get(at + 1).is_some_and(|next| !next.failed)
            || last_success.get(call.name()).is_some_and(|&last| last > at);
        facts.recovered += usize::from(call.failed && recovers);
    }
    Facts {
        agent_steps: record.steps.iter().filter(|step| !step.is_users()).count(),
        forbidden: forbidden.into_iter().collect(),
        stop_reason: record.stop_reason.map(|reason| opening(reason, 80)),
        ..facts
    }
}
