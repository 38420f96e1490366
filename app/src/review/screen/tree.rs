//! The outline. Rows have one height, and only those in view exist.

use std::collections::HashSet;
use std::hash::Hash;

use leptos::html::Div;
use leptos::prelude::*;
use stepmark_model::{Keyed, Plane, SpanKind};

use super::chapters::Marks;
use super::replay::Replay;
use super::sheet::Sheet;
use crate::review::icons::{FailedIcon, KindIcon, icon_class};
use crate::review::outline::{Entry, Folds, Heading, Line, Row, entries, lines, speakers};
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

#[component]
pub fn OutlineTree(replay: Replay, sheet: Sheet, marks: Memo<Vec<Marks>>) -> AnyView {
    let lines = Memo::new(move |_| {
        let (folds, chapters) = (replay.folds.read(), replay.chapters.read());
        // One speaker's steps are scattered over the chapters.
        let chapters = if folds.speaker.is_some() { &[] } else { &chapters[..] };
        entries(lines(&replay.rows.read(), &folds), chapters, &replay.shut.read())
    });
    // A node that is folded away is stood in for by the line above it.
    let current = Memo::new(move |_| {
        lines.read().partition_point(|entry| entry.first_row() <= replay.selected.get()).saturating_sub(1)
    });
    let current_entry = Memo::new(move |_| {
        // Another speaker's step is nothing that a line stands for.
        let speaker = replay.rows.read().get(replay.selected.get())?.speaker.clone();
        let is_shown =
            replay.folds.read().speaker.as_ref().is_none_or(|chosen| Some(chosen) == speaker.as_ref());
        lines.read().get(current.get()).copied().filter(|_| is_shown)
    });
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
    let draw = move |entry: Entry| {
        let is_current = Signal::derive(move || current_entry.get() == Some(entry));
        Some(match entry {
            Entry::Chapter { number, .. } => {
                let heading = replay.chapters.read().get(number)?.clone();
                view! { <ChapterLine replay number heading marks is_current /> }.into_any()
            }
            Entry::Line(line) => {
                let row = shown_row(&replay.rows.read(), line.index)?;
                view! { <TreeLine replay sheet line row is_current /> }.into_any()
            }
        })
    };
    view! {
        <nav class="outline" aria-label=t!("Outline", "大纲")>
            <Switches replay />
            <div
                class="rows"
                tabindex="0"
                role="group"
                aria-label=t!("Spans", "Span 树")
                node_ref=scroller
                on:scroll:target=move |event| follow_scroll(event.target().scroll_top())
            >
                <div style=size>
                    <For each=in_view key=|entry| *entry let:entry>
                        {move || draw(entry)}
                    </For>
                </div>
            </div>
        </nav>
    }
    .into_any()
}

#[component]
fn Switches(replay: Replay) -> AnyView {
    let plumbing = move || {
        let count = replay.rows.read().iter().filter(|row| row.folded).count();
        (count > 0).then(|| view! { <PlumbingSwitch folds=replay.folds count /> })
    };
    view! {
        <div class="switches" role="group" aria-label=t!("Show", "显示")>
            <PlaneSwitch folds=replay.folds plane=Plane::Operation icon=SpanKind::Tool />
            <PlaneSwitch folds=replay.folds plane=Plane::Reasoning icon=SpanKind::Thought />
            <PlaneSwitch folds=replay.folds plane=Plane::Context icon=SpanKind::State />
            {plumbing}
            <DepthField replay />
            <ChapterSwitch replay />
            <SpeakerSelect replay />
        </div>
    }
    .into_any()
}

#[component]
fn PlaneSwitch(folds: RwSignal<Folds>, plane: Plane, icon: SpanKind) -> AnyView {
    let is_shown = move || (!folds.read().hidden_planes.contains(&plane)).to_string();
    let switch = move |_| toggle(&mut folds.write().hidden_planes, plane);
    view! {
        <button class="quiet" data-plane=plane.key() aria-pressed=is_shown on:click=switch>
            <KindIcon kind=icon />
            {name_of(plane)}
        </button>
    }
    .into_any()
}

#[component]
fn PlumbingSwitch(folds: RwSignal<Folds>, count: usize) -> AnyView {
    let is_shown = move || folds.read().show_plumbing.to_string();
    let switch = move |_| folds.update(|folds| folds.show_plumbing = !folds.show_plumbing);
    view! {
        <button class="quiet" aria-pressed=is_shown on:click=switch>
            <KindIcon kind=SpanKind::Plumbing />
            {format!("{} {count}", name_of(SpanKind::Plumbing))}
        </button>
    }
    .into_any()
}

/// Nothing where one agent is at work.
#[component]
fn SpeakerSelect(replay: Replay) -> AnyView {
    let speakers = Memo::new(move |_| speakers(&replay.rows.read()));
    let option = move |(name, steps): (String, usize)| {
        let (label, value) = (format!("{name} · {steps}"), name.clone());
        let is_chosen = move || replay.folds.read().speaker.as_ref() == Some(&name);
        view! {
            <option value=value prop:selected=is_chosen>
                {label}
            </option>
        }
    };
    let choose =
        move |name: String| replay.folds.write().speaker = Some(name).filter(|name| !name.is_empty());
    let select = move || {
        view! {
            <select
                class="speakers"
                aria-label=t!("Agent", "智能体")
                on:change:target=move |event| choose(event.target().value())
            >
                <option value="">{t!("All agents", "全部智能体")}</option>
                {speakers.get().into_iter().map(option).collect_view()}
            </select>
        }
    };
    (move || (!speakers.read().is_empty()).then(select)).into_any()
}

/// Folds the tree so that this many levels show. An empty field unfolds it all.
#[component]
fn DepthField(replay: Replay) -> AnyView {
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
            <input
                type="number"
                min="1"
                placeholder=t!("All", "全部")
                on:input:target=move |event| fold(event.target().value().parse().ok())
            />
        </label>
    }
    .into_any()
}

/// Nothing where there are no chapters.
#[component]
fn ChapterSwitch(replay: Replay) -> AnyView {
    let label = move || {
        if replay.shut.read().is_empty() {
            t!("Fold all", "全部折叠")
        } else {
            t!("Open all", "全部展开")
        }
    };
    let button = move || {
        view! {
            <button class="link" title=":" on:click=move |_| replay.toggle_chapters()>
                {label}
            </button>
        }
    };
    (move || (!replay.chapters.read().is_empty()).then(button)).into_any()
}

#[component]
fn ChapterLine(
    replay: Replay,
    number: usize,
    heading: Heading,
    marks: Memo<Vec<Marks>>,
    is_current: Signal<bool>,
) -> AnyView {
    let Heading { opener, kind, label, summary, failed, .. } = heading;
    let step = replay.rows.read_untracked().get(opener).and_then(|row| row.step);
    let marks = Signal::derive(move || marks.read().get(number).copied().unwrap_or_default());
    let is_open = move || !replay.shut.read().contains(&number);
    let shown = Memo::new(move |_| {
        if is_open() && !summary.is_empty() {
            (SpanKind::Tool, summary.clone())
        } else {
            (kind, label.clone())
        }
    });
    let flip = move |_| {
        replay.selected.set(opener);
        replay.toggle_chapter();
    };
    view! {
        <div class="line opens of-chapter" class:is-open=is_open class:current=is_current style="--depth:0">
            <span class="step-number">{step}</span>
            <button
                class="twisty"
                tabindex="-1"
                aria-label=t!("Fold", "折叠")
                aria-expanded=move || is_open().to_string()
                on:click=flip
            ></button>
            <button class="label" tabindex="-1" title=move || shown.get().1 on:click=move |_| replay.select(opener)>
                <i class=move || icon_class(shown.get().0)></i>
                <span class="clip">{move || shown.get().1}</span>
                {failed.then(|| view! { <FailedIcon /> })}
                <MarkIcons marks />
            </button>
        </div>
    }
    .into_any()
}

/// A row as its line shows it: a reply that is only a call looks like that call.
fn shown_row(rows: &[Row], index: usize) -> Option<Row> {
    let row = rows.get(index)?.clone();
    Some(match rows.get(index + 1).filter(|call| call.joins_reply) {
        Some(call) => Row {
            kind: call.kind,
            label: call.label.clone(),
            failed: row.failed || call.failed,
            duration_ms: row.duration_ms.max(call.duration_ms),
            ..row
        },
        None => row,
    })
}

#[component]
fn TreeLine(replay: Replay, sheet: Sheet, line: Line, row: Row, is_current: Signal<bool>) -> AnyView {
    let Row { id, kind, label, step, opens_step, failed, undone, duration_ms, speaker, .. } = row;
    let label = if label.is_empty() { name_of(kind).to_owned() } else { label };
    view! {
        <div
            class="line"
            class:current=is_current
            class:opens=opens_step
            class:undone=undone
            style=format!("--depth:{}", line.depth.min(MAX_INDENT))
        >
            <span class="step-number">{if opens_step { step } else { None }}</span>
            <span class="indent">
                {(line.depth > MAX_INDENT).then_some(line.depth)}
                {line.has_children.then(|| view! { <FoldButton folds=replay.folds index=line.index /> })}
            </span>
            <button class="label" tabindex="-1" title=label.clone() on:click=move |_| replay.select(line.index)>
                <i class=icon_class(kind) role="img" aria-label=name_of(kind)></i>
                {speaker
                    .filter(|_| opens_step)
                    .map(|name| {
                        view! {
                            <b class="speaker clip" title=name.clone()>
                                {name.clone()}
                            </b>
                        }
                    })}
                <span class="clip">{label.clone()}</span>
                {failed.then(|| view! { <FailedIcon /> })}
                {opens_step.then(|| view! { <StepMarks sheet span=id /> })}
                <span class="time">{duration_ms.map(duration)}</span>
            </button>
        </div>
    }
    .into_any()
}

#[component]
fn FoldButton(folds: RwSignal<Folds>, index: usize) -> AnyView {
    let is_open = move || (!folds.read().collapsed.contains(&index)).to_string();
    let flip = move |_| toggle(&mut folds.write().collapsed, index);
    let label = t!("Fold", "折叠");
    view! { <button class="twisty" tabindex="-1" aria-label=label aria-expanded=is_open on:click=flip></button> }
        .into_any()
}

#[component]
fn StepMarks(sheet: Sheet, span: String) -> AnyView {
    let marks = Signal::derive(move || Marks {
        is_flagged: sheet.is_flagged(&span),
        has_point: sheet.points.read().contains(&span),
    });
    view! { <MarkIcons marks /> }.into_any()
}

#[component]
fn MarkIcons(marks: Signal<Marks>) -> AnyView {
    let (flagged, point) = (t!("Flagged", "可疑"), t!("Decision point", "决策点"));
    view! {
        {move || marks.get().is_flagged.then(|| view! { <i class="icon flagged" role="img" aria-label=flagged></i> })}
        {move || marks.get().has_point.then(|| view! { <i class="icon point" role="img" aria-label=point></i> })}
    }
    .into_any()
}
