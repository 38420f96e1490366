//! The rubrics that a database starts with, and bringing an older database's up to date.

use stepmark_model::{About, Criterion, CriterionRole, Result, Role, Rubric, RubricId, RubricVersion};
use stepmark_store::{Lock, Tx};

use super::{parse_rubric, require_free_name};
use crate::{Actor, Service};

const DEFAULT_RUBRIC: RubricId = RubricId(1);
/// The setting that holds the id of the open reading rubric.
const OPEN_READING: &str = "open_reading_rubric";
/// The key of the cause that older default rubrics lack.
const RULE_CAUSE: &str = "rule";

pub(super) fn built_in_rubric() -> Result<Rubric> {
    parse_rubric(include_str!("../../default-rubric.json"))
}

/// A team's own rubric of that name stays the only one.
async fn add_open_reading(tx: &mut Tx) -> Result<()> {
    let rubric = parse_rubric(include_str!("../../open-reading-rubric.json"))?;
    if require_free_name(tx, &rubric.name, None).await.is_err() {
        return Ok(());
    }
    let version = tx.insert_rubric_version(None, &rubric).await?;
    let id = tx.rubric_version(version).await?.rubric_id;
    tx.save_setting(OPEN_READING, &id).await
}

/// Unless the team has put causes of its own in place of the built-in ones.
fn add_rule_cause(rubric: &mut Rubric, built_in: &Rubric) {
    let own = rubric.criteria.iter_mut().find(|criterion| criterion.role == Some(CriterionRole::Cause));
    if let Some((own, causes)) = own.zip(built_in.with_role(CriterionRole::Cause))
        && own.level(RULE_CAUSE).is_none()
        && own.levels.iter().any(|level| causes.level(&level.key).is_some())
    {
        own.levels.extend(causes.level(RULE_CAUSE).cloned());
    }
}

/// Unless the team has put questions of its own in place of the built-in ones at decision points.
fn add_user_question(rubric: &mut Rubric, built_in: &Rubric) {
    let is_built_in =
        |own: &Criterion| own.about == About::DecisionPoint && built_in.criterion(&own.key).is_some();
    if rubric.criteria.iter().any(is_built_in) {
        let about_users = built_in.criteria.iter().filter(|criterion| criterion.about == About::UserTurn);
        let lacking =
            Vec::from_iter(about_users.filter(|criterion| rubric.criterion(&criterion.key).is_none()));
        rubric.criteria.extend(lacking.into_iter().cloned());
    }
}

/// What it lacks is added as one new version.
async fn update_default_rubric(tx: &mut Tx) -> Result<()> {
    let mut built_in = built_in_rubric()?;
    built_in.declare_roles(None);
    let versions = tx.rubric_versions().await?;
    let Some(newest) = versions.into_iter().find(|version| version.rubric_id == DEFAULT_RUBRIC) else {
        return Ok(());
    };
    let mut rubric = newest.rubric.clone();
    add_rule_cause(&mut rubric, &built_in);
    add_user_question(&mut rubric, &built_in);
    if rubric != newest.rubric && rubric.faults().is_empty() {
        tx.insert_rubric_version(Some(DEFAULT_RUBRIC), &rubric).await?;
    }
    Ok(())
}

pub(crate) async fn update_built_in_rubrics(tx: &mut Tx) -> Result<()> {
    tx.lock(Lock::Rubrics).await?;
    update_default_rubric(tx).await?;
    add_open_reading(tx).await
}

/// For rubrics from an editor that kept wording in the other language out of sight.
pub(crate) async fn mend_translations(tx: &mut Tx) -> Result<()> {
    tx.lock(Lock::Rubrics).await?;
    let (versions, built_in) = (tx.rubric_versions().await?, built_in_rubric()?);
    for own in versions.chunk_by(|a, b| a.rubric_id == b.rubric_id) {
        // A first version may be a copy of the built-in rubric, or that one changed in place.
        let mut before = built_in.clone();
        for version in own.iter().rev() {
            let mut rubric = version.rubric.clone();
            rubric.drop_leftover_names();
            rubric.stale.extend(rubric.stale_since(&before));
            rubric.tidy_stale_marks();
            if rubric != version.rubric {
                tx.update_rubric_version(version.id, &rubric).await?;
            }
            before = rubric;
        }
    }
    Ok(())
}

impl Service {
    pub(crate) async fn ensure_built_in_rubrics(&self) -> Result<()> {
        if !self.store.read().await?.rubric_versions().await?.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        if tx.rubric_versions().await?.is_empty() {
            tx.insert_rubric_version(None, &built_in_rubric()?).await?;
            add_open_reading(&mut tx).await?;
        }
        tx.commit().await
    }

    /// The newest version of the open reading rubric, unless that was archived or deleted.
    pub async fn open_reading_rubric(&self, actor: &Actor) -> Result<Option<RubricVersion>> {
        actor.require(Role::Reviewer)?;
        let id: Option<RubricId> = self.store.read().await?.setting(OPEN_READING).await?;
        Ok(self.offered_rubrics(actor).await?.into_iter().find(|version| Some(version.rubric_id) == id))
    }
}
