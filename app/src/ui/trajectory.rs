//! What is said of a trajectory wherever it is listed, and of an answer about it.

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::{Answer, Keyed, Listed, Outcome, Quote, TrajectoryId};

use super::language::name_of;
use super::numbers::count;

/// Stands for what the reader may not see yet.
#[component]
pub fn HiddenValue() -> AnyView {
    let why = t!("Hidden by a queue or round of yours", "已被你所在的队列或轮次隐藏");
    view! {
        <span class="muted nowrap" title=why>
            {t!("Hidden", "已隐藏")}
        </span>
    }
    .into_any()
}

#[component]
pub fn ArrivingBadge() -> AnyView {
    let why = t!(
        "Until it has ended, no judge reads it, and it is queued only if you tick it yourself",
        "结束之前，评判器不会读取它；只有单独勾选才会将其加入队列"
    );
    view! {
        <span class="badge" title=why>
            {t!("Still arriving", "仍在接收中")}
        </span>
    }
    .into_any()
}

#[component]
pub fn StepCount<'a>(row: &'a Listed) -> AnyView {
    if row.hidden.future {
        return view! { <HiddenValue /> }.into_any();
    }
    count(row.summary.steps).into_any()
}

#[component]
pub fn OutcomeMark<'a>(row: &'a Listed) -> AnyView {
    if row.hidden.outcome {
        return view! { <HiddenValue /> }.into_any();
    }
    let source = match (row.by_people, row.reward) {
        (true, _) => t!("The reviewers' verdict", "评审员的结论").to_owned(),
        _ if row.is_decided_by_judge() => {
            t!("By an approved model judge", "由已获批准的模型评判器判定").to_owned()
        }
        (false, Some(reward)) if row.outcome == Outcome::Unknown => {
            tf!(
                "The reward, {reward}, does not settle it. The run's report or the Outcome panel says why",
                "奖励 {reward} 不足以判定。原因见运行报告或结果面板"
            )
        }
        (false, Some(reward)) => tf!("By code: reward {reward}", "由代码判定：奖励 {reward}"),
        (false, None) if row.outcome != Outcome::Unknown => {
            t!("By code: the task's checks", "由代码判定：任务的检查").to_owned()
        }
        (false, None) => t!("No reward and no verdict", "没有奖励，也没有结论").to_owned(),
    };
    let mark = match row.outcome {
        Outcome::Passed => "✓",
        Outcome::Failed => "✕",
        Outcome::Unknown => "–",
    };
    let by_people = row.by_people.then(|| {
        view! { <i class="icon user" role="img" aria-label=t!("by people", "人工判定")></i> }
    });
    let by_judge = row.is_decided_by_judge().then(|| {
        view! { <i class="icon model" role="img" aria-label=t!("by a model", "模型判定")></i> }
    });
    view! {
        <span class=format!("outcome {}", row.outcome.key()) title=source>
            <span aria-hidden="true">{mark}</span>
            {name_of(row.outcome)}
            {by_people}
            {by_judge}
        </span>
    }
    .into_any()
}

/// An answer's note and quotes.
#[component]
pub fn Reasons<'a, F: Fn(&str) -> Option<u32>>(
    trajectory: TrajectoryId,
    answer: &'a Answer,
    step_of: F,
) -> AnyView {
    let quotes = answer.quotes.iter().map(|Quote { span, text }| {
        let link = step_of(span).map(|step| {
            view! {
                <figcaption>
                    <a href=step_path(trajectory, span)>{tf!("Step {step}", "第 {step} 步")}</a>
                </figcaption>
            }
        });
        view! {
            <figure class="quote">
                <blockquote class="lines" tabindex="0">
                    {text.clone()}
                </blockquote>
                {link}
            </figure>
        }
    });
    view! {
        <p class="lines">{answer.note.clone()}</p>
        {quotes.collect_view()}
    }
    .into_any()
}
