//! The audit log.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::phrase;
use stepmark_service::{AuditEntry, PAGE_SIZE};

use crate::ui::shell::Render;
use crate::ui::widgets::{options, table, time};

#[derive(Serialize, Deserialize)]
pub struct AuditQuery {
    action: Option<String>,
    from: Option<i64>,
}

pub async fn show(visit: Visit, Params(AuditQuery { action, from }): Params<AuditQuery>) -> Reply {
    let (entries, actions) = visit.service.audit_log(&visit.actor, action.as_deref(), from).await?;
    Ok(visit.page(phrase!("Audit log", "审计日志"), || {
        let row = |entry: &AuditEntry| {
            view! { <tr><td>{time(entry.at)}</td><td>{entry.actor.clone()}</td><td class="mono">{entry.action.clone()}</td><td class="lines">{entry.detail.clone()}</td></tr> }
        };
        let older = entries.get(PAGE_SIZE as usize - 1).map(|last| {
            view! { <p><a href=with_query(paths::accounts::AUDIT, &AuditQuery { action: action.clone(), from: Some(last.id - 1) })>{t!("Older", "更早")}</a></p> }
        });
        let choices = options(actions.into_iter().map(|action| (action.clone(), action)), action.as_deref());
        view! {
            <div class="heading">
                <h1>{t!("Audit log", "审计日志")}</h1>
                <form action=paths::accounts::AUDIT><label>{t!("Action", "操作")}<select name="action" data-autosubmit><option value="">{t!("Any", "全部")}</option>{choices}</select></label></form>
            </div>
            {table(&[t!("When", "时间"), t!("Who", "操作者"), t!("Action", "操作"), t!("Details", "详情")], entries.iter().map(row).collect_view())}
            {older}
        }
    }))
}
