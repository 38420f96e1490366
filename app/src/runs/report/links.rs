//! A report's figures, each leading to its trajectories.

use leptos::prelude::*;
use stepmark_analysis::report::{Count, Group};
use stepmark_model::Filter;
use stepmark_model::paths::trajectories::list_path;

use crate::runs::tiles::{panel, rate_cells};
use crate::ui::language::say;
use crate::ui::numbers::{count, percent};
use crate::ui::widgets::bar;

/// What a report's figures need in order to link to their trajectories.
pub struct FigureLinks {
    pub filter: Filter,
}

impl FigureLinks {
    pub fn path(&self, count: &Count) -> String {
        list_path(&Filter { slice: Some(count.slice.clone()), ..self.filter.clone() })
    }

    pub fn link(&self, counted: &Count) -> AnyView {
        view! { <a href=self.path(counted)>{count(counted.trajectories)}</a> }.into_any()
    }

    /// Groups as bars, each with its share of them all.
    pub fn bars(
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

    pub fn rates(&self, title: &'static str, groups: &[Group]) -> Option<AnyView> {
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
pub fn title_of(group: &Group) -> String {
    group.title.as_ref().map_or(group.name.clone(), say)
}
