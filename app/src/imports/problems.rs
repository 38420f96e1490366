//! What is wrong with records, and whether they are whole.

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::{Finding, Phrase, Repetition, Wholeness};

use crate::ui::figures::Figure;
use crate::ui::language::{name_of, say};
use crate::ui::tables::{Column, Table};

/// Nothing unless something was sent twice.
#[component]
pub fn InflationFigure(repetition: Repetition) -> AnyView {
    match repetition.inflation() {
        Some(ratio) if repetition.duplicates > 0 => {
            let name = t!("Received per record kept", "重复膨胀倍数");
            view! { <Figure name value=format!("{ratio:.2}×") /> }.into_any()
        }
        _ => ().into_any(),
    }
}

/// Nothing if there are none, which is not to say that the record is whole.
#[component]
pub fn ProblemTable<'a>(findings: &'a [Finding]) -> AnyView {
    if findings.is_empty() {
        return ().into_any();
    }
    let columns =
        [Column::Text(t!("Problem", "问题")), Column::Text(t!("Where and why", "位置与原因")), Column::Blank];
    let rows = findings.iter().map(|finding| view! { <ProblemRow finding /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn ProblemRow<'a>(finding: &'a Finding) -> AnyView {
    let Finding { trajectory, problem } = finding;
    let span = problem.span.as_deref().unwrap_or_default();
    let link = trajectory.map(|id| view! { <a href=step_path(id, span)>{t!("Show", "查看")}</a> });
    view! {
        <tr>
            <td class="nowrap" class:error=problem.kind.damages()>
                {name_of(problem.kind)}
            </td>
            <td class="lines">{say(&problem.message)}</td>
            <td class="actions">{link}</td>
        </tr>
    }
    .into_any()
}

#[component]
pub fn WholenessStatement<'a>(wholeness: &'a Wholeness) -> AnyView {
    if wholeness.is_whole() {
        return view! { <p class="saved">"✓ " {t!("The record is whole.", "记录完整。")}</p> }.into_any();
    }
    let answer = if wholeness.is_known_to_lack() {
        t!("Not whole.", "不完整。")
    } else {
        t!("Not known yet.", "尚不可知。")
    };
    view! {
        <p>
            <b>{answer}</b>
            " "
            {say(&Phrase::sentences(&wholeness.reasons()))}
        </p>
    }
    .into_any()
}
