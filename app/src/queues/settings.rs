//! Changing a queue or a round while it runs.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Role, User, WorklistId, WorklistKind, paths};
use stepmark_service::{QueueSettings, WorklistStatus};

use super::draw::{KeepsFillingField, SampleShareField};
use super::fields::{WorklistFields, WorkloadFields};
use crate::ui::fields::{GuestTextField, ReviewerChoices, SeenField, TextAreaField};

pub async fn change(visit: Visit, Id(id): Id<WorklistId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: WorklistFields = parse_fields(&body)?;
    visit.service.change_queue(&visit.actor, id, parse_edit(&body, form.into_settings())?).await?;
    redirect(&visit.service.worklist(&visit.actor, id).await?.worklist.path())
}

#[derive(Deserialize)]
pub struct Wider {
    share: f64,
}

pub async fn widen(visit: Visit, Id(id): Id<WorklistId>, Fields(Wider { share }): Fields<Wider>) -> Reply {
    visit.service.widen_sample(&visit.actor, id, share).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

#[component]
pub fn SettingsForm<'a>(status: &'a WorklistStatus, users: Vec<User>) -> AnyView {
    let worklist = &status.worklist;
    let settings = QueueSettings::of(worklist, &status.reviewers);
    let is_queue = worklist.kind == WorklistKind::Queue;
    let title = if is_queue {
        t!("Change the queue", "修改队列")
    } else {
        t!("Change the round", "修改轮次")
    };
    let shares = is_queue.then(|| {
        view! {
            <div class="row end">
                <WorkloadFields overlap=worklist.overlap gold_share=worklist.gold_share />
                {worklist
                    .draw
                    .as_ref()
                    .map(|draw| {
                        view! {
                            <SampleShareField share=draw.sample_share />
                            <KeepsFillingField checked=draw.keeps_filling />
                        }
                    })}
            </div>
        }
    });
    let explanation = t!(
        "Submitted reviews always stay. A removed reviewer gives up what they had not finished. With fewer reviews to wait for, the gate may rule otherwise.",
        "已提交的评审始终保留。被移除的评审员将交回未完成的轨迹。所需评审减少后，门禁的判定可能改变。"
    );
    view! {
        <details id="settings" open={status.stalled > 0}>
            <summary>{title}</summary>
            <form class="card stack" method="post" action=worklist.path() data-inline>
                <SeenField shown=&settings />
                {shares}
                <ReviewerChoices users=users.clone() chosen=settings.reviewers />
                <GuestTextField users=&users redacts=settings.redacts_for_guests />
                <TextAreaField
                    label=t!("Instructions for reviewers", "给评审员的说明")
                    name="instructions"
                    text=settings.instructions
                />
                <p class="muted">{explanation}</p>
                <div>
                    <button class="primary">{t!("Save", "保存")}</button>
                </div>
            </form>
        </details>
    }
    .into_any()
}
