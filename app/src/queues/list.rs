//! The list of queues. Rounds are listed in the same way.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::{Error, Phrase, Role, ThingKind, WorklistKind, paths, phrase};
use stepmark_service::WorklistStatus;

use super::new::how_to_start;
use super::next::next_button;
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, empty, progress, table, time};

pub async fn show_queues(visit: Visit) -> Reply {
    let purpose = phrase!(
        "A queue hands each trajectory to whoever asks next.",
        "队列把每条轨迹分给下一位领取的评审员。"
    );
    show_all(visit, WorklistKind::Queue, phrase!("Queues", "队列"), purpose).await
}

/// Every queue and round that is not archived, or in which the reader has a review to finish.
pub async fn unarchived(visit: &Visit) -> Result<Vec<WorklistStatus>, Error> {
    let mut archived = visit.service.archived_keys(&visit.actor, ThingKind::Queue).await?;
    archived.extend(visit.service.archived_keys(&visit.actor, ThingKind::Round).await?);
    let mut all = visit.service.worklists(&visit.actor).await?;
    all.retain(|status| status.awaits_actor() || !archived.contains(&status.worklist.id.to_string()));
    Ok(all)
}

pub fn thing_kind(kind: WorklistKind) -> ThingKind {
    if kind == WorklistKind::Round { ThingKind::Round } else { ThingKind::Queue }
}

pub async fn show_all(visit: Visit, kind: WorklistKind, title: Phrase, purpose: Phrase) -> Reply {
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

pub fn stage(status: &WorklistStatus) -> &'static str {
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
