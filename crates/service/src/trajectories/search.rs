//! Searching all trajectories, and finding text within one.

use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use quick_cache::sync::Cache;
use stepmark_analysis::search;
use stepmark_model::{
    Error, ErrorKind, Filter, Found, MAX_SEARCH, Result, Role, Snippet, Term, TrajectoryId, phrase,
};

use crate::access::Viewer;
use crate::{Actor, Service, compute};

/// The most trajectories that one search reads in order to confirm a phrase.
const MAX_CANDIDATES: i64 = 5000;
/// Few enough to leave connections for everyone else.
const READ_AT_ONCE: usize = 4;

/// Whether a trajectory, at a revision, holds the phrases of a search, so that paging reads nothing again.
pub(crate) type Confirmed = Cache<(TrajectoryId, i64, blake3::Hash), bool>;

pub(crate) fn new_search_cache() -> Confirmed {
    Cache::new(4 * MAX_CANDIDATES as usize)
}

fn check_length(text: &str) -> Result<()> {
    if text.chars().count() > MAX_SEARCH {
        return Err(Error::invalid(phrase!(
            "A search may have at most {MAX_SEARCH} characters.",
            "搜索内容最多 {MAX_SEARCH} 个字符。"
        )));
    }
    Ok(())
}

/// A trajectory may be deleted between being listed and being read.
fn unless_gone<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.kind == ErrorKind::NotFound { Ok(T::default()) } else { Err(error) })
}

impl Service {
    /// Every match of a filter that searches for a phrase, in the list's order. Nothing if the database
    /// can answer the filter by itself.
    pub(crate) async fn confirmed_matches(
        &self,
        actor: &Actor,
        filter: &Filter,
    ) -> Result<Option<Vec<TrajectoryId>>> {
        let Some(search) = filter.search() else { return Ok(None) };
        check_length(search)?;
        let terms = Term::all_in(search);
        if terms.is_empty() {
            return Err(Error::invalid(phrase!(
                "A search needs a letter or a digit: punctuation is not indexed.",
                "搜索内容须包含文字或数字：标点符号不在索引中。"
            )));
        }
        if terms.iter().all(Term::is_proved_by_index) {
            return Ok(None);
        }
        let ids =
            self.store.read().await?.trajectory_ids(actor.viewer()?, filter, 0, MAX_CANDIDATES + 1).await?;
        if ids.len() as i64 > MAX_CANDIDATES {
            return Err(Error::invalid(phrase!(
                "More than {MAX_CANDIDATES} trajectories hold the words of this phrase. Add a word, or choose a run.",
                "包含该短语中各词的轨迹超过 {MAX_CANDIDATES} 条。请增加关键词，或选择一个运行。"
            )));
        }
        let confirm = |id| async move {
            unless_gone(self.holds_phrases(id, search).await).map(|holds| holds.then_some(id))
        };
        let matches: Vec<Option<TrajectoryId>> =
            stream::iter(ids).map(confirm).buffered(READ_AT_ONCE).try_collect().await?;
        Ok(Some(matches.into_iter().flatten().collect()))
    }

    async fn holds_phrases(&self, id: TrajectoryId, search: &str) -> Result<bool> {
        let revision = self.store.read().await?.trajectory(id).await?.revision;
        let key = (id, revision, blake3::hash(search.as_bytes()));
        if let Some(holds) = self.confirmed.get(&key) {
            return Ok(holds);
        }
        let (record, search) = (self.read_record(Viewer::SYSTEM, id).await?, search.to_owned());
        let holds = compute(move || {
            Ok(Term::all_in(&search)
                .iter()
                .all(|term| term.is_proved_by_index() || search::holds(&record.story, term)))
        })
        .await?;
        self.confirmed.insert(key, holds);
        Ok(holds)
    }

    /// Where the search matches in each of these trajectories, as far as the actor may read them.
    pub async fn snippets(
        &self,
        actor: &Actor,
        ids: Vec<TrajectoryId>,
        search: &str,
    ) -> Result<HashMap<TrajectoryId, Snippet>> {
        actor.require(Role::Reviewer)?;
        check_length(search)?;
        let snippet = |id: TrajectoryId| async move {
            let Some(record) = unless_gone(self.record(actor, id).await.map(Some))? else { return Ok(None) };
            let search = search.to_owned();
            compute(move || Ok(search::snippet(&record.story, &search).map(|snippet| (id, snippet)))).await
        };
        let all: Vec<Option<(TrajectoryId, Snippet)>> =
            stream::iter(ids).map(snippet).buffered(READ_AT_ONCE).try_collect().await?;
        Ok(all.into_iter().flatten().collect())
    }

    /// The spans of one trajectory that hold `text`, in reading order, with plumbing last.
    pub async fn find(&self, actor: &Actor, id: TrajectoryId, text: String) -> Result<Vec<Found>> {
        let record = self.record(actor, id).await?;
        check_length(&text)?;
        compute(move || search::find(&record.story, &text).map_err(Error::internal)).await
    }
}
