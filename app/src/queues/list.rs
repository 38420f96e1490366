//! The list of queues. Rounds are listed in the same way.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::{Error, Phrase, Role, ThingKind, WorklistKind, paths, phrase};
use stepmark_service::WorklistStatus;

use super::advice::HowToStart;
use super::next::NextButton;
use crate::ui::figures::{ProgressBar, Time};
use crate::ui::language::say;
use crate::ui::links::ArchiveLink;
use crate::ui::names::rubric_title;
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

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
    Ok(visit.page(title.clone(), || view! { <ListPage kind title purpose all archived is_lead /> }))
}

pub fn stage(status: &WorklistStatus) -> &'static str {
    let is_round = status.worklist.kind == WorklistKind::Round;
    let is_done = status.progress.done == status.progress.total;
    if is_round && status.worklist.revealed_at.is_some() {
        t!("Revealed", "已揭晓")
    } else if status.worklist.closed_at.is_some() {
        t!("Closed", "已关闭")
    } else if status.stalled > 0 {
        t!("Stalled", "已停滞")
    } else if is_round && is_done {
        t!("Ready to reveal", "可以揭晓")
    } else if is_round {
        t!("Grading blind", "盲评中")
    } else if is_done {
        t!("Finished", "已完成")
    } else {
        t!("Open", "进行中")
    }
}

#[component]
fn ListPage(
    kind: WorklistKind,
    title: Phrase,
    purpose: Phrase,
    all: Vec<WorklistStatus>,
    archived: usize,
    is_lead: bool,
) -> AnyView {
    let is_of_rounds = kind == WorklistKind::Round;
    let new = is_lead.then(|| {
        let path = if is_of_rounds { paths::calibration::NEW_ROUND } else { paths::queues::NEW };
        view! {
            <a class="button" href=path>
                {t!("New", "新建")}
            </a>
        }
    });
    let body = if !all.is_empty() {
        view! { <WorklistTable all=&all /> }.into_any()
    } else if is_lead {
        view! { <HowToStart title=t!("None yet", "暂无") /> }.into_any()
    } else {
        let advice = t!("A lead can start one.", "负责人可以发起。");
        view! {
            <EmptyState title=t!("None yet", "暂无")>
                <p>{advice}</p>
            </EmptyState>
        }
        .into_any()
    };
    view! {
        <div class="heading">
            <h1>{say(&title)}</h1>
            <div class="row">{is_lead.then(|| view! { <ArchiveLink archived /> })} {new}</div>
        </div>
        <p class="muted">{say(&purpose)}</p>
        {body}
    }
    .into_any()
}

#[component]
pub fn WorklistTable<'a>(all: &'a [WorklistStatus]) -> AnyView {
    let columns = [
        Column::Text(t!("Name", "名称")),
        Column::Text(t!("State", "状态")),
        Column::Text(t!("Rubric", "评分标准")),
        Column::Text(t!("Reviews", "评审")),
        Column::Text(t!("Created", "创建时间")),
        Column::Blank,
    ];
    let rows = all.iter().map(|status| view! { <WorklistRow status /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn WorklistRow<'a>(status: &'a WorklistStatus) -> AnyView {
    view! {
        <tr>
            <td>
                <a href=status.worklist.path()>{status.worklist.name.clone()}</a>
            </td>
            <td>
                <span class="badge">{stage(status)}</span>
            </td>
            <td>{rubric_title(&status.rubric)}</td>
            <td>
                <ProgressBar progress=status.progress />
            </td>
            <td>
                <Time ms=status.worklist.created_at />
            </td>
            <td class="actions">
                <NextButton status />
            </td>
        </tr>
    }
    .into_any()
}
