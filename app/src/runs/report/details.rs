//! All of a report below its answer, and the cautions above it.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_analysis::report::Report;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Repetition, RunCounts};
use stepmark_service::{AnswerQuestion, Damaged, ExampleText, Integrity, RunAnswer, RunReport, page_count};

use super::answer::Answer;
use super::doubts::EvaluationDoubts;
use super::failing::Failing;
use super::labels::Labels;
use super::links::FigureLinks;
use super::passing::Passing;
use super::process::ProcessScores;
use super::spending::Spending;
use crate::imports::problems::{InflationFigure, ProblemTable, WholenessStatement};
use crate::judges::rates::JudgedRates;
use crate::runs::counts::{LinkedCount, linked_counts};
use crate::runs::rewards::RewardsNotice;
use crate::runs::wholeness::MissingNotice;
use crate::ui::figures::{Figure, Figures};
use crate::ui::fold::Fold;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, percent};
use crate::ui::pager::Pager;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportQuery {
    pub run: String,
    pub base: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub without_damaged: bool,
    /// Of the record's problems.
    pub page: Option<u32>,
}

impl ReportQuery {
    fn path(&self) -> String {
        with_query(paths::runs::REPORT, self)
    }

    pub fn question(&self) -> AnswerQuestion {
        let damaged = Damaged::left_out_if(self.without_damaged);
        AnswerQuestion {
            run: self.run.clone(),
            base: self.base.clone(),
            damaged,
            text: ExampleText::AsStored,
        }
    }

    /// The trajectories that the report counts.
    pub fn filter(&self) -> Filter {
        Damaged::left_out_if(self.without_damaged).within(&self.run)
    }
}

#[component]
pub fn ReportBody<'a>(query: &'a ReportQuery, answer: &'a RunAnswer, integrity: &'a Integrity) -> AnyView {
    let (run, filter) = (&query.run, &query.filter());
    let links = &FigureLinks { filter: filter.clone() };
    let RunReport { counts, report, labels, judges, .. } = &answer.run_report;
    let missing = integrity.wholeness.missing.iter().map(|part| view! { <MissingNotice run part /> });
    let passing = view! {
        <CountFigures counts filter repetition=integrity.counts.repetition />
        <Passing links counts report />
    };
    let failing = view! { <Failing links answer /> };
    let has_labels = !labels.criteria.is_empty() || !labels.tags.is_empty() || !labels.flags.is_empty();
    let labels = has_labels.then(|| {
        let size = (counts.trajectories as usize).saturating_sub(report.withheld);
        let all = view! { <Labels labels filter size /> };
        let gist =
            t!("Criteria, machine graders, tags and flags", "评分项、机器评分者、标签和可疑标记").to_owned();
        view! {
            <Fold title=t!("Every label", "全部标注") gist>
                {all}
            </Fold>
        }
    });
    view! {
        {missing.collect_view()}
        <RewardsNotice run report />
        {(counts.damaged > 0).then(|| view! { <DamagedSwitch query /> })}
        <UnsettledNotices report />
        <Answer answer filter />
        <JudgedRates rates=judges />
        <div class="folds">
            <Fold
                title=t!("How often it passes", "通过情况")
                gist=t!(
                    "Counts, pass@k, and by tier, type and day", "计数、pass@k，以及按难度、类型和日期划分"
                )
                    .to_owned()
            >
                {passing}
            </Fold>
            <Fold
                title=t!("Where it fails", "失败在哪里")
                gist=t!("Every theme, causes, checks and tools", "全部失败模式、原因、检查和工具")
                    .to_owned()
            >
                {failing}
            </Fold>
            {labels}
            <ProcessScores links process=&report.process />
            <Spending links report />
            <EvaluationDoubts links doubts=&report.doubts />
            <RecordProblems query integrity />
        </div>
    }
    .into_any()
}

#[component]
fn CountFigures<'a>(counts: &'a RunCounts, filter: &'a Filter, repetition: Repetition) -> AnyView {
    let figures = linked_counts(counts, filter).into_iter().filter(|counted| counted.number > 0).map(
        |LinkedCount { name, number, link }| {
            view! { <Figure name value=count(number) link /> }
        },
    );
    let credit = counts.checkpoint_credit.map(|credit| {
        let name = t!("Checkpoints passed, by people", "检查点通过率（人工）");
        let value = tf!(
            "{share} over {n}",
            "{share}（{n} 条）",
            share = percent(credit),
            n = count(counts.with_checkpoints)
        );
        view! { <Figure name value /> }
    });
    view! { <Figures>{figures.collect_view()} {credit} <InflationFigure repetition /></Figures> }.into_any()
}

#[component]
fn DamagedSwitch<'a>(query: &'a ReportQuery) -> AnyView {
    let state = if query.without_damaged {
        t!("Damaged trajectories are left out. ", "已排除记录受损的轨迹。")
    } else {
        t!("Damaged trajectories are counted. ", "已计入记录受损的轨迹。")
    };
    let action = if query.without_damaged {
        t!("Count them", "计入它们")
    } else {
        t!("Leave them out", "排除它们")
    };
    let switched = ReportQuery { without_damaged: !query.without_damaged, ..query.clone() };
    view! { <p class="muted">{state} <a href=switched.path()>{action}</a></p> }.into_any()
}

/// Why the figures may still change.
#[component]
fn UnsettledNotices<'a>(report: &'a Report) -> AnyView {
    let pending = tf!(
        "{n} trajectories have not been screened yet, so the figures may change. Leads see their progress under Jobs.",
        "还有 {n} 条轨迹尚未筛查，数字可能变化。负责人可在“后台作业”中查看进度。",
        n = report.pending
    );
    let withheld = tf!(
        "{n} trajectories are left out below while you may be asked to review them.",
        "有 {n} 条轨迹可能需要你评审，暂不计入以下内容。",
        n = report.withheld
    );
    view! {
        {(report.pending > 0).then(|| view! { <p class="notice">{pending}</p> })}
        {(report.withheld > 0).then(|| view! { <p class="notice">{withheld}</p> })}
    }
    .into_any()
}

#[component]
fn RecordProblems<'a>(query: &'a ReportQuery, integrity: &'a Integrity) -> AnyView {
    let Integrity { wholeness, counts, findings } = integrity;
    let kinds = counts.by_kind.iter().map(|&(kind, trajectories)| {
        let filter = Filter { run: Some(query.run.clone()), problem: Some(kind), ..Filter::default() };
        view! {
            <a class="button" href=list_path(&filter)>
                {name_of(kind)}
                <span class="muted">{tf!("trajectories: {n}", "{n} 条轨迹", n = count(trajectories))}</span>
            </a>
        }
    });
    let address = |page| ReportQuery { page: Some(page), ..query.clone() }.path();
    let body = view! {
        <div id="whole">
            <WholenessStatement wholeness />
        </div>
        <div class="row">{kinds.collect_view()}</div>
        <ProblemTable findings />
        <Pager page=query.page.unwrap_or(1).into() pages=page_count(counts.total) address />
    };
    let gist =
        if wholeness.is_whole() { t!("Yes", "是") } else { t!("Not known to be", "未能确认") }.to_owned();
    let open = !wholeness.is_whole() || query.page.is_some();
    view! {
        <Fold title=t!("Is the record whole?", "记录是否完整？") gist open>
            {body}
        </Fold>
    }
    .into_any()
}
