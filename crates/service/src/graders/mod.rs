//! Checks machine graders against people's verdicts.

mod label_import;

pub use self::label_import::UnplacedLabels;
pub(crate) use self::label_import::place_labels_that_fit_one_rubric;

use std::collections::{BTreeMap, HashMap};

use stepmark_analysis::accuracy::{Contingency, failure_intervals};
use stepmark_analysis::agreement::{Coefficient, Weights, cohen_kappa};
use stepmark_analysis::estimate::{CorrectedRate, Interval, corrected_rate};
use stepmark_analysis::report::{GraderCell, MachineGrader};
use stepmark_analysis::verdict::{Rubrics, Verdict, Verdicts};
use stepmark_model::{
    AnswerState, Filter, Grader, GraderId, Keyed, Lang, MachineLabel, OUTCOME, Outcome, Phrase, Result, Role,
    RubricVersionId, Scale, TrajectoryId, Worklist, phrase,
};
use stepmark_store::{Conn, Outcomes, ReviewScope};

use crate::trajectories::units;
use crate::{Actor, Service};

pub struct GraderReport {
    pub id: MachineGrader,
    /// Absent for the code graders.
    pub grader: Option<Grader>,
    /// Trajectories that it passed or failed.
    pub labelled: usize,
    pub table: Contingency,
    pub kappa: Coefficient,
    /// Of precision and of recall on failures.
    pub intervals: [Option<Interval>; 2],
    /// On each criterion of each rubric version: each with the number of verdicts that it was compared with.
    pub criteria: Vec<(Phrase, usize, Coefficient)>,
    /// For each queue that is a random sample: how many of its trajectories have a verdict, and of how many.
    pub corrected: Vec<(Worklist, usize, usize, CorrectedRate)>,
}

/// Whether each side passed a trajectory.
#[derive(Clone, Copy)]
struct Judgement {
    by_people: Option<bool>,
    by_grader: bool,
}

/// By trajectory.
type Judged = BTreeMap<TrajectoryId, Judgement>;

async fn judged(
    conn: &mut Conn,
    actor: &Actor,
    grader: MachineGrader,
    run: Option<&str>,
) -> Result<(Judged, Vec<MachineLabel>)> {
    let outcomes =
        conn.outcomes(actor.viewer()?, &Filter { run: run.map(str::to_owned), ..Filter::default() }).await?;
    let mut labels = match grader {
        MachineGrader::Code => Vec::new(),
        MachineGrader::Imported(id) => conn.machine_labels(actor.viewer()?, Some(id), None).await?,
    };
    labels.retain(|label| outcomes.contains_key(&label.trajectory));
    let rubrics = Rubrics::new(conn.rubric_versions().await?);
    // A plain pass or fail goes before one that is read from a rubric.
    let mut said: HashMap<TrajectoryId, bool> = HashMap::new();
    for MachineLabel { trajectory, rubric_version, answer, .. } in &labels {
        if let Some(value) =
            answer.answered().filter(|_| answer.question.criterion == OUTCOME && rubric_version.is_none())
        {
            said.insert(*trajectory, value == Outcome::Passed.key());
        } else if let Some(outcome) = rubric_version.and_then(|version| rubrics.outcome_of(answer, version)) {
            said.entry(*trajectory).or_insert(outcome == Outcome::Passed);
        }
    }
    let pair = |(id, Outcomes { by_code, by_people, .. }): (TrajectoryId, Outcomes)| {
        let by_grader = match grader {
            MachineGrader::Code => by_code.passed()?,
            MachineGrader::Imported(_) => *said.get(&id)?,
        };
        Some((id, Judgement { by_people: by_people.passed(), by_grader }))
    };
    Ok((outcomes.into_iter().filter_map(pair).collect(), labels))
}

/// The trajectories of one cell of a grader's table.
pub(crate) async fn members_of(
    conn: &mut Conn,
    actor: &Actor,
    cell: GraderCell,
    run: Option<&str>,
) -> Result<Vec<TrajectoryId>> {
    let (mut judged, _) = judged(conn, actor, cell.grader, run).await?;
    judged.retain(|_, Judgement { by_people, by_grader }| {
        cell.by_grader.fits(Outcome::of(Some(*by_grader))) && cell.by_people.fits(Outcome::of(*by_people))
    });
    Ok(judged.into_keys().collect())
}

async fn on_criteria(
    conn: &mut Conn,
    actor: &Actor,
    labels: &[MachineLabel],
) -> Result<Vec<(Phrase, usize, Coefficient)>> {
    let mut by_trajectory: BTreeMap<TrajectoryId, Vec<&MachineLabel>> = BTreeMap::new();
    for label in labels.iter().filter(|label| label.rubric_version.is_some()) {
        by_trajectory.entry(label.trajectory).or_default().push(label);
    }
    let (rubrics, mut pairs) = (
        Rubrics::new(conn.rubric_versions().await?),
        BTreeMap::<(RubricVersionId, String), Vec<(String, String)>>::new(),
    );
    for ids in Vec::from_iter(by_trajectory.keys().copied()).chunks(200) {
        let reviews = conn.visible_reviews(actor.viewer()?, ReviewScope::Trajectories(ids)).await?;
        let decisions = conn.visible_decisions(actor.viewer()?, ids).await?;
        for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
            let verdicts = Verdicts::new(own, &decisions, &rubrics);
            for version in verdicts.versions() {
                let settled = verdicts.under(version.id);
                let labels = by_trajectory[&own[0].key.trajectory].iter();
                for answer in labels
                    .filter_map(|label| rubrics.restate(&label.answer, label.rubric_version?, version.id))
                {
                    if let (Some(Verdict::Agreed((AnswerState::Answered, verdict))), Some(said)) =
                        (settled.get(&answer.question), answer.answered())
                    {
                        let criterion = (version.id, answer.question.criterion.clone());
                        pairs.entry(criterion).or_default().push((verdict.clone(), said.to_owned()));
                    }
                }
            }
        }
    }
    let measure = |((version, key), pairs): ((RubricVersionId, String), Vec<(String, String)>)| {
        let version = rubrics.version(version)?;
        let criterion = version.rubric.criterion(&key)?;
        let weights = match criterion.scale {
            Scale::YesNo | Scale::Category => Weights::Plain,
            Scale::Ordered | Scale::Number => Weights::Quadratic,
            _ => return None,
        };
        let name = &version.rubric.name;
        let place = |value: &str| {
            criterion.levels.iter().position(|level| level.key == value).map(|place| place as f64)
        };
        let score =
            |value: &str| if criterion.scale == Scale::Number { value.parse().ok() } else { place(value) };
        let scores: Vec<(f64, f64)> =
            pairs.iter().filter_map(|(verdict, said)| score(verdict).zip(score(said))).collect();
        Some((
            phrase!(
                "{en} v{n}",
                "{zh} v{n}",
                en = name.get(Lang::En),
                zh = name.get(Lang::Zh),
                n = version.version
            )
            .beside(&criterion.question),
            scores.len(),
            cohen_kappa(&scores, weights),
        ))
    };
    Ok(pairs.into_iter().filter_map(measure).collect())
}

impl Service {
    /// The code graders, and then each imported grader, on one run or on all.
    pub async fn grader_reports(&self, actor: &Actor, run: Option<&str>) -> Result<Vec<GraderReport>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let mut samples = Vec::new();
        // A draw from the failures alone, or from the passes, says nothing of the pass rate.
        let is_of_any_outcome =
            |list: &Worklist| list.draw.as_ref().is_some_and(|draw| draw.filter.outcome.is_none());
        for queue in conn.worklists().await?.into_iter().filter(is_of_any_outcome) {
            let candidates = conn.candidates(queue.id).await?;
            if !candidates.iter().any(|each| each.flagged) {
                samples.push((queue, candidates));
            }
        }
        let (judges, mut graders) = (conn.judges().await?, conn.graders().await?);
        // A judge has a stricter check of its own.
        graders.retain(|(id, _)| judges.iter().all(|judge| judge.id != *id));
        let imported = graders.into_iter().map(|(id, grader)| (MachineGrader::Imported(id), Some(grader)));
        let mut reports = Vec::new();
        for (id, grader) in [(MachineGrader::Code, None)].into_iter().chain(imported) {
            let (judged, labels) = judged(&mut conn, actor, id, run).await?;
            let pairs: BTreeMap<TrajectoryId, (bool, bool)> = judged
                .iter()
                .filter_map(|(&id, each)| Some((id, (each.by_people?, each.by_grader))))
                .collect();
            let (table, kappa) = Contingency::of(&Vec::from_iter(pairs.values().copied()));
            let task_of = units(&conn.listed(actor.viewer()?, &Vec::from_iter(pairs.keys().copied())).await?);
            let intervals =
                failure_intervals(&Vec::from_iter(pairs.into_iter().map(|(id, pair)| (task_of(id), pair))));
            let mut corrected = Vec::new();
            for (queue, candidates) in &samples {
                let (mut sample, mut rest) = (Vec::new(), Vec::new());
                for (candidate, &Judgement { by_people, by_grader }) in
                    candidates.iter().filter_map(|each| Some((each, judged.get(&each.trajectory)?)))
                {
                    // A verdict on one that was not drawn is no part of the random sample.
                    match by_people.filter(|_| candidate.probability.is_some()) {
                        Some(by_people) => sample.push((by_people, by_grader)),
                        None => rest.push(by_grader),
                    }
                }
                corrected.extend(
                    corrected_rate(&sample, &rest)
                        .map(|rate| (queue.clone(), sample.len(), sample.len() + rest.len(), rate)),
                );
            }
            let criteria = on_criteria(&mut conn, actor, &labels).await?;
            reports.push(GraderReport {
                id,
                grader,
                labelled: judged.len(),
                table,
                kappa,
                intervals,
                criteria,
                corrected,
            });
        }
        Ok(reports)
    }

    /// Like [`Service::machine_labels`], less judges', which the review screen keeps until the actor has answered.
    pub async fn outside_labels(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
    ) -> Result<Vec<(Grader, MachineLabel)>> {
        actor.require(Role::Reviewer)?;
        let mut labels =
            self.store.read().await?.machine_labels(actor.viewer()?, None, Some(&[trajectory])).await?;
        if !labels.is_empty() {
            let judges = self.store.read().await?.judges().await?;
            labels.retain(|label| judges.iter().all(|judge| judge.id != label.grader));
        }
        self.with_graders(labels).await
    }

    /// What machine graders said of a trajectory, unless the actor may not see that yet.
    pub async fn machine_labels(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
    ) -> Result<Vec<(Grader, MachineLabel)>> {
        actor.require(Role::Reviewer)?;
        let labels =
            self.store.read().await?.machine_labels(actor.viewer()?, None, Some(&[trajectory])).await?;
        self.note_labels(actor.viewer()?, &labels).await?;
        self.with_graders(labels).await
    }

    async fn with_graders(&self, labels: Vec<MachineLabel>) -> Result<Vec<(Grader, MachineLabel)>> {
        let graders: HashMap<GraderId, Grader> =
            self.store.read().await?.graders().await?.into_iter().collect();
        Ok(labels
            .into_iter()
            .filter_map(|label| Some((graders.get(&label.grader)?.clone(), label)))
            .collect())
    }
}
