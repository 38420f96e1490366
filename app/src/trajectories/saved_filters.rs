//! The reader's saved filters and the shared ones, above the trajectory list.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Role, UserId};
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
    let SavedFilter { name, filter, owner_id, owner, is_shared } = saved;
    let actor = expect_context::<Visit>().actor;
    let is_own = actor.person().is_ok_and(|reader| reader.id == owner_id);
    let is_current = filter == *shown;
    let by = (!is_own).then(|| format!(" · {owner}"));
    let sharing = (is_current && (is_own || actor.has(Role::Lead))).then(|| {
        let label = if is_shared {
            t!("Stop sharing", "取消共享")
        } else {
            t!("Share with everyone", "共享给所有人")
        };
        view! {
            <HiddenField name="owner" value=owner_id.to_string() />
            <button
                class="link"
                formaction=paths::trajectories::SHARE_FILTER
                name="shared"
                value=(!is_shared).to_string()
            >
                {label}
            </button>
        }
    });
    let remove = is_own.then(|| {
        view! {
            <button class="quiet" aria-label=tf!("Remove the filter {name}", "移除筛选 {name}")>
                "×"
            </button>
        }
    });
    view! {
        <form class="badge" method="post" action=paths::trajectories::FORGET_FILTER data-inline>
            <FilterField shown />
            <HiddenField name="name" value=name.clone() />
            <a href=list_path(&filter) aria-current=is_current.then_some("true")>
                {name.clone()}
                {by}
            </a>
            {sharing}
            {remove}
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
    owner: UserId,
    shared: bool,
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

pub async fn share(visit: Visit, Fields(named): Fields<Named>) -> Reply {
    let filter: Filter = parse_fields(named.filter.as_bytes())?;
    visit.service.share_filter(&visit.actor, named.owner, &named.name, named.shared).await?;
    redirect(&list_path(&filter))
}
