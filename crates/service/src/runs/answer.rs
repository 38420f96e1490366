//! Why a run fails and how often: what its report opens with.

use std::collections::{HashMap, HashSet};

use stepmark_analysis::report::{Comparison, NextStep, Run, next_step};
use stepmark_model::{ErrorKind, Phrase, Result, ThemeId, WorklistId};

use super::{Damaged, RunReport};
use crate::suites::Bases;
use crate::{Actor, Example, ExampleText, Service};

/// How many themes get an example.
const WITH_EXAMPLE: usize = 12;

pub struct AnswerQuestion {
    pub run: String,
    /// Its usual base, unless one is named here.
    pub base: Option<String>,
    pub damaged: Damaged,
    /// Of the examples.
    pub text: ExampleText,
}

pub struct RunAnswer {
    pub run_report: RunReport,
    /// Absent if there is no base. If a named one cannot be compared, why not.
    pub against_base: Option<Result<Comparison, Phrase>>,
    pub examples: HashMap<ThemeId, Example>,
    pub next: NextStep,
}

impl Service {
    async fn run_before(&self, actor: &Actor, run: &Run) -> Result<Option<String>> {
        let past = self.history_of(actor, run).await?;
        let own = past.iter().filter(|each| each.run_id == run.id && each.run.is_some());
        let tasks = own.map(|each| &each.task).collect();
        let bases = Bases::load(&mut self.store.read().await?, past).await?;
        Ok(bases.of(run.id, &tasks).map(|base| base.name.clone()))
    }

    /// A queue that drew from the run, and still waits for a review.
    async fn open_queue(&self, actor: &Actor, run: &Run) -> Result<Option<WorklistId>> {
        let mut conn = self.store.read().await?;
        let waiting = run.trials.iter().filter(|trial| trial.awaits_review).map(|trial| trial.id);
        let waiting: HashSet<_> = waiting.collect();
        for queue in conn.queues_drawn_from(run.id).await? {
            let list = conn.worklist(queue).await?;
            // One that keeps filling is never finished.
            if list.closed_at.is_some() || list.draw.is_some_and(|draw| draw.keeps_filling) {
                continue;
            }
            if conn
                .standings(actor.viewer()?, queue)
                .await?
                .iter()
                .any(|each| !each.complete && waiting.contains(&each.trajectory))
            {
                return Ok(Some(queue));
            }
        }
        Ok(None)
    }

    pub async fn answer(&self, actor: &Actor, question: &AnswerQuestion) -> Result<RunAnswer> {
        let (run, run_report) = self.run_and_report(actor, &question.run, question.damaged).await?;
        let base = match &question.base {
            Some(base) => Some(base.clone()),
            None => self.run_before(actor, &run).await?,
        };
        let against_base = match base {
            None => None,
            Some(base) => match self.compare_outcomes(actor, &base, &question.run).await {
                Err(error) if error.kind == ErrorKind::Invalid => {
                    question.base.is_some().then_some(Err(error.message))
                }
                compared => Some(Ok(compared?.comparison)),
            },
        };
        let RunReport { themes, reading, report, .. } = &run_report;
        let seen = Vec::from_iter(
            themes.iter().filter(|theme| theme.trajectories > 0).map(|theme| theme.id).take(WITH_EXAMPLE),
        );
        let filter = question.damaged.within(&question.run);
        let examples = self.best_examples(actor, &filter, &seen, question.text).await?;
        let next = next_step(report, themes, reading, self.open_queue(actor, &run).await?);
        Ok(RunAnswer { run_report, against_base, examples, next })
    }
}
