use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::SLIGHT;
use crate::screening::peers::{Deviation, Excess, Peers};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "many_tokens",
        group: RuleGroup::Waste,
        name: phrase!("Far more tokens", "token 过多"),
        explanation: phrase!("It uses far more tokens than comparable trials.", "token 用量远多于同类试次。"),
        weight: SLIGHT,
        check: Check::Comparison(
            Threshold {
                default: 3.0,
                allowed: 1.0..=1e6,
                label: phrase!("Times the median", "中位数的倍数"),
            },
            check,
        ),
    }
}

const LEAST_EXTRA_TOKENS: i64 = 2_000;

fn check(peers: &Peers, threshold: f64) -> Option<Deviation> {
    let Excess { own: tokens, usual } =
        peers.excess(threshold, LEAST_EXTRA_TOKENS, |profile| profile.tokens)?;
    let evidence = phrase!(
        "It used {tokens} tokens, where {usual} is usual.",
        "共用了 {tokens} 个 token，而通常为 {usual} 个。"
    );
    Some(Deviation { span: peers.own.ending.clone(), share: 1.0, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::{Beside, Size, USUAL, beside_usual};

    #[test]
    fn three_times_the_other_trials_tokens_are_flagged() {
        assert_eq!(beside_usual(definition(), Size { tokens: 6_000, ..USUAL }, Beside::Trials(2)), [6]);
        assert_eq!(beside_usual(definition(), Size { tokens: 5_999, ..USUAL }, Beside::Trials(2)), [0; 0]);
        assert_eq!(
            beside_usual(definition(), Size { tokens: 6_000, ..USUAL }, Beside::OtherTasks(10)),
            [0; 0]
        );
    }
}
