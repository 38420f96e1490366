//! What a run spends: tokens, money and time.

use leptos::prelude::*;
use stepmark_analysis::report::{Report, Spread};
use stepmark_http::Visit;
use stepmark_model::numbers::measure;
use stepmark_model::{Role, paths};

use super::links::{FigureLinks, RatePanel};
use crate::runs::tiles::Panel;
use crate::ui::fold::Fold;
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
    let title = if report.costs_estimated > 0 {
        t!("Per trajectory", "每条轨迹")
    } else {
        t!("Per trajectory, from the record", "每条轨迹（来自记录）")
    };
    let body = view! {
        <div class="charts">
            <Panel title columns rows />
            <RatePanel links title=bands groups=&report.by_cost />
        </div>
        <CostSources report />
        {timeout.map(|text| view! { <p>{text}</p> })}
    };
    let gist = t!("Tokens, money and time", "Token、费用和时间").to_owned();
    view! {
        <Fold title=t!("What it spends", "开销") gist>
            {body}
        </Fold>
    }
    .into_any()
}

/// Says which costs are worked out, and which are unknown.
#[component]
fn CostSources<'a>(report: &'a Report) -> AnyView {
    let [with_cost, with_tokens] =
        [report.cost_usd, report.tokens].map(|spread| spread.map_or(0, |spread| spread.trajectories));
    let estimated = (report.costs_estimated > 0).then(|| {
        tf!(
            "{n} of the {all} costs are not in the record, and are worked out from tokens and the price table. ",
            "{all} 个成本中有 {n} 个不在记录中，是按 token 数和价格表估算的。",
            n = count(report.costs_estimated),
            all = count(with_cost)
        )
    });
    let unknown = (with_tokens > with_cost).then(|| {
        t!(
            "Where a model has no price, the cost is unknown and is left out. ",
            "模型没有价格时，成本未知，不计入统计。"
        )
    });
    if estimated.is_none() && unknown.is_none() {
        return ().into_any();
    }
    let link = expect_context::<Visit>()
        .actor
        .has(Role::Lead)
        .then(|| view! { <a href=paths::prices::LIST>{t!("Prices", "价格表")}</a> });
    view! { <p class="muted">{estimated} {unknown} {link}</p> }.into_any()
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
