//! One version of a judge: is it as good as a reviewer, and what to do next.

use leptos::prelude::*;
use stepmark_analysis::judging::Standing;
use stepmark_analysis::report::{JudgePart, Slice};
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::paths::judges::{DISAGREEMENTS, JUDGE, judging_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Endpoint, Filter, GraderId, Judge, RubricVersion, Thing, ThingKind, phrase};
use stepmark_service::{JudgeReport, ListedJudging};

use super::approval::ApprovalCard;
use super::check::{CheckTable, SideBySide, StandingBadge};
use super::fields::{ModelBadge, WithheldNotice};
use super::job_table::ModelJobs;
use super::live::LiveForm;
use super::rates::{JudgedRates, SampleButton, part_of};
use super::setup::SetupForm;
use crate::ui::fold::Fold;
use crate::ui::language::say;
use crate::ui::links::ManageLink;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;

/// What the page shows beside the report.
struct Surroundings {
    endpoints: Vec<Endpoint>,
    rubric_versions: Vec<RubricVersion>,
    runs: Vec<String>,
    jobs: Vec<ListedJudging>,
    differing: usize,
    doubtful: usize,
}

pub async fn show(visit: Visit, Id(id): Id<GraderId>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let report = service.judge_report(actor, id).await?;
    let mut around = Surroundings {
        endpoints: service.endpoints(actor).await?,
        rubric_versions: service.rubric_versions(actor).await?,
        runs: service.facets(actor).await?.runs,
        jobs: service.judgings(actor).await?,
        differing: service.differing(actor, id).await?.len(),
        doubtful: service.matching_ids(actor, &part_of(id, JudgePart::Doubtful, None)).await?.len(),
    };
    around.rubric_versions.retain(|version| version.rubric_id == report.rubric.rubric_id);
    around.jobs.retain(|job| job.judging.work.judge() == Some(id));
    let title = phrase!("{name}", "{name}", name = report.judge.title());
    Ok(visit.page(title, || view! { <JudgePage report=&report around /> }))
}

#[component]
fn JudgePage<'a>(report: &'a JudgeReport, around: Surroundings) -> AnyView {
    let JudgeReport { judge, versions, checks, beside, rates, withheld, .. } = report;
    let held_out = Slice::Judge { judge: judge.id, part: JudgePart::HeldOut };
    let link = &list_path(&Filter { slice: Some(held_out.to_string()), ..Filter::default() });
    let first = checks.first().map(|(criterion, check)| {
        let beside = beside.as_ref().map(|(before, checks)| view! { <SideBySide criterion numbers=[before.number, judge.number] checks /> });
        (view! {
            <p class="lede">{say(&criterion.question)}</p>
            <CheckTable criterion check link />
        }, beside)
    });
    let (first, beside) = first.unzip();
    let others = checks.iter().skip(1).map(|(criterion, check)| {
        view! {
            <h3>{say(&criterion.question)} " " <StandingBadge standing=check.standing /></h3>
            <CheckTable criterion check link />
        }
    });
    let others = (checks.len() > 1).then(|| {
        let others = others.collect_view();
        view! { <Fold title=t!("Its other criteria", "其他评分项")>{others}</Fold> }
    });
    let setup = (versions[0].id == judge.id).then(|| {
        let form =
            view! { <SetupForm judge versions=around.rubric_versions.clone() endpoints=&around.endpoints /> };
        view! { <Fold title=t!("Instructions and criteria", "指令与评分项")>{form}</Fold> }
    });
    let live = (judge.setup.endpoint.is_some() && !around.runs.is_empty()).then(|| {
        let form = view! { <LiveForm judge=judge.id runs=around.runs.clone() /> };
        view! { <Fold title=t!("Keep judging live traffic", "持续评判实时流量")>{form}</Fold> }
    });
    let could_know_judge = (report.could_know_judge > 0).then(|| {
        let text = tf!(
            "Left out, since their reviewers could know a judge's answer: {n}.",
            "另有 {n} 条未计入，因为其评审员可能已得知评判器的答案。",
            n = report.could_know_judge
        );
        view! { <p class="muted">{text}</p> }
    });
    view! {
        <Heading report />
        <WithheldNotice withheld=*withheld />
        <p class="key-sentence">{say(&report.sentence())}</p>
        {first}
        {could_know_judge}
        <NextSteps report around=&around />
        {beside.flatten()}
        <JudgedRates rates />
        {(report.can_decide() && judge.is_used).then(|| view! { <ApprovalCard report /> })}
        <div class="folds">{others} {setup} {live}</div>
        <ModelJobs jobs=around.jobs />
    }
    .into_any()
}

#[component]
fn Heading<'a>(report: &'a JudgeReport) -> AnyView {
    let JudgeReport { judge, versions, rubric, .. } = report;
    let version = |other: &Judge| {
        let current = (other.id == judge.id).then_some("page");
        view! {
            <a href=JUDGE.with(other.id) aria-current=current>
                {format!("v{}", other.number)}
            </a>
        }
    };
    let tabs = (versions.len() > 1).then(|| {
        view! {
            <nav class="tabs" aria-label=t!("Versions", "版本")>
                {versions.iter().rev().map(version).collect_view()}
            </nav>
        }
    });
    let sight = match judge.setup.sees_outcome {
        true => t!("sees the reward and the reference", "可见奖励和参考答案"),
        false => t!("sees no reward or reference", "不可见奖励和参考答案"),
    };
    let instructions = (versions[0].id != judge.id && !judge.setup.instructions.is_empty())
        .then(|| view! { <p class="muted lines">{judge.setup.instructions.clone()}</p> });
    let start = judge.setup.endpoint.map(|_| {
        view! {
            <a class="button primary" href=judging_path(judge.id, &Filter::default())>
                {t!("Judge a run…", "评判运行…")}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h1 class="clip">{judge.title()} " " <ModelBadge /></h1>
            <div class="row">
                {start} <ManageLink thing=Thing::new(ThingKind::Grader, judge.id) is_archived=judge.is_archived />
            </div>
        </div>
        {tabs}
        <p class="muted">
            <a href=paths::rubrics::VERSION.with(rubric.id)>{rubric_title(rubric)}</a>
            {format!(" · {} · {sight}", judge.model)}
        </p>
        {instructions}
    }
    .into_any()
}

#[component]
fn NextSteps<'a>(report: &'a JudgeReport, around: &'a Surroundings) -> AnyView {
    let (id, Surroundings { differing, doubtful, .. }) = (report.judge.id, around);
    let link = |path: String, label: String| {
        view! {
            <a class="button" href=path>
                {label}
            </a>
        }
        .into_any()
    };
    let mut steps = Vec::new();
    if report.unjudged > 0 && report.judge.setup.endpoint.is_some() {
        let label = tf!(
            "Try it on what people have reviewed ({n})…",
            "在人工已评审的轨迹上试判（{n}）…",
            n = report.unjudged
        );
        steps.push(link(judging_path(id, &part_of(id, JudgePart::Reviewed, None)), label));
    }
    let needs_verdicts =
        report.checks.first().is_some_and(|(_, check)| matches!(check.standing, Standing::NeedsVerdicts(_)));
    // A run's rate offers its own sample.
    if let Some(run) = report.runs.first().filter(|_| needs_verdicts && report.rates.is_empty()) {
        steps.push(view! { <SampleButton judge=id run=run.clone() /> }.into_any());
    }
    if *differing > 0 {
        steps.push(link(
            DISAGREEMENTS.with(id),
            tf!("Read its disagreements ({differing})", "查看分歧（{differing}）"),
        ));
    }
    if *doubtful > 0 {
        let label = tf!(
            "Queue those where it is unsure or differs from the reward ({doubtful})…",
            "把它不确定或与奖励不符的轨迹加入队列（{doubtful}）…"
        );
        let path = with_query(paths::queues::NEW, &part_of(id, JudgePart::Doubtful, None));
        steps.push(link(path, label));
    }
    (!steps.is_empty()).then(|| view! { <div class="row next-steps">{steps}</div> }).into_any()
}
