//! An act that takes a review or a check away from a run says so on that run's gate.

use stepmark_model::{Phrase, Result, phrase};
use stepmark_store::Conn;

use crate::Actor;

/// Undoing the act takes the notes away again by their `topic`.
pub(crate) async fn note_on_gates(
    tx: &mut Conn,
    actor: &Actor,
    topic: &str,
    act: &Phrase,
    trajectories: &[i64],
) -> Result<()> {
    for stake in tx.stakes(trajectories).await? {
        let reach = phrase!(
            "Trajectories of this run that it concerned: {n}.",
            "涉及此运行的 {n} 条轨迹。",
            n = stake.trajectories
        );
        tx.insert_gate_note(stake.run_id, topic, &Phrase::sentences([act, &reach]), actor.name()).await?;
    }
    Ok(())
}
