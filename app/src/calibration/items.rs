//! The items behind a figure, with everyone's answers side by side.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::paths::review::review_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Topic, Worklist, WorklistId, phrase};
use stepmark_service::{Discussed, RoundResults};

use crate::review::verdict::{ComparedAnswers, Verdict};
use crate::ui::language::say;
use crate::ui::names::trajectory_name;
use crate::ui::pager::Pager;
use crate::ui::shell::Render;

const PER_PAGE: usize = 25;

/// With no measure, the disagreements.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ItemFilter {
    pub measure: Option<String>,
    /// The places of two levels that a pair of reviewers gave.
    pub level: Vec<usize>,
    /// People who must all have answered.
    pub rater: Vec<String>,
    pub page: Option<u32>,
}

impl ItemFilter {
    pub fn path(&self, results: &RoundResults) -> String {
        with_query(&paths::calibration::ITEMS.with(results.worklist.id), self)
    }
}

pub async fn show(visit: Visit, Id(id): Id<WorklistId>, Params(filter): Params<ItemFilter>) -> Reply {
    let results = visit.service.round_results(&visit.actor, id).await?;
    let all = results.items_behind(filter.measure.as_deref(), &filter.level, &filter.rater);
    let page = filter.page.unwrap_or(1).max(1);
    let on_page = all.chunks(PER_PAGE).nth(page as usize - 1).unwrap_or_default();
    let shown = visit.service.discussed(&visit.actor, &results, on_page).await?;
    let title = phrase!("{name}", "{name}", name = &results.worklist.name);
    Ok(visit.page(title, || view! { <ItemsPage results filter shown page total=all.len() /> }))
}

#[component]
fn ItemsPage(
    results: RoundResults,
    filter: ItemFilter,
    shown: Vec<Discussed>,
    page: u32,
    total: usize,
) -> AnyView {
    let worklist = &results.worklist;
    let measure = filter.measure.as_deref().and_then(|key| results.measure(key));
    let title = measure.map_or(t!("Disagreements", "分歧").to_owned(), |measure| say(&measure.name()));
    let levels = filter.level.iter().filter_map(|&level| measure?.levels.get(level)).map(say);
    let badges = levels.chain(filter.rater.clone()).map(|name| view! { <span class="badge">{name}</span> });
    let address = |page| ItemFilter { page: Some(page), ..filter.clone() }.path(&results);
    view! {
        <h1>
            <a href=worklist.results_path()>{worklist.name.clone()}</a>
            " · "
            {title}
        </h1>
        <h2 class="row">{tf!("Items: {n}", "条目：{n} 个", n = total)} {badges.collect_view()}</h2>
        {shown.iter().map(|discussed| view! { <ItemCard worklist discussed /> }).collect_view()}
        <Pager page=page.into() pages={total.div_ceil(PER_PAGE) as i64} address />
    }
    .into_any()
}

/// The step, as a link, and the question.
#[component]
pub fn QuestionLine<'a>(worklist: WorklistId, discussed: &'a Discussed) -> AnyView {
    let span = &discussed.item.question.span;
    let place = match discussed.record.story.step_of(span) {
        Some(step) => tf!("Step {step}", "第 {step} 步"),
        None => t!("Whole trajectory", "整条轨迹").to_owned(),
    };
    view! {
        <p>
            <a href=review_path(discussed.trajectory.id, Some(worklist), span)>{place}</a>
            " · "
            <b>{say(&discussed.criterion.question)}</b>
        </p>
    }
    .into_any()
}

#[component]
pub fn ItemCard<'a>(worklist: &'a Worklist, discussed: &'a Discussed) -> AnyView {
    let Discussed { trajectory, item, record, criterion, .. } = discussed;
    let gist = record.story.step_of(&item.question.span).map(|step| record.story.gist(step));
    let is_split = item.severity(criterion).is_some();
    let open = is_split.then(|| {
        let topic = Topic { trajectory: trajectory.id, question: item.question.clone() };
        let path = discussion_path(worklist.id, Some(&topic));
        view! {
            <a class="button controls" href=path>
                {t!("Open", "打开")}
            </a>
        }
    });
    view! {
        <section class="card disagreement">
            <div class="heading">
                <h3 class="clip">
                    {trajectory_name(trajectory)} " " <span class="muted">{trajectory.summary.task_text.clone()}</span>
                </h3>
                {open}
            </div>
            <QuestionLine worklist=worklist.id discussed />
            {gist.map(|gist| view! { <p class="gist">{gist}</p> })}
            <ComparedAnswers discussed />
            {is_split
                .then(|| {
                    view! { <Verdict discussed rubric_version=worklist.rubric_version worklist=Some(worklist.id) /> }
                })}
        </section>
    }
    .into_any()
}
