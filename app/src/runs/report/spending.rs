//! What a run spends: calls, tokens, money and time.

use leptos::prelude::*;
use stepmark_analysis::report::{Report, Spread, ToolErrors};
use stepmark_model::numbers::measure;

use super::links::FigureLinks;
use crate::runs::tiles::panel;
use crate::ui::language::say;
use crate::ui::numbers::{count, duration, fraction};
use crate::ui::widgets::bar;

pub(super) fn tools(links: &FigureLinks, tools: &[ToolErrors]) -> Option<AnyView> {
    let row = |tool: &ToolErrors| {
        view! {
            <tr>
                <td class="name mono">{tool.tool.clone()}</td>
                <td class="nowrap">{bar(tool.errors as f64 / tool.calls as f64)}{fraction(tool.errors, tool.calls)}</td>
                <td class="number">{links.link(&tool.count)}</td>
            </tr>
        }
        .into_any()
    };
    let headings =
        [t!("Tool", "工具"), t!("Calls that failed", "失败的调用"), t!("#In trajectories", "#涉及轨迹")];
    panel(
        t!("Errors by tool, from the record", "各工具的错误（来自记录）").to_owned(),
        &headings,
        tools.iter().map(row).collect(),
    )
}

pub(super) fn view(links: &FigureLinks, report: &Report) -> Option<AnyView> {
    let row = |(key, spread): (&str, Option<Spread>)| {
        let ((name, show), Spread { trajectories, total, median, p95 }) = (measure(key), spread?);
        let cells = [show(median), show(p95), show(total), count(trajectories)]
            .map(|cell| view! { <td class="number">{cell}</td> });
        Some(view! { <tr><td>{say(&name)}</td>{cells.collect_view()}</tr> }.into_any())
    };
    let rows =
        [("tokens", report.tokens), ("cost_usd", report.cost_usd), ("duration_ms", report.duration_ms)]
            .into_iter()
            .filter_map(row)
            .collect();
    let headings = [
        "",
        t!("#Median", "#中位数"),
        t!("#95th percentile", "#第 95 百分位"),
        t!("#Total", "#合计"),
        t!("#Trajectories", "#轨迹"),
    ];
    let spreads =
        panel(t!("Per trajectory, from the record", "每条轨迹（来自记录）").to_owned(), &headings, rows)?;
    let bands = if report.cost_usd.is_some() {
        t!("Pass rate by cost", "按成本分档的通过率")
    } else {
        t!("Pass rate by tokens", "按 token 数分档的通过率")
    };
    let timeout = report.suggested_timeout_ms.map(|ms| {
        view! { <p>{tf!("Suggested timeout: {time}, which is 1.5 times the 95th percentile.", "建议的超时时间：{time}，即第 95 百分位的 1.5 倍。", time = duration(ms.ceil() as i64))}</p> }
    });
    Some(view! { <h2>{t!("What it spends", "开销")}</h2> <div class="charts">{spreads}{links.rates(bands, &report.by_cost)}</div> {timeout} }.into_any())
}
