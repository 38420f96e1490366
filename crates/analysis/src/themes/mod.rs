//! What themes' labels add up to. Counts are of trajectories, and one that was not checked is unknown.

mod catalogue;
mod counts;
mod share;
mod shifts;
mod step_text;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use stepmark_model::{RunId, Theme, ThemeId, ThemeLabel, ThemeState, TrajectoryId};

pub use self::catalogue::Catalogue;
pub use self::counts::{Novelty, Reading, RunReading, ThemeCount, count_theme, reading};
pub use self::share::{Drift, Population, RunDraw, Share};
pub use self::shifts::{Direction, ThemeShift, shift};
pub use self::step_text::{agent_step_texts, is_users, step_text};

/// What is known of each theme in each trajectory. A theme is here with all that was merged into it.
#[derive(Default)]
pub struct Findings {
    shown: HashMap<ThemeId, BTreeSet<TrajectoryId>>,
    /// Checked for every part of the theme.
    cleared: HashSet<(ThemeId, TrajectoryId)>,
    /// The names of those who looked in vain for what another filed.
    doubters: HashMap<(ThemeId, TrajectoryId), BTreeSet<String>>,
}

impl Findings {
    pub fn new<'a>(catalogue: &Catalogue, labels: impl IntoIterator<Item = &'a ThemeLabel>) -> Findings {
        let (mut findings, mut parts_checked) = (Findings::default(), HashMap::<_, HashSet<ThemeId>>::new());
        let (mut filed, mut filers, mut checks) = (HashSet::new(), HashSet::new(), Vec::new());
        for label in labels {
            let Some(theme) = catalogue.current(label.theme) else { continue };
            if label.shows {
                findings.shown.entry(theme.id).or_default().insert(label.trajectory);
                filed.insert((label.theme, label.trajectory));
                filers.insert((theme.id, label.trajectory, label.author_id));
            } else {
                checks.extend(label.author_id.map(|_| (theme.id, label)));
                parts_checked.entry((theme.id, label.trajectory)).or_default().insert(label.theme);
            }
        }
        for (theme, check) in checks {
            if filed.contains(&(check.theme, check.trajectory))
                && !filers.contains(&(theme, check.trajectory, check.author_id))
            {
                findings.doubters.entry((theme, check.trajectory)).or_default().insert(check.author.clone());
            }
        }
        let sizes: HashMap<ThemeId, usize> =
            catalogue.standing().map(|theme| (theme.id, catalogue.parts(theme.id).len())).collect();
        let cleared = parts_checked.into_iter().filter(|((theme, _), parts)| parts.len() == sizes[theme]);
        findings.cleared = cleared.map(|(key, _)| key).collect();
        findings
    }

    /// Absent if it was not checked. One person's example outweighs another's finding nothing.
    pub fn shows(&self, theme: ThemeId, trajectory: TrajectoryId) -> Option<bool> {
        let is_shown = self.shown.get(&theme).is_some_and(|all| all.contains(&trajectory));
        (is_shown || self.cleared.contains(&(theme, trajectory))).then_some(is_shown)
    }

    pub fn not_found_by(&self, theme: ThemeId, trajectory: TrajectoryId) -> impl Iterator<Item = &String> {
        self.doubters.get(&(theme, trajectory)).into_iter().flatten()
    }

    pub fn showing(&self, theme: ThemeId) -> impl Iterator<Item = TrajectoryId> {
        self.shown.get(&theme).into_iter().flatten().copied()
    }

    /// `run_of` gives nothing for a trajectory whose run does not count.
    pub fn state(&self, theme: &Theme, run_of: impl Fn(TrajectoryId) -> Option<RunId>) -> ThemeState {
        let Some(fixed_in) = theme.fixed_in else { return ThemeState::Open };
        if self.showing(theme.id).any(|trajectory| run_of(trajectory) >= Some(fixed_in)) {
            return ThemeState::Back;
        }
        // The run may have been deleted since, or the theme widened by a merge.
        let is_evidence = |&(own, trajectory): &(ThemeId, TrajectoryId)| {
            own == theme.id && run_of(trajectory) == Some(fixed_in)
        };
        if self.cleared.iter().any(is_evidence) { ThemeState::Fixed } else { ThemeState::Open }
    }
}
