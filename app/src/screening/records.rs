//! How each rule has done.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, SortKey};
use stepmark_service::RuleRecord;

use crate::ui::numbers::{count, precision};

pub type Records = HashMap<String, RuleRecord>;

/// The cells that say how a rule has done.
pub fn record_cells(key: &str, records: &Records) -> AnyView {
    let RuleRecord { trajectories, votes } = records.get(key).copied().unwrap_or_default();
    let link = list_path(&Filter {
        flag: Some(key.to_owned()),
        sort: Some(SortKey::Suspicion),
        desc: true,
        ..Filter::default()
    });
    view! { <td class="number"><a href=link>{count(trajectories)}</a></td><td class="nowrap">{precision(votes)}</td> }.into_any()
}
