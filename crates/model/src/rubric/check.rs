//! What makes a rubric usable. The editor shows these faults live and the service refuses them.

use std::collections::HashSet;

use crate::{About, Criterion, CriterionRole, Keyed, LevelRole, Phrase, Rubric, Scale, phrase};

pub const MAX_CRITERIA: usize = 100;
pub const MAX_LEVELS: usize = 50;

impl Rubric {
    /// Everything that is wrong with the rubric, each saying where.
    pub fn faults(&self) -> Vec<Phrase> {
        let mut faults = Vec::new();
        if self.name.is_blank() {
            faults.push(phrase!("Give the rubric a name.", "请为评分标准命名。"));
        }
        if !(1..=MAX_CRITERIA).contains(&self.criteria.len()) {
            faults.push(phrase!(
                "A rubric has 1 to {MAX_CRITERIA} criteria.",
                "评分标准须有 1 至 {MAX_CRITERIA} 个评分项。"
            ));
        }
        for (index, criterion) in self.criteria.iter().enumerate() {
            let place = phrase!("Criterion {n}", "评分项 {n}", n = index + 1);
            faults.extend(
                criterion_faults(criterion, &self.criteria[..index]).iter().map(|fault| fault.at(&place)),
            );
        }
        if let Some(key) = &self.outcome {
            let usable = self.criterion(key).is_some_and(|criterion| {
                criterion.can_be_outcome() && criterion.levels.iter().any(|level| level.passes)
            });
            if !usable {
                faults.push(phrase!(
                    "The outcome, “{key}”, must be a single-choice criterion about the whole trajectory, with a passing level.",
                    "结果评分项“{key}”须针对整条轨迹、为单选，且至少有一个算作通过的等级。"
                ));
            }
        }
        faults
    }
}

fn criterion_faults(criterion: &Criterion, earlier: &[Criterion]) -> Vec<Phrase> {
    let mut faults = Vec::from_iter(key_fault(&criterion.key));
    let key = &criterion.key;
    if earlier.iter().any(|other| other.key == *key) {
        faults.push(phrase!("the key “{key}” is used twice.", "键“{key}”重复。"));
    }
    if criterion.question.is_blank() {
        faults.push(phrase!("write the question.", "请填写问题。"));
    }
    if !(criterion.weight.is_finite() && criterion.weight >= 0.0) {
        faults.push(phrase!("the weight must be 0 or more.", "权重不能小于 0。"));
    }
    if criterion.scale == Scale::Number
        && !criterion.range.as_ref().is_some_and(|range| range.min < range.max)
    {
        faults.push(phrase!(
            "a number needs a range whose lowest value is below its highest.",
            "数值须有范围，且下限小于上限。"
        ));
    }
    if criterion.scale == Scale::Step && criterion.about != About::Trajectory {
        faults.push(phrase!(
            "a step can only be asked of the whole trajectory.",
            "“某个步骤”只能针对整条轨迹提问。"
        ));
    }
    faults.extend(level_faults(criterion));
    faults.extend(role_fault(criterion, earlier));
    if let Some(condition) = &criterion.only_if {
        let source =
            earlier.iter().find(|other| other.key == condition.criterion && other.about == criterion.about);
        let known = |source: &Criterion| {
            condition.levels.is_empty() == (source.scale == Scale::Step)
                && condition.levels.iter().all(|level| source.level(level).is_some())
        };
        if !source.is_some_and(known) {
            faults.push(phrase!(
                "its condition must name levels of an earlier criterion about the same thing.",
                "其条件须指向前面针对同一对象的评分项，并选出该项的等级。"
            ));
        }
    }
    faults
}

fn role_fault(criterion: &Criterion, earlier: &[Criterion]) -> Option<Phrase> {
    let role = criterion.role.unwrap_or(CriterionRole::None);
    let key = role.key();
    let mut level_roles = criterion.levels.iter().filter_map(|level| level.role);
    if !role.fits(criterion) {
        Some(phrase!(
            "the role “{key}” does not fit its scale, or what it is asked of.",
            "用途“{key}”与其量表或提问对象不符。"
        ))
    } else if role != CriterionRole::None && earlier.iter().any(|other| other.role == Some(role)) {
        Some(phrase!("the role “{key}” is used twice.", "用途“{key}”重复。"))
    } else {
        let stray =
            level_roles.find(|own| *own != LevelRole::None && !role.level_roles().contains(own))?.key();
        Some(phrase!(
            "a level has the role “{stray}”, which does not go with the criterion's.",
            "有等级的用途为“{stray}”，与该评分项的用途不符。"
        ))
    }
}

fn level_faults(criterion: &Criterion) -> Vec<Phrase> {
    let count = criterion.levels.len();
    let mut faults = Vec::new();
    if criterion.scale == Scale::YesNo && count != 2 {
        faults.push(phrase!("yes or no has exactly two levels.", "是／否须恰有两个等级。"));
    } else if criterion.scale.has_levels() && !(2..=MAX_LEVELS).contains(&count) {
        faults.push(phrase!("give it 2 to {MAX_LEVELS} levels.", "须有 2 至 {MAX_LEVELS} 个等级。"));
    } else if !criterion.scale.has_levels() && count > 0 {
        faults.push(phrase!("this scale takes no levels.", "此量表不使用等级。"));
    }
    let mut seen = HashSet::new();
    for (index, level) in criterion.levels.iter().enumerate() {
        let place = phrase!("level {n}", "等级 {n}", n = index + 1);
        let key = &level.key;
        let found = [
            key_fault(key),
            (!seen.insert(key)).then(|| phrase!("the key “{key}” is used twice.", "键“{key}”重复。")),
            level.name.is_blank().then(|| phrase!("give it a name.", "请填写名称。")),
            level
                .anchor
                .is_blank()
                .then(|| phrase!("write its anchor: when to choose it.", "请填写判定依据：何时选它。")),
            level
                .value
                .is_some_and(|value| !(0.0..=1.0).contains(&value))
                .then(|| phrase!("its value must be from 0 to 1.", "分值须在 0 到 1 之间。")),
        ];
        faults.extend(found.iter().flatten().map(|fault| fault.at(&place)));
    }
    faults
}

/// Keys become CSV values and column names, and several are joined by semicolons.
fn key_fault(key: &str) -> Option<Phrase> {
    let plain = key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (!plain || !(1..=64).contains(&key.chars().count())).then(|| {
        phrase!(
            "its key must be 1 to 64 letters, digits, dots, hyphens or underscores.",
            "键须由 1 至 64 个字母、数字、点、连字符或下划线组成。"
        )
    })
}
