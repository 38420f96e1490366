//! The trajectory list: filtered, sorted and paged in SQL.

use std::collections::HashMap;

use stepmark_model::{Filter, Keyed, Listed, Outcome, Result, RunCounts, SortKey, Summary};

use super::words;
use crate::Conn;
use crate::access::seen;
use crate::db::{FromRow, Param, bind, bind_list, from_row, params};
use crate::suites::suite_of;

const OUTCOME: &str = "COALESCE(t.verdict, t.code_outcome, 'unknown')";
const WITHIN: &str = "t.task_order NULLS LAST, t.trial NULLS LAST, t.id";
const RUN: &str = "CASE WHEN t.hides_models THEN '' ELSE r.name END";

const EVERY_RUN: &str = "SELECT name FROM runs r
    WHERE EXISTS (SELECT 1 FROM trajectories t WHERE t.run_id = r.id AND t.format <> '') ORDER BY id DESC";
/// Hops along the index, and so reads one row for each model.
const EVERY_MODEL: &str = "WITH RECURSIVE m (model) AS (SELECT MIN(model) FROM trajectories WHERE model IS NOT NULL
    UNION ALL SELECT (SELECT MIN(t.model) FROM trajectories t WHERE t.model > m.model) FROM m WHERE m.model IS NOT NULL)
    SELECT model FROM m WHERE model IS NOT NULL";

/// The values that the list's filters offer.
#[derive(Default)]
pub struct Facets {
    pub runs: Vec<String>,
    pub models: Vec<String>,
    pub tags: Vec<String>,
}

from_row!(RunCounts {
    run,
    trajectories,
    passed,
    failed,
    unknown,
    by_people,
    damaged,
    whole,
    checkpoint_credit,
    with_checkpoints
});
from_row!(Summary {
    task_text = "title",
    model,
    steps,
    errors,
    other_errors,
    tokens,
    cost_usd,
    started_at,
    duration_ms
});

/// The list's query for one viewer, up to its `WHERE`.
struct Query {
    /// The trajectories as the viewer may see them.
    seen: String,
    /// Nothing is hidden from the viewer.
    is_plain: bool,
    conditions: Vec<String>,
    params: Vec<Param>,
}

impl Query {
    fn new(is_plain: bool, viewer: Option<i64>, filter: &Filter) -> Query {
        let mut query = Query {
            seen: seen(is_plain),
            is_plain,
            conditions: vec!["TRUE".to_owned()],
            params: params![viewer],
        };
        query.require(
            "t.run_id = (SELECT id FROM runs WHERE name = {}) AND NOT t.hides_models",
            filter.run.as_ref(),
        );
        query.require("t.task = {}", filter.task.as_ref());
        query.require("t.trial = {}", filter.trial);
        query.require("t.model = {}", filter.model.as_ref());
        query.require("t.damaged = {}", filter.damaged);
        query.require(
            "t.conversation = {} AND NOT t.hides_any",
            filter.conversation.as_deref().map(crate::indexable).as_ref(),
        );
        let has_problem = "NOT t.hides_future AND EXISTS (SELECT 1 FROM problems p WHERE p.trajectory_id = t.id AND p.kind = {})";
        let has_flag = "NOT t.hides_outcome AND EXISTS (SELECT 1 FROM flags f WHERE f.trajectory_id = t.id AND f.rule = {})";
        query.require(has_flag, filter.flag.as_ref());
        query.require(
            "t.id IN (SELECT trajectory_id FROM items WHERE worklist_id = {} AND gold_of IS NULL)",
            filter.worklist,
        );
        query.require("NOT t.hides_models AND t.id IN (SELECT trajectory_id FROM imported_trajectories WHERE import_id = {})", filter.import);
        query.require("t.suspicion >= {}", filter.min_suspicion);
        query.require(has_problem, filter.problem.map(Keyed::key));
        query.require(&format!("{OUTCOME} = {{}}"), filter.outcome.map(Keyed::key));
        query.require("t.review_state = {}", filter.review.map(Keyed::key));
        query.require(
            "NOT t.hides_any AND t.id IN (SELECT trajectory_id FROM tags WHERE tag = {})",
            filter.tag.as_ref(),
        );
        let milliseconds = |seconds: Option<f64>| seconds.map(|seconds| (seconds * 1000.0).round() as i64);
        for (column, min, max) in [
            ("steps", filter.min_steps, filter.max_steps),
            ("errors", filter.min_errors, filter.max_errors),
            ("tokens", filter.min_tokens, filter.max_tokens),
            ("duration_ms", milliseconds(filter.min_seconds), milliseconds(filter.max_seconds)),
        ] {
            query.require(&format!("t.{column} >= {{}}"), min);
            query.require(&format!("t.{column} <= {{}}"), max);
        }
        let mut metadata = String::new();
        for (column, wanted) in [("key", &filter.meta_key), ("value", &filter.meta_value)] {
            if let Some(wanted) = wanted {
                metadata += &format!(" AND m.{column} = {}", bind(&mut query.params, wanted));
            }
        }
        if !metadata.is_empty() {
            query.conditions.push(format!(
                "NOT t.hides_any AND EXISTS (SELECT 1 FROM metadata m WHERE m.trajectory_id = t.id{metadata})"
            ));
        }
        query
    }

    /// Adds the text condition. For a phrase it gives candidates, which the service confirms.
    fn searching(mut self, filter: &Filter, is_postgres: bool) -> Query {
        if let Some(search) = filter.search() {
            let candidates = words::candidates(search, is_postgres, &mut self.params);
            self.conditions.push(format!("NOT t.hides_any AND t.id IN ({candidates})"));
        }
        self
    }

    fn require(&mut self, condition: &str, value: Option<impl Into<Param>>) {
        if let Some(value) = value {
            self.conditions.push(condition.replace("{}", &bind(&mut self.params, value)));
        }
    }

    fn select(&self, columns: &str) -> String {
        format!(
            "SELECT {columns} FROM {} t LEFT JOIN runs r ON r.id = t.run_id WHERE {}",
            self.seen,
            self.conditions.join(" AND ")
        )
    }

    fn order(&self, filter: &Filter) -> String {
        let column = match filter.sort {
            None if filter.conversation.is_some() => "t.started_at",
            // The same order as the next, in a form that the index gives.
            None if self.is_plain && !filter.desc => return format!("ORDER BY t.run_id DESC, {WITHIN}"),
            None => "CASE WHEN NOT t.hides_models THEN -t.run_id END",
            Some(SortKey::Run) => RUN,
            Some(SortKey::Task) => "t.task_order",
            Some(SortKey::Trial) => "t.trial",
            Some(SortKey::Outcome) => OUTCOME,
            Some(SortKey::Steps) => "t.steps",
            Some(SortKey::Suspicion) => "t.suspicion",
            Some(SortKey::Errors) => "t.errors",
            Some(SortKey::Tokens) => "t.tokens",
            Some(SortKey::Duration) => "t.duration_ms",
            Some(SortKey::Review) => "t.review_state",
        };
        let direction = if filter.desc { "DESC" } else { "ASC" };
        format!("ORDER BY {column} {direction} NULLS LAST, {WITHIN}")
    }
}

impl Conn {
    async fn query(&mut self, viewer: Option<i64>, filter: &Filter) -> Result<Query> {
        Ok(Query::new(!self.hides_anything(viewer).await?, viewer, filter)
            .searching(filter, self.is_postgres()))
    }

    pub async fn count_trajectories(&mut self, viewer: Option<i64>, filter: &Filter) -> Result<i64> {
        let query = self.query(viewer, filter).await?;
        self.one(&query.select("COUNT(*)"), query.params).await
    }

    /// What matches, counted by run, the newest run first. `whole` is left for [`Conn::wholeness`] to tell.
    pub async fn count_by_run(&mut self, viewer: Option<i64>, filter: &Filter) -> Result<Vec<RunCounts>> {
        // A count names no trajectory, so those whose run is hidden are in it.
        let mut query = self.query(viewer, &Filter { run: None, ..filter.clone() }).await?;
        query.require("r.name = {}", filter.run.as_ref());
        let [passed, failed, unknown] = ["passed", "failed", "unknown"]
            .map(|key| format!("COUNT(CASE WHEN {OUTCOME} = '{key}' THEN 1 END) AS {key}"));
        let sql = query.select(&format!(
            "r.name AS run, COUNT(*) AS trajectories, {passed}, {failed}, {unknown}, COUNT(t.verdict) AS by_people,
             COUNT(CASE WHEN t.damaged THEN 1 END) AS damaged, FALSE AS whole,
             AVG(t.checkpoint_credit) AS checkpoint_credit, COUNT(t.checkpoint_credit) AS with_checkpoints"
        ));
        self.all(&format!("{sql} GROUP BY r.id ORDER BY r.id DESC"), query.params).await
    }

    /// Of each match, the outcome by code and the outcome by people.
    pub async fn outcomes(
        &mut self,
        viewer: Option<i64>,
        filter: &Filter,
    ) -> Result<HashMap<i64, (Outcome, Outcome)>> {
        let query = self.query(viewer, filter).await?;
        let sql = query.select("t.id, COALESCE(t.code_outcome, 'unknown') AS by_code, COALESCE(t.verdict, 'unknown') AS by_people");
        self.rows(&sql, query.params)
            .await?
            .iter()
            .map(|row| Ok((row.get("id")?, (row.keyed("by_code")?, row.keyed("by_people")?))))
            .collect()
    }

    /// The ids that match, in the list's order.
    pub async fn trajectory_ids(
        &mut self,
        viewer: Option<i64>,
        filter: &Filter,
        offset: i64,
        limit: i64,
    ) -> Result<Vec<i64>> {
        let mut query = self.query(viewer, filter).await?;
        let (limit, offset) = (bind(&mut query.params, limit), bind(&mut query.params, offset));
        let sql = format!("{} {} LIMIT {limit} OFFSET {offset}", query.select("t.id"), query.order(filter));
        self.all(&sql, query.params).await
    }

    /// The rows for `ids`, in that order. Ids that do not exist are left out.
    pub async fn listed(&mut self, viewer: Option<i64>, ids: &[i64]) -> Result<Vec<Listed>> {
        let mut all = Vec::new();
        for ids in ids.chunks(100) {
            let mut values = Vec::new();
            let list = bind_list(&mut values, ids.iter().copied());
            let sql =
                format!("SELECT trajectory_id, tag FROM tags WHERE trajectory_id IN {list} ORDER BY tag");
            let tags: Vec<(i64, String)> = self.pairs(["trajectory_id", "tag"], &sql, values).await?;

            let mut query = self.query(viewer, &Filter::default()).await?;
            query.conditions.push(format!("t.id IN {}", bind_list(&mut query.params, ids.iter().copied())));
            let sql = query.select(&format!(
                "t.id, {RUN} AS run, CASE WHEN t.hides_models THEN '' ELSE {suite} END AS suite,
                 CASE WHEN t.hides_models THEN '' ELSE t.suite END AS imported_suite, t.format, t.task, t.statement, t.trial, t.reward,
                 {OUTCOME} AS outcome, COALESCE(t.code_outcome, 'unknown') AS by_code, t.verdict IS NOT NULL AS by_people,
                 t.review_state AS review, COALESCE(t.damaged, FALSE) AS damaged, t.suspicion,
                 t.hides_outcome, t.hides_models, t.hides_future, t.title, t.model, COALESCE(t.steps, 0) AS steps,
                 COALESCE(t.errors, 0) AS errors, COALESCE(t.other_errors, 0) AS other_errors,
                 t.tokens, t.cost_usd, t.started_at, t.duration_ms",
                suite = suite_of()
            ));
            let start = all.len();
            for row in self.rows(&sql, query.params).await? {
                let id = row.get("id")?;
                all.push(Listed {
                    id,
                    run: row.get("run")?,
                    suite: row.get("suite")?,
                    imported_suite: row.get("imported_suite")?,
                    format: row.get("format")?,
                    task: row.get("task")?,
                    statement: row.get("statement")?,
                    trial: row.get("trial")?,
                    reward: row.get("reward")?,
                    outcome: row.keyed("outcome")?,
                    by_code: row.keyed("by_code")?,
                    by_people: row.get("by_people")?,
                    review: row.keyed("review")?,
                    damaged: row.get("damaged")?,
                    suspicion: row.get("suspicion")?,
                    hidden: FromRow::from_row(&row)?,
                    summary: FromRow::from_row(&row)?,
                    tags: tags.iter().filter(|(owner, _)| *owner == id).map(|(_, tag)| tag.clone()).collect(),
                });
            }
            all[start..].iter_mut().filter(|row| row.hidden.any()).for_each(|row| row.tags.clear());
            all[start..].sort_by_key(|row| ids.iter().position(|&id| id == row.id));
        }
        Ok(all)
    }

    pub async fn facets(&mut self, viewer: Option<i64>) -> Result<Facets> {
        let (runs, models, values) = if self.veils(viewer, None).await?.iter().any(|veil| veil.hides.models) {
            let query = self.query(viewer, &Filter::default()).await?;
            let shown = |columns| format!("{} AND NOT t.hides_models", query.select(columns));
            let runs = format!("{} GROUP BY r.id ORDER BY r.id DESC", shown("r.name"));
            (runs, format!("{} AND t.model IS NOT NULL", shown("DISTINCT t.model")), query.params)
        } else {
            (EVERY_RUN.to_owned(), EVERY_MODEL.to_owned(), Vec::new())
        };
        let mut models: Vec<String> = self.all(&models, values.clone()).await?;
        models.sort();
        let tags = self.all("SELECT DISTINCT tag FROM tags ORDER BY tag", params![]).await?;
        Ok(Facets { runs: self.all(&runs, values).await?, models, tags })
    }
}
