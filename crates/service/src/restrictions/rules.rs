//! The rules that restrict runs by their names.

use std::collections::BTreeSet;

use stepmark_model::{Error, GroupId, RestrictionRule, RestrictionRuleId, Result, Role, phrase, rule_for};
use stepmark_store::Lock;

use super::restrict;
use crate::accounts::names_of_groups;
use crate::input::clean_pattern;
use crate::{Actor, Service};

impl Service {
    /// The oldest first.
    pub async fn restriction_rules(&self, actor: &Actor) -> Result<Vec<RestrictionRule>> {
        actor.require(Role::Admin)?;
        self.store.read().await?.restriction_rules().await
    }

    /// It restricts the open runs that match too, and returns their names. Those that are restricted keep their groups.
    pub async fn add_restriction_rule(
        &self,
        actor: &Actor,
        pattern: &str,
        groups: &BTreeSet<GroupId>,
    ) -> Result<Vec<String>> {
        actor.require(Role::Admin)?;
        let pattern = clean_pattern(pattern).map_err(|error| error.in_field("pattern"))?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Arrivals).await?;
        let names = names_of_groups(&mut tx, &Vec::from_iter(groups.iter().copied())).await?;
        let mut rules = tx.restriction_rules().await?;
        if let Some(other) = rules.iter().find(|other| other.pattern.to_lowercase() == pattern.to_lowercase())
        {
            if other.groups == *groups {
                return Ok(Vec::new());
            }
            let message = phrase!(
                "There is a rule for “{pattern}” already. Remove that one first.",
                "已有针对“{pattern}”的规则，请先将其移除。"
            );
            return Err(Error::invalid(message).in_field("pattern"));
        }
        let id = tx.insert_restriction_rule(pattern, groups).await?;
        rules.push(RestrictionRule { id, pattern: pattern.to_owned(), groups: groups.clone() });
        tx.audit(actor.name(), "add_restriction_rule", &format!("{pattern}: {}", names.join(", "))).await?;
        let mut restricted = Vec::new();
        for run in tx.runs().await? {
            let is_its_rule = rule_for(&rules, &run.name).is_some_and(|rule| rule.id == id);
            if is_its_rule && tx.restriction(run.id).await?.is_none() {
                restrict(&mut tx, actor, run.id, &Some(groups.clone()), ", by a new rule").await?;
                restricted.push(run.name);
            }
        }
        tx.commit().await?;
        self.take_back_lost_items(actor).await.map(|()| restricted)
    }

    /// The runs that it has restricted stay so.
    pub async fn remove_restriction_rule(&self, actor: &Actor, id: RestrictionRuleId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Arrivals).await?;
        if let Some(pattern) = tx.delete_restriction_rule(id).await? {
            tx.audit(actor.name(), "remove_restriction_rule", &pattern).await?;
        }
        tx.commit().await
    }
}
