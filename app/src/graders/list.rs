//! Machine graders against people.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::accuracy::Contingency;
use stepmark_analysis::agreement::{Coefficient, MIN_UNITS};
use stepmark_analysis::estimate::{CorrectedRate, LABELS_FOR_CORRECTION};
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{
    Filter, GraderKind, Keyed, LabelsImported, Outcome, Thing, ThingKind, Worklist, phrase,
};
use stepmark_service::GraderReport;

use super::import::{import_form, placing_form};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::{count, fraction, percent, percent_range};
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, figures, heat_cell, manage_link, matrix, run_select, table};

#[derive(Deserialize)]
pub struct GradersQuery {
    run: Option<String>,
}

pub async fn show(
    visit: Visit,
    Params(GradersQuery { run }): Params<GradersQuery>,
    Params(imported): Params<LabelsImported>,
) -> Reply {
    let mut reports = visit.service.grader_reports(&visit.actor, run.as_deref()).await?;
    let mut unplaced = visit.service.unplaced_labels(&visit.actor).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Grader).await?;
    reports.retain(|report| !archived.contains(&report.id.to_string()));
    unplaced.retain(|labels| !archived.contains(&labels.grader_id.to_string()));
    let (runs, rubrics) =
        (visit.service.facets(&visit.actor).await?.runs, visit.service.offered_rubrics(&visit.actor).await?);
    Ok(visit.page(phrase!("Graders", "评分器"), || {
        let imported = (imported != LabelsImported::default()).then(|| view! { <p class="notice" role="status">{say(&imported.sentence())}</p> });
        let filter = with_query("", &Filter { run: run.clone(), ..Filter::default() });
        let sample = with_query(paths::queues::NEW, &[("draw", "true"), ("top_share", "0"), ("all", "true"), ("filter", filter.trim_start_matches('?'))]);
        view! {
            <div class="heading">
                <h1>{t!("Graders", "评分器")}</h1>
                <form class="row end" action=paths::graders::LIST>{archive_link(archived.len())} {run_select(t!("Run", "运行"), "run", &runs, run.as_deref(), Some(t!("All runs", "全部运行")), true)}</form>
            </div>
            {imported}
            {unplaced.iter().map(placing_form).collect_view()}
            <p class="muted">
                {t!(
                    "Each machine grader against people's verdicts. These figures hold for the trajectories that people judged, so a queue of suspicious ones biases them. For a corrected pass rate, ",
                    "各机器评分器与人工结论的对比。这些数字仅适用于人工判定过的轨迹，若来自可疑轨迹队列则会有偏。如需校正后的通过率，请"
                )}
                <a href=sample>{t!("have people review a random sample.", "让评审员评审一份随机样本。")}</a>
            </p>
            {reports.iter().map(|report| section(report, run.as_deref())).collect_view()}
            {import_form(&runs, &rubrics)}
        }
    }))
}

fn kappa(kappa: Coefficient, compared: usize) -> String {
    kappa
        .ok()
        .filter(|_| compared >= MIN_UNITS)
        .map_or(t!("Too few to tell", "数据不足").to_owned(), |kappa| format!("{kappa:.2}"))
}

fn section(report: &GraderReport, run: Option<&str>) -> AnyView {
    let GraderReport { id, grader, labelled, table: cells, criteria, corrected, .. } = report;
    let (name, kind) = match grader {
        Some(grader) => (grader.title(), grader.kind),
        None => (t!("Rewards and built-in checks", "奖励与内置检查").to_owned(), GraderKind::Code),
    };
    let slice = |said: &str, verdict: &str| {
        Some(list_path(&Filter {
            run: run.map(str::to_owned),
            slice: Some(format!("grader:{id}:{said}:{verdict}")),
            ..Filter::default()
        }))
    };
    let link = |said: Option<Outcome>, verdict: Option<Outcome>| {
        slice(said.map_or("", Keyed::key), verdict.map_or("", Keyed::key))
    };
    let (passed, failed) = (Some(Outcome::Passed), Some(Outcome::Failed));
    let Contingency { true_passes, false_passes, false_fails, true_fails } = *cells;
    let compared = true_passes + false_passes + false_fails + true_fails;
    let of = |(part, whole)| fraction(part, whole);
    let [precision, recall] = report.intervals.map(|interval| interval.map_or("–".to_owned(), percent_range));
    let comparison = (compared > 0).then(|| {
        let sides = |who: &'static str| [Outcome::Passed, Outcome::Failed].map(|outcome| format!("{who}{}", name_of(outcome)));
        let cell = |said: usize, verdict: usize| {
            let number = [[true_passes, false_passes], [false_fails, true_fails]][said][verdict];
            heat_cell(count(number), if said == verdict { 0.0 } else { number as f64 / compared as f64 }, link([passed, failed][said], [passed, failed][verdict]))
        };
        let note = tf!(
            "95% intervals, by task: precision {precision}, recall {recall}.",
            "95% 区间（按任务聚类）：精确率 {precision}，召回率 {recall}。",
        );
        view! {
            {figures([
                ("Cohen κ", kappa(report.kappa, compared), None),
                (t!("Precision on failures", "失败的精确率"), of(cells.precision()), slice(Outcome::Failed.key(), "judged")),
                (t!("Recall on failures", "失败的召回率"), of(cells.recall()), link(None, failed)),
                (t!("False passes", "误判通过"), count(false_passes), link(passed, failed)),
                (t!("False fails", "误判未通过"), count(false_fails), link(failed, passed)),
            ])}
            <div class="row">{matrix(t!("Trajectories", "轨迹"), &sides(t!("Grader: ", "评分器：")), &sides(t!("People: ", "人工：")), cell)}</div>
            <p class="muted">{note}</p>
        }
    });
    let on_criteria = (!criteria.is_empty()).then(|| {
        let rows = criteria.iter().map(|(criterion, compared, value)| {
            view! { <tr><td>{say(criterion)}</td><td class="number">{*compared}</td><td class="number">{kappa(*value, *compared)}</td></tr> }
        });
        table(&[t!("Criterion", "评分项"), t!("#Verdicts compared", "#参与对比的结论"), t!("#Cohen κ, quadratic if ordered", "#Cohen κ（有序时为二次加权）")], rows.collect_view())
    });
    view! {
        <section class="card stack grader">
            <div class="heading">
                <h2>{name} " " <span class="badge">{name_of(kind)}</span></h2>
                {grader.is_some().then(|| manage_link(&Thing::new(ThingKind::Grader, id), false))}
            </div>
            <p>
                <a href=link(None, None)>{tf!("Passed or failed by it: {n}", "由它判定的轨迹：{n} 条", n = count(labelled))}</a>
                {tf!(". With a verdict from people too: {n}.", "。同时有人工结论的：{n} 条。", n = count(compared))}
            </p>
            {comparison} {on_criteria} {corrected.iter().map(correction).collect_view()}
        </section>
    }
    .into_any()
}

fn correction((queue, judged, all, rate): &(Worklist, usize, usize, CorrectedRate)) -> AnyView {
    let [estimate, by_grader, by_people] = [rate.estimate, rate.by_grader, rate.by_people].map(percent);
    let range = percent_range(rate.interval);
    let text = match rate.is_corrected {
        true => tf!(
            "Corrected pass rate: {estimate} ({range}). The grader alone says {by_grader} of {all}, and people {by_people} of a random {judged}.",
            "校正后的通过率：{estimate}（{range}）。评分器对 {all} 条给出 {by_grader}，人工对随机抽取的 {judged} 条给出 {by_people}。"
        ),
        false => tf!(
            "Pass rate by people: {estimate} ({range}) of a random {judged}. The grader says {by_grader} of {all}. A correction needs {LABELS_FOR_CORRECTION} verdicts, some of which differ from the grader's.",
            "人工判定的通过率：{estimate}（{range}），基于随机抽取的 {judged} 条。评分器对 {all} 条给出 {by_grader}。校正至少需要 {LABELS_FOR_CORRECTION} 个结论，且其中有与评分器不同的。"
        ),
    };
    view! { <p class="notice"><a href=queue.path()>{queue.name.clone()}</a> " · " {text}</p> }.into_any()
}
