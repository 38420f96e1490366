//! What islands ask of the server. Each is one call to the service, which checks permissions.

use leptos::prelude::*;
use leptos::server_fn::codec::{Json, JsonEncoding};
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};
use stepmark_model::{Comment, Error, ErrorKind, Found, Grading, ReviewKey, Rubric, Save, Saved, phrase};

use crate::review::outline::Outline;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallError {
    pub error: Error,
}

impl std::fmt::Display for CallError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl FromServerFnError for CallError {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(cause: ServerFnErrorErr) -> Self {
        match cause {
            // Sending these again cannot help.
            ServerFnErrorErr::Args(why) | ServerFnErrorErr::MissingArg(why) => CallError {
                error: Error::invalid(phrase!("The request is malformed: {why}", "请求格式有误：{why}")),
            },
            ServerFnErrorErr::Request(_) => CallError {
                error: Error::new(
                    ErrorKind::Unavailable,
                    phrase!("The server did not answer. Try again.", "无法连接服务器，请重试。"),
                ),
            },
            cause => CallError { error: Error::unavailable(cause) },
        }
    }
}

#[cfg(feature = "ssr")]
async fn serve<T>(call: impl AsyncFnOnce(stepmark_http::Visit) -> Result<T, Error>) -> Result<T, CallError> {
    let (visit, response) = (expect_context(), expect_context::<leptos_axum::ResponseOptions>());
    call(visit).await.map_err(|error| {
        response.set_status(stepmark_http::status_for(&error));
        CallError { error }
    })
}

#[server(prefix = "/calls", endpoint = "save_answers", input = Json)]
pub async fn save_answers(save: Save) -> Result<Saved, CallError> {
    serve(async move |visit| visit.service.save(&visit.actor, save).await).await
}

#[server(prefix = "/calls", endpoint = "load_grading", input = Json)]
pub async fn load_grading(key: ReviewKey) -> Result<Grading, CallError> {
    serve(async move |visit| {
        visit.service.grading(&visit.actor, key.trajectory, key.worklist, Some(key.rubric_version)).await
    })
    .await
}

/// Nothing, if the trajectory is still at the revision `known`.
#[server(prefix = "/calls", endpoint = "load_outline", input = Json)]
pub async fn load_outline(trajectory: i64, known: Option<i64>) -> Result<Option<Outline>, CallError> {
    serve(async move |visit| {
        let record = visit.service.record(&visit.actor, trajectory).await?;
        Ok((Some(record.about.revision) != known).then(|| crate::review::outline::of(&record)))
    })
    .await
}

#[server(prefix = "/calls", endpoint = "find_text", input = Json)]
pub async fn find_text(trajectory: i64, text: String) -> Result<Vec<Found>, CallError> {
    serve(async move |visit| visit.service.find(&visit.actor, trajectory, text).await).await
}

#[server(prefix = "/calls", endpoint = "mark_step", input = Json)]
pub async fn mark_step(trajectory: i64, span: String, on: bool) -> Result<(), CallError> {
    serve(async move |visit| visit.service.mark_decision_point(&visit.actor, trajectory, &span, on).await)
        .await
}

#[server(prefix = "/calls", endpoint = "add_comment", input = Json)]
pub async fn add_comment(trajectory: i64, span: String, text: String) -> Result<Vec<Comment>, CallError> {
    serve(async move |visit| visit.service.comment(&visit.actor, trajectory, &span, &text).await).await
}

#[server(prefix = "/calls", endpoint = "delete_comment", input = Json)]
pub async fn delete_comment(comment: i64) -> Result<(), CallError> {
    serve(async move |visit| visit.service.delete_comment(&visit.actor, comment).await).await
}

#[server(prefix = "/calls", endpoint = "vote_on_flag", input = Json)]
pub async fn vote_on_flag(
    trajectory: i64,
    rule: String,
    span: String,
    vote: Option<bool>,
) -> Result<(), CallError> {
    serve(async move |visit| visit.service.vote(&visit.actor, trajectory, &rule, &span, vote).await).await
}

#[server(prefix = "/calls", endpoint = "take_next", input = Json)]
pub async fn take_next(worklist: i64) -> Result<Option<i64>, CallError> {
    serve(async move |visit| visit.service.next_trajectory(&visit.actor, worklist).await).await
}

#[server(prefix = "/calls", endpoint = "save_rubric", input = Json)]
pub async fn save_rubric(based_on: Option<i64>, seen: Rubric, rubric: Rubric) -> Result<i64, CallError> {
    serve(async move |visit| {
        visit.service.save_rubric(&visit.actor, based_on, stepmark_model::Edit::new(seen, rubric)).await
    })
    .await
}
