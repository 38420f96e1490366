//! A disagreement's answers side by side, and a lead's verdict on it.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{
    Adjudication, Answer, AnswerState, Decision, Difference, Keyed, Question, ReviewKey, Role, Scale, paths,
};
use stepmark_service::Discussed;

use crate::ui::language::{lang, name_of, say};
use crate::ui::widgets::{hidden_field, keyed_options, options, reasons, seen_field};

#[derive(serde::Deserialize)]
pub struct Decided {
    rubric_version: i64,
    worklist: Option<i64>,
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

pub async fn decide(visit: Visit, Id(trajectory): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let Decided { rubric_version, worklist, span, criterion, value, why, note, back } = parse_fields(&body)?;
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
pub fn view(visit: &Visit, rubric_version: i64, worklist: Option<i64>, each: &Discussed) -> AnyView {
    let criterion = &each.criterion;
    let describe = |answer: &Answer| describe(each, answer);
    let given = each.decision.as_ref().map(|Decision { answer, why, by, .. }| {
        view! { <p class="verdict"><b>{tf!("Verdict: {verdict}", "结论：{verdict}", verdict = describe(answer))}</b> " · " {name_of(*why)} " · " {by.clone()} " " <span class="lines">{answer.note.clone()}</span></p> }
    });
    // Any level, or where the scale has no single levels, any answer that someone gave.
    let mut choices: Vec<(String, String)> = match criterion.scale {
        Scale::YesNo | Scale::Ordered | Scale::Category => {
            criterion.levels.iter().map(|level| (level.key.clone(), say(&level.name))).collect()
        }
        _ => each
            .item
            .answers
            .iter()
            .filter_map(|(_, answer)| Some((answer.answered()?.to_owned(), describe(answer))))
            .collect(),
    };
    let mut seen = std::collections::HashSet::new();
    choices.retain(|(value, _)| seen.insert(value.clone()));
    choices.extend(
        [AnswerState::CannotJudge, AnswerState::NotApplicable]
            .map(|state| (format!(":{}", state.key()), name_of(state).to_owned())),
    );
    let chosen = each.decision.as_ref();
    let form = visit.actor.has(Role::Lead).then(|| {
        view! {
            <form class="row end decide controls" method="post" action=paths::review::DECISIONS.with(each.trajectory.id) data-inline>
                {seen_field(&chosen.map(Decision::adjudication))} {hidden_field("rubric_version", rubric_version)}
                {worklist.map(|id| hidden_field("worklist", id))} {hidden_field("span", &each.item.question.span)}
                {hidden_field("criterion", &criterion.key)} {hidden_field("back", &visit.here)}
                <label>{t!("Verdict", "结论")}<select name="value" required><option value=""></option>{options(choices, chosen.and_then(|each| each.answer.answered()))}</select></label>
                <label>{t!("Why they differed", "分歧原因")}<select name="why" required><option value=""></option>{keyed_options(chosen.map(|each| each.why))}</select></label>
                <label class="grow">{t!("Note", "备注")}<input name="note" value=chosen.map(|each| each.answer.note.clone()) /></label>
                <button>{t!("Decide", "裁定")}</button>
            </form>
        }
    });
    view! { {given} {form} }.into_any()
}

pub fn describe(each: &Discussed, answer: &Answer) -> String {
    answer.describe(&each.criterion, lang(), |span| each.record.story.step_of(span))
}

pub fn answers(each: &Discussed) -> AnyView {
    let step_of = |span: &str| each.record.story.nodes.iter().find(|node| node.span.id == span)?.step;
    let answer = |(reviewer, answer): &(String, Answer)| {
        view! { <div><dt>{reviewer.clone()}</dt><dd><strong>{describe(each, answer)}</strong>{reasons(each.trajectory.id, answer, step_of)}</dd></div> }
    };
    view! { <dl class="side-by-side">{each.item.answers.iter().map(answer).collect_view()}</dl> }.into_any()
}
