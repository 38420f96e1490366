//! Takes out of a record what the store says is hidden from its viewer. Every page is made from what is left.

use stepmark_analysis::hide;
use stepmark_model::{Error, Phrase, Problem, Result, Story, TrajectoryId, phrase};
use stepmark_store::{Conn, Hiding, Horizon, TrajectoryRecord};

use super::Viewer;

/// Returns the decision point at which the story now stops, if its future is hidden.
pub(crate) fn hide(
    Hiding { hidden, horizons, .. }: &Hiding,
    about: &mut TrajectoryRecord,
    story: &mut Story,
    problems: &mut Vec<Problem>,
) -> Option<String> {
    // A problem's message may quote a reward, or anything else.
    problems.retain(|problem| !hidden.future && problem.span.is_some());
    if hidden.models {
        hide::models(story);
        // A format is often named after its agent.
        for name in [&mut about.run, &mut about.suite, &mut about.source_id, &mut about.format] {
            name.clear();
        }
    }
    if hidden.outcome {
        hide::outcome(story);
    }
    if !hidden.future {
        return None;
    }
    about.revision = 0;
    about.is_live = false;
    about.repetition = Default::default();
    if horizons.is_empty() {
        // Not even its first words may be read.
        *story = Story::default();
        return None;
    }
    let next_point = |horizon: &Horizon| {
        in_step_order(story, &horizon.decision_points).into_iter().nth(horizon.confirmed as usize)
    };
    let stops: Vec<String> = horizons.iter().filter_map(next_point).collect();
    // If late spans have taken the decision point away, stopping at the start gives nothing away.
    let at = story.nodes.iter().position(|node| stops.contains(&node.span.id)).unwrap_or(0);
    let stop = story.nodes.get(at)?.span.id.clone();
    hide::after(story, at);
    Some(stop)
}

/// The span ids that are in the story, in reading order.
pub(crate) fn in_step_order(story: &Story, spans: &[String]) -> Vec<String> {
    story.nodes.iter().map(|node| &node.span.id).filter(|id| spans.contains(id)).cloned().collect()
}

pub(crate) fn still_hidden() -> Error {
    Error::forbidden(phrase!(
        "This holds what a queue or round of yours hides while it may still ask you for a review.",
        "其中包含你所在队列或轮次隐藏的内容，待它不会再需要你评审后才能查看。"
    ))
}

/// Why a trajectory does not open, if it would show the future of another in its conversation.
pub(crate) async fn why_closed(conn: &mut Conn, viewer: Viewer, trajectory: TrajectoryId) -> Result<Phrase> {
    let Some(first) = conn.worklist_closing(viewer, trajectory).await? else {
        return Ok(still_hidden().message);
    };
    let mut first = conn.worklist(first).await?;
    conn.hide_runs_in_name(viewer, &mut first).await?;
    Ok(phrase!(
        "Another part of the conversation comes first, in “{name}”, without hindsight. Review that, or wait for the colleague who holds it.",
        "须先在“{name}”中不看后续地评审该会话的另一部分。请先完成它；如已被同事领取，请等对方完成。",
        name = first.name
    ))
}

pub(crate) fn not_its_turn() -> Error {
    Error::forbidden(phrase!(
        "A queue of yours mixes in gold, so this trajectory opens only if it is handed to you, or once that queue can ask you for no more reviews.",
        "你所在的队列混有金标准，因此这条轨迹要等分配给你，或队列不会再需要你评审后才能打开。"
    ))
}
