//! The result of a revealed round, or of the reviews in a queue that overlap and are all in.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use stepmark_analysis::agreement::Rating;
use stepmark_analysis::calibration::{
    Measure, Rated, ScoreGap, StepAgreement, add_implied_answers, measures, rated_items, score_gap,
    step_agreement,
};
use stepmark_analysis::verdict::{self, Rubrics};
use stepmark_model::{
    Answer, AnswerState, Checkpoint, Criterion, Decision, Error, Listed, Result, Review, ReviewState, Role,
    RubricVersion, Scale, SpanKind, Topic, TrajectoryId, Worklist, WorklistId, WorklistKind, phrase,
};
use stepmark_store::{Conn, ReviewScope};

use crate::access::Viewer;
use crate::queues::work_left_with_gold;
use crate::trajectories::units;
use crate::{Actor, Record, Service, compute};

pub struct RoundResults {
    pub worklist: Worklist,
    pub rubric: RubricVersion,
    /// The measures' raters and items are places in these two.
    pub raters: Vec<String>,
    pub items: Vec<Rated>,
    pub measures: Vec<Measure>,
    /// For each criterion whose answer is a step, whether people chose the same one.
    pub steps: Vec<(Criterion, StepAgreement)>,
    pub gap: Option<ScoreGap>,
    /// Places in `items`, the worst first.
    pub disagreements: Vec<usize>,
    /// Trajectories left out because the actor is grading them blind elsewhere.
    pub withheld: usize,
    /// Reviews left out because their reviewers had been shown a judge's answer.
    pub suggested: usize,
    /// The rubric's, and the tasks' checkpoints.
    criteria: Vec<Criterion>,
    listed: HashMap<TrajectoryId, Listed>,
    decisions: Vec<Decision>,
}

/// An item with all that is needed to talk about it.
pub struct Discussed {
    pub item: Rated,
    pub trajectory: Listed,
    pub record: Arc<Record>,
    pub criterion: Criterion,
    pub decision: Option<Decision>,
}

impl Discussed {
    /// The decision point, else a step that somebody chose or quoted, else the agent's last.
    pub fn step_at_hand(&self) -> u32 {
        let story = &self.record.story;
        let mut spans = vec![self.item.question.span.as_str()];
        for (_, answer) in &self.item.answers {
            spans.extend(answer.step());
            spans.extend(answer.quotes.iter().map(|quote| quote.span.as_str()));
        }
        let step_with = |span: &str| story.nodes.iter().find(|node| node.span.id == span)?.step;
        let last = || story.steps().filter(|node| node.span.kind != SpanKind::User).last()?.step;
        spans.into_iter().find_map(step_with).or_else(last).unwrap_or(1)
    }
}

/// A level that is named twice must have been given twice.
fn has_levels(ratings: &[Rating], levels: &[usize]) -> bool {
    levels.iter().all(|&level| {
        let given = ratings.iter().filter(|rating| rating.score == level as f64).count();
        given >= levels.iter().filter(|&&other| other == level).count()
    })
}

impl RoundResults {
    pub fn measure(&self, key: &str) -> Option<&Measure> {
        self.measures.iter().find(|measure| measure.key() == key)
    }

    /// The items of a measure that were given these `levels` and that all these `raters` answered, the worst
    /// disagreement first. With no such measure, the disagreements that they all answered.
    pub fn items_behind(&self, measure: Option<&str>, levels: &[usize], raters: &[String]) -> Vec<usize> {
        let Some(measure) = measure.and_then(|key| self.measure(key)) else {
            let has_raters = |&item: &usize| {
                raters.iter().all(|name| self.items[item].answers.iter().any(|(other, _)| other == name))
            };
            return self.disagreements.iter().copied().filter(has_raters).collect();
        };
        let has_raters = |ratings: &[Rating]| {
            raters.iter().all(|name| ratings.iter().any(|rating| self.raters[rating.rater] == *name))
        };
        let matching =
            measure.table.paired().filter(|ratings| has_levels(ratings, levels) && has_raters(ratings));
        let mut items: Vec<usize> = matching.map(|ratings| ratings[0].item).collect();
        items.sort_by_cached_key(|item| {
            self.disagreements.iter().position(|other| other == item).unwrap_or(usize::MAX)
        });
        items
    }

    /// A place in `disagreements`: that of `topic`, else the first without a verdict, else the first.
    pub fn place_to_discuss(&self, topic: Option<&Topic>) -> usize {
        let all = &self.disagreements;
        let of_topic = all.iter().position(|&item| Some(&self.topic(item)) == topic);
        of_topic.or_else(|| all.iter().position(|&item| self.decision(item).is_none())).unwrap_or(0)
    }

    pub fn topic(&self, item: usize) -> Topic {
        Topic { trajectory: self.items[item].trajectory, question: self.items[item].question.clone() }
    }

    pub fn decision(&self, item: usize) -> Option<&Decision> {
        let Rated { trajectory, question, .. } = &self.items[item];
        self.decisions
            .iter()
            .rfind(|each| each.trajectory == *trajectory && each.answer.question == *question)
    }

    pub fn undecided(&self) -> impl Iterator<Item = usize> {
        self.disagreements.iter().copied().filter(|&item| self.decision(item).is_none())
    }

    /// How often a rater could not judge, of all their answers. Skipping hard items raises agreement.
    pub fn abstentions(&self, rater: usize) -> (usize, usize) {
        let own = || {
            self.items.iter().flat_map(|item| &item.answers).filter(|(name, _)| *name == self.raters[rater])
        };
        (own().filter(|(_, answer)| answer.state == AnswerState::CannotJudge).count(), own().count())
    }
}

/// Trajectories whose reviewers here agree on passing, and differ from a review made elsewhere or revised since.
/// They enter no figure, and a lead must still be able to decide them.
async fn disputed_by_other_reviews(
    conn: &mut Conn,
    actor: &Actor,
    rubric: &RubricVersion,
    rubrics: &Rubrics,
    listed: &[Listed],
    items: &[Rated],
) -> Result<Vec<Rated>> {
    let Some(criterion) = rubric.rubric.outcome.as_ref().and_then(|key| rubric.rubric.criterion(key)) else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    let disputed: BTreeSet<TrajectoryId> =
        listed.iter().filter(|row| row.review == ReviewState::Disputed).map(|row| row.id).collect();
    for item in items
        .iter()
        .filter(|item| disputed.contains(&item.trajectory) && item.question.criterion == criterion.key)
    {
        if item.severity(criterion).is_none() {
            let reviews =
                conn.visible_reviews(actor.viewer()?, ReviewScope::Trajectories(&[item.trajectory])).await?;
            let said = |review: &Review| {
                let own = rubrics.version(review.key.rubric_version)?;
                let (answer, outcome) =
                    review.latest.iter().find_map(|answer| Some((answer, own.rubric.outcome_of(answer)?)))?;
                if let Some(restated) = rubrics.restate(answer, own.id, rubric.id) {
                    return Some((review.reviewer.clone(), restated));
                }
                // Of another rubric's answer, only passed or failed carries over.
                let level = criterion.levels.iter().find(|level| Some(level.passes) == outcome.passed())?;
                let answer =
                    Answer { question: item.question.clone(), value: level.key.clone(), ..answer.clone() };
                Some((format!("{} ({})", review.reviewer, own.rubric.name), answer))
            };
            all.push(Rated {
                answers: verdict::current(&reviews, rubrics).into_iter().filter_map(said).collect(),
                ..item.clone()
            });
        }
    }
    Ok(all)
}

impl Service {
    pub async fn round_results(&self, actor: &Actor, round: WorklistId) -> Result<RoundResults> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let mut worklist = conn.worklist(round).await?;
        conn.hide_runs_in_name(actor.viewer()?, &mut worklist).await?;
        if worklist.kind == WorklistKind::Round && worklist.revealed_at.is_none() {
            return Err(Error::forbidden(phrase!(
                "Answers stay hidden until the round is revealed.",
                "本轮揭晓之前，答案不会公开。"
            )));
        }
        if work_left_with_gold(&mut conn, actor, &worklist).await?.is_some() {
            return Err(Error::forbidden(phrase!(
                "This queue mixes in gold, so its agreement is shown to you once you have no work left in it.",
                "此队列混有金标准，待你在其中没有剩余任务后，才会向你显示一致性。"
            )));
        }
        let rubric = conn.rubric_version(worklist.rubric_version).await?;
        let mut reviews = conn.visible_reviews(actor.viewer()?, ReviewScope::Worklist(round)).await?;
        let suggested = reviews.extract_if(.., |review| review.suggested).count();
        reviews.iter_mut().for_each(|review| add_implied_answers(&rubric.rubric, review));
        let ids: Vec<TrajectoryId> = conn.items(round).await?.iter().map(|item| item.trajectory).collect();
        let listed = conn.listed(actor.viewer()?, &ids).await?;
        let blind = conn.blind_to(actor.viewer()?).await?;
        // Only where there is an answer to keep back. A count that rose with each item handed out would give gold away.
        let mut withheld = conn.slots(round, None).await?;
        withheld.retain(|slot| {
            slot.was_submitted()
                && !slot.is_gold
                && slot.reviewer != actor.id()
                && blind.contains(&slot.trajectory)
        });
        withheld.dedup_by_key(|slot| slot.trajectory);
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        let decisions = verdict::decisions_under(
            &conn.visible_decisions(actor.viewer()?, &ids).await?,
            rubric.id,
            &rubrics,
        );
        // A hidden suite must not split a task, or the intervals would depend on who reads them.
        let unit_of = units(&conn.listed(Viewer::SYSTEM, &ids).await?);
        let items = rated_items(&reviews, &unit_of);
        let mut criteria = rubric.rubric.criteria.clone();
        for item in items
            .iter()
            .filter(|item| item.answers.len() > 1 && item.question.criterion.starts_with(Checkpoint::PREFIX))
        {
            if !criteria.iter().any(|criterion| criterion.key == item.question.criterion) {
                criteria.extend(conn.checkpoints(item.trajectory).await?.iter().map(Checkpoint::criterion));
            }
        }
        let disputed_elsewhere =
            disputed_by_other_reviews(&mut conn, actor, &rubric, &rubrics, &listed, &items).await?;
        drop(conn);

        let mut steps = Vec::new();
        for criterion in criteria.iter().filter(|criterion| criterion.scale == Scale::Step) {
            let mut chosen = Vec::new();
            for item in items.iter().filter(|item| item.question.criterion == criterion.key) {
                let spans: Vec<&str> = item.answers.iter().filter_map(|(_, answer)| answer.step()).collect();
                if spans.len() > 1 {
                    let story = &self.record(actor, item.trajectory).await?.story;
                    chosen.push((
                        item.unit,
                        story.summary.steps,
                        spans.iter().filter_map(|span| story.step_of(span)).collect(),
                    ));
                }
            }
            steps.extend(step_agreement(&chosen).map(|found| (criterion.clone(), found)));
        }
        compute(move || {
            let raters =
                Vec::from_iter(reviews.iter().map(|review| review.reviewer.clone()).collect::<BTreeSet<_>>());
            let measures = measures(&rubric.rubric, &items, &raters);
            let items = [items, disputed_elsewhere].concat();
            let severity = |(place, item): (usize, &Rated)| {
                Some((
                    place,
                    item.severity(
                        criteria.iter().find(|criterion| criterion.key == item.question.criterion)?,
                    )?,
                ))
            };
            let mut disagreements: Vec<_> = items.iter().enumerate().filter_map(severity).collect();
            disagreements.sort_by(|(_, a), (_, b)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
            Ok(RoundResults {
                measures,
                gap: score_gap(&rubric.rubric, &reviews, &raters, unit_of),
                disagreements: disagreements.into_iter().map(|(place, _)| place).collect(),
                withheld: withheld.len(),
                suggested,
                listed: listed.into_iter().map(|row| (row.id, row)).collect(),
                worklist,
                rubric,
                raters,
                items,
                steps,
                criteria,
                decisions,
            })
        })
        .await
    }

    /// Reads the trajectories of some of the results' items.
    pub async fn discussed(
        &self,
        actor: &Actor,
        results: &RoundResults,
        items: &[usize],
    ) -> Result<Vec<Discussed>> {
        let mut all = Vec::new();
        for &place in items {
            let item = results.items[place].clone();
            let criterion =
                results.criteria.iter().find(|criterion| criterion.key == item.question.criterion);
            let Some((criterion, trajectory)) = criterion.zip(results.listed.get(&item.trajectory)) else {
                continue;
            };
            all.push(Discussed {
                record: self.record(actor, item.trajectory).await?,
                trajectory: trajectory.clone(),
                criterion: criterion.clone(),
                decision: results.decision(place).cloned(),
                item,
            });
        }
        Ok(all)
    }
}
