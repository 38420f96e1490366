//! One machine grader against people.

use leptos::prelude::*;
use stepmark_analysis::accuracy::Contingency;
use stepmark_analysis::agreement::{Coefficient, MIN_UNITS};
use stepmark_analysis::estimate::{CorrectedRate, LABELS_FOR_CORRECTION};
use stepmark_analysis::report::{GraderCell, MachineGrader, Said, Slice};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, GraderKind, Outcome, Phrase, Thing, ThingKind, Worklist};
use stepmark_service::GraderReport;

use crate::ui::figures::{Figure, Figures};
use crate::ui::language::{name_of, say};
use crate::ui::links::ManageLink;
use crate::ui::numbers::{count, fraction, percent, percent_range};
use crate::ui::tables::{Column, HeatCell, Matrix, Table};

/// Makes the addresses of the trajectories that a grader judged.
struct Links {
    grader: MachineGrader,
    run: Option<String>,
}

impl Links {
    fn to(&self, by_grader: Said, by_people: Said) -> String {
        let slice = Slice::Grader(GraderCell { grader: self.grader, by_grader, by_people });
        list_path(&Filter { run: self.run.clone(), slice: Some(slice.to_string()), ..Filter::default() })
    }
}

/// How many trajectories both the grader and people judged.
fn compared(table: Contingency) -> usize {
    table.true_passes + table.false_passes + table.false_fails + table.true_fails
}

fn kappa_text(kappa: Coefficient, compared: usize) -> String {
    match kappa {
        Ok(kappa) if compared >= MIN_UNITS => format!("{kappa:.2}"),
        _ => t!("Too few to tell", "数据不足").to_owned(),
    }
}

#[component]
pub fn GraderCard<'a>(report: &'a GraderReport, run: Option<&'a str>) -> AnyView {
    let (name, kind) = match &report.grader {
        Some(grader) => (grader.title(), grader.kind),
        None => (t!("Rewards and built-in checks", "奖励与内置检查").to_owned(), GraderKind::Code),
    };
    let links = Links { grader: report.id, run: run.map(str::to_owned) };
    let manage = report.id.imported().map(|id| {
        view! { <ManageLink thing=Thing::new(ThingKind::Grader, id) is_archived=false /> }
    });
    let compared = compared(report.table);
    let corrections = report.corrected.iter().map(|&(ref queue, judged, all, rate)| {
        view! { <Correction queue judged all rate /> }
    });
    view! {
        <section class="card stack grader">
            <div class="heading">
                <h2>{name} " " <span class="badge">{name_of(kind)}</span></h2>
                {manage}
            </div>
            <p>
                <a href=links
                    .to(
                        Said::Anything,
                        Said::Anything,
                    )>
                    {tf!("Passed or failed by it: {n}", "由它判定的轨迹：{n} 条", n = count(report.labelled))}
                </a>
                {tf!(
                    ". With a verdict from people too: {n}.", "。同时有人工结论的：{n} 条。", n = count(compared)
                )}
            </p>
            {(compared > 0).then(|| view! { <AgainstPeople report links=&links /> })}
            <CriterionTable criteria=report.criteria.clone() />
            {corrections.collect_view()}
        </section>
    }
    .into_any()
}

#[component]
fn AgainstPeople<'a>(report: &'a GraderReport, links: &'a Links) -> AnyView {
    let table = report.table;
    let share = |(part, whole)| fraction(part, whole);
    let figures = view! {
        <Figure name="Cohen κ" value=kappa_text(report.kappa, compared(table)) />
        <Figure
            name=t!("Precision on failures", "失败的精确率")
            value=share(table.precision())
            link=links.to(Said::Failed, Said::PassedOrFailed)
        />
        <Figure
            name=t!("Recall on failures", "失败的召回率")
            value=share(table.recall())
            link=links.to(Said::Anything, Said::Failed)
        />
        <Figure
            name=t!("False passes", "误判通过")
            value=count(table.false_passes)
            link=links.to(Said::Passed, Said::Failed)
        />
        <Figure
            name=t!("False fails", "误判未通过")
            value=count(table.false_fails)
            link=links.to(Said::Failed, Said::Passed)
        />
    };
    let [precision, recall] = report.intervals.map(|interval| interval.map_or("–".to_owned(), percent_range));
    let note = tf!(
        "95% intervals, by task: precision {precision}, recall {recall}.",
        "95% 区间（按任务聚类）：精确率 {precision}，召回率 {recall}。"
    );
    view! {
        <Figures>{figures}</Figures>
        <div class="row">
            <OutcomeMatrix table links />
        </div>
        <p class="muted">{note}</p>
    }
    .into_any()
}

#[component]
fn OutcomeMatrix<'a>(table: Contingency, links: &'a Links) -> AnyView {
    const OUTCOMES: [Outcome; 2] = [Outcome::Passed, Outcome::Failed];
    const SAID: [Said; 2] = [Said::Passed, Said::Failed];
    let headings = |who: &str| OUTCOMES.map(|outcome| format!("{who}{}", name_of(outcome))).to_vec();
    let rows = headings(t!("Grader: ", "评分者："));
    let columns = headings(t!("People: ", "人工："));
    let counts = [[table.true_passes, table.false_passes], [table.false_fails, table.true_fails]];
    let cell = |said: usize, verdict: usize| {
        let number = counts[said][verdict];
        let heat = if said == verdict { 0.0 } else { number as f64 / compared(table) as f64 };
        let link = links.to(SAID[said], SAID[verdict]);
        view! { <HeatCell text=count(number) heat link /> }.into_any()
    };
    view! { <Matrix caption=t!("Trajectories", "轨迹") rows columns cell /> }.into_any()
}

#[component]
fn CriterionTable(criteria: Vec<(Phrase, usize, Coefficient)>) -> AnyView {
    if criteria.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("Criterion", "评分项")),
        Column::Number(t!("Verdicts compared", "参与对比的结论")),
        Column::Number(t!("Cohen κ, quadratic if ordered", "Cohen κ（有序时为二次加权）")),
    ];
    let rows = criteria.into_iter().map(|(criterion, compared, kappa)| {
        view! {
            <tr>
                <td>{say(&criterion)}</td>
                <td class="number">{compared}</td>
                <td class="number">{kappa_text(kappa, compared)}</td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

/// The pass rate of `all` trajectories, given that people `judged` a random sample of them in `queue`.
#[component]
fn Correction<'a>(queue: &'a Worklist, judged: usize, all: usize, rate: CorrectedRate) -> AnyView {
    let [estimate, by_grader, by_people] = [rate.estimate, rate.by_grader, rate.by_people].map(percent);
    let range = percent_range(rate.interval);
    let text = if rate.is_corrected {
        tf!(
            "Corrected pass rate: {estimate} ({range}). The grader alone says {by_grader} of {all}, and people {by_people} of a random {judged}.",
            "校正后的通过率：{estimate}（{range}）。评分者对 {all} 条给出 {by_grader}，人工对随机抽取的 {judged} 条给出 {by_people}。"
        )
    } else {
        tf!(
            "Pass rate by people: {estimate} ({range}) of a random {judged}. The grader says {by_grader} of {all}. A correction needs {LABELS_FOR_CORRECTION} verdicts, some of which differ from the grader's.",
            "人工判定的通过率：{estimate}（{range}），基于随机抽取的 {judged} 条。评分者对 {all} 条给出 {by_grader}。校正至少需要 {LABELS_FOR_CORRECTION} 个结论，且其中有与评分者不同的。"
        )
    };
    view! {
        <p class="notice">
            <a href=queue.path()>{queue.name.clone()}</a>
            " · "
            {text}
        </p>
    }
    .into_any()
}
