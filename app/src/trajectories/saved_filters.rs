//! The reader's saved filters, above the trajectory list.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, parse_fields, redirect};
use stepmark_model::Filter;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_service::SavedFilter;

use crate::ui::fields::HiddenField;

/// `shown` is the list's filter, without its page.
#[component]
pub fn SavedFilters<'a>(saved: Vec<SavedFilter>, shown: &'a Filter) -> AnyView {
    let is_new = *shown != Filter::default() && saved.iter().all(|saved| saved.filter != *shown);
    if saved.is_empty() && !is_new {
        return ().into_any();
    }
    view! {
        <div class="row saved-filters" role="group" aria-label=t!("Saved filters", "已保存的筛选")>
            {saved.into_iter().map(|saved| view! { <SavedFilterBadge saved shown /> }).collect_view()}
            {is_new.then(|| view! { <SaveForm shown /> })}
        </div>
    }
    .into_any()
}

#[component]
fn SavedFilterBadge<'a>(saved: SavedFilter, shown: &'a Filter) -> AnyView {
    let SavedFilter { name, filter } = saved;
    let remove = tf!("Remove the filter {name}", "移除筛选 {name}");
    view! {
        <form class="badge" method="post" action=paths::trajectories::FORGET_FILTER data-inline>
            <FilterField shown />
            <a href=list_path(&filter) aria-current=(filter == *shown).then_some("true")>
                {name.clone()}
            </a>
            <button class="quiet" name="name" value=name.clone() aria-label=remove>
                "×"
            </button>
        </form>
    }
    .into_any()
}

#[component]
fn SaveForm<'a>(shown: &'a Filter) -> AnyView {
    let label = t!("Name this filter", "为此筛选命名");
    view! {
        <form class="row" method="post" action=paths::trajectories::SAVE_FILTER data-inline>
            <FilterField shown />
            <input class="medium" name="name" required placeholder=label aria-label=label />
            <button>{t!("Save filter", "保存筛选")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn FilterField<'a>(shown: &'a Filter) -> AnyView {
    let query = with_query("", shown).trim_start_matches('?').to_owned();
    view! { <HiddenField name="filter" value=query /> }.into_any()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    name: String,
    /// The list's filter, as a query.
    filter: String,
}

pub async fn save(visit: Visit, Fields(named): Fields<Named>) -> Reply {
    let filter: Filter = parse_fields(named.filter.as_bytes())?;
    visit.service.save_filter(&visit.actor, &named.name, filter.clone()).await?;
    redirect(&list_path(&filter))
}

pub async fn forget(visit: Visit, Fields(named): Fields<Named>) -> Reply {
    let filter: Filter = parse_fields(named.filter.as_bytes())?;
    visit.service.forget_filter(&visit.actor, &named.name).await?;
    redirect(&list_path(&filter))
}
