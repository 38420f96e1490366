//! Handing out gold, unannounced.

use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{Result, Worklist};
use stepmark_store::{Gold, Tx};

/// Hands out a gold trajectory as often as the queue asks. `turn` is how many the reviewer has held there.
pub(super) async fn take_gold(
    tx: &mut Tx,
    list: &Worklist,
    reviewer: i64,
    turn: usize,
) -> Result<Option<i64>> {
    if seeded_fraction(&format!("gold {}", list.id), reviewer, turn as i64) >= list.gold_share {
        return Ok(None);
    }
    let rubric = tx.rubric_version(list.rubric_version).await?.rubric_id;
    let unseen =
        tx.unseen_gold(reviewer, Some(list.id)).await?.into_iter().filter(|gold| gold.rubric_id == rubric);
    let Some(Gold { trajectory, decided_in, .. }) =
        unseen.min_by_key(|gold| seeded_fraction("gold", reviewer, gold.trajectory).to_bits())
    else {
        return Ok(None);
    };
    tx.hand_out_gold(list.id, trajectory, decided_in, reviewer).await?;
    Ok(Some(trajectory))
}
