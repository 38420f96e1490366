//! The result of a round, or of a queue's overlapping reviews.

use leptos::prelude::*;
use stepmark_analysis::agreement::Standing;
use stepmark_analysis::calibration::Change;
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::{Discussion, Result, Role, RubricVersion, WorklistKind, paths, phrase};
use stepmark_service::{Discussed, RoundResults, Stage};

use super::items::{self, ItemFilter};
use super::{measure, repair, sentences, series};
use crate::ui::language::say;
use crate::ui::numbers::fraction;
use crate::ui::shell::Render;
use crate::ui::widgets::table;

/// How many disagreements the page itself shows.
const WORST: usize = 10;

pub struct Summary {
    results: RoundResults,
    worst: Vec<Discussed>,
    live: Option<Discussion>,
    next_rubric: (RubricVersion, Vec<Change>),
    series: Vec<Stage>,
    /// The round that verifies this one, if it has begun.
    next_round: Option<i64>,
}

pub async fn show_for_queue(visit: Visit, Id(id): Id) -> Reply {
    let summary = Summary::load(&visit, id).await?;
    let queue = &summary.results.worklist;
    Ok(visit.page(phrase!("{name}", "{name}", name = &queue.name), || {
        view! { <h1><a href=queue.path()>{queue.name.clone()}</a></h1> {summary.view(&visit)} }
    }))
}

impl Summary {
    pub async fn load(visit: &Visit, id: i64) -> Result<Summary> {
        let Visit { service, actor, .. } = visit;
        let results = service.round_results(actor, id).await?;
        let next_round = service
            .worklists(actor)
            .await?
            .iter()
            .rfind(|each| each.worklist.follows == Some(id))
            .map(|each| each.worklist.id);
        let is_in_series = next_round.or(results.worklist.follows).is_some();
        Ok(Summary {
            worst: service
                .discussed(actor, &results, &results.disagreements[..results.disagreements.len().min(WORST)])
                .await?,
            live: service.discussion(actor, id).await?,
            next_rubric: service.next_rubric(actor, id).await?,
            series: if is_in_series { service.series(actor, id).await? } else { Vec::new() },
            next_round,
            results,
        })
    }

    fn actions(&self, visit: &Visit) -> AnyView {
        let (id, has_topics) = (self.results.worklist.id, !self.results.disagreements.is_empty());
        let next = match self.next_round {
            Some(next) => Some(view! { <a class="button" href=paths::calibration::ROUND.with(next)>{t!("Go to the next round", "前往下一轮")}</a> }.into_any()),
            None => (visit.actor.has(Role::Lead) && self.results.worklist.kind == WorklistKind::Round).then(|| {
                let label = tf!("Start the next round, on v{n}", "用 v{n} 开始下一轮", n = self.next_rubric.0.version);
                view! { <form method="post" action=paths::calibration::NEXT_ROUND.with(id) data-inline><button>{label}</button></form> }.into_any()
            }),
        };
        let label = if self.live.is_some() {
            t!("Join the live discussion", "加入实时讨论")
        } else {
            t!("Discuss the disagreements", "讨论分歧")
        };
        view! {
            <div class="row controls">
                {has_topics.then(|| view! { <a class="button primary" href=discussion_path(id, None)>{label}</a> })}
                {next}
                <button type="button" data-print>{t!("Print", "打印")}</button>
                <a class="button" href=paths::calibration::AGREEMENT_CSV.with(id)>{t!("Download the figures", "下载统计结果")}</a>
            </div>
        }
        .into_any()
    }

    fn reviewers(&self) -> AnyView {
        let results = &self.results;
        let row = |(rater, name): (usize, &String)| {
            let leaning = results.gap.iter().flat_map(|gap| &gap.leanings).find(|each| each.rater == rater);
            let (abstained, answers) = results.abstentions(rater);
            view! {
                <tr>
                    <td><a href=ItemFilter { rater: vec![name.clone()], ..ItemFilter::default() }.path(results)>{name.clone()}</a></td>
                    <td>{leaning.map_or("–".to_owned(), sentences::of_leaning)}</td>
                    <td class="number">{fraction(abstained, answers)}</td>
                </tr>
            }
        };
        let headings = [
            t!("Reviewer", "评审员"),
            t!("Score against the others'", "与他人评分相比"),
            t!("#Cannot judge", "#无法判断"),
        ];
        table(&headings, results.raters.iter().enumerate().map(row).collect_view())
    }

    pub fn view(&self, visit: &Visit) -> AnyView {
        let Summary { results, worst, .. } = self;
        let targets = results.worklist.targets;
        let headings = [
            t!("Criterion", "评分项"),
            t!("Krippendorff's alpha, 95% interval", "Krippendorff α 及 95% 区间"),
            t!("#Pairs agreeing", "#配对一致率"),
            t!("#Items", "#条目"),
            t!("#Cannot judge", "#无法判断"),
            t!("#Not applicable", "#不适用"),
        ];
        let withheld = (results.withheld > 0).then(|| {
            let text = tf!(
                "You are grading {n} of these trajectories blind, so the others' answers to them are left out of what you see here.",
                "其中 {n} 条轨迹你正在盲评，因此此处不含他人对它们的答案。",
                n = results.withheld,
            );
            view! { <p class="notice">{text}</p> }
        });
        let gap = results.gap.as_ref().map(|gap| {
            let standing = gap.interval.map(|interval| measure::standing(Standing::at_most(interval, targets.score_gap)));
            view! { <p id="gap"><b>{t!("Score gap. ", "评分差距。")}</b>{sentences::of_gap(gap, targets.score_gap)} " " {standing}</p> }
        });
        let steps = results.steps.iter().map(|(criterion, found)| view! { <p><b>{say(&criterion.question)}</b> " " {sentences::of_steps(found)}</p> });
        let method = tf!(
            "From first answers, on items that two or more people answered. Alpha is 1 for perfect agreement and 0 for chance, and depends on the mix of cases. The target is {target}, and counts as met only if the whole interval is above it. Intervals resample whole tasks, and speak for these reviewers only.",
            "依据首次答案，仅统计至少两人作答的条目。α 为 1 表示完全一致，0 表示与随机无异，其大小与样本构成有关。目标为 {target}，整个区间都高于目标才算达标。区间按任务整体重抽样得出，仅适用于这些评审员。",
            target = targets.alpha,
        );
        let (total, undecided) = (results.disagreements.len(), results.undecided().count());
        let more = (total > worst.len()).then(|| {
            view! { <p><a href=ItemFilter::default().path(results)>{tf!("These are the worst {WORST}. See all {total}.", "以上是最严重的 {WORST} 处。查看全部 {total} 处。")}</a></p> }
        });
        view! {
            {withheld}
            {self.actions(visit)}
            <h2>{t!("Agreement", "一致性")}</h2>
            <div id="agreement">{table(&headings, results.measures.iter().map(|each| measure::row(results, each)).collect_view())}</div>
            {gap}
            {steps.collect_view()}
            <p class="muted">{method}</p>
            {series::view(&self.series)}
            {repair::draft(visit, &self.next_rubric)}
            <h2>{t!("Who is harsh or lenient", "谁偏严，谁偏宽")}</h2>
            {self.reviewers()}
            <h2>{t!("Each criterion in detail", "各评分项详情")}</h2>
            {results.measures.iter().map(|each| measure::details(results, each)).collect_view()}
            <h2 id="disagreements">{tf!("Disagreements: {total}", "分歧：{total} 处")}</h2>
            <p class="muted">{match total {
                0 => t!("Nobody gave a different answer to the same question.", "没有人对同一问题给出不同的答案。").to_owned(),
                _ => tf!("The worst come first. Without a verdict: {undecided}.", "按严重程度排列。尚未裁定：{undecided} 处。"),
            }}</p>
            {worst.iter().map(|each| items::card(visit, &results.worklist, each)).collect_view()}
            {more}
        }
        .into_any()
    }
}
