//! A report's figures, each leading to its trajectories.

use leptos::prelude::*;
use stepmark_analysis::report::{Count, Group};
use stepmark_model::Filter;
use stepmark_model::paths::trajectories::list_path;

use crate::runs::tiles::{Panel, RateCells, rate_columns};
use crate::ui::charts::ShareBar;
use crate::ui::language::say;
use crate::ui::numbers::{count, percent};
use crate::ui::tables::Column;

/// What a report's figures need in order to link to their trajectories.
pub struct FigureLinks {
    pub filter: Filter,
}

impl FigureLinks {
    pub fn path(&self, count: &Count) -> String {
        list_path(&Filter { slice: Some(count.slice.clone()), ..self.filter.clone() })
    }
}

/// In people's words, if it has any.
pub fn title_of(group: &Group) -> String {
    group.title.as_ref().map_or(group.name.clone(), say)
}

#[component]
pub fn CountLink<'a>(links: &'a FigureLinks, counted: &'a Count) -> AnyView {
    view! { <a href=links.path(counted)>{count(counted.trajectories)}</a> }.into_any()
}

/// Groups as bars, each with its share of them all.
#[component]
pub fn SharePanel<'a>(
    links: &'a FigureLinks,
    title: &'static str,
    groups: &'a [Group],
    /// What to call a group, in place of its title.
    #[prop(optional)]
    name: Option<fn(&Group) -> String>,
) -> AnyView {
    let name = name.unwrap_or(title_of);
    let total: usize = groups.iter().map(|group| group.count.trajectories).sum();
    let title = tf!("{title}, of {total}", "{title}，共 {total} 条", total = count(total));
    let rows = groups.iter().map(|group| Counted {
        name: name(group),
        trajectories: group.count.trajectories,
        path: links.path(&group.count),
    });
    view! { <CountPanel title rows=rows.collect() total /> }.into_any()
}

pub struct Counted {
    pub name: String,
    pub trajectories: usize,
    /// Their list.
    pub path: String,
}

/// Counts as bars, each with its share of the `total`.
#[component]
pub fn CountPanel(title: String, rows: Vec<Counted>, total: usize) -> AnyView {
    let columns =
        [Column::Blank, Column::Number(t!("Trajectories", "轨迹")), Column::Text(t!("Share", "占比"))];
    let rows = rows.into_iter().map(|Counted { name, trajectories, path }| {
        let share = trajectories as f64 / total as f64;
        view! {
            <tr>
                <td class="name">{name}</td>
                <td class="number">
                    <a href=path>{count(trajectories)}</a>
                </td>
                <td class="nowrap">
                    <ShareBar share />
                    {percent(share)}
                </td>
            </tr>
        }
    });
    view! { <Panel title columns rows=rows.collect() /> }.into_any()
}

/// Groups, each with its pass rate.
#[component]
pub fn RatePanel<'a>(links: &'a FigureLinks, title: &'static str, groups: &'a [Group]) -> AnyView {
    let [pass_rate, interval] = rate_columns();
    let columns = [Column::Blank, pass_rate, interval];
    let rows = groups.iter().map(|group| {
        view! {
            <tr>
                <td class="name">
                    <a href=links.path(&group.count)>{group.name.clone()}</a>
                </td>
                <RateCells rate=group.pass_rate.as_ref() />
            </tr>
        }
    });
    view! { <Panel title columns rows=rows.collect() /> }.into_any()
}
