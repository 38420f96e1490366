//! The lists of queues and rounds, and the page of one.

use leptos::prelude::*;
use stepmark_http::{Fields, Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{
    Error, Keyed, Phrase, Progress, Role, Skip, Thing, ThingKind, User, WorklistKind, paths, phrase,
};
use stepmark_service::{WorklistItem, WorklistStatus, page_count};

use super::problems::Page;
use super::worklist_form::how_to_start;
use super::{export, queue, queue_report};
use crate::calibration::reveal_button;
use crate::calibration::summary::Summary;
use crate::figures::{count, percent};
use crate::language::{name_of, say};
use crate::web::shell::Render;
use crate::web::widgets::{
    archive_link, empty, manage_link, pager, progress, rubric_title, steps, table, time, trajectory_name,
};

pub async fn show_queues(visit: Visit) -> Reply {
    let purpose = phrase!(
        "A queue hands each trajectory to whoever asks next.",
        "队列把每条轨迹分给下一位领取的评审员。"
    );
    show_all(visit, WorklistKind::Queue, phrase!("Queues", "队列"), purpose).await
}

pub async fn show_rounds(visit: Visit) -> Reply {
    let purpose = phrase!(
        "In a round, everyone reviews the same trajectories blind. The reveal then shows how well they agree.",
        "在校准轮次中，所有人盲评同一批轨迹，揭晓后即可看到一致程度。"
    );
    show_all(visit, WorklistKind::Round, phrase!("Calibration rounds", "校准轮次"), purpose).await
}

/// Every queue and round that is not archived, or in which the reader has a review to finish.
pub async fn unarchived(visit: &Visit) -> Result<Vec<WorklistStatus>, Error> {
    let mut archived = visit.service.archived_keys(&visit.actor, ThingKind::Queue).await?;
    archived.extend(visit.service.archived_keys(&visit.actor, ThingKind::Round).await?);
    let mut all = visit.service.worklists(&visit.actor).await?;
    all.retain(|status| status.awaits_actor() || !archived.contains(&status.worklist.id.to_string()));
    Ok(all)
}

fn thing_kind(kind: WorklistKind) -> ThingKind {
    if kind == WorklistKind::Round { ThingKind::Round } else { ThingKind::Queue }
}

async fn show_all(visit: Visit, kind: WorklistKind, title: Phrase, purpose: Phrase) -> Reply {
    let archived = visit.service.archived_keys(&visit.actor, thing_kind(kind)).await?.len();
    let mut all = unarchived(&visit).await?;
    all.retain(|status| status.worklist.kind == kind);
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(title.clone(), || {
        let body = match (all.is_empty(), is_lead) {
            (false, _) => overview(&all),
            (true, true) => empty(t!("None yet", "暂无"), how_to_start()),
            (true, false) => empty(t!("None yet", "暂无"), view! { <p>{t!("A lead can start one.", "负责人可以发起。")}</p> }),
        };
        let form = if kind == WorklistKind::Round { paths::calibration::NEW_ROUND } else { paths::queues::NEW };
        let new = (is_lead && (kind == WorklistKind::Round || !all.is_empty())).then(|| view! { <a class="button" href=form>{t!("New", "新建")}</a> });
        view! { <div class="heading"><h1>{say(&title)}</h1><div class="row">{is_lead.then(|| archive_link(archived))} {new}</div></div> <p class="muted">{say(&purpose)}</p> {body} }
    }))
}

fn stage(status: &WorklistStatus) -> &'static str {
    match (status.worklist.kind, status.worklist.revealed_at, status.progress.done == status.progress.total) {
        (WorklistKind::Round, Some(_), _) => t!("Revealed", "已揭晓"),
        _ if status.worklist.closed_at.is_some() => t!("Closed", "已关闭"),
        _ if status.stalled > 0 => t!("Stalled", "已停滞"),
        (WorklistKind::Round, None, true) => t!("Ready to reveal", "可以揭晓"),
        (WorklistKind::Round, None, false) => t!("Grading blind", "盲评中"),
        (_, _, true) => t!("Finished", "已完成"),
        (_, _, false) => t!("Open", "进行中"),
    }
}

pub fn overview(all: &[WorklistStatus]) -> AnyView {
    let row = |status: &WorklistStatus| {
        view! {
            <tr>
                <td><a href=status.worklist.path()>{status.worklist.name.clone()}</a></td>
                <td><span class="badge">{stage(status)}</span></td>
                <td>{rubric_title(&status.rubric)}</td>
                <td>{progress(status.progress)}</td>
                <td>{time(status.worklist.created_at)}</td>
                <td class="actions">{next_button(status)}</td>
            </tr>
        }
    };
    let headings = [
        t!("Name", "名称"),
        t!("State", "状态"),
        t!("Rubric", "评分标准"),
        t!("Reviews", "评审"),
        t!("Created", "创建时间"),
        "",
    ];
    table(&headings, all.iter().map(row).collect_view())
}

pub fn next_button(status: &WorklistStatus) -> Option<AnyView> {
    let begun = status.own.is_some_and(|own| own.done > 0);
    let label =
        if begun { t!("Continue reviewing", "继续评审") } else { t!("Start reviewing", "开始评审") };
    let action = paths::queues::NEXT.with(status.worklist.id);
    status.awaits_actor().then(|| {
        view! { <form method="post" action=action data-inline><button class="primary">{label}</button></form> }.into_any()
    })
}

pub async fn next(visit: Visit, Id(id): Id) -> Reply {
    match visit.service.next_trajectory(&visit.actor, id).await? {
        Some(trajectory) => redirect(&review_path(trajectory, Some(id), "")),
        None => redirect(paths::my_work::HOME),
    }
}

#[derive(serde::Deserialize)]
pub struct Skipped {
    trajectory: i64,
    reason: String,
}

pub async fn skip(
    visit: Visit,
    Id(id): Id,
    Fields(Skipped { trajectory, reason }): Fields<Skipped>,
) -> Reply {
    visit.service.skip(&visit.actor, id, trajectory, &reason).await?;
    next(visit, Id(id)).await
}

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
    let results = match worklist.revealed_at {
        Some(_) => Some(Summary::load(&visit, id).await?),
        None => None,
    };
    let is_blind_round = worklist.kind == WorklistKind::Round && results.is_none();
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
        let finished = status.own.is_some_and(|own| own.done > 0) && !status.awaits_actor() && results.is_none();
        view! {
            <div class="heading">
                <h1>{worklist.name.clone()} " " <span class="badge">{stage(&status)}</span></h1>
                <div class="row">
                    {is_lead.then(|| manage_link(&thing, is_archived))}
                    {(is_lead && is_blind_round && !is_archived).then(|| reveal_button(&status))}
                    {(is_lead && !is_blind_round).then(|| export::menu(&[("worklist", id)]))}
                    {next_button(&status)}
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
            {report.as_ref().map(|report| view! { {queue::obstacles(&status, !skips.is_empty())} {queue_report::report(&status, report)} })}
            {users.as_ref().map(|users| queue::settings(&status, users))}
            {results.as_ref().map(|results| results.view(&visit))}
            <h2>{t!("Reviewers", "评审员")}</h2>
            {table(&[t!("Name", "用户名"), t!("Submitted", "已提交")], status.reviewers.iter().map(reviewer_row).collect_view())}
            {skip_table(&skips, &items)}
            <h2 id="trajectories">{t!("Trajectories", "轨迹")}</h2>
            {item_table(&items, Some(id), report.is_some().then_some(id))}
            {pager(page.number().into(), page_count(total), |page| format!("{}?page={page}#trajectories", worklist.path()))}
        }
    }))
}

/// With `own_queue`, the reader may take items out of it.
pub fn item_table(items: &[WorklistItem], worklist: Option<i64>, own_queue: Option<i64>) -> AnyView {
    let row = |item: &WorklistItem| {
        let listed = &item.trajectory;
        let drawn = item.drawn.map(|(why, chance)| match chance {
            Some(chance) => tf!(
                "{why}, chance {chance}",
                "{why}，抽中概率 {chance}",
                why = name_of(why),
                chance = percent(chance)
            ),
            None => name_of(why).to_owned(),
        });
        view! {
            <tr>
                <td class="task">
                    <div><a href=review_path(listed.id, worklist, "")><b>{trajectory_name(listed)}</b> " " {listed.summary.task_text.clone()}</a></div>
                </td>
                <td class="number">{steps(listed)}</td>
                <td class="number">{item.decision_points}</td>
                <td><span class=format!("state {}", listed.review.key())>{name_of(listed.review)}</span></td>
                <td class="nowrap muted">{drawn}</td>
                <td class="actions">
                    {item.done.then_some(t!("✓ You submitted", "✓ 你已提交"))}
                    {own_queue.filter(|_| item.is_unstarted).map(|queue| queue::take_out_button(queue, listed.id))}
                </td>
            </tr>
        }
    };
    let headings = [
        t!("Trajectory", "轨迹"),
        t!("#Steps", "#步数"),
        t!("#Decision points", "#决策点"),
        t!("Review", "评审"),
        "",
        "",
    ];
    table(&headings, items.iter().map(row).collect_view())
}
