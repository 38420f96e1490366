//! Setting up a queue or a round.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::{
    Filter, Keyed, Overlap, Result, Role, RubricVersion, User, UserId, WorklistKind, paths, phrase,
};
use stepmark_service::{PAGE_SIZE, WorklistItem};

use super::advice::{HowToStart, RoundSizeNotice, SuggestionForm};
use super::draw::{HowManyFields, KeepsFillingField, SeedField, WhatForm};
use super::fields::{
    DecisionPointFields, HidingFields, RubricField, TargetFields, WorklistFields, WorkloadFields,
};
use super::items::ItemTable;
use crate::trajectories::draw_link::{draw_path, first_look_path};
use crate::trajectories::selection::{ArrivingNotice, Selection, SelectionFields};
use crate::ui::fields::{GuestTextField, HiddenField, ReviewerChoices};
use crate::ui::fold::Fold;
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

/// How the form starts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormQuery {
    /// Whether to draw from the selection's filter, and not take all of it.
    #[serde(skip)]
    draws: bool,
    /// Fills it in for the reader to read with the open reading rubric.
    first_look: bool,
    /// How many trajectories to suggest for a round, and from which run.
    pub size: Option<usize>,
    pub run: Option<String>,
}

/// With nothing ticked, the query is the filter to draw from.
pub async fn show_for_queue(
    visit: Visit,
    Params(selection): Params<Selection>,
    Params(filter): Params<Filter>,
    Params(mut form): Params<FormQuery>,
) -> Reply {
    form.draws = selection.is_empty();
    let selection = if selection.is_empty() { Selection::all_of(&filter.conditions()) } else { selection };
    show_form(visit, WorklistKind::Queue, selection, form).await
}

/// What the form offers, and starts with.
struct Offer {
    users: Vec<User>,
    reviewers: Vec<UserId>,
    rubrics: Vec<RubricVersion>,
    rubric: RubricVersion,
    /// Another for each queue, or a second one would draw what the first did.
    seed: i64,
}

impl Offer {
    async fn load(Visit { service, actor, .. }: &Visit, first_look: bool) -> Result<Offer> {
        let users = service.users(actor).await?;
        let is_alone = users.iter().filter(|user| user.active).count() == 1;
        let open_reading = if first_look { service.open_reading_rubric(actor).await? } else { None };
        let newest = service.worklists(actor).await?.iter().map(|status| status.worklist.id.0).max();
        Ok(Offer {
            seed: newest.unwrap_or_default() + 1,
            reviewers: if first_look || is_alone { vec![actor.person()?.id] } else { Vec::new() },
            users,
            rubrics: service.offered_rubrics(actor).await?,
            rubric: open_reading.unwrap_or(service.default_rubric(actor).await?),
        })
    }
}

pub async fn show_form(visit: Visit, kind: WorklistKind, selection: Selection, form: FormQuery) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let ids = selection.ids_to_queue(&visit).await?;
    let left_out = selection.ids(&visit).await?.len().saturating_sub(ids.len());
    let filter = selection.filter()?;
    let shown = if form.draws { 0 } else { ids.len().min(PAGE_SIZE as usize) };
    let items = service.preview_items(actor, &ids[..shown]).await?;
    service.note_matches(actor, &filter, &ids[..shown]).await?;
    let offer = Offer::load(&visit, form.first_look).await?;
    let runs = service.facets(actor).await?.runs;
    let is_round = kind == WorklistKind::Round;
    let tasks = if is_round { Some(service.count_tasks(actor, &ids).await?) } else { None };
    let title = if is_round {
        phrase!("New calibration round", "新建校准轮次")
    } else {
        phrase!("New queue", "新建队列")
    };
    Ok(visit.page(title.clone(), || {
        let FormQuery { draws, size, run, first_look } = form;
        let total = ids.len();
        let what = draws.then(|| {
            let path = if first_look { first_look_path(&filter) } else { draw_path(&filter) };
            let query = path.split_once('?').unwrap_or_default().1.to_owned();
            view! { <WhatForm filter=&filter query runs=runs.clone() total /> }
        });
        let body = if total == 0 && !draws {
            view! { <HowToStart title=t!("No trajectories chosen", "尚未选择轨迹") /> }.into_any()
        } else {
            view! {
                {tasks.map(|tasks| view! { <RoundSizeNotice tasks /> })}
                <div class="stack new-queue">{what} <NewWorklistForm kind selection offer draws /></div>
                {(!draws).then(|| view! { <ChosenTrajectories items total /> })}
            }
            .into_any()
        };
        view! {
            <h1>{say(&title)}</h1>
            {size.map(|size| view! { <SuggestionForm size run runs /> })}
            <ArrivingNotice left_out />
            {body}
        }
    }))
}

pub async fn create(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: WorklistFields = parse_fields(&body)?;
    let selection: Selection = parse_fields(&body)?;
    let new = form.into_worklist(selection.filter()?, selection.ids_to_queue(&visit).await?, visit.lang)?;
    let kind = new.kind;
    let id = visit.service.create_worklist(&visit.actor, new).await?;
    redirect(&kind.path_of(id))
}

#[component]
fn NewWorklistForm(kind: WorklistKind, selection: Selection, offer: Offer, draws: bool) -> AnyView {
    let is_queue = kind == WorklistKind::Queue;
    let Offer { users, reviewers, rubrics, rubric, seed } = offer;
    let gist = if is_queue {
        tf!(
            "Rubric: {title}. Also its name, overlap, gold and what to hide",
            "评分标准：{title}。另有名称、重复评审、金标准和隐藏内容",
            title = rubric_title(&rubric)
        )
    } else {
        tf!("Targets, instructions and what to hide", "目标、说明和隐藏内容")
    };
    let naming = view! {
        <div class="row">
            <label class="grow">
                {t!("Name", "名称")} <input name="name" required=!is_queue maxlength="200" autofocus=!is_queue />
            </label>
            <RubricField rubrics chosen=Some(rubric.id) draws />
        </div>
    };
    let (shown, folded) = if is_queue { (None, Some(naming)) } else { (Some(naming), None) };
    view! {
        <form class="card stack" method="post" action=paths::queues::CREATE data-inline>
            <HiddenField name="kind" value=kind.key() />
            <SelectionFields selection=&selection />
            {shown}
            {draws.then(|| view! { <HowManyFields /> })}
            <h2>{t!("Who?", "由谁评审？")}</h2>
            <ReviewerChoices users=users.clone() chosen=reviewers />
            <GuestTextField users=&users redacts=true />
            <Fold title=t!("More options", "更多选项") gist>
                {folded}
                <div class="row end">
                    {is_queue.then(|| view! { <WorkloadFields overlap=Overlap::each(1) gold_share=0.0 /> })}
                    <TargetFields />
                    {draws
                        .then(|| {
                            view! {
                                <SeedField seed />
                                <KeepsFillingField checked=false />
                            }
                        })}
                </div>
                <label>
                    {t!("Instructions for reviewers (optional)", "给评审员的说明（可选）")}
                    <textarea name="instructions" rows="2"></textarea>
                </label>
                <DecisionPointFields />
                <HidingFields kind />
            </Fold>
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
