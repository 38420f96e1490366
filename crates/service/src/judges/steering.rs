//! Pausing, resuming, retrying, cancelling and deleting a model's job.

use stepmark_llm::key_of;
use stepmark_model::{Error, ItemStatus, Judging, JudgingId, JudgingState, Keyed, Result, Role, phrase};
use stepmark_store::{Conn, Lock};

use super::versions::require_unarchived_judge;
use crate::endpoints::require_endpoint;
use crate::{Actor, Service};

const MAX_CAP: i64 = 1_000_000_000_000;

stepmark_model::keyed_enum! {
    pub enum Steering {
        Pause = "pause", "Pause", "暂停";
        /// From a pause, a trial or a cancellation.
        Resume = "resume", "Go on", "继续";
        Retry = "retry", "Retry those that failed", "重试失败的条目";
        Cancel = "cancel", "Cancel", "取消";
        /// A judge's answers stay.
        Delete = "delete", "Delete", "删除";
    }
}

pub(super) fn check_cap(cap: i64) -> Result<i64> {
    if (1..=MAX_CAP).contains(&cap) {
        return Ok(cap);
    }
    Err(Error::invalid(phrase!("A cap is 1 to {MAX_CAP} tokens.", "上限须为 1 至 {MAX_CAP} 个 token。"))
        .in_field("token_cap"))
}

/// What a model made of people's notes may hold those that another lead is not to see yet.
pub(super) fn is_open_to(actor: &Actor, judging: &Judging) -> bool {
    judging.work.reads_trajectories() || actor.id().is_none_or(|id| judging.started_by == Some(id))
}

pub(super) async fn require_judging(conn: &mut Conn, actor: &Actor, id: JudgingId) -> Result<Judging> {
    actor.require(Role::Lead)?;
    Some(conn.judging(id).await?).filter(|judging| is_open_to(actor, judging)).ok_or_else(Error::not_found)
}

/// Two would each have a daily cap.
pub(super) async fn require_no_other_watcher(conn: &mut Conn, watching: &Judging) -> Result<()> {
    let is_the_same = |other: &Judging| {
        (&other.work, other.run) == (&watching.work, watching.run)
            && other.id != watching.id
            && other.live_share.is_some()
            && other.told != JudgingState::Cancelled
    };
    if watching.live_share.is_some() && conn.judgings().await?.iter().any(is_the_same) {
        return Err(Error::invalid(phrase!(
            "This judge is watching that run already. Change that job's cap, or cancel it first.",
            "此评判器已在持续评判该运行。请修改那个作业的上限，或先将其取消。"
        )));
    }
    Ok(())
}

async fn require_runnable(conn: &mut Conn, judging: &Judging) -> Result<()> {
    require_no_other_watcher(conn, judging).await?;
    key_of(&require_endpoint(conn, judging.endpoint).await?.settings)?;
    match judging.work.judge() {
        Some(id) => require_unarchived_judge(conn, id).await.map(drop),
        None => Ok(()),
    }
}

impl Service {
    /// `cap` takes the place of its cap. Calls that are under way end, and are kept.
    pub async fn steer_judging(
        &self,
        actor: &Actor,
        id: JudgingId,
        act: Steering,
        cap: Option<i64>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judgings).await?;
        let judging = require_judging(&mut tx, actor, id).await?;
        let state = judging.state(&tx.judging_counts(id).await?);
        let is_at_work = matches!(state, JudgingState::Running | JudgingState::Watching);
        match act {
            Steering::Pause if !is_at_work => return Ok(()),
            Steering::Cancel if matches!(state, JudgingState::Done | JudgingState::Cancelled) => {
                return Ok(());
            }
            Steering::Pause => tx.tell_judging(id, JudgingState::Paused, None).await?,
            Steering::Cancel => tx.tell_judging(id, JudgingState::Cancelled, None).await?,
            Steering::Resume | Steering::Retry => {
                require_runnable(&mut tx, &judging).await?;
                if act == Steering::Retry {
                    tx.reopen_items(id, ItemStatus::Failed).await?;
                } else if state == JudgingState::Tried {
                    tx.reopen_items(id, ItemStatus::Held).await?;
                }
                tx.set_token_cap(id, check_cap(cap.unwrap_or(judging.token_cap))?).await?;
                tx.tell_judging(id, JudgingState::Running, None).await?;
            }
            Steering::Delete if is_at_work => {
                return Err(Error::invalid(phrase!(
                    "This job is at work. Cancel it first.",
                    "此作业正在进行，请先取消。"
                )));
            }
            Steering::Delete => tx.delete_judging(id).await?,
        }
        let detail = cap.map_or(format!("#{id}"), |cap| format!("#{id}, capped at {cap} tokens"));
        tx.audit(actor.name(), &format!("{}_model_job", act.key()), &detail).await?;
        tx.commit().await?;
        self.calls.wake.notify_one();
        Ok(())
    }
}
