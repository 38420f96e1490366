//! Searching all trajectories, and finding text within one.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use quick_cache::sync::Cache;
use stepmark_analysis::search;
use stepmark_model::{
    Error, ErrorKind, Filter, Found, MAX_SEARCH, Result, Role, Snippet, Term, TrajectoryId, phrase,
};
use stepmark_store::noted_with;

use crate::access::Viewer;
use crate::{Actor, Service, compute};

/// The most trajectories that one search reads in order to confirm a phrase.
const MAX_CANDIDATES: usize = 5000;
/// Few enough to leave connections for everyone else.
const READ_AT_ONCE: usize = 4;

/// Which phrases of a search a trajectory holds at a revision, so that paging reads nothing again.
pub(crate) type Confirmed = Cache<(TrajectoryId, i64, blake3::Hash), Vec<bool>>;

pub(crate) fn new_search_cache() -> Confirmed {
    Cache::new(4 * MAX_CANDIDATES)
}

/// A term that the index alone cannot settle.
struct Unproved {
    /// Among the search's terms.
    place: usize,
    is_excluded: bool,
    /// The trajectories whose notes hold it, and those whose record holds its words.
    noted: HashSet<TrajectoryId>,
    indexed: HashSet<TrajectoryId>,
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
        let viewer = actor.viewer()?;
        let mut conn = self.store.read().await?;
        let mut ids = conn.trajectory_ids(viewer, filter, 0, i64::MAX).await?;
        let notes = conn.visible_notes(viewer, None).await?;
        let mut phrases = Vec::new();
        for (place, term) in terms.iter().enumerate().filter(|(_, term)| !term.is_proved_by_index()) {
            let (noted, indexed) =
                (noted_with(term, &notes).into_iter().collect(), conn.indexed_under(term).await?);
            phrases.push(Unproved { place, is_excluded: term.is_excluded, noted, indexed });
        }
        drop(conn);
        let needs_reading = |id: &TrajectoryId| {
            phrases.iter().any(|each| each.indexed.contains(id) && !each.noted.contains(id))
        };
        let to_read = Vec::from_iter(ids.iter().copied().filter(needs_reading));
        if to_read.len() > MAX_CANDIDATES {
            return Err(Error::invalid(phrase!(
                "More than {MAX_CANDIDATES} trajectories hold the words of this phrase. Add a word, or choose a run.",
                "包含该短语中各词的轨迹超过 {MAX_CANDIDATES} 条。请增加关键词，或选择一个运行。"
            )));
        }
        let read = |id| async move { unless_gone(self.terms_held(id, search).await).map(|held| (id, held)) };
        let held: HashMap<TrajectoryId, Vec<bool>> =
            stream::iter(to_read).map(read).buffered(READ_AT_ONCE).try_collect().await?;
        ids.retain(|id| {
            let in_record =
                |phrase: &Unproved| held.get(id).is_some_and(|held| held.get(phrase.place) == Some(&true));
            phrases
                .iter()
                .all(|phrase| (phrase.noted.contains(id) || in_record(phrase)) != phrase.is_excluded)
        });
        Ok(Some(ids))
    }

    /// For each term of the search that the index cannot prove, whether the record holds it.
    async fn terms_held(&self, id: TrajectoryId, search: &str) -> Result<Vec<bool>> {
        let revision = self.store.read().await?.trajectory(id).await?.revision;
        let key = (id, revision, blake3::hash(search.as_bytes()));
        if let Some(held) = self.confirmed.get(&key) {
            return Ok(held);
        }
        let (record, search) = (self.read_record(Viewer::SYSTEM, id).await?, search.to_owned());
        let held: Vec<bool> = compute(move || {
            let terms = Term::all_in(&search);
            Ok(terms
                .iter()
                .map(|term| !term.is_proved_by_index() && search::holds(&record.story, term))
                .collect())
        })
        .await?;
        self.confirmed.insert(key, held.clone());
        Ok(held)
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
        let notes = &self.store.read().await?.visible_notes(actor.viewer()?, Some(&ids)).await?;
        let snippet = |id: TrajectoryId| async move {
            let Some(record) = unless_gone(self.record(actor, id).await.map(Some))? else { return Ok(None) };
            let (search, notes) = (
                search.to_owned(),
                Vec::from_iter(notes.iter().filter(|note| note.trajectory == id).cloned()),
            );
            compute(move || Ok(search::snippet(&record.story, &notes, &search).map(|snippet| (id, snippet))))
                .await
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
