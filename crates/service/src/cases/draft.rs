//! A case, filled in from a trajectory and its reviews.

use std::collections::HashSet;

use stepmark_analysis::code_graders::final_answer;
use stepmark_analysis::verdict::{Rubrics, Verdicts};
use stepmark_model::{
    CaseKind, CaseText, CriterionRole, Error, Lang, LevelRole, NoteKind, Outcome, Result, Risk, Role,
    SpanKind, Story, TaskKey, TrajectoryId, TriedTask, folded, opening, phrase, plain_text,
};
use stepmark_store::ReviewScope;

use super::Redactable;
use crate::access::{Viewer, still_hidden};
use crate::{Actor, Service};

/// A prefilled passage is an opening, which the case's link leads to the rest of.
const PASSAGE: usize = 2000;

pub struct CaseDraft {
    pub case_id: String,
    /// Its task is empty if the trajectory has none. The case's id then takes its place.
    pub points_to: TriedTask,
    pub text: CaseText,
}

fn user_messages(story: &Story) -> String {
    let said =
        story.steps().filter(|node| node.span.kind == SpanKind::User).map(|node| plain_text(&node.span.body));
    let lines = said.filter(|text| *text != story.summary.task_text).map(|text| opening(&text, PASSAGE));
    lines.collect::<Vec<_>>().join("\n")
}

impl Service {
    /// Its text is redacted.
    pub async fn case_draft(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<CaseDraft> {
        actor.require(Role::Lead)?;
        let (record, listed) = (self.record(actor, trajectory).await?, self.listed(actor, trajectory).await?);
        let mut conn = self.store.read().await?;
        if record.hidden.any() || conn.is_blind_to(actor.viewer()?, trajectory).await? {
            return Err(still_hidden());
        }
        let reviews = conn.visible_reviews(actor.viewer()?, ReviewScope::Trajectories(&[trajectory])).await?;
        if reviews.is_empty() {
            return Err(Error::invalid(phrase!(
                "Review the trajectory first. A case rests on its reviews.",
                "请先评审这条轨迹。案例以评审为依据。"
            )));
        }
        let decisions = conn.visible_decisions(actor.viewer()?, &[trajectory]).await?;
        let notes = conn.visible_notes(actor.viewer()?, Some(&[trajectory])).await?;
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        let taskless = || TaskKey { suite: listed.suite.clone(), task: String::new() }.into();
        let points_to = listed.tried_task().unwrap_or_else(taskless);
        let task =
            conn.task(&points_to.key).await?.filter(|task| task.is_for(&points_to)).unwrap_or_default();
        let taken: HashSet<String> =
            conn.widened().cases(Viewer::SYSTEM).await?.into_iter().map(|case| case.case_id).collect();
        drop(conn);

        let (story, verdicts) = (&record.story, Verdicts::new(&reviews, &decisions, &rubrics));
        let said = |role| verdicts.diagnosis(role).map(|diagnosis| diagnosis.key);
        let answer = opening(&final_answer(story), PASSAGE);
        let wrong = said(CriterionRole::FirstWrong)
            .and_then(|span| story.step_of(&span))
            .map(|step| (step, story.gist(step)));
        let observed = match wrong {
            Some((step, gist)) if folded(&answer).starts_with(&folded(gist.trim_end_matches('…'))) => {
                format!("[{step}] {answer}")
            }
            Some((step, gist)) => format!("[{step}] {gist}\n{answer}"),
            None => answer,
        };
        let calls = story
            .head
            .expected_calls
            .iter()
            .map(|call| format!("{} {}", call.name, plain_text(&call.arguments)));
        let notes = notes
            .into_iter()
            .filter(|note| note.kind != NoteKind::Comment && !note.text.is_empty())
            .map(|note| note.text);
        let process = verdicts.diagnosis(CriterionRole::Process);
        let is_bad = listed.outcome != Outcome::Passed
            || process.is_some_and(|level| level.role == Some(LevelRole::Poor));
        let text = CaseText {
            kind: if is_bad { CaseKind::Bad } else { CaseKind::Good },
            source: listed.name().get(Lang::En).to_owned(),
            task: story.summary.task_text.clone(),
            input_context: user_messages(story),
            observed_result: observed,
            expected_behavior: task.required_tools.into_iter().chain(calls).collect::<Vec<_>>().join("\n"),
            expected_state: task.reference_answer.or(story.head.reference_answer.clone()).unwrap_or_default(),
            failure_category: [CriterionRole::Cause, CriterionRole::Blame, CriterionRole::Fault]
                .into_iter()
                .find_map(said)
                .unwrap_or_default(),
            root_cause_hypothesis: notes
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect::<Vec<_>>()
                .join("\n"),
            severity: task.risk.or(Some(Risk::Medium)).filter(|_| is_bad),
            ..CaseText::default()
        };
        let Redactable(text) = self.redact(&self.redactor(&[]).await?, Redactable(text)).await?;
        let numbered = (2..).map(|number| format!("case-{trajectory}-{number}"));
        let mut ids = std::iter::once(format!("case-{trajectory}")).chain(numbered);
        let case_id = ids.find(|id| !taken.contains(id)).unwrap_or_default();
        Ok(CaseDraft { case_id, points_to, text })
    }
}
