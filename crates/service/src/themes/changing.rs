//! What leads do to a theme. Each change can be undone by another.

use std::collections::BTreeSet;

use stepmark_analysis::themes::{Catalogue, count_theme};
use stepmark_model::{
    Edit, Error, Filter, MAX_NOTE, Phrase, Result, Role, RunId, Theme, ThemeChoice, ThemeId, ThemeLabel,
    ThemeLabelId, ThemeSplit, ThemeState, ThemeText, ThingKind, phrase,
};
use stepmark_store::{Conn, Lock, Tx, now};

use super::filing::chosen_theme;
use super::{Evidence, ThemeBook};
use crate::input::clean_name;
use crate::{Actor, Service};

pub enum ThemeChange {
    Rename(Edit<String>),
    MergeInto(ThemeId),
    /// Undoes the merge of that theme into this one.
    Unmerge(ThemeId),
    /// Moves these examples to the theme of that name, which is made if it is new.
    Split {
        examples: Vec<ThemeLabelId>,
        name: String,
    },
    /// Moves back the examples that a split took from that theme to this one.
    Unsplit(ThemeId),
    /// In the run of this name.
    MarkFixed(String),
    Reopen,
}

fn require_free_name(catalogue: &Catalogue, theme: ThemeId, name: &str) -> Result<()> {
    if catalogue.named(name).is_some_and(|other| other.id != theme) {
        let message = phrase!(
            "Another theme is named “{name}”, in use or archived. Merge them, or rename one.",
            "已有名为“{name}”的失败模式（在用或已归档）。请合并二者，或给其中之一改名。"
        );
        return Err(Error::invalid(message).in_field("name"));
    }
    Ok(())
}

async fn save_text(tx: &mut Tx, theme: &Theme, text: ThemeText) -> Result<()> {
    let mut former_name = theme.former_name.clone();
    if text.name != theme.text.name {
        require_free_name(&Catalogue::new(tx.themes().await?), theme.id, &text.name)?;
        // Going back to the former name is the undo, and leaves nothing to undo.
        former_name = (former_name.as_ref() != Some(&text.name)).then(|| theme.text.name.clone());
    }
    tx.update_theme(&Theme { text, former_name, ..theme.clone() }).await
}

/// The caller holds the lock on themes.
pub(crate) async fn rename_theme(tx: &mut Tx, theme: &Theme, name: &str) -> Result<()> {
    save_text(tx, theme, ThemeText { name: name.to_owned(), ..theme.text.clone() }).await
}

/// Why it cannot be deleted, if it cannot.
pub(crate) async fn what_holds_theme(conn: &mut Conn, theme: &Theme) -> Result<Option<Phrase>> {
    let parts = Catalogue::new(conn.themes().await?).parts(theme.id);
    let is_held = parts.len() > 1 || theme.criterion.is_some() || conn.count_theme_labels(&parts).await? > 0;
    Ok(is_held.then(|| {
        phrase!(
            "Labels, a criterion or a merged theme rest on it, so it can only be archived.",
            "已有标注、评分项或并入的失败模式依赖于它，因此只能归档。"
        )
    }))
}

fn merged_meanwhile(into: &Theme) -> Error {
    Error::conflict(phrase!(
        "This theme was merged into “{name}” after you opened it, so nothing was changed.",
        "你打开之后，此失败模式已并入“{name}”，因此未做更改。",
        name = &into.text.name
    ))
}

async fn split(
    tx: &mut Tx,
    actor: &Actor,
    theme: &Theme,
    examples: &[ThemeLabelId],
    name: &str,
) -> Result<ThemeId> {
    let evidence = Evidence::load(tx, actor, None).await?;
    let existing = evidence.book.catalogue.named(name).map(|other| other.id);
    let own = evidence.labels_of(theme.id).filter(|label| label.shows && label.author_id.is_some());
    let moved = Vec::from_iter(own.filter(|label| examples.contains(&label.id)));
    if examples.is_empty() || moved.is_empty() && existing.is_none() {
        return Err(Error::invalid(phrase!("Tick the examples to move.", "请勾选要移出的示例。")));
    }
    let runs = tx.runs_of(&Vec::from_iter(moved.iter().map(|label| label.trajectory))).await?;
    let part = chosen_theme(tx, actor, &ThemeChoice::Name(name.to_owned()), &runs).await?;
    if existing.is_none() {
        let made = Catalogue::new(tx.themes().await?).get(part).cloned().ok_or_else(Error::not_found)?;
        tx.update_theme(&Theme { is_split_off: true, ..made }).await?;
        tx.pass_checks_on(&evidence.book.catalogue.parts(theme.id), part).await?;
    }
    for label in moved {
        let splits = [&label.splits[..], &[ThemeSplit { from: label.theme, at: now() }]].concat();
        tx.move_theme_label(label.id, part, &splits).await?;
    }
    Ok(part)
}

/// A theme that the split made goes too, unless someone has worked on it since.
async fn unsplit(tx: &mut Tx, actor: &Actor, part: &Theme, whole: ThemeId) -> Result<()> {
    let evidence = Evidence::load(tx, actor, None).await?;
    let mut split_at = i64::MAX;
    for (label, _, place) in evidence.moved_to(part.id).filter(|(_, from, _)| from.id == whole) {
        let ThemeSplit { from, at } = label.splits[place];
        tx.move_theme_label(label.id, from, &label.splits[..place]).await?;
        // These were of the theme without this example, and do not dispute it.
        let is_outdated = |check: &&ThemeLabel| {
            !check.shows
                && check.trajectory == label.trajectory
                && check.author_id.is_some()
                && check.created_at > at
        };
        for check in evidence.labels_of(whole).filter(is_outdated) {
            tx.delete_theme_label(check.id).await?;
        }
        split_at = split_at.min(at);
    }
    let is_used = evidence.book.catalogue.parts(part.id).len() > 1
        || evidence.labels_of(part.id).any(|label| label.created_at > split_at)
        || tx.themes_with_examples().await?.contains(&part.id);
    if part.is_split_off && part.is_untouched() && split_at < i64::MAX && !is_used {
        tx.delete_theme(part.id).await?;
    }
    Ok(())
}

impl Service {
    pub async fn edit_theme(
        &self,
        actor: &Actor,
        id: ThemeId,
        edit: impl Into<Edit<ThemeText>>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut edit = edit.into();
        edit.wanted.name = clean_name(&edit.wanted.name).map_err(|error| error.in_field("name"))?.to_owned();
        for text in [&mut edit.wanted.description, &mut edit.wanted.suggested_fix] {
            *text = text.trim().replace("\r\n", "\n");
            if text.chars().count() > MAX_NOTE {
                return Err(Error::invalid(phrase!(
                    "A description or a fix holds at most {MAX_NOTE} characters.",
                    "描述或修复建议最多 {MAX_NOTE} 个字符。"
                )));
            }
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        let theme = ThemeBook::load(&mut tx, actor).await?.current(id)?.clone();
        if theme.id != id {
            return Err(merged_meanwhile(&theme));
        }
        let text = edit.onto(&theme.text)?;
        if let Some(owner) = text.owner {
            tx.user(owner).await?;
        }
        tx.audit(actor.name(), "edit_theme", &text.name).await?;
        save_text(&mut tx, &theme, text).await?;
        tx.commit().await
    }

    /// Fixed is a claim, so the run must have a draw that was checked for the theme, and no example of it then or since.
    async fn run_without(&self, actor: &Actor, id: ThemeId, run: &str) -> Result<RunId> {
        let (run_id, reading) = self.run_reading(actor, &Filter::of_run(run)).await?;
        let evidence = Evidence::load(&mut self.store.read().await?, actor, None).await?;
        let theme = Theme { fixed_in: Some(run_id), ..evidence.book.current(id)?.clone() };
        let count = count_theme(&theme, evidence.state(&theme), &evidence.findings, &reading);
        if count.state == ThemeState::Back {
            return Err(Error::invalid(phrase!(
                "It has an example in “{run}” or a later run, so it is not fixed there.",
                "“{run}”或其后的运行中仍有它的示例，因此不能算作已修复。"
            )));
        }
        if !count.share.is_some_and(|share| share.can_show_fix()) {
            return Err(Error::invalid(phrase!(
                "Unchecked is unknown, not fixed. Draw at least ten from “{run}” at random, review all of them, and check each for this theme.",
                "未检查只代表未知，不代表已修复。请先从“{run}”随机抽取至少十条并全部评审，再逐条检查此失败模式。"
            )));
        }
        Ok(run_id)
    }

    /// Doing it twice changes nothing. Returns the theme whose page shows the change, and how to undo it.
    pub async fn change_theme(&self, actor: &Actor, id: ThemeId, change: ThemeChange) -> Result<ThemeId> {
        actor.require(Role::Lead)?;
        let fixed_in = match &change {
            ThemeChange::MarkFixed(run) => Some(self.run_without(actor, id, run).await?),
            _ => None,
        };
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        let book = ThemeBook::load(&mut tx, actor).await?;
        // The first undo may have deleted it.
        if let (ThemeChange::Unsplit(whole), None) = (&change, book.catalogue.get(id)) {
            return Ok(book.current(*whole)?.id);
        }
        let theme = book.current(id)?;
        let (mut detail, mut shown) = (theme.text.name.clone(), theme.id);
        let action = match change {
            ThemeChange::MergeInto(other) if theme.id != id && book.current(other)?.id == theme.id => {
                return Ok(theme.id);
            }
            _ if theme.id != id => return Err(merged_meanwhile(theme)),
            ThemeChange::MergeInto(other) => {
                shown =
                    chosen_theme(&mut tx, actor, &ThemeChoice::Id(book.current(other)?.id), &BTreeSet::new())
                        .await?;
                if shown == id {
                    return Err(Error::invalid(phrase!(
                        "These are one theme already.",
                        "二者已是同一个失败模式。"
                    )));
                }
                tx.update_theme(&Theme { merged_into: Some(shown), ..theme.clone() }).await?;
                tx.unarchive(ThingKind::Theme, &id.to_string()).await?;
                detail += &format!(" into {}", book.current(other)?.text.name);
                "merge_theme"
            }
            ThemeChange::Unmerge(part) => {
                let Some(part) = book
                    .catalogue
                    .get(part)
                    .filter(|part| part.merged_into == Some(id) && !book.is_out_of_reach(part.id))
                else {
                    return Ok(id);
                };
                require_free_name(&book.catalogue, part.id, &part.text.name)?;
                tx.update_theme(&Theme { merged_into: None, ..part.clone() }).await?;
                detail = format!("{} from {detail}", part.text.name);
                "unmerge_theme"
            }
            ThemeChange::Split { examples, name } => {
                shown = split(&mut tx, actor, theme, &examples, &name).await?;
                detail = format!("{} from {detail}", name.trim());
                "split_theme"
            }
            ThemeChange::Unsplit(whole) => {
                let whole = book.current(whole)?;
                unsplit(&mut tx, actor, theme, whole.id).await?;
                (detail, shown) = (format!("{detail} back to {}", whole.text.name), whole.id);
                "unsplit_theme"
            }
            ThemeChange::Rename(edit) => {
                rename_theme(&mut tx, theme, clean_name(&edit.onto(&theme.text.name)?)?).await?;
                "rename_theme"
            }
            ThemeChange::MarkFixed(_) | ThemeChange::Reopen => {
                tx.update_theme(&Theme { fixed_in, ..theme.clone() }).await?;
                if fixed_in.is_some() { "fix_theme" } else { "reopen_theme" }
            }
        };
        tx.audit(actor.name(), action, &detail).await?;
        tx.commit().await.map(|()| shown)
    }
}
