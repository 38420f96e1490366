use stepmark_model::{DIFFERS_FROM_PASSING, RuleGroup, phrase};

use crate::screening::base::Base;
use crate::screening::findings::GRAVE;
use crate::screening::peers::Deviation;
use crate::screening::profile::Change;
use crate::screening::rule::{Check, Definition};

pub fn definition() -> Definition {
    Definition {
        key: DIFFERS_FROM_PASSING,
        group: RuleGroup::History,
        name: phrase!("Differs from a trial that passed", "与通过的试次不同"),
        explanation: phrase!(
            "What it changed differs from what each trial that passed in the base changed.",
            "所做的更改与基准中每个通过的试次都不同。"
        ),
        weight: GRAVE,
        check: Check::Base(check),
    }
}

/// Points at the first change that the nearest such trial did not make, else at the ending.
fn check(Base { own, passed, .. }: &Base) -> Option<Deviation> {
    if passed.iter().any(|trial| trial.changed == own.changed) {
        return None;
    }
    let nearest = passed.iter().min_by_key(|trial| own.distance_to(trial))?;
    let extra = own.changes.iter().find(|change| !nearest.made(change));
    let mut missing = nearest.changes.iter().filter(|change| !own.made(change));
    let (span, evidence) = match extra {
        Some(Change { span, tool, .. }) if missing.any(|change| change.tool == *tool) => {
            let evidence = phrase!(
                "A trial that passed in the base called “{tool}” with other arguments.",
                "基准中通过的试次以其他参数调用了“{tool}”。"
            );
            (span, evidence)
        }
        Some(Change { span, tool, .. }) => {
            let evidence = phrase!(
                "A trial that passed in the base did not make this call to “{tool}”.",
                "基准中通过的试次没有执行这次“{tool}”调用。"
            );
            (span, evidence)
        }
        None => {
            let evidence = match missing.next() {
                Some(Change { tool, .. }) => phrase!(
                    "A trial that passed in the base made a call to “{tool}” that this one did not.",
                    "基准中通过的试次执行了本次没有的“{tool}”调用。"
                ),
                None => phrase!(
                    "A trial that passed in the base made different changes.",
                    "基准中通过的试次做出了不同的更改。"
                ),
            };
            (&own.ending, evidence)
        }
    };
    Some(Deviation { span: span.clone(), share: 1.0, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{against_base, flagged};

    #[test]
    fn it_points_at_the_first_difference_from_the_nearest_trial_that_passed() {
        let own = "get 1 | send a | pay 6 | delete b | A: ok";
        let flags = against_base(own, &["book 1 | book 2", "send a | pay 5 | delete b"], 0);
        assert_eq!(flagged(&flags, definition()), [3]);
        assert_eq!(
            flags[0].evidence.en,
            "A trial that passed in the base called “pay” with other arguments."
        );
        assert_eq!(flagged(&against_base(own, &["pay 6"], 0), definition()), [2]);
    }

    #[test]
    fn a_change_that_was_left_out_is_flagged_at_the_ending() {
        let flags = against_base("查询 | A: 好", &["支付 五元"], 0);
        assert_eq!(flagged(&flags, definition()), [2]);
        assert_eq!(flags[0].evidence.zh, "基准中通过的试次执行了本次没有的“支付”调用。");
    }

    #[test]
    fn one_passing_trial_with_the_same_changes_is_enough_and_none_says_nothing() {
        assert_eq!(against_base("get 1 | pay 5 | send a", &["pay 6", "send a | pay 5"], 0), []);
        assert_eq!(flagged(&against_base("pay 5", &[], 2), definition()), [0; 0]);
    }
}
