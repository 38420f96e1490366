//! The list of themes.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::paths::judges::NEW_JOB;
use stepmark_model::paths::themes::{LIST, NOTES, theme_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, Role, ThemeChoice, ThemeState, Work, opening, phrase};
use stepmark_service::ListedTheme;

use super::counts::StateBadge;
use crate::exports::menu::{ExportMenu, Exported};
use crate::judges::job_table::ModelJobs;
use crate::ui::language::name_of;
use crate::ui::links::ArchiveLink;
use crate::ui::notices::EmptyState;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit) -> Reply {
    let (archived, themes): (Vec<_>, Vec<_>) =
        visit.service.themes(&visit.actor).await?.into_iter().partition(|theme| theme.is_archived);
    let can_count = !themes.is_empty() && visit.service.has_models(&visit.actor).await?;
    let mut jobs = if can_count { visit.service.judgings(&visit.actor).await? } else { Vec::new() };
    jobs.retain(|job| matches!(job.judging.work, Work::CountThemes(_)));
    Ok(visit.page(phrase!("Themes", "失败模式"), || {
        view! {
            <ThemeList themes=&themes archived=archived.len() can_count />
            <ModelJobs jobs />
        }
    }))
}

#[derive(Deserialize)]
pub struct NewTheme {
    name: String,
}

pub async fn create(visit: Visit, Fields(NewTheme { name }): Fields<NewTheme>) -> Reply {
    redirect(&theme_path(visit.service.file_under(&visit.actor, &ThemeChoice::Name(name), Vec::new()).await?))
}

#[component]
fn ThemeList<'a>(themes: &'a [ListedTheme], archived: usize, can_count: bool) -> AnyView {
    let for_leads = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        view! {
            <ArchiveLink archived />
            {can_count
                .then(|| {
                    view! {
                        <a class="button" href=NEW_JOB>
                            {t!("Count with a model…", "用模型统计…")}
                        </a>
                    }
                })}
            <ExportMenu query=Filter::default() of=Exported::Notes />
        }
    });
    let hint = t!("A way of failing", "一种失败方式");
    let body = if themes.is_empty() {
        let advice = t!(
            "A theme is a way of failing, in your own words. Press G on a step while reviewing, or group the notes that you have.",
            "失败模式是用团队自己的话描述的一种失败方式。评审时在某一步按 G，或把已有的备注归类。"
        );
        view! {
            <EmptyState title=t!("No themes yet", "还没有失败模式")>
                <p>{advice}</p>
                <a class="button primary" href=NOTES>
                    {t!("Group the notes", "归类备注")}
                </a>
            </EmptyState>
        }
        .into_any()
    } else {
        view! { <ThemeTable themes /> }.into_any()
    };
    view! {
        <div class="heading">
            <h1>{t!("Themes", "失败模式")}</h1>
            <div class="row">
                {for_leads} <form class="row" method="post" action=LIST data-inline>
                    <input name="name" required maxlength="200" placeholder=hint aria-label=hint />
                    <button>{t!("New theme", "新建失败模式")}</button>
                </form>
            </div>
        </div>
        {body}
    }
    .into_any()
}

#[component]
fn ThemeTable<'a>(themes: &'a [ListedTheme]) -> AnyView {
    let [open, back, fixed] = [ThemeState::Open, ThemeState::Back, ThemeState::Fixed]
        .map(|state| themes.iter().filter(|theme| theme.state == state).count());
    let lede = tf!(
        "{open} open, {back} back and {fixed} fixed. The counts are over all runs and are no rates; a run's report has those.",
        "未修复 {open} 个，再次出现 {back} 个，已修复 {fixed} 个。此处是所有运行的计数，不是比率；比率见各运行的报告。"
    );
    let has_severity = themes.iter().any(|theme| theme.text.severity.is_some());
    let has_owner = themes.iter().any(|theme| theme.owner_name.is_some());
    let mut columns = vec![Column::Text(t!("Theme", "失败模式")), Column::Text(t!("State", "状态"))];
    columns.extend(has_severity.then_some(Column::Text(t!("Severity", "严重程度"))));
    columns.extend(has_owner.then_some(Column::Text(t!("Owner", "跟进人"))));
    columns.push(Column::Number(t!("Trajectories, by people", "轨迹（人工）")));
    let rows = themes.iter().map(|theme| {
        let showing = list_path(&Filter { theme: Some(theme.id), ..Filter::default() });
        view! {
            <tr>
                <td>
                    <a href=theme_path(theme.id)>
                        <b>{theme.text.name.clone()}</b>
                    </a>
                    <p class="muted">{opening(&theme.text.description, 160)}</p>
                </td>
                <td>
                    <StateBadge state=theme.state />
                </td>
                {has_severity.then(|| view! { <td>{theme.text.severity.map(name_of)}</td> })}
                {has_owner.then(|| view! { <td>{theme.owner_name.clone()}</td> })}
                <td class="number">
                    <a href=showing>{count(theme.trajectories)}</a>
                </td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! {
        <p class="lede">{lede}</p>
        <Table columns>{rows}</Table>
    }
    .into_any()
}
