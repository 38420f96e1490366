//! Is this the same task?

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The suite of every run that names none.
pub const DEFAULT_SUITE: &str = "default";

/// A task id is unique only within its suite.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TaskKey {
    pub suite: String,
    pub task: String,
}

/// A task as a record tried it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TriedTask {
    pub key: TaskKey,
    /// A fingerprint of the task's text, if the record states it.
    pub statement: Option<String>,
}

impl From<TaskKey> for TriedTask {
    fn from(key: TaskKey) -> TriedTask {
        TriedTask { key, statement: None }
    }
}

impl TriedTask {
    /// A suite vouches for its ids. Where nobody declared one, two different statements are two tasks.
    pub fn is_same(&self, other: &TriedTask) -> bool {
        self.key == other.key && (self.key.is_declared() || !self.is_stated_unlike(other))
    }

    pub fn is_stated_unlike(&self, other: &TriedTask) -> bool {
        self.statement.is_some() && other.statement.is_some() && self.statement != other.statement
    }
}

impl TaskKey {
    /// Whether someone named its suite.
    pub fn is_declared(&self) -> bool {
        self.suite != DEFAULT_SUITE
    }
}

/// Values by task, which are found by [`TriedTask::is_same`].
#[derive(Clone, Debug)]
pub struct ByTask<T>(BTreeMap<TaskKey, Vec<(TriedTask, T)>>);

impl<T> Default for ByTask<T> {
    fn default() -> Self {
        ByTask(BTreeMap::new())
    }
}

impl<T> ByTask<T> {
    /// The value of the first task that is the same, or a new one.
    pub fn entry(&mut self, task: &TriedTask) -> &mut T
    where
        T: Default,
    {
        let namesakes = self.0.entry(task.key.clone()).or_default();
        let place = namesakes.iter().position(|(known, _)| known.is_same(task)).unwrap_or(namesakes.len());
        if place == namesakes.len() {
            namesakes.push((task.clone(), T::default()));
        }
        let (known, value) = &mut namesakes[place];
        // Otherwise one record that states nothing would join every statement of its id.
        if known.statement.is_none() {
            known.statement.clone_from(&task.statement);
        }
        value
    }

    /// More than one only if `task` states nothing, and its id has several statements here.
    pub fn matching(&self, task: &TriedTask) -> impl Iterator<Item = (&TriedTask, &T)> {
        let namesakes = self.0.get(&task.key).into_iter().flatten();
        namesakes.filter(|(known, _)| known.is_same(task)).map(|(known, value)| (known, value))
    }

    /// Nothing if several could be it.
    pub fn get(&self, task: &TriedTask) -> Option<&T> {
        let mut found = self.matching(task).map(|(_, value)| value);
        found.next().filter(|_| found.next().is_none())
    }

    pub fn contains(&self, task: &TriedTask) -> bool {
        self.matching(task).next().is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TriedTask, &T)> {
        self.0.values().flatten().map(|(task, value)| (task, value))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &TriedTask> {
        self.iter().map(|(task, _)| task)
    }
}

impl<'a, T> FromIterator<(&'a TriedTask, T)> for ByTask<Vec<T>> {
    fn from_iter<I: IntoIterator<Item = (&'a TriedTask, T)>>(all: I) -> Self {
        let mut grouped = ByTask::<Vec<T>>::default();
        for (task, value) in all {
            grouped.entry(task).push(value);
        }
        grouped
    }
}

pub type TaskSet = ByTask<()>;

impl TaskSet {
    /// Whether two runs are of the same tasks: at least half of the smaller's are the other's too.
    pub fn overlaps(&self, other: &TaskSet) -> bool {
        let shared = self.tasks().filter(|task| other.contains(task)).count();
        shared > 0 && 2 * shared >= self.tasks().count().min(other.tasks().count())
    }
}

impl<'a> FromIterator<&'a TriedTask> for TaskSet {
    fn from_iter<I: IntoIterator<Item = &'a TriedTask>>(all: I) -> Self {
        let mut set = TaskSet::default();
        for task in all {
            set.entry(task);
        }
        set
    }
}
