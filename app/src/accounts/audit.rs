//! The audit log.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::phrase;
use stepmark_service::{AuditEntry, PAGE_SIZE};

use crate::ui::figures::Time;
use crate::ui::selects::{Choice, Options};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

#[derive(Serialize, Deserialize)]
pub struct AuditQuery {
    action: Option<String>,
    from: Option<i64>,
}

pub async fn show(visit: Visit, Params(AuditQuery { action, from }): Params<AuditQuery>) -> Reply {
    let (entries, actions) = visit.service.audit_log(&visit.actor, action.as_deref(), from).await?;
    Ok(visit.page(phrase!("Audit log", "审计日志"), || view! { <AuditLog entries actions action /> }))
}

#[component]
fn AuditLog(entries: Vec<AuditEntry>, actions: Vec<String>, action: Option<String>) -> AnyView {
    let older = entries.get(PAGE_SIZE as usize - 1).map(|last| {
        let query = AuditQuery { action: action.clone(), from: Some(last.id - 1) };
        view! {
            <p>
                <a href=with_query(paths::accounts::AUDIT, &query)>{t!("Older", "更早")}</a>
            </p>
        }
    });
    let columns = [
        Column::Text(t!("When", "时间")),
        Column::Text(t!("Who", "操作者")),
        Column::Text(t!("Action", "操作")),
        Column::Text(t!("Details", "详情")),
    ];
    let rows = entries.into_iter().map(|entry| view! { <EntryRow entry /> });
    view! {
        <div class="heading">
            <h1>{t!("Audit log", "审计日志")}</h1>
            <ActionFilter actions chosen=action />
        </div>
        <Table columns>{rows.collect_view()}</Table>
        {older}
    }
    .into_any()
}

#[component]
fn ActionFilter(actions: Vec<String>, chosen: Option<String>) -> AnyView {
    let choices = actions.into_iter().map(|action| Choice { value: action.clone(), label: action }).collect();
    view! {
        <form action=paths::accounts::AUDIT>
            <label>
                {t!("Action", "操作")} <select name="action" data-autosubmit>
                    <option value="">{t!("Any", "全部")}</option>
                    <Options choices chosen />
                </select>
            </label>
        </form>
    }
    .into_any()
}

#[component]
fn EntryRow(entry: AuditEntry) -> AnyView {
    view! {
        <tr>
            <td>
                <Time ms=entry.at />
            </td>
            <td>{entry.actor}</td>
            <td class="mono">{entry.action}</td>
            <td class="lines">{entry.detail}</td>
        </tr>
    }
    .into_any()
}
