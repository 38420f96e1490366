//! The least reward that passes in a run.

use stepmark_model::{Error, Result, Role, phrase};

use crate::runs::require_run;
use crate::{Actor, Service};

pub(crate) fn check_pass_at(least: Option<f64>) -> Result<()> {
    if least.is_some_and(|least| !least.is_finite()) {
        return Err(Error::invalid(phrase!(
            "The least reward that passes must be a number.",
            "通过所需的最低奖励必须是数字。"
        )));
    }
    Ok(())
}

impl Service {
    /// With none, the suite's holds again. Returns once the run's outcomes follow it.
    pub async fn set_pass_at(&self, actor: &Actor, run: &str, least: Option<f64>) -> Result<()> {
        actor.require(Role::Lead)?;
        check_pass_at(least)?;
        let mut tx = self.store.write().await?;
        let id = require_run(&mut tx, run).await?;
        if tx.set_pass_at(id, least).await? {
            let least = least.map_or("not set".to_owned(), |least| least.to_string());
            tx.audit(actor.name(), "set_pass_at", &format!("{run}: {least}")).await?;
        }
        tx.commit().await?;
        self.finish_owed_work().await
    }
}
