//! A result in plain words.

use stepmark_analysis::agreement::{MIN_UNITS, Reliability, Standing, UNITS_FOR_INTERVAL};
use stepmark_analysis::calibration::{Leaning, Measure, ScoreGap, StepAgreement};

use crate::ui::language::{name_of, say};
use crate::ui::numbers::{percent, percent_range, points};

pub fn of_measure(measure: &Measure, target: f64) -> String {
    let (agreed, paired) = (measure.table.unanimous(), measure.table.paired().count());
    if paired == 0 {
        return t!("No item was answered by two people.", "没有任何条目由两人作答。").to_owned();
    }
    let mut text =
        tf!("Everyone agreed on {agreed} of {paired}.", "{paired} 个条目中，全员一致的有 {agreed} 个。");
    text += match measure.reliability.against(target) {
        Some(Standing::Meets) => t!(" That is reliable enough.", "可靠程度已经达标。"),
        Some(Standing::Misses) => t!(" That is not reliable enough.", "可靠程度还不够。"),
        Some(Standing::Unclear) => t!(" It may or may not be reliable enough.", "是否足够可靠尚无法确定。"),
        None => "",
    };
    if let Some((a, b, _)) = measure.most_confused().filter(|_| measure.levels.len() > 2) {
        let [a, b] = [a, b].map(|level| say(&measure.levels[level]));
        text += &tf!(" “{a}” and “{b}” are confused most.", "最容易混淆的是“{a}”和“{b}”。");
    }
    text
}

/// Why alpha has no value, or no interval.
pub fn caveat(reliability: &Reliability) -> Option<String> {
    let Reliability { units, varied_units, .. } = *reliability;
    Some(match reliability.alpha {
        Err(why) => tf!("Undefined: {why}.", "无定义：{why}。", why = name_of(why)),
        Ok(_) if reliability.interval().is_some() => return None,
        Ok(_) if units < MIN_UNITS => tf!(
            "Too few tasks to tell: {units} of the {MIN_UNITS} needed.",
            "任务太少，无法判断：现有 {units} 个，至少需要 {MIN_UNITS} 个。"
        ),
        Ok(_) if units < UNITS_FOR_INTERVAL => tf!(
            "Provisional: {units} tasks, and an interval needs {UNITS_FOR_INTERVAL}.",
            "暂定值：现有 {units} 个任务，给出区间需要 {UNITS_FOR_INTERVAL} 个。"
        ),
        Ok(_) if varied_units < MIN_UNITS => tf!(
            "Provisional: only {varied_units} tasks have other than the usual answer, and an interval needs {MIN_UNITS}.",
            "暂定值：只有 {varied_units} 个任务出现了不同于常见答案的回答，给出区间需要 {MIN_UNITS} 个。"
        ),
        Ok(_) => t!(
            "Provisional: resampling these answers gives no interval.",
            "暂定值：对这些答案重抽样得不出区间。"
        )
        .to_owned(),
    })
}

fn with_interval(share: f64, interval: Option<(f64, f64)>) -> String {
    interval.map_or(percent(share), |interval| {
        tf!(
            "{share} ({range})",
            "{share}（{range}）",
            share = percent(share),
            range = percent_range(interval)
        )
    })
}

pub fn of_steps(found: &StepAgreement) -> String {
    tf!(
        "Where two people each chose a step ({n} trajectories), it was the same step in {same}, and at most one apart in {near}. The median gap is {gap} steps. Picking at random would match in about {chance}.",
        "两人都选出步骤时（{n} 条轨迹），选中同一步的占 {same}，相差不超过一步的占 {near}。差距的中位数为 {gap} 步。随机选择时约有 {chance} 相同。",
        n = found.trajectories,
        same = with_interval(found.same, found.same_interval),
        near = with_interval(found.within_one, found.within_one_interval),
        gap = found.median_gap,
        chance = percent(found.chance),
    )
}

pub fn of_gap(gap: &ScoreGap, target: f64) -> String {
    tf!(
        "Two reviewers' scores for a trajectory differ by {gap} of the scale on average, over {n} trajectories. The target is at most {target}.",
        "两位评审员对同一条轨迹的评分平均相差量表的 {gap}（共 {n} 条轨迹）。目标是不超过 {target}。",
        n = gap.trajectories,
        gap = with_interval(gap.gap, gap.interval),
        target = percent(target),
    )
}

pub fn of_leaning(Leaning { offset, items, .. }: &Leaning) -> String {
    let word = match *offset {
        ..-0.02 => t!("harsher", "偏严"),
        0.02.. => t!("more lenient", "偏宽"),
        _ => t!("about level", "基本持平"),
    };
    tf!(
        "{offset} points over {items}: {word}",
        "{offset} 个百分点（{items} 项），{word}",
        offset = points(*offset)
    )
}
