//! What a page says in place of its content, or above it.

use leptos::prelude::*;
use stepmark_model::Error;

use super::language::say;
use crate::ui::numbers::count;

/// Its children say what to do about it.
#[component]
pub fn EmptyState(title: &'static str, children: Children) -> AnyView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            {children()}
        </div>
    }
    .into_any()
}

/// Why a page cannot show what was asked for.
#[component]
pub fn ErrorNotice(error: Error) -> AnyView {
    view! {
        <p class="notice trouble lines" role="alert">
            {say(&error.message)}
        </p>
    }
    .into_any()
}

/// A link or token that is shown only once.
#[component]
pub fn SecretNotice(#[prop(into)] explanation: String, secret: String) -> AnyView {
    let label = t!("Shown once", "仅显示一次");
    view! {
        <div class="notice" role="status">
            <p>{explanation}</p>
            <div class="row">
                <input id="secret" class="grow mono" readonly value=secret aria-label=label />
                <button type="button" data-copy="#secret" data-done=t!("Copied", "已复制")>
                    {t!("Copy", "复制")}
                </button>
            </div>
        </div>
    }
    .into_any()
}

/// For a search or filter that could not be tested on some trajectories.
#[component]
pub fn UntestedNotice(untested: i64) -> AnyView {
    let text = tf!(
        "Trajectories left out: {n}. What this search or filter asks about is hidden from you by a queue or round of yours.",
        "有 {n} 条轨迹未列出：此搜索或筛选涉及的内容已被你所在的队列或轮次隐藏。",
        n = count(untested)
    );
    view! {
        <p class="notice" role="status">
            {text}
        </p>
    }
    .into_any()
}

/// For a page that lists or offers runs.
#[component]
pub fn HiddenRunsNotice() -> AnyView {
    let text = t!(
        "A queue or round of yours hides which runs it draws on, while it may still ask you for a review. Those runs, with their models and cases, are not named here.",
        "你所在的队列或轮次在仍可能需要你评审期间，会隐藏轨迹来自哪些运行。此处不显示这些运行的名称、模型和案例。"
    );
    view! {
        <p class="notice" role="status">
            {text}
        </p>
    }
    .into_any()
}

/// For a page of notes or themes.
#[component]
pub fn BlindNotice() -> AnyView {
    let text = t!(
        "While you review some trajectories blind, other people's notes and themes on those are left out here.",
        "你正在盲评部分轨迹，此处不含他人对这些轨迹的备注和失败模式。"
    );
    view! {
        <p class="muted" role="status">
            {text}
        </p>
    }
    .into_any()
}
