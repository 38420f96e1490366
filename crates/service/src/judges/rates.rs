//! A run's pass rate from a judge, which is given only as people's random sample corrects it.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use stepmark_analysis::estimate::{LABELS_FOR_CORRECTION, corrected_rate};
use stepmark_analysis::judging::Split;
use stepmark_model::{
    About, Draw, Filter, GraderId, Judge, Lang, Outcome, Overlap, Result, Role, RubricVersion, RunId,
    TrajectoryId, User, WorklistId, WorklistKind, opening, phrase, share_for,
};
use stepmark_store::Conn;
use utoipa::ToSchema;

use super::verdicts::is_fair;
use super::versions::require_judge;
use crate::access::Viewer;
use crate::{Actor, NewWorklist, Service};

/// A few more than a correction needs, since some get no verdict.
const SAMPLE_SIZE: usize = LABELS_FOR_CORRECTION + 10;
/// So that the same sample can tell whether the judge is as good as a reviewer.
const SECOND_REVIEWS: f64 = 0.6;

/// A pass rate from people's verdicts on a random sample.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Correction {
    pub rate: f64,
    #[schema(value_type = Vec<f64>)]
    pub ci: (f64, f64),
    pub verdicts: usize,
    /// How many trajectories the sample was drawn from.
    pub trajectories: usize,
    /// If not, it rests on the verdicts alone.
    pub uses_judge: bool,
}

/// What one version of a judge makes of a run.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct JudgedRate {
    #[schema(value_type = i64)]
    pub grader_id: GraderId,
    pub judge: String,
    pub run: String,
    pub approved: bool,
    /// The model's own counts, which are no rate.
    pub passed: usize,
    pub failed: usize,
    /// It has not read them, could not judge them, or may not tell you yet.
    pub not_judged: usize,
    /// Absent until people have reviewed a random sample, and while you are to review any of the run.
    pub corrected: Option<Correction>,
    /// Whether it is absent for the second reason.
    pub withheld: bool,
    /// The queue of that sample.
    #[schema(value_type = Option<i64>)]
    pub queue_id: Option<WorklistId>,
    /// Whether no sample has been drawn that is large enough, and is of the run as it now stands.
    pub needs_sample: bool,
}

/// A simple random sample of a run.
struct Sample {
    queue: WorklistId,
    population: Vec<TrajectoryId>,
    /// Whether it is large enough for a correction, and of all the run.
    is_enough: bool,
    /// Whether people passed each.
    verdicts: HashMap<TrajectoryId, bool>,
}

/// Those that can decide outcomes, and are open or have a verdict.
async fn samples_of(conn: &mut Conn, run: RunId, of_run: &HashSet<TrajectoryId>) -> Result<Vec<Sample>> {
    let (suggested, mut samples) = (conn.with_suggested_reviews().await?, Vec::new());
    for queue in conn.queues_drawn_from(run).await? {
        let list = conn.worklist(queue).await?;
        let mut candidates = conn.candidates(queue).await?;
        candidates.retain(|each| of_run.contains(&each.trajectory));
        let is_of_whole_run = |draw: &Draw| {
            is_fair(draw) && Filter { run: None, ..draw.filter.conditions() } == Filter::default()
        };
        if !list.draw.as_ref().is_some_and(is_of_whole_run)
            || candidates.iter().any(|each| each.flagged)
            || conn.rubric_version(list.rubric_version).await?.rubric.outcome.is_none()
        {
            continue;
        }
        let drawn: HashSet<TrajectoryId> =
            candidates.iter().filter(|each| each.probability.is_some()).map(|each| each.trajectory).collect();
        let mut standings = conn.standings(Viewer::SYSTEM, queue).await?;
        standings.retain(|each| {
            each.complete && drawn.contains(&each.trajectory) && !suggested.contains(&each.trajectory)
        });
        let verdicts = HashMap::from_iter(
            standings.iter().filter_map(|each| Some((each.trajectory, each.verdict?.passed()?))),
        );
        if list.closed_at.is_none() || !verdicts.is_empty() {
            let is_enough =
                candidates.len() == of_run.len() && drawn.len() >= LABELS_FOR_CORRECTION.min(of_run.len());
            samples.push(Sample {
                queue,
                is_enough,
                population: candidates.iter().map(|each| each.trajectory).collect(),
                verdicts,
            });
        }
    }
    Ok(samples)
}

async fn passed_by(conn: &mut Conn, judge: GraderId) -> Result<HashSet<TrajectoryId>> {
    let judgements = conn.judgements(Viewer::SYSTEM, Some(judge), None).await?.into_iter();
    Ok(judgements.filter(|each| each.outcome == Outcome::Passed).map(|each| each.trajectory).collect())
}

/// The correction holds for any guess that was made without the verdicts. So one that the judge did not pass counts
/// as a guess of failure, and on tasks that it may have been tuned on, its first version guesses.
async fn correct(conn: &mut Conn, judge: &Judge, sample: &Sample) -> Result<Option<Correction>> {
    let (own, untuned) = (passed_by(conn, judge.id).await?, passed_by(conn, judge.family).await?);
    let mut tuned_on = HashSet::new();
    if judge.id != judge.family && !sample.verdicts.is_empty() {
        let rows = conn.listed(Viewer::SYSTEM, &sample.population).await?.into_iter();
        tuned_on.extend(
            rows.filter(|row| Split::of(row.task.as_deref(), row.id) == Split::Development).map(|row| row.id),
        );
    }
    let (mut pairs, mut rest) = (Vec::new(), Vec::new());
    for id in &sample.population {
        let guess = if tuned_on.contains(id) { &untuned } else { &own }.contains(id);
        match sample.verdicts.get(id) {
            Some(&verdict) => pairs.push((verdict, guess)),
            None => rest.push(guess),
        }
    }
    Ok(corrected_rate(&pairs, &rest).map(|found| Correction {
        rate: found.estimate,
        ci: found.interval,
        verdicts: pairs.len(),
        trajectories: sample.population.len(),
        uses_judge: found.is_corrected,
    }))
}

impl JudgedRate {
    pub(super) async fn load(conn: &mut Conn, actor: &Actor, judge: &Judge, run: &str) -> Result<JudgedRate> {
        let viewer = actor.viewer()?;
        let run_id = conn.visible_run(viewer, run).await?;
        let of_run: HashSet<TrajectoryId> = conn
            .trajectory_ids(Viewer::SYSTEM, &Filter::of_run(run), 0, i64::MAX)
            .await?
            .into_iter()
            .collect();
        let mut judgements = conn.judgements(viewer, Some(judge.id), None).await?;
        judgements.retain(|each| of_run.contains(&each.trajectory));
        let [passed, failed] = [Outcome::Passed, Outcome::Failed]
            .map(|outcome| judgements.iter().filter(|each| each.outcome == outcome).count());
        let withheld = !conn.kept_from_models(viewer).await?.is_disjoint(&of_run);
        let samples = samples_of(conn, run_id, &of_run).await?;
        let sample = samples.iter().max_by_key(|sample| sample.verdicts.len());
        let corrected = match sample {
            Some(sample) if !withheld => correct(conn, judge, sample).await?,
            _ => None,
        };
        Ok(JudgedRate {
            grader_id: judge.id,
            judge: judge.title(),
            run: run.to_owned(),
            approved: judge.approval.is_some(),
            passed,
            failed,
            not_judged: of_run.len() - passed - failed,
            corrected,
            withheld,
            queue_id: sample.map(|sample| sample.queue),
            needs_sample: !samples.iter().any(|sample| sample.is_enough),
        })
    }
}

/// Leads read the judge's answers, so they review only where there are too few others.
fn reviewers_among(mut users: Vec<User>) -> Vec<User> {
    users.retain(|user| user.active);
    if users.iter().filter(|user| user.role == Role::Reviewer).count() >= 2 {
        users.retain(|user| user.role == Role::Reviewer);
    }
    users
}

impl Service {
    /// For a lead: each judge's newest version that has read the run, and its approved one.
    pub(crate) async fn judged_rates(&self, actor: &Actor, run: &str) -> Result<Vec<JudgedRate>> {
        let mut conn = self.store.read().await?;
        let mut judges = if actor.has(Role::Lead) { conn.judges().await? } else { Vec::new() };
        if judges.is_empty() {
            return Ok(Vec::new());
        }
        let judged = conn.judged_runs(actor.viewer()?).await?;
        judges.retain(|judge| !judge.is_archived && judged.contains(&(judge.id, run.to_owned())));
        let (mut rates, mut families) = (Vec::new(), HashSet::new());
        for judge in judges {
            let is_shown = families.insert(judge.family) || judge.approval.is_some();
            if is_shown
                && judge
                    .setup
                    .decides_outcome_in(&conn.rubric_version(judge.setup.rubric_version).await?.rubric)
            {
                rates.push(JudgedRate::load(&mut conn, actor, &judge, run).await?);
            }
        }
        Ok(rates)
    }

    /// Queues the random sample that the judge's check and the run's rate need. If that was done before, gives that queue.
    pub async fn queue_sample(
        &self,
        actor: &Actor,
        id: GraderId,
        run: &str,
        lang: Lang,
    ) -> Result<WorklistId> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let (judge, run_id) =
            (require_judge(&mut conn, id).await?, conn.visible_run(actor.viewer()?, run).await?);
        let RubricVersion { id: rubric_version, rubric_id, rubric, .. } =
            conn.rubric_version(judge.setup.rubric_version).await?;
        let reviewers = Vec::from_iter(reviewers_among(conn.users().await?).iter().map(|user| user.id));
        let size = conn.count_trajectories(Viewer::SYSTEM, &Filter::of_run(run)).await? as usize;
        drop(conn);
        let name = phrase!("Random sample for {name}", "{name} 的随机样本", name = opening(&judge.name, 150));
        let sample_share = share_for(SAMPLE_SIZE, size);
        let new = NewWorklist {
            draw: Some(Draw { filter: Filter::of_run(run), top_share: 0.0, sample_share, ..Draw::default() }),
            overlap: Overlap {
                reviews_each: 1,
                second_share: if reviewers.len() > 1 { SECOND_REVIEWS } else { 0.0 },
            },
            uses_proposals: judge
                .setup
                .criteria_in(&rubric)
                .iter()
                .any(|criterion| criterion.about == About::DecisionPoint),
            ..NewWorklist::plain(WorklistKind::Queue, name.get(lang), rubric_version, reviewers, Vec::new())
        };
        self.create_worklist_once(
            actor,
            new,
            Some(&format!("sample of {size} in {run_id} under {rubric_id}")),
        )
        .await
    }
}
