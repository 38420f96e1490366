//! The strip of all steps, which is also the scrubber, and the replay's buttons.

use leptos::prelude::*;

use super::replay::Replay;
use super::sheet::Sheet;
use super::{finder, help};
use crate::ui::numbers::count;

/// With more steps than this, a bar stands for several.
const MAX_BARS: usize = 240;

#[derive(Clone, Default, PartialEq)]
struct Bar {
    longest_ms: i64,
    calls: i64,
    failed: bool,
    is_point: bool,
    is_proposed: bool,
    flagged: bool,
}

fn bars(replay: Replay, sheet: Sheet) -> Vec<Bar> {
    let (steps, points) = (replay.steps.read().len(), sheet.points.read());
    let mut bars = vec![Bar::default(); steps.min(MAX_BARS)];
    let flagged = sheet.flagged_spans();
    let (proposals, count) = (sheet.open_proposals(), bars.len());
    for row in replay.rows.read().iter().filter(|row| !row.folded) {
        let Some(bar) = row.step.and_then(|step| bars.get_mut((step as usize - 1) * count / steps.max(1)))
        else {
            continue;
        };
        bar.longest_ms = bar.longest_ms.max(row.duration_ms.unwrap_or(0));
        bar.calls += i64::from(row.kind == stepmark_model::SpanKind::Tool);
        bar.failed |= row.failed;
        bar.flagged |= row.opens_step && flagged.contains(&row.id);
        bar.is_point |= row.opens_step && points.contains(&row.id);
        bar.is_proposed |= row.opens_step && proposals.contains(&row.id);
    }
    bars
}

#[component]
pub fn Strip(replay: Replay, sheet: Sheet) -> AnyView {
    let position = move || {
        if replay.steps.read().is_empty() {
            return t!("No steps", "没有步骤").to_owned();
        }
        let (at, total) = (count(replay.step()), count(replay.steps.read().len()));
        tf!("Step {at} of {total}", "第 {at} 步，共 {total} 步")
    };
    view! {
        <div class="strip" role="group" aria-label=t!("Replay", "回放")>
            <Scrubber replay sheet />
            <span id="position" class="muted nowrap">
                {position}
            </span>
            <button class="quiet" aria-label=t!("Previous step", "上一步") on:click=move |_| replay.back()>
                <i class="icon back"></i>
            </button>
            <button class="quiet" aria-label=t!("Next step", "下一步") on:click=move |_| replay.forward()>
                <i class="icon forward"></i>
            </button>
            <button class="play" on:click=move |_| replay.toggle_play()>
                {move || if replay.playing.get() { t!("Pause", "暂停") } else { t!("Play", "播放") }}
            </button>
            <SpeedSelect speed=replay.speed />
            <button class="quiet" title="/" on:click=|_| finder::open()>
                {t!("Find", "查找")}
            </button>
            <button class="quiet" aria-label=t!("Keyboard shortcuts", "键盘快捷键") on:click=|_| help::open()>
                "?"
            </button>
        </div>
    }
    .into_any()
}

#[component]
fn Scrubber(replay: Replay, sheet: Sheet) -> AnyView {
    let total = move || replay.steps.read().len();
    let cursor = move || format!("--steps:{};--at:{}", total().max(1), replay.step().max(1) - 1);
    let legend = t!(
        "Height is a step's duration or, without times, its tool calls. ! is an error, ⚑ a flag, ◆ a decision point, ◇ a proposed one.",
        "高度表示步骤耗时；没有时间记录时表示工具调用次数。! 为错误，⚑ 为可疑标记，◆ 为决策点，◇ 为建议的决策点。"
    );
    view! {
        <div class="scrubber" style=cursor title=legend>
            <div class="bars" aria-hidden="true">
                {move || view! { <Bars bars=bars(replay, sheet) /> }}
            </div>
            <input
                type="range"
                min="1"
                max=total
                aria-label=t!("Step", "步骤")
                prop:value=move || replay.step()
                on:input:target=move |event| replay.go_to_step(event.target().value().parse().unwrap_or(1))
            />
        </div>
    }
    .into_any()
}

#[component]
fn Bars(bars: Vec<Bar>) -> AnyView {
    // Height is duration. Where the record has no times, it is the number of calls.
    let is_timed = bars.iter().any(|bar| bar.longest_ms > 0);
    let size = |bar: &Bar| (if is_timed { bar.longest_ms } else { bar.calls }) as f64;
    let largest = bars.iter().map(size).fold(1.0, f64::max);
    let drawn = bars.iter().map(|bar| {
        let marks = [(bar.is_point, '◆'), (bar.is_proposed, '◇'), (bar.flagged, '⚑'), (bar.failed, '!')];
        let marks: String = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
        let height = format!("--size:{:.2}", (size(bar) / largest).sqrt());
        view! { <span class:failed=bar.failed data-marks=marks style=height></span> }
    });
    drawn.collect_view().into_any()
}

#[component]
fn SpeedSelect(speed: RwSignal<f64>) -> AnyView {
    let options = [0.5, 1.0, 2.0, 4.0].map(|speed: f64| {
        view! {
            <option value=speed selected={speed == 1.0}>
                {format!("{speed}×")}
            </option>
        }
    });
    view! {
        <select
            aria-label=t!("Speed", "速度")
            on:change:target=move |event| speed.set(event.target().value().parse().unwrap_or(1.0))
        >
            {options.collect_view()}
        </select>
    }
    .into_any()
}
