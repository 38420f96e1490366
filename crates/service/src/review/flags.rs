//! Flags as a reviewer meets them, and their votes on them.

use stepmark_analysis::hide::ModelNames;
use stepmark_analysis::screening::{built_in_rule, is_comparison, is_from_ranking, rule_name, uses_outcome};
use stepmark_model::{Error, Flag, Phrase, Result, ShownFlag, TrajectoryId, phrase};

use crate::access::Viewer;
use crate::screening::word_again;
use crate::{Actor, Record, Service, compute};

impl Service {
    /// The flags of a record that [`Service::record`] gave the actor, less those that would give away what it hides.
    pub async fn flags(&self, actor: &Actor, record: &Record) -> Result<Vec<ShownFlag>> {
        let (user, id) = (actor.person()?.id, record.about.id);
        let names = match record.hidden.models {
            true => Some(ModelNames::of(&self.cached_record(Viewer::SYSTEM, id).await?.story)),
            false => None,
        };
        let mut flags =
            self.store.read().await?.flags(actor.viewer()?, &[id]).await?.remove(&id).unwrap_or_default();
        flags.retain(|flag| !(record.hidden.outcome && uses_outcome(&flag.rule)));
        // Only a later run has a base, so its flags would tell one hidden run from another.
        flags.retain(|flag| !(record.hidden.models && is_from_ranking(&flag.rule)));
        // They tell of other trajectories.
        flags
            .retain(|flag| !(actor.is_guest() && (is_from_ranking(&flag.rule) || is_comparison(&flag.rule))));
        if flags.is_empty() {
            return Ok(Vec::new());
        }
        if record.is_redacted_for_reader {
            let (screener, story) = (self.screener().await?, record.story.clone());
            flags = compute(move || Ok(word_again(flags, &screener, &story, &story))).await?;
        }
        flags.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut conn = self.store.read().await?;
        let own = conn.own_votes(id, user).await?;
        let votes = if actor.is_guest() { Default::default() } else { conn.votes_by_rule().await? };
        // What is usual in a run would tell one hidden run from another.
        let (nearby, flagged) =
            if record.hidden.models { Default::default() } else { conn.flagged_nearby(id).await? };
        let is_quiet = |key: &str| {
            built_in_rule(key)
                .is_some_and(|rule| rule.is_quiet(flagged.get(key).copied().unwrap_or(0), nearby))
        };
        let hide = |text: String| names.as_ref().and_then(|names| names.hide(&text)).unwrap_or(text);
        let show = |Flag { rule, span, evidence, .. }| ShownFlag {
            name: rule_name(&rule),
            is_quiet: is_quiet(&rule),
            evidence: Phrase { en: hide(evidence.en), zh: hide(evidence.zh) },
            vote: own.iter().find(|own| own.rule == rule && own.span == span).map(|own| own.confirmed),
            votes: votes.get(&rule).copied().unwrap_or_default(),
            rule,
            span,
        };
        Ok(flags.into_iter().map(show).collect())
    }

    /// Confirms or dismisses a flag, or with `None` takes the vote back.
    pub async fn vote(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        rule: &str,
        span: &str,
        vote: Option<bool>,
    ) -> Result<()> {
        let flags = self.flags(actor, &*self.record(actor, trajectory).await?).await?;
        if vote.is_some() && !flags.iter().any(|flag| flag.rule == rule && flag.span == span) {
            return Err(Error::invalid(phrase!("That flag is no longer there.", "该标记已不存在。")));
        }
        let mut tx = self.store.write().await?;
        tx.vote(trajectory, actor.person()?.id, rule, span, vote).await?;
        tx.commit().await
    }
}
