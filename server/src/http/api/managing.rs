//! Renaming, closing, archiving, restoring and deleting.

use std::collections::BTreeMap;

use axum::Json;
use serde::Serialize;
use stepmark_http::{Params, Visit};
use stepmark_model::{Act, Keyed, Role, Thing};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Answer, Page, Paging, Raw};

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new().routes(routes!(get_managed, manage)).routes(routes!(list_archive))
}

#[derive(Serialize, ToSchema)]
struct NamedThing {
    #[serde(flatten)]
    thing: Thing,
    name: String,
}

/// What an act would do.
#[derive(Serialize, ToSchema)]
struct Outlook {
    /// Why it cannot be done.
    refusal: Option<String>,
    /// How many of each kind of thing would go.
    losses: BTreeMap<&'static str, i64>,
    /// The runs whose gate may then rule otherwise, each with how many of its trajectories are concerned.
    runs_at_stake: BTreeMap<String, i64>,
    /// Send it as `seen`, and the act is refused with 409 if it would now do something else.
    fingerprint: String,
}

#[derive(Serialize, ToSchema)]
struct Managed {
    #[serde(flatten)]
    named: NamedThing,
    archived: bool,
    /// Null for all but queues.
    closed: Option<bool>,
    /// Of closing too.
    archiving: Outlook,
    deleting: Outlook,
}

/// Read what archiving or deleting a queue, round, rubric, run, suite, case or grader would do
#[utoipa::path(get, path = "/api/v1/manage", params(Thing), responses((status = 200, body = Managed)))]
async fn get_managed(visit: Visit, Params(thing): Params<Thing>) -> Answer<Managed> {
    let found = visit.service.managed(&visit.actor, &thing).await?;
    let shown = |outlook: stepmark_service::Outlook| Outlook {
        refusal: outlook.refusal.map(|why| why.get(visit.lang).to_owned()),
        losses: outlook.losses.0.into_iter().map(|(loss, count)| (loss.key(), count)).collect(),
        runs_at_stake: outlook.stakes.into_iter().map(|stake| (stake.run, stake.trajectories)).collect(),
        fingerprint: outlook.fingerprint,
    };
    Ok(Json(Managed {
        named: NamedThing { thing, name: found.name.get(visit.lang).to_owned() },
        archived: found.is_archived,
        closed: found.is_closed,
        archiving: shown(found.archiving),
        deleting: shown(found.deleting),
    }))
}

/// Rename, close, reopen, archive, restore or delete it
#[utoipa::path(post, path = "/api/v1/manage", params(Thing), request_body = Act, responses((status = 200, body = Thing)))]
async fn manage(visit: Visit, Params(thing): Params<Thing>, body: Raw) -> Answer<Thing> {
    visit.actor.require(Role::Lead)?;

    Ok(Json(visit.service.manage(&visit.actor, &thing, body.json()?).await?))
}

/// List what is archived
#[utoipa::path(get, path = "/api/v1/archive", params(Paging), responses((status = 200, body = Page<NamedThing>)))]
async fn list_archive(visit: Visit, Params(paging): Params<Paging>) -> Answer<Page<NamedThing>> {
    let all = visit.service.archive(&visit.actor).await?.into_iter();
    Ok(Json(
        paging.of(all
            .map(|(thing, name)| NamedThing { thing, name: name.get(visit.lang).to_owned() })
            .collect()),
    ))
}
