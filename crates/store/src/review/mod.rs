//! Reviews, their drafts and their labels.

mod comments;
mod decisions;
mod notes;

use std::collections::HashMap;

use stepmark_model::{
    Answer, Draft, Keyed, Question, Result, Review, ReviewId, ReviewKey, Revision, Sender, TrajectoryId,
    UserId, WorklistId,
};

use crate::access::Rules;
use crate::db::{FromRow, Param, bind, bind_list, from_row, params, to_json};
use crate::{Conn, Tx, Viewing, now};

/// One reviewer's own review, submitted or not.
#[derive(Clone, Copy)]
pub struct StoredReview {
    pub id: ReviewId,
    pub key: ReviewKey,
    /// 0 until submitted.
    pub revision: i64,
    /// How many decision points have been confirmed without hindsight.
    pub confirmed: i64,
    pub active_ms: i64,
    pub imported: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReviewOrigin {
    MadeHere,
    Imported,
}

#[derive(Clone, Copy)]
pub enum ReviewScope<'a> {
    Trajectories(&'a [TrajectoryId]),
    Worklist(WorklistId),
    /// Reviews of gold items, which no other scope holds: one reviewer's, or everyone's.
    Gold(Option<UserId>),
}

from_row!(ReviewKey { trajectory = "trajectory_id", rubric_version = "rubric_version_id", worklist = "worklist_id" });
from_row!(StoredReview { id, key: nested, revision, confirmed, active_ms, imported });
from_row!(Sender { page, sequence });
from_row!(Draft { answer: nested, version, sender: nested });
from_row!(Question { span, criterion });
from_row!(Answer { question: nested, state: keyed, value, note, quotes: json });

/// An answer in one revision of a review.
struct Label {
    review_id: ReviewId,
    revision: i64,
    created_at: i64,
    answer: Answer,
}

from_row!(Label { review_id, revision, created_at, answer: nested });

pub(crate) const ANSWER: &str = "span, criterion, state, value, note, quotes";

pub(crate) fn answer_row(mut row: Vec<Param>, answer: &Answer) -> Result<Vec<Param>> {
    let Answer { question, state, value, note, quotes } = answer;
    row.extend(params![&question.span, &question.criterion, state.key(), value, note, &to_json(quotes)?]);
    Ok(row)
}

/// Submitted reviews that are no longer blind, less those on a trajectory that the viewer, `$1`, is to grade blind.
fn visible(rules: &Rules, scope: ReviewScope) -> String {
    let kind = match scope {
        ReviewScope::Gold(_) => "v.gold",
        _ => {
            "NOT v.gold AND NOT EXISTS (SELECT 1 FROM items i WHERE i.worklist_id = v.worklist_id AND i.trajectory_id = v.trajectory_id AND i.blind)"
        }
    };
    format!(
        "v.revision > 0 AND {kind} AND (v.reviewer_id = $1 OR v.trajectory_id NOT IN ({}))",
        rules.blind()
    )
}

impl Conn {
    /// The reviewer's reviews of a trajectory, the newest first.
    pub async fn own_reviews(
        &mut self,
        trajectory: TrajectoryId,
        reviewer: UserId,
    ) -> Result<Vec<StoredReview>> {
        let sql = "SELECT id, trajectory_id, rubric_version_id, worklist_id, revision, confirmed, active_ms, imported FROM reviews
                   WHERE trajectory_id = $1 AND reviewer_id = $2 ORDER BY id DESC";
        self.all(sql, params![trajectory, reviewer]).await
    }

    pub async fn drafts(&mut self, review: ReviewId) -> Result<Vec<Draft>> {
        let sql = format!(
            "SELECT {ANSWER}, version, page, sequence FROM drafts WHERE review_id = $1 ORDER BY span, criterion"
        );
        self.all(&sql, params![review]).await
    }

    /// One's own review's revisions, the oldest first.
    pub async fn history(&mut self, review: &StoredReview) -> Result<Vec<Revision>> {
        let sql = format!(
            "SELECT review_id, revision, created_at, {ANSWER} FROM labels WHERE review_id = $1 ORDER BY id"
        );
        let labels: Vec<Label> = self.all(&sql, params![review.id]).await?;
        // A revision may hold no answer, if none is required.
        let revision = |number| {
            let own = labels.iter().filter(|label| label.revision == number);
            Revision {
                number,
                at: own.clone().map(|label| label.created_at).max(),
                answers: own.map(|label| label.answer.clone()).collect(),
            }
        };
        Ok((i64::from(review.confirmed == 0)..=review.revision).map(revision).collect())
    }

    /// The trajectory of the review that the reviewer began last in a queue or round, before the review `before`.
    pub async fn previous_review(
        &mut self,
        worklist: WorklistId,
        reviewer: UserId,
        before: Option<ReviewId>,
    ) -> Result<Option<TrajectoryId>> {
        let sql = "SELECT trajectory_id FROM reviews WHERE worklist_id = $1 AND reviewer_id = $2 AND id < $3
                   AND revision > 0 ORDER BY id DESC LIMIT 1";
        self.optional(sql, params![worklist, reviewer, before.unwrap_or(ReviewId(i64::MAX))]).await
    }

    /// The people of whom the viewer may see a review, by name.
    pub async fn visible_reviewers(&mut self, viewer: impl Viewing) -> Result<Vec<(UserId, String)>> {
        let sql = format!(
            "SELECT u.id, u.name FROM users u WHERE u.id IN (SELECT v.reviewer_id FROM reviews v WHERE {}) ORDER BY u.name_key",
            visible(&self.rules(viewer).await?, ReviewScope::Trajectories(&[]))
        );
        self.pairs(["id", "name"], &sql, params![viewer]).await
    }

    /// The submitted reviews that `viewer` may see. This is the only way to read other people's labels.
    pub async fn visible_reviews(
        &mut self,
        viewer: impl Viewing,
        scope: ReviewScope<'_>,
    ) -> Result<Vec<Review>> {
        let mut values = params![viewer];
        let mut rules = self.rules(viewer).await?;
        let within = match scope {
            ReviewScope::Trajectories(ids) => {
                let list = bind_list(&mut values, ids.iter().copied());
                rules = rules.among(&list);
                format!("v.trajectory_id IN {list}")
            }
            ReviewScope::Worklist(id) => format!("v.worklist_id = {}", bind(&mut values, id)),
            ReviewScope::Gold(reviewer) => {
                format!("v.reviewer_id = COALESCE({}, v.reviewer_id)", bind(&mut values, reviewer))
            }
        };
        let sql = format!(
            "SELECT v.id, v.trajectory_id, v.rubric_version_id, v.worklist_id, v.reviewer_id, u.name AS reviewer, v.revision, v.submitted_at,
             v.active_ms, v.imported, v.suggested, v.could_know_judge
             FROM reviews v JOIN users u ON u.id = v.reviewer_id WHERE {within} AND {}
             ORDER BY v.trajectory_id, u.name_key, v.id",
            visible(&rules, scope)
        );
        let mut reviews = Vec::new();
        for row in self.rows(&sql, values.clone()).await? {
            reviews.push(Review {
                id: row.get("id")?,
                key: FromRow::from_row(&row)?,
                reviewer_id: row.get("reviewer_id")?,
                reviewer: row.get("reviewer")?,
                revision: row.get("revision")?,
                submitted_at: row.get("submitted_at")?,
                active_ms: row.get("active_ms")?,
                imported: row.get("imported")?,
                suggested: row.get("suggested")?,
                could_know_judge: row.get("could_know_judge")?,
                first: Vec::new(),
                latest: Vec::new(),
            });
        }
        // Labels never change, so reading them second still gives each review the revision seen above.
        let sql = format!(
            "SELECT l.review_id, l.revision, l.created_at, {ANSWER},
             l.revision = 0 OR l.revision = 1 AND (v.confirmed = 0 OR l.span = '') AS is_first
             FROM labels l JOIN reviews v ON v.id = l.review_id
             WHERE {within} AND {} ORDER BY l.id",
            visible(&rules, scope)
        );
        let mut by_id: HashMap<ReviewId, &mut Review> =
            reviews.iter_mut().map(|review| (review.id, review)).collect();
        for (is_first, Label { review_id, revision, answer, .. }) in
            self.all_by("is_first", &sql, values).await?
        {
            let Some(review) = by_id.get_mut(&review_id) else { continue };
            // An imported review may have come a criterion at a time.
            if is_first || review.imported && answer.question.answer_in(&review.first).is_none() {
                review.first.push(answer.clone());
            }
            if revision == review.revision {
                review.latest.push(answer);
            }
        }
        Ok(reviews)
    }
}

impl Tx {
    pub async fn insert_review(
        &mut self,
        key: ReviewKey,
        reviewer: UserId,
        origin: ReviewOrigin,
    ) -> Result<StoredReview> {
        let imported = origin == ReviewOrigin::Imported;
        let sql = "INSERT INTO reviews (trajectory_id, reviewer_id, rubric_version_id, worklist_id, revision, imported, gold)
                   VALUES ($1, $2, $3, $4, 0, $5, EXISTS (SELECT 1 FROM items WHERE worklist_id = $4 AND trajectory_id = $1 AND gold_of IS NOT NULL)) RETURNING id";
        let id = self
            .one(sql, params![key.trajectory, reviewer, key.rubric_version, key.worklist, imported])
            .await?;
        Ok(StoredReview { id, key, revision: 0, confirmed: 0, active_ms: 0, imported })
    }

    /// Records a save's id. False if that save was applied before.
    pub async fn record_save(&mut self, review: ReviewId, save_id: &str) -> Result<bool> {
        Ok(self
            .execute(
                "INSERT INTO saves (review_id, save_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                params![review, save_id],
            )
            .await?
            > 0)
    }

    pub async fn save_draft(
        &mut self,
        review: ReviewId,
        Draft { answer, version, sender }: &Draft,
    ) -> Result<()> {
        let sql = format!(
            "INSERT INTO drafts (review_id, version, page, sequence, {ANSWER}) VALUES {{}} ON CONFLICT (review_id, span, criterion)
             DO UPDATE SET state = excluded.state, value = excluded.value, note = excluded.note, quotes = excluded.quotes,
                 version = excluded.version, page = excluded.page, sequence = excluded.sequence"
        );
        self.insert_all(
            &sql,
            vec![answer_row(params![review, *version, &sender.page, sender.sequence], answer)?],
        )
        .await
    }

    async fn insert_labels(
        &mut self,
        review: ReviewId,
        revision: i64,
        at: i64,
        answers: &[Answer],
    ) -> Result<()> {
        let rows = answers.iter().map(|answer| answer_row(params![review, revision, at], answer));
        let sql = format!("INSERT INTO labels (review_id, revision, created_at, {ANSWER}) VALUES {{}}");
        self.insert_all(&sql, rows.collect::<Result<_>>()?).await
    }

    pub async fn append_revision(
        &mut self,
        review: ReviewId,
        revision: i64,
        answers: &[Answer],
    ) -> Result<()> {
        let at = now();
        self.insert_labels(review, revision, at, answers).await?;
        let sighting = "SELECT 1 FROM sightings s WHERE s.trajectory_id = reviews.trajectory_id AND s.user_id = reviews.reviewer_id";
        let sql = &format!(
            "UPDATE reviews SET revision = $2, submitted_at = $3,
             suggested = suggested OR revision = 0 AND NOT imported AND EXISTS ({sighting} AND s.is_read),
             could_know_judge = could_know_judge OR revision = 0 AND EXISTS ({sighting}) WHERE id = $1"
        );
        self.execute(sql, params![review, revision, at]).await.map(drop)
    }

    /// Makes the answers to the next decision point its first answers.
    pub async fn confirm_point(&mut self, review: ReviewId, answers: &[Answer]) -> Result<()> {
        self.insert_labels(review, 0, now(), answers).await?;
        self.execute("UPDATE reviews SET confirmed = confirmed + 1 WHERE id = $1", params![review])
            .await
            .map(drop)
    }

    pub async fn raise_active_time(&mut self, review: ReviewId, active_ms: i64) -> Result<()> {
        let sql = "UPDATE reviews SET active_ms = $2 WHERE id = $1 AND active_ms < $2";
        self.execute(sql, params![review, active_ms]).await.map(drop)
    }
}
