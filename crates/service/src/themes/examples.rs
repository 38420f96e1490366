//! A theme's examples, each with the words that show it.

use std::collections::HashMap;

use stepmark_analysis::themes::{is_users, step_text};
use stepmark_model::{ErrorKind, Filter, Listed, Note, Result, ThemeId, ThemeLabel, TrajectoryId, opening};

use super::Evidence;
use crate::{Actor, Record, Service};

/// How many characters of a step are shown beside a note or as an example.
pub(super) const EXCERPT: usize = 600;

/// How many of a theme's examples are read to find the best.
const CONSIDERED: usize = 3;

#[derive(Clone, Copy)]
pub enum ExampleText {
    AsStored,
    /// By the team's rules.
    Redacted,
}

pub struct Example {
    pub trajectory: Listed,
    /// Empty for the whole trajectory.
    pub span: String,
    pub step: Option<u32>,
    /// What someone quoted, or else the step's own words.
    pub text: String,
    /// Whether those are the user's words, and not the agent's.
    pub is_users: bool,
    /// What people wrote about it.
    pub notes: Vec<String>,
    /// Each person's, on this step.
    pub labels: Vec<ThemeLabel>,
    /// Who looked for the theme in this trajectory and did not find it.
    pub not_found_by: Vec<String>,
}

/// The labels that put each step under the theme, the newest step first.
pub(super) fn steps_under(evidence: &Evidence, theme: ThemeId) -> Vec<Vec<ThemeLabel>> {
    let mut labels = Vec::from_iter(evidence.labels_of(theme).filter(|label| label.shows).cloned());
    labels.sort_by(|a, b| (a.trajectory, &a.span).cmp(&(b.trajectory, &b.span)));
    let mut steps = Vec::from_iter(
        labels.chunk_by(|a, b| (a.trajectory, &a.span) == (b.trajectory, &b.span)).map(<[_]>::to_vec),
    );
    steps.sort_by_key(|labels| std::cmp::Reverse((labels[0].created_at, labels[0].id)));
    steps
}

/// Those on the step, or else all that are about the trajectory as a whole.
fn notes_about<'a>(notes: &'a [Note], label: &ThemeLabel) -> Vec<&'a Note> {
    let own = || notes.iter().filter(|note| note.trajectory == label.trajectory);
    let on_step = Vec::from_iter(own().filter(|note| note.span == label.span));
    if on_step.is_empty() {
        own().filter(|note| note.span.is_empty() || note.is_first_wrong).collect()
    } else {
        on_step
    }
}

impl Service {
    /// Nothing if it was deleted meanwhile.
    pub(crate) async fn record_if_there(&self, actor: &Actor, id: TrajectoryId) -> Result<Option<Record>> {
        match self.read_record(actor.viewer()?, id).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            record => record.map(Some),
        }
    }

    /// Of up to a page of steps. Text is redacted before it is cut short, which could leave half a value.
    pub(super) async fn examples(
        &self,
        actor: &Actor,
        evidence: &Evidence,
        steps: &[Vec<ThemeLabel>],
        text: ExampleText,
    ) -> Result<Vec<Example>> {
        let ids = Vec::from_iter(steps.iter().map(|labels| labels[0].trajectory));
        let mut conn = self.store.read().await?;
        let notes = conn.visible_notes(actor.viewer()?, Some(&ids)).await?;
        let listed: HashMap<_, _> =
            conn.listed(actor.viewer()?, &ids).await?.into_iter().map(|row| (row.id, row)).collect();
        drop(conn);
        let mut examples = Vec::new();
        for labels in steps {
            let label = &labels[0];
            let record = self.record_if_there(actor, label.trajectory).await?;
            let Some((record, trajectory)) = record.zip(listed.get(&label.trajectory)) else { continue };
            let notes = notes_about(&notes, label);
            let first_wrong = notes.iter().find(|note| note.is_first_wrong).filter(|_| label.span.is_empty());
            let span = first_wrong.map_or(&label.span, |note| &note.span).clone();
            let (step, own_words) = step_text(&record.story, &span).unwrap_or_default();
            let in_notes = notes
                .iter()
                .filter(|note| note.span == span)
                .flat_map(|note| &note.quotes)
                .map(|quote| &quote.text);
            let quote =
                labels.iter().map(|label| &label.quote).chain(in_notes).find(|quote| !quote.is_empty());
            let written = notes.iter().map(|note| note.text.clone()).filter(|text| !text.is_empty());
            let texts = Vec::from_iter([quote.cloned().unwrap_or(own_words)].into_iter().chain(written));
            let mut texts = match text {
                ExampleText::AsStored => texts,
                ExampleText::Redacted => {
                    self.redact_about(&self.redactor(&[]).await?, &record.story, texts).await?
                }
            };
            let theme = evidence.book.current(label.theme)?.id;
            examples.push(Example {
                trajectory: trajectory.clone(),
                is_users: is_users(&record.story, &span),
                span,
                step,
                text: opening(&texts.remove(0), EXCERPT),
                notes: texts,
                labels: labels.clone(),
                not_found_by: evidence.findings.not_found_by(theme, label.trajectory).cloned().collect(),
            });
        }
        Ok(examples)
    }

    /// One example from the run for each theme that has any there. A quote is better than a step, and a step than neither.
    pub(crate) async fn best_examples(
        &self,
        actor: &Actor,
        run: &Filter,
        themes: &[ThemeId],
        text: ExampleText,
    ) -> Result<HashMap<ThemeId, Example>> {
        if themes.is_empty() {
            return Ok(HashMap::new());
        }
        let mut conn = self.store.read().await?;
        let (evidence, own) =
            (Evidence::load(&mut conn, actor, None).await?, conn.outcomes(actor.viewer()?, run).await?);
        drop(conn);
        let mut best = HashMap::new();
        for &theme in themes {
            let has_quote = |labels: &[ThemeLabel]| labels.iter().any(|label| !label.quote.is_empty());
            let mut steps = steps_under(&evidence, theme);
            steps.retain(|labels| own.contains_key(&labels[0].trajectory));
            steps.sort_by_key(|labels| (has_quote(labels), !labels[0].span.is_empty()));
            let few = self
                .examples(actor, &evidence, &steps[steps.len().saturating_sub(CONSIDERED)..], text)
                .await?;
            // Words read better than a call's arguments.
            let example = few
                .into_iter()
                .max_by_key(|each| (has_quote(&each.labels), !each.text.contains('{'), !each.is_users));
            best.extend(example.map(|example| (theme, example)));
        }
        Ok(best)
    }
}
