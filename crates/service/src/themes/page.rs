//! The list of themes, and all about one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use stepmark_analysis::similar::shared_pattern;
use stepmark_analysis::themes::ThemeCount;
use stepmark_model::{
    Error, ErrorKind, Filter, Result, RubricVersion, RunId, Theme, ThemeId, ThemeState, ThemeText, ThingKind,
};
use utoipa::ToSchema;

use super::examples::steps_under;
use super::uses::asked_in;
use super::{Evidence, Example, ExampleText, ThemeBook};
use crate::{Actor, PAGE_SIZE, Service, page_count};

/// How many of the latest runs a theme's page follows it through.
const RUNS: usize = 12;

/// These keys are the API's JSON.
#[derive(Clone, Serialize, ToSchema)]
pub struct ListedTheme {
    #[schema(value_type = i64)]
    pub id: ThemeId,
    #[serde(flatten)]
    pub text: ThemeText,
    pub owner_name: Option<String>,
    pub state: ThemeState,
    pub is_archived: bool,
    /// Those that show it, in any run. This is no rate.
    pub trajectories: usize,
}

pub struct ThemeDetail {
    pub listed: ListedTheme,
    pub former_name: Option<String>,
    /// The themes that were merged into it, and those from which it has examples by a split.
    pub merged: Vec<Theme>,
    pub split_from: Vec<Theme>,
    /// The run in which it was marked as fixed, if that may be named.
    pub fixed_in: Option<String>,
    /// The newest version of the rubric that asks about it, if one does.
    pub asked_in: Option<RubricVersion>,
    /// The oldest first.
    pub runs: Vec<(String, ThemeCount)>,
    /// One page of them.
    pub examples: Vec<Example>,
    pub pages: i64,
    /// A regular expression to start a screening rule from.
    pub pattern: String,
    pub may_hide_some: bool,
}

impl Service {
    pub(crate) async fn list_themes(&self, evidence: &Evidence) -> Result<Vec<ListedTheme>> {
        let users = self.store.read().await?.users().await?;
        let listed = |theme: &Theme| ListedTheme {
            id: theme.id,
            text: theme.text.clone(),
            owner_name: users
                .iter()
                .find(|user| Some(user.id) == theme.text.owner)
                .map(|user| user.name.clone()),
            state: evidence.state(theme),
            is_archived: theme.is_archived,
            trajectories: evidence.findings.showing(theme.id).count(),
        };
        Ok(evidence.book.visible().map(listed).collect())
    }

    /// Archived ones too. Those that are back come first, then the open ones, the most common first.
    pub async fn themes(&self, actor: &Actor) -> Result<Vec<ListedTheme>> {
        let evidence = Evidence::load(&mut self.store.read().await?, actor, None).await?;
        let mut themes = self.list_themes(&evidence).await?;
        themes.sort_by_key(|theme| {
            (theme.state != ThemeState::Back, theme.state, Reverse(theme.trajectories), theme.id)
        });
        Ok(themes)
    }

    /// Of those in use.
    pub async fn theme_names(&self, actor: &Actor) -> Result<Vec<(ThemeId, String)>> {
        let book = ThemeBook::load(&mut self.store.read().await?, actor).await?;
        Ok(book.in_use().map(|theme| (theme.id, theme.text.name.clone())).collect())
    }

    /// The runs that were checked for it, and those of its suites that were not.
    async fn runs_to_follow(&self, evidence: &Evidence, theme: ThemeId) -> Result<Vec<(RunId, String)>> {
        let mut conn = self.store.read().await?;
        let mut ids: HashSet<RunId> = evidence
            .labels_of(theme)
            .filter_map(|label| evidence.runs.get(&label.trajectory).copied())
            .collect();
        // What came before the first check would only be rows of "not checked".
        let first = ids.iter().min().copied();
        for suite in evidence.book.suites_of(theme) {
            ids.extend(conn.runs_in_suite(suite).await?.into_iter().filter(|run| Some(*run) > first));
        }
        let archived = conn.archived_keys(ThingKind::Run).await?;
        let runs = conn
            .runs()
            .await?
            .into_iter()
            .filter(|run| ids.contains(&run.id) && !archived.contains(&run.id.to_string()));
        Ok(runs.map(|run| (run.id, run.name)).collect())
    }

    /// If it was merged into another, that one. `page` is of its examples, from 1.
    pub async fn theme(&self, actor: &Actor, id: ThemeId, page: u32) -> Result<ThemeDetail> {
        let evidence = Evidence::load(&mut self.store.read().await?, actor, None).await?;
        let (book, theme) = (&evidence.book, evidence.book.current(id)?);
        let (mut runs, mut fixed_in) = (Vec::new(), None);
        for (run, name) in self.runs_to_follow(&evidence, theme.id).await?.into_iter().rev() {
            if runs.len() >= RUNS && Some(run) != theme.fixed_in {
                continue;
            }
            match self.run_reading(actor, &Filter::of_run(&name)).await {
                // It is hidden from the actor.
                Err(error) if error.kind == ErrorKind::NotFound => continue,
                reading => runs.insert(0, (name.clone(), evidence.count(theme, &reading?.1))),
            }
            fixed_in = fixed_in.or((Some(run) == theme.fixed_in).then_some(name));
        }
        let steps = steps_under(&evidence, theme.id);
        let on_page =
            steps.chunks(PAGE_SIZE as usize).nth(page.saturating_sub(1) as usize).unwrap_or_default();
        let examples = self.examples(actor, &evidence, on_page, ExampleText::AsStored).await?;
        let listed = self.list_themes(&evidence).await?.into_iter().find(|listed| listed.id == theme.id);
        let split_from = BTreeMap::from_iter(evidence.moved_to(theme.id).map(|(_, from, _)| (from.id, from)));
        let mut conn = self.store.read().await?;
        Ok(ThemeDetail {
            listed: listed.ok_or_else(Error::not_found)?,
            former_name: theme.former_name.clone(),
            merged: book
                .catalogue
                .all()
                .iter()
                .filter(|part| part.merged_into == Some(theme.id) && !book.is_out_of_reach(part.id))
                .cloned()
                .collect(),
            split_from: split_from.into_values().cloned().collect(),
            fixed_in,
            asked_in: asked_in(&mut conn, theme).await?,
            runs,
            pattern: shared_pattern(&Vec::from_iter(examples.iter().map(|example| example.text.clone()))),
            examples,
            pages: page_count(steps.len() as i64),
            may_hide_some: !conn.blind_to(actor.viewer()?).await?.is_empty(),
        })
    }
}
