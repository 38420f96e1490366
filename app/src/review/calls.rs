//! What the review screen asks of the server.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};
use stepmark_model::{
    Comment, CommentId, Found, Grading, ReviewKey, ThemeChoice, ThemeId, ThemeLabelId, TrajectoryId,
    TrajectoryThemes, WorklistId,
};

use super::outline::Outline;
use crate::ui::calls::CallError;
#[cfg(feature = "ssr")]
use crate::ui::calls::serve;

#[server(prefix = "/calls", endpoint = "load_grading", input = Json)]
pub async fn load_grading(key: ReviewKey) -> Result<Grading, CallError> {
    serve(async move |visit| {
        visit.service.grading(&visit.actor, key.trajectory, key.worklist, Some(key.rubric_version)).await
    })
    .await
}

/// Nothing, if the trajectory is still at the revision `known`.
#[server(prefix = "/calls", endpoint = "load_outline", input = Json)]
pub async fn load_outline(
    trajectory: TrajectoryId,
    known: Option<i64>,
) -> Result<Option<Outline>, CallError> {
    serve(async move |visit| {
        let record = visit.service.record(&visit.actor, trajectory).await?;
        Ok((Some(record.about.revision) != known).then(|| super::outline::of(&record, visit.lang)))
    })
    .await
}

#[server(prefix = "/calls", endpoint = "find_text", input = Json)]
pub async fn find_text(trajectory: TrajectoryId, text: String) -> Result<Vec<Found>, CallError> {
    serve(async move |visit| visit.service.find(&visit.actor, trajectory, text).await).await
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Marking {
    On,
    Off,
    /// Off, where the mark is the caller's own.
    TakenBack,
}

#[server(prefix = "/calls", endpoint = "mark_steps", input = Json)]
pub async fn mark_steps(
    trajectory: TrajectoryId,
    spans: Vec<String>,
    marking: Marking,
) -> Result<(), CallError> {
    serve(async move |visit| match marking {
        Marking::On => visit.service.mark_decision_points(&visit.actor, trajectory, &spans).await,
        Marking::Off => visit.service.unmark_decision_points(&visit.actor, trajectory, &spans).await,
        Marking::TakenBack => visit.service.take_back_marks(&visit.actor, trajectory, &spans).await,
    })
    .await
}

#[server(prefix = "/calls", endpoint = "add_comment", input = Json)]
pub async fn add_comment(
    trajectory: TrajectoryId,
    span: String,
    text: String,
) -> Result<Vec<Comment>, CallError> {
    serve(async move |visit| visit.service.comment(&visit.actor, trajectory, &span, &text).await).await
}

#[server(prefix = "/calls", endpoint = "delete_comment", input = Json)]
pub async fn delete_comment(comment: CommentId) -> Result<(), CallError> {
    serve(async move |visit| visit.service.delete_comment(&visit.actor, comment).await).await
}

#[server(prefix = "/calls", endpoint = "vote_on_flag", input = Json)]
pub async fn vote_on_flag(
    trajectory: TrajectoryId,
    rule: String,
    span: String,
    vote: Option<bool>,
) -> Result<(), CallError> {
    serve(async move |visit| visit.service.vote(&visit.actor, trajectory, &rule, &span, vote).await).await
}

#[server(prefix = "/calls", endpoint = "take_next", input = Json)]
pub async fn take_next(worklist: WorklistId) -> Result<Option<TrajectoryId>, CallError> {
    serve(async move |visit| visit.service.next_trajectory(&visit.actor, worklist).await).await
}

/// What a reviewer does about a trajectory's themes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThemeAct {
    Look,
    File { theme: ThemeChoice, span: String, quote: String },
    Unfile(ThemeLabelId),
    CheckFor(Vec<ThemeId>),
    TakeChecksBack,
}

/// Returns the themes as they then stand.
#[server(prefix = "/calls", endpoint = "act_on_themes", input = Json)]
pub async fn act_on_themes(trajectory: TrajectoryId, act: ThemeAct) -> Result<TrajectoryThemes, CallError> {
    serve(async move |visit| {
        let (service, actor) = (&visit.service, &visit.actor);
        match act {
            ThemeAct::Look => {}
            ThemeAct::File { theme, span, quote } => {
                service
                    .file_under(actor, &theme, vec![stepmark_model::Passage { trajectory, span, quote }])
                    .await?;
            }
            ThemeAct::Unfile(label) => service.unfile(actor, trajectory, &[label]).await?,
            ThemeAct::CheckFor(themes) => service.check_for(actor, trajectory, &themes).await?,
            ThemeAct::TakeChecksBack => service.take_checks_back(actor, trajectory).await?,
        }
        service.themes_of(actor, trajectory).await
    })
    .await
}
