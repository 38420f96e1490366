//! What the agent changed: its files, the commands that it ran, and the records that its other tools act on.

mod commands;
mod files;
mod records;
mod status;

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_analysis::changes;
use stepmark_analysis::deeds::{Activity, Deed};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, TrajectoryId};
use stepmark_service::Record;

use self::commands::Commands;
use self::files::Files;
use self::records::Records;
use super::paging::PanelQuery;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    Files,
    Records,
    Commands,
}

#[derive(Deserialize)]
pub struct TabQuery {
    tab: Option<Tab>,
}

pub fn exist(record: &Record) -> bool {
    record.overview().deeds.iter().any(|deed| deed.command.is_some() || deed.activity >= Activity::Edits)
}

pub async fn show(
    visit: Visit,
    Id(id): Id<TrajectoryId>,
    Params(query): Params<PanelQuery>,
    Params(TabQuery { tab }): Params<TabQuery>,
) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    // Diffs of long files take time.
    let render = move || visit.fragment(|| view! { <ChangesPanel record=&record query tab /> });
    Ok(tokio::task::spawn_blocking(render).await.map_err(Error::internal)?)
}

#[component]
fn ChangesPanel<'a>(record: &'a Record, query: PanelQuery, tab: Option<Tab>) -> AnyView {
    let deeds = &record.overview().deeds;
    let (changes, records) = (changes::files(deeds), changes::records(deeds));
    let commands: Vec<&Deed> = deeds.iter().filter(|deed| deed.command.is_some()).collect();
    let files = changes.chunk_by(|a, b| a.path == b.path).count();
    let may_have_edited = deeds.iter().any(|deed| deed.may_change_more || deed.activity == Activity::Edits);
    let tabs = [
        (Tab::Files, t!("Files", "文件"), files),
        (Tab::Records, t!("Records", "数据记录"), records.len()),
        (Tab::Commands, t!("Commands", "命令"), commands.len()),
    ];
    let shown =
        tab.or(tabs.iter().find(|(_, _, size)| *size > 0).map(|(tab, ..)| *tab)).unwrap_or(Tab::Files);
    let path_of = |tab: Tab| with_query(&paths::review::CHANGES.with(record.about.id), &[("tab", tab)]);
    let offered = tabs.into_iter().filter(|&(tab, _, size)| size > 0 || tab == Tab::Files && may_have_edited);
    let links = offered.map(|(tab, name, size)| {
        view! {
            <a data-load="sheet" href=path_of(tab) aria-current=(tab == shown).then_some("page")>
                {format!("{name} {}", count(size))}
            </a>
        }
    });
    let path = path_of(shown);
    let body = match shown {
        Tab::Files => view! { <Files record changes=&changes path query /> }.into_any(),
        Tab::Records => view! { <Records record calls=&records path query /> }.into_any(),
        Tab::Commands => view! { <Commands record commands=&commands path query /> }.into_any(),
    };
    view! {
        <h2>{t!("Changes", "改动")}</h2>
        <nav class="change-tabs" aria-label=t!("Changes", "改动")>
            {links.collect_view()}
        </nav>
        {body}
    }
    .into_any()
}
