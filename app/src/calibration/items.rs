//! The items behind a figure, with everyone's answers side by side.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::paths::review::review_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Topic, Worklist, phrase};
use stepmark_service::{Discussed, RoundResults};

use crate::review::verdict::{self, answers};
use crate::ui::language::say;
use crate::ui::names::trajectory_name;
use crate::ui::shell::Render;
use crate::ui::widgets::pager;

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

pub async fn show(visit: Visit, Id(id): Id, Params(filter): Params<ItemFilter>) -> Reply {
    let results = visit.service.round_results(&visit.actor, id).await?;
    let all = results.items_behind(filter.measure.as_deref(), &filter.level, &filter.rater);
    let page = filter.page.unwrap_or(1).max(1);
    let shown = visit
        .service
        .discussed(&visit.actor, &results, all.chunks(PER_PAGE).nth(page as usize - 1).unwrap_or_default())
        .await?;
    let list = &results.worklist;
    Ok(visit.page(phrase!("{name}", "{name}", name = &list.name), || {
        let measure = filter.measure.as_deref().and_then(|key| results.measure(key));
        let levels = filter.level.iter().filter_map(|&level| measure?.levels.get(level)).map(say);
        let title = measure.map_or(t!("Disagreements", "分歧").to_owned(), |measure| say(&measure.name()));
        view! {
            <h1><a href=list.results_path()>{list.name.clone()}</a> " · " {title}</h1>
            <h2 class="row">
                {tf!("Items: {n}", "条目：{n} 个", n = all.len())}
                {levels.chain(filter.rater.clone()).map(|name| view! { <span class="badge">{name}</span> }).collect_view()}
            </h2>
            {shown.iter().map(|each| card(&visit, list, each)).collect_view()}
            {pager(page.into(), all.len().div_ceil(PER_PAGE) as i64, |page| ItemFilter { page: Some(page), ..filter.clone() }.path(&results))}
        }
    }))
}

/// The step, as a link, and the question.
pub fn question(worklist: i64, each: &Discussed) -> AnyView {
    let span = &each.item.question.span;
    let place =
        each.record.story.step_of(span).map_or(t!("Whole trajectory", "整条轨迹").to_owned(), |step| {
            tf!("Step {step}", "第 {step} 步")
        });
    view! { <p><a href=review_path(each.trajectory.id, Some(worklist), span)>{place}</a> " · " <b>{say(&each.criterion.question)}</b></p> }.into_any()
}

pub fn card(visit: &Visit, list: &Worklist, each: &Discussed) -> AnyView {
    let worklist = list.id;
    let Discussed { trajectory, item, record, criterion, .. } = each;
    let gist = record
        .story
        .step_of(&item.question.span)
        .map(|step| view! { <p class="gist">{record.story.gist(step)}</p> });
    let topic = Topic { trajectory: trajectory.id, question: item.question.clone() };
    let is_split = item.severity(criterion).is_some();
    view! {
        <section class="card disagreement">
            <div class="heading">
                <h3 class="clip">{trajectory_name(trajectory)} " " <span class="muted">{trajectory.summary.task_text.clone()}</span></h3>
                {is_split.then(|| view! { <a class="button controls" href=discussion_path(worklist, Some(&topic))>{t!("Open", "打开")}</a> })}
            </div>
            {question(worklist, each)} {gist} {answers(each)}
            {is_split.then(|| verdict::view(visit, list.rubric_version, Some(worklist), each))}
        </section>
    }
    .into_any()
}
