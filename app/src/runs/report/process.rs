//! How well a run goes about its tasks, whatever the result.

use leptos::prelude::*;
use stepmark_analysis::report::{LUCKY_LIMIT, Mean, Process};
use stepmark_model::Outcome;

use super::links::FigureLinks;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, percent};
use crate::ui::widgets::{figures, heat_cell, matrix};

pub fn view(links: &FigureLinks, process: &Process) -> Option<AnyView> {
    process.health?;
    let mean = |name, found: Option<Mean>| {
        let value = found.map_or("–".to_owned(), |found| {
            tf!(
                "{mean:.2} (n = {n})",
                "{mean:.2}（{n} 条）",
                mean = found.mean,
                n = count(found.trajectories)
            )
        });
        (name, value, None)
    };
    let lucky = process.lucky_share.map(|share| {
        let value = tf!(
            "{n} ({share} of passes)",
            "{n} 条，占通过的 {share}",
            n = count(process.lucky.trajectories),
            share = percent(share)
        );
        (t!("Lucky successes", "侥幸成功"), value, Some(links.path(&process.lucky)))
    });
    let by_outcome = [
        mean(t!("Process health of passes", "通过试次的过程健康度"), process.health_of_passes),
        mean(t!("Process health of failures", "未通过试次的过程健康度"), process.health_of_failures),
    ];
    let has_outcomes = process.health_of_passes.or(process.health_of_failures).is_some();
    let health = if has_outcomes {
        by_outcome.into()
    } else {
        vec![mean(t!("Process health", "过程健康度"), process.health)]
    };
    let all = [
        mean(t!("Composite", "综合得分"), process.composite),
        mean(t!("Step efficiency", "步骤效率"), process.efficiency),
        mean(t!("Sensible tool use", "工具使用合理性"), process.tool_use),
        mean(t!("Recovery from errors", "错误恢复"), process.recovery),
    ];
    let warning = process.lucky_share.filter(|share| *share >= LUCKY_LIMIT).map(|_| {
        let text = tf!(
            "Lucky successes should stay under {limit}. Read these passes before you trust the pass rate.",
            "侥幸成功应低于 {limit}。请先查看这些轨迹，再采信通过率。",
            limit = percent(LUCKY_LIMIT)
        );
        view! { <p class="notice"><a href=links.path(&process.lucky)>{text}</a></p> }
    });
    let rows = [&process.of_passes, &process.of_failures];
    let most = rows.into_iter().flatten().map(|group| group.count.trajectories).max().unwrap_or(1);
    let tenths: Vec<String> = (0..10).map(|tenth| format!("0.{tenth}")).collect();
    let cell = |row: usize, column: usize| match rows[row].iter().find(|group| group.name == tenths[column]) {
        Some(group) => heat_cell(
            count(group.count.trajectories),
            group.count.trajectories as f64 / most as f64,
            Some(links.path(&group.count)),
        ),
        None => heat_cell(String::new(), 0.0, None),
    };
    let outcomes = [Outcome::Passed, Outcome::Failed].map(|outcome| name_of(outcome).to_owned());
    let section = view! {
        <h2>{t!("Process, by code", "过程（代码判定）")}</h2>
        <p class="muted">{t!(
            "Process health tells only how smoothly the calls went: few steps, no repeats, and errors recovered from. It cannot tell whether they were the right calls, so a failure can score as high as a pass.",
            "过程健康度只反映调用是否顺畅：步骤少、不重复、出错后能恢复。它无法判断调用是否正确，因此未通过的试次也可能得高分。"
        )}</p>
        {figures(health.into_iter().chain(all).chain(lucky))}
        {warning}
        {matrix(t!("Outcome against process health, in tenths. The lucky ones are top left", "结果与过程健康度（按 0.1 分档）。侥幸成功位于左上方"), &outcomes, &tenths, cell)}
        <details>
            <summary>{t!("How each score is made", "各项得分的算法")}</summary>
            <ul>
                <li>{t!("Step efficiency is the task's optimal steps over the agent's, and at most 1. If the task states none, the shortest of two or more passing trials stands in.", "步骤效率为任务的最优步数除以智能体的步数，最大为 1。任务未给出最优步数时，取两次以上通过试次中最短的一次。")}</li>
                <li>{t!("Sensible tool use is the share of calls that worked, were allowed, and did not repeat an earlier call with the same result.", "工具使用合理性为成功、未被禁止且不是同结果重复的调用所占比例。")}</li>
                <li>{t!("Recovery is the share of failed calls after which the next call, or a later one to the same tool, worked.", "错误恢复为失败调用中，下一次调用或之后对同一工具的调用成功的比例。")}</li>
                <li>{t!("Process health is the weighted mean of those that apply. The composite is 60% outcome and 40% process.", "过程健康度为适用各项的加权平均。综合得分中结果占 60%，过程占 40%。")}</li>
                <li>{t!("A pass is lucky if people judged its process poor or, where they have not said, its health is below 0.6. A suite can change the weights and that threshold.", "若人工判定过程差，或无人工判定且健康度低于 0.6，则该次通过为侥幸成功。权重和阈值可按任务集调整。")}</li>
            </ul>
        </details>
    };
    Some(section.into_any())
}
