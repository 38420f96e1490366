//! The submitted reviews of a trajectory that the reader may see.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::paths::review::step_path;
use stepmark_model::{
    Answer, Checkpoint, Criterion, Grader, MachineLabel, Result, Review, Role, RubricVersion, Story,
    TrajectoryId, WorklistId, WorklistKind, paths,
};
use stepmark_service::Disagreement;

use super::verdict::{ComparedAnswers, Verdict};
use crate::ui::fields::HiddenField;
use crate::ui::figures::Time;
use crate::ui::language::{lang, name_of, say};
use crate::ui::names::rubric_title;
use crate::ui::tables::{Column, Table};
use crate::ui::trajectory::Reasons;

#[derive(Default)]
pub struct OtherReviews {
    reviews: Vec<Review>,
    by_machines: Vec<(Grader, MachineLabel)>,
    disagreements: Vec<Disagreement>,
    /// Each with the task's checkpoints, which its reviews answer too.
    rubrics: Vec<RubricVersion>,
    /// The reader can send back a review that is in one of these.
    queues: Vec<WorklistId>,
}

impl OtherReviews {
    /// The task's checkpoints are taken from `own_rubric`.
    pub async fn load(
        visit: &Visit,
        trajectory: TrajectoryId,
        own_rubric: &RubricVersion,
    ) -> Result<OtherReviews> {
        let (service, actor) = (&visit.service, &visit.actor);
        let reviews = service.reviews(actor, trajectory).await?;
        let by_machines = service.outside_labels(actor, trajectory).await?;
        let disagreements = service.disagreements(actor, trajectory).await?;
        let criteria = own_rubric.rubric.criteria.iter();
        let checkpoints = criteria.filter(|criterion| criterion.key.starts_with(Checkpoint::PREFIX));
        let mut rubrics = service.rubric_versions(actor).await?;
        for version in &mut rubrics {
            version.rubric.criteria.extend(checkpoints.clone().cloned());
        }
        let mut queues = Vec::new();
        for review in &reviews {
            if let Some(id) = review.key.worklist
                && actor.has(Role::Lead)
                && service.worklist(actor, id).await?.worklist.kind == WorklistKind::Queue
            {
                queues.push(id);
            }
        }
        Ok(OtherReviews { reviews, by_machines, disagreements, rubrics, queues })
    }

    pub fn count(&self) -> usize {
        self.reviews.len() + self.by_machines.len()
    }
}

#[component]
pub fn ReviewsDialog<'a>(story: &'a Story, others: &'a OtherReviews) -> AnyView {
    if others.count() == 0 {
        return ().into_any();
    }
    let OtherReviews { reviews, by_machines, disagreements, rubrics, queues } = others;
    let cards = disagreements.iter().map(|disagreement| view! { <DisagreementCard disagreement /> });
    let sections = reviews.iter().filter_map(|review| {
        let version = rubrics.iter().find(|version| version.id == review.key.rubric_version)?;
        let queue = review.key.worklist.filter(|id| queues.contains(id));
        Some(view! {
            <ReviewSection story review version />
            {queue.map(|queue| view! { <SendBackForm queue review /> })}
        })
    });
    view! {
        <dialog id="reviews" class="sheet" aria-label=t!("Reviews", "评审")>
            <form method="dialog">
                <button>{t!("Close", "关闭")}</button>
            </form>
            <div class="stack">
                {(!disagreements.is_empty())
                    .then(|| view! { <h2>{t!("For a lead to decide", "由负责人裁定")}</h2> })}
                {cards.collect_view()} <h2>{t!("Reviews", "评审")}</h2> {sections.collect_view()}
                {(!by_machines.is_empty()).then(|| view! { <MachineLabels story labels=by_machines /> })}
            </div>
        </dialog>
    }
    .into_any()
}

/// Where reviewers differ: their answers side by side, and the form for a verdict.
#[component]
fn DisagreementCard<'a>(disagreement: &'a Disagreement) -> AnyView {
    let Disagreement { rubric, worklist, discussed } = disagreement;
    let step = discussed.record.story.step_of(&discussed.item.question.span);
    view! {
        <section class="card disagreement">
            <h3>
                {step.map(|step| tf!("Step {step}: ", "第 {step} 步："))} {say(&discussed.criterion.question)} " "
                <span class="muted">{rubric_title(rubric)}</span>
            </h3>
            <ComparedAnswers discussed />
            <Verdict discussed rubric_version=rubric.id worklist=*worklist />
        </section>
    }
    .into_any()
}

#[component]
fn ReviewSection<'a>(story: &'a Story, review: &'a Review, version: &'a RubricVersion) -> AnyView {
    let columns = [
        Column::Number(t!("Step", "步骤")),
        Column::Text(t!("Question", "问题")),
        Column::Text(t!("Answer", "答案")),
    ];
    let rows = review.latest.iter().filter_map(|answer| {
        let criterion = version.rubric.criterion(&answer.question.criterion)?;
        Some(view! { <AnswerRow story review criterion answer /> })
    });
    let rows = rows.collect_view();
    view! {
        <h3>
            {review.reviewer.clone()} " "
            <span class="muted">{rubric_title(version)} " · " <Time ms=review.submitted_at /></span> " "
            {review.suggested.then(|| view! { <span class="badge">{t!("Suggested", "参考过建议")}</span> })}
            {review.imported.then(|| view! { <span class="badge">{t!("Imported", "导入")}</span> })}
        </h3>
        <Table columns>{rows}</Table>
    }
    .into_any()
}

#[component]
fn AnswerRow<'a>(
    story: &'a Story,
    review: &'a Review,
    criterion: &'a Criterion,
    answer: &'a Answer,
) -> AnyView {
    let (trajectory, span) = (review.key.trajectory, &answer.question.span);
    let step_of = |span: &str| story.step_of(span);
    let describe = |answer: &Answer| answer.describe(criterion, lang(), step_of);
    let first = answer
        .question
        .answer_in(&review.first)
        .filter(|first| first.state != answer.state || first.value != answer.value)
        .map(|first| tf!("first: {value}", "首次答案：{value}", value = describe(first)));
    let step = step_of(span).map(|step| view! { <a href=step_path(trajectory, span)>{step}</a> });
    view! {
        <tr>
            <td class="number">{step}</td>
            <td>{say(&criterion.question)}</td>
            <td>
                <b>{describe(answer)}</b>
                " "
                <span class="muted">{first}</span>
                <Reasons trajectory answer step_of />
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn SendBackForm<'a>(queue: WorklistId, review: &'a Review) -> AnyView {
    let hint = t!("What should they look at again?", "需要对方重新检查什么？");
    view! {
        <form class="row" method="post" action=paths::queues::SEND_BACK.with(queue) data-inline>
            <HiddenField name="trajectory" value=review.key.trajectory.to_string() />
            <HiddenField name="reviewer" value=review.reviewer_id.to_string() />
            <input class="grow" name="note" required placeholder=hint aria-label=t!("Note", "备注") />
            <button>{t!("Send back", "退回")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn MachineLabels<'a>(story: &'a Story, labels: &'a [(Grader, MachineLabel)]) -> AnyView {
    let columns = [
        Column::Text(t!("Machine grader", "机器评分者")),
        Column::Number(t!("Step", "步骤")),
        Column::Text(t!("Criterion", "评分项")),
        Column::Text(t!("Answer", "答案")),
    ];
    let rows =
        labels.iter().map(|(grader, label)| view! { <MachineRow story grader answer=&label.answer /> });
    let rows = rows.collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn MachineRow<'a>(story: &'a Story, grader: &'a Grader, answer: &'a Answer) -> AnyView {
    view! {
        <tr>
            <td>{grader.title()} " " <span class="badge">{name_of(grader.kind)}</span></td>
            <td class="number">{story.step_of(&answer.question.span)}</td>
            <td>{answer.question.criterion.clone()}</td>
            <td>
                <b>{answer.answered().unwrap_or(name_of(answer.state)).to_owned()}</b>
                <p class="lines">{answer.note.clone()}</p>
            </td>
        </tr>
    }
    .into_any()
}
