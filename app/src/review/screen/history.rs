//! What each submission of the reviewer's own review changed.

use leptos::prelude::*;
use stepmark_model::{Answer, Revision};

use super::sheet::Sheet;
use crate::ui::language::say;
use crate::ui::numbers::moment;

#[component]
pub fn History(sheet: Sheet) -> AnyView {
    let history = move || {
        let revisions = sheet.history.get();
        // Answers name steps by their numbers, which a growing record may change.
        sheet.replay.rows.track();
        if revisions.len() <= 1 {
            return None;
        }
        let sections = revisions.iter().enumerate().map(|(index, revision)| {
            let before: &[Answer] = if index == 0 { &[] } else { &revisions[index - 1].answers };
            view! { <RevisionSection sheet revision before /> }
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
fn RevisionSection<'a>(sheet: Sheet, revision: &'a Revision, before: &'a [Answer]) -> AnyView {
    let Revision { number, at, answers } = revision;
    let title = match number {
        0 => t!("Confirmed without hindsight", "在不知后续时确认").to_owned(),
        1 => t!("First submitted", "首次提交").to_owned(),
        number => tf!("Revision {number}", "第 {number} 版"),
    };
    let withdrawn = before.iter().filter(|old| old.question.answer_in(answers).is_none());
    let withdrawn: Vec<Answer> = withdrawn.map(|old| old.question.answer_or_blank(&[])).collect();
    let changes = answers.iter().chain(&withdrawn).map(|answer| {
        view! { <ChangedAnswer sheet answer old=answer.question.answer_in(before) /> }
    });
    view! {
        <h3>{title} " " <span class="muted">{at.map(moment)}</span></h3>
        <ul>{changes.collect_view()}</ul>
    }
    .into_any()
}

#[component]
fn ChangedAnswer<'a>(sheet: Sheet, answer: &'a Answer, old: Option<&'a Answer>) -> AnyView {
    if old == Some(answer) {
        return ().into_any();
    }
    let Some(criterion) = sheet.criterion(&answer.question) else { return ().into_any() };
    let step = sheet.replay.step_of(&answer.question.span).map(|step| tf!("Step {step}: ", "第 {step} 步："));
    let new = sheet.describe(answer);
    let old = old.map(|old| sheet.describe(old)).filter(|old| *old != new);
    let quotes =
        answer.quotes.iter().map(|quote| view! { <q class="example lines">{quote.text.clone()}</q> });
    view! {
        <li>
            {step} {say(&criterion.question)} " "
            {old.map(|old| view! { <del>{old}</del> " → " })}
            <b>{new}</b>
            <span class="example lines">{answer.note.clone()}</span>
            {quotes.collect_view()}
        </li>
    }
    .into_any()
}
