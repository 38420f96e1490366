//! The transcript, rendered on the server a chunk at a time, and what its links load.

mod code;
mod content;
mod cut;
mod details;
mod json;
mod markdown;
mod nodes;
mod source;

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::ShownFlag;
use stepmark_model::paths::review::chunk_path;
use stepmark_service::Record;

pub use self::content::{Content, Field, show_content};
pub use self::details::show_span;
pub use self::nodes::excerpt;
pub use self::source::show_source;
use super::outline::CHUNK;
use crate::ui::shell::Render;

/// A guess in pixels, which holds a chunk's place until it has loaded.
const NODE_HEIGHT: usize = 70;

/// Only the chunk that holds `selected` is filled in; the island loads the others as they come near.
pub fn transcript(record: &Record, flags: &[ShownFlag], selected: usize) -> AnyView {
    let nodes = &record.story.nodes;
    let chunk = |(number, own): (usize, &[stepmark_model::Node])| {
        if number == selected / CHUNK {
            return view! { <div class="chunk" data-chunk=number>{nodes::chunk(record, flags, number)}</div> }
                .into_any();
        }
        let height = format!("--height:{}px", own.iter().filter(|node| !node.folded).count() * NODE_HEIGHT);
        view! { <div class="chunk waiting" data-chunk=number data-source=chunk_path(record.about.id, number) style=height></div> }
            .into_any()
    };
    let nothing = nodes
        .is_empty()
        .then(|| view! { <p class="empty">{t!("This record has no steps.", "此记录没有任何步骤。")}</p> });
    view! {
        <section id="transcript" tabindex="0" autofocus data-hide="plumbing" aria-label=t!("Transcript", "对话记录")>
            {nodes.chunks(CHUNK).enumerate().map(chunk).collect_view()}
            {nothing}
        </section>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct ChunkQuery {
    chunk: u32,
}

pub async fn show_chunk(visit: Visit, Id(id): Id, Params(query): Params<ChunkQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let flags = visit.service.flags(&visit.actor, &record).await?;
    Ok(visit.fragment(|| nodes::chunk(&record, &flags, query.chunk as usize)))
}
