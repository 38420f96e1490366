//! What a queue says about all that it was drawn from.

use leptos::prelude::*;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Draw, Phrase, WorklistId, paths};
use stepmark_service::{FailureRate, QueueReport, Strata};

use crate::ui::fields::HiddenField;
use crate::ui::figures::{Figure, Figures};
use crate::ui::language::say;
use crate::ui::numbers::{auroc, count, percent, percent_range};

#[component]
pub fn Estimate<'a>(queue: WorklistId, draw: &'a Draw, report: &'a QueueReport) -> AnyView {
    let Some(strata) = report.strata else {
        let text = t!(
            "Nothing has been drawn yet. A live trajectory is drawn a minute after its last span.",
            "尚未抽取任何轨迹。实时轨迹会在最后一个 span 到达一分钟后参与抽取。"
        );
        return view! { <p class="notice">{text}</p> }.into_any();
    };
    // Screening has no part in a draw that is all at random.
    let is_screened = draw.top_share > 0.0 || draw.min_suspicion.is_some();
    if !is_screened && strata.sampled == 0 && report.deleted == 0 {
        return ().into_any();
    }
    let title = tf!(
        "What this says about all {n} trajectories",
        "对全部 {n} 条轨迹的推断",
        n = count(report.candidates)
    );
    let link = list_path(&draw.filter);
    let saved = percent(1.0 - report.drawn as f64 / report.candidates as f64);
    let cautions = cautions(strata, report).into_iter().map(|text| view! { <p class="notice">{text}</p> });
    let no_better = report.separation.filter(|found| is_screened && !found.beats_chance()).map(|found| {
        let text = tf!(
            "Suspicion may be no better than chance here, by {n} known outcomes: AUROC {auroc}, where 0.5 is a coin toss. A random sample may find as many failures.",
            "就已知的 {n} 个结果来看，可疑度在这里未必优于随机：AUROC {auroc}，而 0.5 相当于抛硬币。随机抽样也许能发现同样多的失败。",
            n = count(found.failed + found.passed),
            auroc = auroc(found)
        );
        view! {
            <p class="notice" id="no-better-than-chance">
                {text}
            </p>
        }
    });
    let widen = match &report.recurring {
        Some((failure, times)) if draw.sample_share < 1.0 => {
            Some(view! { <WidenForm queue share=draw.sample_share failure times=*times /> })
        }
        _ => None,
    };
    view! {
        <section id="estimate" class="stack">
            <h2>{title}</h2>
            <Figures>
                {strata.failure_rate().map(|rate| view! { <FailureFigures rate link is_screened /> })}
                <Figure name=t!("Reading saved", "节省的阅读量") value=saved />
            </Figures>
            {no_better}
            {cautions.collect_view()}
            <p class="muted">{basis(strata, report.deleted, is_screened)}</p>
            {widen}
        </section>
    }
    .into_any()
}

#[component]
fn FailureFigures(rate: FailureRate, link: String, is_screened: bool) -> AnyView {
    let FailureRate { estimate, interval, missed, missed_interval: (fewest, most) } = rate;
    let range_name = if estimate.is_some() {
        t!("95% interval", "95% 区间")
    } else {
        t!("Failure rate of all, as far as known", "目前可知的全部轨迹失败率")
    };
    let estimate = estimate.map(|estimate| {
        let name = t!("Estimated failure rate of all", "全部轨迹的估计失败率");
        view! { <Figure name value=percent(estimate) link /> }
    });
    let missed = format!("{missed:.0} ({:.0}–{:.0})", fewest.floor(), most.ceil());
    view! {
        {estimate}
        <Figure name=range_name value=percent_range(interval) />
        {is_screened
            .then(|| {
                view! {
                    <Figure
                        name=t!("Failures that screening probably missed", "筛查可能漏掉的失败数")
                        value=missed
                    />
                }
            })}
    }
    .into_any()
}

/// The `strata` count the `deleted` trajectories as suspicious ones that still wait.
fn basis(strata: Strata, deleted: usize, is_screened: bool) -> String {
    let Strata { flagged, flagged_failures, flagged_waiting, unflagged, sampled, sampled_failures } = strata;
    if !is_screened {
        return tf!(
            "By people's verdicts: {sampled} were read at random, and {sampled_failures} failed. The interval is about these trajectories, not future runs.",
            "依据人工结论：随机读了 {sampled} 条，{sampled_failures} 条失败。区间仅针对这些轨迹，不代表今后的运行。"
        );
    }
    tf!(
        "By people's verdicts. Of {flagged} suspicious trajectories, {judged} are judged and {flagged_failures} failed. Of the other {unflagged}, {sampled} were checked at random and {sampled_failures} failed. Hand-picked ones are left out. The interval is about these trajectories, not future runs.",
        "依据人工结论。{flagged} 条可疑轨迹中已判定 {judged} 条，{flagged_failures} 条失败；其余 {unflagged} 条中随机抽查了 {sampled} 条，{sampled_failures} 条失败。手动添加的不计入。区间仅针对这些轨迹，不代表今后的运行。",
        flagged = flagged - deleted,
        judged = flagged - flagged_waiting
    )
}

fn cautions(strata: Strata, report: &QueueReport) -> Vec<String> {
    let QueueReport { deleted, unknown, sampled_waiting: waiting, .. } = *report;
    let flagged_waiting = strata.flagged_waiting - deleted;
    let mut all = Vec::new();
    if deleted > 0 {
        all.push(tf!(
            "There is no estimate: {deleted} drawn trajectories were deleted or taken out. Any range shown allows for either outcome of each.",
            "无法给出估计：有 {deleted} 条被抽中的轨迹已被删除或移出。如显示范围，则已考虑每条通过或失败两种可能。"
        ));
    }
    if !report.remnants.is_empty() {
        all.push(tf!(
            "Trajectories of {runs} were deleted. This holds only for those that were there at the draw, and may not hold for the run.",
            "{runs} 的部分轨迹已被删除。以下内容仅适用于抽样时存在的轨迹，未必代表整个运行。",
            runs = report.remnants.join(", ")
        ));
    }
    if flagged_waiting > 0 {
        all.push(tf!(
            "There is no estimate yet: {flagged_waiting} suspicious trajectories still need a review or a decision, and those done came worst first. Any range shown allows for either outcome of each.",
            "暂时无法给出估计：还有 {flagged_waiting} 条可疑轨迹待评审或裁定，而已完成的是其中最可疑的。如显示范围，则已考虑每条通过或失败两种可能。"
        ));
    }
    if strata.sampled == 0 && strata.unflagged > 0 {
        all.push(tf!(
            "No spot check is in, so nothing is known of the trajectories that screening passed over.",
            "还没有抽查结果，因此对未被筛出的轨迹一无所知。"
        ));
    }
    if strata.sampled > 0 && waiting > 0 {
        all.push(tf!(
            "{waiting} spot checks are still to come, and will narrow the interval.",
            "还有 {waiting} 条抽查未完成，完成后区间会缩小。"
        ));
    }
    if unknown > 0 {
        all.push(tf!(
            "{unknown} drawn trajectories have no outcome and are left out.",
            "有 {unknown} 条被抽中的轨迹没有结果，未计入。"
        ));
    }
    all
}

/// Offers to double the sample's `share`, since spot checks keep finding a `failure` that screening misses.
#[component]
fn WidenForm<'a>(queue: WorklistId, share: f64, failure: &'a Phrase, times: usize) -> AnyView {
    let wider = (share * 2.0).min(1.0);
    let text = tf!(
        "Spot checks have found “{kind}” {times} times, and screening missed it.",
        "抽查已 {times} 次发现“{kind}”，而筛查没有发现。",
        kind = say(failure)
    );
    view! {
        <form class="notice row" method="post" action=paths::queues::WIDEN.with(queue) data-inline>
            {text}
            <HiddenField name="share" value=wider.to_string() />
            <button>
                {tf!("Widen the sample to {share}", "将抽查比例扩大到 {share}", share = percent(wider))}
            </button>
            <a href=format!("{}#own", paths::screening::RULES)>{t!("Write a rule for it", "为它写一条规则")}</a>
        </form>
    }
    .into_any()
}
