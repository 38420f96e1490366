//! How well people agree on each criterion, and against the targets.

use leptos::prelude::*;
use stepmark_analysis::agreement::{Reliability, Standing};
use stepmark_analysis::calibration::{Measure, ScoreGap};
use stepmark_service::RoundResults;

use super::items::ItemFilter;
use super::sentences;
use crate::ui::charts::{Gauge, Point};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::percent;
use crate::ui::tables::{Column, Table};

/// Whether the reviewers agree, in a sentence.
fn summary(results: &RoundResults) -> String {
    let target = results.worklist.targets.alpha;
    let answered = results.measures.iter().filter(|measure| measure.table.paired().next().is_some());
    let standings = Vec::from_iter(answered.map(|measure| measure.reliability.against(target)));
    let with = |standing| standings.iter().filter(|own| **own == Some(standing)).count();
    let (all, met, missed) = (standings.len(), with(Standing::Meets), with(Standing::Misses));
    if met + missed == 0 {
        return tf!(
            "It is not yet clear whether the reviewers agree well enough.",
            "尚不能判断评审员之间是否足够一致。"
        );
    }
    tf!(
        "Agreement meets its target on {met} of {all} criteria, and misses it on {missed}.",
        "{all} 个评分项中，{met} 个的一致性达标，{missed} 个未达标。"
    )
}

#[component]
pub fn Agreement<'a>(results: &'a RoundResults) -> AnyView {
    let targets = results.worklist.targets;
    let columns = [
        Column::Text(t!("Criterion", "评分项")),
        Column::Text(t!("Krippendorff's alpha, 95% interval", "Krippendorff α 及 95% 区间")),
        Column::Number(t!("Pairs agreeing", "配对一致率")),
        Column::Number(t!("Items", "条目")),
        Column::Number(t!("Cannot judge", "无法判断")),
        Column::Number(t!("Not applicable", "不适用")),
    ];
    let rows = results.measures.iter().map(|measure| view! { <MeasureRow results measure /> }).collect_view();
    let steps = results.steps.iter().map(|(criterion, agreement)| {
        view! {
            <p>
                <b>{say(&criterion.question)}</b>
                " "
                {sentences::of_steps(agreement)}
            </p>
        }
    });
    let method = tf!(
        "From first answers, on items that two or more people answered. Alpha is 1 for perfect agreement and 0 for chance, and depends on the mix of cases. The target is {target}, and counts as met only if the whole interval is above it. Intervals resample whole tasks, and speak for these reviewers only.",
        "依据首次答案，仅统计至少两人作答的条目。α 为 1 表示完全一致，0 表示与随机无异，其大小与样本构成有关。目标为 {target}，整个区间都高于目标才算达标。区间按任务整体重抽样得出，仅适用于这些评审员。",
        target = targets.alpha
    );
    view! {
        <h2>{t!("Agreement", "一致性")}</h2>
        <p class="key-sentence">{summary(results)}</p>
        <div id="agreement">
            <Table columns>{rows}</Table>
        </div>
        {results.gap.as_ref().map(|gap| view! { <GapLine gap target=targets.score_gap /> })}
        {steps.collect_view()}
        <p class="muted">{method}</p>
    }
    .into_any()
}

#[component]
fn MeasureRow<'a>(results: &'a RoundResults, measure: &'a Measure) -> AnyView {
    let reliability = measure.reliability;
    let target = results.worklist.targets.alpha;
    let items = ItemFilter { measure: Some(measure.key()), ..ItemFilter::default() }.path(results);
    view! {
        <tr data-criterion=measure.key()>
            <td>
                <b>{say(&measure.name())}</b>
                <p>{sentences::of_measure(measure, target)}</p>
            </td>
            <td class="alpha">
                <Alpha reliability target />
                <p class="muted">{sentences::caveat(&reliability)}</p>
            </td>
            <td class="number percent">{measure.table.percent_agreement().map_or("–".to_owned(), percent)}</td>
            <td class="number">
                <a href=items>{measure.table.paired().count()}</a>
            </td>
            <td class="number">{measure.cannot_judge}</td>
            <td class="number">{measure.not_applicable}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn Alpha(reliability: Reliability, target: f64) -> AnyView {
    let Some(alpha) = reliability.shown() else {
        return ().into_any();
    };
    let interval = reliability.interval();
    let range = interval.map(|(low, high)| format!(" {low:.2} – {high:.2}"));
    let point = Point { value: alpha, interval };
    view! {
        <div class="row">
            <span>
                <strong>{format!("{alpha:.3}")}</strong>
                {range}
            </span>
            {interval.is_some().then(|| view! { <Gauge point target /> })}
            {reliability.against(target).map(|standing| view! { <StandingBadge standing /> })}
        </div>
    }
    .into_any()
}

#[component]
fn GapLine<'a>(gap: &'a ScoreGap, target: f64) -> AnyView {
    let standing = gap.interval.map(|interval| Standing::at_most(interval, target));
    view! {
        <p id="gap">
            <b>{t!("Score gap. ", "评分差距。")}</b>
            {sentences::of_gap(gap, target)}
            " "
            {standing.map(|standing| view! { <StandingBadge standing /> })}
        </p>
    }
    .into_any()
}

#[component]
fn StandingBadge(standing: Standing) -> AnyView {
    let meets = standing == Standing::Meets;
    let misses = standing == Standing::Misses;
    view! {
        <span class="badge standing" class:good=meets class:warning=misses>
            {name_of(standing)}
        </span>
    }
    .into_any()
}
