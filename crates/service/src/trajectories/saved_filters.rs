//! Named filters of the trajectory list: each person's own, and those that they share.

use stepmark_model::{Error, Filter, Result, Role, UserId, phrase};
use stepmark_store::SavedFilter;

use crate::input::clean_name;
use crate::{Actor, Service};

impl Service {
    /// A filter follows its run when that is renamed, so it goes while the run is hidden.
    /// One on a missing run goes too, or a hidden run's name could be found by trying.
    pub async fn saved_filters(&self, actor: &Actor) -> Result<Vec<SavedFilter>> {
        let mut conn = self.store.read().await?;
        let mut all = conn.saved_filters(actor.member()?.id).await?;
        if !all.is_empty()
            && let Some(visible) = conn.runs_left_visible(actor.viewer()?).await?
        {
            all.retain(|saved| saved.filter.run.as_ref().is_none_or(|run| visible.contains(run)));
        }
        Ok(all)
    }

    pub async fn save_filter(&self, actor: &Actor, name: &str, filter: Filter) -> Result<()> {
        let (user, name) = (actor.member()?.id, clean_name(name)?);
        let mut tx = self.store.write().await?;
        if !tx.save_filter(user, name, &Filter { page: None, ..filter }).await? {
            return Err(Error::invalid(phrase!(
                "You already have a filter named “{name}”. Remove it, or choose another name.",
                "你已有名为“{name}”的筛选。请先移除它，或换一个名称。"
            )));
        }
        tx.commit().await
    }

    /// Its owner shares it. A lead can stop anyone's being shared.
    pub async fn share_filter(
        &self,
        actor: &Actor,
        owner: UserId,
        name: &str,
        is_shared: bool,
    ) -> Result<()> {
        if actor.member()?.id != owner {
            actor.require(Role::Lead)?;
            if is_shared {
                return Err(Error::forbidden(phrase!(
                    "Only its owner can share a filter.",
                    "只有筛选的所有者可以共享它。"
                )));
            }
        }
        let mut tx = self.store.write().await?;
        tx.share_filter(owner, name.trim(), is_shared).await?;
        tx.commit().await
    }

    pub async fn forget_filter(&self, actor: &Actor, name: &str) -> Result<()> {
        let user = actor.member()?.id;
        let mut tx = self.store.write().await?;
        tx.forget_filter(user, name.trim()).await?;
        tx.commit().await
    }
}
