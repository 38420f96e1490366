//! The pieces that reports, comparisons and the gate share.

use leptos::prelude::*;
use stepmark_analysis::report::Rate;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, TaskKey, opening};

use crate::ui::charts::{Axis, Gauge, LineChart, Point, Series};
use crate::ui::numbers::{count, fraction, percent_range};
use crate::ui::tables::{Column, Table};

/// How many rows a panel shows before it folds the rest.
const ROWS: usize = 8;
/// How many tasks are listed without folding.
const UNFOLDED_TASKS: usize = 20;

/// A pass rate and its interval, under [`rate_columns`].
#[component]
pub fn RateCells<'a>(rate: Option<&'a Rate>) -> AnyView {
    let interval = rate.map(|rate| {
        let point = Point { value: rate.rate, interval: rate.ci };
        view! {
            <Gauge point />
            <span class="muted">{rate.ci.map(percent_range)}</span>
        }
    });
    view! {
        <td class="number">{rate_text(rate)}</td>
        <td class="nowrap">{interval}</td>
    }
    .into_any()
}

pub fn rate_columns() -> [Column; 2] {
    [Column::Number(t!("Pass rate", "通过率")), Column::Text(t!("95% interval", "95% 区间"))]
}

pub fn rate_text(rate: Option<&Rate>) -> String {
    rate.map_or("–".to_owned(), |rate| fraction(rate.passed, rate.trials))
}

/// Pass rates in order, each with its label.
#[component]
pub fn RateChart<'a>(title: &'static str, labels: Vec<String>, rates: Vec<Option<&'a Rate>>) -> AnyView {
    let points = rates.iter().map(|rate| rate.map(|rate| Point { value: rate.rate, interval: rate.ci }));
    let series = vec![Series { name: String::new(), points: points.collect() }];
    view! { <LineChart title labels axis=Axis::SHARE series /> }.into_any()
}

/// A titled table, or nothing if it has no rows.
#[component]
pub fn Panel<Row: IntoView + 'static>(
    #[prop(into)] title: String,
    #[prop(into)] columns: Vec<Column>,
    rows: Vec<Row>,
) -> AnyView {
    if rows.is_empty() {
        return ().into_any();
    }
    let mut shown = rows;
    // A fold is not worth a row or two.
    let more = (shown.len() > ROWS + 2).then(|| {
        let folded = shown.split_off(ROWS);
        view! {
            <details>
                <summary>{tf!("{n} more", "另外 {n} 项", n = count(folded.len()))}</summary>
                <Table columns=columns.clone()>{folded}</Table>
            </details>
        }
    });
    view! {
        <section class="tile">
            <h3>{title}</h3>
            <Table columns>{shown}</Table>
            {more}
        </section>
    }
    .into_any()
}

/// Tasks by id, each leading to its trials in `run`. A long list is folded.
#[component]
pub fn TaskLinks<'a>(run: Option<&'a str>, tasks: &'a [TaskKey]) -> AnyView {
    let mut ids: Vec<&String> = tasks.iter().map(|key| &key.task).collect();
    // So that 3 comes before 28.
    ids.sort_by_key(|&id| (id.len(), id));
    let links = ids.into_iter().map(|id| {
        let trials = run.map(|run| {
            list_path(&Filter { run: Some(run.to_owned()), task: Some(id.clone()), ..Filter::default() })
        });
        view! {
            <a class="badge" href=trials>
                {opening(id, 40)}
            </a>
            " "
        }
    });
    if tasks.len() <= UNFOLDED_TASKS {
        return view! { <div>{links.collect_view()}</div> }.into_any();
    }
    view! {
        <details>
            <summary>{tf!("{n} tasks", "{n} 个任务", n = tasks.len())}</summary>
            {links.collect_view()}
        </details>
    }
    .into_any()
}
