//! A glance at one trajectory, beside its row in the list.

use leptos::prelude::*;
use stepmark_analysis::themes::step_text;
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::{Story, TrajectoryId, opening, step_path};

use super::columns::ThemeChips;
use crate::ui::language::{name_of, say};
use crate::ui::names::trajectory_name;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

/// How many of the last steps, the notes and the flags are shown, and how much of each.
const EACH: usize = 4;
const CHARACTERS: usize = 300;

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let (record, row) = (service.record(actor, id).await?, service.listed(actor, id).await?);
    let remarks = service.row_remarks(actor, &[id]).await?.remove(&id).unwrap_or_default();
    let mut flags = Vec::new();
    for flag in service.flags(actor, &record).await? {
        if !flags.contains(&flag.name) {
            flags.push(flag.name);
        }
    }
    Ok(visit.fragment(|| {
        let notes = remarks.notes.iter().rev().take(EACH).map(|note| {
            view! {
                <p class="remark">
                    <b>{note.author.clone()}</b>
                    " "
                    {opening(&note.text, CHARACTERS)}
                </p>
            }
        });
        let flags = flags.iter().take(EACH).map(|name| view! { <span class="badge">{say(name)}</span> });
        view! {
            <h2>
                <a href=step_path(id, "")>{trajectory_name(&row)}</a>
            </h2>
            <p class="row">
                <OutcomeMark row=&row />
                <ThemeChips remarks=&remarks />
                {flags.collect_view()}
            </p>
            <p>{opening(&record.story.summary.task_text, CHARACTERS)}</p>
            {notes.collect_view()}
            <Steps id story=&record.story first_wrong=&remarks.first_wrong_steps />
        }
    }))
}

/// The first wrong step, and how it ends.
#[component]
fn Steps<'a>(id: TrajectoryId, story: &'a Story, first_wrong: &'a [usize]) -> AnyView {
    let last_ones = story.steps().count().saturating_sub(EACH);
    let shown = story.steps().zip(1..).filter(|(_, step)| *step > last_ones || first_wrong.contains(step));
    let items = shown.map(|(node, step)| {
        let text = step_text(story, &node.span.id).map(|(_, text)| opening(&text, CHARACTERS));
        let mark = first_wrong
            .contains(&step)
            .then(|| view! { <span class="badge warning">{t!("First wrong step", "首个错误步骤")}</span> });
        view! {
            <div>
                <p class="row">
                    <a href=step_path(id, &node.span.id)>{format!("{step} · {}", name_of(node.span.kind))}</a>
                    {mark}
                </p>
                <blockquote>{text}</blockquote>
            </div>
        }
    });
    items.collect_view().into_any()
}
