//! What screening found, and reviewers' votes on it.

mod ranking;

use std::collections::HashMap;

use serde_json::Value;
use stepmark_model::{Flag, Result, RunId, TrajectoryId, UserId, Votes, Worklist};

pub use self::ranking::{KnownOutcome, Measured, RankedRow, Rescored, RunTotals, StoredRanking};
use crate::access::current_judgements;
use crate::db::{bind_list, from_row, params, to_json};
use crate::{Conn, Tx, Viewing};

/// Enough to tell what is usual in a run, and few enough to count for each page.
const NEARBY: i64 = 200;

from_row!(Flag { rule, span, evidence: json, weight });
from_row!(Votes { confirmed, total });

/// One trajectory's screening.
#[derive(Clone, PartialEq)]
pub struct StoredScreening {
    pub trajectory: TrajectoryId,
    pub profile: Value,
    pub flags: Vec<Flag>,
}

pub struct Vote {
    pub rule: String,
    pub span: String,
    pub confirmed: bool,
}

from_row!(Vote { rule, span, confirmed });

impl Conn {
    /// The latest screenings in a run: of one task of a suite, or else of anything.
    pub async fn screenings(
        &mut self,
        viewer: impl Viewing,
        run: &str,
        task: Option<(&str, &str)>,
        limit: i64,
    ) -> Result<Vec<StoredScreening>> {
        let mut values = params![run, limit];
        let mut of_task = "";
        if let Some((suite, task)) = task {
            values.extend(params![suite, task, &crate::suites::natural_order(task)]);
            of_task = "AND t.suite = $3 AND t.task = $4 AND t.task_order = $5";
        }
        let sql = format!(
            "SELECT t.id, s.profile FROM runs r JOIN trajectories t ON t.run_id = r.id JOIN screenings s ON s.trajectory_id = t.id
             WHERE r.name = $1 {of_task} ORDER BY t.id DESC LIMIT $2"
        );
        let mut all = Vec::new();
        for row in self.rows(&sql, values).await? {
            all.push(StoredScreening {
                trajectory: row.get("id")?,
                profile: row.json("profile")?,
                flags: Vec::new(),
            });
        }
        if task.is_some() && !all.is_empty() {
            let mut flags =
                self.flags(viewer, &all.iter().map(|each| each.trajectory).collect::<Vec<_>>()).await?;
            all.iter_mut().for_each(|each| each.flags = flags.remove(&each.trajectory).unwrap_or_default());
        }
        Ok(all)
    }

    /// Of up to a few hundred trajectories. A flag tells of what is to come.
    pub async fn flags(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Vec<Flag>>> {
        let mut values = params![viewer];
        let list = bind_list(&mut values, trajectories.iter().copied());
        let sql = format!(
            "SELECT trajectory_id, rule, span, evidence, weight FROM flags WHERE trajectory_id IN {list}
             AND trajectory_id NOT IN ({}) ORDER BY rule, span",
            self.rules(viewer).await?.among(&list).future_hidden()
        );
        let mut all: HashMap<TrajectoryId, Vec<Flag>> = HashMap::new();
        for (trajectory, flag) in self.all_by("trajectory_id", &sql, values).await? {
            all.entry(trajectory).or_default().push(flag);
        }
        Ok(all)
    }

    /// The steps that screening takes for decision points. They tell of what is to come.
    pub async fn screened_points(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
    ) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT proposals FROM screenings WHERE trajectory_id = $2 AND trajectory_id NOT IN ({})",
            self.rules(viewer).await?.among("($2)").future_hidden()
        );
        let rows = self.rows(&sql, params![viewer, trajectory]).await?;
        rows.first().map_or(Ok(Vec::new()), |row| row.json("proposals"))
    }

    /// Those, and the first wrong steps that judges propose unless `list` is a test, in step order.
    pub async fn proposals(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
        list: Option<&Worklist>,
    ) -> Result<Vec<String>> {
        let screened = self.screened_points(viewer, trajectory).await?;
        let sql = format!("SELECT j.wrong_step FROM {} AND j.wrong_step <> ''", current_judgements("$1"));
        let by_judges: Vec<String> = self.all(&sql, params![trajectory]).await?;
        let is_kept_back = match list {
            _ if by_judges.is_empty() => true,
            Some(list) => list.is_a_test(),
            None => self.kept_from_models(viewer).await?.contains(&trajectory),
        };
        if is_kept_back {
            return Ok(screened);
        }
        let mut steps = self.step_ids(viewer, &[trajectory]).await?.remove(&trajectory).unwrap_or_default();
        steps.retain(|step| screened.contains(step) || by_judges.contains(step));
        Ok(steps)
    }

    pub async fn flagged_by_rule(&mut self, viewer: impl Viewing) -> Result<HashMap<String, i64>> {
        let sql = format!(
            "SELECT rule, COUNT(DISTINCT trajectory_id) AS flagged FROM flags WHERE trajectory_id NOT IN ({}) GROUP BY rule",
            self.rules(viewer).await?.partly_hidden()
        );
        Ok(self.pairs(["rule", "flagged"], &sql, params![viewer]).await?.into_iter().collect())
    }

    /// Each trajectory of the run with each rule that has flagged it, where its suspicion is not hidden.
    pub async fn flagged_in(
        &mut self,
        viewer: impl Viewing,
        run: RunId,
    ) -> Result<Vec<(TrajectoryId, String)>> {
        let sql = format!(
            "SELECT DISTINCT t.id, f.rule FROM {} t JOIN flags f ON f.trajectory_id = t.id
             WHERE t.run_id = $2 AND NOT t.hides_suspicion",
            self.seen_trajectories(viewer).await?.table
        );
        self.pairs(["id", "rule"], &sql, params![viewer, run]).await
    }

    /// Of the latest trajectories in this one's run: how many there are, and how many each rule has flagged.
    pub async fn flagged_nearby(&mut self, trajectory: TrajectoryId) -> Result<(i64, HashMap<String, i64>)> {
        let latest = format!(
            "SELECT id FROM trajectories WHERE run_id = (SELECT run_id FROM trajectories WHERE id = $1) ORDER BY id DESC LIMIT {NEARBY}"
        );
        let count = self.one(&format!("SELECT COUNT(*) FROM ({latest}) latest"), params![trajectory]).await?;
        let sql = format!(
            "SELECT rule, COUNT(DISTINCT trajectory_id) AS flagged FROM flags WHERE trajectory_id IN ({latest}) GROUP BY rule"
        );
        Ok((count, self.pairs(["rule", "flagged"], &sql, params![trajectory]).await?.into_iter().collect()))
    }

    /// Of up to a few hundred trajectories. A profile tells of what is to come.
    pub async fn profiles(
        &mut self,
        viewer: impl Viewing,
        ids: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Value>> {
        self.screened_column(viewer, "profile", ids).await
    }

    /// Likewise.
    pub async fn signs(
        &mut self,
        viewer: impl Viewing,
        ids: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Value>> {
        self.screened_column(viewer, "signs", ids).await
    }

    async fn screened_column(
        &mut self,
        viewer: impl Viewing,
        column: &str,
        ids: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, Value>> {
        let mut values = params![viewer];
        let list = bind_list(&mut values, ids.iter().copied());
        let sql = format!(
            "SELECT trajectory_id, {column} FROM screenings WHERE trajectory_id IN {list} AND trajectory_id NOT IN ({})",
            self.rules(viewer).await?.among(&list).future_hidden()
        );
        self.rows(&sql, values)
            .await?
            .iter()
            .map(|row| Ok((row.get("trajectory_id")?, row.json(column)?)))
            .collect()
    }

    /// By the rules, the base and the suite's model, before any judge has raised it.
    pub async fn stored_suspicion(&mut self, trajectory: TrajectoryId) -> Result<f64> {
        self.one("SELECT COALESCE(suspicion, 0) FROM trajectories WHERE id = $1", params![trajectory]).await
    }

    pub async fn votes_by_rule(&mut self) -> Result<HashMap<String, Votes>> {
        let sql = "SELECT rule, COUNT(CASE WHEN confirmed THEN 1 END) AS confirmed, COUNT(*) AS total FROM flag_votes GROUP BY rule";
        Ok(self.all_by("rule", sql, params![]).await?.into_iter().collect())
    }

    pub async fn own_votes(&mut self, trajectory: TrajectoryId, user: UserId) -> Result<Vec<Vote>> {
        let sql = "SELECT rule, span, confirmed FROM flag_votes WHERE trajectory_id = $1 AND user_id = $2";
        self.all(sql, params![trajectory, user]).await
    }
}

impl Tx {
    pub async fn save_screening(
        &mut self,
        trajectory: TrajectoryId,
        profile: &Value,
        signs: &Value,
        proposals: &[String],
        rules_version: i64,
    ) -> Result<()> {
        let sql = "INSERT INTO screenings (trajectory_id, profile, proposals, rules_version, signs) SELECT id, $2, $3, $4, $5 FROM trajectories WHERE id = $1
                   ON CONFLICT (trajectory_id) DO UPDATE SET profile = $2, proposals = $3, rules_version = $4, signs = $5";
        self.execute(
            sql,
            params![trajectory, &to_json(profile)?, &to_json(&proposals)?, rules_version, &to_json(signs)?],
        )
        .await
        .map(drop)
    }

    pub async fn replace_flags(
        &mut self,
        trajectory: TrajectoryId,
        flags: &[Flag],
        suspicion: f64,
    ) -> Result<()> {
        let sql = "UPDATE trajectories SET suspicion = $2, times_screened = times_screened + 1 WHERE id = $1";
        if self.execute(sql, params![trajectory, suspicion]).await? == 0 {
            return Ok(());
        }
        self.execute("DELETE FROM flags WHERE trajectory_id = $1", params![trajectory]).await?;
        self.insert_flags(trajectory, flags).await
    }

    async fn insert_flags(&mut self, trajectory: TrajectoryId, flags: &[Flag]) -> Result<()> {
        let row = |flag: &Flag| {
            Ok(params![trajectory, &flag.rule, &flag.span, &to_json(&flag.evidence)?, flag.weight])
        };
        self.insert_all(
            "INSERT INTO flags (trajectory_id, rule, span, evidence, weight) VALUES {}",
            flags.iter().map(row).collect::<Result<_>>()?,
        )
        .await
    }

    pub async fn vote(
        &mut self,
        trajectory: TrajectoryId,
        user: UserId,
        rule: &str,
        span: &str,
        vote: Option<bool>,
    ) -> Result<()> {
        let mut values = params![trajectory, user, rule, span];
        values.extend(vote.map(Into::into));
        let sql = match vote {
            Some(_) => {
                "INSERT INTO flag_votes (trajectory_id, user_id, rule, span, confirmed) VALUES ($1, $2, $3, $4, $5)
                        ON CONFLICT (trajectory_id, user_id, rule, span) DO UPDATE SET confirmed = $5"
            }
            None => {
                "DELETE FROM flag_votes WHERE trajectory_id = $1 AND user_id = $2 AND rule = $3 AND span = $4"
            }
        };
        self.execute(sql, values).await.map(drop)
    }
}
