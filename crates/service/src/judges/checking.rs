//! A judge against people, and beside its version before.

use std::collections::HashMap;

use stepmark_analysis::judging::{Check, Compared, Said, Split, Standing, check, class_of};
use stepmark_analysis::report::JudgePart;
use stepmark_model::{
    Answer, Criterion, Filter, GraderId, Judge, Judgement, Outcome, Phrase, Question, Result, Role,
    RubricVersion, Scale, TrajectoryId, phrase,
};
use stepmark_store::Conn;

use super::verdicts::PeoplesAnswers;
use super::versions::{require_judge, versions_of};
use crate::{Actor, JudgedRate, Service, fingerprint};

/// The other runs have theirs on their reports.
const MAX_RATES: usize = 10;

type Answers = HashMap<TrajectoryId, Vec<Answer>>;

pub struct JudgeReport {
    pub judge: Judge,
    /// The newest first.
    pub versions: Vec<Judge>,
    pub rubric: RubricVersion,
    /// For each criterion whose answers can be matched, the one that decides first.
    pub checks: Vec<(Criterion, Check)>,
    /// On the first criterion: the version before and this one, on the held-out questions that both have answered.
    pub beside: Option<(Judge, [Check; 2])>,
    /// The trajectories with people's answers that it has answered nothing of.
    pub unjudged: usize,
    pub withheld: usize,
    /// The held-out trajectories that were reviewed only by people who could know a judge's answer.
    pub could_know_judge: usize,
    /// Those that it has judged anything of, the newest first.
    pub runs: Vec<String>,
    pub rates: Vec<JudgedRate>,
    /// How many outcomes are its to decide, if it is approved.
    pub decides: usize,
    /// Of the figures, for an approval to name.
    pub fingerprint: String,
}

impl JudgeReport {
    /// What its check comes to.
    pub fn sentence(&self) -> Phrase {
        match self.checks.first() {
            Some((_, check)) => check.sentence(),
            None => phrase!(
                "It answers only with numbers or text, which are not checked against people.",
                "它只以数值或文本作答，这类答案不与人工对比。"
            ),
        }
    }

    pub fn can_decide(&self) -> bool {
        self.judge.setup.decides_outcome_in(&self.rubric.rubric)
    }
}

impl PeoplesAnswers {
    /// A question that the judge's own earlier answers did not lead to has not gone unanswered: it does not count.
    fn compared(
        &self,
        criterion: &Criterion,
        answers: &Answers,
        counts: impl Fn(TrajectoryId, &Question) -> bool,
    ) -> Vec<Compared> {
        let (rubric, mut all) = (&self.rubric.rubric, Vec::new());
        for each in self.in_split(Split::HeldOut) {
            let (trajectory, own) = (each.row.id, answers.get(&each.row.id));
            for question in
                each.questions_on(&criterion.key).into_iter().filter(|asked| counts(trajectory, asked))
            {
                let people = Vec::from_iter(
                    each.answers_to(question).filter_map(|(_, answer)| class_of(rubric, answer)),
                );
                let leads_to_it = |own: &Vec<Answer>| {
                    rubric
                        .questions(
                            std::slice::from_ref(&question.span),
                            &rubric.user_turns_in([question]),
                            own,
                        )
                        .contains(question)
                };
                let judge = match own.map(|own| question.answer_in(own)) {
                    Some(Some(answer)) => class_of(rubric, answer).map_or(Said::CannotJudge, Said::Class),
                    Some(None) if criterion.only_if.is_some() && !own.is_some_and(leads_to_it) => continue,
                    _ => Said::Nothing,
                };
                if !people.is_empty() {
                    all.push(Compared { trajectory, task: each.task, basis: each.basis, people, judge });
                }
            }
        }
        all
    }

    fn check(&self, criterion: &Criterion, answers: &Answers) -> Check {
        check(&self.rubric.rubric, criterion, &self.compared(criterion, answers, |_, _| true))
    }

    /// Those of the judge's that can be matched, the one that decides first.
    pub(super) fn criteria_of<'a>(&'a self, judge: &Judge) -> Vec<&'a Criterion> {
        let rubric = &self.rubric.rubric;
        let mut criteria = judge.setup.criteria_in(rubric);
        criteria.retain(|criterion| !matches!(criterion.scale, Scale::Number | Scale::Text));
        criteria.sort_by_key(|criterion| rubric.outcome.as_ref() != Some(&criterion.key));
        criteria
    }

    fn side_by_side(&self, criterion: &Criterion, both: [&Answers; 2]) -> Option<[Check; 2]> {
        let both_answered = |id: TrajectoryId, question: &Question| {
            both.iter().all(|answers| answers.get(&id).is_some_and(|own| question.answer_in(own).is_some()))
        };
        let checks = both.map(|answers| {
            check(&self.rubric.rubric, criterion, &self.compared(criterion, answers, both_answered))
        });
        (checks[0].drawn > 0 || checks[0].pairing.is_some()).then_some(checks)
    }
}

async fn doubtful(conn: &mut Conn, actor: &Actor, judgements: Vec<Judgement>) -> Result<Vec<Judgement>> {
    let outcomes = conn.outcomes(actor.viewer()?, &Filter::default()).await?;
    let differs = |each: &Judgement| {
        let by_code = outcomes.get(&each.trajectory).and_then(|outcomes| outcomes.by_code.passed());
        by_code.zip(each.outcome.passed()).is_some_and(|(code, judge)| code != judge)
    };
    Ok(judgements.into_iter().filter(|each| each.is_unsure || differs(each)).collect())
}

impl Service {
    /// On the criterion that decides or, failing that, the first whose answers can be matched.
    pub async fn judge_standing(&self, actor: &Actor, judge: &Judge) -> Result<Option<Standing>> {
        actor.require(Role::Lead)?;
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        let people = PeoplesAnswers::load(&mut conn, viewer, judge).await?;
        let answers = people.answers_of(&mut conn, viewer, judge).await?;
        Ok(people.criteria_of(judge).first().map(|criterion| people.check(criterion, &answers).standing))
    }

    pub async fn judge_report(&self, actor: &Actor, id: GraderId) -> Result<JudgeReport> {
        actor.require(Role::Lead)?;
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        let judge = require_judge(&mut conn, id).await?;
        let versions = versions_of(&mut conn, &judge).await?;
        let people = PeoplesAnswers::load(&mut conn, viewer, &judge).await?;
        let answers = people.answers_of(&mut conn, viewer, &judge).await?;
        let checked = |criterion: &Criterion| (criterion.clone(), people.check(criterion, &answers));
        let checks = Vec::from_iter(people.criteria_of(&judge).into_iter().map(checked));
        let mut beside = None;
        let before = versions.iter().find(|other| other.number < judge.number && other.is_used);
        if let Some((before, (criterion, _))) = before.zip(checks.first()) {
            let earlier = people.answers_of(&mut conn, viewer, before).await?;
            beside =
                people.side_by_side(criterion, [&earlier, &answers]).map(|checks| (before.clone(), checks));
        }
        let runs = conn.judged_runs(viewer).await?.into_iter().filter(|(other, _)| *other == id);
        let (runs, mut rates) = (Vec::from_iter(runs.map(|(_, run)| run)), Vec::new());
        if judge.setup.decides_outcome_in(&people.rubric.rubric) {
            for run in runs.iter().take(MAX_RATES) {
                rates.push(JudgedRate::load(&mut conn, actor, &judge, run).await?);
            }
        }
        let (mut decided, kept_back) = (conn.left_to_judge(id).await?, conn.kept_from_models(viewer).await?);
        decided.retain(|id| !kept_back.contains(id));
        Ok(JudgeReport {
            fingerprint: fingerprint(&(
                &judge.setup,
                format!("{:?}", checks.first().map(|(_, check)| check)),
            ))?,
            unjudged: people.reviewed.iter().filter(|each| !answers.contains_key(&each.row.id)).count(),
            withheld: people.withheld,
            could_know_judge: people.could_know_judge,
            rubric: people.rubric,
            decides: decided.len(),
            judge,
            versions,
            checks,
            beside,
            runs,
            rates,
        })
    }

    pub(crate) async fn members_of_judge(
        &self,
        actor: &Actor,
        id: GraderId,
        part: JudgePart,
    ) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Lead)?;
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        let Some(judge) = conn.judge(id).await? else { return Ok(Vec::new()) };
        let mut judgements = conn.judgements(viewer, Some(id), None).await?;
        match part {
            JudgePart::Passed => judgements.retain(|each| each.outcome == Outcome::Passed),
            JudgePart::Failed => judgements.retain(|each| each.outcome == Outcome::Failed),
            JudgePart::Doubtful => judgements = doubtful(&mut conn, actor, judgements).await?,
            JudgePart::Reviewed | JudgePart::HeldOut => {
                let mut reviewed = PeoplesAnswers::load(&mut conn, viewer, &judge).await?.reviewed;
                reviewed.retain(|each| part == JudgePart::Reviewed || each.split == Split::HeldOut);
                return Ok(reviewed.into_iter().map(|each| each.row.id).collect());
            }
        }
        Ok(judgements.into_iter().map(|each| each.trajectory).collect())
    }
}
