//! A lead's view of a queue: its pace, and what it says about all that it was drawn from.

use leptos::prelude::*;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Draw, Filter, Outcome, Progress, ReviewState, Worklist, paths};
use stepmark_service::{FailureRate, QueueReport, Strata, WorklistStatus};

use crate::ui::language::say;
use crate::ui::numbers::{count, duration, fraction, percent, percent_range};
use crate::ui::widgets::{figures, hidden_field};

pub fn report(status: &WorklistStatus, report: &QueueReport) -> AnyView {
    let queue = &status.worklist;
    let (failed, judged) = report.raw;
    let in_queue = Filter { worklist: Some(queue.id), ..Filter::default() };
    let raw = (
        t!("Failed in the queue", "队列内失败率"),
        fraction(failed, judged),
        Some(list_path(&Filter {
            outcome: Some(Outcome::Failed),
            review: Some(ReviewState::Reviewed),
            ..in_queue
        })),
    );
    let disputed = (
        t!("Disputed, for you to decide", "有分歧，待你裁定"),
        count(report.disputed),
        Some(queue.results_path()),
    );
    let overlaps = queue.overlap.reviews_each > 1 || queue.overlap.second_share > 0.0 || report.disputed > 0;
    view! {
        {figures([raw].into_iter().chain(overlaps.then_some(disputed)).chain(pace(status.progress, report)))}
        {queue.draw.as_ref().map(|draw| estimate(queue, draw, report))}
    }
    .into_any()
}

fn pace(
    Progress { done, total }: Progress,
    QueueReport { pace, .. }: &QueueReport,
) -> Vec<(&'static str, String, Option<String>)> {
    let median = pace.active_ms.get(pace.active_ms.len() / 2).copied();
    let mut all =
        vec![(t!("Reviews in the past 24 hours", "过去 24 小时的评审数"), count(pace.in_a_day), None)];
    all.extend(median.map(|ms| (t!("Median time per review", "每次评审用时中位数"), duration(ms), None)));
    all.extend(median.filter(|_| done < total).map(|ms| {
        (t!("Reviewing left, at that pace", "按此速度的剩余工时"), duration(ms * (total - done)), None)
    }));
    all
}

fn estimate(queue: &Worklist, draw: &Draw, report: &QueueReport) -> AnyView {
    let Some(strata) = report.strata else {
        return view! { <p class="notice">{t!("Nothing has been drawn yet. A live trajectory is drawn a minute after its last span.", "尚未抽取任何轨迹。实时轨迹会在最后一个 span 到达一分钟后参与抽取。")}</p> }.into_any();
    };
    let Strata { flagged, flagged_failures, flagged_waiting, unflagged, sampled, sampled_failures } = strata;
    let deleted = report.deleted;
    let (flagged, flagged_waiting) = (flagged - deleted, flagged_waiting - deleted);
    let all = Some(list_path(&draw.filter));
    let saved = (
        t!("Reading saved", "节省的阅读量"),
        percent(1.0 - report.drawn as f64 / report.candidates as f64),
        None,
    );
    let known = strata.failure_rate().into_iter().flat_map(
        |FailureRate { estimate, interval, missed, missed_interval }| {
            let estimate = estimate.map(|rate| {
                (t!("Estimated failure rate of all", "全部轨迹的估计失败率"), percent(rate), all.clone())
            });
            let name = if estimate.is_some() {
                t!("95% interval", "95% 区间")
            } else {
                t!("Failure rate of all, as far as known", "目前可知的全部轨迹失败率")
            };
            let missed =
                format!("{missed:.0} ({:.0}–{:.0})", missed_interval.0.floor(), missed_interval.1.ceil());
            let rest = [
                (name, percent_range(interval), None),
                (t!("Failures that screening probably missed", "筛查可能漏掉的失败数"), missed, None),
            ];
            estimate.into_iter().chain(rest)
        },
    );
    let basis = tf!(
        "By people's verdicts. Of {flagged} suspicious trajectories, {judged} are judged and {flagged_failures} failed. Of the other {unflagged}, {sampled} were checked at random and {sampled_failures} failed. Hand-picked ones are left out. The interval is about these trajectories, not future runs.",
        "依据人工结论。{flagged} 条可疑轨迹中已判定 {judged} 条，{flagged_failures} 条失败；其余 {unflagged} 条中随机抽查了 {sampled} 条，{sampled_failures} 条失败。手动添加的不计入。区间仅针对这些轨迹，不代表今后的运行。",
        judged = flagged - flagged_waiting,
    );
    let (waiting, unknown) = (report.sampled_waiting, report.unknown);
    let cautions = [
        (deleted > 0).then(|| tf!(
            "There is no estimate: {deleted} drawn trajectories were deleted or taken out. Any range shown allows for either outcome of each.",
            "无法给出估计：有 {deleted} 条被抽中的轨迹已被删除或移出。如显示范围，则已考虑每条通过或失败两种可能。"
        )),
        (!report.remnants.is_empty()).then(|| tf!(
            "Trajectories of {runs} were deleted. This holds only for those that were there at the draw, and may not hold for the run.",
            "{runs} 的部分轨迹已被删除。以下内容仅适用于抽样时存在的轨迹，未必代表整个运行。",
            runs = report.remnants.join(", ")
        )),
        (flagged_waiting > 0).then(|| tf!(
            "There is no estimate yet: {flagged_waiting} suspicious trajectories still need a review or a decision, and those done came worst first. Any range shown allows for either outcome of each.",
            "暂时无法给出估计：还有 {flagged_waiting} 条可疑轨迹待评审或裁定，而已完成的是其中最可疑的。如显示范围，则已考虑每条通过或失败两种可能。"
        )),
        (sampled == 0 && unflagged > 0).then(|| t!("No spot check is in, so nothing is known of the trajectories that screening passed over.", "还没有抽查结果，因此对未被筛出的轨迹一无所知。").to_owned()),
        (sampled > 0 && waiting > 0).then(|| tf!("{waiting} spot checks are still to come, and will narrow the interval.", "还有 {waiting} 条抽查未完成，完成后区间会缩小。")),
        (unknown > 0).then(|| tf!("{unknown} drawn trajectories have no outcome and are left out.", "有 {unknown} 条被抽中的轨迹没有结果，未计入。")),
    ];
    let wider = (draw.sample_share * 2.0).min(1.0);
    let widen = report.recurring.as_ref().filter(|_| draw.sample_share < 1.0).map(|(kind, times)| {
        let text = tf!("Spot checks have found “{kind}” {times} times, and screening missed it.", "抽查已 {times} 次发现“{kind}”，而筛查没有发现。", kind = say(kind));
        view! {
            <form class="notice row" method="post" action=paths::queues::WIDEN.with(queue.id) data-inline>
                {text} {hidden_field("share", wider)}
                <button>{tf!("Widen the sample to {share}", "将抽查比例扩大到 {share}", share = percent(wider))}</button>
                <a href=format!("{}#own", paths::screening::RULES)>{t!("Write a rule for it", "为它写一条规则")}</a>
            </form>
        }
    });
    view! {
        <section id="estimate" class="stack">
            <h2>{tf!("What this says about all {n} trajectories", "对全部 {n} 条轨迹的推断", n = count(report.candidates))}</h2>
            {figures(known.chain([saved]))}
            {cautions.into_iter().flatten().map(|text| view! { <p class="notice">{text}</p> }).collect_view()}
            <p class="muted">{basis}</p>
            {widen}
        </section>
    }
    .into_any()
}
