//! The least reward that passes in a run.

use stepmark_model::{DEFAULT_SUITE, Edit, Result, Role, RunId};
use stepmark_store::{Conn, Lock, Tx};

use crate::input::check_pass_at;
use crate::{Actor, Service};

/// Another run of its named suite, if one has rewards above 1.
pub(crate) async fn peer_above_one(conn: &mut Conn, actor: &Actor, run: RunId) -> Result<Option<String>> {
    for suite in conn.declared_suites(run).await?.iter().filter(|suite| *suite != DEFAULT_SUITE) {
        if let Some(peer) = conn.peer_above_one(actor.viewer()?, run, suite).await? {
            return Ok(Some(peer));
        }
    }
    Ok(None)
}

/// Before a run moves to a suite with no threshold, its old suite's becomes its own.
pub(crate) async fn keep_threshold(tx: &mut Tx, run: &str, from: &str, to: &str) -> Result<()> {
    let scale = tx.reward_scale(run).await?;
    let (old, new) = (tx.suite(from).await?.settings, tx.suite(to).await?.settings);
    // A threshold says nothing of another scorer's rewards.
    if scale.pass_at.or(new.pass_threshold).is_none() && old.scorer == new.scorer {
        tx.set_pass_at(scale.run, old.pass_threshold).await?;
    }
    Ok(())
}

impl Service {
    /// With none, the suite's holds again. Returns what is set, once the run's outcomes follow it.
    pub async fn set_pass_at(
        &self,
        actor: &Actor,
        run: &str,
        edit: impl Into<Edit<Option<f64>>>,
    ) -> Result<Option<f64>> {
        actor.require(Role::Lead)?;
        let edit = edit.into();
        check_pass_at(edit.wanted)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Suites).await?;
        let id = tx.require_run(run).await?;
        let least = edit.onto(&tx.reward_scale(run).await?.pass_at)?;
        if tx.set_pass_at(id, least).await? {
            let least = least.map_or("not set".to_owned(), |least| least.to_string());
            tx.audit(actor.name(), "set_pass_at", &format!("{run}: {least}")).await?;
        }
        self.commit_and_finish_jobs(tx).await.map(|()| least)
    }
}
