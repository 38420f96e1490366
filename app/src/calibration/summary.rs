//! The result of a round, or of a queue's overlapping reviews.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::{Result, Role, WorklistId, WorklistKind, paths, phrase};
use stepmark_service::{Discussed, RoundResults, Stage};

use super::agreement::Agreement;
use super::items::{ItemCard, ItemFilter};
use super::measure::MeasureCard;
use super::repair::{NextRubric, RubricDraft};
use super::sentences;
use super::series::RoundByRound;
use crate::ui::numbers::fraction;
use crate::ui::shared_file::{FileQuery, ShareMenu, SharedFile, save_as};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

/// How many disagreements the page itself shows.
const WORST: usize = 10;

pub struct Summary {
    results: RoundResults,
    worst: Vec<Discussed>,
    is_live: bool,
    next_rubric: NextRubric,
    series: Vec<Stage>,
    /// The round that verifies this one, if it has begun.
    next_round: Option<WorklistId>,
}

impl Summary {
    pub async fn load(visit: &Visit, id: WorklistId) -> Result<Summary> {
        let Visit { service, actor, .. } = visit;
        let results = service.round_results(actor, id).await?;
        let worklists = service.worklists(actor).await?;
        let follower = worklists.iter().rfind(|status| status.worklist.follows == Some(id));
        let next_round = follower.map(|status| status.worklist.id);
        let is_in_series = next_round.is_some() || results.worklist.follows.is_some();
        let worst = &results.disagreements[..results.disagreements.len().min(WORST)];
        Ok(Summary {
            worst: service.discussed(actor, &results, worst).await?,
            is_live: service.discussion(actor, id).await?.is_some(),
            next_rubric: NextRubric::load(visit, id).await?,
            series: if is_in_series { service.series(actor, id).await? } else { Vec::new() },
            next_round,
            results,
        })
    }
}

pub async fn show_for_queue(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    let summary = Summary::load(&visit, id).await?;
    let queue = summary.results.worklist.clone();
    Ok(visit.page(phrase!("{name}", "{name}", name = &queue.name), || {
        view! {
            <h1>
                <a href=queue.path()>{queue.name.clone()}</a>
            </h1>
            <ResultSummary summary />
        }
    }))
}

pub async fn download(visit: Visit, Id(id): Id<WorklistId>, Params(how): Params<FileQuery>) -> Reply {
    let file = SharedFile::of(&visit, how)?;
    let summary = Summary::load(&visit, id).await?;
    let name = summary.results.worklist.name.clone();
    let records = Vec::from_iter(summary.worst.iter().map(|discussed| discussed.record.clone()));
    let quoted = Vec::from_iter(records.iter().map(|record| &record.story));
    let html = file
        .write(&name, &quoted, || {
            view! {
                <h1>{name.clone()}</h1>
                <ResultSummary summary />
            }
        })
        .await?;
    Ok(save_as("agreement", html))
}

#[component]
pub fn ResultSummary(summary: Summary) -> AnyView {
    let results = &summary.results;
    let withheld = tf!(
        "A queue or round may yet ask you to grade {n} of these trajectories blind. Until then, the others' answers to them are left out here.",
        "其中 {n} 条轨迹可能还需要你在队列或轮次中盲评。在此之前，此处不含他人对它们的答案。",
        n = results.withheld
    );
    let notice = (results.withheld > 0).then(|| view! { <p class="notice">{withheld}</p> });
    let suggested = (results.suggested > 0).then(|| {
        let text = tf!(
            "Reviews left out, since their reviewers had been shown a judge's answer: {n}.",
            "有 {n} 份评审未计入：其评审员此前看过评判器的答案。",
            n = results.suggested
        );
        view! { <p class="notice">{text}</p> }
    });
    // The figures would say that nobody disagreed.
    if notice.is_some() && results.items.is_empty() {
        return notice.into_any();
    }
    view! {
        {notice}
        {suggested}
        <Actions summary=&summary />
        <Agreement results />
        <RoundByRound stages=&summary.series />
        <RubricDraft next=&summary.next_rubric />
        <h2>{t!("Who is harsh or lenient", "谁偏严，谁偏宽")}</h2>
        <ReviewerTable results />
        <h2>{t!("Each criterion in detail", "各评分项详情")}</h2>
        {results.measures.iter().map(|measure| view! { <MeasureCard results measure /> }).collect_view()}
        <Disagreements results worst=&summary.worst />
    }
    .into_any()
}

#[component]
fn Actions<'a>(summary: &'a Summary) -> AnyView {
    let id = summary.results.worklist.id;
    let discuss = (!summary.results.disagreements.is_empty()).then(|| {
        let label = if summary.is_live {
            t!("Join the live discussion", "加入实时讨论")
        } else {
            t!("Discuss the disagreements", "讨论分歧")
        };
        view! {
            <a class="button primary" href=discussion_path(id, None)>
                {label}
            </a>
        }
    });
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let share = is_lead.then(|| view! { <ShareMenu path=paths::calibration::RESULTS_FILE.with(id) /> });
    view! {
        <div class="row controls">
            {discuss} <NextRoundButton summary /> <button type="button" data-print>
                {t!("Print", "打印")}
            </button> <a class="button" href=paths::calibration::AGREEMENT_CSV.with(id)>
                {t!("Download the figures", "下载统计结果")}
            </a> {share}
        </div>
    }
    .into_any()
}

#[component]
fn NextRoundButton<'a>(summary: &'a Summary) -> AnyView {
    if let Some(next) = summary.next_round {
        let label = t!("Go to the next round", "前往下一轮");
        return view! {
            <a class="button" href=paths::calibration::ROUND.with(next)>
                {label}
            </a>
        }
        .into_any();
    }
    let worklist = &summary.results.worklist;
    if worklist.kind != WorklistKind::Round || !expect_context::<Visit>().actor.has(Role::Lead) {
        return ().into_any();
    }
    let label =
        tf!("Start the next round, on v{n}", "用 v{n} 开始下一轮", n = summary.next_rubric.version.version);
    view! {
        <form method="post" action=paths::calibration::NEXT_ROUND.with(worklist.id) data-inline>
            <button>{label}</button>
        </form>
    }
    .into_any()
}

#[component]
fn ReviewerTable<'a>(results: &'a RoundResults) -> AnyView {
    let columns = [
        Column::Text(t!("Reviewer", "评审员")),
        Column::Text(t!("Score against the others'", "与他人评分相比")),
        Column::Number(t!("Cannot judge", "无法判断")),
    ];
    let rows = (0..results.raters.len()).map(|rater| view! { <ReviewerRow results rater /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn ReviewerRow<'a>(results: &'a RoundResults, rater: usize) -> AnyView {
    let name = results.raters[rater].clone();
    let items = ItemFilter { rater: vec![name.clone()], ..ItemFilter::default() }.path(results);
    let leaning = results.gap.iter().flat_map(|gap| &gap.leanings).find(|leaning| leaning.rater == rater);
    let (abstained, answers) = results.abstentions(rater);
    view! {
        <tr>
            <td>
                <a href=items>{name}</a>
            </td>
            <td>{leaning.map_or("–".to_owned(), sentences::of_leaning)}</td>
            <td class="number">{fraction(abstained, answers)}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn Disagreements<'a>(results: &'a RoundResults, worst: &'a [Discussed]) -> AnyView {
    let worklist = &results.worklist;
    let total = results.disagreements.len();
    let undecided = results.undecided().count();
    let state = if total == 0 {
        tf!("Nobody gave a different answer to the same question.", "没有人对同一问题给出不同的答案。")
    } else {
        tf!(
            "The worst come first. Without a verdict: {undecided}.",
            "按严重程度排列。尚未裁定：{undecided} 处。"
        )
    };
    let more = (total > worst.len()).then(|| {
        let label = tf!(
            "These are the worst {WORST}. See all {total}.",
            "以上是最严重的 {WORST} 处。查看全部 {total} 处。"
        );
        view! {
            <p>
                <a href=ItemFilter::default().path(results)>{label}</a>
            </p>
        }
    });
    view! {
        <h2 id="disagreements">{tf!("Disagreements: {total}", "分歧：{total} 处")}</h2>
        <p class="muted">{state}</p>
        {worst.iter().map(|discussed| view! { <ItemCard worklist discussed /> }).collect_view()}
        {more}
    }
    .into_any()
}
