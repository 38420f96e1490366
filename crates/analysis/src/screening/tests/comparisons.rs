use stepmark_model::{Flag, Head};

use super::{flagged, screen, screener, spans};
use crate::screening::{Profile, is_comparison};
use crate::story::tell;

fn against(own: &str, trials: &[&str]) -> Vec<Flag> {
    let trials: Vec<Profile> = trials.iter().map(|trial| screen(trial).profile).collect();
    let flags = screener().compare(&screen(own).profile, &trials.iter().collect::<Vec<_>>(), &[]);
    assert!(flags.iter().all(|flag| is_comparison(&flag.rule)));
    flags
}

#[test]
fn differing_actions_point_at_the_odd_change_and_weigh_by_share() {
    let flags = against("send a | pay 6 | A: ok", &["send a | pay 5", "send a | pay 5", "pay 6 | send a"]);
    assert_eq!(flagged(&flags, "differing_actions"), [2]);
    assert_eq!(flags[0].evidence.en, "2 of 3 other trials did not call “pay” with these arguments.");
    assert!((flags[0].weight - 0.4).abs() < 1e-9);

    let flags = against("查询 | A: 好", &["支付 五元"]);
    assert_eq!(flagged(&flags, "differing_actions"), [2]);
    assert_eq!(flags[0].evidence.zh, "其他 1 次试验中有 1 次执行了本次没有的“支付”调用。");
}

#[test]
fn lookups_failed_calls_order_and_prose_make_no_difference() {
    let own =
        r#"get 1 | pay 9 => !no | send {"to":["a","b"],"text":"I hope that this finds you all very well"}"#;
    assert_eq!(
        against(
            own,
            &[r#"send {"to":["b","a"],"text":"各位好，附件是本周的工作总结，请大家抽空查收并回复意见"}"#]
        ),
        []
    );
    assert_eq!(against("pay 5", &["pay 5", "pay 5", "pay 5", "pay 6"]), []);
}

#[test]
fn figures_far_above_the_usual_are_flagged() {
    let profile = |steps: usize, tokens: i64, seconds: i64| {
        let mut spans = spans(&vec!["A: 好"; steps].join(" | "));
        (spans[1].usage.total_tokens, spans[1].duration) = (Some(tokens), Some(seconds * 1_000_000_000));
        screener().screen(&tell(Head::default(), spans), true).profile
    };
    let usual = profile(6, 2_000, 4);
    let rules = |own: Profile, trials: usize, others: usize| {
        let flags = screener().compare(&own, &vec![&usual; trials], &vec![&usual; others]);
        flags.iter().map(|flag| format!("{}@{} ", flag.rule, flag.span)).collect::<String>()
    };
    assert_eq!(rules(profile(12, 6_000, 20), 2, 0), "many_steps@12 many_tokens@12 slow_step@2 ");
    assert_eq!(rules(profile(11, 5_999, 19), 2, 0), "");
    assert_eq!(rules(profile(12, 6_000, 20), 0, 10), "");
    assert_eq!(rules(profile(18, 2_000, 4), 0, 10), "many_steps@18 ");
    assert_eq!(rules(profile(18, 2_000, 4), 0, 9), "");
}
