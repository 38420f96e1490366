//! Accuracy against gold, and practice.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::accuracy::{Accuracy, RECENT, is_match};
use stepmark_http::{Params, Reply, Visit, redirect};
use stepmark_model::paths::review::{review_path, step_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Answer, Story, phrase};
use stepmark_service::{GoldReport, GoldReview, ReviewerRecord};

use crate::ui::language::{lang, say};
use crate::ui::names::trajectory_name;
use crate::ui::numbers::{count, fraction, percent, points};
use crate::ui::pager::Page;
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, pager, table, time};

const PER_PAGE: usize = 10;

#[derive(Deserialize)]
pub struct Whose {
    reviewer: Option<i64>,
}

pub async fn practise(visit: Visit) -> Reply {
    let practice = visit.service.practice(&visit.actor).await?;
    let next = visit.service.next_trajectory(&visit.actor, practice).await?;
    redirect(&next.map_or(paths::calibration::ACCURACY.to_owned(), |trajectory| {
        review_path(trajectory, Some(practice), "")
    }))
}

/// A submitted practice review leads here too, with its feedback at the top.
pub async fn show(visit: Visit, Params(whose): Params<Whose>, Params(page): Params<Page>) -> Reply {
    let report = visit.service.gold_report(&visit.actor).await?;
    let id = whose.reviewer.unwrap_or(visit.actor.person()?.id);
    let chosen = report.reviewers.iter().find(|record| record.id == id);
    let all = chosen.map_or(&[][..], |record| &record.reviews);
    let shown = all.rchunks(PER_PAGE).nth(page.number().saturating_sub(1) as usize).unwrap_or_default();
    let mut records = Vec::new();
    for review in shown.iter().rev() {
        records.push((review, visit.service.record(&visit.actor, review.trajectory.id).await?));
    }
    Ok(visit.page(phrase!("Accuracy", "准确度"), || {
        let practise = (report.unseen > 0).then(|| {
            let label = tf!("Practise ({n} left)", "练习（还剩 {n} 条）", n = count(report.unseen));
            view! { <form method="post" action=paths::calibration::START_PRACTICE data-inline><button class="primary" autofocus>{label}</button></form> }
        });
        view! {
            <div class="heading"><h1>{t!("Accuracy", "准确度")}</h1>{practise}</div>
            <p class="muted">{tf!(
                "A trajectory on which a lead has given a verdict is gold; there are {n}. People who have not seen one can practise on it, and a queue may mix it in unannounced. These reviews enter no verdict or estimate.",
                "负责人裁定过的轨迹即为金标准，现有 {n} 条。没见过它的人可以用来练习，队列也可以不加提示地混入。这些评审不计入任何结论或估计。",
                n = count(report.gold),
            )}</p>
            {overview(&report)}
            {chosen.map(|record| view! { <h2>{tf!("{name}: the latest first", "{name}：最近的在前", name = &record.name)}</h2> })}
            {records.iter().map(|(review, record)| feedback(review, &record.story)).collect_view()}
            {pager(page.number().into(), all.len().div_ceil(PER_PAGE) as i64, |page| with_query(paths::calibration::ACCURACY, &[("reviewer", id), ("page", page.into())]))}
        }
    }))
}

fn overview(report: &GoldReport) -> AnyView {
    if report.reviewers.is_empty() {
        let advice = match (report.gold, report.unseen) {
            (0, _) => t!(
                "Gold appears once a lead decides the disagreements of a round or a queue.",
                "负责人裁定轮次或队列中的分歧后，就有了金标准。"
            ),
            (_, 0) => t!(
                "You had a part in all the gold that there is. A newcomer can practise on it.",
                "现有的金标准你都参与过。新成员可以用它来练习。"
            ),
            _ => t!("Choose “Practise” to begin.", "选择“练习”即可开始。"),
        };
        return empty(t!("No gold has been graded yet", "还没有人评审过金标准"), view! { <p>{advice}</p> });
    }
    let row = |ReviewerRecord { name, id, accuracy, reviews }: &ReviewerRecord| {
        let Accuracy { matched, answers, offset, drift } = *accuracy;
        let drift = match drift {
            Some((earlier, recent)) => tf!(
                "{earlier} before, {recent} in the last {RECENT}",
                "此前 {earlier}，最近 {RECENT} 条 {recent}",
                earlier = percent(earlier),
                recent = percent(recent)
            ),
            None => tf!("Needs {n} reviews", "需要 {n} 份评审", n = 2 * RECENT),
        };
        view! {
            <tr>
                <td><a href=with_query(paths::calibration::ACCURACY, &[("reviewer", id)])>{name.clone()}</a></td>
                <td class="number">{reviews.len()}</td>
                <td class="number">{fraction(matched, answers)}</td>
                <td class="number">{offset.map(points)}</td>
                <td>{drift}</td>
            </tr>
        }
    };
    let headings = [
        t!("Reviewer", "评审员"),
        t!("#Gold reviews", "#金标准评审"),
        t!("#Answers that match", "#与结论相符的答案"),
        t!("#Points above the verdicts' score", "#比结论高出的百分点"),
        t!("Drift", "漂移"),
    ];
    table(&headings, report.reviewers.iter().map(row).collect_view())
}

fn feedback(GoldReview { trajectory, rubric, submitted_at, check }: &GoldReview, story: &Story) -> AnyView {
    let row = |pair: &(Answer, Answer)| {
        let (given, verdict) = pair;
        let (span, criterion) = (&given.question.span, rubric.rubric.criterion(&given.question.criterion)?);
        let describe = |answer: &Answer| answer.describe(criterion, lang(), |span| story.step_of(span));
        let anchor = verdict
            .answered()
            .and_then(|key| criterion.level(key))
            .filter(|_| !is_match(pair))
            .map(|level| say(&level.anchor));
        let (class, mark) = if is_match(pair) {
            ("outcome passed", t!("✓ Matches", "✓ 相符"))
        } else {
            ("state disputed", t!("✕ Differs", "✕ 不符"))
        };
        Some(view! {
            <tr>
                <td class="number">{story.step_of(span).map(|step| view! { <a href=step_path(trajectory.id, span)>{step}</a> })}</td>
                <td>{say(&criterion.question)}</td>
                <td>{describe(given)}</td>
                <td><b>{describe(verdict)}</b> " " <span class="muted">{anchor}</span><p class="lines">{verdict.note.clone()}</p></td>
                <td><span class=class>{mark}</span></td>
            </tr>
        })
    };
    let headings =
        [t!("#Step", "#步骤"), t!("Question", "问题"), t!("Answer", "答案"), t!("Verdict", "结论"), ""];
    view! {
        <section class="stack feedback">
            <h3><a href=step_path(trajectory.id, "")>{trajectory_name(trajectory)}</a> " " <span class="muted">{time(*submitted_at)}</span></h3>
            {table(&headings, check.answers.iter().map(row).collect_view())}
        </section>
    }
    .into_any()
}
