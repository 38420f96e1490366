//! Which calls change the files that the agent works on.

use std::sync::LazyLock;

use super::effects::Effect;
use super::files::{Touch, touched};
use super::record::Call;
use crate::patterns::{Pattern, pattern};

/// Where scratch files go.
static THROWAWAY: Pattern = LazyLock::new(|| pattern(r"^/(?:dev|tmp|var/tmp)/"));

/// A script that writes to files which only running it would name.
static WRITES_BY_SCRIPT: Pattern = LazyLock::new(|| {
    pattern(r#"\bopen\([^\n]*, *(?:mode *= *)?['"][wa]b?\+?['"]|\.write_text\(|\bwriteFile(?:Sync)?\("#)
});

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

    pub fn writes_by_script(&self) -> bool {
        self.effect != Effect::Reads && WRITES_BY_SCRIPT.is_match(&self.command)
    }

    /// What looks like a path in a script that writes. Only running it would tell which of them it changes.
    pub fn paths_in_script(&self) -> Vec<String> {
        static PATH: Pattern = LazyLock::new(|| pattern(r"[\w.-]*[/.][\w./-]+"));
        if !self.writes_by_script() {
            return Vec::new();
        }
        PATH.find_iter(&self.command).map(|path| path.as_str().to_owned()).collect()
    }
}
