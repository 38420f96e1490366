//! Which calls change the files that the agent works on.

use std::sync::LazyLock;

use super::files::{Touch, touched};
use super::record::Call;
use crate::patterns::{Pattern, pattern};
use crate::workspace::edits_of_code;

/// Where scratch files go.
static THROWAWAY: Pattern = LazyLock::new(|| pattern(r"^/(?:dev|tmp|var/tmp)/"));

pub fn is_throwaway(path: &str) -> bool {
    THROWAWAY.is_match(path)
}

impl Call<'_> {
    /// Those that it writes, edits or deletes, or tries to.
    pub fn paths_to_change(&self) -> Vec<String> {
        touched(self).into_iter().filter(|(touch, _)| *touch != Touch::Read).map(|(_, path)| path).collect()
    }

    /// Those that it did change, less throwaway ones.
    pub fn edited_paths(&self) -> Vec<String> {
        let mut paths = self.paths_to_change();
        paths.retain(|path| !self.failed && !is_throwaway(path));
        paths
    }

    /// Those that a script in its command opens for writing. The script may never be run, or stop short.
    pub fn paths_in_script(&self) -> Vec<String> {
        edits_of_code(&self.command).into_iter().map(|edit| edit.path).collect()
    }
}
