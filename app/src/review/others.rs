//! The submitted reviews of a trajectory that the reader may see.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::paths::review::step_path;
use stepmark_model::{Answer, Grader, MachineLabel, Review, RubricVersion, Story, paths};
use stepmark_service::Disagreement;

use super::verdict;
use crate::ui::language::{lang, name_of, say};
use crate::ui::names::rubric_title;
use crate::ui::widgets::{reasons, table, time};

/// Where reviewers differ: their answers side by side, and the form for a verdict.
pub fn decisions(visit: &Visit, all: &[Disagreement]) -> Option<AnyView> {
    let card = |Disagreement { rubric, worklist, discussed }: &Disagreement| {
        let step = discussed
            .record
            .story
            .step_of(&discussed.item.question.span)
            .map(|step| tf!("Step {step}: ", "第 {step} 步："));
        view! {
            <section class="card disagreement">
                <h3>{step} {say(&discussed.criterion.question)} " " <span class="muted">{rubric_title(rubric)}</span></h3>
                {verdict::answers(discussed)} {verdict::view(visit, rubric.id, *worklist, discussed)}
            </section>
        }
    };
    (!all.is_empty()).then(|| view! { <h2>{t!("For a lead to decide", "由负责人裁定")}</h2> {all.iter().map(card).collect_view()} }.into_any())
}

/// A review in one of `queues` can be sent back.
pub fn dialog(
    decisions: Option<AnyView>,
    story: &Story,
    reviews: &[Review],
    rubrics: &[RubricVersion],
    queues: &[i64],
    by_machines: &[(Grader, MachineLabel)],
) -> Option<AnyView> {
    let section = |review: &Review| {
        let trajectory = review.key.trajectory;
        let send_back = review.key.worklist.filter(|id| queues.contains(id)).map(|queue| {
            view! {
                <form class="row" method="post" action=paths::queues::SEND_BACK.with(queue) data-inline>
                    <input type="hidden" name="trajectory" value=trajectory />
                    <input type="hidden" name="reviewer" value=review.reviewer_id />
                    <input class="grow" name="note" required placeholder=t!("What should they look at again?", "需要对方重新检查什么？") aria-label=t!("Note", "备注") />
                    <button>{t!("Send back", "退回")}</button>
                </form>
            }
        });
        let version = rubrics.iter().find(|version| version.id == review.key.rubric_version)?;
        let row = |answer: &Answer| {
            let (span, criterion) =
                (&answer.question.span, version.rubric.criterion(&answer.question.criterion)?);
            let step =
                story.step_of(span).map(|step| view! { <a href=step_path(trajectory, span)>{step}</a> });
            let describe = |answer: &Answer| answer.describe(criterion, lang(), |span| story.step_of(span));
            let first = answer
                .question
                .answer_in(&review.first)
                .filter(|first| (first.state, &first.value) != (answer.state, &answer.value));
            let first =
                first.map(|first| tf!("first: {value}", "首次答案：{value}", value = describe(first)));
            Some(view! {
                <tr>
                    <td class="number">{step}</td>
                    <td>{say(&criterion.question)}</td>
                    <td><b>{describe(answer)}</b> " " <span class="muted">{first}</span>{reasons(trajectory, answer, |span| story.step_of(span))}</td>
                </tr>
            })
        };
        Some(view! {
            <h3>{review.reviewer.clone()} " " <span class="muted">{rubric_title(version)} " · " {time(review.submitted_at)}</span> " " {review.imported.then(|| view! { <span class="badge">{t!("Imported", "导入")}</span> })}</h3>
            {table(&[t!("#Step", "#步骤"), t!("Question", "问题"), t!("Answer", "答案")], review.latest.iter().map(row).collect_view())}
            {send_back}
        })
    };
    let machine_row = |(grader, MachineLabel { answer, .. }): &(Grader, MachineLabel)| {
        view! {
            <tr>
                <td>{grader.title()} " " <span class="badge">{name_of(grader.kind)}</span></td>
                <td class="number">{story.step_of(&answer.question.span)}</td>
                <td>{answer.question.criterion.clone()}</td>
                <td><b>{answer.answered().unwrap_or(name_of(answer.state)).to_owned()}</b><p class="lines">{answer.note.clone()}</p></td>
            </tr>
        }
    };
    let headings = [
        t!("Machine grader", "机器评分器"),
        t!("#Step", "#步骤"),
        t!("Criterion", "评分项"),
        t!("Answer", "答案"),
    ];
    let machines = (!by_machines.is_empty())
        .then(|| table(&headings, by_machines.iter().map(machine_row).collect_view()));
    let dialog = view! {
        <dialog id="reviews" class="sheet" aria-label=t!("Reviews", "评审")>
            <form method="dialog"><button>{t!("Close", "关闭")}</button></form>
            <div class="stack">{decisions}<h2>{t!("Reviews", "评审")}</h2>{reviews.iter().map(section).collect_view()}{machines}</div>
        </dialog>
    };
    (reviews.len() + by_machines.len() > 0).then(|| dialog.into_any())
}
