//! The way from a panel to a node in the transcript.

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_service::Record;

#[component]
pub fn StepLink<'a>(record: &'a Record, node: usize) -> AnyView {
    let node = &record.story.nodes[node];
    let label = match node.step {
        Some(step) => tf!("Step {step}", "第 {step} 步"),
        None => t!("Show", "查看").to_owned(),
    };
    let path = step_path(record.about.id, &node.span.id);
    view! {
        <a class="nowrap" data-goes-to=node.span.id.clone() href=path>
            {label}
        </a>
    }
    .into_any()
}
