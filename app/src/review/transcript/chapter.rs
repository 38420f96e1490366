//! The heading of a chapter, which is all that shows of it while it is folded.

use leptos::prelude::*;
use stepmark_analysis::chapters::{Chapter, FailedCheck};
use stepmark_model::SpanKind;

use super::steps::MAX_NESTING;
use crate::review::icons::KindIcon;
use crate::ui::language::{name_of, say};

/// The island folds it, and shows the marks of its flags and decision points.
#[component]
pub fn ChapterHeading<'a>(chapter: &'a Chapter, is_shut: bool) -> AnyView {
    let steps = match chapter.steps {
        [0, _] => String::new(),
        [first, last] if first == last => first.to_string(),
        [first, last] => format!("{first}–{last}"),
    };
    let request = chapter.request.clone().map(|(kind, text)| view! { <Said kind text class="request" /> });
    let reply = chapter.reply.clone().map(|text| view! { <Said kind=SpanKind::Model text class="reply" /> });
    let summary = say(&chapter.summary);
    let errors = (chapter.errors > 0).then(|| {
        let label = match chapter.errors {
            1 => t!("1 error", "1 个错误").to_owned(),
            n => tf!("{n} errors", "{n} 个错误"),
        };
        view! { <span class="error nowrap">{label}</span> }
    });
    let checks = chapter.failed_checks.iter().map(|check| view! { <FailedCheckBadge check /> });
    let doings = (!summary.is_empty()).then(|| {
        view! {
            <span class="doings">
                <KindIcon kind=SpanKind::Tool />
                <span class="clip" title=summary.clone()>
                    {summary.clone()}
                </span>
                {errors}
                {checks.collect_view()}
            </span>
        }
    });
    view! {
        <button
            class="chapter"
            data-node=chapter.opener
            aria-expanded=(!is_shut).to_string()
            style=format!("--nesting:{}", chapter.depth.min(MAX_NESTING))
        >
            <span class="chapter-steps">{steps}</span>
            <span class="chapter-lines" class:has-doings=!summary.is_empty()>
                {request}
                {doings}
                {reply}
            </span>
            <i class="icon flagged" role="img" aria-label=t!("Flagged", "可疑")></i>
            <i class="icon point" role="img" aria-label=t!("Decision point", "决策点")></i>
        </button>
    }
    .into_any()
}

#[component]
fn Said(kind: SpanKind, text: String, class: &'static str) -> AnyView {
    let speaker = if kind == SpanKind::Agent { t!("Sub-agent", "子智能体") } else { name_of(kind) };
    view! {
        <span class=class>
            <KindIcon kind />
            <span class="muted nowrap">{speaker}</span>
            <span class="clip">{text}</span>
        </span>
    }
    .into_any()
}

#[component]
fn FailedCheckBadge<'a>(check: &'a FailedCheck) -> AnyView {
    let outcome = match (check.times, check.is_mended) {
        (1, false) => t!("failed", "失败").to_owned(),
        (n, false) => tf!("failed ×{n}", "失败 ×{n}"),
        (_, true) => t!("failed, then ran", "先失败，后无报错").to_owned(),
    };
    view! {
        <span class="badge failed-check" class:damaged=!check.is_mended title=check.command.clone()>
            <span class="clip mono">{check.command.clone()}</span>
            " "
            <b class="nowrap">{outcome}</b>
        </span>
    }
    .into_any()
}
