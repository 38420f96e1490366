//! From a trace, or a joined conversation, to all of the conversation's traces.

use leptos::prelude::*;
use stepmark_model::JOINED_FORMAT;
use stepmark_model::paths::trajectories::conversation_path;
use stepmark_service::{Origin, Record};

use crate::ui::numbers::count;

#[component]
pub fn ConversationLink<'a>(record: &'a Record, run: &'a str, origin: Option<Origin>) -> AnyView {
    let Some(id) = &record.story.head.conversation else { return ().into_any() };
    let (run, label, has_gone_on) = match &origin {
        Some(Origin { run, later_traces: 0 }) => (run.as_str(), t!("Its traces", "其追踪").to_owned(), false),
        Some(Origin { run, later_traces }) => {
            let label = tf!(
                "Later traces, not shown here: {n}",
                "另有 {n} 条后续追踪未在此显示",
                n = count(*later_traces)
            );
            (run.as_str(), label, true)
        }
        None if record.about.format == JOINED_FORMAT => return ().into_any(),
        None => (run, t!("Whole conversation", "完整会话").to_owned(), false),
    };
    view! {
        <a class:badge=has_gone_on class:damaged=has_gone_on href=conversation_path(run, id)>
            {label}
        </a>
    }
    .into_any()
}
