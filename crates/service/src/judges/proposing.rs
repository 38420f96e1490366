//! What a model makes of people's notes, and what a lead makes of a model's work.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use stepmark_analysis::judging::{draft_prompt, question_criterion, read_proposal, themes_prompt};
use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{
    CallFailure, Error, Filter, GraderId, Judging, JudgingId, Lang, MAX_NOTE, Note, Prompt, Proposal,
    ProposedTheme, Result, Role, RubricVersion, RubricVersionId, Theme, ThemeChoice, ThemeText, TrajectoryId,
    Work, unused_key,
};
use stepmark_store::{ItemResult, Lock, Made};

use super::calling::{Caller, Stop};
use super::steering::require_judging;
use super::versions::require_judge;
use crate::access::Viewer;
use crate::rubrics::{newest_version, store_rubric};
use crate::themes::{ThemeBook, chosen_theme};
use crate::{Actor, Service};

/// The most trajectories whose notes are offered to a model. No context holds many more.
const MAX_NOTED: usize = 500;

impl Caller {
    /// Each trajectory's in turn, in a random order, with what its record gives away taken out. A note comes in pieces.
    async fn ready_to_send(&self, notes: Vec<(TrajectoryId, Vec<String>)>) -> Result<Vec<String>> {
        let (service, mut by_trajectory) = (&self.service, BTreeMap::<_, Vec<Vec<String>>>::new());
        for (id, pieces) in notes {
            by_trajectory.entry((seeded_fraction("notes", 0, id.0).to_bits(), id)).or_default().push(pieces);
        }
        let mut tx = service.store.write_bulk().await?;
        let runs = tx.runs_of(&Vec::from_iter(by_trajectory.keys().map(|(_, id)| *id))).await?;
        tx.note_origins(Made::Judging, self.item.judging.0, runs).await?;
        tx.commit().await?;
        let (redactor, mut all) = (service.redactor_for(self.client.settings()).await?, Vec::new());
        for ((_, id), notes) in by_trajectory.into_iter().take(MAX_NOTED) {
            let mut pieces = notes.concat();
            if redactor.is_on() {
                let story = service.read_record(Viewer::SYSTEM, id).await?.story;
                pieces = service.redact_about(&redactor, &story, pieces).await?;
            }
            let mut pieces = pieces.into_iter();
            all.extend(notes.iter().map(|note| pieces.by_ref().take(note.len()).collect::<String>()));
        }
        Ok(all)
    }

    async fn redacted(&self, texts: Vec<String>) -> Result<Vec<String>> {
        self.service.redact_together(&self.service.redactor_for(self.client.settings()).await?, texts).await
    }

    async fn prompt_for_themes(&self, actor: &Actor, judging: &Judging) -> Result<(Prompt, (usize, usize))> {
        let service = self.service.narrowed_to(actor).await?;
        let mut conn = service.store.read().await?;
        let mut filter = Filter::default();
        if let Some(run) = judging.run {
            filter.run =
                Some(conn.visible_run_name(actor.viewer()?, run).await?.ok_or_else(Error::not_found)?);
        }
        let known =
            ThemeBook::load(&mut conn, actor).await?.in_use().map(|theme| theme.text.name.clone()).collect();
        drop(conn);
        let notes = service.notes_to_read(actor, &filter).await?;
        let all = notes.len();
        let notes = self
            .ready_to_send(notes.into_iter().map(|note| (note.trajectory, vec![note.text])).collect())
            .await?;
        let (prompt, read) = themes_prompt(
            &notes,
            &self.redacted(known).await?,
            judging.lang,
            self.client.settings().prompt_room(),
        );
        Ok((prompt, (read, all)))
    }

    async fn prompt_for_draft(
        &self,
        actor: &Actor,
        judge: GraderId,
        lang: Lang,
    ) -> Result<(Prompt, (usize, usize))> {
        let differing = self.service.narrowed_to(actor).await?.differing(actor, judge).await?;
        let notes = self
            .ready_to_send(differing.iter().map(|each| (each.trajectory.id, each.as_note(lang))).collect())
            .await?;
        let instructions =
            require_judge(&mut self.service.store.read().await?, judge).await?.setup.instructions;
        let instructions = self.redacted(vec![instructions]).await?.concat();
        let (prompt, read) = draft_prompt(&notes, &instructions, lang, self.client.settings().prompt_room());
        Ok((prompt, (read, differing.len())))
    }

    /// It reads as the job's starter would now, so no copy of a note is kept.
    pub(super) async fn read_notes(&self, judging: &Judging) -> Result<(), Stop> {
        let store = &self.service.store;
        let actor = match judging.started_by {
            Some(user) => Actor::Person(store.read().await?.user(user).await?),
            None => Actor::Operator,
        };
        let (prompt, notes) = match judging.work {
            Work::Draft(judge) => self.prompt_for_draft(&actor, judge, judging.lang).await?,
            _ => self.prompt_for_themes(&actor, judging).await?,
        };
        if notes.0 == 0 {
            return Err(Stop::Failed(CallFailure::TooLong, "no note fits the model's context".to_owned()));
        }
        let proposal = self.ask(&prompt, 0, |reply| read_proposal(&prompt, reply)).await?;
        let mut tx = store.write_bulk().await?;
        tx.lock(Lock::Judgings).await?;
        tx.save_proposal(judging.id, &Proposal { notes, ..proposal }).await?;
        tx.finish_item(self.item.id, &self.lease, &ItemResult::default()).await?;
        Ok(tx.commit().await?)
    }
}

impl Service {
    pub(super) async fn notes_to_read(&self, actor: &Actor, filter: &Filter) -> Result<Vec<Note>> {
        let matching: HashSet<TrajectoryId> = self.matching_ids(actor, filter).await?.into_iter().collect();
        let mut notes = self.store.read().await?.visible_notes(actor.viewer()?, None).await?;
        notes.retain(|note| matching.contains(&note.trajectory) && !note.text.is_empty());
        Ok(notes)
    }

    /// A theme that has the name already stays as it is.
    pub async fn add_proposed_themes(
        &self,
        actor: &Actor,
        job: JudgingId,
        themes: &[ProposedTheme],
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        require_judging(&mut tx, actor, job).await?;
        let runs = BTreeSet::from_iter(tx.origins(Made::Judging, job.0).await?);
        tx.lock(Lock::Themes).await?;
        for ProposedTheme { name, description } in themes {
            let id = chosen_theme(&mut tx, actor, &ThemeChoice::Name(name.clone()), &runs).await?;
            if let Some(theme) =
                tx.themes().await?.into_iter().find(|theme| theme.id == id && theme.is_untouched())
            {
                let description = description.trim().replace("\r\n", "\n").chars().take(MAX_NOTE).collect();
                tx.update_theme(&Theme { text: ThemeText { description, ..theme.text.clone() }, ..theme })
                    .await?;
            }
        }
        tx.commit().await
    }

    /// Adds a job's question to a rubric, as a new version. If that asks it already, gives that.
    pub async fn question_as_criterion(
        &self,
        actor: &Actor,
        job: JudgingId,
        rubric: RubricVersionId,
    ) -> Result<RubricVersionId> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Rubrics).await?;
        let Work::Ask(question) = require_judging(&mut tx, actor, job).await?.work else {
            return Err(Error::not_found());
        };
        let RubricVersion { id, mut rubric, .. } = newest_version(&mut tx, rubric).await?;
        if rubric.criteria.iter().any(|criterion| criterion.question.en == question) {
            return Ok(id);
        }
        let versions = tx.rubric_versions().await?;
        let is_taken = |key: &str| versions.iter().any(|version| version.rubric.criterion(key).is_some());
        rubric.criteria.push(question_criterion(&question, unused_key("question", is_taken)));
        let id = store_rubric(&mut tx, actor, Some(id), rubric.into()).await?;
        tx.commit().await.map(|()| id)
    }
}
