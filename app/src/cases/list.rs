//! The case library.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{
    Case, CaseFilter, CaseId, CaseState, Filter, ReviewState, Role, ThingKind, opening, phrase,
};
use stepmark_service::{PAGE_SIZE, page_count};

use super::state::StateBadge;
use crate::exports::menu::{ExportMenu, Exported};
use crate::ui::fields::{Checkbox, TextField};
use crate::ui::language::name_of;
use crate::ui::links::ArchiveLink;
use crate::ui::notices::{EmptyState, HiddenRunsNotice};
use crate::ui::numbers::count;
use crate::ui::pager::{Page, Pager};
use crate::ui::selects::OptionalSelect;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit, Params(filter): Params<CaseFilter>, Params(page): Params<Page>) -> Reply {
    let mut cases = visit.service.cases(&visit.actor, &filter).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Case).await?;
    // An archived case still guards releases, so whoever asks what does is shown it.
    cases.retain(|(case, _)| filter.regression == Some(true) || !archived.contains(&case.id.to_string()));
    let unmatched = visit.service.unmatched_cases(&visit.actor).await?.iter().map(|case| case.id).collect();
    let may_be_more = visit.service.may_hide_cases(&visit.actor).await?;
    let hides_runs = visit.service.hides_any_run(&visit.actor).await?;
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(phrase!("Cases", "案例"), || {
        view! {
            <CaseLibrary
                cases
                filter
                page=page.number()
                unmatched
                archived=archived.len()
                may_be_more
                hides_runs
                is_lead
            />
        }
    }))
}

#[component]
fn CaseLibrary(
    cases: Vec<(Case, CaseState)>,
    filter: CaseFilter,
    page: u32,
    /// The ids of the cases whose task no run has.
    unmatched: Vec<CaseId>,
    archived: usize,
    may_be_more: bool,
    hides_runs: bool,
    is_lead: bool,
) -> AnyView {
    let is_filtered = filter != CaseFilter::default();
    let actions = is_lead.then(|| {
        view! {
            <div class="row">
                <ArchiveLink archived />
                <ExportMenu query=&filter of=Exported::Cases />
            </div>
        }
    });
    let results = match cases.chunks(PAGE_SIZE as usize).nth(page as usize - 1) {
        Some(shown) => view! { <CaseTable cases=shown.to_vec() unmatched /> }.into_any(),
        None if is_filtered => view! { <NoMatches /> }.into_any(),
        None if hides_runs => ().into_any(),
        None => view! { <NoCases /> }.into_any(),
    };
    let left_out = t!(
        "You may yet be asked for blind reviews. Any cases that would give those away are left out meanwhile.",
        "你可能还需要进行盲评。在此期间，可能泄露其答案的案例不会显示。"
    );
    let lede = (!cases.is_empty()).then(|| {
        let is_failing = |state: CaseState| matches!(state, CaseState::Open | CaseState::BrokenAgain);
        let text = tf!(
            "Still to be put right: {failing} of {all}. Guarding releases: {guarding}.",
            "{all} 个案例中，{failing} 个尚待解决，{guarding} 个在把关发布。",
            failing = count(cases.iter().filter(|(_, state)| is_failing(*state)).count()),
            all = count(cases.len()),
            guarding = count(cases.iter().filter(|(case, _)| case.regression).count())
        );
        view! { <p class="lede">{text}</p> }
    });
    let path = with_query(paths::cases::LIST, &filter);
    let address = |page| with_query(&path, &[("page", page)]);
    view! {
        <div class="heading">
            <h1>{t!("Cases", "案例")} " " <span class="muted">{count(cases.len())}</span></h1>
            {actions}
        </div>
        {lede}
        {(is_filtered || !cases.is_empty()).then(|| view! { <FilterForm filter /> })}
        {may_be_more.then(|| view! { <p class="notice">{left_out}</p> })}
        {hides_runs.then(|| view! { <HiddenRunsNotice /> })}
        {results}
        <Pager page=page.into() pages=page_count(cases.len() as i64) address />
    }
    .into_any()
}

#[component]
fn FilterForm(filter: CaseFilter) -> AnyView {
    let CaseFilter { text, case_kind, category, severity, state, regression, .. } = filter;
    let any = t!("Any", "全部");
    view! {
        <form class="row end" action=paths::cases::LIST role="search" aria-label=t!("Filter", "筛选")>
            <label class="grow">{t!("Search", "搜索")} <input type="search" name="text" value=text /></label>
            <OptionalSelect label=t!("Kind", "类别") name="case_kind" chosen=case_kind none=any />
            <TextField label=t!("Failure category", "失败类别") name="category" value=category />
            <OptionalSelect label=t!("Severity", "严重程度") name="severity" chosen=severity none=any />
            <OptionalSelect label=t!("In later runs", "后续运行") name="state" chosen=state none=any />
            <Checkbox name="regression" checked={regression == Some(true)}>
                {t!("In the regression suite", "已加入回归任务集")}
            </Checkbox>
            <button>{t!("Apply", "应用")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn CaseTable(cases: Vec<(Case, CaseState)>, unmatched: Vec<CaseId>) -> AnyView {
    let columns = [
        Column::Text(t!("Case", "案例")),
        Column::Text(t!("Kind", "类别")),
        Column::Text(t!("Failure category", "失败类别")),
        Column::Text(t!("Severity", "严重程度")),
        Column::Text(t!("In later runs", "后续运行")),
        Column::Text(t!("Regression", "回归")),
    ];
    let rows = cases.into_iter().map(move |(case, state)| {
        let is_unmatched = unmatched.contains(&case.id);
        view! { <CaseRow case state is_unmatched /> }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn CaseRow(case: Case, state: CaseState, is_unmatched: bool) -> AnyView {
    let warning = is_unmatched.then(|| {
        view! { <span class="badge warning">{t!("No run has its task", "没有运行包含其任务")}</span> }
    });
    view! {
        <tr>
            <td class="task">
                <div>
                    <a href=paths::cases::CASE.with(case.id)>
                        <b>{case.case_id}</b>
                        " "
                        {opening(&case.text.task, 200)}
                    </a>
                </div>
            </td>
            <td class="nowrap">{name_of(case.text.kind)}</td>
            <td class="nowrap">{opening(&case.text.failure_category, 40)}</td>
            <td class="nowrap">{case.text.severity.map(name_of)}</td>
            <td>
                <StateBadge state />
            </td>
            <td class="nowrap">{case.regression.then_some(t!("✓ Yes", "✓ 是"))} " " {warning}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn NoMatches() -> AnyView {
    view! {
        <EmptyState title=t!("Nothing matches", "没有匹配的案例")>
            <a class="button" href=paths::cases::LIST>
                {t!("Clear the filter", "清除筛选")}
            </a>
        </EmptyState>
    }
    .into_any()
}

#[component]
fn NoCases() -> AnyView {
    let advice = t!(
        "A lead opens a reviewed trajectory, and chooses “Make a case”.",
        "负责人打开已评审的轨迹，选择“创建案例”即可。"
    );
    let reviewed = list_path(&Filter { review: Some(ReviewState::Reviewed), ..Filter::default() });
    view! {
        <EmptyState title=t!("No cases yet", "还没有案例")>
            <p>{advice}</p>
            <a class="button" href=reviewed>
                {t!("Reviewed trajectories", "已评审的轨迹")}
            </a>
        </EmptyState>
    }
    .into_any()
}
