//! The bar of a discussion: moving between disagreements, presenting and following.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::{Role, Topic, WorklistId};
use stepmark_service::RoundResults;

use crate::ui::fields::HiddenField;

/// How the reader's page stands to the live discussion.
#[derive(PartialEq)]
pub enum Following {
    NobodyPresents,
    /// The reader is the one whom everyone follows.
    Presenting,
    LedBy(String),
    /// Somebody presents, and the reader has gone to a topic of their own.
    Strayed,
}

/// `place` is among the disagreements.
#[component]
pub fn Navigator<'a>(results: &'a RoundResults, place: usize, following: Following) -> AnyView {
    let worklist = results.worklist.id;
    let all = &results.disagreements;
    let here = results.topic(all[place]);
    let previous = all[..place].last().map(|&item| results.topic(item));
    let next = all.get(place + 1).map(|&item| results.topic(item));
    let presents = following == Following::Presenting;
    let present = (expect_context::<Visit>().actor.has(Role::Lead) && !presents).then(|| {
        let label = t!("Present from here", "从此处开始主持");
        view! { <LeadButton worklist topic=Some(here.clone()) label /> }
    });
    let position =
        tf!("Disagreement {n} of {total}", "第 {n} 处分歧，共 {total} 处", n = place + 1, total = all.len());
    let undecided = tf!("Without a verdict: {n}", "尚未裁定：{n} 处", n = results.undecided().count());
    view! {
        <header class="row">
            <h1 class="clip">
                <a href=results.worklist.results_path()>{results.worklist.name.clone()}</a>
            </h1>
            <div data-go="previous" title="K">
                <MoveButton worklist topic=previous presents label=t!("Previous", "上一处") />
            </div>
            <span id="place">{position}</span>
            <div data-go="next" title="J">
                <MoveButton worklist topic=next presents label=t!("Next", "下一处") />
            </div>
            <span class="muted grow">{undecided}</span>
            <span class="error" data-offline role="status" hidden>
                {t!("Reconnecting…", "正在重新连接…")}
            </span>
            <LiveState worklist here following />
            {present}
        </header>
    }
    .into_any()
}

/// Whoever `presents` takes everyone along. With no `topic`, it leads nowhere.
#[component]
fn MoveButton(worklist: WorklistId, topic: Option<Topic>, presents: bool, label: &'static str) -> AnyView {
    if presents && topic.is_some() {
        return view! { <LeadButton worklist topic label /> }.into_any();
    }
    let path = topic.map(|topic| discussion_path(worklist, Some(&topic)));
    view! {
        <a class="button" href=path>
            {label}
        </a>
    }
    .into_any()
}

/// Brings everyone to a `topic`. With none, it ends the discussion.
#[component]
fn LeadButton(worklist: WorklistId, topic: Option<Topic>, label: &'static str) -> AnyView {
    let fields = topic.map(|Topic { trajectory, question }| {
        view! {
            <HiddenField name="trajectory" value=trajectory.to_string() />
            <HiddenField name="span" value=question.span />
            <HiddenField name="criterion" value=question.criterion />
        }
    });
    view! {
        <form method="post" action=discussion_path(worklist, None) data-inline>
            {fields}
            <button>{label}</button>
        </form>
    }
    .into_any()
}

#[component]
fn LiveState(worklist: WorklistId, here: Topic, following: Following) -> AnyView {
    match following {
        Following::Presenting => view! {
            <span class="badge good">{t!("Live: everyone follows you", "实时：所有人正跟随你")}</span>
            <LeadButton worklist topic=None label=t!("End", "结束") />
        }
        .into_any(),
        Following::LedBy(name) => view! {
            <span class="badge good">{tf!("Live: following {name}", "实时：正跟随 {name}")}</span>
            <a class="button" href=discussion_path(worklist, Some(&here))>
                {t!("Stop following", "停止跟随")}
            </a>
        }
        .into_any(),
        Following::Strayed | Following::NobodyPresents => {
            // A script shows it once somebody presents.
            let is_hidden = following == Following::NobodyPresents;
            view! {
                <a class="button primary" data-rejoin hidden=is_hidden href=discussion_path(worklist, None)>
                    {t!("Rejoin the live discussion", "回到实时讨论")}
                </a>
            }
            .into_any()
        }
    }
}
