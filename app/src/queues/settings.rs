//! Changing a queue or a round while it runs.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Role, User, WorklistKind, paths};
use stepmark_service::{QueueSettings, WorklistStatus};

use super::new::{Form, gold_field, overlap_fields, sample_fields};
use crate::ui::widgets::{reviewer_choices, seen_field, text_area};

pub fn settings(status: &WorklistStatus, users: &[User]) -> AnyView {
    let queue = &status.worklist;
    let (settings, is_queue) =
        (QueueSettings::of(queue, &status.reviewers), queue.kind == WorklistKind::Queue);
    let shares = is_queue.then(|| {
        view! { <div class="row end">{overlap_fields(queue.overlap)} {gold_field(queue.gold_share)} {queue.draw.as_ref().map(sample_fields)}</div> }
    });
    view! {
        <details id="settings" open={status.stalled > 0}>
            <summary>{if is_queue { t!("Change the queue", "修改队列") } else { t!("Change the round", "修改轮次") }}</summary>
            <form class="card stack" method="post" action=queue.path() data-inline>
                {seen_field(&settings)} {shares}
                {reviewer_choices(users, &settings.reviewers)}
                <label>{t!("Instructions for reviewers", "给评审员的说明")}{text_area("instructions", &queue.instructions)}</label>
                <p class="muted">{t!(
                    "Submitted reviews always stay. A removed reviewer gives up what they had not finished. With fewer reviews to wait for, the gate may rule otherwise.",
                    "已提交的评审始终保留。被移除的评审员将交回未完成的轨迹。所需评审减少后，门禁的判定可能改变。"
                )}</p>
                <div><button class="primary">{t!("Save", "保存")}</button></div>
            </form>
        </details>
    }
    .into_any()
}

pub async fn change(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let (overlap, gold_share, sample_share) = (form.overlap(), form.gold_share(), form.sample_share());
    let Form { instructions, reviewer: reviewers, keeps_filling, .. } = form;
    let settings =
        QueueSettings { instructions, reviewers, overlap, gold_share, sample_share, keeps_filling };
    visit.service.change_queue(&visit.actor, id, parse_edit(&body, settings)?).await?;
    redirect(&visit.service.worklist(&visit.actor, id).await?.worklist.path())
}

#[derive(Deserialize)]
pub struct Wider {
    share: f64,
}

pub async fn widen(visit: Visit, Id(id): Id, Fields(Wider { share }): Fields<Wider>) -> Reply {
    visit.service.widen_sample(&visit.actor, id, share).await?;
    redirect(&paths::queues::QUEUE.with(id))
}
