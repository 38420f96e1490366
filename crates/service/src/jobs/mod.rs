//! The work owed after a write: screening each changed trajectory, indexing its words, and working out its row in the list.

use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use stepmark_analysis::code_graders::{self, Calls, PassMark};
use stepmark_analysis::screening::Screened;
use stepmark_analysis::withhold::ModelNames;
use stepmark_model::{
    ErrorKind, Problem, ProblemKind, Result, Story, SuiteSettings, Task, TaskKey, TriedTask,
};
use stepmark_store::{Derived, TrajectoryRecord};
use tokio::time::timeout;

use crate::access::Viewer;
use crate::screening::{Fresh, compare};
use crate::{Service, compute};

/// Few enough that storing their results holds up nobody's save for long.
const CLAIM_SIZE: i64 = 16;
const TITLE_LENGTH: usize = 200;
/// Longer metadata values are prose, not something to filter by. Their key can still be filtered by.
const MAX_FILTER_VALUE: usize = 200;
/// How often to look for work that another process left.
const POLL: Duration = Duration::from_secs(2);
/// Senders go first: owed work starts once nothing has arrived for a moment, or the burst has gone on for too long.
const LULL: Duration = Duration::from_millis(50);
const BURST: Duration = Duration::from_secs(5);
/// How often queues that keep filling draw from what has arrived.
const FILL: Duration = Duration::from_secs(10);

/// What a trajectory's outcome by code is worked out by.
struct Standard {
    run: i64,
    task: Task,
    settings: SuiteSettings,
    pass_mark: PassMark,
}

impl Service {
    /// How many trajectories are still owed work.
    pub async fn pending(&self) -> Result<i64> {
        self.store.read().await?.pending_count().await
    }

    /// Does owed work as it arrives, for as long as the server runs.
    pub async fn work_in_background(self) {
        let mut filled_at = Instant::now();
        loop {
            let mut worked = self.work_once().await;
            if worked.is_ok() && filled_at.elapsed() > FILL {
                filled_at = Instant::now();
                worked = self.fill_queues().await.and(worked);
            }
            match worked {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(%error, "background work failed and will be retried"),
            }
            if timeout(POLL, self.work_arrived.notified()).await.is_ok() {
                let _ = timeout(BURST, self.lull()).await;
            }
        }
    }

    async fn lull(&self) {
        while timeout(LULL, self.work_arrived.notified()).await.is_ok() {}
    }

    /// Returns once the work owed now is done, by this process or another.
    pub(crate) async fn finish_owed_work(&self) -> Result<()> {
        let since = stepmark_store::now();
        while self.store.read().await?.is_owed_since(since).await? {
            if !self.work_once().await? {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
        Ok(())
    }

    async fn standard_for(&self, about: &TrajectoryRecord, story: &Story) -> Result<Standard> {
        let mut conn = self.store.read().await?;
        let suite = conn.trajectory_suite(about.id).await?;
        let suite = conn.suite(&suite).await?;
        let mut task = None;
        if let Some(id) = story.head.task.clone().filter(|_| suite.version > 0) {
            let key = TaskKey { suite: suite.name, task: id };
            let tried = TriedTask { key, statement: code_graders::statement(&story.head) };
            task = conn.task(&tried.key).await?.filter(|task| task.is_for(&tried));
        }
        let scale = conn.reward_scale(&about.run).await?;
        Ok(Standard {
            run: scale.run,
            task: task.unwrap_or_default(),
            pass_mark: PassMark::of(scale.pass_at, &suite.settings, scale.goes_above_one),
            settings: suite.settings,
        })
    }

    /// False if there was nothing to claim.
    async fn work_once(&self) -> Result<bool> {
        if self.pending().await? == 0 {
            return Ok(false);
        }
        let started = stepmark_store::now();
        let mut tx = self.store.write_bulk().await?;
        let mut ids = tx.claim_pending(CLAIM_SIZE).await?;
        tx.commit().await?;
        ids.sort_unstable();
        let screener = self.screener().await?;
        let (mut results, mut screened) = (Vec::new(), Vec::new());
        for &id in &ids {
            let (about, story, problems) = match self.read_record(Viewer::SYSTEM, id).await {
                Ok(record) => (record.about, record.story, record.problems),
                Err(error) if error.kind == ErrorKind::NotFound => continue,
                // One record that cannot be read must not hold up the others.
                Err(error) if error.kind == ErrorKind::Invalid => {
                    let problems = vec![Problem::new(ProblemKind::Unreadable, error.message)];
                    (self.store.read().await?.trajectory(id).await?, Story::default(), problems)
                }
                Err(error) => return Err(error),
            };
            let standard = match self.standard_for(&about, &story).await {
                Err(error) if error.kind == ErrorKind::NotFound => continue,
                found => found?,
            };
            let reward = code_graders::reward(&story.head, &standard.settings);
            if reward.is_some_and(|reward| standard.pass_mark.is_exceeded_by(reward)) {
                // The run is not scored from 0 to 1, so what was worked out for it so far is void.
                let mut tx = self.store.write_bulk().await?;
                tx.note_reward_above_one(standard.run).await?;
                tx.release_pending(&ids).await?;
                return tx.commit().await.map(|()| true);
            }
            let screener = screener.clone();
            let work = move || {
                let fresh = Fresh::new(&screener, &about, &story, false);
                let derived = derive(about, story, problems, &fresh.screened, &standard);
                Ok((fresh, derived))
            };
            let (fresh, derived) = compute(work).await?;
            screened.push(fresh);
            results.push(derived);
        }
        let flagged = compare(&screener, &screened, Some(&mut self.store.read().await?)).await?;
        let mut tx = self.store.write_bulk().await?;
        // First, since it locks every trajectory concerned, in id order.
        for (id, (flags, suspicion)) in &flagged {
            tx.replace_flags(*id, flags, *suspicion).await?;
        }
        for fresh in &screened {
            fresh.save(&mut tx).await?;
        }
        tx.save_derived(&results, started).await?;
        tx.commit().await?;
        Ok(!ids.is_empty())
    }
}

fn derive(
    about: TrajectoryRecord,
    story: Story,
    problems: Vec<Problem>,
    screened: &Screened,
    Standard { task, settings, pass_mark, .. }: &Standard,
) -> Derived {
    let keys = stepmark_analysis::search::index_keys(&story);
    let mut facts = screened.facts.clone();
    let calls = Calls {
        read: &screened.calls,
        may_be_more: problems.iter().any(|problem| problem.kind.hides_calls()),
    };
    let by_code = code_graders::grade(&story, &calls, task, settings, *pass_mark, &mut facts);
    let steps = story.steps().map(|node| node.span.id.clone()).collect();
    let task_text = &story.summary.task_text;
    let without_models = ModelNames::of(&story).hide(task_text);
    let title_without_models =
        stepmark_model::opening(without_models.as_ref().unwrap_or(task_text), TITLE_LENGTH);
    let Story { mut head, mut summary, .. } = story;
    head.reward = code_graders::reward(&head, settings);
    summary.task_text = stepmark_model::opening(&summary.task_text, TITLE_LENGTH);
    Derived {
        id: about.id,
        revision: about.revision,
        metadata: flatten(&head.metadata),
        statement: code_graders::statement(&head),
        head,
        summary,
        title_without_models,
        problems,
        keys,
        by_code,
        facts,
        steps,
    }
}

/// Every plain value under its dotted key. A list of plain values gives its key once per value.
fn flatten(metadata: &Map<String, Value>) -> Vec<(String, String)> {
    let mut waiting: Vec<(String, &Value)> =
        metadata.iter().map(|(key, value)| (key.clone(), value)).collect();
    let mut rows = Vec::new();
    while let Some((key, value)) = waiting.pop() {
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                waiting.extend(fields.iter().map(|(name, value)| (format!("{key}.{name}"), value)))
            }
            Value::Array(items) => {
                let plain = items.iter().filter(|item| !item.is_object() && !item.is_array());
                waiting.extend(plain.map(|item| (key.clone(), item)));
            }
            Value::String(text) if text.chars().count() > MAX_FILTER_VALUE => rows.push((key, String::new())),
            Value::String(text) => rows.push((key, text.clone())),
            Value::Bool(_) | Value::Number(_) => rows.push((key, value.to_string())),
        }
    }
    rows.sort();
    rows.dedup();
    rows
}
