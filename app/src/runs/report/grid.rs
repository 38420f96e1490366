//! Tasks by trials, as a picture.

use leptos::prelude::*;
use stepmark_analysis::report::{Grid, GridBand, GridTask};
use stepmark_model::{Keyed, Outcome, step_path};

use super::links::FigureLinks;
use crate::ui::language::name_of;
use crate::ui::numbers::count;

/// The most tasks of a band, and trials of a task, that are drawn.
const TASKS: usize = 42;
const TRIALS: usize = 16;

/// Nothing if no trajectory has a task, or no outcome is known.
#[component]
pub fn TaskGrid<'a>(grid: &'a Grid, links: &'a FigureLinks) -> AnyView {
    let Grid { always_fail, sometimes_fail, never_fail, undecided } = grid;
    let decided = [always_fail, sometimes_fail, never_fail];
    if decided.iter().all(|band| band.tasks == 0) {
        return ().into_any();
    }
    // One trial shows nothing of always or never.
    let is_repeated = decided.iter().flat_map(|band| &band.rows).any(|row| row.trials.len() > 1);
    let [failing, passing] = match is_repeated {
        true => [t!("Always fail", "总是失败"), t!("Never fail", "从未失败")],
        false => [
            t!("Failed their one trial", "唯一一次试次失败"),
            t!("Passed their one trial", "唯一一次试次通过"),
        ],
    };
    view! {
        <section class="card stack task-grid">
            <h2>{t!("Tasks by trials", "任务 × 试次")}</h2>
            <Band title=failing band=always_fail links />
            <Band title=t!("Sometimes fail", "有时失败") band=sometimes_fail links />
            <Band title=passing band=never_fail links />
            <Band title=t!("Not known yet", "尚不确定") band=undecided links />
            <p class="muted">
                {t!(
                    "A column is a task: ✕ failed, ✓ passed, –\u{a0}not counted.", "每列是一个任务：✕ 未通过，✓ 通过，– 不计入。"
                )}
            </p>
        </section>
    }
    .into_any()
}

#[component]
fn Band<'a>(title: &'static str, band: &'a GridBand, links: &'a FigureLinks) -> AnyView {
    if band.tasks == 0 {
        return ().into_any();
    }
    // Evenly spread, so that a cut band keeps its mix.
    let drawn = band.rows.len().min(TASKS);
    let rows = (0..drawn).map(|place| &band.rows[place * band.rows.len() / drawn]);
    let more =
        (band.tasks > drawn).then(|| view! { <span class="muted">"+" {count(band.tasks - drawn)}</span> });
    view! {
        <div>
            <h3>
                <a href=links.path(&band.count)>{tf!("{title}: {n}", "{title}：{n}", n = count(band.tasks))}</a>
            </h3>
            // The heading's link gives the same trajectories as a list.
            <div class="task-columns" aria-hidden="true">
                {rows.map(|row| view! { <TaskColumn row /> }).collect_view()}
                {more}
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn TaskColumn<'a>(row: &'a GridTask) -> AnyView {
    // Evenly spread, so that a cut column keeps its mix.
    let shown = row.trials.iter().step_by(row.trials.len().div_ceil(TRIALS));
    let cells = shown.map(|&(id, passed)| {
        let outcome = Outcome::of(passed);
        let title = tf!(
            "Task {task}: {result}",
            "任务 {task}：{result}",
            task = &row.task.task,
            result = name_of(outcome)
        );
        view! { <a class=outcome.key() href=step_path(id, "") title=title tabindex="-1"></a> }
    });
    view! { <div>{cells.collect_view()}</div> }.into_any()
}
