//! The pieces that reports, comparisons and the gate share.

use leptos::prelude::*;
use stepmark_analysis::report::Rate;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, TaskKey};

use crate::ui::charts::Point;
use crate::ui::numbers::{count, fraction, percent_range};
use crate::ui::widgets::{gauge, table};

/// How many rows a panel shows before it folds the rest.
const ROWS: usize = 8;

pub fn rate_cells(rate: Option<&Rate>) -> AnyView {
    let interval = rate.map(|rate| view! { {gauge(&Point { value: rate.rate, interval: rate.ci }, None)}<span class="muted">{rate.ci.map(percent_range)}</span> });
    view! { <td class="number">{rate.map_or("–".to_owned(), |rate| fraction(rate.passed, rate.trials))}</td><td class="nowrap">{interval}</td> }.into_any()
}

/// A titled table, or nothing if it has no rows.
pub fn panel(title: String, headings: &[&'static str], mut rows: Vec<AnyView>) -> Option<AnyView> {
    rows.first()?;
    let rest = rows.split_off(if rows.len() > ROWS + 2 { ROWS } else { rows.len() });
    let more = (!rest.is_empty()).then(|| view! { <details><summary>{tf!("{n} more", "另外 {n} 项", n = count(rest.len()))}</summary>{table(headings, rest)}</details> });
    Some(view! { <section class="tile"><h3>{title}</h3>{table(headings, rows)}{more}</section> }.into_any())
}

/// Tasks by id, each leading to its trials in `run`. A long list is folded.
pub fn task_links(run: Option<&str>, tasks: &[TaskKey]) -> AnyView {
    let link = |key: &TaskKey| {
        let trials = run.map(|run| {
            list_path(&Filter {
                run: Some(run.to_owned()),
                task: Some(key.task.clone()),
                ..Filter::default()
            })
        });
        view! { <a class="badge" href=trials>{stepmark_model::opening(&key.task, 40)}</a> " " }
    };
    let mut sorted: Vec<&TaskKey> = tasks.iter().collect();
    // So that 3 comes before 28.
    sorted.sort_by_key(|key| (key.task.len(), &key.task));
    let links = sorted.into_iter().map(link).collect_view();
    match tasks.len() {
        ..=20 => view! { <div>{links}</div> }.into_any(),
        n => {
            view! { <details><summary>{tf!("{n} tasks", "{n} 个任务")}</summary>{links}</details> }.into_any()
        }
    }
}
