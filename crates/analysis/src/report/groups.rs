//! Figures that remember the trajectories behind them.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use stepmark_model::{CriterionRole, Phrase, TrajectoryId};
use utoipa::ToSchema;

use super::{Grouping, Slice, Trial, tallies};
use crate::estimate::{Tally, pass_rate};
use crate::verdict::Diagnosis;

/// The trajectories behind each figure, by the name that its link carries.
#[derive(Debug, Default)]
pub struct Slices(pub(super) HashMap<String, Vec<TrajectoryId>>);

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Count {
    pub trajectories: usize,
    /// With the run, the list's filter that gives them.
    pub slice: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Rate {
    pub rate: f64,
    /// The 95% interval, clustered by task.
    #[schema(value_type = Option<Vec<f64>>)]
    pub ci: Option<(f64, f64)>,
    pub passed: usize,
    pub trials: usize,
    pub tasks: usize,
    /// With tasks weighted equally.
    pub task_mean: f64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Group {
    pub name: String,
    /// In people's words, where the name is a level's key.
    #[serde(skip)]
    pub title: Option<Phrase>,
    #[serde(flatten)]
    pub count: Count,
    pub pass_rate: Option<Rate>,
}

impl Rate {
    pub fn of_tasks(tasks: &[Tally]) -> Option<Rate> {
        let found = pass_rate(tasks)?;
        let (passed, trials) =
            (tasks.iter().map(|task| task.passed).sum(), tasks.iter().map(|task| task.trials).sum());
        Some(Rate {
            rate: found.rate,
            ci: found.interval,
            passed,
            trials,
            tasks: tasks.len(),
            task_mean: found.task_mean,
        })
    }

    pub(super) fn of<'a>(
        trials: impl IntoIterator<Item = &'a Trial>,
        passed: impl Fn(&Trial) -> Option<bool>,
    ) -> Option<Rate> {
        Rate::of_tasks(&tallies(trials, passed))
    }
}

impl Slices {
    /// Empty if the report has no such figure.
    pub fn trajectories(&self, slice: &Slice) -> &[TrajectoryId] {
        self.0.get(&slice.to_string()).map_or(&[], Vec::as_slice)
    }

    pub(super) fn count<'a>(&mut self, slice: Slice, trials: impl IntoIterator<Item = &'a Trial>) -> Count {
        let ids: Vec<TrajectoryId> = trials.into_iter().map(|trial| trial.id).collect();
        let (trajectories, slice) = (ids.len(), slice.to_string());
        self.0.insert(slice.clone(), ids);
        Count { trajectories, slice }
    }

    /// A group for each key, in the keys' order. A trial with no key is in none.
    pub(super) fn split<'a, K: Ord>(
        &mut self,
        slice_named: impl Fn(String) -> Slice,
        trials: impl IntoIterator<Item = &'a Trial>,
        key: impl Fn(&'a Trial) -> Option<K>,
        name: impl Fn(K) -> String,
    ) -> Vec<Group> {
        let mut all: BTreeMap<K, Vec<&Trial>> = BTreeMap::new();
        for trial in trials {
            if let Some(key) = key(trial) {
                all.entry(key).or_default().push(trial);
            }
        }
        let group = |(key, trials): (K, Vec<&Trial>)| {
            let name = name(key);
            Group {
                count: self.count(slice_named(name.clone()), trials.clone()),
                pass_rate: Rate::of(trials, Trial::passed),
                name,
                title: None,
            }
        };
        all.into_iter().map(group).collect()
    }

    /// A group for each level that people chose, in the levels' order.
    pub(super) fn by_diagnosis<'a>(
        &mut self,
        slice_named: impl Fn(String) -> Slice,
        role: CriterionRole,
        trials: impl IntoIterator<Item = &'a Trial>,
    ) -> Vec<Group> {
        let trials: Vec<&Trial> = trials.into_iter().collect();
        let mut levels: Vec<&Diagnosis> =
            trials.iter().filter_map(|trial| trial.diagnoses.get(&role)).collect();
        levels.sort_by_key(|level| level.identity());
        levels.dedup_by_key(|level| level.identity());
        levels.sort_by_key(|level| level.place);
        let place = |trial: &Trial| {
            let own = trial.diagnoses.get(&role)?.identity();
            levels.iter().position(|level| level.identity() == own)
        };
        let name = |place: usize| {
            let Diagnosis { key, title, .. } = levels[place];
            let is_shared = levels.iter().filter(|level| level.key == *key).count() > 1;
            if is_shared { format!("{key} ({title})") } else { key.clone() }
        };
        let groups = self.split(slice_named, trials.iter().copied(), place, name).into_iter().zip(&levels);
        groups.map(|(group, level)| Group { title: Some(level.title.clone()), ..group }).collect()
    }

    /// Like [`Slices::split`], the largest first.
    pub(super) fn rank<'a>(
        &mut self,
        by: Grouping,
        trials: impl IntoIterator<Item = &'a Trial>,
        key: impl Fn(&'a Trial) -> Option<&'a str>,
    ) -> Vec<Group> {
        largest_first(self.split(group_of(by), trials, key, str::to_owned))
    }
}

/// Gives the slice of the group with a name.
pub(super) fn group_of(by: Grouping) -> impl Fn(String) -> Slice {
    move |name| Slice::Group { by, name }
}

pub(super) fn largest_first(mut groups: Vec<Group>) -> Vec<Group> {
    groups.sort_by_key(|group| std::cmp::Reverse(group.count.trajectories));
    groups
}
