//! Cases.

use std::collections::BTreeMap;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stepmark_http::{Id, Params, Visit};
use stepmark_model::{Case, CaseFilter, CaseId, CaseState, CaseText, Keyed, Role, TaskKey, TrajectoryId};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Answer, Page, Paging, Raw, with_fields};

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(list_cases, create_case))
        .routes(routes!(get_case, edit_case))
        .routes(routes!(set_regression))
        .routes(routes!(point_case))
}

#[derive(Serialize, ToSchema)]
struct ListedCase {
    #[serde(flatten)]
    case: Case,
    state: CaseState,
}

#[derive(Serialize, ToSchema)]
struct WholeCase {
    #[serde(flatten)]
    listed: ListedCase,
    /// Whether each of the five conditions for the regression suite holds.
    conditions: BTreeMap<&'static str, bool>,
    #[schema(value_type = Vec<i64>)]
    near_duplicate_ids: Vec<CaseId>,
    /// It is in the regression suite and no run has its task, so it guards nothing.
    unmatched: bool,
    /// Each later run of its task.
    runs: Vec<LaterRun>,
}

#[derive(Serialize, ToSchema)]
struct LaterRun {
    /// Empty while it is hidden from you.
    run: String,
    passed: usize,
    trials: usize,
    state: CaseState,
}

/// List cases, the newest first
#[utoipa::path(get, path = "/api/v1/cases", params(CaseFilter, Paging), responses((status = 200, body = Page<ListedCase>)))]
async fn list_cases(
    visit: Visit,
    Params(filter): Params<CaseFilter>,
    Params(paging): Params<Paging>,
) -> Answer<Page<ListedCase>> {
    Ok(Json(
        paging.of(visit
            .service
            .cases(&visit.actor, &filter)
            .await?
            .into_iter()
            .map(|(case, state)| ListedCase { case, state })
            .collect()),
    ))
}

/// What is left out is filled in from the trajectory and its reviews.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewCase {
    #[schema(value_type = i64)]
    trajectory_id: TrajectoryId,
    case_id: Option<String>,
    #[serde(default)]
    #[schema(value_type = CaseText)]
    text: Map<String, Value>,
}

/// Make a case of a reviewed trajectory
#[utoipa::path(post, path = "/api/v1/cases", request_body = NewCase, responses((status = 200, body = WholeCase)))]
async fn create_case(visit: Visit, body: Raw) -> Answer<WholeCase> {
    visit.actor.require(Role::Lead)?;
    let NewCase { trajectory_id, case_id, text } = body.json()?;
    let text = with_fields(&visit.service.case_draft(&visit.actor, trajectory_id).await?.text, text)?;
    let id = visit.service.create_case(&visit.actor, trajectory_id, case_id.as_deref(), Some(text)).await?;
    get_case(visit, Id(id)).await
}

/// Read a case
#[utoipa::path(get, path = "/api/v1/cases/{id}", params(("id" = i64, Path)), responses((status = 200, body = WholeCase)))]
async fn get_case(visit: Visit, Id(id): Id<CaseId>) -> Answer<WholeCase> {
    let mut found = visit.service.case(&visit.actor, id).await?;
    Ok(Json(WholeCase {
        unmatched: visit.service.unmatched_cases(&visit.actor).await?.iter().any(|case| case.id == id),
        listed: ListedCase { case: found.versions.swap_remove(0), state: found.state },
        conditions: found.conditions.into_iter().map(|(condition, holds)| (condition.key(), holds)).collect(),
        near_duplicate_ids: found.near_duplicates.iter().map(|case| case.id).collect(),
        runs: found
            .runs
            .into_iter()
            .map(|(each, state)| LaterRun {
                run: each.run.unwrap_or_default(),
                passed: each.tally.passed,
                trials: each.tally.trials,
                state,
            })
            .collect(),
    }))
}

/// Change the given fields of a case's text, as a new version
#[utoipa::path(put, path = "/api/v1/cases/{id}", params(("id" = i64, Path)), request_body = CaseText, responses((status = 200, body = WholeCase)))]
async fn edit_case(visit: Visit, Id(id): Id<CaseId>, body: Raw) -> Answer<WholeCase> {
    visit.actor.require(Role::Lead)?;
    let before = visit.service.case(&visit.actor, id).await?.versions.swap_remove(0);
    visit.service.edit_case(&visit.actor, id, body.partial_edit(&before.text)?).await?;
    get_case(visit, Id(id)).await
}

#[derive(Deserialize, ToSchema)]
struct Membership {
    regression: bool,
}

/// Put a case in the regression suite, or take it out
#[utoipa::path(put, path = "/api/v1/cases/{id}/regression", params(("id" = i64, Path)), request_body = Membership, responses((status = 200, body = WholeCase)))]
async fn set_regression(visit: Visit, Id(id): Id<CaseId>, body: Raw) -> Answer<WholeCase> {
    visit.actor.require(Role::Lead)?;
    if body.json::<Membership>()?.regression {
        visit.service.add_to_regression(&visit.actor, id).await?;
    } else {
        visit.service.remove_from_regression(&visit.actor, id).await?;
    }
    get_case(visit, Id(id)).await
}

/// Point a case at another task
#[utoipa::path(put, path = "/api/v1/cases/{id}/task", params(("id" = i64, Path)), request_body = TaskKey, responses((status = 200, body = WholeCase)))]
async fn point_case(visit: Visit, Id(id): Id<CaseId>, body: Raw) -> Answer<WholeCase> {
    visit.actor.require(Role::Lead)?;
    visit.service.point_case(&visit.actor, id, body.edit::<TaskKey>()?).await?;
    get_case(visit, Id(id)).await
}
