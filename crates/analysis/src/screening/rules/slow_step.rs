use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::SLIGHT;
use crate::screening::peers::{Deviation, Peers};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "slow_step",
        group: RuleGroup::Waste,
        name: phrase!("Slow step", "步骤过慢"),
        explanation: phrase!(
            "A step takes far longer than the slowest step of comparable trials.",
            "某一步的耗时远超同类试次中最慢的一步。"
        ),
        weight: SLIGHT,
        check: Check::Comparison(
            Threshold {
                default: 5.0,
                allowed: 1.0..=1e6,
                label: phrase!("Times the median", "中位数的倍数"),
            },
            check,
        ),
    }
}

const LEAST_EXTRA_MILLIS: i64 = 10_000;

fn check(peers: &Peers, threshold: f64) -> Option<Deviation> {
    let (span, _) = peers.own.slowest.as_ref()?;
    let millis = peers.excess(threshold, LEAST_EXTRA_MILLIS, |profile| {
        profile.slowest.as_ref().map(|&(_, millis)| millis)
    })?;
    let (took, usual) = (millis.own as f64 / 1e3, millis.usual as f64 / 1e3);
    let evidence = phrase!(
        "This step took {took:.1} s, where the slowest step usually takes {usual:.1} s.",
        "这一步耗时 {took:.1} 秒，而最慢的一步通常耗时 {usual:.1} 秒。"
    );
    Some(Deviation { span: span.clone(), share: 1.0, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{Beside, Size, USUAL, beside_usual};

    #[test]
    fn five_times_the_other_trials_slowest_step_is_flagged() {
        assert_eq!(beside_usual(definition(), Size { seconds: 20, ..USUAL }, Beside::Trials(2)), [2]);
        assert_eq!(beside_usual(definition(), Size { seconds: 19, ..USUAL }, Beside::Trials(2)), [0; 0]);
        assert_eq!(beside_usual(definition(), Size { seconds: 20, ..USUAL }, Beside::OtherTasks(10)), [0; 0]);
    }
}
