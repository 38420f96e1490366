//! Applies what a viewer's queues and rounds hide. Every page is made from the record that this leaves.

use std::collections::HashSet;

use stepmark_model::{Error, Result, Story, phrase};
use stepmark_store::Conn;

use crate::Actor;

/// The span ids that are in the story, in reading order.
pub(crate) fn in_step_order(story: &Story, spans: &[String]) -> Vec<String> {
    story.nodes.iter().map(|node| &node.span.id).filter(|id| spans.contains(id)).cloned().collect()
}

/// The trajectories of which anything is withheld from the actor.
pub(crate) async fn veiled(conn: &mut Conn, actor: &Actor) -> Result<HashSet<i64>> {
    Ok(conn.veils(actor.id(), None).await?.iter().map(|veil| veil.trajectory).collect())
}

pub(crate) fn withheld() -> Error {
    Error::forbidden(phrase!(
        "This holds what a queue or round of yours hides until you have submitted your review.",
        "其中包含你所在队列或轮次暂时隐藏的内容，提交评审后才能查看。"
    ))
}
