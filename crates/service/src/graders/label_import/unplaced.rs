//! Machine labels that were stored with no rubric. They count nowhere until theirs is known.

use std::collections::HashMap;

use stepmark_model::{Error, Grader, GraderId, Result, Role, RubricVersion, RubricVersionId, phrase};
use stepmark_store::{LabelsWithoutRubric, Lock, Tx};

use crate::{Actor, Service};

/// A grader's labels on one criterion.
pub struct UnplacedLabels {
    pub grader_id: GraderId,
    pub grader: Grader,
    pub criterion: String,
    /// Those that any of them could be an answer under.
    pub versions: Vec<RubricVersion>,
}

fn fits(labels: &LabelsWithoutRubric, version: &RubricVersion) -> bool {
    version.rubric.criterion(&labels.criterion).is_some_and(|criterion| {
        let mut chosen = labels.value.split(';').filter(|key| !key.is_empty());
        !criterion.scale.has_levels() || chosen.all(|key| criterion.level(key).is_some())
    })
}

/// Where only one rubric of their time fits them, they get its newest version that does.
pub(crate) async fn place_labels_that_fit_one_rubric(tx: &mut Tx) -> Result<()> {
    for labels in tx.labels_without_rubric().await? {
        let mut versions = tx.rubric_versions_made_by(labels.created_at).await?;
        versions.retain(|version| fits(&labels, version));
        if let Some(newest) = versions.first()
            && versions.iter().all(|version| version.rubric_id == newest.rubric_id)
        {
            tx.give_labels_rubric(&labels, newest.id).await?;
        }
    }
    Ok(())
}

impl Service {
    pub async fn unplaced_labels(&self, actor: &Actor) -> Result<Vec<UnplacedLabels>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let graders: HashMap<GraderId, Grader> = conn.graders().await?.into_iter().collect();
        let (versions, all) = (conn.rubric_versions().await?, conn.labels_without_rubric().await?);
        let unplaced = |own: &[LabelsWithoutRubric]| {
            let fitting = versions.iter().filter(|version| own.iter().any(|labels| fits(labels, version)));
            Some(UnplacedLabels {
                grader_id: own[0].grader,
                grader: graders.get(&own[0].grader)?.clone(),
                criterion: own[0].criterion.clone(),
                versions: fitting.cloned().collect(),
            })
        };
        Ok(all
            .chunk_by(|a, b| (a.grader, &a.criterion) == (b.grader, &b.criterion))
            .filter_map(unplaced)
            .collect())
    }

    pub async fn place_labels(
        &self,
        actor: &Actor,
        grader: GraderId,
        criterion: &str,
        version: RubricVersionId,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let version = tx.rubric_version(version).await?;
        let mut own = tx.labels_without_rubric().await?;
        own.retain(|labels| labels.grader == grader && labels.criterion == criterion);
        if own.is_empty() {
            return Ok(());
        }
        own.retain(|labels| fits(labels, &version));
        if own.is_empty() {
            return Err(Error::invalid(phrase!(
                "These labels do not fit that rubric.",
                "这些标注与该评分标准不符。"
            )));
        }
        for labels in &own {
            tx.give_labels_rubric(labels, version.id).await?;
        }
        let detail = format!("grader {grader}, {criterion}: {} v{}", version.rubric.name, version.version);
        tx.audit(actor.name(), "place_labels", &detail).await?;
        tx.commit().await
    }
}
