//! Starting a model's job.

use stepmark_llm::key_of;
use stepmark_model::{
    Endpoint, EndpointId, Error, Filter, GraderId, ItemStatus, Judging, JudgingId, JudgingState, Lang,
    Result, Role, RunId, TRIAL_SIZE, Tokens, TrajectoryId, Work, phrase,
};
use stepmark_store::Tx;

use super::planning::{JobRequest, NewJudging};
use super::steering::{check_cap, require_no_other_watcher};
use super::versions::{lock_judges, require_judge};
use crate::endpoints::require_endpoint;
use crate::{Actor, Service};

const ITEMS_AT_ONCE: usize = 256;
/// A job of one call may be retried a few times.
const CALLS_ALLOWED: i64 = 4;

/// A job that is ready to be stored. It fails if this process lacks the endpoint's key.
fn job(
    actor: &Actor,
    work: Work,
    endpoint: &Endpoint,
    run: Option<RunId>,
    lang: Lang,
    cap: i64,
) -> Result<Judging> {
    key_of(&endpoint.settings)?;
    Ok(Judging {
        id: JudgingId::default(),
        work,
        endpoint: Some(endpoint.id),
        model: endpoint.settings.model.clone(),
        run,
        live_share: None,
        lang,
        told: JudgingState::Running,
        reason: None,
        not_before: 0,
        token_cap: check_cap(cap)?,
        tokens: Tokens::default(),
        started_by: actor.id(),
        created_at: 0,
        proposal: None,
    })
}

/// The caller holds [`lock_judges`]. `about` says what it reads, for the audit log.
async fn insert(tx: &mut Tx, actor: &Actor, new: &Judging, about: &str) -> Result<JudgingId> {
    let settings = require_endpoint(tx, new.endpoint).await?.settings;
    let what = match &new.work {
        Work::Judge(id) => {
            let judge = require_judge(tx, *id).await?;
            if judge.setup.endpoint != new.endpoint {
                return Err(Error::conflict(phrase!(
                    "This judge has just changed. Reload, and look again.",
                    "此评判器刚被修改，请刷新后重新查看。"
                )));
            }
            judge.title()
        }
        Work::Ask(_) => "a question".to_owned(),
        Work::CountThemes(_) => "counting themes".to_owned(),
        Work::ProposeThemes => "proposing themes".to_owned(),
        Work::Draft(id) => format!("a draft for {}", require_judge(tx, *id).await?.title()),
    };
    let id = tx.insert_judging(new).await?;
    let text = if settings.is_own { "unredacted" } else { "redacted" };
    let detail =
        format!("#{id}: {what}, on {about}, {text} to {}, capped at {} tokens", settings.name, new.token_cap);
    tx.audit(actor.name(), "start_model_job", &detail).await.map(|()| id)
}

impl Service {
    async fn run_named_in(&self, actor: &Actor, filter: &Filter) -> Result<Option<RunId>> {
        let Some(run) = &filter.run else { return Ok(None) };
        self.store.read().await?.visible_run(actor.viewer()?, run).await.map(Some)
    }

    /// `held_from` is the place of the first trajectory that waits for the lead to go on.
    async fn start(
        &self,
        actor: &Actor,
        new: &NewJudging,
        cap: Option<i64>,
        held_from: usize,
    ) -> Result<JudgingId> {
        let resolved = self.resolve(actor, new).await?;
        if resolved.trajectories.is_empty() {
            return Err(Error::invalid(phrase!(
                "No trajectory that has ended matches, so there is nothing to read.",
                "没有符合条件且已结束的轨迹，无可阅读。"
            )));
        }
        key_of(&resolved.endpoint.settings)?;
        let cap = match cap {
            Some(cap) => check_cap(cap)?,
            None => self.plan_of(actor, &resolved).await?.suggested_cap,
        };
        let work = match (&new.request, resolved.work) {
            (JobRequest::Setup(setup), _) => Work::Judge(self.judge_for(actor, setup).await?),
            (_, work) => work.ok_or_else(Error::not_found)?,
        };
        let run = self.run_named_in(actor, &new.filter).await?;
        // It runs only once all its items are there.
        let stopped = Judging {
            told: JudgingState::Cancelled,
            ..job(actor, work, &resolved.endpoint, run, new.lang, cap)?
        };
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        let id = insert(&mut tx, actor, &stopped, &format!("{} trajectories", resolved.trajectories.len()))
            .await?;
        tx.commit().await?;

        let item = |(place, &id): (usize, &TrajectoryId)| {
            (Some(id), place as i64, if place < held_from { ItemStatus::Waiting } else { ItemStatus::Held })
        };
        for items in Vec::from_iter(resolved.trajectories.iter().enumerate().map(item)).chunks(ITEMS_AT_ONCE)
        {
            let mut tx = self.store.write_bulk().await?;
            tx.insert_judging_items(id, items).await?;
            tx.commit().await?;
        }
        let mut tx = self.store.write().await?;
        tx.tell_judging(id, JudgingState::Running, None).await?;
        tx.commit().await?;
        self.calls.wake.notify_one();
        Ok(id)
    }

    /// With no cap, it takes the one that its plan suggests.
    pub async fn start_judging(
        &self,
        actor: &Actor,
        new: &NewJudging,
        cap: Option<i64>,
    ) -> Result<JudgingId> {
        self.start(actor, new, cap, usize::MAX).await
    }

    /// The same, but it stops after a few.
    pub async fn try_judging(&self, actor: &Actor, new: &NewJudging, cap: Option<i64>) -> Result<JudgingId> {
        self.start(actor, new, cap, TRIAL_SIZE).await
    }

    /// Keeps judging a share of what arrives in a run from now on.
    pub async fn watch_run(
        &self,
        actor: &Actor,
        judge: GraderId,
        run: &str,
        share: f64,
        daily_cap: i64,
    ) -> Result<JudgingId> {
        if !(share > 0.0 && share <= 1.0) {
            return Err(Error::invalid(phrase!(
                "A share is above 0, and at most 100%.",
                "比例须大于 0，且不超过 100%。"
            ))
            .in_field("share"));
        }
        let filter = Filter::of_run(run);
        let new = NewJudging { request: JobRequest::Judge(judge), filter, limit: Some(0), lang: Lang::En };
        let (endpoint, run) =
            (self.resolve(actor, &new).await?.endpoint, self.run_named_in(actor, &new.filter).await?);
        let watching = Judging {
            live_share: Some(share),
            ..job(actor, Work::Judge(judge), &endpoint, run, new.lang, daily_cap)?
        };
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        require_no_other_watcher(&mut tx, &watching).await?;
        let id = insert(&mut tx, actor, &watching, &format!("{:.1}% of live traffic, daily", share * 100.0))
            .await?;
        tx.commit().await.map(|()| id)
    }

    async fn start_on_notes(
        &self,
        actor: &Actor,
        work: Work,
        endpoint: Option<EndpointId>,
        run: Option<RunId>,
        lang: Lang,
    ) -> Result<JudgingId> {
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        let endpoint = require_endpoint(&mut tx, endpoint).await?;
        let cap = CALLS_ALLOWED * endpoint.settings.context_tokens;
        let id =
            insert(&mut tx, actor, &job(actor, work, &endpoint, run, lang, cap)?, "people's notes").await?;
        tx.insert_judging_items(id, &[(None, 0, ItemStatus::Waiting)]).await?;
        tx.commit().await?;
        self.calls.wake.notify_one();
        Ok(id)
    }

    /// From the notes on one run, or on all.
    pub async fn propose_themes(
        &self,
        actor: &Actor,
        endpoint: EndpointId,
        run: Option<String>,
        lang: Lang,
    ) -> Result<JudgingId> {
        actor.require(Role::Lead)?;
        let filter = Filter { run, ..Filter::default() };
        let run = self.run_named_in(actor, &filter).await?;
        if self.notes_to_read(actor, &filter).await?.is_empty() {
            return Err(Error::invalid(phrase!(
                "There are no notes to read yet. Review some failures first, and say what went wrong.",
                "还没有可阅读的备注。请先评审一些失败的轨迹，并写下问题所在。"
            )));
        }
        self.start_on_notes(actor, Work::ProposeThemes, Some(endpoint), run, lang).await
    }

    /// Has the judge's own model draft new instructions for it.
    pub async fn draft_instructions(&self, actor: &Actor, judge: GraderId) -> Result<JudgingId> {
        if self.differing(actor, judge).await?.is_empty() {
            return Err(Error::invalid(phrase!(
                "It has no disagreement in the development split to learn from.",
                "开发集中没有可供借鉴的分歧。"
            )));
        }
        let setup = require_judge(&mut self.store.read().await?, judge).await?.setup;
        self.start_on_notes(actor, Work::Draft(judge), setup.endpoint, None, setup.lang).await
    }
}
