//! Handing out gold, unannounced.

use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{Result, TrajectoryId, UserId, Worklist};
use stepmark_store::{Gold, Tx};

/// Hands out a gold trajectory as often as the queue asks. `turn` is how many the reviewer has held there.
pub(super) async fn take_gold(
    tx: &mut Tx,
    list: &Worklist,
    reviewer: UserId,
    turn: usize,
) -> Result<Option<TrajectoryId>> {
    if seeded_fraction(&format!("gold {}", list.id), reviewer.0, turn as i64) >= list.gold_share {
        return Ok(None);
    }
    let rubric = tx.rubric_version(list.rubric_version).await?.rubric_id;
    let unseen =
        tx.unseen_gold(reviewer, Some(list.id)).await?.into_iter().filter(|gold| gold.rubric_id == rubric);
    let Some(Gold { trajectory, decided_in, .. }) =
        unseen.min_by_key(|gold| seeded_fraction("gold", reviewer.0, gold.trajectory.0).to_bits())
    else {
        return Ok(None);
    };
    tx.hand_out_gold(list.id, trajectory, decided_in, reviewer).await?;
    Ok(Some(trajectory))
}
