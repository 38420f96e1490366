use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::NOTABLE;
use crate::screening::peers::{Deviation, Excess, Peers};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "many_steps",
        group: RuleGroup::Waste,
        name: phrase!("Far more steps", "步骤过多"),
        explanation: phrase!("It takes far more steps than comparable trials.", "步骤数远多于同类试次。"),
        weight: NOTABLE,
        check: Check::Comparison(
            Threshold {
                default: 2.0,
                allowed: 1.0..=1e6,
                label: phrase!("Times the median", "中位数的倍数"),
            },
            check,
        ),
    }
}

const LEAST_EXTRA_STEPS: i64 = 5;

fn check(peers: &Peers, threshold: f64) -> Option<Deviation> {
    let Excess { own: steps, usual } =
        peers.excess(threshold, LEAST_EXTRA_STEPS, |profile| Some(profile.steps as i64))?;
    let evidence =
        phrase!("It took {steps} steps, where {usual} is usual.", "共用了 {steps} 步，而通常为 {usual} 步。");
    Some(Deviation { span: peers.own.ending.clone(), share: 1.0, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{Beside, Size, USUAL, beside_usual};

    #[test]
    fn twice_the_other_trials_steps_are_flagged() {
        assert_eq!(beside_usual(definition(), Size { steps: 12, ..USUAL }, Beside::Trials(2)), [12]);
        assert_eq!(beside_usual(definition(), Size { steps: 11, ..USUAL }, Beside::Trials(2)), [0; 0]);
    }

    #[test]
    fn other_tasks_need_greater_numbers_and_a_wider_gap() {
        assert_eq!(beside_usual(definition(), Size { steps: 12, ..USUAL }, Beside::OtherTasks(10)), [0; 0]);
        assert_eq!(beside_usual(definition(), Size { steps: 18, ..USUAL }, Beside::OtherTasks(10)), [18]);
        assert_eq!(beside_usual(definition(), Size { steps: 18, ..USUAL }, Beside::OtherTasks(9)), [0; 0]);
    }
}
