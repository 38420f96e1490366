//! Putting steps and notes under themes, and checking trajectories for them.

use std::collections::BTreeSet;

use stepmark_analysis::themes::Catalogue;
use stepmark_model::{
    Error, MAX_NOTE, Passage, Result, Role, RunId, ThemeChoice, ThemeId, ThemeLabel, ThemeLabelId, ThemeText,
    TrajectoryId, TrajectoryThemes, phrase,
};
use stepmark_store::{Lock, Made, Tx};

use super::{Evidence, ThemeBook};
use crate::access::still_hidden;
use crate::input::{clean_name, name_taken};
use crate::{Actor, Service};

const MAX_PASSAGES: usize = 500;

/// The standing theme that was chosen, which is made now if its name is new, as one `from` those runs.
/// The caller holds the lock on themes.
pub(crate) async fn chosen_theme(
    tx: &mut Tx,
    actor: &Actor,
    choice: &ThemeChoice,
    from: &BTreeSet<RunId>,
) -> Result<ThemeId> {
    let catalogue = Catalogue::new(tx.themes().await?);
    let theme = match choice {
        ThemeChoice::Id(id) => catalogue.current(*id).ok_or_else(Error::not_found)?,
        ThemeChoice::Name(name) => {
            let name = clean_name(name).map_err(|error| error.in_field("name"))?;
            let Some(theme) = catalogue.named(name) else {
                let id = tx
                    .insert_theme(&ThemeText { name: name.to_owned(), ..ThemeText::default() }, actor.id())
                    .await?;
                tx.note_origins(Made::Theme, id.0, from.iter().copied()).await?;
                // By number, since a name that was made while reviewing blind tells what its maker thinks.
                tx.audit(actor.name(), "create_theme", &format!("#{id}")).await?;
                return Ok(id);
            };
            // Filing under it would open it.
            if ThemeBook::load(tx, actor).await?.is_out_of_reach(theme.id) {
                return Err(name_taken(name));
            }
            theme
        }
    };
    if theme.is_archived {
        return Err(Error::invalid(phrase!(
            "“{name}” is archived. A lead can restore it.",
            "“{name}”已归档，负责人可以将其恢复。",
            name = &theme.text.name
        )));
    }
    Ok(theme.id)
}

/// A theme with no example is seen by all, so one that was made while reviewing blind goes with its last.
async fn forget_if_unused(tx: &mut Tx, actor: &Actor, id: ThemeId) -> Result<()> {
    let (maker, catalogue) = (actor.member()?.id, Catalogue::new(tx.themes().await?));
    let is_only_a_name = catalogue
        .get(id)
        .is_some_and(|theme| theme.is_untouched() && !theme.is_split_off && theme.made_by == Some(maker));
    if is_only_a_name && catalogue.parts(id).len() == 1 && !tx.is_theme_used(id, maker).await? {
        tx.delete_theme(id).await?;
    }
    Ok(())
}

impl Service {
    /// What the actor may see of one trajectory's themes.
    pub async fn themes_of(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<TrajectoryThemes> {
        let listed = self.listed(actor, trajectory).await?;
        let Evidence { book, labels, .. } =
            Evidence::load(&mut self.store.read().await?, actor, Some(&[trajectory])).await?;
        let has_checked = |part: &ThemeId| {
            labels.iter().any(|label| label.theme == *part && !label.shows && label.author_id == actor.id())
        };
        let offered = book.in_use().map(|theme| {
            let is_expected = listed.hidden.models || book.is_expected(theme.id, &listed.suite);
            book.offer(theme, is_expected, book.catalogue.parts(theme.id).iter().all(has_checked))
        });
        let filed = labels.iter().filter(|label| label.shows).filter_map(|label| {
            let theme = book.current(label.theme).ok().filter(|theme| !theme.is_archived)?;
            Some(ThemeLabel { theme: theme.id, ..label.clone() })
        });
        Ok(TrajectoryThemes { offered: offered.collect(), filed: filed.collect() })
    }

    /// With no passage, it only makes the theme. Doing it twice changes nothing.
    pub async fn file_under(
        &self,
        actor: &Actor,
        choice: &ThemeChoice,
        passages: Vec<Passage>,
    ) -> Result<ThemeId> {
        let author = actor.member()?.id;
        if passages.len() > MAX_PASSAGES
            || passages.iter().any(|passage| passage.quote.chars().count() > MAX_NOTE)
        {
            return Err(Error::invalid(phrase!(
                "File at most {MAX_PASSAGES} steps at once, each with a quote of at most {MAX_NOTE} characters.",
                "一次最多归入 {MAX_PASSAGES} 个步骤，每条引文最多 {MAX_NOTE} 个字符。"
            )));
        }
        let (mut checked, mut choice) = (Vec::new(), choice.clone());
        for Passage { trajectory, span, quote } in passages {
            let record = self.record(actor, trajectory).await?;
            let span = self.keep_redacted(trajectory, span).await?;
            if !span.is_empty() && record.story.nodes.iter().all(|node| node.span.id != span) {
                return Err(Error::invalid(phrase!(
                    "This trajectory has no span “{span}”.",
                    "此轨迹中没有 span“{span}”。"
                )));
            }
            if let ThemeChoice::Name(name) = choice {
                choice = ThemeChoice::Name(self.keep_redacted(trajectory, name).await?);
            }
            let quote = self.keep_redacted(trajectory, quote.trim().to_owned()).await?;
            checked.push(Passage { trajectory, span, quote });
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        if let ThemeChoice::Id(id) = choice {
            ThemeBook::load(&mut tx, actor).await?.current(id)?;
        }
        let runs = tx.runs_of(&Vec::from_iter(checked.iter().map(|passage| passage.trajectory))).await?;
        let theme = chosen_theme(&mut tx, actor, &choice, &runs).await?;
        if checked.is_empty() {
            tx.disown_theme(theme).await?;
        }
        for passage in &checked {
            tx.insert_theme_label(theme, author, true, passage).await?;
        }
        tx.commit().await.map(|()| theme)
    }

    /// A reviewer can take out their own examples, and a lead anyone's. One that is gone already is no error.
    pub async fn unfile(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        labels: &[ThemeLabelId],
    ) -> Result<()> {
        actor.require(Role::Reviewer)?;
        let viewer = actor.viewer()?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        for placed in tx.theme_labels(viewer, Some(&[trajectory])).await? {
            if placed.label.shows && labels.contains(&placed.label.id) {
                if placed.label.author_id != actor.id() {
                    actor.require(Role::Lead)?;
                    let detail = format!("{}'s, of trajectory {trajectory}", placed.label.author);
                    tx.audit(actor.name(), "remove_theme_example", &detail).await?;
                }
                tx.delete_theme_label(placed.label.id).await?;
                if tx.is_blind_to(viewer, trajectory).await? {
                    forget_if_unused(&mut tx, actor, placed.label.theme).await?;
                } else {
                    tx.disown_theme(placed.label.theme).await?;
                }
            }
        }
        tx.commit().await
    }

    /// Says that the actor looked for exactly these themes, and found no example beyond those filed.
    pub async fn check_for(&self, actor: &Actor, trajectory: TrajectoryId, themes: &[ThemeId]) -> Result<()> {
        let author = actor.member()?.id;
        if self.listed(actor, trajectory).await?.hidden.future {
            return Err(still_hidden());
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        let Evidence { book, findings, .. } = Evidence::load(&mut tx, actor, Some(&[trajectory])).await?;
        for &part in themes {
            if book.current(part).is_ok_and(|theme| findings.shows(theme.id, trajectory) != Some(true)) {
                tx.insert_theme_label(part, author, false, &Passage { trajectory, ..Passage::default() })
                    .await?;
            }
        }
        tx.commit().await
    }

    /// Takes back all the actor's checks of a trajectory.
    pub async fn take_checks_back(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<()> {
        let author = actor.member()?.id;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        for placed in tx.theme_labels(actor.viewer()?, Some(&[trajectory])).await? {
            if !placed.label.shows && placed.label.author_id == Some(author) {
                tx.delete_theme_label(placed.label.id).await?;
            }
        }
        tx.commit().await
    }
}
