//! Handing out gold: unannounced in queues, and in practice.

use std::collections::HashSet;

use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{Result, TrajectoryId, UserId, Worklist, WorklistKind};
use stepmark_store::{Conn, Gold, Tx};

use crate::access::Viewer;
use crate::review::fix_points;

/// Each reviewer meets the gold in an order of their own.
fn first_for(reviewer: UserId, gold: Vec<Gold>) -> Option<Gold> {
    gold.into_iter().min_by_key(|gold| seeded_fraction("gold", reviewer.0, gold.trajectory.0).to_bits())
}

/// Those of `gold` whose trajectories are among `others` too.
fn among(gold: Vec<Gold>, others: &[Gold]) -> Vec<Gold> {
    let others: HashSet<TrajectoryId> = others.iter().map(|other| other.trajectory).collect();
    gold.into_iter().filter(|gold| others.contains(&gold.trajectory)).collect()
}

/// The gold that a person may practise on. An ordinary item in hand keeps one back, as gold in hand does,
/// or what is left would tell which of the two they hold.
pub(crate) async fn gold_to_practise(conn: &mut Conn, person: UserId) -> Result<Vec<Gold>> {
    let mut left = conn.unseen_gold(person).await?;
    for queue in conn.queues_with_ordinary_item_in_hand(person).await? {
        let for_queue = among(conn.gold_for(person, queue).await?, &left);
        if let Some(kept_back) = first_for(person, for_queue) {
            left.retain(|gold| gold.trajectory != kept_back.trajectory);
        }
    }
    Ok(left)
}

/// Hands out a gold trajectory as often as the queue asks. `turn` is how many the reviewer has held there.
pub(super) async fn take_gold(
    tx: &mut Tx,
    list: &Worklist,
    reviewer: UserId,
    turn: usize,
    closed: &HashSet<TrajectoryId>,
) -> Result<Option<TrajectoryId>> {
    if seeded_fraction(&format!("gold {}", list.id), reviewer.0, turn as i64) >= list.gold_share {
        return Ok(None);
    }
    let mut offered = tx.gold_for(reviewer, list.id).await?;
    if list.kind == WorklistKind::Practice {
        offered = among(offered, &gold_to_practise(tx, reviewer).await?);
    } else if !tx.mixes_in_gold(reviewer, list.id).await? {
        return Ok(None);
    }
    offered.retain(|gold| !closed.contains(&gold.trajectory));
    let Some(Gold { trajectory, decided_in, .. }) = first_for(reviewer, offered) else {
        return Ok(None);
    };
    tx.hand_out_gold(list.id, trajectory, decided_in, reviewer).await?;
    // If it was graded on no decision point, it gets those that an ordinary item would have.
    if list.uses_proposals && tx.decision_points(trajectory).await?.is_empty() {
        let proposals = tx.proposals(Viewer::SYSTEM, trajectory, Some(list)).await?;
        tx.fix_points(list.id, trajectory, &proposals).await?;
    }
    fix_points(tx, list, trajectory).await?;
    Ok(Some(trajectory))
}
