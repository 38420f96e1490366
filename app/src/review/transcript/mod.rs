//! The transcript, rendered on the server a chunk at a time, and what its links load.

mod code;
mod content;
mod cut;
mod details;
mod flag;
mod json;
mod markdown;
mod nodes;
mod source;
mod steps;

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::review::chunk_path;
use stepmark_model::{Node, ShownFlag, TrajectoryId};
use stepmark_service::Record;

pub use self::content::{Content, Field, show_content};
pub use self::details::show_span;
use self::nodes::Setting;
pub use self::source::show_source;
use self::steps::Steps;
use super::outline::CHUNK;
use crate::ui::shell::Render;

/// A guess in pixels, which holds a chunk's place until it has loaded.
const NODE_HEIGHT: usize = 70;

/// Only the chunk that holds `selected` is filled in; the island loads the others as they come near.
#[component]
pub fn Transcript<'a>(record: &'a Record, flags: &'a [ShownFlag], selected: usize) -> AnyView {
    let nodes = &record.story.nodes;
    let chunks = nodes.chunks(CHUNK).enumerate().map(|(number, nodes)| {
        if number == selected / CHUNK {
            view! {
                <div class="chunk" data-chunk=number>
                    <Chunk record flags number />
                </div>
            }
            .into_any()
        } else {
            view! { <WaitingChunk trajectory=record.about.id number nodes /> }.into_any()
        }
    });
    let label = t!("Transcript", "对话记录");
    let nothing = t!("This record has no steps.", "此记录没有任何步骤。");
    view! {
        <section id="transcript" tabindex="0" autofocus data-hide="plumbing" aria-label=label>
            {chunks.collect_view()}
            {nodes.is_empty().then(|| view! { <p class="empty">{nothing}</p> })}
        </section>
    }
    .into_any()
}

#[component]
fn Chunk<'a>(record: &'a Record, flags: &'a [ShownFlag], number: usize) -> AnyView {
    let nodes: Vec<usize> = (number.saturating_mul(CHUNK)..record.story.nodes.len()).take(CHUNK).collect();
    view! { <Steps record flags nodes=&nodes setting=Setting::ReviewScreen /> }.into_any()
}

#[component]
fn WaitingChunk<'a>(trajectory: TrajectoryId, number: usize, nodes: &'a [Node]) -> AnyView {
    let source = chunk_path(trajectory, number);
    let height = format!("--height:{}px", nodes.iter().filter(|node| !node.folded).count() * NODE_HEIGHT);
    view! { <div class="chunk waiting" data-chunk=number data-source=source style=height></div> }.into_any()
}

/// Some of the nodes, to be read on another page.
#[component]
pub fn Excerpt<'a>(record: &'a Record, nodes: &'a [usize]) -> AnyView {
    view! { <Steps record nodes setting=Setting::Excerpt /> }.into_any()
}

#[derive(Deserialize)]
pub struct ChunkQuery {
    chunk: u32,
}

pub async fn show_chunk(visit: Visit, Id(id): Id<TrajectoryId>, Params(query): Params<ChunkQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let flags = visit.service.flags(&visit.actor, &record).await?;
    Ok(visit.fragment(|| view! { <Chunk record=&record flags=&flags number={query.chunk as usize} /> }))
}
