//! A disagreement's answers side by side, and a lead's verdict on it.

use std::collections::HashSet;

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{
    Adjudication, Answer, AnswerState, Decision, Difference, Keyed, Question, ReviewKey, Role,
    RubricVersionId, Scale, TrajectoryId, WorklistId, paths,
};
use stepmark_service::Discussed;

use crate::ui::fields::{HiddenField, SeenField};
use crate::ui::language::{lang, name_of, say};
use crate::ui::selects::{Choice, KeyedOptions, Options};
use crate::ui::trajectory::Reasons;

#[derive(serde::Deserialize)]
pub struct VerdictFields {
    rubric_version: RubricVersionId,
    worklist: Option<WorklistId>,
    #[serde(default)]
    span: String,
    criterion: String,
    #[serde(default)]
    value: Vec<String>,
    why: Difference,
    #[serde(default)]
    note: String,
    #[serde(default)]
    back: String,
}

pub async fn decide(visit: Visit, Id(trajectory): Id<TrajectoryId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let VerdictFields { rubric_version, worklist, span, criterion, value, why, note, back } =
        parse_fields(&body)?;
    let value = value.join(";");
    // No level's key has a colon.
    let abstention = value.strip_prefix(':').and_then(AnswerState::from_key);
    let state =
        abstention.unwrap_or(if value.is_empty() { AnswerState::NotAnswered } else { AnswerState::Answered });
    let answer = Answer { question: Question { span, criterion }, state, value, note, quotes: Vec::new() };
    let edit = parse_edit(&body, Some(Adjudication { answer, why }))?;
    visit.service.decide(&visit.actor, ReviewKey { trajectory, rubric_version, worklist }, edit).await?;
    redirect(&back)
}

/// The verdict so far and, for a lead, the form that gives one.
#[component]
pub fn Verdict<'a>(
    discussed: &'a Discussed,
    rubric_version: RubricVersionId,
    worklist: Option<WorklistId>,
) -> AnyView {
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let given = discussed.decision.as_ref().map(|Decision { answer, why, by, .. }| {
        let verdict = describe(discussed, answer);
        view! {
            <p class="verdict">
                <b>{tf!("Verdict: {verdict}", "结论：{verdict}")}</b>
                " · "
                {name_of(*why)}
                " · "
                {by.clone()}
                " "
                <span class="lines">{answer.note.clone()}</span>
            </p>
        }
    });
    view! {
        {given}
        {is_lead.then(|| view! { <VerdictForm discussed rubric_version worklist /> })}
    }
    .into_any()
}

#[component]
fn VerdictForm<'a>(
    discussed: &'a Discussed,
    rubric_version: RubricVersionId,
    worklist: Option<WorklistId>,
) -> AnyView {
    let Visit { here, .. } = expect_context();
    let decision = discussed.decision.as_ref();
    let chosen = decision.and_then(|decision| decision.answer.answered()).map(str::to_owned);
    let action = paths::review::DECISIONS.with(discussed.trajectory.id);
    view! {
        <form class="row end decide controls" method="post" action=action data-inline>
            <SeenField shown=decision.map(Decision::adjudication) />
            <HiddenField name="rubric_version" value=rubric_version.to_string() />
            {worklist.map(|id| view! { <HiddenField name="worklist" value=id.to_string() /> })}
            <HiddenField name="span" value=discussed.item.question.span.clone() />
            <HiddenField name="criterion" value=discussed.criterion.key.clone() />
            <HiddenField name="back" value=here />
            <label>
                {t!("Verdict", "结论")} <select name="value" required>
                    <option value=""></option>
                    <Options choices=verdict_choices(discussed) chosen />
                </select>
            </label>
            <label>
                {t!("Why they differed", "分歧原因")} <select name="why" required>
                    <option value=""></option>
                    <KeyedOptions chosen=decision.map(|decision| decision.why) />
                </select>
            </label>
            <label class="grow">
                {t!("Note", "备注")} <input name="note" value=decision.map(|decision| decision.answer.note.clone()) />
            </label>
            <button>{t!("Decide", "裁定")}</button>
        </form>
    }
    .into_any()
}

/// Any level, or where the scale has no single levels, any answer that someone gave. Then the abstentions.
fn verdict_choices(discussed: &Discussed) -> Vec<Choice> {
    let mut choices = Vec::new();
    if matches!(discussed.criterion.scale, Scale::YesNo | Scale::Ordered | Scale::Category) {
        for level in &discussed.criterion.levels {
            choices.push(Choice { value: level.key.clone(), label: say(&level.name) });
        }
    } else {
        let mut seen = HashSet::new();
        for (_, answer) in &discussed.item.answers {
            if let Some(value) = answer.answered()
                && seen.insert(value)
            {
                choices.push(Choice { value: value.to_owned(), label: describe(discussed, answer) });
            }
        }
    }
    for state in [AnswerState::CannotJudge, AnswerState::NotApplicable] {
        choices.push(Choice { value: format!(":{}", state.key()), label: name_of(state).to_owned() });
    }
    choices
}

fn describe(discussed: &Discussed, answer: &Answer) -> String {
    answer.describe(&discussed.criterion, lang(), |span| discussed.record.story.step_of(span))
}

#[component]
pub fn ComparedAnswers<'a>(discussed: &'a Discussed) -> AnyView {
    let step_of = |span: &str| discussed.record.story.step_of(span);
    let answers = discussed.item.answers.iter().map(|(reviewer, answer)| {
        view! {
            <div>
                <dt>{reviewer.clone()}</dt>
                <dd>
                    <strong>{describe(discussed, answer)}</strong>
                    <Reasons trajectory=discussed.trajectory.id answer step_of />
                </dd>
            </div>
        }
    });
    view! { <dl class="side-by-side">{answers.collect_view()}</dl> }.into_any()
}
