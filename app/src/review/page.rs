//! Puts the review screen together.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::trajectories::conversation_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Checkpoint, Grading, Listed, ReviewState, Role, RubricVersion, WorklistKind, phrase};
use stepmark_service::Record;

use super::screen::ReviewScreen;
use super::{others, outline, panels, transcript};
use crate::ui::names::trajectory_name;
use crate::ui::numbers::{count, duration};
use crate::ui::shell::Render;
use crate::ui::widgets::{outcome, rubric_options};

#[derive(Deserialize)]
pub struct Opened {
    span: Option<String>,
    #[serde(rename = "in")]
    worklist: Option<i64>,
    rubric: Option<i64>,
}

pub async fn show(visit: Visit, Id(id): Id, Params(opened): Params<Opened>) -> Reply {
    let (service, actor) = (&visit.service, &visit.actor);
    let user = actor.person()?.clone();
    let record = service.record(actor, id).await?;
    let listed = service.listed(actor, id).await?;
    let grading = service.grading(actor, id, opened.worklist, opened.rubric).await?;
    let reviews = service.reviews(actor, id).await?;
    let by_machines = service.machine_labels(actor, id).await?;
    let mut rubrics = service.rubric_versions(actor).await?;
    let mut offered = service.offered_rubrics(actor).await?;
    if offered.iter().all(|version| version.id != grading.rubric.id) {
        offered.push(grading.rubric.clone());
    }
    let disagreements = service.disagreements(actor, id).await?;
    let mut queues = Vec::new();
    for worklist in reviews.iter().filter_map(|review| review.key.worklist).filter(|_| actor.has(Role::Lead))
    {
        queues.extend(
            (service.worklist(actor, worklist).await?.worklist.kind == WorklistKind::Queue)
                .then_some(worklist),
        );
    }
    // With the task's checkpoints, which its reviews answer too.
    let extra = grading
        .rubric
        .rubric
        .criteria
        .iter()
        .filter(|criterion| criterion.key.starts_with(Checkpoint::PREFIX));
    rubrics.iter_mut().for_each(|version| version.rubric.criteria.extend(extra.clone().cloned()));
    let has_other_trials = panels::has_other_trials(&visit, &listed).await?;
    let has_checks = !service.code_checks(actor, id).await?.is_empty();
    let story = &record.story;
    let selected = opened.span.and_then(|span| story.nodes.iter().position(|node| node.span.id == span));
    let title = phrase!("{task}", "{task}", task = listed.task.as_ref().unwrap_or(&listed.run));
    Ok(visit.screen(title, || {
        let others = others::dialog(others::decisions(&visit, &disagreements), story, &reviews, &rubrics, &queues, &by_machines);
        view! {
            <main class="review" class:points-fixed=grading.points_fixed>
                {header(&visit, &listed, &record, &grading, &offered, reviews.len() + by_machines.len(), panels::controls(&record, has_other_trials, has_checks))}
                {transcript::transcript(&record, &grading.flags, selected.unwrap_or(0))}
                <ReviewScreen outline=outline::of(&record) selected grading=grading.clone() user />
                {others}
                {panels::sheet()}
            </main>
        }
    }))
}

fn header(
    visit: &Visit,
    listed: &Listed,
    Record { story, problems, .. }: &Record,
    grading: &Grading,
    rubrics: &[RubricVersion],
    reviews: usize,
    panels: AnyView,
) -> AnyView {
    let summary = &story.summary;
    let task =
        if summary.task_text.trim().is_empty() { trajectory_name(listed) } else { summary.task_text.clone() };
    let facts = [
        summary.model.clone(),
        summary.tokens.map(|tokens| tf!("{n} tokens", "{n} 个 token", n = count(tokens))),
        summary.cost_usd.map(|cost| format!("${cost:.4}")),
        summary.duration_ms.map(duration),
    ];
    let choose_rubric = (grading.worklist.is_none() && rubrics.len() > 1).then(|| {
        view! {
            <form action=step_path(listed.id, "")>
                <select name="rubric" data-autosubmit aria-label=t!("Rubric", "评分标准")>{rubric_options(rubrics, Some(grading.rubric.id))}</select>
            </form>
        }
    });
    let details = paths::review::SPAN.with(listed.id);
    let is_damaged = problems.iter().any(|problem| problem.kind.damages());
    let problems = (!problems.is_empty()).then(|| {
        let label = if is_damaged { t!("Damaged record", "记录受损") } else { t!("Notes on the record", "记录提示") };
        view! { <a class="badge" class:damaged=is_damaged data-load="sheet" href=details.clone()>{label} " " {problems.len()}</a> }
    });
    let conversation = story.head.conversation.as_ref().map(
        |id| view! { <a href=conversation_path(&listed.run, id)>{t!("Whole conversation", "完整会话")}</a> },
    );
    let checkpoints = (visit.actor.has(Role::Lead) && listed.task.is_some()).then(
        || view! { <a href=paths::rubrics::CHECKPOINTS.with(listed.id)>{t!("Checkpoints", "检查点")}</a> },
    );
    let is_reviewed = matches!(listed.review, ReviewState::Reviewed | ReviewState::Disputed);
    // The screen shows it once a review is submitted.
    let make_case = visit.actor.has(Role::Lead).then(|| {
        view! { <a id="make-case" hidden=!is_reviewed href=with_query(paths::cases::NEW, &[("trajectory", listed.id)])>{t!("Make a case", "创建案例")}</a> }
    });
    let decide = (visit.actor.has(Role::Lead) && listed.review == ReviewState::Disputed)
        .then(|| view! { <button class="primary" data-open="#reviews">{t!("Disputed: decide…", "有分歧：裁定…")}</button> });
    view! {
        <header class="about">
            <details class="task-text">
                <summary><h1 class="clip">{stepmark_model::opening(&task, 300)}</h1></summary>
                <p class="lines" tabindex="0">{task}</p>
            </details>
            <div class="row facts">
                <a href=with_query(paths::trajectories::LIST, &[("run", Some(&listed.run).filter(|run| !run.is_empty())), ("task", listed.task.as_ref())])>{trajectory_name(listed)}</a>
                {outcome(listed)}
                {facts.into_iter().flatten().map(|fact| view! { <span class="muted">{fact}</span> }).collect_view()}
                {problems}
                {conversation}
                {checkpoints}
                {make_case}
                {tags(visit, listed)}
                <span class="grow"></span>
                {decide}
                {choose_rubric}
                {panels}
                {(reviews > 0).then(|| view! { <button class="quiet" data-open="#reviews">{tf!("Reviews ({reviews})", "评审（{reviews}）")}</button> })}
                <a class="button quiet" data-load="sheet" href=details>{t!("Details", "详情")}</a>
            </div>
        </header>
    }
    .into_any()
}

fn tags(visit: &Visit, listed: &Listed) -> AnyView {
    let form = |on: bool, control: AnyView| {
        view! {
            <form class="row" method="post" action=paths::trajectories::TAGS data-inline>
                <input type="hidden" name="id" value=listed.id />
                <input type="hidden" name="on" value=on.to_string() />
                <input type="hidden" name="back" value=visit.here.clone() />
                {control}
            </form>
        }
    };
    let remove = |tag: &String| {
        view! { <button class="badge" name="tag" value=tag.clone() title=t!("Remove tag", "移除标签")>{tag.clone()} " ×"</button> }
    };
    let add = view! { <input class="new-tag" name="tag" required placeholder=t!("+ tag", "+ 标签") aria-label=t!("Add a tag", "添加标签") /> };
    view! { {(!listed.tags.is_empty()).then(|| form(false, listed.tags.iter().map(remove).collect_view().into_any()))} {form(true, add.into_any())} }.into_any()
}
