//! Machine graders against people, and importing labels.

use axum::extract::Multipart;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::accuracy::Contingency;
use stepmark_analysis::agreement::{Coefficient, MIN_UNITS};
use stepmark_analysis::estimate::{CorrectedRate, LABELS_FOR_CORRECTION};
use stepmark_http::{Fields, Params, Reply, Visit, redirect, upload};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{
    Filter, GraderKind, Keyed, LabelDefaults, LabelsImported, Outcome, RubricVersion, Thing, ThingKind,
    Worklist, phrase,
};
use stepmark_service::{GraderReport, UnplacedLabels};

use crate::figures::{count, fraction, percent, percent_range};
use crate::language::{name_of, say};
use crate::web::charts::{heat_cell, matrix};
use crate::web::shell::Render;
use crate::web::widgets::{
    archive_link, figures, hidden_field, keyed_options, manage_link, rubric_options, run_select, table,
};

#[derive(Deserialize)]
pub struct Wanted {
    run: Option<String>,
}

pub async fn show(
    visit: Visit,
    Params(Wanted { run }): Params<Wanted>,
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

fn placing_form(UnplacedLabels { grader_id, grader, criterion, versions }: &UnplacedLabels) -> AnyView {
    let text = tf!(
        "It is not known which rubric {name} answered on “{criterion}”, so those labels count nowhere yet.",
        "无法得知 {name} 对“{criterion}”的标注属于哪个评分标准，因此这些标注暂不计入。",
        name = grader.title()
    );
    let choice = (!versions.is_empty()).then(|| view! {
        <label>{t!("Their rubric", "所属评分标准")}<select name="version" required><option value="">"–"</option>{rubric_options(versions, None)}</select></label>
        <button>{t!("File them under it", "归入该评分标准")}</button>
    });
    view! {
        <form class="notice caution row end" method="post" action=paths::graders::PLACE_LABELS data-inline>
            <p class="grow">{text}</p>
            {hidden_field("grader", grader_id)} {hidden_field("criterion", criterion)} {choice}
        </form>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Placing {
    grader: i64,
    criterion: String,
    version: i64,
}

pub async fn place_labels(visit: Visit, Fields(form): Fields<Placing>) -> Reply {
    visit.service.place_labels(&visit.actor, form.grader, &form.criterion, form.version).await?;
    redirect(paths::graders::LIST)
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

fn import_form(runs: &[String], rubrics: &[RubricVersion]) -> AnyView {
    view! {
        <h2>{t!("Import labels", "导入标注")}</h2>
        <form class="card stack" method="post" action=paths::graders::LIST enctype="multipart/form-data" data-inline>
            <p>{t!(
                "A CSV file with a row per label, such as task,trial,value with the values passed and failed. Columns named run, step, criterion, note, grader, grader_version and grader_kind override the fields below. People's labels become reviews, marked as imported.",
                "CSV 文件，每条标注一行，例如列为 task,trial,value，值为 passed 或 failed。名为 run、step、criterion、note、grader、grader_version、grader_kind 的列会覆盖下面的字段。人工标注将成为评审，并标记为导入。"
            )}</p>
            <div class="row end">
                <label>{t!("Given by", "来源")}<select name="grader_kind">{keyed_options::<GraderKind>(None)}</select></label>
                <label>{t!("Name", "名称")}<input name="grader" /></label>
                <label>{t!("Version", "版本")}<input class="medium" name="grader_version" /></label>
                {run_select(t!("Of the run", "所属运行"), "run", runs, None, Some(t!("Any", "任意")), false)}
                <label>{t!("Rubric", "评分标准")}<select name="rubric_version_id">{rubric_options(rubrics, None)}</select></label>
                <label>{t!("File", "文件")}<input type="file" name="files" required /></label>
                <button class="primary">{t!("Import", "导入")}</button>
            </div>
        </form>
    }
    .into_any()
}

pub async fn import(visit: Visit, form: Multipart) -> Reply {
    visit.actor.require(stepmark_model::Role::Lead)?;
    let (bytes, defaults): (_, LabelDefaults) = upload::one_file(form).await?;
    let imported: LabelsImported = visit.service.import_label_file(&visit.actor, bytes, &defaults).await?;
    redirect(&with_query(paths::graders::LIST, &imported))
}
