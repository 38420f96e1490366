//! The archive.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::{Phrase, Thing, phrase};

use super::manage::restore_form;
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, table};

pub async fn show_archive(visit: Visit) -> Reply {
    let all = visit.service.archive(&visit.actor).await?;
    Ok(visit.page(phrase!("Archive", "归档"), || {
        let row = |(thing, name): &(Thing, Phrase)| {
            view! { <tr><td><a href=thing.path()>{say(name)}</a></td><td>{name_of(thing.kind)}</td><td class="actions">{restore_form(thing)}</td></tr> }
        };
        let body = if all.is_empty() {
            let advice = t!(
                "Choose “Manage…” on a queue, round, rubric, run, suite, case or grader to put it away here.",
                "在队列、轮次、评分标准、运行、任务集、案例或评分器的页面选择“管理…”，即可将其归档到这里。"
            );
            empty(t!("Nothing is archived", "没有已归档的内容"), view! { <p>{advice}</p> })
        } else {
            table(&[t!("Name", "名称"), t!("Kind", "类别"), ""], all.iter().map(row).collect_view())
        };
        view! { <h1>{t!("Archive", "归档")}</h1> {body} }
    }))
}
