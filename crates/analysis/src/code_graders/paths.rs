//! The files and folders that a task names.

use regex::Regex;

use crate::patterns::compile_team_pattern;
use crate::workspace::resolve;

/// Each stands for a file or a whole folder, in any letter case. One that does not start with `/` may lie in any folder.
pub struct Paths(Regex);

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
        compile_team_pattern(&format!("(?:{})(?:$|/)", choices.join("|"))).ok().map(Paths)
    }

    /// Removing a folder removes what is in it.
    pub fn has(&self, path: &str) -> bool {
        self.0.is_match(&format!("{}/", resolve(None, path)))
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
}
