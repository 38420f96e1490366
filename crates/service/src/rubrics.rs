//! Creating and changing rubrics.

use stepmark_model::{Error, Phrase, Result, Role, Rubric, RubricVersion, phrase};
use stepmark_store::{Conn, Lock};

use crate::{Actor, Service};

/// Reads a rubric file, as saved by any editor.
pub(crate) fn parse_rubric(text: &str) -> Result<Rubric> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        Error::invalid(phrase!("This is not a rubric file: {error}", "这不是评分标准文件：{error}"))
    })
}

fn check(rubric: &Rubric) -> Result<()> {
    let faults = rubric.faults();
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(Phrase::lines(&faults)))
}

/// The newest version of the rubric that `version` belongs to.
pub(crate) async fn newest_version(conn: &mut Conn, version: i64) -> Result<RubricVersion> {
    let rubric_id = conn.rubric_version(version).await?.rubric_id;
    conn.rubric_versions()
        .await?
        .into_iter()
        .find(|other| other.rubric_id == rubric_id)
        .ok_or_else(Error::not_found)
}

/// A newest version that nothing uses yet is a draft, and changes in place. The caller holds the rubrics' lock.
pub(crate) async fn store_rubric(
    tx: &mut Conn,
    actor: &Actor,
    based_on: Option<i64>,
    rubric: &Rubric,
) -> Result<i64> {
    let mut rubric = rubric.clone();
    let before = match based_on {
        Some(id) => Some(tx.rubric_version(id).await?.rubric),
        None => None,
    };
    rubric.declare_roles(before.as_ref());
    let rubric = &rubric;
    check(rubric)?;
    tx.audit(actor.name(), "save_rubric", &rubric.name.to_string()).await?;
    let Some(id) = based_on else { return tx.insert_rubric_version(None, rubric).await };
    let newest = newest_version(tx, id).await?;
    if newest.id == id && (newest.rubric == *rubric || !tx.rubric_version_in_use(id).await?) {
        return tx.update_rubric_version(id, rubric).await.map(|()| id);
    }
    tx.insert_rubric_version(Some(newest.rubric_id), rubric).await
}

impl Service {
    pub(crate) async fn ensure_default_rubric(&self) -> Result<()> {
        if !self.store.read().await?.rubric_versions().await?.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        if tx.rubric_versions().await?.is_empty() {
            tx.insert_rubric_version(None, &parse_rubric(include_str!("../default-rubric.json"))?).await?;
        }
        tx.commit().await
    }

    /// Every version: the oldest rubric first, and its newest version first.
    pub async fn rubric_versions(&self, actor: &Actor) -> Result<Vec<RubricVersion>> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.rubric_versions().await
    }

    /// The version that is used where none is named.
    pub async fn default_rubric(&self, actor: &Actor) -> Result<RubricVersion> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.default_rubric().await
    }

    /// A version, and whether it is in use, so that changing it makes a new one.
    pub async fn rubric_version(&self, actor: &Actor, id: i64) -> Result<(RubricVersion, bool)> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        Ok((conn.rubric_version(id).await?, conn.rubric_version_in_use(id).await?))
    }

    /// Saves a new rubric, or a change to the version `based_on`. Returns the version that holds it.
    pub async fn save_rubric(&self, actor: &Actor, based_on: Option<i64>, rubric: &Rubric) -> Result<i64> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let id = store_rubric(&mut tx, actor, based_on, rubric).await?;
        tx.commit().await.map(|()| id)
    }

    /// Adds the rubric in a file. One with the name of an existing rubric is a change to that rubric.
    pub async fn import_rubric(&self, actor: &Actor, text: &str) -> Result<i64> {
        actor.require(Role::Lead)?;
        let rubric = parse_rubric(text)?;
        let same_name =
            self.rubric_versions(actor).await?.into_iter().find(|other| other.rubric.name == rubric.name);
        self.save_rubric(actor, same_name.map(|version| version.id), &rubric).await
    }
}
