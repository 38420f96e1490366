//! Comparing two runs.

use serde::Serialize;
use stepmark_analysis::report::{self, Comparison, Run};
use stepmark_analysis::sampling::seeded_fraction;
use stepmark_analysis::themes::ThemeShift;
use stepmark_model::{
    DEFAULT_SUITE, Error, Filter, Result, Role, TrajectoryId, WorklistId, WorklistKind, opening, phrase,
};
use utoipa::ToSchema;

use super::suites_of;
use crate::{Actor, JudgedRate, NewWorklist, Service, compute};

/// How many trajectories of each kind a comparison queues for reading.
const TO_READ: usize = 5;

/// These keys are the CLI's and the API's JSON.
#[derive(Serialize, ToSchema)]
pub struct Compared {
    /// The result in a sentence.
    pub summary: String,
    /// Whether tasks are left out of both runs, since you are to review a trial of each with something hidden.
    pub leaves_out_hidden_tasks: bool,
    /// Those that either run shows. Unlike the rest, these are over each whole run.
    pub themes: Vec<ThemeShift>,
    /// For leads: what model judges make of the whole base, and then of the whole candidate.
    pub judges: Vec<JudgedRate>,
    #[serde(flatten)]
    pub comparison: Comparison,
}

fn nothing_shared(base: &Run, candidate: &Run) -> Error {
    let [a, b] = [base, candidate].map(|run| Vec::from_iter(suites_of(run)).join(", "));
    Error::invalid(if a == DEFAULT_SUITE && b == DEFAULT_SUITE {
        phrase!(
            "The runs share no task with a known outcome. With no suite, tasks pair up only if their ids match and their statements do not differ. If the ids alone say which task is which, move both runs to one suite.",
            "两个运行没有结果已知的共同任务。未指定任务集时，只有 ID 相同且任务描述没有差异的任务才会配对。如果仅凭 ID 即可确定任务，请将两个运行移入同一任务集。"
        )
    } else {
        phrase!(
            "The runs share no task with a known outcome. Tasks pair up within a suite: the base's is “{a}”, and the candidate's “{b}”.",
            "两个运行没有结果已知的共同任务。任务只在同一任务集内配对：基准运行属于“{a}”，候选运行属于“{b}”。"
        )
    })
}

impl Service {
    pub async fn compare(&self, actor: &Actor, base: &str, candidate: &str) -> Result<Compared> {
        let compared = self.compare_outcomes(actor, base, candidate).await?;
        let judges =
            [self.judged_rates(actor, base).await?, self.judged_rates(actor, candidate).await?].concat();
        Ok(Compared { judges, themes: self.theme_shifts(actor, base, candidate).await?, ..compared })
    }

    /// With no themes or judges.
    pub(super) async fn compare_outcomes(
        &self,
        actor: &Actor,
        base: &str,
        candidate: &str,
    ) -> Result<Compared> {
        let mut runs = [self.load_run(actor, base).await?, self.load_run(actor, candidate).await?];
        for run in &mut runs {
            self.add_sample(actor, run).await?;
        }
        let leaves_out_hidden_tasks = runs.iter().any(|run| run.withheld > 0);
        // A task that only one run lacked would tell which run its hidden trial is from.
        for id in runs.each_ref().map(|run| run.id) {
            let hidden = self.store.read().await?.partly_hidden_tasks(actor.viewer()?, id).await?;
            for run in &mut runs {
                run.trials.retain(|trial| !trial.task.as_ref().is_some_and(|task| hidden.contains(task)));
            }
        }
        compute(move || {
            let [base, candidate] = &runs;
            let comparison =
                report::compare(base, candidate).ok_or_else(|| nothing_shared(base, candidate))?;
            Ok(Compared {
                summary: comparison.sentence().en,
                leaves_out_hidden_tasks,
                themes: Vec::new(),
                judges: Vec::new(),
                comparison,
            })
        })
        .await
    }

    /// Makes the actor a queue of the candidate's trajectories: some newly failing, some newly passing, some at random.
    /// If these two runs have one already, gives that.
    pub async fn queue_changes(&self, actor: &Actor, base: &str, candidate: &str) -> Result<WorklistId> {
        actor.require(Role::Lead)?;
        let found = self.compare_outcomes(actor, base, candidate).await?.comparison;
        let changed =
            [&found.newly_failing, &found.newly_passing].into_iter().flat_map(|all| all.iter().take(TO_READ));
        let mut ids: Vec<TrajectoryId> = changed.map(|change| change.candidate_trajectory_id).collect();
        let mut rest = self.matches_to_queue(actor, &Filter::of_run(candidate)).await?;
        rest.retain(|id| !ids.contains(id));
        rest.sort_by_cached_key(|&id| seeded_fraction("reading", 0, id.0).to_bits());
        ids.extend(rest.into_iter().take(TO_READ));
        let rubric = self.default_rubric(actor).await?.id;
        let name = opening(&format!("{base} → {candidate}"), 190);
        let mut conn = self.store.read().await?;
        let (base, candidate) = (conn.require_run(base).await?, conn.require_run(candidate).await?);
        drop(conn);
        let new = NewWorklist {
            uses_proposals: true,
            named_after: vec![base, candidate],
            ..NewWorklist::plain(WorklistKind::Queue, &name, rubric, vec![actor.person()?.id], ids)
        };
        self.create_worklist_once(actor, new, Some(&format!("{base} {candidate}"))).await
    }
}
