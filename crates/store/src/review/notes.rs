//! Everything that people have written about trajectories, from reviews, verdicts and comments alike.

use std::collections::{HashMap, HashSet};

use stepmark_model::{
    Answer, CriterionRole, Note, NoteKind, Result, Rubric, RubricVersionId, Scale, TrajectoryId,
};

use super::{ANSWER, ReviewScope, visible};
use crate::db::{bind_list, from_row, params};
use crate::{Conn, Viewing};

/// For more than this, all notes are read and then sifted.
const MAX_BOUND_IDS: usize = 500;

/// An answer that may hold a note.
struct Remark {
    /// The id of its review or its decision.
    owner: i64,
    trajectory: TrajectoryId,
    rubric_version: RubricVersionId,
    author: String,
    created_at: i64,
    answer: Answer,
}

from_row!(Remark { owner, trajectory = "trajectory_id", rubric_version = "rubric_version_id", author, created_at, answer: nested });

fn notes_in(remarks: &[Remark], kind: NoteKind, rubrics: &HashMap<RubricVersionId, Rubric>) -> Vec<Note> {
    let of_one = |own: &[Remark]| {
        let Remark { trajectory, rubric_version, ref author, created_at, .. } = own[0];
        let blank =
            Note { trajectory, kind, author: author.clone(), written_at: created_at, ..Note::default() };
        let answers = Vec::from_iter(own.iter().map(|remark| remark.answer.clone()));
        rubrics.get(&rubric_version).map(|rubric| blank.for_each_step(rubric, &answers))
    };
    remarks.chunk_by(|a, b| a.owner == b.owner).filter_map(of_one).flatten().collect()
}

impl Conn {
    /// Of these trajectories or of all, by trajectory and then the oldest first. A review's count once it is submitted.
    pub async fn visible_notes(
        &mut self,
        viewer: impl Viewing,
        trajectories: Option<&[TrajectoryId]>,
    ) -> Result<Vec<Note>> {
        let (mut rules, mut values) = (self.rules(viewer).await?, params![viewer]);
        let mut is_asked = "IS NOT NULL".to_owned();
        if let Some(ids) = trajectories.filter(|ids| ids.len() <= MAX_BOUND_IDS) {
            let list = bind_list(&mut values, ids.iter().copied());
            (rules, is_asked) = (rules.among(&list), format!("IN {list}"));
        }
        let sql = format!(
            "SELECT c.trajectory_id, c.span, u.name, c.text, c.created_at FROM comments c JOIN users u ON u.id = c.author_id
             WHERE c.trajectory_id {is_asked} AND {} ORDER BY c.id",
            rules.remark_is_visible("c.trajectory_id", "u.id")
        );
        let mut notes = Vec::new();
        for row in self.rows(&sql, values.clone()).await? {
            notes.push(Note {
                trajectory: row.get("trajectory_id")?,
                span: row.get("span")?,
                kind: NoteKind::Comment,
                author: row.get("name")?,
                written_at: row.get("created_at")?,
                text: row.get("text")?,
                ..Note::default()
            });
        }

        let rubrics: HashMap<RubricVersionId, Rubric> =
            self.rubric_versions().await?.into_iter().map(|version| (version.id, version.rubric)).collect();
        let telling = rubrics.values().flat_map(|rubric| &rubric.criteria).filter(|criterion| {
            criterion.scale == Scale::Text || criterion.role == Some(CriterionRole::FirstWrong)
        });
        let keys =
            bind_list(&mut values, HashSet::<&String>::from_iter(telling.map(|criterion| &criterion.key)));
        let says_something = format!("(note <> '' OR quotes <> '[]' OR criterion IN {keys})");
        let in_reviews = format!(
            "SELECT v.id AS owner, v.trajectory_id, v.rubric_version_id, u.name AS author, l.created_at, {ANSWER}
             FROM reviews v JOIN labels l ON l.review_id = v.id AND l.revision = v.revision JOIN users u ON u.id = v.reviewer_id
             WHERE v.trajectory_id {is_asked} AND {says_something} AND {} ORDER BY v.id, l.id",
            visible(&rules, ReviewScope::Trajectories(&[]))
        );
        notes.extend(notes_in(&self.all(&in_reviews, values.clone()).await?, NoteKind::Review, &rubrics));
        let in_decisions = format!(
            "SELECT d.id AS owner, d.trajectory_id, d.rubric_version_id, u.name AS author, d.created_at, {ANSWER}
             FROM decisions d JOIN users u ON u.id = d.decided_by
             WHERE d.trajectory_id {is_asked} AND {says_something} AND d.trajectory_id NOT IN ({})
             AND NOT EXISTS (SELECT 1 FROM decisions later WHERE later.trajectory_id = d.trajectory_id AND later.id > d.id
                 AND later.rubric_version_id = d.rubric_version_id AND later.span = d.span AND later.criterion = d.criterion)
             ORDER BY d.id",
            rules.blind()
        );
        notes.extend(notes_in(&self.all(&in_decisions, values).await?, NoteKind::Decision, &rubrics));

        if let Some(ids) = trajectories {
            let wanted = HashSet::<&TrajectoryId>::from_iter(ids);
            notes.retain(|note| wanted.contains(&note.trajectory));
        }
        notes.sort_by_key(|note| (note.trajectory, note.written_at));
        Ok(notes)
    }
}
