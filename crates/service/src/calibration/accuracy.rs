//! Checking reviewers against gold, in practice and unannounced in queues.

use std::collections::BTreeMap;

use stepmark_analysis::accuracy::{Accuracy, Check, check};
use stepmark_analysis::verdict::Rubrics;
use stepmark_model::{
    Error, Hidden, Listed, Result, Review, Role, RubricVersion, TrajectoryId, UserId, WorklistId,
    WorklistKind, phrase,
};
use stepmark_store::{Lock, ReviewScope};

use crate::queues::gold_to_practise;
use crate::{Actor, NewWorklist, Service};

pub struct GoldReview {
    pub trajectory: Listed,
    pub rubric: RubricVersion,
    pub submitted_at: i64,
    pub check: Check,
}

pub struct ReviewerRecord {
    pub name: String,
    pub id: UserId,
    pub accuracy: Accuracy,
    pub review_count: usize,
    /// The oldest first. A guest is given none, since they name trajectories.
    pub reviews: Vec<GoldReview>,
}

pub struct GoldReport {
    pub gold: i64,
    /// How much of it the actor could practise on.
    pub unseen: usize,
    /// The actor's own or, for a lead, everyone's.
    pub reviewers: Vec<ReviewerRecord>,
}

impl Service {
    /// The practice that the actor has open or could begin, on the newest version of a rubric that has gold for them.
    pub async fn practice(&self, actor: &Actor) -> Result<WorklistId> {
        let user = actor.member()?.id;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let mut practices = tx.worklists().await?;
        practices.retain(|list| list.kind == WorklistKind::Practice);
        for list in &practices {
            if tx.held_slots(list.id, user).await?.iter().any(|(_, done)| !done) {
                return Ok(list.id);
            }
        }
        let unseen = gold_to_practise(&mut tx, user).await?;
        let mut versions = tx.rubric_versions().await?.into_iter();
        let version = versions
            .find(|version| unseen.iter().any(|gold| gold.rubric_id == version.rubric_id))
            .ok_or_else(|| {
                Error::invalid(phrase!(
                    "There is no gold for you to practise on now.",
                    "目前没有可供你练习的金标准轨迹。"
                ))
            })?;
        let id = match practices.iter().find(|list| list.rubric_version == version.id) {
            Some(list) => list.id,
            None => {
                let new = NewWorklist {
                    hides: Hidden { outcome: true, ..Hidden::default() },
                    gold_share: 1.0,
                    ..NewWorklist::plain(
                        WorklistKind::Practice,
                        "Practice",
                        version.id,
                        Vec::new(),
                        Vec::new(),
                    )
                };
                tx.insert_worklist(&new.checked()?, None).await?
            }
        };
        tx.add_reviewer(id, user).await?;
        tx.commit().await.map(|()| id)
    }

    pub async fn gold_report(&self, actor: &Actor) -> Result<GoldReport> {
        let user = actor.person()?.id;
        let viewer = actor.viewer()?;
        let mut conn = self.as_member().store.read().await?;
        let whose = ReviewScope::Gold((!actor.has(Role::Lead)).then_some(user));
        let mut attempts = conn.visible_reviews(viewer, whose).await?;
        attempts.retain(|attempt| !attempt.suggested);
        attempts.sort_by_key(|review| review.id);
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        let mut keys = BTreeMap::new();
        let mut reviewers: BTreeMap<(String, UserId), Vec<GoldReview>> = BTreeMap::new();
        for attempt in attempts {
            let Review { key, reviewer, reviewer_id, submitted_at, .. } = &attempt;
            let ids = [key.trajectory];
            if let std::collections::btree_map::Entry::Vacant(entry) = keys.entry(key.trajectory) {
                let reviews = conn.visible_reviews(viewer, ReviewScope::Trajectories(&ids)).await?;
                entry.insert((
                    reviews,
                    conn.visible_decisions(viewer, &ids).await?,
                    conn.listed(viewer, &ids).await?,
                ));
            }
            let (reviews, decisions, listed) = &keys[&key.trajectory];
            if let (Some(check), Some(rubric), [trajectory]) = (
                check(&attempt, reviews, decisions, &rubrics),
                rubrics.version(key.rubric_version),
                &listed[..],
            ) {
                let review = GoldReview {
                    trajectory: trajectory.clone(),
                    rubric: rubric.clone(),
                    submitted_at: *submitted_at,
                    check,
                };
                reviewers.entry((reviewer.clone(), *reviewer_id)).or_default().push(review);
            }
        }
        let record = |((name, id), reviews): ((String, UserId), Vec<GoldReview>)| ReviewerRecord {
            accuracy: Accuracy::of(&reviews.iter().map(|review| &review.check).collect::<Vec<_>>()),
            name,
            id,
            review_count: reviews.len(),
            reviews: if actor.is_guest() { Vec::new() } else { reviews },
        };
        let reviewers = reviewers.into_iter().map(record).collect();
        if actor.is_guest() {
            return Ok(GoldReport { gold: 0, unseen: 0, reviewers });
        }
        let unseen: std::collections::HashSet<TrajectoryId> =
            gold_to_practise(&mut conn, user).await?.into_iter().map(|gold| gold.trajectory).collect();
        Ok(GoldReport { gold: conn.gold_count().await?, unseen: unseen.len(), reviewers })
    }
}
