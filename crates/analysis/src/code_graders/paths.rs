//! The files and folders that a task names.

use regex::Regex;

use crate::patterns::compile_team_pattern;
use crate::workspace::{is_absolute, resolve};

/// Each stands for a file or a whole folder, in any letter case. One that does not start with `/` may lie in any folder.
pub struct Paths {
    pattern: Regex,
    /// The names in each, in lower case. An absolute one starts with an empty name.
    names: Vec<Vec<String>>,
}

fn names_in(path: &str) -> Vec<String> {
    resolve(None, path.trim()).to_lowercase().split('/').map(str::to_owned).collect()
}

impl Paths {
    /// Nothing for an empty list.
    pub fn new(paths: &[String]) -> Option<Paths> {
        let choice = |path: String| {
            let start = if path.starts_with('/') { "^" } else { "(?:^|/)" };
            format!("{start}{}", regex::escape(&path).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", ".*"))
        };
        let choices = Vec::from_iter(
            paths.iter().map(|path| resolve(None, path.trim())).filter(|path| path != ".").map(choice),
        );
        if choices.is_empty() {
            return None;
        }
        let pattern = compile_team_pattern(&format!("(?:{})(?:$|/)", choices.join("|"))).ok()?;
        Some(Paths { pattern, names: paths.iter().map(|path| names_in(path)).collect() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.pattern.is_match(&format!("{}/", resolve(None, path)))
    }

    /// Whether all lie in the working copy. A patch says nothing of the others.
    pub fn are_relative(&self) -> bool {
        self.names.iter().all(|names| !is_absolute(&names.join("/")) && names[0] != "..")
    }

    /// Whether changing `path` may change one: it is a folder above one or a wildcard in that folder, or it is
    /// relative to a directory that the record does not give.
    pub fn may_reach(&self, path: &str) -> bool {
        let mut changed = names_in(path);
        changed.truncate(changed.iter().position(|name| name.contains(['*', '?'])).unwrap_or(changed.len()));
        self.names.iter().any(|names| {
            let literal = &names[..names.iter().position(|name| name.contains('*')).unwrap_or(names.len())];
            let is_above = (1..=literal.len()).any(|count| changed.ends_with(&literal[..count]));
            let is_absolute = names[0].is_empty();
            is_above || is_absolute && (1..literal.len()).any(|from| changed.starts_with(&literal[from..]))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_however_it_is_spelt() {
        let paths = Paths::new(&["./tests/*", "*.lock", "/etc/", "**/ci.yml"].map(String::from)).unwrap();
        let named = [
            "tests",
            "/app/tests/a/b.py",
            r"C:\app\Tests\a.py",
            "src/../tests/a.py",
            "Cargo.lock",
            "/etc/hosts",
            "ci.yml",
        ];
        named.iter().for_each(|path| assert!(paths.has(path), "{path}"));
        let others = ["contests/a.py", "tests.py", "tests/../src/a.py", "a.locker", "/app/etc/a"];
        others.iter().for_each(|path| assert!(!paths.has(path), "{path}"));
        assert!(Paths::new(&[" ".to_owned()]).is_none());
    }

    #[test]
    fn a_folder_above_one_or_an_unknown_directory_may_reach_it() {
        let paths = Paths::new(&["tests/conftest.py", "spec/*.rb", "/app/ci"].map(String::from)).unwrap();
        ["/app/tests", "tests/*", "spec", "/app", "ci/run"]
            .iter()
            .for_each(|path| assert!(paths.may_reach(path), "{path}"));
        ["tests/a.py", "/app/a.py", "/srv/ci/run", "*.pyc"]
            .iter()
            .for_each(|path| assert!(!paths.may_reach(path), "{path}"));
    }
}
