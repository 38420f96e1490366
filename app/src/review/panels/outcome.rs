//! How a trajectory came out: what counts, as opposed to what the agent claims.

use leptos::prelude::*;
use stepmark_analysis::deeds::Activity;
use stepmark_analysis::reading::arguments::Difference;
use stepmark_analysis::reading::expected::{self, Action};
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::{Check, CodeCheck, Head, Score, TrajectoryId, opening, plain_text};
use stepmark_service::Record;

use super::step_link::StepLink;
use crate::review::spans::find_node;
use crate::review::transcript::{Content, Field};
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub fn exists(head: &Head) -> bool {
    !(head.scores.is_empty() && head.feedback.is_empty() && head.expected_calls.is_empty())
        || head.final_answer.is_some()
        || head.reference_answer.is_some()
        || head.final_state.is_some()
}

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let checks = visit.service.code_checks(&visit.actor, id).await?;
    Ok(visit.fragment(|| view! { <OutcomePanel record=&record checks /> }))
}

#[component]
fn OutcomePanel<'a>(record: &'a Record, checks: Vec<CodeCheck>) -> AnyView {
    let head = &record.story.head;
    let mut graders = head.scores.clone();
    if !checks.is_empty() {
        graders.push(score_of(checks));
    }
    let stop_reason = head.stop_reason.as_ref().map(|reason| {
        view! { <p class="muted lines">{tf!("Stop reason: {reason}", "停止原因：{reason}")}</p> }
    });
    view! {
        <h2>{t!("Outcome", "结果")}</h2>
        {stop_reason}
        <Scores record title=t!("Graders", "评分者") scores=&graders />
        <Scores record title=t!("End users' feedback", "用户反馈") scores=&head.feedback />
        {(!head.expected_calls.is_empty()).then(|| view! { <Actions record /> })}
        <div class="answers">
            <HeadField record title=t!("Reference answer", "参考答案") field=Field::ReferenceAnswer />
            <HeadField record title=t!("Final answer", "最终答案") field=Field::FinalAnswer />
        </div>
        <div class="answers">
            <HeadField record title=t!("Final state", "最终状态") field=Field::FinalState />
        </div>
    }
    .into_any()
}

/// The task's checks, as one more grader.
fn score_of(checks: Vec<CodeCheck>) -> Score {
    let checks = checks.into_iter().map(|check| Check {
        name: format!("{} · {}", name_of(check.kind), say(&check.why)),
        passed: check.passed,
        detail: None,
    });
    Score {
        name: t!("The task's checks", "任务的检查").to_owned(),
        checks: checks.collect(),
        ..Score::default()
    }
}

#[component]
fn HeadField<'a>(record: &'a Record, title: &'static str, field: Field) -> AnyView {
    let content = Content::of_head(record);
    if !content.has(field) {
        return ().into_any();
    }
    view! {
        <section>
            <h3>{title}</h3>
            {content.field(field)}
        </section>
    }
    .into_any()
}

#[component]
fn Scores<'a>(record: &'a Record, title: &'static str, scores: &'a [Score]) -> AnyView {
    if scores.is_empty() {
        return ().into_any();
    }
    view! {
        <h3>{title}</h3>
        {scores.iter().map(|score| view! { <ScoreEntry record score=score.clone() /> }).collect_view()}
    }
    .into_any()
}

#[component]
fn ScoreEntry<'a>(record: &'a Record, score: Score) -> AnyView {
    let node = score.span.and_then(|span| find_node(record, &span).ok());
    let has_checks = !score.checks.is_empty();
    let checks = score.checks.into_iter().map(|check| view! { <CheckEntry check /> });
    view! {
        <div class="score">
            <div class="row">
                <b>{score.name}</b>
                <span class="mono lines">{score.value}</span>
                {node.map(|node| view! { <StepLink record node /> })}
            </div>
            {score.explanation.map(|why| view! { <p class="lines muted">{why}</p> })}
            {has_checks.then(|| view! { <dl class="checks">{checks.collect_view()}</dl> })}
        </div>
    }
    .into_any()
}

#[component]
fn CheckEntry(check: Check) -> AnyView {
    let Check { name, passed, detail } = check;
    let result = match passed {
        Some(true) => view! { <Fit tone="met" sign="✓" name=t!("Passed", "通过") /> },
        Some(false) => view! { <Fit tone="unmet" sign="✕" name=t!("Failed", "未通过") /> },
        None => view! { <Fit tone="muted" sign="–" name=t!("Unknown", "未知") /> },
    };
    let about = match detail {
        Some(detail) => view! {
            <details open={passed == Some(false)}>
                <summary>{name}</summary>
                <p class="lines muted">{detail}</p>
            </details>
        }
        .into_any(),
        None => name.into_any(),
    };
    view! {
        <dt>{result}</dt>
        <dd>{about}</dd>
    }
    .into_any()
}

/// Whether what was expected came about. `tone` is a class.
#[component]
fn Fit(tone: &'static str, sign: &'static str, name: &'static str) -> AnyView {
    view! {
        <span class=format!("fit {tone}")>
            <span aria-hidden="true">{sign}</span>
            " "
            {name}
        </span>
    }
    .into_any()
}

#[component]
fn Actions<'a>(record: &'a Record) -> AnyView {
    let how = t!(
        "Compared by name and arguments, in any order. A grader may be more lenient.",
        "按名称和参数比对，不计顺序。评分者的判定可能更宽松。"
    );
    let actions = expected::compare(&record.story).into_iter();
    view! {
        <h3>{t!("Expected and actual actions", "预期操作与实际操作")}</h3>
        <p class="muted">{how}</p>
        <dl class="checks expected">{actions.map(|action| view! { <ActionEntry record action /> }).collect_view()}</dl>
    }
    .into_any()
}

#[component]
fn ActionEntry<'a>(record: &'a Record, action: Action<'a>) -> AnyView {
    let deeds = &record.overview().deeds;
    let deed_at = |node| Some(&deeds[deeds.binary_search_by_key(&node, |deed| deed.node).ok()?]);
    let is_change = |node| deed_at(node).is_some_and(|deed| deed.activity >= Activity::Edits);
    let fit = match action {
        Action::Matched(..) => view! { <Fit tone="met" sign="✓" name=t!("Matched", "一致") /> },
        Action::ArgumentsDiffer(..) => {
            view! { <Fit tone="unmet" sign="≠" name=t!("Arguments differ", "参数不同") /> }
        }
        Action::Missing(_) => view! { <Fit tone="unmet" sign="✕" name=t!("Missing", "缺失") /> },
        Action::Extra(node) if is_change(node) => {
            view! { <Fit tone="unmet" sign="+" name=t!("Extra change", "额外改动") /> }
        }
        Action::Extra(_) => view! { <Fit tone="muted" sign="+" name=t!("Extra", "额外") /> },
    };
    let (name, node) = match action {
        Action::Matched(call, node) | Action::ArgumentsDiffer(call, node, _) => (&call.name, Some(node)),
        Action::Missing(call) => (&call.name, None),
        Action::Extra(node) => (&record.story.nodes[node].span.name, Some(node)),
    };
    let detail = match action {
        Action::ArgumentsDiffer(_, _, differences) => {
            let (left, right) = (t!("Expected", "预期"), t!("Actual", "实际"));
            Some(view! { <Differences differences left right /> }.into_any())
        }
        Action::Missing(call) => Some(view! { <pre>{plain_text(&call.arguments)}</pre> }.into_any()),
        Action::Extra(node) if is_change(node) => Some(Content::of(record, node).field(Field::Input)),
        Action::Matched(..) | Action::Extra(_) => None,
    };
    let span = node.map(|node| &record.story.nodes[node].span);
    let has_failed = span.is_some_and(|span| span.failed);
    let arguments = match span {
        Some(span) if detail.is_none() => Some(opening(&plain_text(&span.input), 160)),
        _ => None,
    };
    // In a narrow panel, the arguments would be cut before their first value.
    let subject = node.and_then(deed_at).filter(|_| arguments.is_some()).map(|deed| deed.subject.clone());
    view! {
        <dt>{fit}</dt>
        <dd>
            <div class="title">
                <b class="mono nowrap">{name.clone()}</b>
                {has_failed.then(|| view! { <span class="error nowrap">{t!("Error", "错误")}</span> })}
                <span class="clip grow mono muted" title=arguments.clone()>
                    {subject.or(arguments.clone())}
                </span>
                {node.map(|node| view! { <StepLink record node /> })}
            </div>
            {detail}
        </dd>
    }
    .into_any()
}

/// The arguments in which two calls differ, under the headings for the left one and the right one.
#[component]
pub fn Differences(differences: Vec<Difference>, left: &'static str, right: &'static str) -> AnyView {
    let columns = [Column::Text(t!("Argument", "参数")), Column::Text(left), Column::Text(right)];
    let rows = differences.into_iter().map(|difference| {
        view! {
            <tr>
                <td>
                    <pre>{difference.path}</pre>
                </td>
                <ArgumentCell value=difference.left />
                <ArgumentCell value=difference.right />
            </tr>
        }
    });
    view! {
        <div class="differences">
            <Table columns>{rows.collect_view()}</Table>
        </div>
    }
    .into_any()
}

#[component]
fn ArgumentCell(value: Option<String>) -> AnyView {
    match value {
        Some(value) => view! {
            <td>
                <pre>{value}</pre>
            </td>
        }
        .into_any(),
        None => view! { <td class="muted">{t!("(absent)", "（无）")}</td> }.into_any(),
    }
}
