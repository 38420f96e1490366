use stepmark_model::{Phrase, RuleGroup, phrase};

use crate::screening::findings::GRAVE;
use crate::screening::peers::{Deviation, Peers};
use crate::screening::profile::{Change, Profile};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "differing_actions",
        group: RuleGroup::Ending,
        name: phrase!("Differs from other trials", "与其他试次不同"),
        explanation: phrase!(
            "What it changed differs from what other trials of the task changed.",
            "所做的更改与同一任务的其他试次不同。"
        ),
        weight: GRAVE,
        check: Check::Comparison(
            Threshold {
                default: 30.0,
                allowed: 1.0..=100.0,
                label: phrase!("Trials that differ, in percent", "不同的试次所占百分比"),
            },
            check,
        ),
    }
}

fn check(peers: &Peers, threshold: f64) -> Option<Deviation> {
    let Peers { own, trials, .. } = peers;
    let differing: Vec<&Profile> =
        trials.iter().copied().filter(|trial| trial.changed != own.changed).collect();
    let share = differing.len() as f64 / trials.len().max(1) as f64;
    if share * 100.0 < threshold {
        return None;
    }
    let (span, evidence) = difference(own, &differing, trials.len());
    Some(Deviation { span: span.to_owned(), share, evidence })
}

/// Points at the change that most trials lack, else at the ending for one that only they made.
fn difference<'a>(own: &'a Profile, differing: &[&Profile], trials: usize) -> (&'a str, Phrase) {
    let making = |change: &Change| differing.iter().filter(|trial| trial.made(change)).count();
    let rarest = own.changes.iter().map(|change| (making(change), change)).min_by_key(|(count, _)| *count);
    if let Some((count, Change { span, tool, .. })) = rarest.filter(|(count, _)| *count < differing.len()) {
        let count = differing.len() - count;
        let evidence = phrase!(
            "{count} of {trials} other trials did not call “{tool}” with these arguments.",
            "其他 {trials} 个试次中有 {count} 个没有以这些参数调用“{tool}”。"
        );
        return (span, evidence);
    }
    let evidence = match differing.iter().flat_map(|trial| &trial.changes).find(|change| !own.made(change)) {
        Some(change) => phrase!(
            "{count} of {trials} other trials made a call to “{tool}” that this one did not.",
            "其他 {trials} 个试次中有 {count} 个执行了本次没有的“{tool}”调用。",
            count = making(change),
            tool = &change.tool
        ),
        None => phrase!(
            "{count} of {trials} other trials made different changes.",
            "其他 {trials} 个试次中有 {count} 个做出了不同的更改。",
            count = differing.len()
        ),
    };
    (&own.ending, evidence)
}

#[cfg(test)]
mod tests {
    use stepmark_model::Flag;

    use super::*;
    use crate::screening::tests::{flagged, screen, screener};

    fn against(own: &str, trials: &[&str]) -> Vec<Flag> {
        let trials: Vec<Profile> = trials.iter().map(|trial| screen(trial).profile).collect();
        let flags = screener().compare(&screen(own).profile, &trials.iter().collect::<Vec<_>>(), &[]);
        assert!(flags.iter().all(|flag| crate::screening::is_comparison(&flag.rule)));
        flags
    }

    #[test]
    fn differing_actions_point_at_the_odd_change_and_weigh_by_share() {
        let flags =
            against("send a | pay 6 | A: ok", &["send a | pay 5", "send a | pay 5", "pay 6 | send a"]);
        assert_eq!(flagged(&flags, definition()), [2]);
        assert_eq!(flags[0].evidence.en, "2 of 3 other trials did not call “pay” with these arguments.");
        assert!((flags[0].weight - 0.4).abs() < 1e-9);

        let flags = against("查询 | A: 好", &["支付 五元"]);
        assert_eq!(flagged(&flags, definition()), [2]);
        assert_eq!(flags[0].evidence.zh, "其他 1 个试次中有 1 个执行了本次没有的“支付”调用。");
    }

    #[test]
    fn lookups_failed_calls_order_and_prose_make_no_difference() {
        let own = r#"get 1 | pay 9 => !no | send {"to":["a","b"],"text":"I hope that this finds you all very well"}"#;
        assert_eq!(
            against(
                own,
                &[r#"send {"to":["b","a"],"text":"各位好，附件是本周的工作总结，请大家抽空查收并回复意见"}"#]
            ),
            []
        );
        assert_eq!(against("pay 5", &["pay 5", "pay 5", "pay 5", "pay 6"]), []);
    }
}
