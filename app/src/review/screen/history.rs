//! What each submission of the reviewer's own review changed.

use leptos::prelude::*;
use stepmark_model::{Answer, Quote, Revision};

use super::sheet::Sheet;
use crate::ui::language::say;
use crate::ui::numbers::moment;

/// An answer that differs from the revision before, in words.
struct Change {
    step: Option<u32>,
    question: String,
    /// Absent if there was no answer, or only its note or quotes changed.
    old: Option<String>,
    new: String,
    note: String,
    quotes: Vec<Quote>,
}

fn changes(sheet: Sheet, before: &[Answer], after: &[Answer]) -> Vec<Change> {
    let withdrawn = before.iter().filter(|old| old.question.answer_in(after).is_none());
    let withdrawn = withdrawn.map(|old| old.question.answer_or_blank(&[]));
    let changes = after.iter().cloned().chain(withdrawn).filter_map(|answer| {
        let old = answer.question.answer_in(before);
        if old == Some(&answer) {
            return None;
        }
        let new = sheet.describe(&answer);
        Some(Change {
            step: sheet.replay.step_of(&answer.question.span),
            question: say(&sheet.criterion(&answer.question)?.question),
            old: old.map(|old| sheet.describe(old)).filter(|old| *old != new),
            new,
            note: answer.note,
            quotes: answer.quotes,
        })
    });
    changes.collect()
}

#[component]
pub fn History(sheet: Sheet) -> AnyView {
    let history = move || {
        let revisions = sheet.history.get();
        if revisions.len() <= 1 {
            return None;
        }
        let sections = revisions.iter().enumerate().map(|(index, revision)| {
            let before: &[Answer] = if index == 0 { &[] } else { &revisions[index - 1].answers };
            let changes = changes(sheet, before, &revision.answers);
            view! { <RevisionSection revision changes /> }
        });
        Some(view! {
            <details class="history">
                <summary>{t!("History", "修改历史")}</summary>
                {sections.collect_view()}
            </details>
        })
    };
    history.into_any()
}

#[component]
fn RevisionSection<'a>(revision: &'a Revision, changes: Vec<Change>) -> AnyView {
    let title = match revision.number {
        0 => t!("Confirmed without hindsight", "在不知后续时确认").to_owned(),
        1 => t!("First submitted", "首次提交").to_owned(),
        number => tf!("Revision {number}", "第 {number} 版"),
    };
    view! {
        <h3>{title} " " <span class="muted">{revision.at.map(moment)}</span></h3>
        <ul>{changes.into_iter().map(|change| view! { <ChangeItem change /> }).collect_view()}</ul>
    }
    .into_any()
}

#[component]
fn ChangeItem(change: Change) -> AnyView {
    let Change { step, question, old, new, note, quotes } = change;
    view! {
        <li>
            {step.map(|step| tf!("Step {step}: ", "第 {step} 步："))} {question} " "
            {old
                .map(|old| {
                    view! {
                        <del>{old}</del>
                        " → "
                    }
                })} <b>{new}</b> <span class="example lines">{note}</span>
            {quotes.into_iter().map(|quote| view! { <q class="example lines">{quote.text}</q> }).collect_view()}
        </li>
    }
    .into_any()
}
