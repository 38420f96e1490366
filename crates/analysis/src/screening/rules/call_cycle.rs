use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::{Call, Record};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "call_cycle",
        group: RuleGroup::Waste,
        name: phrase!("Cycle of calls", "循环调用"),
        explanation: phrase!(
            "Two to six calls go round in the same order, with the same arguments.",
            "两到六个调用以相同的顺序和参数循环出现。"
        ),
        weight: NOTABLE,
        check: Check::Count(
            Threshold { default: 3.0, allowed: 2.0..=1e6, label: phrase!("Rounds", "循环轮数") },
            check,
        ),
    }
}

const LONGEST_CYCLE: usize = 6;

fn check(record: &Record, threshold: f64, findings: &mut Findings) {
    let (calls, rounds) = (&record.calls, threshold.ceil() as usize);
    for length in 2..=LONGEST_CYCLE {
        let mut echoes = 0;
        for at in length..calls.len() {
            echoes = if calls[at].likeness == calls[at - length].likeness { echoes + 1 } else { 0 };
            let round = &calls[at + 1 - length..=at];
            if echoes == length * (rounds - 1) && !repeats_within(round) {
                let names = round.iter().map(Call::name).collect::<Vec<_>>().join(" → ");
                let evidence = phrase!(
                    "The calls “{names}” went round {rounds} times with the same arguments.",
                    "调用“{names}”以相同的参数循环了 {rounds} 轮。"
                );
                findings.add(calls[at].step, evidence);
            }
        }
    }
}

/// Whether the round is itself some shorter round repeated.
fn repeats_within(round: &[Call]) -> bool {
    let mut lengths = (1..round.len()).filter(|&length| round.len().is_multiple_of(length));
    lengths.any(|length| round.iter().zip(&round[length..]).all(|(a, b)| a.likeness == b.likeness))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screening::tests::assert_flags;

    #[test]
    fn the_third_round_is_flagged_once() {
        assert_flags(
            definition(),
            &[
                ("a | b | a | b | a | b | a | b | a | b | a | b", &[6]),
                ("甲 | 乙 | 丙 | 甲 | 乙 | 丙 | 甲 | 乙 | 丙", &[9]),
                ("a | a | a | a | a | a", &[]),
                ("改 1 | 测 | 改 2 | 测 | 改 3 | 测", &[]),
            ],
        );
    }
}
