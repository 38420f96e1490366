//! The archive.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::{Phrase, Thing, Verb, phrase};

use super::acts::ActForm;
use crate::ui::language::{name_of, say};
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show_archive(visit: Visit) -> Reply {
    let things = visit.service.archive(&visit.actor).await?;
    Ok(visit.page(phrase!("Archive", "归档"), || {
        view! {
            <h1>{t!("Archive", "归档")}</h1>
            <ArchiveTable things />
        }
    }))
}

#[component]
fn ArchiveTable(things: Vec<(Thing, Phrase)>) -> AnyView {
    if things.is_empty() {
        let advice = t!(
            "Choose “Manage…” on a queue, round, rubric, run, suite, case or grader to put it away here.",
            "在队列、轮次、评分标准、运行、任务集、案例或评分者的页面选择“管理…”，即可将其归档到这里。"
        );
        return view! {
            <EmptyState title=t!("Nothing is archived", "没有已归档的内容")>
                <p>{advice}</p>
            </EmptyState>
        }
        .into_any();
    }
    let columns = [Column::Text(t!("Name", "名称")), Column::Text(t!("Kind", "类别")), Column::Blank];
    let rows = things.into_iter().map(|(thing, name)| {
        view! {
            <tr>
                <td>
                    <a href=thing.path()>{say(&name)}</a>
                </td>
                <td>{name_of(thing.kind)}</td>
                <td class="actions">
                    <ActForm thing=&thing verb=Verb::Restore />
                </td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}
