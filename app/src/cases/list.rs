//! The case library.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Case, CaseFilter, CaseState, Filter, ReviewState, Role, ThingKind, opening, phrase};
use stepmark_service::{ExportKind, PAGE_SIZE, page_count};

use crate::exports;
use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::pager::Page;
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, checkbox, empty, optional_select, pager, table, text_field};

pub fn state_badge(state: CaseState) -> AnyView {
    let is_good = matches!(state, CaseState::Fixed | CaseState::Passing);
    view! { <span class="badge" class:good=is_good class:warning={state == CaseState::BrokenAgain}>{name_of(state)}</span> }.into_any()
}

pub async fn show(visit: Visit, Params(filter): Params<CaseFilter>, Params(page): Params<Page>) -> Reply {
    let mut cases = visit.service.cases(&visit.actor, &filter).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Case).await?;
    // An archived case still guards releases, so whoever asks what does is shown it.
    cases.retain(|(case, _)| filter.regression == Some(true) || !archived.contains(&case.id.to_string()));
    let unmatched = visit.service.unmatched_cases(&visit.actor).await?;
    Ok(visit.page(phrase!("Cases", "案例"), || {
        let row = |(case, state): &(Case, CaseState)| {
            view! {
                <tr>
                    <td class="task"><div><a href=paths::cases::CASE.with(case.id)><b>{case.case_id.clone()}</b> " " {opening(&case.text.task, 200)}</a></div></td>
                    <td class="nowrap">{name_of(case.text.kind)}</td>
                    <td class="nowrap">{opening(&case.text.failure_category, 40)}</td>
                    <td class="nowrap">{case.text.severity.map(name_of)}</td>
                    <td>{state_badge(*state)}</td>
                    <td class="nowrap">
                        {case.regression.then_some(t!("✓ Yes", "✓ 是"))} " "
                        {unmatched.iter().any(|each| each.id == case.id).then(|| view! { <span class="badge warning">{t!("No run has its task", "没有运行包含其任务")}</span> })}
                    </td>
                </tr>
            }
        };
        let headings = [t!("Case", "案例"), t!("Kind", "类别"), t!("Failure category", "失败类别"), t!("Severity", "严重程度"), t!("In later runs", "后续运行"), t!("Regression", "回归")];
        let is_filtered = filter != CaseFilter::default();
        let body = match cases.chunks(PAGE_SIZE as usize).nth(page.number() as usize - 1) {
            Some(shown) => table(&headings, shown.iter().map(row).collect_view()),
            None if is_filtered => empty(t!("Nothing matches", "没有匹配的案例"), view! { <a class="button" href=paths::cases::LIST>{t!("Clear the filter", "清除筛选")}</a> }),
            None => {
                let reviewed = list_path(&Filter { review: Some(ReviewState::Reviewed), ..Filter::default() });
                let advice = view! { <p>{t!("A lead opens a reviewed trajectory, and chooses “Make a case”.", "负责人打开已评审的轨迹，选择“创建案例”即可。")}</p><a class="button" href=reviewed>{t!("Reviewed trajectories", "已评审的轨迹")}</a> };
                empty(t!("No cases yet", "还没有案例"), advice)
            }
        };
        let any = t!("Any", "全部");
        let form = (is_filtered || !cases.is_empty()).then(|| {
            view! {
                <form class="row end" action=paths::cases::LIST role="search" aria-label=t!("Filter", "筛选")>
                    <label class="grow">{t!("Search", "搜索")}<input type="search" name="text" value=filter.text.clone() /></label>
                    {optional_select(t!("Kind", "类别"), "case_kind", filter.case_kind, any)}
                    {text_field(t!("Failure category", "失败类别"), "category", filter.category.as_ref())}
                    {optional_select(t!("Severity", "严重程度"), "severity", filter.severity, any)}
                    {optional_select(t!("In later runs", "后续运行"), "state", filter.state, any)}
                    {checkbox("regression", true, filter.regression == Some(true), t!("In the regression suite", "已加入回归任务集"))}
                    <button>{t!("Apply", "应用")}</button>
                </form>
            }
        });
        let this = with_query(paths::cases::LIST, &filter);
        view! {
            <div class="heading">
                <h1>{t!("Cases", "案例")} " " <span class="muted">{count(cases.len())}</span></h1>
                {visit.actor.has(Role::Lead).then(|| view! { <div class="row">{archive_link(archived.len())} {exports::menu_of(&filter, ExportKind::is_of_cases)}</div> })}
            </div>
            {form} {body}
            {pager(page.number().into(), page_count(cases.len() as i64), |page| format!("{this}{}page={page}", if is_filtered { '&' } else { '?' }))}
        }
    }))
}
