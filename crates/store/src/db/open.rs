//! Opening a database: connecting to it, and bringing its schema up to date.

use std::sync::Arc;

use stepmark_model::Result;

use super::connect::{Access, Pools, Store, patiently, postgres, sqlite};
use super::errors::failed;
use super::migrate;

impl Store {
    /// Opens a file path or a `postgres://` URL, and brings its schema up to date.
    pub async fn open(location: &str) -> Result<Store> {
        Store::open_as(location, Access::Server).await
    }

    pub async fn open_as(location: &str, access: Access) -> Result<Store> {
        let is_postgres = location.starts_with("postgres://") || location.starts_with("postgresql://");
        let pools =
            if is_postgres { postgres(location, access).await? } else { sqlite(location, access).await? };
        let store = Store { pools, bulk_turn: Arc::default(), access, reach: None };
        // Checked before any write: even switching to WAL would change a file that is not ours.
        let version = migrate::version(&mut store.read().await?).await?;
        migrate::permit(version, access)?;
        if let Pools::Sqlite { writer, .. } = &store.pools
            && access != Access::Inspect
        {
            // The first takes effect only in a file that is still empty.
            patiently(|| {
                sqlx::raw_sql("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL").execute(writer)
            })
            .await
            .map_err(failed)?;
        }
        migrate::upgrade(&store, version, (!is_postgres).then_some(location)).await?;
        Ok(store)
    }
}
