//! What a job asks of each trajectory, and getting one ready to be sent.

use stepmark_analysis::judging::{Brief, Reading, Transcript, YES, question_criterion, themes_criterion};
use stepmark_analysis::screening::OutcomeUse;
use stepmark_model::{
    Answer, CountedTheme, Criterion, EndpointSettings, Flag, GraderId, JudgeSetup, Lang, Question, Result,
    Rubric, RubricVersionId, Story, TrajectoryId, WITHHELD_EXAMPLE, Work,
};
use stepmark_store::Conn;

use super::versions::require_judge;
use crate::access::{Viewer, in_step_order};
use crate::screening::word_again;
use crate::{Record, Service, compute};

pub(super) struct Assignment {
    /// With only the criteria that are asked.
    pub rubric: Rubric,
    briefs: Vec<Brief>,
    outcome: OutcomeUse,
    /// Whose labels the answers become. Without one, the item holds its one answer.
    pub labels_of: Option<(GraderId, RubricVersionId)>,
}

/// One trajectory as it may leave.
pub(super) struct Prepared {
    pub record: Record,
    transcript: Transcript,
    briefs: Vec<Brief>,
    decision_points: Vec<String>,
    /// What this judge has answered of it before.
    pub answers: Vec<Answer>,
}

impl Assignment {
    pub async fn of_setup(
        conn: &mut Conn,
        judge: Option<GraderId>,
        setup: &JudgeSetup,
    ) -> Result<Assignment> {
        let mut rubric = conn.rubric_version(setup.rubric_version).await?.rubric;
        rubric.criteria.retain(|criterion| setup.criteria.contains(&criterion.key));
        rubric.examples_mut().filter(|example| example.starts_with(WITHHELD_EXAMPLE)).for_each(String::clear);
        Ok(Assignment {
            briefs: rubric
                .criteria
                .iter()
                .map(|each| Brief::new(each, &setup.instructions, setup.lang))
                .collect(),
            rubric,
            outcome: if setup.sees_outcome { OutcomeUse::Use } else { OutcomeUse::Ignore },
            labels_of: judge.map(|judge| (judge, setup.rubric_version)),
        })
    }

    fn of_criterion(criterion: Criterion, needs_quote: Vec<String>, lang: Lang) -> Assignment {
        Assignment {
            briefs: vec![Brief { needs_quote, ..Brief::new(&criterion, "", lang) }],
            rubric: Rubric { criteria: vec![criterion], ..Rubric::default() },
            outcome: OutcomeUse::Ignore,
            labels_of: None,
        }
    }

    pub fn of_question(question: &str, lang: Lang) -> Assignment {
        Assignment::of_criterion(
            question_criterion(question, "question".to_owned()),
            vec![YES.to_owned()],
            lang,
        )
    }

    pub fn of_themes(themes: &[CountedTheme], lang: Lang) -> Assignment {
        Assignment::of_criterion(
            themes_criterion(themes),
            themes.iter().map(CountedTheme::key).collect(),
            lang,
        )
    }

    /// Nothing for work on people's notes.
    pub async fn of_work(conn: &mut Conn, work: &Work, lang: Lang) -> Result<Option<Assignment>> {
        Ok(match work {
            Work::Judge(id) => {
                let setup = require_judge(conn, *id).await?.setup;
                Some(Assignment::of_setup(conn, Some(*id), &setup).await?)
            }
            Work::Ask(question) => Some(Assignment::of_question(question, lang)),
            Work::CountThemes(themes) => Some(Assignment::of_themes(themes, lang)),
            Work::ProposeThemes | Work::Draft(_) => None,
        })
    }

    pub fn shows_outcome(&self) -> bool {
        self.outcome == OutcomeUse::Use
    }
}

impl Prepared {
    pub fn reading(&self, prompt_room: i64) -> Option<Reading> {
        let steps = Vec::from_iter(self.record.story.steps().map(|node| node.span.id.clone()));
        Reading::fit(&self.transcript, &steps, &self.briefs, prompt_room)
    }

    /// Those that its answers so far lead to, and that have none.
    pub fn open_questions(&self, rubric: &Rubric) -> Vec<Question> {
        let mut questions =
            rubric.questions(&self.decision_points, &self.record.story.simulated_turns(), &self.answers);
        questions.retain(|question| question.answer_in(&self.answers).is_none());
        questions
    }

    /// Those too that it is asked only after certain answers.
    pub fn possible_questions(&self, rubric: &Rubric) -> Vec<Question> {
        let mut unconditional = rubric.clone();
        unconditional.criteria.iter_mut().for_each(|criterion| criterion.only_if = None);
        self.open_questions(&unconditional)
    }

    /// With the number of the step that it is about.
    pub fn brief_for(&self, question: &Question) -> Option<(&Brief, Option<u32>)> {
        let brief = self.briefs.iter().find(|brief| brief.criterion.key == question.criterion)?;
        Some((brief, self.record.story.step_of(&question.span)))
    }
}

impl Service {
    async fn flags_to_send(
        &self,
        endpoint: &EndpointSettings,
        id: TrajectoryId,
        story: &Story,
    ) -> Result<Vec<Flag>> {
        let flags =
            self.store.read().await?.flags(Viewer::SYSTEM, &[id]).await?.remove(&id).unwrap_or_default();
        let redactor = &self.redactor_for(endpoint).await?;
        if flags.is_empty() || !redactor.is_on() {
            return Ok(flags);
        }
        let (redacted, screener) =
            (self.redact_together(redactor, story.clone()).await?, self.screener().await?);
        let before = story.clone();
        compute(move || Ok(word_again(flags, &screener, &before, &redacted))).await
    }

    /// It reads as Stepmark itself, so whoever is shown the result must have nothing of it hidden.
    pub(super) async fn prepare(
        &self,
        assignment: &Assignment,
        endpoint: &EndpointSettings,
        id: TrajectoryId,
    ) -> Result<Prepared> {
        let record = self.read_record(Viewer::SYSTEM, id).await?;
        let redactor = self.redactor_for(endpoint).await?;
        let flags = self.flags_to_send(endpoint, id, &record.story).await?;
        let mut transcript = Transcript::of(&record.story, &flags, &record.problems);
        let mut conn = self.store.read().await?;
        if assignment.shows_outcome() {
            let tried = conn.listed(Viewer::SYSTEM, &[id]).await?.pop().and_then(|row| row.tried_task());
            let task = match &tried {
                Some(tried) => conn.task(&tried.key).await?.filter(|task| task.is_for(tried)),
                None => None,
            };
            transcript.add_outcome(&record.story, task.as_ref());
        }
        let mut points = Vec::new();
        if assignment.rubric.criteria.iter().any(|criterion| criterion.is_about_a_step()) {
            points = conn.decision_points(id).await?;
            if points.is_empty() {
                points = conn.screened_points(Viewer::SYSTEM, id).await?;
            }
        }
        let mut answers = Vec::new();
        if let Some((judge, _)) = assignment.labels_of {
            let labels = conn.machine_labels(Viewer::SYSTEM, Some(judge), Some(&[id])).await?;
            answers.extend(labels.into_iter().map(|label| label.answer));
        }
        drop(conn);

        let mut briefs = assignment.briefs.clone();
        let mut leaving =
            Vec::from_iter(transcript.texts_mut().chain(briefs.iter_mut().map(|brief| &mut brief.wording)));
        let texts: Vec<String> = leaving.iter_mut().map(|text| std::mem::take(*text)).collect();
        let redacted = self.redact_together(&redactor, texts).await?;
        for (place, text) in leaving.into_iter().zip(redacted) {
            *place = text;
        }
        let mut decision_points = in_step_order(&record.story, &points);
        decision_points.retain(|span| record.story.step_of(span).is_some());
        Ok(Prepared { record, transcript, briefs, decision_points, answers })
    }
}
