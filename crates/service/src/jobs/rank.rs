//! The job that ranks a suite: it holds each run against its base, fits the suite's model, and stores the suspicion.
//!
//! Much can change what it rests on, from a verdict to a deleted run. So nothing asks for it: it is due
//! whenever a fingerprint of those things differs from the one that it last saw.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use stepmark_analysis::ranking::{Cluster, Example, Learned, learn};
use stepmark_analysis::screening::{
    Profile, Screener, Signs, is_from_ranking, learned_flag, rules, suspicion,
};
use stepmark_model::{Error, Flag, Outcome, Result, RunId, ThingKind, phrase};
use stepmark_store::{Conn, JobScope, Lock, Made, RankedRow, Rescored};

use super::lease::Lease;
use crate::access::Viewer;
use crate::screening::{BaseTrials, MOST_RANKED, PAGE, parsed, tasks_of};
use crate::suites::{Bases, history};
use crate::{Actor, Service, compute};

/// A model learns from so many of the latest known outcomes.
const MOST_EXAMPLES: usize = 2000;
/// Few enough to hold up nobody's save.
const STORED_AT_ONCE: usize = 25;

#[derive(Default)]
struct SuiteState {
    /// The oldest first.
    runs: Vec<RunId>,
    has_outcomes: bool,
    hasher: blake3::Hasher,
}

impl SuiteState {
    /// Empty where no outcome is known, so that plain traffic asks for no job.
    fn fingerprint(&self) -> String {
        if self.has_outcomes { self.hasher.finalize().to_hex().to_string() } else { String::new() }
    }
}

async fn suite_states(conn: &mut Conn) -> Result<BTreeMap<String, SuiteState>> {
    let runs: HashMap<_, _> = conn.runs().await?.into_iter().map(|run| (run.id, run)).collect();
    let archived = conn.archived_keys(ThingKind::Run).await?;
    // They can make a run the base, as they do for its report.
    let by_judges = conn.approved_judgement_count().await?;
    let mut states: BTreeMap<String, SuiteState> = BTreeMap::new();
    for totals in conn.run_totals().await? {
        let state = states.entry(totals.suite.clone()).or_default();
        let about = runs.get(&totals.run_id).map(|run| (run.base_id, run.about.control));
        let is_archived = archived.contains(&totals.run_id.to_string());
        state.hasher.update(format!("{totals:?} {about:?} {is_archived} judged {by_judges}").as_bytes());
        state.has_outcomes |= totals.passed + totals.failed > 0;
        state.runs.push(totals.run_id);
    }
    Ok(states)
}

/// A trajectory by the rules, its base among them.
struct ByRules {
    profile: Profile,
    signs: Signs,
    stored_flags: Vec<Flag>,
    base_flags: Vec<Flag>,
    suspicion: f64,
}

/// Each base's id and trials, by the run whose base it is.
type BasesByRun = HashMap<RunId, (RunId, Arc<BaseTrials>)>;

struct Ranking {
    screener: Arc<Screener>,
    bases: BasesByRun,
}

fn cluster_of(row: &RankedRow) -> Cluster {
    Cluster::of(row.task.as_deref(), row.conversation.as_deref(), row.id)
}

impl Ranking {
    async fn by_rules(&self, conn: &mut Conn, rows: &[&RankedRow]) -> Result<Vec<ByRules>> {
        let ids = Vec::from_iter(rows.iter().map(|row| row.id));
        let mut profiles = conn.profiles(Viewer::SYSTEM, &ids).await?;
        let (mut signs, mut flags) =
            (conn.signs(Viewer::SYSTEM, &ids).await?, conn.flags(Viewer::SYSTEM, &ids).await?);
        let by_rules = |row: &&RankedRow| {
            let profile = parsed(profiles.remove(&row.id));
            let (stored_flags, mut flags): (Vec<_>, Vec<_>) =
                flags.remove(&row.id).into_iter().flatten().partition(|flag| is_from_ranking(&flag.rule));
            let base = self.bases.get(&row.run_id);
            let base_flags =
                base.map_or(Vec::new(), |(_, base)| base.flags(&self.screener, row.tried_task(), &profile));
            flags.extend(base_flags.clone());
            let signs = parsed::<Signs>(signs.remove(&row.id)).with_flags(&flags);
            ByRules { suspicion: suspicion(&flags, &profile), profile, signs, stored_flags, base_flags }
        };
        Ok(rows.iter().map(by_rules).collect())
    }

    /// Nothing, if that is what is stored.
    fn rescore(&self, row: &RankedRow, by_rules: ByRules, model: Option<&Learned>) -> Option<Rescored> {
        let ByRules { profile, signs, stored_flags, base_flags: mut flags, mut suspicion } = by_rules;
        if let Some(model) = model {
            let score = model.score(cluster_of(row), &signs, suspicion);
            suspicion = score.suspicion;
            if !score.reasons.is_empty() {
                flags.push(learned_flag(&profile, &score.reasons));
            }
        }
        let is_ranked = model.is_some() || !flags.is_empty();
        let has_same_flags =
            flags.len() == stored_flags.len() && flags.iter().all(|flag| stored_flags.contains(flag));
        if has_same_flags && is_ranked == row.is_ranked && (suspicion - row.suspicion).abs() < 1e-9 {
            return None;
        }
        Some(Rescored { id: row.id, times_screened: row.times_screened, flags, suspicion, is_ranked })
    }
}

impl Service {
    /// Asks for a job for each suite that is out of date, or only for the run's. Returns their rankings' ids.
    async fn ask_for_rankings(&self, run: Option<RunId>) -> Result<Vec<i64>> {
        let mut conn = self.store.read().await?;
        let (stored, states) = (conn.rankings().await?, suite_states(&mut conn).await?);
        drop(conn);
        let is_due = |(suite, state): &(&String, &SuiteState)| {
            let made_from =
                stored.iter().find(|ranking| ranking.suite == **suite).map(|ranking| &ranking.made_from);
            run.is_none_or(|run| state.runs.contains(&run))
                && made_from.map_or("", String::as_str) != state.fingerprint()
        };
        let due = Vec::from_iter(states.iter().filter(is_due).map(|(suite, _)| suite));
        let gone = Vec::from_iter(stored.iter().filter(|ranking| !states.contains_key(&ranking.suite)));
        let mut asked = Vec::new();
        if due.is_empty() && gone.is_empty() {
            return Ok(asked);
        }
        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Jobs).await?;
        for ranking in gone {
            tx.delete_jobs_on_ranking(ranking.id).await?;
            tx.delete_ranking(ranking.id).await?;
        }
        for suite in due {
            let ranking = tx.ranking_of(suite).await?;
            tx.ask_for_ranking(ranking).await?;
            asked.push(ranking);
        }
        tx.commit().await.map(|()| asked)
    }

    /// Returns the ids of those that were due, once their jobs are done or set aside.
    pub(super) async fn finish_rankings(&self, run: Option<RunId>) -> Result<Vec<i64>> {
        let due = self.widened().ask_for_rankings(run).await?;
        for rankings in due.chunks(PAGE) {
            self.finish_jobs(JobScope::Rankings(rankings.to_vec())).await?;
        }
        Ok(due)
    }

    /// Likewise, for what rests on it. It fails if a job that it needs has failed or was cancelled.
    pub(crate) async fn require_ranked(&self, run: Option<RunId>) -> Result<()> {
        let rankings = self.finish_rankings(run).await?;
        if self.store.read().await?.stopped_rankings().await?.iter().any(|id| rankings.contains(id)) {
            return Err(Error::invalid(phrase!(
                "Suspicion is out of date, since the job that ranks the suite failed or was cancelled. Retry it under Jobs, or with `stepmark jobs --retry`.",
                "任务集的排序作业已失败或被取消，可疑度不是最新的。请在“后台作业”中重试，或运行 `stepmark jobs --retry`。"
            )));
        }
        Ok(())
    }

    pub(super) async fn rank(&self, lease: &Lease, id: i64) -> Result<()> {
        let mut conn = self.store.read().await?;
        let Some(stored) = conn.rankings().await?.into_iter().find(|ranking| ranking.id == id) else {
            return Ok(());
        };
        // First, so that whatever changes from now on makes it due again.
        let state = suite_states(&mut conn).await?.remove(&stored.suite).unwrap_or_default();
        if state.fingerprint() == stored.made_from {
            return Ok(());
        }
        let mut rows = Vec::new();
        for &run in state.runs.iter().rev() {
            rows.extend(conn.ranked_rows(&stored.suite, run, MOST_RANKED - rows.len()).await?);
        }
        let bases = bases_of(&mut conn, &stored.suite, &rows).await?;
        drop(conn);
        // Before any flag that cites them is stored.
        let mut tx = self.store.write_bulk().await?;
        for (run, (base, _)) in &bases {
            tx.note_origins(Made::Base, run.0, [*base]).await?;
        }
        tx.commit().await?;
        let ranking = Ranking { screener: self.screener().await?, bases };
        let learned = if ranking.screener.learns() { self.fit_model(&ranking, &rows).await? } else { None };
        let model = learned.as_ref().filter(|learned| learned.check.is_passed());
        let may_change =
            |row: &&RankedRow| model.is_some() || row.is_ranked || ranking.bases.contains_key(&row.run_id);
        let mut rows = Vec::from_iter(rows.iter().filter(may_change));
        // Postgres locks them in this order, as every other writer does.
        rows.sort_by_key(|row| row.id);
        let own_rules =
            Vec::from_iter(rules().iter().map(|rule| rule.key).filter(|key| is_from_ranking(key)));
        lease.set_total(rows.len());
        for page in rows.chunks(PAGE) {
            lease.check()?;
            let by_rules = ranking.by_rules(&mut self.store.read().await?, page).await?;
            let rescored =
                page.iter().zip(by_rules).filter_map(|(row, each)| ranking.rescore(row, each, model));
            for batch in Vec::from_iter(rescored).chunks(STORED_AT_ONCE) {
                let mut tx = self.store.write_bulk().await?;
                for each in batch {
                    tx.save_rescored(each, &own_rules).await?;
                }
                tx.commit().await?;
            }
            lease.advance(page.len());
        }
        let check = serde_json::to_value(learned.map(|learned| learned.check)).map_err(Error::internal)?;
        let mut tx = self.store.write_bulk().await?;
        tx.forget_origins(Made::Ranking, id).await?;
        for (run, (base, _)) in &ranking.bases {
            // Its flags cite this base alone now, unless another suite has given it some.
            if tx.suites_of_run(*run).await?.len() == 1 {
                tx.forget_origins(Made::Base, run.0).await?;
                tx.note_origins(Made::Base, run.0, [*base]).await?;
            }
        }
        tx.note_origins(Made::Ranking, id, state.runs.iter().copied()).await?;
        tx.save_ranking(id, &state.fingerprint(), &check).await?;
        tx.commit().await
    }

    async fn fit_model(&self, ranking: &Ranking, rows: &[RankedRow]) -> Result<Option<Learned>> {
        let known =
            Vec::from_iter(rows.iter().filter(|row| row.outcome != Outcome::Unknown).take(MOST_EXAMPLES));
        let mut examples = Vec::new();
        for page in known.chunks(PAGE) {
            let by_rules = ranking.by_rules(&mut self.store.read().await?, page).await?;
            for (row, ByRules { signs, suspicion, .. }) in page.iter().zip(by_rules) {
                let failed = row.outcome == Outcome::Failed;
                examples.push(Example {
                    cluster: cluster_of(row),
                    run: row.run_id,
                    failed,
                    suspicion,
                    signs,
                });
            }
        }
        compute(move || Ok(learn(&examples))).await
    }
}

/// For each run of the `rows`, which come run by run, that has a base.
async fn bases_of(conn: &mut Conn, suite: &str, rows: &[RankedRow]) -> Result<BasesByRun> {
    let past = history(conn, &Actor::Operator, Some(suite)).await?;
    let bases = Bases::load(conn, past).await?;
    let (mut loaded, mut by_run): (HashMap<RunId, Arc<BaseTrials>>, _) = (HashMap::new(), HashMap::new());
    for rows in rows.chunk_by(|a, b| a.run_id == b.run_id) {
        let Some(base) = bases.of(rows[0].run_id, &tasks_of(rows)) else { continue };
        let trials = match loaded.get(&base.id) {
            Some(trials) => trials.clone(),
            None => Arc::new(BaseTrials::load(conn, suite, base.id).await?),
        };
        loaded.insert(base.id, trials.clone());
        by_run.insert(rows[0].run_id, (base.id, trials));
    }
    Ok(by_run)
}
