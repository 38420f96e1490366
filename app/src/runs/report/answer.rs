//! The top of a report: how often the run passes, why it fails, and what is not yet known.

use leptos::prelude::*;
use stepmark_analysis::report::Comparison;
use stepmark_analysis::themes::{Novelty, ThemeCount};
use stepmark_model::paths::themes::{notes_path, second_look_path, theme_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Outcome, ThemeState};
use stepmark_service::{Example, RunAnswer, RunReport};

use super::grid::TaskGrid;
use super::links::FigureLinks;
use super::next_step::NextStepCard;
use crate::judges::rates::corrected_sentence;
use crate::themes::counts::{StateBadge, rate_sentence, showing_path, trajectories_text};
use crate::themes::example::ExampleQuote;
use crate::ui::language::say;
use crate::ui::numbers::{count, percent, percent_range};

pub const TOP: usize = 3;

/// `filter` names the run.
#[component]
pub fn Answer<'a>(answer: &'a RunAnswer, filter: &'a Filter) -> AnyView {
    let links = &FigureLinks { filter: filter.clone() };
    view! {
        <section class="answer" aria-label=t!("The answer", "结论")>
            <div class="stack">
                <PassSentence answer filter />
                <TopThemes answer filter />
                <div class="charts">
                    <Unknowns run_report=&answer.run_report links />
                    <NextStepCard answer filter />
                </div>
            </div>
            <TaskGrid grid=&answer.run_report.report.tasks_by_trials links />
        </section>
    }
    .into_any()
}

fn movement(comparison: &Comparison) -> String {
    let Comparison { base, tasks, .. } = comparison;
    let points = format!("{:.1}", comparison.difference.abs() * 100.0);
    let moved = match comparison.difference {
        _ if points == "0.0" => tf!("That is level with {base}", "与 {base} 持平"),
        ..0.0 => tf!("That is {points} points below {base}", "比 {base} 低 {points} 个百分点"),
        _ => tf!("That is {points} points above {base}", "比 {base} 高 {points} 个百分点"),
    };
    let reading = match comparison.significant {
        _ if !comparison.remnants.is_empty() || !comparison.incomplete.is_empty() => {
            t!(", but one of them lacks trajectories", "，但其中有运行缺少轨迹")
        }
        _ if !comparison.unconfirmed.is_empty() => {
            t!(", which a model's errors could explain", "，但模型的误差足以造成这一差值")
        }
        true => t!(", more than chance explains", "，差异超出随机波动"),
        false if points == "0.0" => "",
        false => t!(", which may be noise", "，可能只是噪声"),
    };
    tf!("{moved} over {tasks} shared tasks{reading}.", "在 {tasks} 个共同任务上，{moved}{reading}。")
}

#[component]
pub fn PassSentence<'a>(answer: &'a RunAnswer, filter: &'a Filter) -> AnyView {
    let RunReport { counts, report, judges, .. } = &answer.run_report;
    let Some(rate) = &report.pass_rate else {
        let text =
            t!("No outcome is known yet, so there is no pass rate.", "还没有已知的结果，因此没有通过率。");
        return view! { <p class="key-sentence">{text}</p> }.into_any();
    };
    // The model's errors are in no other rate's interval.
    let corrected = judges
        .iter()
        .filter(|judge| judge.approved && counts.by_judge > 0)
        .filter_map(|judge| judge.corrected.as_ref())
        .find(|found| found.trajectories as i64 >= counts.trajectories);
    let headline = tf!(
        "Passes {share}: {passed} of {all} trials.",
        "通过率 {share}：{all} 次试次中通过 {passed} 次。",
        share = percent(rate.rate),
        passed = count(rate.passed),
        all = count(rate.trials)
    );
    let interval = rate
        .ci
        .map(|interval| tf!("95% interval {range}. ", "95% 区间 {range}。", range = percent_range(interval)));
    let source = match counts.by_people {
        people if counts.by_judge > 0 => tf!(
            "An approved model decided {model} of these, people {people}, and code {code}. This is not corrected for the model's errors. ",
            "其中 {model} 条由已获批准的模型判定，{people} 条由人工判定，{code} 条由代码判定。此结果未针对模型的误差校正。",
            model = count(counts.by_judge),
            people = count(people),
            code = count(counts.by_code())
        ),
        0 => t!("Judged by code. ", "由代码判定。").to_owned(),
        n if n == counts.passed + counts.failed => t!("Judged by people. ", "由人工判定。").to_owned(),
        n => tf!(
            "People judged {n}, and code judged the rest. ",
            "其中 {n} 条由人工判定，其余由代码判定。",
            n = count(n)
        ),
    };
    let apart = Some(report.environment_failures.trajectories).filter(|n| *n > 0);
    let apart =
        apart.map(|n| tf!("Set apart as the environment's fault: {n}. ", "另有 {n} 条环境故障已单列。"));
    if corrected.is_none() && counts.knows_only_failures() {
        let text = tf!(
            "Only failures are known: {failed} of {all} trials. The other outcomes are unknown.",
            "目前只知道失败：{all} 次试次中 {failed} 次失败，其余结果未知。",
            failed = count(counts.failed),
            all = count(counts.trajectories)
        );
        return view! {
            <div>
                <p class="key-sentence">
                    <a href=list_path(filter)>{text}</a>
                </p>
                <p class="lede">{source} {apart}</p>
            </div>
        }
        .into_any();
    }
    let against = match &answer.against_base {
        Some(Ok(comparison)) => {
            let path = with_query(
                paths::runs::COMPARE,
                &[("base", &comparison.base), ("candidate", &comparison.candidate)],
            );
            view! { <a href=path>{movement(comparison)}</a> }.into_any()
        }
        Some(Err(why)) => say(why).into_any(),
        None => t!("No earlier run of these tasks to compare with.", "这些任务没有更早的运行可供对比。")
            .into_any(),
    };
    let (headline, uncorrected) = match corrected {
        Some(found) => (
            corrected_sentence(found),
            Some(tf!("Counted as they stand: {headline} ", "按现有结果直接计数：{headline}")),
        ),
        None => (headline, None),
    };
    view! {
        <div>
            <p class="key-sentence">
                <a href=list_path(filter)>{headline}</a>
            </p>
            <p class="lede">{uncorrected} {interval} {source} {apart} {against}</p>
        </div>
    }
    .into_any()
}

#[component]
pub fn TopThemes<'a>(answer: &'a RunAnswer, filter: &'a Filter) -> AnyView {
    let seen = Vec::from_iter(answer.run_report.themes.iter().filter(|theme| theme.trajectories > 0));
    if seen.is_empty() {
        return ().into_any();
    }
    let cards = seen
        .iter()
        .take(TOP)
        .map(|theme| view! { <ThemeCard theme example=answer.examples.get(&theme.id) filter /> });
    let more = (seen.len() > TOP).then(|| {
        let text = tf!("All {n} themes", "全部 {n} 个失败模式", n = seen.len());
        view! {
            <a class="controls" href="#themes">
                {text}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h2>{t!("Why it fails, by people", "失败原因（人工）")}</h2>
            {more}
        </div>
        <ol class="plain top-themes">{cards.collect_view()}</ol>
    }
    .into_any()
}

#[component]
pub fn ThemeCard<'a>(theme: &'a ThemeCount, example: Option<&'a Example>, filter: &'a Filter) -> AnyView {
    view! {
        <li class="card stack">
            <h3>
                <a href=theme_path(theme.id)>{theme.name.clone()}</a>
                " "
                {(theme.state == ThemeState::Back).then(|| view! { <StateBadge state=theme.state /> })}
            </h3>
            <p>
                <a href=showing_path(theme, filter)>
                    <b>{trajectories_text(theme.trajectories)}</b>
                </a>
                {t!(". ", "。")}
                {rate_sentence(theme)}
            </p>
            {example.map(|example| view! { <ExampleQuote example /> })}
        </li>
    }
    .into_any()
}

fn novelty_sentence(Novelty { sorted, since_last_new, has_settled }: Novelty) -> String {
    match (has_settled, since_last_new) {
        (true, n) => tf!(
            "Rarer themes may remain, though the last {n} of {sorted} examples brought no new one.",
            "可能还有更少见的失败模式，不过 {sorted} 条示例中的最近 {n} 条没有带来新的模式。"
        ),
        (false, 0) => tf!(
            "New reviews still bring new themes: the latest example did.",
            "新的评审仍在带来新的失败模式：最新的一条示例就是。"
        ),
        (false, n) => tf!(
            "New reviews may still bring new themes. Of {sorted} examples, {n} came after the last new one.",
            "新的评审仍可能带来新的失败模式：{sorted} 条示例中，上一个新模式之后有 {n} 条。"
        ),
    }
}

/// Each with where to look into it.
fn unknowns(
    RunReport { counts, reading, report, .. }: &RunReport,
    links: &FigureLinks,
) -> Vec<(String, Option<String>)> {
    let (filter, mut all) = (&links.filter, Vec::new());
    let with_outcome = |outcome| Filter { outcome: Some(outcome), ..filter.clone() };
    if !counts.whole {
        all.push((
            tf!("The record is not known to be whole.", "记录未能确认完整。"),
            Some("#whole".to_owned()),
        ));
    }
    if counts.unknown > 0 {
        let text = tf!(
            "Trajectories with no known outcome: {n}.",
            "{n} 条轨迹的结果未知。",
            n = count(counts.unknown)
        );
        all.push((text, Some(list_path(&with_outcome(Outcome::Unknown)))));
    }
    let (failures, read) = (count(reading.failures), count(reading.failures_read));
    if reading.failures_read < reading.failures {
        let text = match reading.failures_read {
            0 => tf!(
                "Why it fails: none of its {failures} failures has all its reviews yet.",
                "失败原因：{failures} 条失败轨迹中，还没有一条完成评审。"
            ),
            _ => tf!(
                "People have read {read} of its {failures} failures.",
                "{failures} 条失败轨迹中，已读 {read} 条。"
            ),
        };
        all.push((text, Some(list_path(&with_outcome(Outcome::Failed)))));
    }
    if reading.failures_without_theme > 0 {
        let text = tf!(
            "Failures that were read and are under no theme: {n}.",
            "{n} 条已读的失败轨迹尚未归入失败模式。",
            n = reading.failures_without_theme
        );
        all.push((text, Some(notes_path(filter))));
    }
    if reading.unchecked > 0 {
        let text = tf!(
            "Read, and not checked for every theme: {n}.",
            "{n} 条已读轨迹尚未检查全部失败模式。",
            n = reading.unchecked
        );
        all.push((text, filter.run.as_deref().map(second_look_path)));
    }
    all.extend(
        reading
            .novelty
            .filter(|_| reading.failures_read < reading.failures)
            .map(|novelty| (novelty_sentence(novelty), None)),
    );
    if report.process.lucky.trajectories > 0 {
        let text = tf!(
            "Passes that may be lucky: {n}.",
            "{n} 次通过可能是侥幸。",
            n = report.process.lucky.trajectories
        );
        all.push((text, Some(links.path(&report.process.lucky))));
    }
    all
}

#[component]
fn Unknowns<'a>(run_report: &'a RunReport, links: &'a FigureLinks) -> AnyView {
    let all = unknowns(run_report, links);
    if all.is_empty() {
        return ().into_any();
    }
    let items = all.into_iter().map(|(text, path)| {
        view! {
            <li>
                <a href=path>{text}</a>
            </li>
        }
    });
    view! {
        <section class="card stack unknowns">
            <h2>{t!("Not yet known", "尚不清楚")}</h2>
            <ul>{items.collect_view()}</ul>
        </section>
    }
    .into_any()
}
