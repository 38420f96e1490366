//! The page of one queue. A round builds on it.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{Progress, Role, Skip, Thing, User, WorklistKind, paths, phrase};
use stepmark_service::{WorklistItem, WorklistStatus, page_count};

use super::items::item_table;
use super::list::{stage, thing_kind};
use super::next::next_button;
use super::obstacles::obstacles;
use super::{report, settings};
use crate::exports;
use crate::ui::language::name_of;
use crate::ui::names::{rubric_title, trajectory_name};
use crate::ui::numbers::count;
use crate::ui::pager::Page;
use crate::ui::shell::Render;
use crate::ui::widgets::{manage_link, pager, progress, table};

fn skip_table(skips: &[Skip], items: &[WorklistItem]) -> Option<AnyView> {
    let row = |skip: &Skip| {
        let name = items
            .iter()
            .find(|item| item.trajectory.id == skip.trajectory)
            .map_or_else(|| format!("#{}", skip.trajectory), |item| trajectory_name(&item.trajectory));
        view! { <tr><td><a href=review_path(skip.trajectory, None, "")>{name}</a></td><td>{skip.reviewer.clone()}</td><td class="lines">{skip.reason.clone()}</td></tr> }
    };
    let headings = [t!("Trajectory", "轨迹"), t!("Skipped by", "跳过者"), t!("Why", "原因")];
    (!skips.is_empty()).then(|| view! { <h2>{t!("Skipped", "已跳过")}</h2> {table(&headings, skips.iter().map(row).collect_view())} }.into_any())
}

pub async fn show(visit: Visit, Id(id): Id, Params(page): Params<Page>) -> Reply {
    let status = visit.service.worklist(&visit.actor, id).await?;
    // Queues and rounds are numbered together.
    if status.worklist.kind == WorklistKind::Round {
        return redirect(&status.worklist.path());
    }
    show_worklist(&visit, &status, page, || None, || None).await
}

/// Only a round has a `reveal_button` and `results`.
pub async fn show_worklist(
    visit: &Visit,
    status: &WorklistStatus,
    page: Page,
    reveal_button: impl FnOnce() -> Option<AnyView>,
    results: impl FnOnce() -> Option<AnyView>,
) -> Reply {
    let id = status.worklist.id;
    let (items, total) = visit.service.items(&visit.actor, id, page.number()).await?;
    let is_lead = visit.actor.has(Role::Lead);
    let report = match status.worklist.kind == WorklistKind::Queue && is_lead {
        true => Some(visit.service.queue_report(&visit.actor, id).await?),
        false => None,
    };
    let users = match is_lead && status.worklist.revealed_at.is_none() {
        true => Some(visit.service.users(&visit.actor).await?),
        false => None,
    };
    let thing = Thing::new(thing_kind(status.worklist.kind), id);
    let is_archived = visit.service.is_archived(&visit.actor, &thing).await?;
    let skips = visit.service.skips(&visit.actor, id).await?;
    let worklist = &status.worklist;
    let is_revealed = worklist.revealed_at.is_some();
    let is_blind_round = worklist.kind == WorklistKind::Round && !is_revealed;
    Ok(visit.page(phrase!("{name}", "{name}", name = &worklist.name), || {
        let reviewer_row = |(user, own): &(User, Progress)| {
            let done = if worklist.kind == WorklistKind::Round { progress(*own) } else { count(own.done).into_any() };
            let state = match (user.active, is_blind_round) {
                (true, _) => None,
                (false, true) => Some(t!("Deactivated. Saving the round's settings takes them out", "已停用。保存轮次设置即可将其移出")),
                (false, false) => Some(t!("Deactivated", "已停用")),
            };
            view! { <tr><td>{user.name.clone()} {state.map(|state| view! { " " <span class="badge warning">{state}</span> })}</td><td>{done}</td></tr> }
        };
        let finished = status.own.is_some_and(|own| own.done > 0) && !status.awaits_actor() && !is_revealed;
        view! {
            <div class="heading">
                <h1>{worklist.name.clone()} " " <span class="badge">{stage(status)}</span></h1>
                <div class="row">
                    {is_lead.then(|| manage_link(&thing, is_archived))}
                    {(is_lead && is_blind_round && !is_archived).then(reveal_button).flatten()}
                    {(is_lead && !is_blind_round).then(|| exports::menu(&[("worklist", id)]))}
                    {next_button(status)}
                </div>
            </div>
            <p class="muted row">
                <span>{name_of(worklist.kind)}</span>
                <a href=paths::rubrics::VERSION.with(status.rubric.id)>{rubric_title(&status.rubric)}</a>
                {progress(status.progress)}
                {worklist.hides.outcome.then(|| view! { <span class="badge">{t!("Outcome hidden", "隐藏结果")}</span> })}
                {worklist.hides.models.then(|| view! { <span class="badge">{t!("Model hidden", "隐藏模型")}</span> })}
                {worklist.hides.future.then(|| view! { <span class="badge">{t!("No hindsight", "不看后续")}</span> })}
            </p>
            {(!worklist.instructions.is_empty()).then(|| view! { <p class="lines">{worklist.instructions.clone()}</p> })}
            {finished.then(|| view! { <p class="notice" role="status">{t!("You have finished your part.", "你的部分已全部完成。")}</p> })}
            {is_blind_round.then(|| view! { <p class="muted">{t!("Nobody sees another's answers until a lead reveals the round.", "负责人揭晓之前，任何人都看不到他人的答案。")}</p> })}
            {report.as_ref().map(|report| view! { {obstacles(status, !skips.is_empty())} {report::report(status, report)} })}
            {users.as_ref().map(|users| settings::settings(status, users))}
            {results()}
            <h2>{t!("Reviewers", "评审员")}</h2>
            {table(&[t!("Name", "用户名"), t!("Submitted", "已提交")], status.reviewers.iter().map(reviewer_row).collect_view())}
            {skip_table(&skips, &items)}
            <h2 id="trajectories">{t!("Trajectories", "轨迹")}</h2>
            {item_table(&items, Some(id), report.is_some().then_some(id))}
            {pager(page.number().into(), page_count(total), |page| format!("{}?page={page}#trajectories", worklist.path()))}
        }
    }))
}
