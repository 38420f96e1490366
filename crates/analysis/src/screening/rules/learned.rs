use stepmark_model::{Flag, Phrase, RuleGroup, phrase};

use crate::screening::profile::Profile;
use crate::screening::rule::{Check, Definition};

pub const KEY: &str = "learned";

pub fn definition() -> Definition {
    Definition {
        key: KEY,
        group: RuleGroup::History,
        name: phrase!("Like known failures", "与已知的失败相似"),
        explanation: phrase!(
            "A model that learns from the suite's verdicts and outcomes has raised its suspicion.",
            "根据任务集的人工结论和结果学习的模型提高了它的可疑度。"
        ),
        weight: 0.0,
        check: Check::Learned,
    }
}

/// It weighs nothing, since the model has changed the suspicion itself.
pub fn learned_flag(profile: &Profile, reasons: &[Phrase]) -> Flag {
    let en = Vec::from_iter(reasons.iter().map(|reason| reason.en.as_str())).join("; ");
    let zh = Vec::from_iter(reasons.iter().map(|reason| reason.zh.as_str())).join("；");
    let evidence =
        phrase!("Other tasks of this suite often failed with: {en}.", "该任务集其他任务的失败常伴有：{zh}。");
    Flag { rule: KEY.to_owned(), span: profile.ending.clone(), evidence, weight: 0.0 }
}
