//! The notes of a run or a filter, and which are alike.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use stepmark_analysis::similar::{ALIKE, Texts};
use stepmark_analysis::themes::step_text;
use stepmark_model::{Filter, Listed, Note, Result, Theme, ThemeId, ThemeLabel, TrajectoryId, opening};

use super::Evidence;
use super::examples::EXCERPT;
use crate::{Actor, PAGE_SIZE, Service, compute, page_count};

/// Which of a filter's notes to list.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NoteView {
    /// Only those under no theme.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfiled: bool,
    /// Only those like the notes on this trajectory's `like_span`, the nearest first.
    pub like: Option<TrajectoryId>,
    pub like_span: Option<String>,
    /// Only those like this theme's, and not under it.
    pub like_theme: Option<ThemeId>,
}

pub struct ListedNote {
    pub note: Note,
    pub trajectory: Listed,
    pub step: Option<u32>,
    pub step_text: String,
    /// The themes that its step is under, each with the labels that say so.
    pub filed: Vec<(Theme, Vec<ThemeLabel>)>,
    /// If it is under none, the one whose words are nearest.
    pub suggestion: Option<Theme>,
}

pub struct NotePage {
    pub notes: Vec<ListedNote>,
    /// In this view.
    pub total: usize,
    /// Of all the filter's notes.
    pub all: usize,
    pub unfiled: usize,
    pub page: i64,
    pub pages: i64,
    /// Those in use, each with how many of the filter's trajectories show it.
    pub themes: Vec<(Theme, usize)>,
    /// Whether a queue or round may be keeping other people's notes from the actor.
    pub may_hide_some: bool,
}

/// What people have said of a trajectory, for its row in the list.
#[derive(Default)]
pub struct RowRemarks {
    pub themes: Vec<(ThemeId, String)>,
    /// Several, if people differ.
    pub first_wrong_steps: Vec<usize>,
    /// The oldest first.
    pub notes: Vec<Note>,
}

/// For each note, the labels that put its step under each theme. One about a whole trajectory goes wherever that does.
fn filings(notes: &[Note], evidence: &Evidence) -> Vec<BTreeMap<ThemeId, Vec<ThemeLabel>>> {
    let mut by_trajectory: HashMap<TrajectoryId, Vec<&ThemeLabel>> = HashMap::new();
    for label in evidence.labels.iter().filter(|label| label.shows) {
        by_trajectory.entry(label.trajectory).or_default().push(label);
    }
    let of_note = |note: &Note| {
        let mut filed: BTreeMap<ThemeId, Vec<ThemeLabel>> = BTreeMap::new();
        for &label in by_trajectory.get(&note.trajectory).into_iter().flatten() {
            let is_about_it = note.span == label.span
                || note.span.is_empty()
                || label.span.is_empty() && note.is_first_wrong;
            if let Some(theme) =
                evidence.book.current(label.theme).ok().filter(|theme| is_about_it && !theme.is_archived)
            {
                filed.entry(theme.id).or_default().push(label.clone());
            }
        }
        filed
    };
    notes.iter().map(of_note).collect()
}

/// Every note and every theme, by its words.
struct Likeness {
    texts: Texts,
    /// By theme, the places of its own words and of its notes.
    themes: BTreeMap<ThemeId, Vec<usize>>,
}

impl Likeness {
    async fn new(
        notes: &[Note],
        filed: &[BTreeMap<ThemeId, Vec<ThemeLabel>>],
        evidence: &Evidence,
    ) -> Result<Likeness> {
        let words_of =
            |note: &Note| note.quotes.iter().fold(note.text.clone(), |text, quote| text + "\n" + &quote.text);
        let mut texts = Vec::from_iter(notes.iter().map(words_of));
        let mut themes: BTreeMap<ThemeId, Vec<usize>> = BTreeMap::new();
        for theme in evidence.book.in_use() {
            themes.entry(theme.id).or_default().push(texts.len());
            texts.push(format!("{}\n{}", theme.text.name, theme.text.description));
        }
        for (place, own) in filed.iter().enumerate() {
            own.keys().for_each(|theme| themes.entry(*theme).or_default().push(place));
        }
        compute(move || Ok(Likeness { texts: Texts::new(texts), themes })).await
    }

    fn nearest_theme(&self, note: usize) -> Option<ThemeId> {
        let each = self
            .themes
            .iter()
            .map(|(theme, places)| (self.texts.nearest(note, places.iter().copied()), *theme));
        each.filter(|(likeness, _)| *likeness > ALIKE)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, theme)| theme)
    }

    /// Those of the `notes` that are like any of the `models`, the nearest first.
    fn ranked(&self, notes: Vec<usize>, models: &[usize]) -> Vec<usize> {
        let each = notes.into_iter().map(|note| (self.texts.nearest(note, models.iter().copied()), note));
        let mut alike =
            Vec::from_iter(each.filter(|(likeness, note)| *likeness > ALIKE || models.contains(note)));
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike.into_iter().map(|(_, note)| note).collect()
    }
}

impl Service {
    /// In the order of the filter's trajectories.
    pub async fn notes(&self, actor: &Actor, filter: &Filter, view: &NoteView) -> Result<NotePage> {
        let viewer = actor.viewer()?;
        let order: HashMap<TrajectoryId, usize> =
            self.matching_ids(actor, filter).await?.into_iter().zip(0..).collect();
        let mut conn = self.store.read().await?;
        // All of them, since a theme's notes in other runs say what belongs under it.
        let notes = conn.visible_notes(viewer, None).await?;
        let evidence = Evidence::load(&mut conn, actor, None).await?;
        let may_hide_some = !conn.blind_to(viewer).await?.is_empty();
        drop(conn);
        let filed = filings(&notes, &evidence);
        let likeness = Likeness::new(&notes, &filed, &evidence).await?;

        let mut shown =
            Vec::from_iter((0..notes.len()).filter(|&place| order.contains_key(&notes[place].trajectory)));
        shown.sort_by_key(|&place| order[&notes[place].trajectory]);
        let (all, unfiled) = (shown.len(), shown.iter().filter(|&&place| filed[place].is_empty()).count());
        shown.retain(|&place| !view.unfiled || filed[place].is_empty());
        if let Some(trajectory) = view.like {
            let span = view.like_span.as_deref().unwrap_or_default();
            let is_model =
                |place: &usize| notes[*place].trajectory == trajectory && notes[*place].span == span;
            shown = likeness.ranked(shown, &Vec::from_iter((0..notes.len()).filter(is_model)));
        } else if let Some(theme) = view.like_theme {
            let theme = evidence.book.current(theme)?.id;
            shown.retain(|&place| !filed[place].contains_key(&theme));
            shown = likeness.ranked(shown, likeness.themes.get(&theme).map_or(&[], Vec::as_slice));
        }

        let pages = page_count(shown.len() as i64);
        let page = i64::from(filter.page.unwrap_or(1)).clamp(1, pages);
        let on_page = shown.chunks(PAGE_SIZE as usize).nth(page as usize - 1).unwrap_or_default();
        let ids = Vec::from_iter(on_page.iter().map(|&place| notes[place].trajectory));
        let rows = self.store.read().await?.listed(viewer, &ids).await?;
        self.note_outcomes(viewer, &rows).await?;
        let theme = |id| evidence.book.current(id).ok().cloned();
        let mut listed = Vec::new();
        for places in on_page.chunk_by(|&a, &b| notes[a].trajectory == notes[b].trajectory) {
            let id = notes[places[0]].trajectory;
            let record = self.record_if_there(actor, id).await?;
            let Some((record, row)) = record.zip(rows.iter().find(|row| row.id == id)) else { continue };
            for &place in places {
                let (step, text) = step_text(&record.story, &notes[place].span)
                    .unwrap_or((None, row.summary.task_text.clone()));
                listed.push(ListedNote {
                    note: notes[place].clone(),
                    trajectory: row.clone(),
                    step,
                    step_text: opening(&text, EXCERPT),
                    filed: filed[place]
                        .iter()
                        .filter_map(|(id, labels)| Some((theme(*id)?, labels.clone())))
                        .collect(),
                    suggestion: if filed[place].is_empty() {
                        likeness.nearest_theme(place).and_then(theme)
                    } else {
                        None
                    },
                });
            }
        }
        let counted = |theme: &Theme| {
            (theme.clone(), evidence.findings.showing(theme.id).filter(|id| order.contains_key(id)).count())
        };
        let themes = evidence.book.in_use().map(counted).collect();
        Ok(NotePage { notes: listed, total: shown.len(), all, unfiled, page, pages, themes, may_hide_some })
    }

    /// Of up to a page of trajectories.
    pub async fn row_remarks(
        &self,
        actor: &Actor,
        ids: &[TrajectoryId],
    ) -> Result<HashMap<TrajectoryId, RowRemarks>> {
        let viewer = actor.viewer()?;
        let mut conn = self.store.read().await?;
        let (evidence, notes) = (
            Evidence::load(&mut conn, actor, Some(ids)).await?,
            conn.visible_notes(viewer, Some(ids)).await?,
        );
        let has_first_wrong = notes.iter().any(|note| note.is_first_wrong);
        let steps = if has_first_wrong { conn.step_ids(viewer, ids).await? } else { HashMap::new() };
        let of_row = |&id: &TrajectoryId| {
            let own = Vec::from_iter(notes.iter().filter(|note| note.trajectory == id));
            let number = |note: &&Note| Some(steps.get(&id)?.iter().position(|step| *step == note.span)? + 1);
            let mut first_wrong_steps =
                Vec::from_iter(own.iter().filter(|note| note.is_first_wrong).filter_map(number));
            first_wrong_steps.sort_unstable();
            first_wrong_steps.dedup();
            let themes = evidence.shown_in(id).map(|theme| (theme.id, theme.text.name.clone())).collect();
            let notes = own.into_iter().filter(|note| !note.text.is_empty()).cloned().collect();
            (id, RowRemarks { themes, first_wrong_steps, notes })
        };
        Ok(ids.iter().map(of_row).collect())
    }
}
