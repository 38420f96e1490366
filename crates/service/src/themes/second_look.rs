//! Trajectories that were read before a theme was there to check them for.

use stepmark_analysis::themes::step_text;
use stepmark_model::{
    Filter, Listed, Note, OfferedTheme, Passage, Result, ThemeChoice, ThemeId, TrajectoryId, opening,
};

use super::Evidence;
use super::examples::EXCERPT;
use crate::{Actor, Service};

/// How many are offered at a time.
const AT_ONCE: usize = 5;

pub struct UncheckedTrajectory {
    pub trajectory: Listed,
    /// Each with the number and the text of its step.
    pub notes: Vec<(Note, Option<u32>, String)>,
    /// The names of the themes that it is known to show.
    pub shown: Vec<String>,
    pub unchecked: Vec<OfferedTheme>,
}

pub struct SecondLook {
    /// Those that were drawn come first, since a rate waits for them.
    pub next: Vec<UncheckedTrajectory>,
    pub left: usize,
    pub read: usize,
}

impl Service {
    pub async fn second_look(&self, actor: &Actor, run: &str) -> Result<SecondLook> {
        let (id, reading) = self.run_reading(actor, &Filter::of_run(run)).await?;
        let mut conn = self.store.read().await?;
        let (evidence, suites) =
            (Evidence::load(&mut conn, actor, None).await?, conn.suites_of_run(id).await?);
        let themes = evidence.expected_in(&reading, &suites);
        let findings = &evidence.findings;
        let unchecked = |id| themes.iter().filter(move |theme| findings.shows(theme.id, id).is_none());
        let mut ids =
            Vec::from_iter(reading.read.iter().copied().filter(|&id| unchecked(id).next().is_some()));
        ids.sort_by_key(|id| !reading.draws.iter().any(|draw| draw.read.contains(id)));
        let left = ids.len();
        ids.truncate(AT_ONCE);
        let (rows, notes) = (
            conn.listed(actor.viewer()?, &ids).await?,
            conn.visible_notes(actor.viewer()?, Some(&ids)).await?,
        );
        drop(conn);
        self.note_outcomes(actor.viewer()?, &rows).await?;
        let mut next = Vec::new();
        for row in rows {
            let Some(record) = self.record_if_there(actor, row.id).await? else { continue };
            let with_step = |note: &Note| {
                let (step, text) = step_text(&record.story, &note.span).unwrap_or_default();
                (note.clone(), step, opening(&text, EXCERPT))
            };
            next.push(UncheckedTrajectory {
                notes: notes.iter().filter(|note| note.trajectory == row.id).map(with_step).collect(),
                shown: evidence.shown_in(row.id).map(|theme| theme.text.name.clone()).collect(),
                unchecked: unchecked(row.id).map(|theme| evidence.book.offer(theme, true, false)).collect(),
                trajectory: row,
            });
        }
        Ok(SecondLook { next, left, read: reading.read.len() })
    }

    /// The trajectory shows the themes in `shown`, and none of the others that were `asked`.
    pub async fn finish_second_look(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        asked: &[ThemeId],
        shown: &[ThemeId],
    ) -> Result<()> {
        for &theme in shown {
            self.file_under(
                actor,
                &ThemeChoice::Id(theme),
                vec![Passage { trajectory, ..Passage::default() }],
            )
            .await?;
        }
        self.check_for(actor, trajectory, asked).await
    }
}
