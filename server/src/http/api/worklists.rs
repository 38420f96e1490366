//! Queues and rounds.

use std::collections::BTreeMap;

use axum::Json;
use serde::{Deserialize, Serialize};
use stepmark_analysis::agreement::Standing;
use stepmark_http::{Id, Params, Visit};
use stepmark_model::{
    Draw, Edit, Error, Hidden, Keyed, Overlap, Progress, Result, Role, RubricVersionId, Targets,
    TrajectoryId, User, UserId, WorklistId, WorklistKind,
};
use stepmark_service::{NewWorklist, QueueSettings, WorklistStatus};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Answer, Page, Paging, Raw};

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(list_queues, create_queue))
        .routes(routes!(get_queue, change_queue))
        .routes(routes!(add_to_queue))
        .routes(routes!(take_out_items))
        .routes(routes!(get_estimate))
        .routes(routes!(get_queue_agreement))
        .routes(routes!(list_rounds, create_round))
        .routes(routes!(get_round, change_round))
        .routes(routes!(reveal_round))
        .routes(routes!(get_round_agreement))
}

/// A queue or a round. List its trajectories or labels with the filter `worklist`.
#[derive(Serialize, ToSchema)]
struct Worklist {
    #[schema(value_type = i64)]
    id: WorklistId,
    name: String,
    instructions: String,
    #[schema(value_type = i64)]
    rubric_version_id: RubricVersionId,
    /// Milliseconds since 1970.
    created_at: i64,
    revealed_at: Option<i64>,
    closed_at: Option<i64>,
    /// How many of its trajectories wait for a review that nobody may give.
    stalled: usize,
    settings: Settings,
    hides: Hidden,
    /// While a queue with gold has work for you, this and `reviewers` tell only of your own part.
    progress: Progress,
    /// By name.
    reviewers: BTreeMap<String, Progress>,
    link: String,
}

/// What may change while it runs. Of a round, only the instructions, the reviewers and what guests read.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
struct Settings {
    instructions: String,
    /// Their names.
    reviewers: Vec<String>,
    reviews_each: usize,
    second_share: f64,
    gold_share: f64,
    sample_share: f64,
    keeps_filling: bool,
    /// Whether guests read its trajectories unredacted.
    guests_read_clear: bool,
}

impl Settings {
    fn of(list: &stepmark_model::Worklist, people: &[(User, Option<Progress>)]) -> Settings {
        let QueueSettings {
            instructions,
            reviewers,
            overlap,
            gold_share,
            sample_share,
            keeps_filling,
            redacts_for_guests,
        } = QueueSettings::of(list, people);
        let names =
            people.iter().filter(|(user, _)| reviewers.contains(&user.id)).map(|(user, _)| user.name.clone());
        let Overlap { reviews_each, second_share } = overlap;
        Settings {
            instructions,
            reviewers: names.collect(),
            reviews_each,
            second_share,
            gold_share,
            sample_share,
            keeps_filling,
            guests_read_clear: !redacts_for_guests,
        }
    }

    async fn with_ids(self, visit: &Visit) -> Result<QueueSettings> {
        let Settings {
            instructions,
            reviewers,
            reviews_each,
            second_share,
            gold_share,
            sample_share,
            keeps_filling,
            guests_read_clear,
        } = self;
        let redacts_for_guests = !guests_read_clear;
        let (reviewers, overlap) = (ids_of(visit, &reviewers).await?, Overlap { reviews_each, second_share });
        Ok(QueueSettings {
            instructions,
            reviewers,
            overlap,
            gold_share,
            sample_share,
            keeps_filling,
            redacts_for_guests,
        })
    }
}

async fn ids_of(visit: &Visit, names: &[String]) -> Result<Vec<UserId>> {
    let mut ids = Vec::new();
    for name in names {
        ids.push(visit.service.user_named(&visit.actor, name).await?.id);
    }
    Ok(ids)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Proposal {
    name: String,
    instructions: String,
    /// The default is the first rubric's newest version.
    #[schema(value_type = Option<i64>)]
    rubric_version_id: Option<RubricVersionId>,
    /// Their names.
    reviewers: Vec<String>,
    #[schema(value_type = Vec<i64>)]
    trajectory_ids: Vec<TrajectoryId>,
    /// For a queue, in place of `trajectory_ids`.
    draw: Option<Draw>,
    /// For a queue. The default is 1.
    reviews_each: Option<usize>,
    second_share: f64,
    gold_share: f64,
    hides: Hidden,
    /// Whether guests read its trajectories unredacted.
    guests_read_clear: bool,
    targets: Targets,
}

fn shown(
    visit: &Visit,
    WorklistStatus { worklist: list, progress, reviewers, stalled, .. }: WorklistStatus,
) -> Worklist {
    Worklist {
        settings: Settings::of(&list, &reviewers),
        closed_at: list.closed_at,
        stalled,
        link: visit.service.link(&list.path()),
        id: list.id,
        name: list.name,
        instructions: list.instructions,
        rubric_version_id: list.rubric_version,
        created_at: list.created_at,
        revealed_at: list.revealed_at,
        hides: list.hides,
        progress,
        reviewers: reviewers
            .into_iter()
            .filter_map(|(user, progress)| Some((user.name, progress?)))
            .collect(),
    }
}

async fn find(visit: &Visit, kind: WorklistKind, id: WorklistId) -> Result<Worklist> {
    let status =
        Some(visit.service.worklist(&visit.actor, id).await?).filter(|status| status.worklist.kind == kind);
    status.map(|status| shown(visit, status)).ok_or_else(Error::not_found)
}

async fn list(visit: Visit, kind: WorklistKind, paging: Paging) -> Answer<Page<Worklist>> {
    let all = visit
        .service
        .worklists(&visit.actor)
        .await?
        .into_iter()
        .filter(|status| status.worklist.kind == kind);
    Ok(Json(paging.of(all.map(|status| shown(&visit, status)).collect())))
}

async fn create(visit: Visit, kind: WorklistKind, body: Raw) -> Answer<Worklist> {
    let Visit { service, actor, .. } = &visit;
    actor.require(Role::Lead)?;
    let given = body.json::<Proposal>()?;
    let reviewers = ids_of(&visit, &given.reviewers).await?;
    let rubric = match given.rubric_version_id {
        Some(id) => id,
        None => service.default_rubric(actor).await?.id,
    };
    let new = NewWorklist {
        instructions: given.instructions,
        overlap: Overlap { reviews_each: given.reviews_each.unwrap_or(1), second_share: given.second_share },
        draw: given.draw,
        hides: given.hides,
        redacts_for_guests: !given.guests_read_clear,
        uses_proposals: true,
        targets: given.targets,
        gold_share: given.gold_share,
        ..NewWorklist::plain(kind, &given.name, rubric, reviewers, given.trajectory_ids)
    };
    Ok(Json(find(&visit, kind, service.create_worklist(actor, new).await?).await?))
}

async fn change(visit: Visit, kind: WorklistKind, id: WorklistId, body: Raw) -> Answer<Worklist> {
    visit.actor.require(Role::Lead)?;
    let Edit { seen, wanted } = body.partial_edit(&find(&visit, kind, id).await?.settings)?;
    let edit = Edit::new(seen.unwrap_or_default().with_ids(&visit).await?, wanted.with_ids(&visit).await?);
    visit.service.change_queue(&visit.actor, id, edit).await?;
    Ok(Json(find(&visit, kind, id).await?))
}

/// Change the given settings of a queue
#[utoipa::path(put, path = "/api/v1/queues/{id}", params(("id" = i64, Path)), request_body = Settings, responses((status = 200, body = Worklist)))]
async fn change_queue(visit: Visit, Id(id): Id<WorklistId>, body: Raw) -> Answer<Worklist> {
    change(visit, WorklistKind::Queue, id, body).await
}

/// Change a round's reviewers or instructions, before it is revealed
#[utoipa::path(put, path = "/api/v1/rounds/{id}", params(("id" = i64, Path)), request_body = Settings, responses((status = 200, body = Worklist)))]
async fn change_round(visit: Visit, Id(id): Id<WorklistId>, body: Raw) -> Answer<Worklist> {
    change(visit, WorklistKind::Round, id, body).await
}

/// List queues, the newest first
#[utoipa::path(get, path = "/api/v1/queues", params(Paging), responses((status = 200, body = Page<Worklist>)))]
async fn list_queues(visit: Visit, Params(paging): Params<Paging>) -> Answer<Page<Worklist>> {
    list(visit, WorklistKind::Queue, paging).await
}

/// Make a queue
#[utoipa::path(post, path = "/api/v1/queues", request_body = Proposal, responses((status = 200, body = Worklist)))]
async fn create_queue(visit: Visit, body: Raw) -> Answer<Worklist> {
    create(visit, WorklistKind::Queue, body).await
}

/// Read a queue's progress
#[utoipa::path(get, path = "/api/v1/queues/{id}", params(("id" = i64, Path)), responses((status = 200, body = Worklist)))]
async fn get_queue(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Worklist> {
    Ok(Json(find(&visit, WorklistKind::Queue, id).await?))
}

/// Read the agreement of a queue's overlapping reviews
#[utoipa::path(get, path = "/api/v1/queues/{id}/agreement", params(("id" = i64, Path)), responses((status = 200, body = Agreement)))]
async fn get_queue_agreement(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Agreement> {
    agreement(visit, WorklistKind::Queue, id).await
}

/// List rounds, the newest first
#[utoipa::path(get, path = "/api/v1/rounds", params(Paging), responses((status = 200, body = Page<Worklist>)))]
async fn list_rounds(visit: Visit, Params(paging): Params<Paging>) -> Answer<Page<Worklist>> {
    list(visit, WorklistKind::Round, paging).await
}

/// Make a round
#[utoipa::path(post, path = "/api/v1/rounds", request_body = Proposal, responses((status = 200, body = Worklist)))]
async fn create_round(visit: Visit, body: Raw) -> Answer<Worklist> {
    create(visit, WorklistKind::Round, body).await
}

/// Read a round's progress
#[utoipa::path(get, path = "/api/v1/rounds/{id}", params(("id" = i64, Path)), responses((status = 200, body = Worklist)))]
async fn get_round(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Worklist> {
    Ok(Json(find(&visit, WorklistKind::Round, id).await?))
}

/// Read a revealed round's agreement
#[utoipa::path(get, path = "/api/v1/rounds/{id}/agreement", params(("id" = i64, Path)), responses((status = 200, body = Agreement)))]
async fn get_round_agreement(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Agreement> {
    agreement(visit, WorklistKind::Round, id).await
}

/// Open a round's answers to everyone
#[utoipa::path(post, path = "/api/v1/rounds/{id}/reveal", params(("id" = i64, Path)), responses((status = 200, body = Worklist)))]
async fn reveal_round(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Worklist> {
    visit.service.reveal(&visit.actor, id).await?;
    get_round(visit, Id(id)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Additions {
    #[schema(value_type = Vec<i64>)]
    trajectory_ids: Vec<TrajectoryId>,
    /// The name of the reviewer to give them to.
    assignee: Option<String>,
}

/// Add trajectories to a queue
#[utoipa::path(post, path = "/api/v1/queues/{id}/items", params(("id" = i64, Path)), request_body = Additions, responses((status = 200, body = Worklist)))]
async fn add_to_queue(visit: Visit, Id(id): Id<WorklistId>, body: Raw) -> Answer<Worklist> {
    visit.actor.require(Role::Lead)?;
    let Additions { trajectory_ids, assignee } = body.json()?;
    let assignee = match assignee {
        Some(name) => Some(visit.service.user_named(&visit.actor, &name).await?.id),
        None => None,
    };
    visit.service.add_to_queue(&visit.actor, id, &trajectory_ids, assignee).await?;
    get_queue(visit, Id(id)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Items {
    #[schema(value_type = Vec<i64>)]
    trajectory_ids: Vec<TrajectoryId>,
}

/// Take trajectories out of a queue, if nobody has begun to review them there
#[utoipa::path(post, path = "/api/v1/queues/{id}/take-out", params(("id" = i64, Path)), request_body = Items, responses((status = 200, body = Worklist)))]
async fn take_out_items(visit: Visit, Id(id): Id<WorklistId>, body: Raw) -> Answer<Worklist> {
    visit.actor.require(Role::Lead)?;
    visit.service.take_out_items(&visit.actor, id, &body.json::<Items>()?.trajectory_ids).await?;
    get_queue(visit, Id(id)).await
}

#[derive(Serialize, ToSchema)]
struct Estimate {
    /// Of the queue's own trajectories, by people.
    failed: usize,
    judged: usize,
    /// How many the draw looked at, and how many it took.
    candidates: usize,
    drawn: usize,
    /// Of all the candidates. Null while suspicious trajectories wait.
    failure_rate: Option<f64>,
    ci: Option<Vec<f64>>,
    missed_failures: Option<f64>,
    /// Drawn, and since deleted or taken out. With any there is no `failure_rate`, and `ci` allows for either outcome of each.
    deleted: usize,
    /// The runs that it was drawn from of which trajectories have been deleted. The figures may not hold for them.
    remnants: Vec<String>,
}

/// Read what a queue says about all that it was drawn from
#[utoipa::path(get, path = "/api/v1/queues/{id}/estimate", params(("id" = i64, Path)), responses((status = 200, body = Estimate)))]
async fn get_estimate(visit: Visit, Id(id): Id<WorklistId>) -> Answer<Estimate> {
    let report = visit.service.queue_report(&visit.actor, id).await?;
    let rate = report.strata.and_then(|strata| strata.failure_rate());
    Ok(Json(Estimate {
        failed: report.raw.0,
        judged: report.raw.1,
        candidates: report.candidates,
        drawn: report.drawn,
        failure_rate: rate.and_then(|rate| rate.estimate),
        ci: ends(rate.map(|rate| rate.interval)),
        missed_failures: rate.map(|rate| rate.missed),
        deleted: report.deleted,
        remnants: report.remnants,
    }))
}

fn ends(interval: Option<(f64, f64)>) -> Option<Vec<f64>> {
    interval.map(|(low, high)| vec![low, high])
}

#[derive(Serialize, ToSchema)]
struct Agreement {
    criteria: Vec<CriterionAgreement>,
    score_gap: Option<f64>,
    score_gap_ci: Option<Vec<f64>>,
    disagreements: usize,
    undecided: usize,
}

#[derive(Serialize, ToSchema)]
struct CriterionAgreement {
    /// With `:OPTION` for one of several categories, and `::applies` for whether it applies.
    criterion: String,
    scale: &'static str,
    items: usize,
    tasks: usize,
    /// Keyed as `stepmark agreement` keys them. Null is undefined.
    values: BTreeMap<&'static str, Option<f64>>,
    /// Of the alpha that suits the scale, where the round is large enough.
    ci: Option<Vec<f64>>,
    /// `meets_target`, `below_target` or `not_yet_clear`.
    standing: Option<&'static str>,
    cannot_judge: usize,
    not_applicable: usize,
}

async fn agreement(visit: Visit, kind: WorklistKind, id: WorklistId) -> Answer<Agreement> {
    find(&visit, kind, id).await?;
    let results = visit.service.round_results(&visit.actor, id).await?;
    let criteria = results.measures.iter().map(|measure| CriterionAgreement {
        criterion: measure.key(),
        scale: measure.table.metric.key(),
        items: measure.table.paired().count(),
        tasks: measure.reliability.units,
        values: measure.table.coefficients().into_iter().map(|(key, value)| (key, value.ok())).collect(),
        ci: ends(measure.reliability.interval()),
        standing: measure.reliability.against(results.worklist.targets.alpha).map(Standing::key),
        cannot_judge: measure.cannot_judge,
        not_applicable: measure.not_applicable,
    });
    Ok(Json(Agreement {
        criteria: criteria.collect(),
        score_gap: results.gap.as_ref().map(|gap| gap.gap),
        score_gap_ci: ends(results.gap.as_ref().and_then(|gap| gap.interval)),
        disagreements: results.disagreements.len(),
        undecided: results.undecided().count(),
    }))
}
