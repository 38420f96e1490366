use std::collections::HashMap;

use stepmark_model::{RuleGroup, phrase};

use crate::screening::findings::{Findings, NOTABLE};
use crate::screening::record::Record;
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "repeated_call",
        group: RuleGroup::Waste,
        name: phrase!("Repeated call", "重复调用"),
        explanation: phrase!(
            "The same call gets the same result again and again.",
            "同一调用反复得到相同的结果。"
        ),
        weight: NOTABLE,
        check: Check::Count(
            Threshold { default: 3.0, allowed: 2.0..=1e6, label: phrase!("Calls", "调用次数") },
            check,
        ),
    }
}

/// A call is flagged once, when it reaches the threshold. A user's message is a reason to look again.
fn check(record: &Record, threshold: f64, findings: &mut Findings) {
    let limit = threshold.ceil() as usize;
    let mut turn = 0;
    let mut counts = HashMap::new();
    for step in &record.steps {
        turn += usize::from(step.is_users());
        for call in record.calls_of(step).filter(|call| call.result.is_some()) {
            let count = counts.entry((turn, call.likeness, &call.result)).or_insert(0);
            *count += 1;
            if *count == limit {
                let shown = call.shown();
                let evidence = phrase!(
                    "“{shown}” was called {limit} times with the same result.",
                    "“{shown}”被调用了 {limit} 次，结果都相同。"
                );
                findings.add(call.step, evidence);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use stepmark_model::Screening;

    use super::*;
    use crate::screening::tests::{assert_flags, flagged, flags_under};

    #[test]
    fn the_third_like_call_with_a_like_result_is_flagged() {
        assert_flags(
            definition(),
            &[
                (r#"get {"a":1,"b":2} | get {"b":2,"a":1} | get {"a":1.0,"b":2} | get {"a":1,"b":2}"#, &[3]),
                ("查询 北京 => 晴 | 查询 北京 => 晴 | 查询 北京 => 晴", &[3]),
                ("poll => 1% | poll => 50% | poll => 99%", &[]),
                ("查询 北京 | 查询 北京 | U: 再查一次 | 查询 北京", &[]),
            ],
        );
    }

    #[test]
    fn a_team_sets_the_threshold() {
        let screening =
            Screening { thresholds: [(definition().key.to_owned(), 2.0)].into(), ..Screening::default() };
        assert_eq!(flagged(&flags_under(&screening, "get | get"), definition()), [2]);
    }
}
