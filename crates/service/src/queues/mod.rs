//! Queues and rounds. Both hand trajectories to reviewers, and are *worklists* in the code.

mod closing;
mod creating;
mod estimate;
mod filling;
mod gold;
mod handing_out;
mod settings;
mod slots;
mod stalls;
mod status;
mod unfinished;

pub(crate) use self::closing::{close, reopen, waiting_in};
pub use self::creating::NewWorklist;
pub(crate) use self::estimate::DrawnItems;
pub use self::estimate::QueueReport;
pub(crate) use self::filling::{DrawFrom, NewItem, NewItems};
pub(crate) use self::gold::gold_to_practise;
pub use self::settings::QueueSettings;
pub(crate) use self::slots::{rebalance, rebalance_and_note};
pub use self::stalls::Remedy;
pub(crate) use self::status::work_left_with_gold;
pub use self::status::{HandedWork, ItemPage, WorklistItem, WorklistStatus};
pub(crate) use self::unfinished::{entering, unfinished_worklist};

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use stepmark_model::{
    Draw, Error, Overlap, Result, RunId, TrajectoryId, User, UserId, Worklist, WorklistId, WorklistKind,
    phrase,
};
use stepmark_store::{Conn, Lock, Tx};

use crate::access::require_whole_worklist;
use crate::input::check_shares;

/// After a live trajectory has ended, late spans and feedback are waited for this long.
pub(crate) const QUIET_MS: i64 = 60_000;
const MAX_ITEMS: usize = 10_000;

/// The values in their order, each once.
pub(crate) fn distinct<T: Copy + Eq + Hash>(ids: &[T]) -> Vec<T> {
    let mut seen = HashSet::new();
    ids.iter().copied().filter(|id| seen.insert(*id)).collect()
}

/// Hand-picked trajectories, each once.
pub(crate) fn check_size(trajectories: &[TrajectoryId]) -> Result<Vec<TrajectoryId>> {
    Some(distinct(trajectories)).filter(|ids| (1..=MAX_ITEMS).contains(&ids.len())).ok_or_else(|| {
        Error::invalid(phrase!("Choose 1 to {MAX_ITEMS} trajectories.", "请选择 1 至 {MAX_ITEMS} 条轨迹。"))
    })
}

/// Whether these people can do the reviews asked for.
pub(crate) async fn check_people(
    conn: &mut Conn,
    kind: WorklistKind,
    reviewers: &[UserId],
    overlap: Overlap,
) -> Result<()> {
    let (count, most) =
        (reviewers.len(), overlap.reviews_each.saturating_add(usize::from(overlap.second_share > 0.0)));
    if kind == WorklistKind::Round && count < 2 {
        return Err(Error::invalid(phrase!(
            "A round needs at least two reviewers.",
            "校准轮次至少需要两位评审员。"
        )));
    }
    if overlap.reviews_each == 0 || most > count || !(0.0..=1.0).contains(&overlap.second_share) {
        return Err(Error::invalid(phrase!(
            "Each trajectory needs at least one review, and no more than there are reviewers ({count} chosen).",
            "每条轨迹至少评审一次，且次数不能超过评审员人数（已选 {count} 人）。"
        )));
    }
    for &reviewer in reviewers {
        let User { name, active, .. } = conn.user(reviewer).await?;
        if !active {
            return Err(Error::invalid(phrase!("{name} is deactivated.", "{name} 已停用。")));
        }
    }
    Ok(())
}

pub(crate) fn check_draw(draw: &Draw) -> Result<()> {
    check_shares(&[draw.top_share, draw.sample_share, draw.min_suspicion.unwrap_or_default()])
}

/// Whoever joins a round must reach each of its `runs`, and whoever joins a queue at least one.
pub(crate) async fn check_reach(
    conn: &mut Conn,
    kind: WorklistKind,
    people: &[UserId],
    runs: &BTreeSet<RunId>,
) -> Result<()> {
    for &person in people {
        let mut closed = conn.runs_closed_to(Some(person)).await?;
        closed.retain(|run| runs.contains(run));
        if let Some(&run) =
            closed.first().filter(|_| kind == WorklistKind::Round || closed.len() == runs.len())
        {
            let (name, run) = (conn.user(person).await?.name, conn.run_name(run).await?);
            return Err(Error::invalid(phrase!(
                "The run “{run}” is not open to {name}. Leave them out, or have an admin add them to one of its groups.",
                "运行“{run}”未对 {name} 开放。请不要选择此人，或请管理员将其加入该运行所属的群组。"
            )));
        }
    }
    Ok(())
}

/// For a lead who is to change it.
pub(crate) async fn locked_queue(tx: &mut Tx, id: WorklistId) -> Result<Worklist> {
    tx.lock(Lock::Worklist(id)).await?;
    let queue = Some(tx.worklist(id).await?)
        .filter(|list| list.kind == WorklistKind::Queue)
        .ok_or_else(Error::not_found)?;
    require_whole_worklist(tx, id).await.map(|()| queue)
}
