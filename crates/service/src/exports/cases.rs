//! Cases as rows of CSV, as JSON with their transcripts, and as tasks to run again.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use stepmark_analysis::calibration::rated_items;
use stepmark_analysis::verdict::{Verdict, mean, opinion};
use stepmark_model::{
    AnswerState, Case, CaseState, CaseText, CriterionRole, Keyed, Review, RubricVersionId, Story, Task,
    TaskKey, paths, plain_text, step_path,
};

use super::rows::{Context, Reviewed, cell};

/// Followed by `verdict_KEY` for each criterion.
pub const CASE_COLUMNS: &[&str] = &[
    "case_id",
    "source",
    "task",
    "input_context",
    "observed_result",
    "expected_behavior",
    "failure_category",
    "severity",
    "regression",
    "expected_state",
    "root_cause_hypothesis",
    "risk_shown",
    "replayable",
    "kind",
    "state",
    "version",
    "suite",
    "task_id",
    "case_link",
    "run",
    "trial",
    "trajectory",
    "outcome",
    "reviewers",
    "agreement",
    "first_wrong_step",
    "cause",
    "evidence",
    "link",
];

/// The share of the questions that two or more people answered on which all first agreed.
fn agreement(reviewed: &Reviewed) -> Option<f64> {
    let mut by_version: BTreeMap<RubricVersionId, Vec<Review>> = BTreeMap::new();
    for review in reviewed.reviews {
        by_version.entry(review.key.rubric_version).or_default().push(review.clone());
    }
    let items: Vec<_> = by_version.values().flat_map(|reviews| rated_items(reviews, |_| 0)).collect();
    let paired = items.iter().filter(|item| {
        item.answers.iter().filter(|(_, answer)| answer.state != AnswerState::CannotJudge).count() > 1
    });
    mean(paired.map(|item| {
        f64::from(opinion(item.answers.iter().map(|(_, answer)| answer)) != Some(Verdict::Disputed))
    }))
}

/// `reviewed` is absent if the trajectory has been deleted.
pub fn row(context: &Context, case: &Case, state: CaseState, reviewed: Option<&Reviewed>) -> Vec<String> {
    let CaseText {
        source, task, input_context, observed_result, expected_behavior, failure_category, ..
    } = &case.text;
    let CaseText { severity, expected_state, root_cause_hypothesis, risk_shown, kind, .. } = &case.text;
    let mut row = Vec::from(
        [&case.case_id, source, task, input_context, observed_result, expected_behavior, failure_category]
            .map(String::clone),
    );
    row.extend([cell(severity.map(Keyed::key)), case.regression.to_string()]);
    row.extend([expected_state, root_cause_hypothesis, risk_shown].map(String::clone));
    row.extend([
        case.text.replayable.to_string(),
        kind.key().to_owned(),
        state.key().to_owned(),
        case.version.to_string(),
        case.points_to.suite.clone(),
        case.points_to.task.clone(),
    ]);
    row.push(format!("{}{}", context.site, paths::cases::CASE.with(case.id)));
    if let Some(reviewed @ Reviewed { listed, reviews, .. }) = reviewed {
        let quotes = reviews.iter().flat_map(|review| &review.latest).flat_map(|answer| &answer.quotes);
        let verdicts = reviewed.verdicts(context);
        let said = |role| match verdicts.settled_diagnosis(role)? {
            Verdict::Agreed(diagnosis) => Some(diagnosis.key),
            Verdict::Disputed => Some("disputed".to_owned()),
        };
        let numbered = |span: String| reviewed.story.step_of(&span).map_or(span, |step| step.to_string());
        row.extend([
            listed.run.clone(),
            cell(listed.trial),
            listed.id.to_string(),
            listed.outcome.key().to_owned(),
            reviewed.reviewers(),
            cell(agreement(reviewed).map(|share| format!("{share:.4}"))),
            cell(said(CriterionRole::FirstWrong).map(numbered)),
            cell(said(CriterionRole::Cause).or_else(|| said(CriterionRole::Blame))),
            quotes.map(|quote| quote.text.as_str()).collect::<Vec<_>>().join("\n\n"),
            format!("{}{}", context.site, step_path(listed.id, "")),
        ]);
        row.extend(reviewed.verdict_cells(context));
    }
    row.resize(CASE_COLUMNS.len() + context.criteria.len(), String::new());
    row
}

/// The spans in reading order, as text. These keys are the API's JSON too.
#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct TranscriptSpan {
    pub span_id: String,
    pub parent_span_id: Option<String>,
    pub step: Option<u32>,
    pub kind: stepmark_model::SpanKind,
    pub name: String,
    pub input: String,
    pub text: String,
    pub failed: bool,
}

pub fn transcript(story: &Story) -> Vec<TranscriptSpan> {
    let span = |node: &stepmark_model::Node| TranscriptSpan {
        span_id: node.span.id.clone(),
        parent_span_id: node.parent.map(|parent| story.nodes[parent].span.id.clone()),
        step: node.step,
        kind: node.span.kind,
        name: node.span.name.clone(),
        input: plain_text(&node.span.input),
        text: plain_text(&node.span.body),
        failed: node.span.failed,
    };
    story.nodes.iter().map(span).collect()
}

pub fn with_transcript(header: &[String], row: Vec<String>, story: Option<&Story>) -> Value {
    let typed = |(name, cell): (&String, String)| {
        let is_plain = ["regression", "replayable", "version", "trial", "trajectory", "agreement"]
            .contains(&name.as_str());
        (name.clone(), if is_plain { cell.parse().unwrap_or_default() } else { Value::from(cell) })
    };
    let mut line: serde_json::Map<String, Value> = header.iter().zip(row).map(typed).collect();
    line.insert("transcript".to_owned(), json!(story.map(transcript)));
    line.into()
}

/// In the shape that the import of tasks reads.
pub fn as_task(case: &Case, task: Task) -> Value {
    let instruction = if case.text.task.is_empty() { &task.instruction } else { &case.text.task }.clone();
    let mut line =
        json!(Task { instruction, risk: task.risk.or(case.text.severity), statement: None, ..task });
    let CaseText { input_context, expected_behavior, expected_state, .. } = &case.text;
    let TaskKey { suite, task } = &case.points_to;
    let own = [
        ("task_id", task),
        ("suite", suite),
        ("case_id", &case.case_id),
        ("input_context", input_context),
        ("expected_behavior", expected_behavior),
        ("expected_state", expected_state),
    ];
    own.into_iter().for_each(|(key, text)| line[key] = json!(text));
    line
}
