//! The rubric's questions. The one at hand is open with its anchors; the others are a line each.

use leptos::prelude::*;
use stepmark_model::{Answer, Question};

use super::replay::Replay;
use super::sheet::Sheet;
use crate::rubrics::question::{QuestionForm, Steps};
use crate::ui::browser;
use crate::ui::language::say;

#[component]
pub fn Questions(replay: Replay, sheet: Sheet) -> AnyView {
    Effect::new(move || {
        sheet.active.track();
        request_animation_frame(|| {
            if let Some(open) = browser::find(".question.active") {
                browser::scroll_nearest(&open);
            }
        });
    });
    view! {
        <For each=move || sheet.questions.get() key=Question::clone let:question>
            <QuestionEntry replay sheet question />
        </For>
    }
    .into_any()
}

#[component]
fn QuestionEntry(replay: Replay, sheet: Sheet, question: Question) -> AnyView {
    let Some(criterion) = sheet.criterion(&question) else { return ().into_any() };
    let criterion = StoredValue::new(criterion);
    let key = question.criterion.clone();
    let question = StoredValue::new(question);
    let is_active = Memo::new(move |_| sheet.active.read().as_ref() == Some(&question.read_value()));
    let answer = Memo::new(move |_| sheet.answer_to(&question.read_value()));
    let title = Memo::new(move |_| group_title(sheet, &question.read_value()));
    // Answering a step that is not the one on screen is the easiest slip to make.
    let show_step = move || {
        let span = question.get_value().span;
        let step = replay.step_of(&span)?;
        if !is_active.get() || replay.step_span() == Some(span) {
            return None;
        }
        Some(view! {
            <button class="link" on:click=move |_| sheet.activate(Some(question.get_value()))>
                {tf!("Show step {step}", "查看第 {step} 步")}
            </button>
        })
    };
    let on_answer = Callback::new(move |change| sheet.answer(change));
    let steps = steps_of(replay, sheet);
    let body = move || {
        if is_active.get() {
            return view! { <QuestionForm criterion=criterion.get_value() answer on_answer steps /> }
                .into_any();
        }
        let (answer, wording) = (answer.get(), say(&criterion.read_value().question));
        let summary = if answer.is_given() { sheet.describe(&answer) } else { "…".to_owned() };
        view! { <ClosedQuestion sheet wording summary answer /> }.into_any()
    };
    view! {
        <div class="question" class:active=is_active data-criterion=key>
            {move || title.get().map(|title| view! { <h2 class="heading">{title} {show_step}</h2> })}
            {body}
        </div>
    }
    .into_any()
}

#[component]
fn ClosedQuestion(sheet: Sheet, wording: String, summary: String, answer: Answer) -> AnyView {
    let Answer { question, note, quotes, .. } = answer;
    let quotes = quotes.into_iter().map(|quote| view! { <q class="example clip">{quote.text}</q> });
    view! {
        <button class="closed" on:click=move |_| sheet.activate(Some(question.clone()))>
            <span>{wording}</span>
            <b class="clip" title=summary.clone()>
                {summary.clone()}
            </b>
            {(!note.is_empty()).then(|| view! { <span class="example clip">{note}</span> })}
            {quotes.collect_view()}
        </button>
    }
    .into_any()
}

/// Only the first question about a step, or about the whole trajectory, has one.
fn group_title(sheet: Sheet, question: &Question) -> Option<String> {
    if sheet.questions.read().iter().find(|other| other.span == question.span) != Some(question) {
        return None;
    }
    let points = sheet.points.read();
    let Some(index) = points.iter().position(|span| *span == question.span) else {
        return Some(t!("The whole trajectory", "整条轨迹").to_owned());
    };
    let step = sheet.replay.step_of(&question.span).unwrap_or_default();
    let (n, total) = (index + 1, points.len());
    if sheet.horizon.read().is_some() {
        Some(tf!("Step {step} · decision point {n}", "第 {step} 步 · 决策点 {n}"))
    } else {
        Some(tf!("Step {step} · decision point {n} of {total}", "第 {step} 步 · 决策点 {n} / {total}"))
    }
}

fn steps_of(replay: Replay, sheet: Sheet) -> Steps {
    Steps {
        selected: Signal::derive(move || replay.step_span()),
        number_of: Callback::new(move |span: String| replay.step_of(&span)),
        show: Callback::new(move |span: String| {
            if let Some(index) = replay.index_of(&span) {
                // Not `select`, which would put another decision point's question at hand.
                replay.look_at(index);
            }
        }),
        quote: Callback::new(move |()| sheet.quote()),
    }
}
