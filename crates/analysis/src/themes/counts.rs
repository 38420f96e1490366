//! A theme in one run, and how far the reading of that run has got.

use std::collections::HashSet;

use serde::Serialize;
use stepmark_model::{Candidate, Theme, ThemeId, ThemeState, TrajectoryId};
use utoipa::ToSchema;

use super::{Drift, Findings, Population, RunDraw, Share};

/// How many trajectories in a row must bring no new theme before the list is taken to have settled.
const TO_SETTLE: usize = 10;

/// A run, as themes see it.
#[derive(Default)]
pub struct RunReading {
    pub trajectories: HashSet<TrajectoryId>,
    pub failures: HashSet<TrajectoryId>,
    /// Those with no known outcome.
    pub undecided: HashSet<TrajectoryId>,
    /// Those that people have reviewed, in that order.
    pub read: Vec<TrajectoryId>,
    pub draws: Vec<RunDraw>,
    /// Whether a draw is missing from those, since the viewer may not see all of it.
    pub has_hidden_draw: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct ThemeCount {
    #[schema(value_type = i64)]
    pub id: ThemeId,
    pub name: String,
    pub description: String,
    pub state: ThemeState,
    /// Those that show it, by people. This is no rate.
    pub trajectories: usize,
    /// How many of those someone else checked without finding it.
    pub contested: usize,
    /// Those that show it, and the ones in which it was looked for in vain.
    pub checked: usize,
    /// Reviewed, and not checked for it.
    pub unchecked: usize,
    /// Absent without a draw whose reviewed trajectories are all checked.
    pub share: Option<Share>,
    #[serde(skip)]
    pub has_hidden_draw: bool,
}

/// Whether new reviews still bring new themes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Novelty {
    /// The trajectories that were reviewed and show a theme.
    pub sorted: usize,
    /// How many of them came after the last that was the first to show one.
    pub since_last_new: usize,
    pub has_settled: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Reading {
    pub failures: usize,
    pub failures_read: usize,
    /// Read, and under no theme.
    pub failures_without_theme: usize,
    /// Reviewed, and not checked for every theme.
    pub unchecked: usize,
    /// Absent until a theme has been found in the run.
    pub novelty: Option<Novelty>,
}

impl RunReading {
    /// From a draw of these `candidates`.
    pub fn drift(&self, population: Population, candidates: &[Candidate]) -> Drift {
        let (now, undecided) = match population {
            Population::Failures => (&self.failures, &self.undecided),
            Population::All => (&self.trajectories, &HashSet::new()),
            Population::Passes | Population::Filtered => return Drift::default(),
        };
        let then: HashSet<_> = candidates.iter().map(|each| each.trajectory).collect();
        Drift {
            has_changed: then != *now,
            outside: now.union(undecided).filter(|id| !then.contains(id)).count(),
        }
    }
}

pub fn count_theme(theme: &Theme, state: ThemeState, findings: &Findings, run: &RunReading) -> ThemeCount {
    let shows = |trajectory| findings.shows(theme.id, trajectory);
    let shares = run.draws.iter().filter_map(|draw| draw.share(shows));
    let showing = || findings.showing(theme.id).filter(|id| run.trajectories.contains(id));
    ThemeCount {
        id: theme.id,
        name: theme.text.name.clone(),
        description: theme.text.description.clone(),
        state,
        trajectories: showing().count(),
        contested: showing().filter(|&id| findings.not_found_by(theme.id, id).next().is_some()).count(),
        has_hidden_draw: run.has_hidden_draw,
        checked: run.trajectories.iter().filter(|&&id| shows(id).is_some()).count(),
        unchecked: run.read.iter().filter(|&&id| shows(id).is_none()).count(),
        // By its size and never by what it found.
        share: shares.max_by_key(|share| (share.speaks_for_run(), share.checked, share.queue_id)),
    }
}

/// `themes` are those that the run is to be checked for.
pub fn reading(themes: &[ThemeId], findings: &Findings, run: &RunReading) -> Reading {
    let shown_in = |id| themes.iter().filter(move |&&theme| findings.shows(theme, id) == Some(true));
    let is_checked = |id| themes.iter().all(|&theme| findings.shows(theme, id).is_some());
    let failures_read = Vec::from_iter(run.read.iter().copied().filter(|id| run.failures.contains(id)));
    let failures_without_theme = failures_read.iter().filter(|&&id| shown_in(id).next().is_none()).count();

    let (mut met, mut sorted, mut since_last_new) = (HashSet::<&ThemeId>::new(), 0, 0);
    for &id in run.read.iter().filter(|&&id| shown_in(id).next().is_some()) {
        let known = met.len();
        met.extend(shown_in(id));
        sorted += 1;
        since_last_new = if met.len() > known { 0 } else { since_last_new + 1 };
    }
    // A failure that fits no theme may be the first of a new one.
    let has_settled = since_last_new >= TO_SETTLE && failures_without_theme == 0;
    Reading {
        failures: run.failures.len(),
        failures_read: failures_read.len(),
        failures_without_theme,
        unchecked: run.read.iter().filter(|&&id| !is_checked(id)).count(),
        novelty: (!met.is_empty()).then_some(Novelty { sorted, since_last_new, has_settled }),
    }
}
