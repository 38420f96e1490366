//! The trajectories chosen in the list, and tagging them.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::with_query;
use stepmark_model::{Error, Filter, TrajectoryId, paths};
use stepmark_service::Listing;

use crate::ui::fields::HiddenField;
use crate::ui::numbers::count;

/// The ticked rows or, with `all`, everything that the filter matches.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    id: Vec<TrajectoryId>,
    all: bool,
    filter: String,
    tag: String,
    on: bool,
    back: String,
}

impl Selection {
    pub fn of(id: Vec<TrajectoryId>) -> Selection {
        Selection { id, ..Selection::default() }
    }

    pub fn all_of(filter: &Filter) -> Selection {
        let filter = with_query("", filter).trim_start_matches('?').to_owned();
        Selection { all: true, filter, ..Selection::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.id.is_empty() && !self.all
    }

    pub fn filter(&self) -> Result<Filter, Error> {
        parse_fields(self.filter.as_bytes())
    }

    pub async fn ids(&self, visit: &Visit) -> Result<Vec<TrajectoryId>, Error> {
        if !self.all {
            return Ok(self.id.clone());
        }
        visit.service.matching_ids(&visit.actor, &self.filter()?).await
    }

    /// One that is still arriving is queued only if it was ticked itself.
    pub async fn ids_to_queue(&self, visit: &Visit) -> Result<Vec<TrajectoryId>, Error> {
        if !self.all {
            return Ok(self.id.clone());
        }
        visit.service.matches_to_queue(&visit.actor, &self.filter()?).await
    }
}

/// For what [`Selection::ids_to_queue`] leaves out.
#[component]
pub fn ArrivingNotice(left_out: usize) -> AnyView {
    let text =
        tf!("Still arriving, and left out: {n}.", "另有 {n} 条仍在接收中，不在其列。", n = count(left_out));
    (left_out > 0).then(|| view! { <p class="notice">{text}</p> }).into_any()
}

pub async fn tag(visit: Visit, Fields(selection): Fields<Selection>) -> Reply {
    let ids = selection.ids(&visit).await?;
    if selection.on {
        visit.service.add_tag(&visit.actor, &ids, &selection.tag).await?;
    } else {
        visit.service.remove_tag(&visit.actor, &ids, &selection.tag).await?;
    }
    redirect(&selection.back)
}

/// Passes a selection on through another form.
#[component]
pub fn SelectionFields<'a>(selection: &'a Selection) -> AnyView {
    let ids = selection.id.iter().map(|id| view! { <HiddenField name="id" value=id.to_string() /> });
    view! {
        {ids.collect_view()}
        <HiddenField name="all" value=selection.all.to_string() />
        <HiddenField name="filter" value=selection.filter.clone() />
    }
    .into_any()
}

/// What can be done with the ticked rows.
#[component]
pub fn SelectionBar<'a>(listing: &'a Listing, is_lead: bool) -> AnyView {
    let total = count(listing.total);
    let all_pages = (listing.pages > 1).then(|| {
        view! {
            <label class="check">
                <input type="checkbox" name="all" value="true" />
                {tf!("All {total} that match", "全部 {total} 条匹配项")}
            </label>
        }
    });
    let tag_label = t!("Tag to add or remove", "要添加或移除的标签");
    let pair_hint = t!("Tick exactly two", "请恰好勾选两条");
    view! {
        <div class="selected row">
            <strong>
                <span data-selected-count data-total=total></span>
                " "
                {t!("selected", "条已选")}
            </strong>
            {all_pages}
            <input class="medium" name="tag" placeholder=t!("Tag", "标签") aria-label=tag_label />
            <button name="on" value="true">
                {t!("Add tag", "添加标签")}
            </button>
            <button name="on" value="false">
                {t!("Remove tag", "移除标签")}
            </button>
            <button formaction=paths::review::SIDE_BY_SIDE formmethod="get" data-ticks="2" title=pair_hint>
                {t!("Side by side", "并排对比")}
            </button>
            {is_lead.then(|| view! { <WorklistButtons /> })}
        </div>
    }
    .into_any()
}

#[component]
fn WorklistButtons() -> AnyView {
    view! {
        <button formaction=paths::queues::NEW formmethod="get">
            {t!("New queue", "新建队列")}
        </button>
        <button formaction=paths::queues::ADD formmethod="get">
            {t!("Add to a queue", "加入队列")}
        </button>
        <button formaction=paths::calibration::NEW_ROUND formmethod="get">
            {t!("New calibration round", "新建校准轮次")}
        </button>
    }
    .into_any()
}
