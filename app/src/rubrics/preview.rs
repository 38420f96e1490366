//! A rubric as reviewers meet it. It can be answered, and nothing is saved.

use leptos::prelude::*;
use stepmark_model::{Answer, Question, Rubric};

use super::question::question;

#[island]
pub fn RubricPreview(rubric: Rubric) -> impl IntoView {
    preview(Signal::stored(rubric))
}

pub fn preview(written: Signal<Rubric>) -> AnyView {
    let rubric = Signal::derive(move || written.get().with_stale_translations_noted());
    let answers = RwSignal::new(Vec::<Answer>::new());
    let on_answer = Callback::new(move |(answer, _): (Answer, bool)| answer.put_in(&mut answers.write()));
    let questions = Memo::new(move |_| rubric.read().questions(&["step".to_owned()], &answers.read()));
    let card = move |asked: &Question| {
        let (criterion, asked) = (rubric.read().criterion(&asked.criterion)?.clone(), asked.clone());
        Some(question(
            criterion,
            Signal::derive(move || asked.answer_or_blank(&answers.read())),
            on_answer,
            None,
        ))
    };
    let groups = move || {
        let group = |all: &[Question]| {
            let title = if all[0].span.is_empty() {
                t!("The whole trajectory", "整条轨迹")
            } else {
                t!("At each decision point", "在每个决策点")
            };
            view! { <h2>{title}</h2> {all.iter().map(card).collect_view()} }
        };
        questions.get().chunk_by(|a, b| a.span == b.span).map(group).collect_view()
    };
    view! { <section class="preview card stack" aria-label=t!("Preview", "预览")>{groups}</section> }
        .into_any()
}
