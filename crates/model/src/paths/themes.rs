//! Themes, and the notes that they are made from.

use super::{Pattern, with_query};
use crate::{Filter, ThemeId};

pub const LIST: &str = "/themes";
pub const THEME: Pattern = Pattern("/themes/{id}");
pub const CHANGE: Pattern = Pattern("/themes/{id}/change");
pub const MAKE_CASES: Pattern = Pattern("/themes/{id}/cases");
pub const MAKE_CRITERION: Pattern = Pattern("/themes/{id}/criterion");
pub const SIMILAR: Pattern = Pattern("/themes/{id}/similar");
pub const NOTES: &str = "/notes";
pub const UNFILE: &str = "/notes/unfile";
pub const SECOND_LOOK: &str = "/notes/second-look";

pub fn notes_path(filter: &Filter) -> String {
    with_query(NOTES, &filter.conditions())
}

pub fn second_look_path(run: &str) -> String {
    with_query(SECOND_LOOK, &[("run", run)])
}

pub fn theme_path(theme: ThemeId) -> String {
    THEME.with(theme)
}
