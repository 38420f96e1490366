use stepmark_model::{FAILED_BEFORE, RuleGroup, phrase};

use crate::screening::base::Base;
use crate::screening::peers::Deviation;
use crate::screening::rule::{Check, Definition};

/// Below a difference from a trial that passed, so that known failures rank after new ones.
const WEIGHT: f64 = 0.4;

pub fn definition() -> Definition {
    Definition {
        key: FAILED_BEFORE,
        group: RuleGroup::History,
        name: phrase!("Failed before", "此前失败过"),
        explanation: phrase!("A trial of its task failed in the base.", "基准中该任务有试次失败。"),
        weight: WEIGHT,
        check: Check::Base(check),
    }
}

fn check(Base { own, passed, failed }: &Base) -> Option<Deviation> {
    if *failed == 0 {
        return None;
    }
    let trials = failed + passed.len();
    let evidence = phrase!(
        "In the base, {failed} of this task's {trials} trials failed.",
        "在基准中，该任务的 {trials} 个试次有 {failed} 个失败。"
    );
    Some(Deviation { span: own.ending.clone(), share: *failed as f64 / trials as f64, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{against_base, flagged};

    #[test]
    fn it_weighs_by_the_share_that_failed() {
        let flags = against_base("pay 5 | A: ok", &["pay 5"], 3);
        assert_eq!(flagged(&flags, definition()), [2]);
        assert!((flags[0].weight - 0.3).abs() < 1e-9);
        assert_eq!(against_base("pay 5", &["pay 5"], 0), []);
    }
}
