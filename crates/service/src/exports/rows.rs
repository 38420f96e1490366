//! The columns and rows of the two label exports. Programs rely on these names and their order.

use std::collections::HashMap;

use chrono::{DateTime, SecondsFormat};
use stepmark_analysis::redact::{Pass, Redact};
use stepmark_analysis::verdict::{self, Rubrics, Verdict, Verdicts};
use stepmark_model::{
    AnswerState, Decision, Grader, GraderId, Keyed, Listed, MachineLabel, Outcome, Question, Review,
    RubricVersionId, Scale, Story, Worklist, WorklistId, WorklistKind, step_path,
};

use super::verdict_columns::VerdictColumn;

pub const LABEL_COLUMNS: &[&str] = &[
    "run",
    "task",
    "trial",
    "trajectory",
    "step",
    "span_id",
    "rubric",
    "rubric_version",
    "criterion",
    "grader",
    "grader_kind",
    "state",
    "value",
    "first_state",
    "first_value",
    "note",
    "evidence",
    "round",
    "queue",
    "time",
    "active_seconds",
    "link",
    "suite",
    "grader_version",
    "imported",
    "task_suite",
    "suggested",
    "could_know_judge",
];

/// Followed by `verdict_KEY` for each criterion.
pub const VERDICT_COLUMNS: &[&str] = &[
    "run",
    "task",
    "trial",
    "trajectory",
    "task_text",
    "outcome",
    "outcome_by",
    "reward",
    "review_state",
    "reviewers",
    "score",
    "checkpoint_credit",
    "link",
];

/// The columns of a case that may quote a trajectory.
const CASE_TEXT_COLUMNS: &[&str] = &[
    "source",
    "input_context",
    "observed_result",
    "expected_behavior",
    "expected_state",
    "root_cause_hypothesis",
    "risk_shown",
    "failure_category",
    "cause",
    "task_id",
];

pub fn timestamp(ms: i64) -> String {
    cell(DateTime::from_timestamp_millis(ms).map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)))
}

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// Whether a column may quote a trajectory.
pub fn is_text(column: &str) -> bool {
    ["task", "task_text", "span_id", "value", "first_value", "note", "evidence"].contains(&column)
        || ["step_text", "theme", "description", "suggested_fix"].contains(&column)
        || column.starts_with("verdict_")
        || CASE_TEXT_COLUMNS.contains(&column)
}

/// Only columns that can quote a trajectory. A grader who signs in by e-mail address keeps their name.
impl Redact for Table {
    fn redact(&mut self, pass: &mut Pass) {
        for row in &mut self.rows {
            row.iter_mut()
                .zip(&self.header)
                .filter(|(_, name)| is_text(name))
                .for_each(|(cell, _)| cell.redact(pass));
        }
    }
}

/// What every row of an export may need.
pub struct Context {
    pub rubrics: Rubrics,
    pub worklists: HashMap<WorklistId, Worklist>,
    pub graders: HashMap<GraderId, Grader>,
    /// The graders that are run here, and not imported.
    pub judges: Vec<GraderId>,
    pub criteria: Vec<VerdictColumn>,
    pub site: String,
}

impl Context {
    fn is_step(&self, version: RubricVersionId, criterion: &str) -> bool {
        self.rubrics
            .version(version)
            .and_then(|version| version.rubric.criterion(criterion))
            .is_some_and(|found| found.scale == Scale::Step)
    }
}

/// A reviewed trajectory.
pub struct Reviewed<'a> {
    pub listed: &'a Listed,
    pub story: &'a Story,
    pub reviews: &'a [Review],
    /// Of this trajectory and others.
    pub decisions: &'a [Decision],
    pub by_machines: &'a [MachineLabel],
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl Reviewed<'_> {
    fn row(&self, rest: impl IntoIterator<Item = String>) -> Vec<String> {
        let Listed { run, task, trial, id, .. } = self.listed;
        [run.clone(), cell(task.as_ref()), cell(*trial), id.to_string()].into_iter().chain(rest).collect()
    }

    pub fn label_rows(&self, context: &Context) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for review in self.reviews {
            // An answer that a revision took back keeps its row, since agreement rests on it.
            let withdrawn =
                review.first.iter().filter(|first| first.question.answer_in(&review.latest).is_none());
            let grader = review.grader();
            let questions = review.latest.iter().chain(withdrawn).map(|answer| &answer.question);
            rows.extend(questions.map(|question| self.label_row(context, review, &grader, question)));
        }
        for label in self.by_machines.iter().filter(|label| label.trajectory == self.listed.id) {
            let review = Review { imported: !context.judges.contains(&label.grader), ..label.as_review() };
            rows.extend(
                context
                    .graders
                    .get(&label.grader)
                    .map(|grader| self.label_row(context, &review, grader, &label.answer.question)),
            );
        }
        rows
    }

    fn label_row(
        &self,
        context: &Context,
        review: &Review,
        grader: &Grader,
        question: &Question,
    ) -> Vec<String> {
        let version = context.rubrics.version(review.key.rubric_version);
        let worklist = review.key.worklist.and_then(|id| context.worklists.get(&id));
        let name_if = |kind| cell(worklist.filter(|list| list.kind == kind).map(|list| &list.name));
        let time = timestamp(review.submitted_at);
        let (latest, first) =
            (question.answer_or_blank(&review.latest), question.answer_or_blank(&review.first));
        let span = latest
            .step()
            .filter(|_| context.is_step(review.key.rubric_version, &question.criterion))
            .unwrap_or(&question.span);
        let evidence: Vec<&str> = latest.quotes.iter().map(|quote| quote.text.as_str()).collect();
        self.row([
            cell(self.story.step_of(span)),
            span.to_owned(),
            cell(version.map(|version| &version.rubric.name)),
            cell(version.map(|version| version.version)),
            question.criterion.clone(),
            grader.name.clone(),
            grader.kind.key().to_owned(),
            latest.state.key().to_owned(),
            latest.value.clone(),
            first.state.key().to_owned(),
            first.value,
            latest.note.clone(),
            evidence.join("\n\n"),
            name_if(WorklistKind::Round),
            name_if(WorklistKind::Queue),
            time,
            cell(Some(review.active_ms).filter(|&ms| ms > 0).map(|ms| (ms + 500) / 1000)),
            format!("{}{}", context.site, step_path(self.listed.id, span)),
            self.listed.imported_suite.clone(),
            grader.version.clone(),
            review.imported.to_string(),
            self.listed.suite.clone(),
            review.suggested.to_string(),
            review.could_know_judge.to_string(),
        ])
    }

    pub fn verdict_row(&self, context: &Context) -> Vec<String> {
        let Listed { reward, id, by_code, by_judge, .. } = self.listed;
        let verdicts = self.verdicts(context);
        // Not the list's outcome, which also counts reviews outside the exported queue or round.
        let (by_people, review) = verdicts.standing();
        let score = verdict::mean(verdicts.reviews.iter().filter_map(|review| {
            verdict::score(&context.rubrics.version(review.key.rubric_version)?.rubric, &review.latest)
        }));
        let fixed = [
            self.story.summary.task_text.clone(),
            Outcome::that_counts(by_people.unwrap_or(Outcome::Unknown), *by_code, *by_judge).key().to_owned(),
            cell(self.listed.outcome_by(by_people.is_some())),
            cell(*reward),
            if self.reviews.is_empty() { self.listed.review } else { review }.key().to_owned(),
            self.reviewers(),
            cell(score.map(|score| format!("{score:.4}"))),
            cell(verdicts.checkpoint_credit().map(|credit| format!("{credit:.4}"))),
            format!("{}{}", context.site, step_path(*id, "")),
        ];
        self.row(fixed.into_iter().chain(self.verdict_cells(context)))
    }

    pub fn reviewers(&self) -> String {
        let mut names: Vec<&str> = self.reviews.iter().map(|review| review.reviewer.as_str()).collect();
        names.dedup();
        names.join("; ")
    }

    pub fn verdicts<'a>(&self, context: &'a Context) -> Verdicts<'a> {
        Verdicts::new(self.reviews, self.decisions, &context.rubrics)
    }

    pub fn verdict_cells(&self, context: &Context) -> Vec<String> {
        let (verdicts, mut by_version) = (self.verdicts(context), HashMap::new());
        let verdict_cell = |VerdictColumn { version, key, .. }: &VerdictColumn| {
            let settled = by_version.entry(*version).or_insert_with(|| verdicts.under(*version));
            let own = settled.iter().filter(|(question, _)| question.criterion == *key);
            let mut own: Vec<_> =
                own.map(|(question, verdict)| (self.story.step_of(&question.span), verdict)).collect();
            own.sort_by_key(|(step, _)| *step);
            let lines = own.into_iter().map(|(step, verdict)| {
                let value = match verdict {
                    Verdict::Disputed => "disputed",
                    Verdict::Agreed((AnswerState::Answered, value)) => value,
                    Verdict::Agreed((state, _)) => state.key(),
                };
                let chosen = self.story.step_of(value).filter(|_| context.is_step(*version, key));
                match (step, chosen) {
                    (Some(step), _) => format!("step {step}: {value}"),
                    (None, Some(chosen)) => format!("step {chosen}"),
                    (None, None) => value.to_owned(),
                }
            });
            lines.collect::<Vec<_>>().join("\n")
        };
        context.criteria.iter().map(verdict_cell).collect()
    }
}
