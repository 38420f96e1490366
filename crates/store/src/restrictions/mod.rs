//! Restricted runs: to whom each is open, and the rules that restrict runs as they arrive.
//! Whoever changes these holds the lock on arrivals.

mod origins;
mod pinned_examples;

pub use self::origins::Made;

use std::collections::{BTreeMap, BTreeSet};

use stepmark_model::{
    GroupId, Restriction, RestrictionRule, RestrictionRuleId, Result, RunId, TrajectoryId, UserId, rule_for,
};

use crate::db::{bind_list, from_row, params, to_json};
use crate::{Conn, Tx};

from_row!(RestrictionRule { id, pattern, groups: json = "group_ids" });

/// Whether the `run` is open to the `person`, both ids in SQL. This is the one statement of that.
pub(crate) fn is_open_to(run: &str, person: &str) -> String {
    format!(
        "(NOT EXISTS (SELECT 1 FROM restrictions WHERE run_id = {run})
          OR EXISTS (SELECT 1 FROM users WHERE id = {person} AND role = 'admin')
          OR EXISTS (SELECT 1 FROM restriction_groups JOIN group_members USING (group_id)
                     WHERE run_id = {run} AND user_id = {person}))"
    )
}

/// Redaction must leave no copy of a name or an example.
fn hash_of(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().to_string()
}

impl Conn {
    /// Whether anything could be restricted, now or as it arrives.
    pub async fn restricts_anything(&mut self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM user_groups) OR EXISTS (SELECT 1 FROM restrictions)
                   OR EXISTS (SELECT 1 FROM restriction_rules) OR EXISTS (SELECT 1 FROM tokens WHERE restricts_to <> '[]')";
        self.one(sql, params![]).await
    }

    /// 0 if there is none. It may have been deleted, and left something behind.
    pub async fn newest_run(&mut self) -> Result<RunId> {
        let sql = "SELECT COALESCE(MAX(id), 0) FROM
                   (SELECT MAX(id) AS id FROM runs UNION ALL SELECT MAX(run_id) FROM origins
                    UNION ALL SELECT MAX(run_id) FROM pinned_examples UNION ALL SELECT MAX(run_id) FROM judgings) newest";
        self.one(sql, params![]).await
    }

    /// Deleted ones too. With no person, those that are closed to anyone.
    pub async fn runs_closed_to(&mut self, person: Option<UserId>) -> Result<Vec<RunId>> {
        let sql = format!(
            "SELECT run_id FROM restrictions r WHERE NOT {} ORDER BY 1",
            is_open_to("r.run_id", "$1")
        );
        self.all(&sql, params![person]).await
    }

    /// Of every restricted run, deleted ones too.
    pub async fn restrictions(&mut self) -> Result<BTreeMap<RunId, BTreeSet<GroupId>>> {
        let sql = "SELECT run_id, group_id FROM restrictions LEFT JOIN restriction_groups USING (run_id)";
        let mut all: BTreeMap<RunId, BTreeSet<GroupId>> = BTreeMap::new();
        for (run, group) in
            self.pairs::<RunId, Option<GroupId>>(["run_id", "group_id"], sql, params![]).await?
        {
            all.entry(run).or_default().extend(group);
        }
        Ok(all)
    }

    pub async fn restriction(&mut self, run: RunId) -> Result<Restriction> {
        let sql =
            "SELECT group_id FROM restrictions LEFT JOIN restriction_groups USING (run_id) WHERE run_id = $1";
        let groups: Vec<Option<GroupId>> = self.all(sql, params![run]).await?;
        Ok((!groups.is_empty()).then(|| groups.into_iter().flatten().collect()))
    }

    /// The oldest first.
    pub async fn restriction_rules(&mut self) -> Result<Vec<RestrictionRule>> {
        self.all("SELECT id, pattern, group_ids FROM restriction_rules ORDER BY id", params![]).await
    }

    /// The run, and those that hold the same records: its joined conversations, its copies, or their source.
    pub async fn runs_with_same_records(&mut self, run: RunId) -> Result<BTreeSet<RunId>> {
        let sql = "SELECT id, COALESCE(conversations_of, copies_from) AS source FROM runs
                   WHERE COALESCE(conversations_of, copies_from) IS NOT NULL";
        let mut links: Vec<(RunId, RunId)> = self.widened().pairs(["id", "source"], sql, params![]).await?;
        let mut runs = BTreeSet::from([run]);
        while let Some(place) = links.iter().position(|(a, b)| runs.contains(a) || runs.contains(b)) {
            runs.extend(<[RunId; 2]>::from(links.swap_remove(place)));
        }
        Ok(runs)
    }

    pub async fn trajectories_by_run(&mut self) -> Result<BTreeMap<RunId, i64>> {
        let sql = "SELECT run_id, COUNT(*) AS held FROM trajectories WHERE format <> '' GROUP BY run_id";
        Ok(self.pairs(["run_id", "held"], sql, params![]).await?.into_iter().collect())
    }

    pub async fn runs_of(&mut self, trajectories: &[TrajectoryId]) -> Result<BTreeSet<RunId>> {
        let mut runs = BTreeSet::new();
        for ids in trajectories.chunks(200) {
            let mut values = Vec::new();
            let list = bind_list(&mut values, ids.iter().copied());
            let sql = format!("SELECT DISTINCT run_id FROM trajectories WHERE id IN {list}");
            runs.extend(self.all::<RunId>(&sql, values).await?);
        }
        Ok(runs)
    }
}

impl Tx {
    /// For the runs that hold the same records too.
    pub async fn restrict_run(&mut self, run: RunId, restriction: &Restriction) -> Result<()> {
        for run in self.runs_with_same_records(run).await? {
            self.store_restriction(run, restriction).await?;
        }
        Ok(())
    }

    async fn store_restriction(&mut self, run: RunId, restriction: &Restriction) -> Result<()> {
        let Some(groups) = restriction else {
            return self.execute("DELETE FROM restrictions WHERE run_id = $1", params![run]).await.map(drop);
        };
        self.execute("INSERT INTO restrictions (run_id) VALUES ($1) ON CONFLICT DO NOTHING", params![run])
            .await?;
        self.execute("DELETE FROM restriction_groups WHERE run_id = $1", params![run]).await?;
        let mut values = params![run];
        let list = bind_list(&mut values, groups.iter().copied());
        let sql = format!(
            "INSERT INTO restriction_groups (run_id, group_id) SELECT $1, id FROM user_groups WHERE id IN {list}"
        );
        self.execute(&sql, values).await?;
        let name: Option<String> =
            self.widened().optional("SELECT name FROM runs WHERE id = $1", params![run]).await?;
        let Some(name) = name else { return Ok(()) };
        let sql = "INSERT INTO restricted_names (name_hash, run_id) VALUES ($1, $2)
                   ON CONFLICT (name_hash) DO UPDATE SET run_id = $2";
        self.execute(sql, params![&hash_of(&name), run]).await.map(drop)
    }

    /// For a run that has just got this name. If it is open, it is restricted as the last run of that name was, or else by the rules.
    pub(crate) async fn restrict_by_name(&mut self, run: RunId, name: &str) -> Result<()> {
        let mut restriction = self.restriction(run).await?;
        let sql = "SELECT run_id FROM restricted_names WHERE name_hash = $1";
        if let (None, Some(earlier)) = (&restriction, self.optional(sql, params![&hash_of(name)]).await?) {
            restriction = self.restriction(earlier).await?;
        }
        let by_rule = rule_for(&self.restriction_rules().await?, name).map(|rule| rule.groups.clone());
        match restriction.or(by_rule) {
            None => Ok(()),
            restriction => self.restrict_run(run, &restriction).await,
        }
    }

    /// If `other` is restricted.
    pub(crate) async fn restrict_like(&mut self, run: RunId, other: RunId) -> Result<()> {
        match self.restriction(other).await? {
            None => Ok(()),
            restriction => self.store_restriction(run, &restriction).await,
        }
    }

    pub async fn insert_restriction_rule(
        &mut self,
        pattern: &str,
        groups: &BTreeSet<GroupId>,
    ) -> Result<RestrictionRuleId> {
        let sql = "INSERT INTO restriction_rules (pattern, group_ids) VALUES ($1, $2) RETURNING id";
        self.one(sql, params![pattern, &to_json(groups)?]).await
    }

    /// Its pattern, unless it was gone already.
    pub async fn delete_restriction_rule(&mut self, id: RestrictionRuleId) -> Result<Option<String>> {
        self.optional("DELETE FROM restriction_rules WHERE id = $1 RETURNING pattern", params![id]).await
    }
}
