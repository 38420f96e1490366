//! The outline. Rows have one height, and only those in view exist.

use std::collections::HashSet;
use std::hash::Hash;

use leptos::html::Div;
use leptos::prelude::*;
use stepmark_model::{Keyed, Plane, SpanKind};

use super::replay::Replay;
use super::sheet::Sheet;
use crate::review::outline::{Folds, Line, icon, lines};
use crate::ui::language::name_of;
use crate::ui::numbers::duration;

/// Pixels; the style sheet says the same.
const ROW_HEIGHT: usize = 24;
/// Enough to fill a tall screen, with some above and below.
const WINDOW: usize = 100;
const MARGIN: usize = 10;
/// Deeper rows show their depth as a number.
const MAX_INDENT: usize = 8;

fn toggle<T: Eq + Hash>(set: &mut HashSet<T>, value: T) {
    if !set.remove(&value) {
        set.insert(value);
    }
}

pub fn tree(replay: Replay, sheet: Sheet) -> AnyView {
    let lines = Memo::new(move |_| lines(&replay.rows.read(), &replay.folds.read()));
    // A node that is folded away is stood in for by the line above it.
    let current = Memo::new(move |_| {
        lines.read().partition_point(|line| line.index <= replay.selected.get()).saturating_sub(1)
    });
    let current_index = Memo::new(move |_| lines.read().get(current.get()).map(|line| line.index));
    let (scroller, first) = (NodeRef::<Div>::new(), RwSignal::new(0));
    Effect::new(move || {
        let (top, Some(scroller)) = ((current.get() * ROW_HEIGHT) as i32, scroller.get()) else { return };
        let context = scroller.client_height() / 4;
        let lowest = top + ROW_HEIGHT as i32 + context - scroller.client_height();
        scroller.set_scroll_top(scroller.scroll_top().max(lowest).min(top - context));
    });
    let in_view = move || lines.read().iter().copied().skip(first.get()).take(WINDOW).collect::<Vec<_>>();
    let follow_scroll = move |top: i32| first.set((top.max(0) as usize / ROW_HEIGHT).saturating_sub(MARGIN));
    let size = move || {
        format!("height:{}px;padding-top:{}px", lines.read().len() * ROW_HEIGHT, first.get() * ROW_HEIGHT)
    };
    view! {
        <nav class="outline" aria-label=t!("Outline", "大纲")>
            {switches(replay)}
            <div class="rows" tabindex="0" role="group" aria-label=t!("Spans", "Span 树") node_ref=scroller on:scroll:target=move |event| follow_scroll(event.target().scroll_top())>
                <div style=size><For each=in_view key=|line| *line children=move |line| row(replay, sheet, line, current_index) /></div>
            </div>
        </nav>
    }
    .into_any()
}

fn switches(replay: Replay) -> AnyView {
    let plane = |(plane, kind): (Plane, SpanKind)| {
        let is_shown = move || (!replay.folds.read().hidden_planes.contains(&plane)).to_string();
        view! {
            <button class="quiet" data-plane=plane.key() aria-pressed=is_shown on:click=move |_| toggle(&mut replay.folds.write().hidden_planes, plane)>
                <i class=icon(kind)></i>{name_of(plane)}
            </button>
        }
    };
    let plumbing = move || {
        let count = replay.rows.read().iter().filter(|row| row.folded).count();
        let switch = view! {
            <button class="quiet" aria-pressed=move || replay.folds.read().show_plumbing.to_string() on:click=move |_| replay.folds.write().show_plumbing ^= true>
                <i class=icon(SpanKind::Plumbing)></i>{format!("{} {count}", name_of(SpanKind::Plumbing))}
            </button>
        };
        (count > 0).then_some(switch)
    };
    let planes = [
        (Plane::Operation, SpanKind::Tool),
        (Plane::Reasoning, SpanKind::Thought),
        (Plane::Context, SpanKind::State),
    ];
    view! { <div class="switches" role="group" aria-label=t!("Show", "显示")>{planes.map(plane).collect_view()} {plumbing} {depth(replay)}</div> }.into_any()
}

/// Folds the tree so that this many levels show. An empty field unfolds it all.
fn depth(replay: Replay) -> AnyView {
    let fold = move |levels: Option<usize>| {
        let unfolded = Folds { collapsed: HashSet::new(), ..replay.folds.get() };
        let is_cut =
            |line: &&Line| line.has_children && levels.is_some_and(|levels| line.depth + 1 >= levels);
        let collapsed =
            lines(&replay.rows.read(), &unfolded).iter().filter(is_cut).map(|line| line.index).collect();
        replay.folds.set(Folds { collapsed, ..unfolded });
    };
    view! {
        <label class="depth">
            {t!("Depth", "层级")}
            <input type="number" min="1" placeholder=t!("All", "全部") on:input:target=move |event| fold(event.target().value().parse().ok()) />
        </label>
    }
    .into_any()
}

fn row(replay: Replay, sheet: Sheet, line: Line, current: Memo<Option<usize>>) -> impl IntoView {
    move || {
        let row = replay.rows.read().get(line.index)?.clone();
        let twisty = line.has_children.then(|| {
            let is_open = move || (!replay.folds.read().collapsed.contains(&line.index)).to_string();
            let flip = move |_| toggle(&mut replay.folds.write().collapsed, line.index);
            view! { <button class="twisty" tabindex="-1" aria-label=t!("Fold", "折叠") aria-expanded=is_open on:click=flip></button> }
        });
        let label = if row.label.is_empty() { name_of(row.kind).to_owned() } else { row.label };
        let id = row.id;
        let is_flagged = {
            let id = id.clone();
            move || row.opens_step && sheet.is_flagged(&id)
        };
        let is_point = move || row.opens_step && sheet.points.read().contains(&id);
        let row = view! {
            <div class="line" class:current=move || current.get() == Some(line.index) class:opens=row.opens_step style=format!("--depth:{}", line.depth.min(MAX_INDENT))>
                <span class="step-number">{row.step.filter(|_| row.opens_step)}</span>
                <span class="indent">{(line.depth > MAX_INDENT).then_some(line.depth)} {twisty}</span>
                <button class="label" tabindex="-1" on:click=move |_| replay.select(line.index)>
                    <i class=icon(row.kind) role="img" aria-label=name_of(row.kind)></i>
                    <span class="clip">{label}</span>
                    {row.failed.then(|| view! { <i class="icon failed" role="img" aria-label=t!("Error", "错误")></i> })}
                    {move || is_flagged().then(|| view! { <i class="icon flagged" role="img" aria-label=t!("Flagged", "可疑")></i> })}
                    {move || is_point().then(|| view! { <i class="icon point" role="img" aria-label=t!("Decision point", "决策点")></i> })}
                    <span class="time">{row.duration_ms.map(duration)}</span>
                </button>
            </div>
        };
        Some(row.into_any())
    }
}
