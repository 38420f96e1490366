//! What judges make of runs, with the rate that people's sample corrects.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::estimate::LABELS_FOR_CORRECTION;
use stepmark_analysis::report::{JudgePart, Slice};
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::judges::{JUDGE, SAMPLE};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, GraderId, paths};
use stepmark_service::{Correction, JudgedRate};

use super::fields::ModelBadge;
use crate::ui::charts::{Gauge, Point};
use crate::ui::fields::HiddenField;
use crate::ui::numbers::{count, percent, percent_range};

pub(super) fn part_of(judge: GraderId, part: JudgePart, run: Option<&str>) -> Filter {
    Filter {
        run: run.map(str::to_owned),
        slice: Some(Slice::Judge { judge, part }.to_string()),
        ..Filter::default()
    }
}

#[derive(Deserialize)]
pub struct SampleOf {
    run: String,
}

pub async fn queue_sample(
    visit: Visit,
    Id(id): Id<GraderId>,
    Fields(SampleOf { run }): Fields<SampleOf>,
) -> Reply {
    redirect(
        &paths::queues::QUEUE.with(visit.service.queue_sample(&visit.actor, id, &run, visit.lang).await?),
    )
}

#[component]
pub fn SampleButton(judge: GraderId, run: String) -> AnyView {
    view! {
        <form class="controls" method="post" action=SAMPLE.with(judge) data-inline>
            <HiddenField name="run" value=run />
            <button>{t!("Queue the random sample", "把随机样本加入队列")}</button>
        </form>
    }
    .into_any()
}

/// Nothing if there are none.
#[component]
pub fn JudgedRates<'a>(rates: &'a [JudgedRate]) -> AnyView {
    if rates.is_empty() {
        return ().into_any();
    }
    view! {
        <section id="judged" class="stack">
            <h2>{t!("Pass rates from a judge", "来自评判器的通过率")}</h2>
            {rates.iter().map(|rate| view! { <RateCard rate /> }).collect_view()}
        </section>
    }
    .into_any()
}

pub fn corrected_sentence(found: &Correction) -> String {
    let [rate, verdicts, all] = [percent(found.rate), count(found.verdicts), count(found.trajectories)];
    let range = percent_range(found.ci);
    let sentence = match (found.uses_judge, found.verdicts) {
        _ if !found.judge_read_all => tf!(
            "Pass rate by people alone: {rate} ({range}), on a random {verdicts} of {all}. The judge can narrow it once it has read all {all}.",
            "仅按人工结论的通过率：{rate}（{range}），基于从 {all} 条中随机抽取的 {verdicts} 条。评判器读完全部 {all} 条后，才可能使区间收窄。"
        ),
        (true, _) => tf!(
            "Corrected pass rate: {rate} ({range}), from the judge's answers and people's verdicts on a random {verdicts} of {all}.",
            "校正后的通过率：{rate}（{range}），依据评判器的答案，以及从 {all} 条中随机抽取的 {verdicts} 条的人工结论。"
        ),
        (false, LABELS_FOR_CORRECTION..) => tf!(
            "Pass rate: {rate} ({range}), from people's verdicts on a random {verdicts} of {all}. The judge adds nothing: it can only speak for the rest, and only if the sample shows it mostly, but not always, right.",
            "通过率：{rate}（{range}），依据从 {all} 条中随机抽取的 {verdicts} 条的人工结论。评判器对此没有补充：它只能用于样本之外的轨迹，且样本须表明它多数正确、偶有出错。"
        ),
        (false, _) => tf!(
            "Pass rate by people alone: {rate} ({range}), on a random {verdicts} of {all}. The judge narrows it from {LABELS_FOR_CORRECTION} verdicts on.",
            "仅按人工结论的通过率：{rate}（{range}），基于从 {all} 条中随机抽取的 {verdicts} 条。结论达到 {LABELS_FOR_CORRECTION} 个后，评判器可使区间收窄。"
        ),
    };
    match found.could_know_judge {
        0 => sentence,
        n => tf!(
            "{sentence} The interval allows for either outcome of the {n} whose reviewers could know a judge's answer.",
            "{sentence}其中 {n} 条的评审员可能已得知评判器的答案，区间已计入其任一结果。"
        ),
    }
}

#[component]
fn RateCard<'a>(rate: &'a JudgedRate) -> AnyView {
    let JudgedRate { grader_id: id, judge, run, passed, failed, not_judged, corrected, queue_id, .. } = rate;
    let sentence = match corrected {
        Some(found) => corrected_sentence(found),
        None if rate.withheld => tf!(
            "Its rate is shown once you have no review left in this run.",
            "待你在此运行中没有剩余评审后，才显示其通过率。"
        ),
        None => tf!(
            "No rate yet: that takes people's verdicts on a random sample. If you are to review it yourself, queue it before you look through the model's answers.",
            "暂无通过率：这需要人工评审一份随机样本。如果你要亲自评审，请先将样本加入队列，再查看模型的答案。"
        ),
    };
    let gauge = corrected.as_ref().map(|found| {
        view! {
            <Gauge point=Point {
                value: found.rate,
                interval: Some(found.ci),
            } />
        }
    });
    let queue = queue_id.map(|id| {
        view! {
            <a class="button controls" href=paths::queues::QUEUE.with(id)>
                {t!("The sample's queue", "样本所在的队列")}
            </a>
        }
    });
    let sample = rate.needs_sample.then(|| view! { <SampleButton judge=*id run=run.clone() /> });
    let unfit = (rate.needs_sample && queue_id.is_some()).then(|| {
        let text = t!(
            "The gate needs another sample: this one has too few blind verdicts, or the run has grown since.",
            "发布门禁需要另一份样本：现有样本中的盲评结论太少，或运行此后有所增长。"
        );
        view! { <p class="notice caution">{text}</p> }
    });
    let part = |part, label: String| view! { <a href=list_path(&part_of(*id, part, Some(run)))>{label}</a> };
    let approved =
        rate.approved.then(|| view! { <span class="badge good">{t!("Approved", "已批准")}</span> });
    view! {
        <div class="card stack">
            <h3>
                <a href=run_path(run)>{run.clone()}</a>
                " · "
                <a href=JUDGE.with(id)>{judge.clone()}</a>
                " "
                <ModelBadge />
                " "
                {approved}
            </h3>
            <div class="row">
                {gauge} <p class="grow">
                    <b>{sentence}</b>
                </p> {queue} {sample}
            </div>
            {unfit}
            <p class="muted">
                {t!("Uncorrected, the model ", "未经校正：模型判定")}
                {part(JudgePart::Passed, tf!("passed {n}", "通过 {n} 条", n = count(*passed)))} {t!(" and ", "，")}
                {part(JudgePart::Failed, tf!("failed {n}", "未通过 {n} 条", n = count(*failed)))}
                {if *not_judged > 0 {
                    tf!(". Not judged: {n}.", "，另有 {n} 条未评判。", n = count(*not_judged))
                } else {
                    tf!(".", "。")
                }}
            </p>
        </div>
    }
    .into_any()
}
