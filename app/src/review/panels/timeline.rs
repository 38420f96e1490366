//! A waterfall of the spans' times. Each page has a scale of its own, or short spans would vanish in a long trace.

use std::ops::Range;

use leptos::prelude::*;
use stepmark_analysis::reading::timeline::{Bar, bars, window};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Keyed, opening, paths};
use stepmark_service::Record;

use super::PanelQuery;
use crate::review::outline::icon;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, duration};
use crate::ui::shell::Render;

const PAGE: usize = 250;
const SLOWEST: usize = 5;
const MAX_INDENT: u32 = 8;

fn time(nanoseconds: i64) -> String {
    duration(nanoseconds / 1_000_000)
}

pub async fn show(visit: Visit, Id(id): Id, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let (selected, all) = (query.node(&record)?, bars(&record.story));
    Ok(visit.fragment(|| {
        let focus = all.partition_point(|bar| bar.node < selected);
        let (shown, pages) = query.page(&paths::review::TIMELINE.with(id), &all, PAGE, focus);
        let whole = 0..all.iter().map(|bar| bar.time.end).max().unwrap_or(1);
        let slowest = pages.is_some().then(|| {
            let mut own: Vec<Bar> = all.iter().filter(|bar| !bar.is_wrapper && !bar.time.is_empty()).cloned().collect();
            own.sort_by_key(|bar| bar.time.start - bar.time.end);
            own.truncate(SLOWEST);
            view! { <h3>{t!("Slowest", "最慢")}</h3> {waterfall(&record, &own, &whole, selected)} <h3>{t!("All spans", "全部 span")}</h3> }
        });
        let scale = if pages.is_some() { window(shown) } else { whole.clone() };
        let untimed = record.story.nodes.len() - all.len();
        view! {
            <h2>{t!("Timeline", "时间线")}</h2>
            <p class="muted">
                {tf!(
                    "Spans with times: {n}, over {total}. Without times, and not drawn: {untimed}.",
                    "有时间的 span：{n} 个，共 {total}。没有时间、未绘出的：{untimed} 个。",
                    n = count(all.len()), total = time(whole.end), untimed = count(untimed)
                )}
            </p>
            {slowest}
            {pages}
            {waterfall(&record, shown, &scale, selected)}
        }
    }))
}

fn waterfall(record: &Record, bars: &[Bar], scale: &Range<i64>, selected: usize) -> AnyView {
    let length = scale.end - scale.start;
    let share = |at: i64| (100.0 * (at - scale.start) as f64 / length.max(1) as f64).clamp(0.0, 100.0);
    let top = bars.iter().map(|bar| record.story.nodes[bar.node].depth).min().unwrap_or(0);
    let row = |bar: &Bar| {
        let node = &record.story.nodes[bar.node];
        let span = &node.span;
        let name = match node.step.filter(|_| node.opens_step && span.name.is_empty()) {
            Some(step) => record.story.gist(step),
            None => span.name.clone(),
        };
        let name = if name.is_empty() { name_of(span.kind).to_owned() } else { opening(&name, 80) };
        let (from, to, depth) =
            (share(bar.time.start), share(bar.time.end), (node.depth - top).min(MAX_INDENT));
        let title = format!("{name} · +{}", time(bar.time.start));
        view! {
            <a
                class=format!("lane plane-{}", span.kind.plane().key())
                class:failed=span.failed
                class:wrapper={node.folded || bar.is_wrapper}
                aria-current=(bar.node == selected).then_some("true")
                data-goes-to=span.id.clone()
                href=step_path(record.about.id, &span.id)
                title=title
                style=format!("--from:{from:.2}%;--to:{to:.2}%;--depth:{depth}")
            >
                <span class="step-number">{node.step.filter(|_| node.opens_step)}</span>
                <span class="name">
                    <i class=icon(span.kind)></i>
                    <span class="clip">{name}</span>
                    {span.failed.then(|| view! { <i class="icon failed" role="img" aria-label=t!("Error", "错误")></i> })}
                </span>
                <span class="track"></span>
                <span class="took">{span.duration.map(time)}</span>
            </a>
        }
    };
    let ticks = (0..=4).map(|quarter| view! { <span>{time(scale.start + length / 4 * quarter)}</span> });
    view! { <div class="waterfall"><div class="axis"><div>{ticks.collect_view()}</div></div>{bars.iter().map(row).collect_view()}</div> }.into_any()
}
