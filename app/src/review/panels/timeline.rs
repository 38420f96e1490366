//! A waterfall of the spans' times. Each page has a scale of its own, or short spans would vanish in a long trace.

use std::cmp::Reverse;
use std::ops::Range;

use leptos::prelude::*;
use stepmark_analysis::reading::timeline::{Bar, bars, window};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Keyed, TrajectoryId, opening, paths};
use stepmark_service::Record;

use super::paging::{PageLinks, PanelQuery};
use crate::review::icons::{FailedIcon, KindIcon};
use crate::ui::language::name_of;
use crate::ui::numbers::{count, duration};
use crate::ui::shell::Render;

const PAGE: usize = 250;
const SLOWEST: usize = 5;
const MAX_INDENT: u32 = 8;

fn time(nanoseconds: i64) -> String {
    duration(nanoseconds / 1_000_000)
}

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let selected = query.node(&record)?;
    Ok(visit.fragment(|| view! { <TimelinePanel record=&record query selected /> }))
}

#[component]
fn TimelinePanel<'a>(record: &'a Record, query: PanelQuery, selected: usize) -> AnyView {
    let all = bars(&record.story);
    let page = query.page(&all, PAGE, all.partition_point(|bar| bar.node < selected));
    let is_paged = page.pages > 1;
    let whole = 0..all.iter().map(|bar| bar.time.end).max().unwrap_or(1);
    let summary = tf!(
        "Spans with times: {n}, over {total}. Without times, and not drawn: {untimed}.",
        "有时间的 span：{n} 个，共 {total}。没有时间、未绘出的：{untimed} 个。",
        n = count(all.len()),
        total = time(whole.end),
        untimed = count(record.story.nodes.len() - all.len())
    );
    let slowest = is_paged.then(|| {
        let bars = slowest(&all);
        view! {
            <h3>{t!("Slowest", "最慢")}</h3>
            <Waterfall record bars=&bars scale=&whole selected />
            <h3>{t!("All spans", "全部 span")}</h3>
        }
    });
    let scale = if is_paged { window(page.items) } else { whole };
    let path = paths::review::TIMELINE.with(record.about.id);
    view! {
        <h2>{t!("Timeline", "时间线")}</h2>
        <p class="muted">{summary}</p>
        {slowest}
        <PageLinks path query page=page.number pages=page.pages />
        <Waterfall record bars=page.items scale=&scale selected />
    }
    .into_any()
}

fn slowest(all: &[Bar]) -> Vec<Bar> {
    let mut bars: Vec<Bar> =
        all.iter().filter(|bar| !bar.is_wrapper && !bar.time.is_empty()).cloned().collect();
    bars.sort_by_key(|bar| Reverse(bar.time.end - bar.time.start));
    bars.truncate(SLOWEST);
    bars
}

#[component]
fn Waterfall<'a>(record: &'a Record, bars: &'a [Bar], scale: &'a Range<i64>, selected: usize) -> AnyView {
    let depth_of = |bar: &Bar| record.story.nodes[bar.node].depth;
    let top = bars.iter().map(depth_of).min().unwrap_or(0);
    let lanes = bars.iter().map(|bar| {
        let indent = (depth_of(bar) - top).min(MAX_INDENT);
        view! { <Lane record bar scale indent is_selected={bar.node == selected} /> }
    });
    let quarter = (scale.end - scale.start) / 4;
    let ticks = (0..=4).map(|tick| view! { <span>{time(scale.start + quarter * tick)}</span> });
    view! {
        <div class="waterfall">
            <div class="axis">
                <div>{ticks.collect_view()}</div>
            </div>
            {lanes.collect_view()}
        </div>
    }
    .into_any()
}

#[component]
fn Lane<'a>(
    record: &'a Record,
    bar: &'a Bar,
    scale: &'a Range<i64>,
    indent: u32,
    is_selected: bool,
) -> AnyView {
    let node = &record.story.nodes[bar.node];
    let span = &node.span;
    let opened_step = if node.opens_step { node.step } else { None };
    let name = match opened_step {
        Some(step) if span.name.is_empty() => record.story.gist(step),
        _ => span.name.clone(),
    };
    let name = if name.is_empty() { name_of(span.kind).to_owned() } else { opening(&name, 80) };
    let title = format!("{name} · +{}", time(bar.time.start));
    let length = (scale.end - scale.start).max(1) as f64;
    let percent = |at: i64| (100.0 * (at - scale.start) as f64 / length).clamp(0.0, 100.0);
    let (from, to) = (percent(bar.time.start), percent(bar.time.end));
    view! {
        <a
            class=format!("lane plane-{}", span.kind.plane().key())
            class:failed=span.failed
            class:wrapper={node.folded || bar.is_wrapper}
            aria-current=is_selected.then_some("true")
            data-goes-to=span.id.clone()
            href=step_path(record.about.id, &span.id)
            title=title
            style=format!("--from:{from:.2}%;--to:{to:.2}%;--depth:{indent}")
        >
            <span class="step-number">{opened_step}</span>
            <span class="name">
                <KindIcon kind=span.kind />
                <span class="clip">{name}</span>
                {span.failed.then(|| view! { <FailedIcon /> })}
            </span>
            <span class="track"></span>
            <span class="took">{span.duration.map(time)}</span>
        </a>
    }
    .into_any()
}
