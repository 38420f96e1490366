//! The page of graders.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths;
use stepmark_model::{Filter, LabelsImported, RubricVersion, ThingKind, phrase};
use stepmark_service::{GraderReport, UnplacedLabels};

use super::card::GraderCard;
use super::import::{ImportLabels, PlacingForm};
use crate::trajectories::draw_link::draw_path;
use crate::ui::language::say;
use crate::ui::links::ArchiveLink;
use crate::ui::selects::RunSelect;
use crate::ui::shell::Render;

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
    reports.retain(|report| report.id.imported().is_none_or(|id| !archived.contains(&id.to_string())));
    unplaced.retain(|labels| !archived.contains(&labels.grader_id.to_string()));
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let rubrics = visit.service.offered_rubrics(&visit.actor).await?;
    Ok(visit.page(phrase!("Graders", "评分者"), || {
        view! { <GradersPage reports unplaced imported run runs rubrics archived=archived.len() /> }
    }))
}

#[component]
fn GradersPage(
    reports: Vec<GraderReport>,
    unplaced: Vec<UnplacedLabels>,
    imported: LabelsImported,
    run: Option<String>,
    runs: Vec<String>,
    rubrics: Vec<RubricVersion>,
    archived: usize,
) -> AnyView {
    let imported = (imported != LabelsImported::default()).then(|| {
        view! {
            <p class="notice" role="status">
                {say(&imported.sentence())}
            </p>
        }
    });
    let tables = || reports.iter().map(|report| &report.table);
    let differing: usize = tables().map(|table| table.false_passes + table.false_fails).sum();
    let lede = match differing + tables().map(|table| table.true_passes + table.true_fails).sum::<usize>() {
        0 => tf!(
            "No reward or imported grader has been compared with people yet. Judges are checked on their own pages.",
            "还没有奖励或导入的评分者与人工对比过。评判器的校验见其各自的页面。"
        ),
        all => tf!(
            "Machine graders differ from people in {differing} of {all} comparisons.",
            "在 {all} 次对比中，机器评分者有 {differing} 次与人工不同。"
        ),
    };
    let cards = reports.iter().map(|report| view! { <GraderCard report run=run.as_deref() /> });
    view! {
        <div class="heading">
            <h1>{t!("Graders", "评分者")}</h1>
            <form class="row end" action=paths::graders::LIST>
                <ArchiveLink archived />
                <RunSelect
                    label=t!("Run", "运行")
                    name="run"
                    runs=runs.clone()
                    chosen=run.clone()
                    none=Some(t!("All runs", "全部运行"))
                    submits=true
                />
            </form>
        </div>
        <p class="lede">{lede}</p>
        {imported}
        {unplaced.into_iter().map(|labels| view! { <PlacingForm labels /> }).collect_view()}
        <SampleAdvice run=run.clone() />
        {cards.collect_view()}
        <ImportLabels runs rubrics />
    }
    .into_any()
}

#[component]
fn SampleAdvice(run: Option<String>) -> AnyView {
    let path = draw_path(&Filter { run, ..Filter::default() });
    let caution = t!(
        "Each machine grader against people's verdicts. These figures hold for the trajectories that people judged, so a queue of suspicious ones biases them. For a corrected pass rate, ",
        "各机器评分者与人工结论的对比。这些数字仅适用于人工判定过的轨迹，若来自可疑轨迹队列则会有偏。如需校正后的通过率，请"
    );
    view! {
        <p class="muted">
            {caution}
            <a href=path>{t!("have people review a random sample.", "让评审员评审一份随机样本。")}</a>
        </p>
    }
    .into_any()
}
