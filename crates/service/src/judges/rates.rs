//! A run's pass rate from a judge, which is given only as people's random sample corrects it.

use std::collections::HashSet;

use serde::Serialize;
use stepmark_analysis::estimate::{LABELS_FOR_CORRECTION, corrected_rate};
use stepmark_analysis::judging::Split;
use stepmark_model::{
    Draw, Filter, GraderId, Judge, Lang, Outcome, Overlap, Result, Role, RubricVersion, TrajectoryId, User,
    WorklistId, WorklistKind, opening, phrase, share_for,
};
use stepmark_store::{Conn, now};
use utoipa::ToSchema;

use super::samples::{Sample, samples_of};
use super::versions::require_judge;
use crate::access::Viewer;
use crate::queues::QUIET_MS;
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
    /// Of those, the ones given only by people who could know a judge's answer. The interval allows for either outcome of each.
    pub could_know_judge: usize,
    /// How many trajectories the sample was drawn from.
    pub trajectories: usize,
    /// If not, it rests on the verdicts alone.
    pub uses_judge: bool,
    /// Whether the judge was asked about all that the sample was drawn from. If not, it is not used.
    pub judge_read_all: bool,
    /// Whether the gate and comparisons can go by it: it is of the run as it now stands, with enough blind verdicts.
    pub complete: bool,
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
    /// Whether no sample has been drawn that is complete, or could yet be.
    pub needs_sample: bool,
}

/// The trajectories that a version of a judge passed, if it was asked about all of `population`. Otherwise it may have
/// been asked just because people had reviewed them.
async fn passed_by(
    conn: &mut Conn,
    judge: GraderId,
    population: &[TrajectoryId],
) -> Result<Option<HashSet<TrajectoryId>>> {
    let asked = conn.put_to_judge(judge).await?;
    if !population.iter().all(|id| asked.contains(id)) {
        return Ok(None);
    }
    let judgements = conn.judgements(Viewer::SYSTEM, Some(judge), None).await?.into_iter();
    Ok(Some(judgements.filter(|each| each.outcome == Outcome::Passed).map(|each| each.trajectory).collect()))
}

/// The trajectories that are guessed to pass. A correction holds for any guess that was made without the verdicts. So
/// one that the judge failed to answer is a guess of failure, and on tasks that it may have been tuned on, its first
/// version guesses.
async fn guesses(conn: &mut Conn, judge: &Judge, sample: &Sample) -> Result<Option<HashSet<TrajectoryId>>> {
    let Some(mut passed) = passed_by(conn, judge.id, &sample.population).await? else { return Ok(None) };
    if judge.id != judge.family {
        let mut rows = conn.listed(Viewer::SYSTEM, &sample.population).await?;
        rows.retain(|row| Split::of(row.task.as_deref(), row.id) == Split::Development);
        let tuned_on = Vec::from_iter(rows.iter().map(|row| row.id));
        let untuned = passed_by(conn, judge.family, &tuned_on).await?.unwrap_or_default();
        for id in tuned_on {
            passed.remove(&id);
            passed.extend(untuned.get(&id));
        }
    }
    Ok(Some(passed))
}

/// A review by someone who could know a judge's answer may only repeat it, so the interval allows for either outcome.
/// To leave it out would skew the sample.
async fn correct(conn: &mut Conn, judge: &Judge, sample: &Sample) -> Result<Option<Correction>> {
    if sample.verdicts.len() <= sample.could_know_judge.len() {
        return Ok(None);
    }
    let guesses = guesses(conn, judge, sample).await?;
    let rate_if = |supposed: Option<bool>| {
        let (mut pairs, mut rest) = (Vec::new(), Vec::new());
        for id in &sample.population {
            let guess = guesses.as_ref().is_some_and(|passed| passed.contains(id));
            let unsure = sample.could_know_judge.get(id).map(|&given| supposed.unwrap_or(given));
            match sample.verdicts.get(id).copied().or(unsure) {
                Some(verdict) => pairs.push((verdict, guess)),
                None => rest.push(guess),
            }
        }
        corrected_rate(&pairs, &rest)
    };
    let [Some(likely), Some(lowest), Some(highest)] = [None, Some(false), Some(true)].map(rate_if) else {
        return Ok(None);
    };
    Ok(Some(Correction {
        rate: likely.estimate,
        ci: (lowest.interval.0.min(likely.interval.0), highest.interval.1.max(likely.interval.1)),
        verdicts: sample.size(),
        could_know_judge: sample.could_know_judge.len(),
        trajectories: sample.population.len(),
        uses_judge: likely.is_corrected,
        judge_read_all: guesses.is_some(),
        complete: sample.is_complete(),
    }))
}

async fn trajectories_of(conn: &mut Conn, run: &str) -> Result<HashSet<TrajectoryId>> {
    Ok(conn.trajectory_ids(Viewer::SYSTEM, &Filter::of_run(run), 0, i64::MAX).await?.into_iter().collect())
}

impl JudgedRate {
    pub(super) async fn load(conn: &mut Conn, actor: &Actor, judge: &Judge, run: &str) -> Result<JudgedRate> {
        let viewer = actor.viewer()?;
        let run_id = conn.visible_run(viewer, run).await?;
        let of_run = trajectories_of(conn, run).await?;
        let mut judgements = conn.judgements(viewer, Some(judge.id), None).await?;
        judgements.retain(|each| of_run.contains(&each.trajectory));
        let [passed, failed] = [Outcome::Passed, Outcome::Failed]
            .map(|outcome| judgements.iter().filter(|each| each.outcome == outcome).count());
        let withheld = !conn.kept_from_models(viewer).await?.is_disjoint(&of_run);
        let samples = samples_of(conn, run_id, &of_run).await?;
        let of_use = || samples.iter().filter(|sample| sample.is_of_use());
        let sample = of_use().max_by_key(|sample| (sample.is_complete(), sample.verdicts.len()));
        let under_way = of_use().find(|sample| sample.could_be_completed());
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
            queue_id: sample
                .filter(|sample| sample.is_complete())
                .or(under_way)
                .or(sample)
                .map(|sample| sample.queue),
            needs_sample: under_way.is_none(),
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

    /// Queues the random sample that the judge's check and the run's rate need. If that was done before, gives that
    /// queue, unless the run has grown or the queue can no longer give enough verdicts.
    pub async fn queue_sample(
        &self,
        actor: &Actor,
        id: GraderId,
        run: &str,
        lang: Lang,
    ) -> Result<WorklistId> {
        actor.require(Role::Lead)?;
        self.finish_jobs_behind(&Filter::of_run(run)).await?;
        let mut conn = self.store.read().await?;
        let (judge, run_id) =
            (require_judge(&mut conn, id).await?, conn.visible_run(actor.viewer()?, run).await?);
        let RubricVersion { id: rubric_version, rubric_id, rubric, .. } =
            conn.rubric_version(judge.setup.rubric_version).await?;
        let mut users = Vec::new();
        for user in conn.users().await? {
            if user.role != Role::Guest && !conn.runs_closed_to(Some(user.id)).await?.contains(&run_id) {
                users.push(user);
            }
        }
        let reviewers = Vec::from_iter(reviewers_among(users).iter().map(|user| user.id));
        let of_run = trajectories_of(&mut conn, run).await?;
        // No queue has this id, so these are all that a draw could take now.
        let ready = conn.undrawn(WorklistId(0), now() - QUIET_MS).await?;
        let size = ready.iter().filter(|(id, _)| of_run.contains(id)).count();
        let samples = samples_of(&mut conn, run_id, &of_run).await?;
        let failed = samples.iter().filter(|sample| !sample.could_be_enough()).count();
        drop(conn);
        let name = phrase!("Random sample for {name}", "{name} 的随机样本", name = opening(&judge.name, 150));
        let sample_share = share_for(SAMPLE_SIZE, size);
        let new = NewWorklist {
            draw: Some(Draw {
                filter: Filter::of_run(run),
                top_share: 0.0,
                sample_share,
                seed: 1 + failed as u32,
                ..Draw::default()
            }),
            overlap: Overlap {
                reviews_each: 1,
                second_share: if reviewers.len() > 1 { SECOND_REVIEWS } else { 0.0 },
            },
            uses_proposals: judge
                .setup
                .criteria_in(&rubric)
                .iter()
                .any(|criterion| criterion.is_about_a_step()),
            ..NewWorklist::plain(WorklistKind::Queue, name.get(lang), rubric_version, reviewers, Vec::new())
        };
        self.create_worklist_once(
            actor,
            new,
            Some(&format!("sample {failed} of {size} in {run_id} under {rubric_id}")),
        )
        .await
    }
}
