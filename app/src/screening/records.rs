//! How each rule has done.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, SortKey};
use stepmark_service::RuleRecord;

use crate::ui::numbers::{count, precision};

pub type Records = HashMap<String, RuleRecord>;

/// The cells that say how the rule with this key has done.
#[component]
pub fn RecordCells<'a>(rule: &'a str, records: &'a Records) -> AnyView {
    let RuleRecord { trajectories, votes } = records.get(rule).copied().unwrap_or_default();
    let flagged = Filter {
        flag: Some(rule.to_owned()),
        sort: Some(SortKey::Suspicion),
        desc: true,
        ..Filter::default()
    };
    view! {
        <td class="number">
            <a href=list_path(&flagged)>{count(trajectories)}</a>
        </td>
        <td class="nowrap">{precision(votes)}</td>
    }
    .into_any()
}
