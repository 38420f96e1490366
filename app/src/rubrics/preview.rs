//! A rubric as reviewers meet it. It can be answered, and nothing is saved.

use leptos::prelude::*;
use stepmark_model::{About, Answer, Question, Rubric, UserTurns};

use super::answering::AnswerChange;
use super::question::QuestionForm;

const USER_TURN: &str = "user";

#[island]
pub fn RubricPreview(rubric: Rubric) -> impl IntoView {
    view! { <Preview written=Signal::stored(rubric) /> }.into_any()
}

#[component]
pub fn Preview(written: Signal<Rubric>) -> AnyView {
    let rubric = Signal::derive(move || written.get().with_stale_translations_noted());
    let answers = RwSignal::new(Vec::<Answer>::new());
    let on_answer = Callback::new(move |change: AnswerChange| change.answer.put_in(&mut answers.write()));
    let questions = Memo::new(move |_| {
        let rubric = rubric.read();
        let asks_about_users = rubric.criteria.iter().any(|criterion| criterion.about == About::UserTurn);
        let user_turns = UserTurns::from_iter(asks_about_users.then(|| USER_TURN.to_owned()));
        let points = Vec::from_iter(["step".to_owned()].into_iter().chain(user_turns.clone()));
        rubric.questions(&points, &user_turns, &answers.read())
    });
    let groups = move || {
        let (rubric, questions) = (rubric.get(), questions.get());
        let groups = questions.chunk_by(|a, b| a.span == b.span);
        groups
            .map(|questions| view! { <QuestionGroup rubric=&rubric questions answers on_answer /> })
            .collect_view()
    };
    view! {
        <section class="preview card stack" aria-label=t!("Preview", "预览")>
            {groups}
        </section>
    }
    .into_any()
}

/// The questions about the whole trajectory, or those about a decision point.
#[component]
fn QuestionGroup<'a>(
    rubric: &'a Rubric,
    questions: &'a [Question],
    answers: RwSignal<Vec<Answer>>,
    on_answer: Callback<AnswerChange>,
) -> AnyView {
    let title = if questions[0].span.is_empty() {
        t!("The whole trajectory", "整条轨迹")
    } else if questions[0].span == USER_TURN {
        t!("At a simulated user's turn", "在模拟用户的发言处")
    } else {
        t!("At each decision point", "在每个决策点")
    };
    let forms = questions.iter().cloned().map(|question| {
        let criterion = rubric.criterion(&question.criterion)?.clone();
        let answer = Signal::derive(move || question.answer_or_blank(&answers.read()));
        Some(view! { <QuestionForm criterion answer on_answer /> })
    });
    view! {
        <h2>{title}</h2>
        {forms.collect_view()}
    }
    .into_any()
}
