//! What a run spends: tokens, money and time.

use leptos::prelude::*;
use stepmark_analysis::report::{Report, Spread};
use stepmark_model::numbers::measure;

use super::links::{FigureLinks, RatePanel};
use crate::runs::tiles::Panel;
use crate::ui::language::say;
use crate::ui::numbers::{count, duration};
use crate::ui::tables::Column;

/// Nothing if the records tell none of it.
#[component]
pub fn Spending<'a>(links: &'a FigureLinks, report: &'a Report) -> AnyView {
    let spreads =
        [("tokens", report.tokens), ("cost_usd", report.cost_usd), ("duration_ms", report.duration_ms)];
    let rows: Vec<_> = spreads
        .into_iter()
        .filter_map(|(key, spread)| spread.map(|spread| view! { <SpreadRow key spread /> }))
        .collect();
    if rows.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Blank,
        Column::Number(t!("Median", "中位数")),
        Column::Number(t!("95th percentile", "第 95 百分位")),
        Column::Number(t!("Total", "合计")),
        Column::Number(t!("Trajectories", "轨迹")),
    ];
    let bands = if report.cost_usd.is_some() {
        t!("Pass rate by cost", "按成本分档的通过率")
    } else {
        t!("Pass rate by tokens", "按 token 数分档的通过率")
    };
    let timeout = report.suggested_timeout_ms.map(|ms| {
        tf!(
            "Suggested timeout: {time}, which is 1.5 times the 95th percentile.",
            "建议的超时时间：{time}，即第 95 百分位的 1.5 倍。",
            time = duration(ms.ceil() as i64)
        )
    });
    view! {
        <h2>{t!("What it spends", "开销")}</h2>
        <div class="charts">
            <Panel title=t!("Per trajectory, from the record", "每条轨迹（来自记录）") columns rows />
            <RatePanel links title=bands groups=&report.by_cost />
        </div>
        {timeout.map(|text| view! { <p>{text}</p> })}
    }
    .into_any()
}

/// `key` is that of a [`measure`].
#[component]
fn SpreadRow(key: &'static str, spread: Spread) -> AnyView {
    let (name, format) = measure(key);
    view! {
        <tr>
            <td>{say(&name)}</td>
            <td class="number">{format(spread.median)}</td>
            <td class="number">{format(spread.p95)}</td>
            <td class="number">{format(spread.total)}</td>
            <td class="number">{count(spread.trajectories)}</td>
        </tr>
    }
    .into_any()
}
