//! The second look: checking what was read earlier for the themes that came later.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, redirect};
use stepmark_model::paths::themes::{SECOND_LOOK, second_look_path};
use stepmark_model::{Progress, ThemeId, TrajectoryId, phrase, run_path, step_path};
use stepmark_service::{SecondLook, UncheckedTrajectory};

use super::example::{NoteText, StepLink};
use crate::ui::fields::HiddenField;
use crate::ui::figures::ProgressBar;
use crate::ui::fold::KeyHints;
use crate::ui::names::trajectory_name;
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

#[derive(Deserialize)]
pub struct OfRun {
    run: String,
}

pub async fn show(visit: Visit, Params(OfRun { run }): Params<OfRun>) -> Reply {
    let look = visit.service.second_look(&visit.actor, &run).await?;
    Ok(visit.page(phrase!("Second look", "复查"), || view! { <SecondLookPage run=&run look /> }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Looked {
    run: String,
    trajectory: TrajectoryId,
    asked: Vec<ThemeId>,
    shown: Vec<ThemeId>,
}

pub async fn save(visit: Visit, Fields(form): Fields<Looked>) -> Reply {
    visit.service.finish_second_look(&visit.actor, form.trajectory, &form.asked, &form.shown).await?;
    redirect(&second_look_path(&form.run))
}

#[component]
fn SecondLookPage<'a>(run: &'a str, look: SecondLook) -> AnyView {
    let progress = Progress { done: (look.read - look.left) as i64, total: look.read as i64 };
    let body = if look.next.is_empty() {
        let back = view! {
            <a class="button primary" href=run_path(run)>
                {t!("The report", "查看报告")}
            </a>
        };
        let text = t!(
            "Every trajectory that has been read is checked for every theme so far.",
            "已读的每条轨迹都已针对现有的全部失败模式检查过。"
        );
        view! {
            <EmptyState title=t!("Nothing to check", "没有待复查的轨迹")>
                <p>{text}</p>
                {back}
            </EmptyState>
        }
        .into_any()
    } else {
        let purpose = t!(
            "These were read without being checked for some themes. Tick any that a trajectory shows. A theme has no rate until this is done.",
            "这些轨迹已读，但尚未针对部分失败模式检查。请勾选其中出现的模式。复查完成之前，相应模式没有比率。"
        );
        let hints = vec![
            ("J K", t!("move", "移动")),
            ("1 … 9", t!("tick a theme", "勾选失败模式")),
            ("⏎", t!("done", "完成")),
            ("O", t!("open", "打开")),
        ];
        let cards = look.next.iter().map(|unchecked| view! { <LookCard run unchecked /> }).collect_view();
        view! {
            <p class="lede">{purpose}</p>
            <KeyHints hints />
            <div class="stack" data-rows="start">
                {cards}
            </div>
        }
        .into_any()
    };
    view! {
        <div class="heading">
            <h1>
                {t!("Second look", "复查")} " " <a class="muted" href=run_path(run)>
                    {run.to_owned()}
                </a>
            </h1>
            {(look.read > 0).then(|| view! { <ProgressBar progress /> })}
        </div>
        {body}
    }
    .into_any()
}

#[component]
fn LookCard<'a>(run: &'a str, unchecked: &'a UncheckedTrajectory) -> AnyView {
    let UncheckedTrajectory { trajectory, notes, shown, unchecked } = unchecked;
    let asked = unchecked
        .iter()
        .flat_map(|theme| &theme.covers)
        .map(|id| view! { <HiddenField name="asked" value=id.to_string() /> });
    let choices = unchecked.iter().enumerate().map(|(place, theme)| {
        let key = (place < 9).then(|| (place + 1).to_string());
        view! {
            <label class="check" title=theme.description.clone()>
                <input type="checkbox" name="shown" value=theme.id.to_string() data-key=key.clone() />
                {key.clone().map(|key| view! { <kbd aria-hidden="true">{key}</kbd> })}
                {theme.name.clone()}
            </label>
        }
    });
    let written = notes.iter().map(|(note, step, text)| {
        let place = step.map(|_| {
            view! {
                <blockquote>{text.clone()}</blockquote>
                <p>
                    <StepLink trajectory span=&note.span step=*step />
                </p>
            }
        });
        view! {
            <div class="stack">
                <NoteText note />
                {place}
            </div>
        }
    });
    let none = notes.is_empty().then(|| view! { <p class="muted">{t!("It has no notes, so open it to check.", "它没有备注，请打开后检查。")}</p> });
    view! {
        <form class="card look" method="post" action=SECOND_LOOK data-inline data-row-item tabindex="-1">
            <HiddenField name="run" value=run />
            <HiddenField name="trajectory" value=trajectory.id.to_string() />
            {asked.collect_view()}
            <fieldset class="stack">
                <legend>{t!("Does it also show these?", "是否还出现了这些？")}</legend>
                {choices.collect_view()}
                <div>
                    <button class="primary" data-key="Enter">
                        {t!("Only those ticked", "只有勾选的这些")}
                    </button>
                </div>
            </fieldset>
            <div class="stack">
                <p class="row">
                    <a href=step_path(trajectory.id, "") data-key="o">
                        <b>{trajectory_name(trajectory)}</b>
                    </a>
                    <OutcomeMark row=trajectory />
                    {shown.iter().map(|name| view! { <span class="chip">{name.clone()}</span> }).collect_view()}
                </p>
                {written.collect_view()}
                {none}
            </div>
        </form>
    }
    .into_any()
}
