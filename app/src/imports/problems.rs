//! What is wrong with records, and whether they are whole.

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::{Finding, Phrase, Repetition, Wholeness};

use crate::ui::language::{name_of, say};
use crate::ui::widgets::table;

/// A figure, if anything was sent twice.
pub fn inflation(repetition: Repetition) -> Option<(&'static str, String, Option<String>)> {
    let ratio = repetition.inflation().filter(|_| repetition.duplicates > 0)?;
    Some((t!("Received per record kept", "重复膨胀倍数"), format!("{ratio:.2}×"), None))
}

/// Nothing if there are none, which is not to say that the record is whole.
pub fn list(findings: &[Finding]) -> Option<AnyView> {
    findings.first()?;
    let row = |Finding { trajectory, problem }: &Finding| {
        let link = trajectory.map(|id| {
            view! { <a href=step_path(id, problem.span.as_deref().unwrap_or_default())>{t!("Show", "查看")}</a> }
        });
        view! {
            <tr>
                <td class="nowrap" class:error=problem.kind.damages()>{name_of(problem.kind)}</td>
                <td class="lines">{say(&problem.message)}</td>
                <td class="actions">{link}</td>
            </tr>
        }
    };
    Some(table(
        &[t!("Problem", "问题"), t!("Where and why", "位置与原因"), ""],
        findings.iter().map(row).collect_view(),
    ))
}

pub fn wholeness(wholeness: &Wholeness) -> AnyView {
    if wholeness.is_whole() {
        return view! { <p class="saved">"✓ " {t!("The record is whole.", "记录完整。")}</p> }.into_any();
    }
    let word = if wholeness.is_known_to_lack() {
        t!("Not whole.", "不完整。")
    } else {
        t!("Not known yet.", "尚不可知。")
    };
    view! { <p><b>{word}</b> " " {say(&Phrase::sentences(&wholeness.reasons()))}</p> }.into_any()
}
