//! How each rule has done.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, SortKey};
use stepmark_service::RuleRecord;

use crate::ui::numbers::{count, precision};
use crate::ui::tables::Column;

pub type Records = HashMap<String, RuleRecord>;

fn has_votes(records: &Records) -> bool {
    records.values().any(|record| record.votes.total > 0)
}

/// Over [`RecordCells`].
pub fn record_columns(records: &Records) -> impl Iterator<Item = Column> {
    let precision = has_votes(records).then_some(Column::Text(t!("Precision", "精确率")));
    [Column::Number(t!("Trajectories", "轨迹"))].into_iter().chain(precision)
}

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
        {has_votes(records).then(|| view! { <td class="nowrap">{precision(votes)}</td> })}
    }
    .into_any()
}
