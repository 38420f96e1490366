//! Each person's named filters of the trajectory list.

use stepmark_model::{Error, Filter, Result, phrase};
use stepmark_store::SavedFilter;

use crate::input::clean_name;
use crate::{Actor, Service};

impl Service {
    pub async fn saved_filters(&self, actor: &Actor) -> Result<Vec<SavedFilter>> {
        let user = actor.person()?.id;
        self.store.read().await?.saved_filters(user).await
    }

    pub async fn save_filter(&self, actor: &Actor, name: &str, filter: Filter) -> Result<()> {
        let (user, name) = (actor.person()?.id, clean_name(name)?);
        let mut tx = self.store.write().await?;
        if !tx.save_filter(user, name, &Filter { page: None, ..filter }).await? {
            return Err(Error::invalid(phrase!(
                "You already have a filter named “{name}”. Remove it, or choose another name.",
                "你已有名为“{name}”的筛选。请先移除它，或换一个名称。"
            )));
        }
        tx.commit().await
    }

    pub async fn forget_filter(&self, actor: &Actor, name: &str) -> Result<()> {
        let user = actor.person()?.id;
        let mut tx = self.store.write().await?;
        tx.forget_filter(user, name.trim()).await?;
        tx.commit().await
    }
}
