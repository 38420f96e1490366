//! A flag under its step, with the buttons that vote on it, or as a badge.

use leptos::prelude::*;
use stepmark_model::ShownFlag;

use crate::ui::language::say;
use crate::ui::numbers::precision;

/// The island presses the button of the reader's own vote.
#[component]
pub fn FlagCard<'a>(flag: &'a ShownFlag) -> AnyView {
    if flag.is_quiet {
        return view! {
            <details class="quiet-flag" data-rule=flag.rule.clone()>
                <summary class="badge">{say(&flag.name)}</summary>
                <span class="muted">{say(&flag.evidence)}</span>
            </details>
        }
        .into_any();
    }
    let votes = (flag.votes.total > 0)
        .then(|| tf!("This rule so far: {share}", "该规则目前：{share}", share = precision(flag.votes)));
    view! {
        <div class="flag" data-rule=flag.rule.clone() data-flagged=flag.span.clone()>
            <p>
                <i class="icon flagged"></i>
                " "
                <b>{say(&flag.name)}</b>
                " "
                {say(&flag.evidence)}
            </p>
            <div class="row">
                <button data-vote="true" aria-pressed="false">
                    {t!("Confirm", "确认")}
                    <kbd>"Y"</kbd>
                </button>
                <button data-vote="false" aria-pressed="false">
                    {t!("Dismiss", "驳回")}
                    <kbd>"Z"</kbd>
                </button>
                <span class="muted">{votes}</span>
            </div>
        </div>
    }
    .into_any()
}
