//! Applies what a viewer's queues and rounds hide. Every page is made from the record that this leaves.

use std::collections::HashSet;
use std::sync::Arc;

use stepmark_analysis::withhold;
use stepmark_model::{Error, Hidden, Result, Wholeness, phrase};
use stepmark_store::{Conn, TrajectoryRecord, Veil};

use crate::grading::in_step_order;
use crate::{Actor, Record};

pub(crate) fn withhold(whole: Arc<Record>, veils: &[Veil]) -> Arc<Record> {
    if veils.is_empty() {
        return whole;
    }
    let any = |hides: fn(&Hidden) -> bool| veils.iter().any(|veil| hides(&veil.hides));
    let hidden = Hidden {
        outcome: any(|hides| hides.outcome || hides.future),
        models: any(|hides| hides.models),
        future: any(|hides| hides.future),
    };
    let (mut about, mut story) = (whole.about.clone(), whole.story.clone());
    // A problem's message may quote a reward, or anything else.
    let mut problems = whole.problems.clone();
    problems.retain(|problem| !hidden.future && problem.span.is_some());
    if hidden.models {
        withhold::models(&mut story);
        about =
            TrajectoryRecord { run: String::new(), suite: String::new(), source_id: String::new(), ..about };
    }
    if hidden.outcome {
        withhold::outcome(&mut story);
    }
    let mut horizon = None;
    if hidden.future {
        let stop = |veil: &Veil| {
            let points = in_step_order(&story, veil.decision_points.as_ref().filter(|_| veil.hides.future)?);
            points.into_iter().nth(veil.confirmed as usize)
        };
        let stops: Vec<String> = veils.iter().filter_map(stop).collect();
        // If late spans have taken the decision point away, stopping at the start gives nothing away.
        let at = story.nodes.iter().position(|node| stops.contains(&node.span.id)).unwrap_or(0);
        horizon = story.nodes.get(at).map(|node| node.span.id.clone());
        if horizon.is_some() {
            withhold::after(&mut story, at);
        }
        about = TrajectoryRecord { revision: 0, is_live: false, repetition: Default::default(), ..about };
    }
    let wholeness =
        if hidden.future { Wholeness { hidden: 1, ..Wholeness::default() } } else { whole.wholeness.clone() };
    Arc::new(Record { about, story, problems, wholeness, hidden, horizon })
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
