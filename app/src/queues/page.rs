//! The page of one queue. A round builds on it.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{Progress, Result, Role, Skip, Thing, User, WorklistId, WorklistKind, paths, phrase};
use stepmark_service::{ItemPage, QueueReport, WorklistItem, WorklistStatus, page_count};

use super::items::ItemTable;
use super::list::{stage, thing_kind};
use super::next::NextButton;
use super::obstacles::Obstacles;
use super::report::QueueFigures;
use super::settings::SettingsForm;
use crate::exports::menu::ExportMenu;
use crate::judges::suggestion::{SuggestionChoices, SuggestionForm};
use crate::ui::figures::ProgressBar;
use crate::ui::language::name_of;
use crate::ui::links::ManageLink;
use crate::ui::names::{rubric_title, trajectory_name};
use crate::ui::numbers::count;
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};
use crate::ui::trajectory::HiddenValue;

pub async fn show(visit: Visit, Id(id): Id<WorklistId>, Params(page): Params<Page>) -> Reply {
    // The review screen leads here when nothing is left.
    if visit.actor.is_guest() {
        return redirect(paths::home::HOME);
    }
    let status = visit.service.worklist(&visit.actor, id).await?;
    // Queues and rounds are numbered together.
    if status.worklist.kind == WorklistKind::Round {
        return redirect(&status.worklist.path());
    }
    let title = phrase!("{name}", "{name}", name = &status.worklist.name);
    let detail = WorklistDetail::load(&visit, status, page.number()).await?;
    Ok(visit.page(title, || view! { <WorklistPage detail /> }))
}

/// All that the page shows.
pub struct WorklistDetail {
    status: WorklistStatus,
    listed: ItemPage,
    page: u32,
    skips: Vec<Skip>,
    /// For a lead, of a queue.
    report: Option<QueueReport>,
    /// Whom a lead can make a reviewer, until a round is revealed.
    users: Option<Vec<User>>,
    suggestions: Option<SuggestionChoices>,
    is_archived: bool,
    /// For a lead: some of it is of a run that they cannot open.
    is_beyond_reach: bool,
}

impl WorklistDetail {
    pub async fn load(visit: &Visit, status: WorklistStatus, page: u32) -> Result<WorklistDetail> {
        let Visit { service, actor, .. } = visit;
        let id = status.worklist.id;
        let listed = service.items(actor, id, page).await?;
        let has_report = actor.has(Role::Lead) && status.worklist.kind == WorklistKind::Queue;
        let report = if has_report { Some(service.queue_report(actor, id).await?) } else { None };
        let is_beyond_reach = actor.has(Role::Lead) && service.reaches_only_part_of(actor, id).await?;
        let suggestions = if has_report && !is_beyond_reach {
            Some(SuggestionChoices::load(visit, id).await?)
        } else {
            None
        };
        let can_change = actor.has(Role::Lead) && !is_beyond_reach && status.worklist.revealed_at.is_none();
        let users = if can_change { Some(service.users(actor).await?) } else { None };
        let is_archived = service.is_archived(actor, &thing_of(&status)).await?;
        let skips = service.skips(actor, id).await?;
        Ok(WorklistDetail {
            status,
            listed,
            page,
            skips,
            report,
            users,
            suggestions,
            is_archived,
            is_beyond_reach,
        })
    }
}

fn thing_of(status: &WorklistStatus) -> Thing {
    Thing::new(thing_kind(status.worklist.kind), status.worklist.id)
}

fn is_blind_round(status: &WorklistStatus) -> bool {
    status.worklist.kind == WorklistKind::Round && status.worklist.revealed_at.is_none()
}

/// Only a round has a `reveal_button` and `results`.
#[component]
pub fn WorklistPage(
    detail: WorklistDetail,
    #[prop(optional)] reveal_button: Option<AnyView>,
    #[prop(optional)] results: Option<AnyView>,
) -> AnyView {
    let WorklistDetail {
        status,
        listed,
        page,
        skips,
        report,
        users,
        suggestions,
        is_archived,
        is_beyond_reach,
    } = detail;
    let (status, ItemPage { items, total, is_partial }) = (&status, listed);
    let can_take_out = report.is_some() && !is_beyond_reach;
    let reveal_button = reveal_button.filter(|_| !is_beyond_reach);
    let only_part = t!(
        "Part of this is from a run that is not open to you. These figures leave it out, and you cannot change the whole.",
        "其中一部分来自未对你开放的运行。以下数字不含该部分，你也不能更改其设置。"
    );
    let report = report.map(|report| {
        view! {
            <Obstacles status has_skips=!skips.is_empty() without_gold=&report.without_gold />
            <QueueFigures status report=&report />
        }
    });
    let partial_list = t!(
        "Trajectories that you have not been handed may be left out here, so that gold cannot be told from the rest.",
        "尚未分配给你的轨迹可能不在此列出，以免金标准被辨认出来。"
    );
    let address = |page| format!("{}?page={page}#trajectories", status.worklist.path());
    view! {
        <Heading status is_archived reveal_button />
        <Introduction status />
        {is_beyond_reach
            .then(|| {
                view! {
                    <p class="notice caution" role="status">
                        {only_part}
                    </p>
                }
            })}
        {status.has_unfinished_job.then(|| view! { <UnfinishedJobNotice /> })}
        {report}
        {users.map(|users| view! { <SettingsForm status users /> })}
        {suggestions.map(|choices| view! { <SuggestionForm choices /> })}
        {results}
        <h2>{t!("Reviewers", "评审员")}</h2>
        <ReviewerTable status />
        <Skips skips=&skips items=&items />
        <h2 id="trajectories">{t!("Trajectories", "轨迹")}</h2>
        {is_partial.then(|| view! { <p class="muted">{partial_list}</p> })}
        {(!is_partial || total > 0).then(|| view! { <ItemTable items worklist=status.worklist.id can_take_out /> })}
        <Pager page=page.into() pages=page_count(total) address />
    }
    .into_any()
}

#[component]
fn UnfinishedJobNotice() -> AnyView {
    let text = t!(
        "It has not been filled or updated to the end, so these counts are not final.",
        "填充或更新尚未完成，以下数字并非最终结果。"
    );
    let link = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        view! { <a href=paths::jobs::LIST>{t!("See Jobs", "查看后台作业")}</a> }
    });
    view! {
        <p class="notice caution" role="status">
            {text}
            " "
            {link}
        </p>
    }
    .into_any()
}

#[component]
fn Heading<'a>(status: &'a WorklistStatus, is_archived: bool, reveal_button: Option<AnyView>) -> AnyView {
    let is_blind = is_blind_round(status);
    let actions = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        let query = [("worklist", status.worklist.id)];
        view! {
            <ManageLink thing=thing_of(status) is_archived />
            {reveal_button.filter(|_| is_blind && !is_archived)}
            {(!is_blind).then(|| view! { <ExportMenu query /> })}
        }
    });
    view! {
        <div class="heading">
            <h1>{status.worklist.name.clone()} " " <span class="badge">{stage(status)}</span></h1>
            <div class="row">{actions} <NextButton status /></div>
        </div>
    }
    .into_any()
}

#[component]
fn Introduction<'a>(status: &'a WorklistStatus) -> AnyView {
    let worklist = &status.worklist;
    let hides = worklist.hides;
    let instructions = worklist.instructions.clone();
    let has_begun = status.own.is_some_and(|own| own.done > 0);
    let has_finished = has_begun && !status.awaits_actor() && worklist.revealed_at.is_none();
    let finished = t!("You have finished your part.", "你的部分已全部完成。");
    let blind = t!(
        "Nobody sees another's answers until a lead reveals the round.",
        "负责人揭晓之前，任何人都看不到他人的答案。"
    );
    view! {
        <p class="muted row">
            <span>{name_of(worklist.kind)}</span>
            <a href=paths::rubrics::VERSION.with(status.rubric.id)>{rubric_title(&status.rubric)}</a>
            <ProgressBar progress=status.progress />
            {hides.outcome.then(|| view! { <span class="badge">{t!("Outcome hidden", "隐藏结果")}</span> })}
            {hides.models.then(|| view! { <span class="badge">{t!("Model hidden", "隐藏模型")}</span> })}
            {hides.future.then(|| view! { <span class="badge">{t!("No hindsight", "不看后续")}</span> })}
        </p>
        {(!instructions.is_empty()).then(|| view! { <p class="lines">{instructions}</p> })}
        {has_finished
            .then(|| {
                view! {
                    <p class="notice" role="status">
                        {finished}
                    </p>
                }
            })}
        {is_blind_round(status).then(|| view! { <p class="muted">{blind}</p> })}
    }
    .into_any()
}

#[component]
fn ReviewerTable<'a>(status: &'a WorklistStatus) -> AnyView {
    let columns = [Column::Text(t!("Name", "用户名")), Column::Text(t!("Submitted", "已提交"))];
    let rows = status.reviewers.iter().map(|(user, progress)| {
        view! { <ReviewerRow status user progress=*progress /> }
    });
    let rows = rows.collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn ReviewerRow<'a>(status: &'a WorklistStatus, user: &'a User, progress: Option<Progress>) -> AnyView {
    let submitted = match progress {
        None => view! { <HiddenValue /> }.into_any(),
        Some(progress) if status.worklist.kind == WorklistKind::Round => {
            view! { <ProgressBar progress /> }.into_any()
        }
        Some(progress) => count(progress.done).into_any(),
    };
    let warning = (!user.active).then(|| {
        let text = if is_blind_round(status) {
            t!("Deactivated. Saving the round's settings takes them out", "已停用。保存轮次设置即可将其移出")
        } else {
            t!("Deactivated", "已停用")
        };
        view! {
            " "
            <span class="badge warning">{text}</span>
        }
    });
    view! {
        <tr>
            <td>{user.name.clone()} {warning}</td>
            <td>{submitted}</td>
        </tr>
    }
    .into_any()
}

/// A trajectory that is not among the `items` is called by its id.
#[component]
fn Skips<'a>(skips: &'a [Skip], items: &'a [WorklistItem]) -> AnyView {
    if skips.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("Trajectory", "轨迹")),
        Column::Text(t!("Skipped by", "跳过者")),
        Column::Text(t!("Why", "原因")),
    ];
    let rows = skips.iter().map(|skip| {
        let name = match items.iter().find(|item| item.trajectory.id == skip.trajectory) {
            Some(item) => trajectory_name(&item.trajectory),
            None => format!("#{}", skip.trajectory),
        };
        view! {
            <tr>
                <td>
                    <a href=review_path(skip.trajectory, None, "")>{name}</a>
                </td>
                <td>{skip.reviewer.clone()}</td>
                <td class="lines">{skip.reason.clone()}</td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! {
        <h2>{t!("Skipped", "已跳过")}</h2>
        <Table columns>{rows}</Table>
    }
    .into_any()
}
