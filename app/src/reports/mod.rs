//! From labels to decisions: a run's report, two runs compared, and the release gate.

pub mod comparison;
mod doubts;
pub mod gate;
pub mod gate_doubts;
mod outcomes;
mod process;
pub mod rewards;
pub mod run;
pub mod spending;
pub mod wholeness;

use leptos::prelude::*;
use stepmark_analysis::report::{Count, Group, Rate};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, TaskKey};

use crate::figures::{count, fraction, percent, percent_range};
use crate::language::say;
use crate::web::charts::{Point, bar, gauge};
use crate::web::widgets::table;

/// How many rows a panel shows before it folds the rest.
const ROWS: usize = 8;

/// What a report's figures need in order to link to their trajectories.
struct Lens {
    filter: Filter,
}

impl Lens {
    fn path(&self, count: &Count) -> String {
        list_path(&Filter { slice: Some(count.slice.clone()), ..self.filter.clone() })
    }

    fn link(&self, counted: &Count) -> AnyView {
        view! { <a href=self.path(counted)>{count(counted.trajectories)}</a> }.into_any()
    }

    /// Groups as bars, each with its share of them all.
    fn bars(
        &self,
        title: &'static str,
        groups: &[Group],
        name: impl Fn(&Group) -> String,
    ) -> Option<AnyView> {
        let total: usize = groups.iter().map(|group| group.count.trajectories).sum();
        let row = |group: &Group| {
            let share = group.count.trajectories as f64 / total as f64;
            view! { <tr><td class="name">{name(group)}</td><td class="number">{self.link(&group.count)}</td><td class="nowrap">{bar(share)}{percent(share)}</td></tr> }.into_any()
        };
        let title = tf!("{title}, of {total}", "{title}（共 {total} 条）", total = count(total));
        panel(
            title,
            &["", t!("#Trajectories", "#轨迹"), t!("Share", "占比")],
            groups.iter().map(row).collect(),
        )
    }

    fn rates(&self, title: &'static str, groups: &[Group]) -> Option<AnyView> {
        let row = |group: &Group| {
            view! { <tr><td class="name"><a href=self.path(&group.count)>{group.name.clone()}</a></td>{rate_cells(group.pass_rate.as_ref())}</tr> }.into_any()
        };
        panel(
            title.to_owned(),
            &["", t!("#Pass rate", "#通过率"), t!("95% interval", "95% 区间")],
            groups.iter().map(row).collect(),
        )
    }
}

/// In people's words, if it has any.
fn title_of(group: &Group) -> String {
    group.title.as_ref().map_or(group.name.clone(), say)
}

pub fn rate_cells(rate: Option<&Rate>) -> AnyView {
    let interval = rate.map(|rate| view! { {gauge(&Point { value: rate.rate, interval: rate.ci }, None)}<span class="muted">{rate.ci.map(percent_range)}</span> });
    view! { <td class="number">{rate.map_or("–".to_owned(), |rate| fraction(rate.passed, rate.trials))}</td><td class="nowrap">{interval}</td> }.into_any()
}

/// A titled table, or nothing if it has no rows.
fn panel(title: String, headings: &[&'static str], mut rows: Vec<AnyView>) -> Option<AnyView> {
    rows.first()?;
    let rest = rows.split_off(if rows.len() > ROWS + 2 { ROWS } else { rows.len() });
    let more = (!rest.is_empty()).then(|| view! { <details><summary>{tf!("{n} more", "另外 {n} 项", n = count(rest.len()))}</summary>{table(headings, rest)}</details> });
    Some(view! { <section class="tile"><h3>{title}</h3>{table(headings, rows)}{more}</section> }.into_any())
}

/// Tasks by id, each leading to its trials in `run`. A long list is folded.
fn task_links(run: Option<&str>, tasks: &[TaskKey]) -> AnyView {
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
