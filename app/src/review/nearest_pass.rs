//! From a failure to the trial most like it that passed.

use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, redirect};
use stepmark_model::paths::review::{NEAREST_PASS, side_by_side_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, Listed, Outcome, Result, SortKey, TrajectoryId};

/// Those of its own run first, then the latest of any other.
pub async fn passing_trials(visit: &Visit, own: &Listed) -> Result<Vec<TrajectoryId>> {
    let Some(task) = own.tried_task().filter(|_| own.outcome != Outcome::Passed && !own.hidden.any()) else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for run in [Some(own.run.clone()), None] {
        let passed =
            Filter { run, task: own.task.clone(), outcome: Some(Outcome::Passed), ..Filter::default() };
        let latest = Filter { sort: Some(SortKey::Time), desc: true, ..passed };
        let rows = visit.service.look_up(&visit.actor, &latest).await?.rows;
        // Sending the reader to one that a judge passed would tell its answer.
        let is_wanted = |row: &&Listed| {
            !row.is_decided_by_judge() && row.tried_task().is_some_and(|other| other.is_same(&task))
        };
        found.extend(rows.iter().filter(is_wanted).map(|row| row.id));
    }
    Ok(found)
}

/// If none has passed any longer, it lists the task's trials.
pub async fn open(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let own = visit.service.listed(&visit.actor, id).await?;
    match visit.service.nearest(&visit.actor, id, &passing_trials(&visit, &own).await?).await? {
        Some(nearest) => redirect(&side_by_side_path([id, nearest], None)),
        None => redirect(&list_path(&Filter { task: own.task, ..Filter::default() })),
    }
}

#[component]
pub fn NearestPassLink(trajectory: TrajectoryId) -> AnyView {
    let hint =
        t!("Side by side with the most similar trial that passed (R)", "与最相似的通过试次并排对比（R）");
    view! {
        <a class="button quiet" href=NEAREST_PASS.with(trajectory) data-key="r" title=hint>
            {t!("Nearest pass", "相似的通过试次")}
        </a>
    }
    .into_any()
}
