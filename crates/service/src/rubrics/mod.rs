//! Creating and changing rubrics.

mod built_in;
mod checkpoints;
mod examples;
mod repair;

pub(crate) use self::built_in::{mend_translations, update_built_in_rubrics};
pub(crate) use self::checkpoints::rubric_for;
pub(crate) use self::examples::{examples_in, is_example_from};
pub use self::repair::Repair;
pub(crate) use self::repair::repair_level;

use stepmark_formats::decode_text;
use stepmark_model::{
    Edit, Error, Keyed, Lang, Phrase, Result, Role, Rubric, RubricId, RubricVersion, RubricVersionId,
    ThingKind, phrase,
};
use stepmark_store::{Conn, Lock, Tx};

use crate::{Actor, Service};

pub(crate) fn parse_rubric(text: &str) -> Result<Rubric> {
    serde_json::from_str(text).map_err(|error| {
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
pub(crate) async fn newest_version(conn: &mut Conn, version: RubricVersionId) -> Result<RubricVersion> {
    let rubric_id = conn.rubric_version(version).await?.rubric_id;
    conn.rubric_versions()
        .await?
        .into_iter()
        .find(|other| other.rubric_id == rubric_id)
        .ok_or_else(Error::not_found)
}

/// No two rubrics share a name. `own` is the id of the rubric that is to have it.
pub(crate) async fn require_free_name(conn: &mut Conn, name: &Phrase, own: Option<RubricId>) -> Result<()> {
    let versions = conn.rubric_versions().await?;
    let mut newest = versions.chunk_by(|a, b| a.rubric_id == b.rubric_id).map(|versions| &versions[0]);
    match newest.find(|other| Some(other.rubric_id) != own && other.rubric.is_named(name)) {
        None => Ok(()),
        Some(other) => Err(Error::invalid(phrase!(
            "There is a rubric named “{en}” already, in use or archived. Choose another name.",
            "已有名为“{zh}”的评分标准（在用或已归档），请换一个名称。",
            en = other.rubric.name.get(Lang::En),
            zh = other.rubric.name.get(Lang::Zh),
        ))),
    }
}

/// Applies an edit of the version `based_on` to its rubric's newest version. If nothing uses that yet it
/// is a draft, and an edit that saw it changes it in place. The caller holds the rubrics' lock.
pub(crate) async fn store_rubric(
    tx: &mut Tx,
    actor: &Actor,
    based_on: Option<RubricVersionId>,
    mut edit: Edit<Rubric>,
) -> Result<RubricVersionId> {
    let (before, newest) = match based_on {
        Some(id) => (Some(tx.rubric_version(id).await?.rubric), Some(newest_version(tx, id).await?)),
        None => (None, None),
    };
    edit.wanted.declare_roles(before.as_ref());
    edit.seen.iter_mut().for_each(|seen| seen.declare_roles(None));
    let may_overwrite = edit.seen.is_some();
    let mut rubric = match &newest {
        Some(newest) => edit.onto(&newest.rubric)?,
        None => edit.wanted,
    };
    rubric.tidy_stale_marks();
    check(&rubric)?;
    if newest.as_ref().is_none_or(|newest| newest.rubric.name != rubric.name) {
        require_free_name(tx, &rubric.name, newest.as_ref().map(|newest| newest.rubric_id)).await?;
    }
    tx.audit(actor.name(), "save_rubric", &rubric.name.to_string()).await?;
    let Some(newest) = newest else { return tx.insert_rubric_version(None, &rubric).await };
    tx.carry_pins(&newest.rubric, &rubric).await?;
    let asks_the_same = Rubric { stale: rubric.stale.clone(), ..newest.rubric } == rubric;
    if asks_the_same || may_overwrite && !tx.rubric_version_in_use(newest.id).await? {
        return tx.update_rubric_version(newest.id, &rubric).await.map(|()| newest.id);
    }
    tx.insert_rubric_version(Some(newest.rubric_id), &rubric).await
}

impl Service {
    /// Every version: the oldest rubric first, and its newest version first.
    pub async fn rubric_versions(&self, actor: &Actor) -> Result<Vec<RubricVersion>> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.rubric_versions().await
    }

    /// Like [`Service::rubric_versions`], less those of archived rubrics.
    pub async fn offered_rubrics(&self, actor: &Actor) -> Result<Vec<RubricVersion>> {
        let (mut versions, archived) =
            (self.rubric_versions(actor).await?, self.archived_keys(actor, ThingKind::Rubric).await?);
        versions.retain(|version| !archived.contains(&version.rubric_id.to_string()));
        Ok(versions)
    }

    /// The version that is used where none is named.
    pub async fn default_rubric(&self, actor: &Actor) -> Result<RubricVersion> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.default_rubric().await
    }

    /// A version, and whether it is in use, so that changing it makes a new one.
    pub async fn rubric_version(&self, actor: &Actor, id: RubricVersionId) -> Result<(RubricVersion, bool)> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        Ok((conn.rubric_version(id).await?, conn.rubric_version_in_use(id).await?))
    }

    /// Saves a new rubric, or a change to the version `based_on`. Returns the version that holds it.
    pub async fn save_rubric(
        &self,
        actor: &Actor,
        based_on: Option<RubricVersionId>,
        edit: impl Into<Edit<Rubric>>,
    ) -> Result<RubricVersionId> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let id = store_rubric(&mut tx, actor, based_on, edit.into()).await?;
        tx.commit().await.map(|()| id)
    }

    /// Adds the rubric in a file. One with the name of an existing rubric is a change to that rubric.
    pub async fn import_rubric(
        &self,
        actor: &Actor,
        file: &[u8],
        seen: Option<Rubric>,
    ) -> Result<RubricVersionId> {
        actor.require(Role::Lead)?;
        let mut wanted = parse_rubric(&decode_text(file).map_err(Error::invalid)?)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let versions = tx.rubric_versions().await?;
        let name = &seen.as_ref().unwrap_or(&wanted).name;
        let has_name =
            |other: &RubricVersion, name: &str| other.rubric.is_named(&Phrase::written_in(Lang::En, name));
        let newest = versions.chunk_by(|a, b| a.rubric_id == b.rubric_id).map(|versions| &versions[0]);
        let is_its_copy = |other: &&RubricVersion| {
            let own = &other.rubric.name;
            !(own.has(Lang::En) && own.has(Lang::Zh)) && other.rubric.is_named(name)
        };
        let same_name = (newest.clone().find(|other| other.rubric.name == *name))
            .or(newest.clone().find(|other| Lang::ALL.iter().all(|&lang| has_name(other, name.get(lang)))))
            .or(newest.clone().find(is_its_copy))
            .or(versions.iter().find(|other| other.rubric.name == *name));
        // A copy that was renamed in one language still has the original's name in the other.
        for &lang in Lang::ALL.iter().filter(|_| same_name.is_none()) {
            if wanted.name.has(lang.other())
                && newest.clone().any(|other| has_name(other, wanted.name.side(lang)))
            {
                wanted.name.side_mut(lang).clear();
            }
        }
        let id =
            store_rubric(&mut tx, actor, same_name.map(|version| version.id), Edit { seen, wanted }).await?;
        tx.commit().await.map(|()| id)
    }
}
