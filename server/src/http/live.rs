//! The routes that agents send to as they run.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use stepmark_http::{Failure, Params, Reply, Visit, status_for};
use stepmark_model::{Error, ErrorKind, Result, TrajectoryId, phrase, step_path};
use stepmark_service::otlp_http::{self, Encoding};
use stepmark_service::{Feedback, Received};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::imported::FoundProblem;

/// The most bytes in a body, before and after decompression.
pub const MAX_BODY: usize = 64 << 20;
/// How many bodies are in memory at once. Further requests wait, and are then asked to come back.
const AT_ONCE: usize = 8;
const PATIENCE: Duration = Duration::from_secs(3);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub fn api_routes() -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(traces))
        .routes(routes!(steps))
        .routes(routes!(feedback))
        .layer(map_response(say_when_to_retry))
        .with_state(Arc::new(Semaphore::new(AT_ONCE)))
}

async fn say_when_to_retry(mut response: Response) -> Response {
    if response.status() == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("2"));
    }
    response
}

fn text_of(headers: &HeaderMap, name: header::HeaderName) -> String {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().trim().to_lowercase()
}

/// The decompressed body, and the request's turn, which lasts until it is dropped.
async fn take_in(
    visit: &Visit,
    turns: Arc<Semaphore>,
    headers: &HeaderMap,
    body: Body,
) -> Result<(Vec<u8>, OwnedSemaphorePermit)> {
    visit.actor.require_importer()?;
    let too_large = || {
        let message = phrase!(
            "A request holds at most {limit} MiB, once decompressed. Send smaller batches.",
            "单个请求解压后最多 {limit} MiB，请减小批量。",
            limit = MAX_BODY >> 20
        );
        Error::new(ErrorKind::TooLarge, message)
    };
    if text_of(headers, header::CONTENT_LENGTH).parse::<u64>().is_ok_and(|length| length > MAX_BODY as u64) {
        return Err(too_large());
    }
    // 503 and not 429, which some SDKs do not retry.
    let turn = timeout(PATIENCE, turns.acquire_owned()).await.ok().and_then(Result::ok).ok_or_else(|| {
        Error::new(
            ErrorKind::Unavailable,
            phrase!("The server is busy. Send it again.", "服务器繁忙，请重新发送。"),
        )
    })?;
    let bytes =
        timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_BODY)).await.map_err(Error::unavailable)?;
    let bytes =
        bytes.map_err(|error| match error.into_inner().downcast::<http_body_util::LengthLimitError>() {
            Ok(_) => too_large(),
            Err(cause) => Error::unavailable(cause),
        })?;
    let plain = match text_of(headers, header::CONTENT_ENCODING).as_str() {
        "" | "identity" => bytes.into(),
        "gzip" | "x-gzip" => {
            let inflate = move || {
                let mut plain = Vec::new();
                flate2::read::MultiGzDecoder::new(&*bytes)
                    .take(MAX_BODY as u64 + 1)
                    .read_to_end(&mut plain)
                    .map(|_| plain)
            };
            tokio::task::spawn_blocking(inflate).await.map_err(Error::internal)?.map_err(|cause| {
                Error::invalid(phrase!(
                    "The body is not valid gzip: {cause}.",
                    "请求体不是有效的 gzip：{cause}。"
                ))
            })?
        }
        other => {
            return Err(Error::invalid(phrase!(
                "Content-Encoding “{other}” is not supported. Use gzip or none.",
                "不支持 Content-Encoding“{other}”，请使用 gzip 或不压缩。"
            )));
        }
    };
    if plain.len() > MAX_BODY { Err(too_large()) } else { Ok((plain, turn)) }
}

/// Send OpenTelemetry traces
///
/// OTLP/HTTP. Every reply, a failure too, is as that protocol has it, in the encoding of the request.
#[utoipa::path(
    post, path = "/v1/traces",
    request_body(content((String = "application/x-protobuf"), (Object = "application/json"))),
    responses(
        (status = 200, description = "An `ExportTraceServiceResponse`", content((String = "application/x-protobuf"), (Object = "application/json"))),
        (status = "4XX", description = "A `google.rpc.Status`", content((String = "application/x-protobuf"), (Object = "application/json"))),
        (status = "5XX", description = "A `google.rpc.Status`", content((String = "application/x-protobuf"), (Object = "application/json")))
    )
)]
async fn traces(
    State(turns): State<Arc<Semaphore>>,
    visit: Result<Visit, Failure>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    const PROTOBUF: &str = "application/x-protobuf";
    const JSON: &str = "application/json";
    let reply =
        |status, media_type, body| (status, [(header::CONTENT_TYPE, media_type)], body).into_response();
    let (encoding, media_type) =
        match text_of(&headers, header::CONTENT_TYPE).split(';').next().map(str::trim) {
            Some(PROTOBUF | "application/protobuf") => (Encoding::Protobuf, PROTOBUF),
            Some(JSON) => (Encoding::Json, JSON),
            _ => {
                let body = otlp_http::failure(
                    Encoding::Json,
                    &format!("Content-Type must be {PROTOBUF} or {JSON}."),
                );
                return reply(StatusCode::UNSUPPORTED_MEDIA_TYPE, JSON, body);
            }
        };
    let receive = async {
        let visit = visit.map_err(Failure::into_error)?;
        let (body, _turn) = take_in(&visit, turns, &headers, body).await?;
        visit.service.receive_traces(&visit.actor, body, encoding).await
    };
    match receive.await {
        Ok(body) => reply(StatusCode::OK, media_type, body),
        Err(error) => reply(status_for(&error), media_type, otlp_http::failure(encoding, &error.message.en)),
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Run {
    run: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StepsReceived {
    #[schema(value_type = Vec<i64>)]
    trajectory_ids: Vec<TrajectoryId>,
    new_spans: u64,
    duplicates: i64,
    problems: Vec<FoundProblem>,
}

#[derive(Serialize, ToSchema)]
struct FeedbackReceived {
    #[schema(value_type = i64)]
    trajectory_id: TrajectoryId,
    link: String,
}

/// Send steps of a step log as they happen
#[utoipa::path(post, path = "/api/v1/steps", params(Run), request_body(content = Object, content_type = "application/json"), responses((status = 200, body = StepsReceived)))]
async fn steps(
    State(turns): State<Arc<Semaphore>>,
    visit: Visit,
    Params(Run { run }): Params<Run>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (body, _turn) = take_in(&visit, turns, &headers, body).await?;
    let Received { trajectories, new_spans, duplicates, problems, .. } =
        visit.service.receive_steps(&visit.actor, body, run).await?;
    let problems = problems.iter().map(|problem| FoundProblem::new(&visit.service, None, problem)).collect();
    Ok(Json(StepsReceived { trajectory_ids: trajectories, new_spans, duplicates, problems }).into_response())
}

/// Send an end user's opinion of a trajectory
#[utoipa::path(post, path = "/api/v1/feedback", request_body = Feedback, responses((status = 200, body = FeedbackReceived)))]
async fn feedback(
    State(turns): State<Arc<Semaphore>>,
    visit: Visit,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (body, _turn) = take_in(&visit, turns, &headers, body).await?;
    let feedback = serde_json::from_slice(&body).map_err(|cause| {
        Error::invalid(phrase!("The body is not feedback: {cause}.", "请求体不是有效的反馈：{cause}。"))
    })?;
    let id = visit.service.receive_feedback(&visit.actor, feedback).await?;
    Ok(Json(FeedbackReceived { trajectory_id: id, link: visit.service.link(&step_path(id, "")) })
        .into_response())
}
