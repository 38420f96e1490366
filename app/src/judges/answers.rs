//! A model's answers about one trajectory, with its reasons.

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::{Answer, Criterion, LeftOut, Story, TrajectoryId};
use stepmark_service::JudgeSaid;

use super::fields::ModelBadge;
use crate::ui::language::{lang, say};
use crate::ui::trajectory::Reasons;

/// The number of the step that a span is in, whether or not it opens that.
pub fn step_in(story: &Story, span: &str) -> Option<u32> {
    story.nodes.iter().find(|node| node.span.id == span)?.step
}

#[component]
pub fn AnswerWithReasons<'a, F: Fn(&str) -> Option<u32>>(
    trajectory: TrajectoryId,
    criterion: &'a Criterion,
    answer: &'a Answer,
    step_of: F,
) -> AnyView {
    let span = &answer.question.span;
    let step = step_of(span).map(|step| {
        view! {
            <a href=step_path(trajectory, span)>{tf!("Step {step}", "第 {step} 步")}</a>
            " · "
        }
    });
    let said = answer.describe(criterion, lang(), &step_of);
    view! {
        <div class="model-answer">
            <p>{step} <span class="muted">{say(&criterion.question)}</span> " " <b>{said}</b></p>
            <Reasons trajectory answer step_of />
        </div>
    }
    .into_any()
}

#[component]
pub fn LeftOutNote(left_out: LeftOut) -> AnyView {
    left_out.describe().map(|text| view! { <p class="notice caution">{say(&text)}</p> }).into_any()
}

#[component]
pub fn JudgeAnswers<'a>(said: &'a JudgeSaid, story: &'a Story) -> AnyView {
    let JudgeSaid { judge, rubric, judgement, answers } = said;
    let answers = answers.iter().filter_map(|answer| {
        let criterion = rubric.rubric.criterion(&answer.question.criterion)?;
        let step_of = |span: &str| step_in(story, span);
        Some(view! { <AnswerWithReasons trajectory=judgement.trajectory criterion answer step_of /> })
    });
    let answers = answers.collect_view();
    let unsure =
        judgement.is_unsure.then(|| view! { <span class="badge warning">{t!("Unsure", "不确定")}</span> });
    view! {
        <section class="stack">
            <h3>{judge.title()} " " <ModelBadge /> " " {unsure}</h3>
            <LeftOutNote left_out=judgement.left_out />
            {answers}
        </section>
    }
    .into_any()
}
