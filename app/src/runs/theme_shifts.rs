//! Which themes rose and fell between two runs.

use leptos::prelude::*;
use stepmark_analysis::themes::{Direction, ThemeCount, ThemeShift};
use stepmark_model::Filter;
use stepmark_model::paths::themes::theme_path;

use crate::themes::counts::showing_path;
use crate::ui::numbers::whole_percent;
use crate::ui::tables::{Column, Table};

/// Nothing if neither run shows a theme.
#[component]
pub fn ThemeShifts<'a>(shifts: &'a [ThemeShift], base: &'a str, candidate: &'a str) -> AnyView {
    if shifts.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("Theme, by people", "失败模式（人工）")),
        Column::Text(t!("Change", "变化")),
        Column::Number(t!("Estimated share of the whole run", "占整个运行的估计比例")),
        Column::Number(t!("Base", "基准")),
        Column::Number(t!("Candidate", "候选")),
    ];
    let rows = shifts.iter().map(|shift| {
        let rates = shift
            .rates
            .map(|[before, after]| format!("{} → {}", whole_percent(before), whole_percent(after)));
        view! {
            <tr>
                <td>
                    <a href=theme_path(shift.id)>{shift.name.clone()}</a>
                </td>
                <td>
                    <Change shift />
                </td>
                <td class="number">{rates.unwrap_or("–".to_owned())}</td>
                <FoundCell theme=&shift.base run=base />
                <FoundCell theme=&shift.candidate run=candidate />
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! {
        <h2>{t!("Which themes rose and fell", "哪些失败模式增多或减少")}</h2>
        <div id="themes">
            <Table columns>{rows}</Table>
        </div>
    }
    .into_any()
}

#[component]
fn Change<'a>(shift: &'a ThemeShift) -> AnyView {
    let (class, text) = match (shift.direction, shift.is_clear) {
        (Direction::Rose, true) => ("badge damaged", t!("▲ Rose", "▲ 增多")),
        (Direction::Fell, true) => ("badge good", t!("▼ Fell", "▼ 减少")),
        (Direction::Rose, false) => ("badge", t!("△ Rose, but may be noise", "△ 增多，可能只是噪声")),
        (Direction::Fell, false) => ("badge", t!("▽ Fell, but may be noise", "▽ 减少，可能只是噪声")),
        (Direction::Level, _) => ("badge", t!("Level", "持平")),
        (Direction::Unknown, _) => (
            "muted",
            t!(
                "Unknown: both need the same kind of random draw from the whole run, checked for it",
                "未知：两者都需要覆盖整个运行的同类随机抽样，并检查此项"
            ),
        ),
    };
    view! { <span class=class>{text}</span> }.into_any()
}

#[component]
fn FoundCell<'a>(theme: &'a ThemeCount, run: &'a str) -> AnyView {
    let text = match theme.checked {
        0 => t!("Not checked", "未检查").to_owned(),
        checked => {
            tf!("{n} of {checked} checked", "已检查 {checked} 条，出现 {n} 条", n = theme.trajectories)
        }
    };
    let path = (theme.trajectories > 0).then(|| showing_path(theme, &Filter::of_run(run)));
    view! {
        <td class="number">
            <a href=path>{text}</a>
        </td>
    }
    .into_any()
}
