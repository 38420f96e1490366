//! A step's words with what people wrote about them.

use leptos::prelude::*;
use stepmark_model::{Listed, Note, NoteKind, step_path};
use stepmark_service::Example;

use crate::ui::language::name_of;
use crate::ui::names::trajectory_name;

/// Opens the trajectory at the step. In a list of rows, Enter follows it.
#[component]
pub fn StepLink<'a>(trajectory: &'a Listed, span: &'a str, step: Option<u32>) -> AnyView {
    let step = step.map(|step| tf!(" · step {step}", " · 第 {step} 步"));
    view! {
        <a href=step_path(trajectory.id, span) data-key="Enter">
            {trajectory_name(trajectory)}
            {step}
        </a>
    }
    .into_any()
}

#[component]
pub fn ExampleQuote<'a>(example: &'a Example) -> AnyView {
    let Example { trajectory, span, step, text, is_users, notes, .. } = example;
    let speaker = is_users.then(|| view! { <b>{t!("User: ", "用户：")}</b> });
    view! {
        <figure class="excerpt">
            {(!text.is_empty()).then(|| view! { <blockquote>{speaker} {text.clone()}</blockquote> })}
            {notes.iter().map(|note| view! { <p class="lines remark">{note.clone()}</p> }).collect_view()} <figcaption>
                <StepLink trajectory span step=*step />
            </figcaption>
        </figure>
    }
    .into_any()
}

/// A note's own words and quotes, and whose they are.
#[component]
pub fn NoteText<'a>(note: &'a Note) -> AnyView {
    let kind =
        (note.kind != NoteKind::Review).then(|| view! { <span class="badge">{name_of(note.kind)}</span> });
    let first_wrong = note
        .is_first_wrong
        .then(|| view! { <span class="badge warning">{t!("First wrong step", "首个错误步骤")}</span> });
    view! {
        {(!note.text.is_empty()).then(|| view! { <p class="lines">{note.text.clone()}</p> })}
        {note.quotes.iter().map(|quote| view! { <q class="lines">{quote.text.clone()}</q> }).collect_view()}
        <p class="row muted">
            <span>{note.author.clone()}</span>
            {kind}
            {first_wrong}
        </p>
    }
    .into_any()
}
