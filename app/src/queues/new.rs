//! Setting up a queue or a round.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::{Keyed, Overlap, RubricVersion, User, WorklistKind, paths, phrase};
use stepmark_service::{PAGE_SIZE, WorklistItem};

use super::advice::{HowToStart, RoundSizeNotice, SuggestionForm};
use super::fields::{
    DecisionPointFields, DrawFields, HidingFields, RubricField, TargetFields, WorklistFields, WorkloadFields,
};
use super::items::ItemTable;
use crate::trajectories::selection::Selection;
use crate::trajectories::selection::SelectionFields;
use crate::ui::fields::{HiddenField, ReviewerChoices};
use crate::ui::language::say;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

pub async fn show_for_queue(
    visit: Visit,
    Params(selection): Params<Selection>,
    Params(form): Params<WorklistFields>,
) -> Reply {
    show_form(visit, WorklistKind::Queue, selection, form).await
}

pub async fn show_form(
    visit: Visit,
    kind: WorklistKind,
    selection: Selection,
    form: WorklistFields,
) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let ids = selection.ids(&visit).await?;
    let filter = selection.filter()?;
    let shown = if form.draw { 0 } else { ids.len().min(PAGE_SIZE as usize) };
    let items = service.preview_items(actor, &ids[..shown]).await?;
    let users = service.users(actor).await?;
    let rubrics = service.offered_rubrics(actor).await?;
    let runs = service.facets(actor).await?.runs;
    let is_round = kind == WorklistKind::Round;
    let tasks = if is_round { Some(service.count_tasks(actor, &ids).await?) } else { None };
    let title = if is_round {
        phrase!("New calibration round", "新建校准轮次")
    } else {
        phrase!("New queue", "新建队列")
    };
    Ok(visit.page(title.clone(), || {
        let WorklistFields { draw: draws, top_share: top_percent, size, run, .. } = form;
        let total = ids.len();
        let body = if total == 0 && !draws {
            view! { <HowToStart title=t!("No trajectories chosen", "尚未选择轨迹") /> }.into_any()
        } else {
            view! {
                {tasks.map(|tasks| view! { <RoundSizeNotice tasks /> })}
                <NewWorklistForm kind selection rubrics users draws>
                    {draws.then(|| view! { <DrawFields filter total top_percent /> })}
                </NewWorklistForm>
                {(!draws).then(|| view! { <ChosenTrajectories items total /> })}
            }
            .into_any()
        };
        view! {
            <h1>{say(&title)}</h1>
            {size.map(|size| view! { <SuggestionForm size run runs /> })}
            {body}
        }
    }))
}

pub async fn create(visit: Visit, body: Bytes) -> Reply {
    let form: WorklistFields = parse_fields(&body)?;
    let selection: Selection = parse_fields(&body)?;
    let new = form.into_worklist(selection.filter()?, selection.ids(&visit).await?);
    let kind = new.kind;
    let id = visit.service.create_worklist(&visit.actor, new).await?;
    redirect(&kind.path_of(id))
}

/// Its children are the fields of the draw, if it `draws`.
#[component]
fn NewWorklistForm(
    kind: WorklistKind,
    selection: Selection,
    rubrics: Vec<RubricVersion>,
    users: Vec<User>,
    draws: bool,
    children: Children,
) -> AnyView {
    let is_queue = kind == WorklistKind::Queue;
    view! {
        <form class="card stack" method="post" action=paths::queues::CREATE data-inline>
            <HiddenField name="kind" value=kind.key() />
            <SelectionFields selection=&selection />
            <div class="row">
                <label class="grow">
                    {t!("Name", "名称")} <input name="name" required maxlength="200" autofocus />
                </label>
                <RubricField rubrics draws />
                {is_queue.then(|| view! { <WorkloadFields overlap=Overlap::each(1) gold_share=0.0 /> })}
                <TargetFields />
            </div>
            {children()}
            <label>
                {t!("Instructions for reviewers (optional)", "给评审员的说明（可选）")}
                <textarea name="instructions" rows="2"></textarea>
            </label>
            <ReviewerChoices users />
            <DecisionPointFields />
            <HidingFields kind />
            <div>
                <button class="primary">{t!("Create", "创建")}</button>
            </div>
        </form>
    }
    .into_any()
}

/// `items` are the first of the `total`.
#[component]
fn ChosenTrajectories(items: Vec<WorklistItem>, total: usize) -> AnyView {
    let title = tf!("Trajectories: {n}", "轨迹：{n} 条", n = count(total));
    let cut =
        (total > items.len()).then(|| tf!("The first {n} are shown.", "仅显示前 {n} 条。", n = items.len()));
    view! {
        <h2>{title} " " <span class="muted">{cut}</span></h2>
        <ItemTable items />
    }
    .into_any()
}
