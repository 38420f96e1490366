//! The columns and rows of the exports of notes, comments and themes. Programs rely on these names and their order.

use std::collections::HashMap;

use stepmark_analysis::themes::step_text;
use stepmark_model::{Keyed, Listed, NoteKind, Result, ThemeId, ThemeLabel, TrajectoryId, step_path};

use super::rows::timestamp;
use crate::imports::Redactor;
use crate::themes::Evidence;
use crate::{Actor, Export, ExportKind, ListedTheme, Service};

pub const NOTE_COLUMNS: &[&str] = &[
    "run",
    "task",
    "trial",
    "trajectory",
    "step",
    "span_id",
    "step_text",
    "link",
    "author",
    "time",
    "note",
    "evidence",
    "kind",
    "first_wrong",
];

pub const THEME_COLUMNS: &[&str] = &[
    "run",
    "task",
    "trial",
    "trajectory",
    "step",
    "span_id",
    "step_text",
    "link",
    "author",
    "time",
    "evidence",
    "shows",
    "theme",
    "theme_id",
    "description",
    "state",
    "severity",
    "owner",
    "suggested_fix",
    "archived",
];

/// The themes as they stood when the export began.
pub struct ThemeRows {
    themes: HashMap<ThemeId, ListedTheme>,
    /// Each under its standing theme.
    labels: HashMap<TrajectoryId, Vec<ThemeLabel>>,
}

/// The part of a row that is not about its place.
struct Remark {
    span: String,
    author: String,
    at: i64,
    /// These may quote the trajectory, and come first.
    texts: Vec<String>,
    cells: Vec<String>,
}

impl ThemeRows {
    pub async fn load(service: &Service, actor: &Actor, redactor: &Redactor) -> Result<ThemeRows> {
        let evidence = Evidence::load(&mut service.store.read().await?, actor, None).await?;
        let (redacted, mut themes) =
            (service.redacted_themes(actor, redactor, &evidence).await?, HashMap::new());
        for mut theme in service.list_themes(&evidence).await? {
            for text in [&mut theme.text.name, &mut theme.text.description, &mut theme.text.suggested_fix] {
                *text = redacted.apply(std::mem::take(text));
            }
            themes.insert(theme.id, theme);
        }
        let Evidence { book, labels: all, findings, .. } = evidence;
        let mut labels: HashMap<TrajectoryId, Vec<ThemeLabel>> = HashMap::new();
        for label in all {
            // A check counts only if it covers the whole theme, and no example outweighs it.
            let Ok(theme) = book.current(label.theme) else { continue };
            if findings.shows(theme.id, label.trajectory) == Some(label.shows)
                && (label.shows || label.theme == theme.id)
            {
                labels.entry(label.trajectory).or_default().push(ThemeLabel { theme: theme.id, ..label });
            }
        }
        Ok(ThemeRows { themes, labels })
    }

    fn remarks(&self, trajectory: TrajectoryId) -> Vec<Remark> {
        let remark = |label: &ThemeLabel| {
            let ListedTheme { id, text, owner_name, state, is_archived, .. } =
                self.themes.get(&label.theme)?;
            let cells = vec![
                label.shows.to_string(),
                text.name.clone(),
                id.to_string(),
                text.description.clone(),
                state.key().to_owned(),
                text.severity.map(Keyed::key).unwrap_or_default().to_owned(),
                owner_name.clone().unwrap_or_default(),
                text.suggested_fix.clone(),
                is_archived.to_string(),
            ];
            let ThemeLabel { span, author, created_at, quote, .. } = label.clone();
            Some(Remark { span, author, at: created_at, texts: vec![quote], cells })
        };
        self.labels.get(&trajectory).into_iter().flatten().filter_map(remark).collect()
    }
}

impl Export {
    pub(super) async fn remark_rows(&self, ids: &[TrajectoryId]) -> Result<Vec<Vec<String>>> {
        let mut conn = self.service.store.read().await?;
        let listed = conn.listed(self.viewer, ids).await?;
        let mut notes = if self.themes.is_some() {
            Vec::new()
        } else {
            conn.visible_notes(self.viewer, Some(ids)).await?
        };
        drop(conn);
        notes.retain(|note| (note.kind == NoteKind::Comment) == (self.kind == ExportKind::Comments));
        let mut rows = Vec::new();
        for row in &listed {
            let mut remarks = self.themes.as_ref().map_or(Vec::new(), |themes| themes.remarks(row.id));
            remarks.extend(notes.iter().filter(|note| note.trajectory == row.id).map(|note| Remark {
                span: note.span.clone(),
                author: note.author.clone(),
                at: note.written_at,
                texts: vec![
                    note.text.clone(),
                    Vec::from_iter(note.quotes.iter().map(|quote| quote.text.as_str())).join("\n"),
                ],
                cells: vec![note.kind.key().to_owned(), note.is_first_wrong.to_string()],
            }));
            if !remarks.is_empty() {
                rows.extend(self.rows_of(row, remarks).await?);
            }
        }
        Ok(rows)
    }

    async fn rows_of(&self, listed: &Listed, remarks: Vec<Remark>) -> Result<Vec<Vec<String>>> {
        let story = self.service.read_record(self.viewer, listed.id).await?.story;
        let steps =
            Vec::from_iter(remarks.iter().map(|remark| step_text(&story, &remark.span).unwrap_or_default()));
        let texts = remarks
            .iter()
            .zip(&steps)
            .flat_map(|(remark, (_, text))| [text].into_iter().chain(&remark.texts));
        let mut texts =
            self.service.redact_about(&self.redactor, &story, texts.cloned().collect()).await?.into_iter();
        let row = |(remark, (step, _)): (Remark, &(Option<u32>, String))| {
            let mut row = vec![
                listed.run.clone(),
                listed.task.clone().unwrap_or_default(),
                listed.trial.map(|trial| trial.to_string()).unwrap_or_default(),
                listed.id.to_string(),
                step.map(|step| step.to_string()).unwrap_or_default(),
                remark.span.clone(),
                texts.next().unwrap_or_default(),
                // A span's id may hold what redaction takes out.
                format!(
                    "{}{}",
                    self.context.site,
                    step_path(listed.id, if self.redactor.is_on() { "" } else { &remark.span })
                ),
                remark.author,
                timestamp(remark.at),
            ];
            row.extend(texts.by_ref().take(remark.texts.len()).chain(remark.cells));
            row
        };
        Ok(remarks.into_iter().zip(&steps).map(row).collect())
    }
}
