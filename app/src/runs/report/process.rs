//! How well a run goes about its tasks, whatever the result.

use leptos::prelude::*;
use stepmark_analysis::report::{LUCKY_LIMIT, Mean, Process};
use stepmark_model::Outcome;

use super::links::FigureLinks;
use crate::ui::figures::{Figure, Figures};
use crate::ui::fold::Fold;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, percent};
use crate::ui::tables::{HeatCell, Matrix};

/// Nothing if no trajectory has a process health.
#[component]
pub fn ProcessScores<'a>(links: &'a FigureLinks, process: &'a Process) -> AnyView {
    if process.health.is_none() {
        return ().into_any();
    }
    let explanation = t!(
        "Process health tells only how smoothly the calls went: few steps, no repeats, and errors recovered from. It cannot tell whether they were the right calls, so a failure can score as high as a pass.",
        "过程健康度只反映调用是否顺畅：步骤少、不重复、出错后能恢复。它无法判断调用是否正确，因此未通过的试次也可能得高分。"
    );
    let warning = process.lucky_share.is_some_and(|share| share >= LUCKY_LIMIT).then(|| {
        let text = tf!(
            "Lucky successes should stay under {limit}. Read these passes before you trust the pass rate.",
            "侥幸成功应低于 {limit}。请先查看这些轨迹，再采信通过率。",
            limit = percent(LUCKY_LIMIT)
        );
        view! {
            <p class="notice">
                <a href=links.path(&process.lucky)>{text}</a>
            </p>
        }
    });
    let body = view! {
        <p class="muted">{explanation}</p>
        <ScoreFigures links process />
        {warning}
        <HealthMatrix links process />
        <Method />
    };
    let gist = tf!("Lucky successes: {n}", "侥幸成功：{n} 条", n = count(process.lucky.trajectories));
    view! {
        <Fold title=t!("Process, by code", "过程（代码判定）") gist>
            {body}
        </Fold>
    }
    .into_any()
}

#[component]
fn ScoreFigures<'a>(links: &'a FigureLinks, process: &'a Process) -> AnyView {
    let Process {
        health,
        health_of_passes,
        health_of_failures,
        composite,
        efficiency,
        tool_use,
        recovery,
        ..
    } = *process;
    let health = if health_of_passes.is_some() || health_of_failures.is_some() {
        view! {
            <MeanFigure name=t!("Process health of passes", "通过试次的过程健康度") mean=health_of_passes />
            <MeanFigure
                name=t!("Process health of failures", "未通过试次的过程健康度")
                mean=health_of_failures
            />
        }
        .into_any()
    } else {
        view! { <MeanFigure name=t!("Process health", "过程健康度") mean=health /> }.into_any()
    };
    let lucky = process.lucky_share.map(|share| {
        let value = tf!(
            "{n} ({share} of passes)",
            "{n} 条，占通过的 {share}",
            n = count(process.lucky.trajectories),
            share = percent(share)
        );
        view! { <Figure name=t!("Lucky successes", "侥幸成功") value link=links.path(&process.lucky) /> }
    });
    view! {
        <Figures>
            {health} <MeanFigure name=t!("Composite", "综合得分") mean=composite />
            <MeanFigure name=t!("Step efficiency", "步骤效率") mean=efficiency />
            <MeanFigure name=t!("Sensible tool use", "工具使用合理性") mean=tool_use />
            <MeanFigure name=t!("Recovery from errors", "错误恢复") mean=recovery /> {lucky}
        </Figures>
    }
    .into_any()
}

#[component]
fn MeanFigure(name: &'static str, mean: Option<Mean>) -> AnyView {
    let Some(Mean { mean, trajectories }) = mean else { return ().into_any() };
    let value = tf!("{mean:.2} (n = {n})", "{mean:.2}（{n} 条）", n = count(trajectories));
    view! { <Figure name value /> }.into_any()
}

#[component]
fn HealthMatrix<'a>(links: &'a FigureLinks, process: &'a Process) -> AnyView {
    let caption = t!(
        "Outcome against process health, in tenths. The lucky ones are top left",
        "结果与过程健康度（按 0.1 分档）。侥幸成功位于左上方"
    );
    let outcomes = [Outcome::Passed, Outcome::Failed].map(|outcome| name_of(outcome).to_owned()).to_vec();
    let tenths: Vec<String> = (0..10).map(|tenth| format!("0.{tenth}")).collect();
    let groups = [&process.of_passes, &process.of_failures];
    let most = groups.into_iter().flatten().map(|group| group.count.trajectories).max().unwrap_or(1);
    let cell = |row: usize, column: usize| {
        let Some(group) = groups[row].iter().find(|group| group.name == tenths[column]) else {
            return view! { <HeatCell text=String::new() heat=0.0 /> }.into_any();
        };
        let heat = group.count.trajectories as f64 / most as f64;
        view! { <HeatCell text=count(group.count.trajectories) heat link=links.path(&group.count) /> }
            .into_any()
    };
    view! { <Matrix caption rows=outcomes columns=tenths.clone() cell /> }.into_any()
}

#[component]
fn Method() -> AnyView {
    let definitions = [
        t!(
            "Step efficiency is the task's optimal steps over the agent's, and at most 1. If the task states none, the shortest of two or more passing trials stands in.",
            "步骤效率为任务的最优步数除以智能体的步数，最大为 1。任务未给出最优步数时，取两次以上通过试次中最短的一次。"
        ),
        t!(
            "Sensible tool use is the share of calls that worked, were allowed, and did not repeat an earlier call with the same result.",
            "工具使用合理性为成功、未被禁止且不是同结果重复的调用所占比例。"
        ),
        t!(
            "Recovery is the share of failed calls after which the next call, or a later one to the same tool, worked.",
            "错误恢复为失败调用中，下一次调用或之后对同一工具的调用成功的比例。"
        ),
        t!(
            "Process health is the weighted mean of those that apply. The composite is 60% outcome and 40% process.",
            "过程健康度为适用各项的加权平均。综合得分中结果占 60%，过程占 40%。"
        ),
        t!(
            "A pass is lucky if people judged its process poor or, where they have not said, its health is below 0.6. A suite can change the weights and that threshold.",
            "若人工判定过程差，或无人工判定且健康度低于 0.6，则该次通过为侥幸成功。权重和阈值可按任务集调整。"
        ),
    ];
    view! {
        <details>
            <summary>{t!("How each score is made", "各项得分的算法")}</summary>
            <ul>{definitions.map(|text| view! { <li>{text}</li> }).collect_view()}</ul>
        </details>
    }
    .into_any()
}
