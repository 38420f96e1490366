//! Why a run fails.

use leptos::prelude::*;
use stepmark_analysis::report::{Group, ToolErrors};
use stepmark_model::paths::themes::theme_path;
use stepmark_model::{CheckKind, Filter, Keyed};
use stepmark_service::RunAnswer;

use super::answer::{TOP, ThemeCard};
use super::links::{CountLink, FigureLinks, SharePanel};
use crate::runs::tiles::Panel;
use crate::themes::counts::{CountCells, StateBadge, count_columns};
use crate::ui::charts::ShareBar;
use crate::ui::language::name_of;
use crate::ui::numbers::fraction;
use crate::ui::tables::{Column, Table};

#[component]
pub fn Failing<'a>(links: &'a FigureLinks, answer: &'a RunAnswer) -> AnyView {
    let report = &answer.run_report.report;
    view! {
        <EveryTheme answer filter=&links.filter />
        <div class="charts">
            <SharePanel links title=t!("Causes, by people", "原因（人工）") groups=&report.causes />
            <SharePanel links title=t!("Completion, by people", "完成度（人工）") groups=&report.completion />
            <SharePanel links title=t!("Whose fault, by people", "责任归属（人工）") groups=&report.blame />
            <SharePanel
                links
                title=t!("Ability or strategy, by people", "能力还是策略（人工）")
                groups=&report.shortfalls
            />
            <SharePanel
                links
                title=t!("How far in the first wrong step falls, by people", "首个错误步骤的位置（人工）")
                groups=&report.first_wrong_step
            />
            <SharePanel
                links
                title=t!(
                    "Which agent took the first wrong step, by people", "首个错误步骤出自哪个智能体（人工）"
                )
                groups=&report.first_wrong_agent
            />
            <SharePanel
                links
                title=t!("Failed checks, by code", "未通过的检查（代码）")
                groups=&report.failed_checks
                name=check_name
            />
            <SharePanel
                links
                title=t!("Stop reasons, from the record", "停止原因（来自记录）")
                groups=&report.stop_reasons
            />
        </div>
        <ErrorsByTool links tools=&report.tools />
    }
    .into_any()
}

#[component]
fn EveryTheme<'a>(answer: &'a RunAnswer, filter: &'a Filter) -> AnyView {
    let themes = &answer.run_report.themes;
    if themes.is_empty() {
        return ().into_any();
    }
    let columns = Vec::from_iter(
        [Column::Text(t!("Theme, by people", "失败模式（人工）"))].into_iter().chain(count_columns()),
    );
    let rows = themes.iter().map(|theme| {
        view! {
            <tr>
                <td class="name">
                    <a href=theme_path(theme.id)>{theme.name.clone()}</a>
                    " "
                    <StateBadge state=theme.state />
                    <p class="muted lines">{theme.description.clone()}</p>
                </td>
                <CountCells theme within=filter />
            </tr>
        }
    });
    let rows = rows.collect_view();
    let with_example =
        themes.iter().skip(TOP).filter_map(|theme| Some((theme, answer.examples.get(&theme.id)?)));
    let cards =
        with_example.map(|(theme, example)| view! { <ThemeCard theme example=Some(example) filter /> });
    view! {
        <div class="tile" id="themes">
            <Table columns>{rows}</Table>
        </div>
        <ol class="plain top-themes">{cards.collect_view()}</ol>
    }
    .into_any()
}

fn check_name(group: &Group) -> String {
    CheckKind::from_key(&group.name).map_or("", name_of).to_owned()
}

#[component]
fn ErrorsByTool<'a>(links: &'a FigureLinks, tools: &'a [ToolErrors]) -> AnyView {
    let title = t!("Errors by tool, from the record", "各工具的错误（来自记录）");
    let columns = [
        Column::Text(t!("Tool", "工具")),
        Column::Text(t!("Calls that failed", "失败的调用")),
        Column::Number(t!("In trajectories", "涉及轨迹")),
    ];
    let rows = tools.iter().map(|tool| {
        let share = tool.errors as f64 / tool.calls as f64;
        view! {
            <tr>
                <td class="name mono">{tool.tool.clone()}</td>
                <td class="nowrap">
                    <ShareBar share />
                    {fraction(tool.errors, tool.calls)}
                </td>
                <td class="number">
                    <CountLink links counted=&tool.count />
                </td>
            </tr>
        }
    });
    view! { <Panel title columns rows=rows.collect() /> }.into_any()
}
