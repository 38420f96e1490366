//! Accuracy against gold, and practice.

use std::sync::Arc;

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::accuracy::{Accuracy, RECENT, is_match};
use stepmark_http::{Params, Reply, Visit, redirect};
use stepmark_model::paths::review::{review_path, step_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Answer, Story, UserId, phrase};
use stepmark_service::{GoldReport, GoldReview, Record, ReviewerRecord};

use crate::ui::figures::Time;
use crate::ui::language::{lang, say};
use crate::ui::names::trajectory_name;
use crate::ui::notices::EmptyState;
use crate::ui::numbers::{count, fraction, percent, points};
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

const PER_PAGE: usize = 10;

#[derive(Deserialize)]
pub struct AccuracyQuery {
    reviewer: Option<UserId>,
}

pub async fn practise(visit: Visit) -> Reply {
    let practice = visit.service.practice(&visit.actor).await?;
    match visit.service.next_trajectory(&visit.actor, practice).await? {
        Some(trajectory) => redirect(&review_path(trajectory, Some(practice), "")),
        None => redirect(paths::calibration::ACCURACY),
    }
}

/// A submitted practice review leads here too, with its feedback at the top.
pub async fn show(visit: Visit, Params(query): Params<AccuracyQuery>, Params(page): Params<Page>) -> Reply {
    let report = visit.service.gold_report(&visit.actor).await?;
    if visit.actor.is_guest() {
        return Ok(visit.page(phrase!("Accuracy", "准确度"), || view! { <GuestsAccuracy report=&report /> }));
    }
    let id = query.reviewer.unwrap_or(visit.actor.person()?.id);
    let chosen = report.reviewers.iter().find(|reviewer| reviewer.id == id);
    let page = page.number();
    let mut reviews = Vec::new();
    if let Some(reviewer) = chosen {
        for review in reviewer.reviews.iter().rev().skip((page as usize - 1) * PER_PAGE).take(PER_PAGE) {
            reviews.push((review, visit.service.record(&visit.actor, review.trajectory.id).await?));
        }
    }
    Ok(visit.page(phrase!("Accuracy", "准确度"), || {
        view! {
            <Introduction gold=report.gold unseen=report.unseen />
            <ReviewerTable report=&report />
            {chosen.map(|reviewer| view! { <GoldReviews reviewer reviews page /> })}
        }
    }))
}

#[component]
fn GuestsAccuracy<'a>(report: &'a GoldReport) -> AnyView {
    let explanation = t!(
        "A queue may hand you trajectories on which a lead has given a verdict. This is how often your answers matched.",
        "队列可能会分给你负责人已裁定过的轨迹。这里显示你的答案与结论相符的情况。"
    );
    let figures = match report.reviewers.is_empty() {
        true => {
            view! { <p>{t!("None of your reviews has been checked yet.", "你的评审还没有被核对过。")}</p> }
                .into_any()
        }
        false => view! { <ReviewerTable report /> }.into_any(),
    };
    view! {
        <h1>{t!("Accuracy", "准确度")}</h1>
        <p class="muted">{explanation}</p>
        {figures}
    }
    .into_any()
}

#[component]
fn Introduction(gold: i64, unseen: usize) -> AnyView {
    let practise = (unseen > 0).then(|| {
        let label = tf!("Practise ({n} left)", "练习（还剩 {n} 条）", n = count(unseen));
        view! {
            <form method="post" action=paths::calibration::START_PRACTICE data-inline>
                <button class="primary" autofocus>
                    {label}
                </button>
            </form>
        }
    });
    let explanation = tf!(
        "A trajectory on which a lead has given a verdict is gold; there are {n}. People who have not seen one can practise on it, and a queue may hand it to reviewers unannounced. These reviews enter no verdict or estimate.",
        "负责人裁定过的轨迹即为金标准，现有 {n} 条。没见过它的人可以用来练习，队列也可以不加提示地分配给评审员。这些评审不计入任何结论或估计。",
        n = count(gold)
    );
    view! {
        <div class="heading">
            <h1>{t!("Accuracy", "准确度")}</h1>
            {practise}
        </div>
        <p class="muted">{explanation}</p>
    }
    .into_any()
}

#[component]
fn ReviewerTable<'a>(report: &'a GoldReport) -> AnyView {
    if report.reviewers.is_empty() {
        let title = t!("No gold has been graded yet", "还没有人评审过金标准");
        let advice = if report.gold == 0 {
            t!(
                "Gold appears once a lead decides the disagreements of a round or a queue.",
                "负责人裁定轮次或队列中的分歧后，就有了金标准。"
            )
        } else if report.unseen == 0 {
            t!(
                "There is no gold for you to practise on now. A newcomer can practise on it.",
                "目前没有可供你练习的金标准。新成员可以用它来练习。"
            )
        } else {
            t!("Choose “Practise” to begin.", "选择“练习”即可开始。")
        };
        return view! {
            <EmptyState title>
                <p>{advice}</p>
            </EmptyState>
        }
        .into_any();
    }
    let columns = [
        Column::Text(t!("Reviewer", "评审员")),
        Column::Number(t!("Gold reviews", "金标准评审")),
        Column::Number(t!("Answers that match", "与结论相符的答案")),
        Column::Number(t!("Points above the verdicts' score", "比结论高出的百分点")),
        Column::Text(t!("Drift", "漂移")),
    ];
    let rows = report.reviewers.iter().map(|reviewer| view! { <ReviewerRow reviewer /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn ReviewerRow<'a>(reviewer: &'a ReviewerRecord) -> AnyView {
    let Accuracy { matched, answers, offset, drift } = reviewer.accuracy;
    let drift = match drift {
        Some((earlier, recent)) => tf!(
            "{earlier} before, {recent} in the last {RECENT}",
            "此前 {earlier}，最近 {RECENT} 条 {recent}",
            earlier = percent(earlier),
            recent = percent(recent)
        ),
        None => tf!("Needs {n} reviews", "需要 {n} 份评审", n = 2 * RECENT),
    };
    let path = with_query(paths::calibration::ACCURACY, &[("reviewer", reviewer.id)]);
    // A guest is not told which trajectories were gold.
    let name = match expect_context::<Visit>().actor.is_guest() {
        true => reviewer.name.clone().into_any(),
        false => view! { <a href=path>{reviewer.name.clone()}</a> }.into_any(),
    };
    view! {
        <tr>
            <td>{name}</td>
            <td class="number">{reviewer.review_count}</td>
            <td class="number">{fraction(matched, answers)}</td>
            <td class="number">{offset.map(points)}</td>
            <td>{drift}</td>
        </tr>
    }
    .into_any()
}

/// `reviews` are one `page` of the reviewer's, each with its trajectory's record.
#[component]
fn GoldReviews<'a>(
    reviewer: &'a ReviewerRecord,
    reviews: Vec<(&'a GoldReview, Arc<Record>)>,
    page: u32,
) -> AnyView {
    let feedback =
        reviews.into_iter().map(|(review, record)| view! { <Feedback review story=&record.story /> });
    let pages = reviewer.reviews.len().div_ceil(PER_PAGE) as i64;
    let address = |page: u32| {
        with_query(paths::calibration::ACCURACY, &[("reviewer", reviewer.id.0), ("page", page.into())])
    };
    view! {
        <h2>{tf!("{name}: the latest first", "{name}：最近的在前", name = &reviewer.name)}</h2>
        {feedback.collect_view()}
        <Pager page=page.into() pages address />
    }
    .into_any()
}

#[component]
fn Feedback<'a>(review: &'a GoldReview, story: &'a Story) -> AnyView {
    let columns = [
        Column::Number(t!("Step", "步骤")),
        Column::Text(t!("Question", "问题")),
        Column::Text(t!("Answer", "答案")),
        Column::Text(t!("Verdict", "结论")),
        Column::Blank,
    ];
    let rows =
        review.check.answers.iter().map(|pair| view! { <FeedbackRow review story pair /> }).collect_view();
    view! {
        <section class="stack feedback">
            <h3>
                <a href=step_path(review.trajectory.id, "")>{trajectory_name(&review.trajectory)}</a>
                " "
                <span class="muted">
                    <Time ms=review.submitted_at />
                </span>
            </h3>
            <Table columns>{rows}</Table>
        </section>
    }
    .into_any()
}

/// `pair` is the answer given, and the verdict.
#[component]
fn FeedbackRow<'a>(review: &'a GoldReview, story: &'a Story, pair: &'a (Answer, Answer)) -> AnyView {
    let (given, verdict) = pair;
    let Some(criterion) = review.rubric.rubric.criterion(&given.question.criterion) else {
        return ().into_any();
    };
    let span = &given.question.span;
    let step =
        story.step_of(span).map(|step| view! { <a href=step_path(review.trajectory.id, span)>{step}</a> });
    let describe = |answer: &Answer| answer.describe(criterion, lang(), |span| story.step_of(span));
    let missed_level =
        if is_match(pair) { None } else { verdict.answered().and_then(|key| criterion.level(key)) };
    let mark = if is_match(pair) {
        view! { <span class="outcome passed">{t!("✓ Matches", "✓ 相符")}</span> }.into_any()
    } else {
        view! { <span class="state disputed">{t!("✕ Differs", "✕ 不符")}</span> }.into_any()
    };
    view! {
        <tr>
            <td class="number">{step}</td>
            <td>{say(&criterion.question)}</td>
            <td>{describe(given)}</td>
            <td>
                <b>{describe(verdict)}</b>
                " "
                <span class="muted">{missed_level.map(|level| say(&level.anchor))}</span>
                <p class="lines">{verdict.note.clone()}</p>
            </td>
            <td>{mark}</td>
        </tr>
    }
    .into_any()
}
