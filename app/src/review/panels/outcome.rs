//! How a trajectory came out: what counts, as opposed to what the agent claims.

use leptos::prelude::*;
use stepmark_analysis::reading::arguments::Difference;
use stepmark_analysis::reading::expected::{self, Action};
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::{Check, CodeCheck, Head, Score, opening, plain_text};
use stepmark_service::Record;

use super::step_link;
use crate::review::spans::find_node;
use crate::review::transcript::{Content, Field};
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;
use crate::ui::widgets::table;

pub fn exists(head: &Head) -> bool {
    !(head.scores.is_empty() && head.feedback.is_empty() && head.expected_calls.is_empty())
        || head.final_answer.is_some()
        || head.reference_answer.is_some()
        || head.final_state.is_some()
}

pub async fn show(visit: Visit, Id(id): Id) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let (head, checks) = (&record.story.head, visit.service.code_checks(&visit.actor, id).await?);
    Ok(visit.fragment(|| {
        let check = |check: CodeCheck| Check { name: format!("{} · {}", name_of(check.kind), say(&check.why)), passed: check.passed, detail: None };
        let own = Score { name: t!("The task's checks", "任务的检查").to_owned(), checks: checks.into_iter().map(check).collect(), ..Score::default() };
        let graders = [head.scores.clone(), Vec::from_iter((!own.checks.is_empty()).then_some(own))].concat();
        let scores = |title: &'static str, scores: &[Score]| {
            (!scores.is_empty()).then(|| view! { <h3>{title}</h3> {scores.iter().map(|own| score(&record, own)).collect_view()} })
        };
        let content = |title: &'static str, field, is_there: bool| {
            is_there.then(|| view! { <section><h3>{title}</h3>{Content::of_head(&record).field(field)}</section> })
        };
        view! {
            <h2>{t!("Outcome", "结果")}</h2>
            {head.stop_reason.clone().map(|reason| view! { <p class="muted lines">{tf!("Stop reason: {reason}", "停止原因：{reason}")}</p> })}
            {scores(t!("Graders", "评分器"), &graders)}
            {scores(t!("End users' feedback", "用户反馈"), &head.feedback)}
            {(!head.expected_calls.is_empty()).then(|| actions(&record))}
            <div class="answers">
                {content(t!("Reference answer", "参考答案"), Field::ReferenceAnswer, head.reference_answer.is_some())}
                {content(t!("Final answer", "最终答案"), Field::FinalAnswer, head.final_answer.is_some())}
            </div>
            <div class="answers">{content(t!("Final state", "最终状态"), Field::FinalState, head.final_state.is_some())}</div>
        }
    }))
}

fn verdict(class: &'static str, sign: &'static str, name: &'static str) -> AnyView {
    view! { <span class=format!("fit {class}")><span aria-hidden="true">{sign}</span>" "{name}</span> }
        .into_any()
}

fn score(record: &Record, score: &Score) -> AnyView {
    let check = |check: &Check| {
        let result = match check.passed {
            Some(true) => verdict("met", "✓", t!("Passed", "通过")),
            Some(false) => verdict("unmet", "✕", t!("Failed", "未通过")),
            None => verdict("muted", "–", t!("Unknown", "未知")),
        };
        let (name, detail) = (check.name.clone(), check.detail.clone());
        let about = match detail {
            Some(detail) => view! { <details open={check.passed == Some(false)}><summary>{name}</summary><p class="lines muted">{detail}</p></details> }.into_any(),
            None => name.into_any(),
        };
        view! { <dt>{result}</dt><dd>{about}</dd> }
    };
    let step =
        score.span.as_ref().and_then(|span| find_node(record, span).ok()).map(|node| step_link(record, node));
    view! {
        <div class="score">
            <div class="row"><b>{score.name.clone()}</b><span class="mono lines">{score.value.clone()}</span>{step}</div>
            {score.explanation.clone().map(|why| view! { <p class="lines muted">{why}</p> })}
            {(!score.checks.is_empty()).then(|| view! { <dl class="checks">{score.checks.iter().map(check).collect_view()}</dl> })}
        </div>
    }
    .into_any()
}

/// The arguments in which two calls differ, under the headings for the left one and the right one.
pub fn differences(all: &[Difference], [left, right]: [&'static str; 2]) -> AnyView {
    let row = |difference: &Difference| {
        let value = |value: &Option<String>| match value.clone() {
            Some(value) => view! { <td><pre>{value}</pre></td> }.into_any(),
            None => view! { <td class="muted">{t!("(absent)", "（无）")}</td> }.into_any(),
        };
        view! { <tr><td><pre>{difference.path.clone()}</pre></td>{value(&difference.left)}{value(&difference.right)}</tr> }
    };
    view! { <div class="differences">{table(&[t!("Argument", "参数"), left, right], all.iter().map(row).collect_view())}</div> }.into_any()
}

fn actions(record: &Record) -> AnyView {
    let row = |action: &Action| {
        let (fit, name, node, detail) = match action {
            Action::Matched(call, node) => {
                (verdict("met", "✓", t!("Matched", "一致")), &call.name, Some(*node), None)
            }
            Action::ArgumentsDiffer(call, node, all) => {
                let detail = differences(all, [t!("Expected", "预期"), t!("Actual", "实际")]);
                (
                    verdict("unmet", "≠", t!("Arguments differ", "参数不同")),
                    &call.name,
                    Some(*node),
                    Some(detail),
                )
            }
            Action::Missing(call) => {
                let detail = view! { <pre>{plain_text(&call.arguments)}</pre> }.into_any();
                (verdict("unmet", "✕", t!("Missing", "缺失")), &call.name, None, Some(detail))
            }
            Action::Extra(node) => (
                verdict("muted", "+", t!("Extra", "额外")),
                &record.story.nodes[*node].span.name,
                Some(*node),
                None,
            ),
        };
        let span = node.map(|node| &record.story.nodes[node].span);
        let arguments = span.filter(|_| detail.is_none()).map(|span| opening(&plain_text(&span.input), 160));
        view! {
            <dt>{fit}</dt>
            <dd>
                <div class="title">
                    <b class="mono nowrap">{name.clone()}</b>
                    {span.is_some_and(|span| span.failed).then(|| view! { <span class="error nowrap">{t!("Error", "错误")}</span> })}
                    <span class="clip grow mono muted">{arguments}</span>
                    {node.map(|node| step_link(record, node))}
                </div>
                {detail}
            </dd>
        }
    };
    view! {
        <h3>{t!("Expected and actual actions", "预期操作与实际操作")}</h3>
        <p class="muted">{t!("Compared by name and arguments, in any order. A grader may be more lenient.", "按名称和参数比对，不计顺序。评分器的判定可能更宽松。")}</p>
        <dl class="checks expected">{expected::compare(&record.story).iter().map(row).collect_view()}</dl>
    }
    .into_any()
}
