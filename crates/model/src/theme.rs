//! Themes: ways of failing, in the team's words.

use serde::{Deserialize, Serialize};

use crate::{Risk, RubricVersionId, RunId, ThemeId, ThemeLabelId, TrajectoryId, UserId};

/// What a lead writes about a theme.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ThemeText {
    pub name: String,
    pub description: String,
    pub suggested_fix: String,
    pub severity: Option<Risk>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<i64>))]
    pub owner: Option<UserId>,
}

/// The criterion that a theme was turned into. Its verdicts count as the theme's labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThemeCriterion {
    /// The version that first asked it.
    pub rubric_version: RubricVersionId,
    pub key: String,
    /// The theme's own id, and those merged into it by then. A “no” is a check for each.
    pub covers: Vec<ThemeId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme {
    pub id: ThemeId,
    pub text: ThemeText,
    /// Absent once its name is known to all, and so tells nothing of what its maker thinks of a trajectory.
    pub made_by: Option<UserId>,
    pub is_archived: bool,
    /// The run in which a lead found it gone.
    pub fixed_in: Option<RunId>,
    pub criterion: Option<ThemeCriterion>,
    /// A merge moves no label, so undoing it only clears this.
    pub merged_into: Option<ThemeId>,
    /// Whether a split made it.
    pub is_split_off: bool,
    pub former_name: Option<String>,
}

impl Theme {
    /// Whether it is as it was made: a name, and nothing else.
    pub fn is_untouched(&self) -> bool {
        let Theme { id, made_by, is_split_off, .. } = *self;
        let text = ThemeText { name: self.text.name.clone(), ..ThemeText::default() };
        *self == Theme { id, text, made_by, is_split_off, ..Theme::default() }
    }
}

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum ThemeState {
        Open = "open", "Open", "未修复";
        Fixed = "fixed", "Fixed", "已修复";
        /// It was marked as fixed, and has been seen since.
        Back = "back", "Back", "再次出现";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThemeSplit {
    pub from: ThemeId,
    pub at: i64,
}

/// One person's word that a trajectory shows a theme, or that they looked and it does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThemeLabel {
    pub id: ThemeLabelId,
    pub theme: ThemeId,
    pub trajectory: TrajectoryId,
    /// Absent for the verdict on the theme's criterion.
    pub author_id: Option<UserId>,
    pub author: String,
    pub shows: bool,
    /// Where it shows. Empty for the whole trajectory.
    pub span: String,
    pub quote: String,
    /// Those that moved it, the oldest first.
    pub splits: Vec<ThemeSplit>,
    pub created_at: i64,
}

/// A place in a trajectory to put under a theme.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Passage {
    pub trajectory: TrajectoryId,
    /// Empty for the whole trajectory.
    pub span: String,
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThemeChoice {
    Id(ThemeId),
    /// It is made now, if no theme has that name.
    Name(String),
}

/// A theme as a reviewer is offered it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedTheme {
    pub id: ThemeId,
    pub name: String,
    pub description: String,
    /// Its own id, and those of the themes merged into it. A check names the ones that it was for.
    pub covers: Vec<ThemeId>,
    /// Whether trajectories like this one are to be checked for it.
    pub is_expected: bool,
    /// Whether this reviewer has done so.
    pub is_checked: bool,
}

/// What the review screen shows of themes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrajectoryThemes {
    pub offered: Vec<OfferedTheme>,
    /// Each under one of the `offered`.
    pub filed: Vec<ThemeLabel>,
}
