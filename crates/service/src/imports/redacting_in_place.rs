//! Redacts a run that is stored already, with all that people have written about it.

use std::collections::{BTreeSet, HashMap, HashSet};

use stepmark_analysis::code_graders::statement;
use stepmark_analysis::redact::Echoes;
use stepmark_model::{Error, OwnPattern, Redacted, Result, Role, RunId, Story, TrajectoryId, phrase};
use stepmark_store::{Aliased, JobScope, Lock, Owner, Written};

use super::redaction::{Redactor, Replacements};
use super::rewriting::{ATTEMPTS, Records, kept_changing, replacement, story_of, unless_deleted};
use super::written::{Change, keep_ids_apart, new_ids, put_texts, texts_of, with_strings};
use crate::{Actor, Service, compute};

/// One redaction of one run.
struct Redacting {
    redactor: Redactor,
    /// Every word of every rubric. An answer that is one of them is a level, and quotes nothing.
    levels: HashSet<String>,
    replaced: Replacements,
}

impl Service {
    /// What [`Service::redact_run`] would replace. Nothing is stored.
    pub async fn preview_run_redaction(
        &self,
        actor: &Actor,
        run: &str,
        patterns: &[OwnPattern],
    ) -> Result<Redacted> {
        let (_, ids) = self.run_to_redact(actor, run).await?;
        let (redactor, levels) = (self.redactor(patterns).await?, self.rubric_words().await?);
        let (mut values, mut redacted) =
            (BTreeSet::new(), Redacted { run: run.to_owned(), ..Redacted::default() });
        for id in ids {
            let Some((snapshot, piece)) = unless_deleted(self.snapshot(id).await)? else { continue };
            let mut texts = texts_of(&snapshot.written, &levels, |_| true);
            texts.push(snapshot.source_id);
            let redactor = redactor.clone();
            let found = compute(move || {
                let mut found = BTreeSet::new();
                let mut note =
                    |name: &str, value: &str| _ = found.insert((name.to_owned(), value.to_owned()));
                redactor.survey(&mut Records(piece), &mut note);
                redactor.survey(&mut texts, &mut note);
                Ok(found)
            })
            .await?;
            redacted.trajectories += 1;
            redacted.changed += u64::from(!found.is_empty());
            values.extend(found);
        }
        values.into_iter().for_each(|(name, _)| *redacted.values.entry(name).or_default() += 1);
        Ok(redacted)
    }

    /// Each trajectory is rewritten in a transaction of its own, so doing it again finishes one that broke off.
    /// It runs to its end even if the caller stops waiting.
    pub async fn redact_run(&self, actor: &Actor, run: &str, patterns: &[OwnPattern]) -> Result<Redacted> {
        let (runs, ids) = self.run_to_redact(actor, run).await?;
        let redactor = self.redactor(patterns).await?;
        let redacting =
            Redacting { redactor, levels: self.rubric_words().await?, replaced: Replacements::new() };
        let mut tx = self.store.write().await?;
        tx.audit(actor.name(), "redact_run", run).await?;
        tx.commit().await?;
        tokio::spawn(self.widened().redact_all(runs, ids, redacting)).await.map_err(Error::internal)?
    }

    /// The run and then those that hold copies of its records, and all of their trajectories.
    async fn run_to_redact(&self, actor: &Actor, run: &str) -> Result<(Vec<RunId>, Vec<TrajectoryId>)> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let id = conn.visible_run(actor.viewer()?, run).await?;
        let (runs, mut ids) = ([vec![id], conn.runs_of_copies(id).await?].concat(), Vec::new());
        for &run in &runs {
            ids.extend(conn.trajectories_of_run(run).await?);
        }
        Ok((runs, ids))
    }

    async fn rubric_words(&self) -> Result<HashSet<String>> {
        let versions = self.store.read().await?.rubric_versions().await?;
        let mut words = HashSet::new();
        let mut rubrics = serde_json::to_value(versions).map_err(Error::internal)?;
        with_strings(&mut rubrics, &mut |word| _ = words.insert(word.clone()));
        Ok(words)
    }

    async fn redact_all(
        self,
        runs: Vec<RunId>,
        ids: Vec<TrajectoryId>,
        mut redacting: Redacting,
    ) -> Result<Redacted> {
        for &run in &runs {
            self.finish_jobs(JobScope::Run(run)).await?;
            let tasks = self.store.read().await?.task_ids_of_run(run).await?;
            self.redact_task_ids(&redacting.redactor, tasks.into_iter().collect()).await?;
        }
        let mut redacted = Redacted::default();
        for id in ids {
            if let Some(has_changed) = unless_deleted(self.redact_trajectory(id, &mut redacting).await)? {
                redacted.trajectories += 1;
                redacted.changed += u64::from(has_changed);
            }
        }
        let mut unchecked = Vec::new();
        for &run in &runs {
            // Titles, flags and the word index are made from the record.
            self.finish_jobs(JobScope::Run(run)).await?;
            self.redact_about_run(run, &mut redacting).await?;
            unchecked.extend(self.store.read().await?.runs_with_jobs(&JobScope::Run(run)).await?);
        }
        redacted.run = self.store.read().await?.run_name(runs[0]).await?;
        self.store.reclaim_space().await?;
        if !unchecked.is_empty() {
            return Err(Error::conflict(phrase!(
                "The records are redacted, but some of the run's jobs have not finished, so titles and the search index may still hold the text. See Jobs, and then redact the run again.",
                "记录已脱敏，但该运行仍有作业未完成，标题和搜索索引中可能还有原文。请查看“后台作业”，然后再次脱敏。"
            )));
        }
        for placeholder in BTreeSet::from_iter(redacting.replaced.into_values()) {
            let name = placeholder[1..].rsplit_once('_').map_or("", |(name, _)| name);
            *redacted.values.entry(name.to_owned()).or_default() += 1;
        }
        Ok(redacted)
    }

    /// What is kept about the run as a whole, and about its tasks.
    async fn redact_about_run(&self, run: RunId, redacting: &mut Redacting) -> Result<()> {
        let change = Change {
            echoes: Echoes::new(&redacting.replaced)?,
            span_ids: HashMap::new(),
            before: &Story::default(),
        };
        self.redact_name(run, &change.echoes, &redacting.redactor).await?;
        let tasks = self.store.read().await?.task_ids_of_run(run).await?;
        for owner in
            [Owner::Run(run)].into_iter().chain(Vec::from_iter(tasks.iter().map(|task| Owner::Task(task))))
        {
            let written = self.store.read().await?.written_about(owner).await?;
            for changes in self.redact_written(&written, &change, redacting).await?.chunks(100) {
                let mut tx = self.store.write_bulk().await?;
                for (written, value) in changes {
                    tx.rewrite(owner, written, value).await?;
                }
                tx.commit().await?;
            }
        }
        Ok(())
    }

    /// A run may be named after its file, which must still lead to it.
    async fn redact_name(&self, run: RunId, echoes: &Echoes, redactor: &Redactor) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Suites).await?;
        tx.lock(Lock::Arrivals).await?;
        let old = tx.run_name(run).await?;
        let mut new = echoes.replace_in(&old);
        if new != old {
            while tx.run_id(&new).await?.is_some() {
                new = format!("{new} {run}");
            }
            tx.rename_run(run, &old, &new).await?;
            tx.save_alias(Aliased::Run, &redactor.hash(&old).unwrap_or_default(), &new).await?;
        }
        tx.commit().await
    }

    /// Returns whether anything changed.
    async fn redact_trajectory(&self, id: TrajectoryId, redacting: &mut Redacting) -> Result<bool> {
        for _ in 0..ATTEMPTS {
            let (snapshot, stored) = self.snapshot(id).await?;
            let redactor = redacting.redactor.clone();
            let (mut records, replaced) = self.redact_and_list(&redactor, Records(stored.clone())).await?;
            let (keys, has_changed) = (snapshot.keys.clone(), !replaced.is_empty());
            let (repeater, found) = (redactor.clone(), replaced.clone());
            let (before, after, rewritten) = compute(move || {
                repeater.replace_repeats(&mut records, &found)?;
                let Records(mut piece) = records;
                let own_ids = keep_ids_apart(&stored.spans, &mut piece.spans);
                let (before, after) = (story_of(&stored), story_of(&piece));
                let replacement = has_changed.then(|| replacement(piece, &keys, true)).transpose()?;
                Ok((before, after, (own_ids, replacement)))
            })
            .await?;
            // An id may repeat a value that only its place in the record gave away.
            if let Some(ids) =
                before.head.task.clone().zip(after.head.task.clone()).filter(|(old, new)| old != new)
            {
                let alias = self.give_aliases(&redactor, vec![ids.clone()]).await?.into_values().next();
                self.replace_task_of(id, &ids.0, &alias.unwrap_or(ids.1)).await?;
                continue;
            }
            let (own_ids, replacement) = rewritten;
            let change = Change {
                echoes: Echoes::new(&replaced)?,
                span_ids: new_ids(&before, &after, own_ids),
                before: &before,
            };
            redacting.replaced.extend(replaced);
            let new_values = self.redact_written(&snapshot.written, &change, redacting).await?;
            let source_id = redactor.source_id(&snapshot.source_id);
            let has_changed = has_changed || !new_values.is_empty() || source_id != snapshot.source_id;
            if !has_changed && snapshot.is_redacted {
                return Ok(false);
            }

            let mut tx = self.store.write_bulk().await?;
            if !snapshot.still_holds(&mut tx).await? {
                continue;
            }
            for (written, value) in &new_values {
                tx.rewrite(Owner::Trajectory(id), written, value).await?;
            }
            if source_id != snapshot.source_id {
                tx.replace_source_id(id, &source_id, &format!("{source_id}-{id}")).await?;
            }
            tx.forget_model_replies(id).await?;
            tx.restate_cases(id, statement(&after.head).as_deref()).await?;
            match replacement {
                Some(replacement) => tx.replace_segments(id, replacement).await?,
                None => tx.note_redacted(id).await?,
            }
            return tx.commit().await.map(|()| has_changed);
        }
        Err(kept_changing(id))
    }

    /// The values that change, each with what it becomes.
    async fn redact_written(
        &self,
        all: &[Written],
        change: &Change<'_>,
        redacting: &mut Redacting,
    ) -> Result<Vec<(Written, String)>> {
        let mut changed: Vec<Written> =
            all.iter().map(|written| change.apply(written, &redacting.levels)).collect();
        // What people typed may hold values that the record does not.
        let (texts, replaced) = self
            .redact_and_list(&redacting.redactor, texts_of(&changed, &redacting.levels, |row| !row.is_shared))
            .await?;
        redacting.replaced.extend(replaced);
        put_texts(&mut changed, &redacting.levels, |row| !row.is_shared, texts);
        // Other runs' own values stay. Those that an earlier try replaced in the record have no echo now.
        let texts = texts_of(&changed, &redacting.levels, |row| row.is_shared);
        let texts = self.replace_known(&redacting.redactor, texts).await?;
        put_texts(&mut changed, &redacting.levels, |row| row.is_shared, texts);
        let pairs = all.iter().zip(changed).filter(|(old, new)| old.value != new.value);
        Ok(pairs.map(|(old, new)| (old.clone(), new.value)).collect())
    }
}
