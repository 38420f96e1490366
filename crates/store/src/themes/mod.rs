//! Themes and their labels.

use stepmark_model::{
    Passage, Result, RubricId, RunId, Theme, ThemeId, ThemeLabel, ThemeLabelId, ThemeSplit, ThemeText,
    TrajectoryId, UserId,
};

use crate::db::{bind_list, from_row, params, to_json};
use crate::suites::suite_of;
use crate::{Conn, Tx, Viewing, now};

/// A label, and the run of its trajectory.
#[derive(Clone)]
pub struct PlacedLabel {
    pub label: ThemeLabel,
    /// Absent while anything of the trajectory is hidden, since a count that rose would tell its run.
    pub run: Option<RunId>,
}

from_row!(Theme {
    id,
    text: json,
    made_by,
    is_archived,
    fixed_in,
    criterion: json,
    merged_into,
    is_split_off,
    former_name
});
from_row!(ThemeLabel { id, theme = "theme_id", trajectory = "trajectory_id", author_id, author, shows, span, quote, splits: json, created_at });
from_row!(PlacedLabel { label: nested, run = "run_id" });

fn place_columns() -> String {
    format!(
        "CASE WHEN NOT t.hides_any THEN t.run_id END AS run_id, CASE WHEN NOT t.hides_any THEN {} END AS suite",
        suite_of()
    )
}

impl Conn {
    /// All of them, the oldest first. Which a viewer may see depends on their labels.
    pub async fn themes(&mut self) -> Result<Vec<Theme>> {
        let sql = "SELECT id, text, made_by, fixed_in, criterion, merged_into, is_split_off, former_name,
                   CAST(id AS TEXT) IN (SELECT key FROM archived WHERE kind = 'theme') AS is_archived FROM themes ORDER BY id";
        self.all(sql, params![]).await
    }

    /// The themes under which anything is filed, whoever may see it.
    pub async fn themes_with_examples(&mut self) -> Result<Vec<ThemeId>> {
        self.widened().all("SELECT DISTINCT theme_id FROM theme_labels WHERE shows", params![]).await
    }

    /// Each theme of which the viewer may see an example, with each suite that has one, unless that is hidden.
    pub async fn suites_of_themes(&mut self, viewer: impl Viewing) -> Result<Vec<(ThemeId, Option<String>)>> {
        let seen = self.seen_among(viewer, "(SELECT trajectory_id FROM theme_labels WHERE shows)").await?;
        let sql = format!(
            "SELECT DISTINCT l.theme_id, {} FROM theme_labels l JOIN {} t ON t.id = l.trajectory_id
             JOIN runs r ON r.id = t.run_id WHERE l.shows AND {}",
            place_columns(),
            seen.table,
            seen.rules.remark_is_visible("l.trajectory_id", "l.author_id")
        );
        self.pairs(["theme_id", "suite"], &sql, params![viewer]).await
    }

    /// Of up to a few hundred trajectories or of all, the oldest first. They are kept from a viewer just as comments are.
    pub async fn theme_labels(
        &mut self,
        viewer: impl Viewing,
        trajectories: Option<&[TrajectoryId]>,
    ) -> Result<Vec<PlacedLabel>> {
        let mut values = params![viewer];
        let (seen, is_asked) = match trajectories {
            Some(ids) => {
                let list = bind_list(&mut values, ids.iter().copied());
                (self.seen_among(viewer, &list).await?, format!("l.trajectory_id IN {list}"))
            }
            None => (self.seen_trajectories(viewer).await?, "TRUE".to_owned()),
        };
        let sql = format!(
            "SELECT l.id, l.theme_id, l.trajectory_id, l.author_id, u.name AS author, l.shows, l.span, l.quote, l.splits, l.created_at, {}
             FROM theme_labels l JOIN users u ON u.id = l.author_id JOIN {} t ON t.id = l.trajectory_id JOIN runs r ON r.id = t.run_id
             WHERE {is_asked} AND {} ORDER BY l.id",
            place_columns(),
            seen.table,
            seen.rules.remark_is_visible("l.trajectory_id", "u.id")
        );
        self.all(&sql, values).await
    }

    /// The run's reviewed trajectories, in the order in which they were first read.
    pub async fn read_in(&mut self, viewer: impl Viewing, run: RunId) -> Result<Vec<TrajectoryId>> {
        let sql = format!(
            "SELECT t.id FROM {} t JOIN reviews v ON v.trajectory_id = t.id AND v.revision > 0
             WHERE t.run_id = $2 AND t.review_state IN ('reviewed', 'disputed') AND NOT t.hides_any
             GROUP BY t.id ORDER BY MIN(v.id)",
            self.seen_trajectories(viewer).await?.table
        );
        self.all(&sql, params![viewer, run]).await
    }

    /// The trajectories that were reviewed under a rubric, each with its run, as in [`PlacedLabel`].
    pub async fn reviewed_under(
        &mut self,
        viewer: impl Viewing,
        rubric: RubricId,
    ) -> Result<Vec<(TrajectoryId, Option<RunId>)>> {
        let sql = format!(
            "SELECT t.id, {} FROM {} t JOIN runs r ON r.id = t.run_id WHERE t.id IN (SELECT v.trajectory_id
             FROM reviews v JOIN rubric_versions b ON b.id = v.rubric_version_id WHERE b.rubric_id = $2 AND v.revision > 0)",
            place_columns(),
            self.seen_trajectories(viewer).await?.table
        );
        self.pairs(["id", "run_id"], &sql, params![viewer, rubric]).await
    }

    /// Whether it has any label, apart from that person's checks.
    pub async fn is_theme_used(&mut self, theme: ThemeId, checker: UserId) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM theme_labels WHERE theme_id = $1 AND (shows OR author_id <> $2))";
        self.widened().one(sql, params![theme, checker]).await
    }

    /// Whoever may see them.
    pub async fn count_theme_labels(&mut self, themes: &[ThemeId]) -> Result<i64> {
        let mut values = Vec::new();
        let list = bind_list(&mut values, themes.iter().copied());
        self.widened()
            .one(&format!("SELECT COUNT(*) FROM theme_labels WHERE theme_id IN {list}"), values)
            .await
    }
}

/// The caller of each holds the lock on themes.
impl Tx {
    pub async fn insert_theme(&mut self, text: &ThemeText, made_by: Option<UserId>) -> Result<ThemeId> {
        let sql = "INSERT INTO themes (text, made_by, criterion) VALUES ($1, $2, 'null') RETURNING id";
        self.one(sql, params![&to_json(text)?, made_by]).await
    }

    pub async fn update_theme(&mut self, theme: &Theme) -> Result<()> {
        let sql = "UPDATE themes SET text = $2, fixed_in = $3, criterion = $4, merged_into = $5, is_split_off = $6, former_name = $7
                   WHERE id = $1";
        let Theme { id, text, fixed_in, criterion, merged_into, is_split_off, former_name, .. } = theme;
        let values = params![
            *id,
            &to_json(text)?,
            *fixed_in,
            &to_json(criterion)?,
            *merged_into,
            *is_split_off,
            former_name
        ];
        self.execute(sql, values).await.map(drop)
    }

    pub async fn disown_theme(&mut self, id: ThemeId) -> Result<()> {
        self.execute("UPDATE themes SET made_by = NULL WHERE id = $1", params![id]).await.map(drop)
    }

    /// With its labels.
    pub async fn delete_theme(&mut self, id: ThemeId) -> Result<()> {
        self.execute("DELETE FROM theme_labels WHERE theme_id = $1", params![id]).await?;
        self.execute("DELETE FROM themes WHERE id = $1", params![id]).await.map(drop)
    }

    /// Doing it twice changes nothing. With `shows` false, the passage is the whole trajectory.
    pub async fn insert_theme_label(
        &mut self,
        theme: ThemeId,
        author: UserId,
        shows: bool,
        Passage { trajectory, span, quote }: &Passage,
    ) -> Result<()> {
        let sql = "INSERT INTO theme_labels (theme_id, trajectory_id, author_id, shows, span, quote, created_at)
                   SELECT $1, id, $3, $4, $5, $6, $7 FROM trajectories WHERE id = $2 AND NOT EXISTS (SELECT 1 FROM theme_labels
                   WHERE theme_id = $1 AND trajectory_id = $2 AND author_id = $3 AND shows = $4 AND span = $5 AND quote = $6)";
        self.execute(sql, params![theme, *trajectory, author, shows, span, quote, now()]).await.map(drop)
    }

    pub async fn delete_theme_label(&mut self, id: ThemeLabelId) -> Result<()> {
        self.execute("DELETE FROM theme_labels WHERE id = $1", params![id]).await.map(drop)
    }

    pub async fn move_theme_label(
        &mut self,
        id: ThemeLabelId,
        to: ThemeId,
        splits: &[ThemeSplit],
    ) -> Result<()> {
        let sql = "UPDATE theme_labels SET theme_id = $2, splits = $3 WHERE id = $1";
        self.execute(sql, params![id, to, &to_json(&splits)?]).await.map(drop)
    }

    /// Whoever found none of the `wholes` in a trajectory found none of their `part` either.
    pub async fn pass_checks_on(&mut self, wholes: &[ThemeId], part: ThemeId) -> Result<()> {
        let mut values = params![part, wholes.len() as i64];
        let list = bind_list(&mut values, wholes.iter().copied());
        let sql = format!(
            "INSERT INTO theme_labels (theme_id, trajectory_id, author_id, shows, span, quote, created_at)
             SELECT $1, trajectory_id, author_id, FALSE, '', '', MAX(created_at) FROM theme_labels
             WHERE theme_id IN {list} AND NOT shows GROUP BY trajectory_id, author_id HAVING COUNT(DISTINCT theme_id) = $2"
        );
        self.execute(&sql, values).await.map(drop)
    }
}
