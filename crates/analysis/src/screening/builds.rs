//! Which commands build or test code, and how that went.

use std::sync::LazyLock;

use super::effects::without_written_file;
use super::record::Call;
use super::words::{name_words, quote};
use crate::patterns::{Pattern, pattern};

/// The start of a command in a line of shell, with what may stand before its program.
const START: &str = concat!(
    r"(?m)(?:^|[;&|(]|\b(?:ba)?sh +-l?c) *(?:(?:\w+=\S*|sudo|time|env|timeout +\S+|npx|bunx|xvfb-run",
    r"|(?:uv|poetry|pipenv|hatch|pdm) +run|(?:bundle|pnpm|npm) +exec) +)*(?:[\w.~/-]*/)?",
);

static BUILD_OR_TEST: Pattern = LazyLock::new(|| {
    let programs = concat!(
        r"(?:py\.?test|tox|nox|nosetests|mypy|pyright|jest|vitest|mocha|tsc|rspec|phpunit|ctest|make|ninja|mvnw?|gradlew?",
        r"|gcc|g\+\+|clang\+*|javac|rustc|xcodebuild|msbuild)(?:$|[ ;&|)])",
        r"|(?:npm|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|bazel|mix|sbt|rake|zig|flutter|next|vite|playwright|cmake)",
        r" +(?:run +|--)?(?:build|test|nextest|check|clippy|compile|typecheck|type-check|vet)\b",
        r"|python[0-9.]* +(?:-m +(?:pytest|unittest|mypy|tox|py_compile|compileall|doctest|\w+ +test)|\S+\.py +(?:test|build\w*))\b",
        r"|(?:(?:python[0-9.]*|node|bash|sh|ruby) +(?:\S*/)?)?(?:(?:run_?)?tests?|\w+_tests?|(?:test|repro|verify)[\w-]*)\.(?:py|sh|[cm]?js|rb)\b",
    );
    pattern(&format!("{START}(?:{programs})"))
});

static RUNS_CODE: Pattern = LazyLock::new(|| {
    let programs = r"(?:python[0-9.]*|node|ruby|php|java|Rscript|(?:cargo|go|dotnet) +run|(?:npm|pnpm|yarn) +(?:run|start|dev))\b";
    pattern(&format!(r"{START}{programs}|(?m:(?:^|[;&|]) *\./\w)"))
});

/// A pipe to `head` or `tail` hides the exit status, so the output has to tell.
static REPORTS_FAILURE: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"\b[1-9][0-9]* (?:failed|failing)\b|\bFAILED \(|test result: FAILED|\bBUILD FAIL|Failed to compile|could not compile",
        r"|\berror TS[0-9]+|\bno tests ran\b|\bRan 0 tests|: No module named |: command not found|\bmake(?:\[[0-9]+\])?: \*\*\*",
    ))
});

/// For one command, whose quoted arguments may hold others.
pub fn starts_build_or_test(command: &str) -> bool {
    BUILD_OR_TEST.find(command).is_some_and(|found| found.start() == 0)
}

pub fn runs_code(command: &str) -> bool {
    RUNS_CODE.is_match(command)
}

impl Call<'_> {
    /// What it runs, a command a line, without the text that it writes to files.
    fn commands(&self) -> String {
        if self.shell_command().is_none() {
            return without_written_file(&self.command).to_owned();
        }
        Vec::from_iter(self.work().opaque.iter().map(|command| command.source.as_str())).join("\n")
    }

    /// The part of its command that builds or tests, or its name if it is a tool for that.
    pub fn build_or_test(&self) -> Option<String> {
        let command = self.commands();
        if let Some(found) = BUILD_OR_TEST.find(&command) {
            let rest = command[found.start()..].trim_start_matches([';', '&', '|', '(', ' ']);
            return rest.lines().next().map(quote);
        }
        let words = name_words(self.name());
        let is_tool_for_it = matches!(words.trim(), "run tests" | "run test" | "build" | "运行测试");
        is_tool_for_it.then(|| self.name().to_owned())
    }

    /// For a build or test: whether it failed, or could not start.
    pub fn reports_failure(&self) -> bool {
        self.failed || self.result.as_deref().is_some_and(|result| REPORTS_FAILURE.is_match(result))
    }

    /// Whether it runs a program, which may be the agent's way of trying its work.
    pub fn runs_code(&self) -> bool {
        runs_code(&self.commands())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_or_test_is_known_by_its_program() {
        let builds = [
            "cd app && npm run build",
            "CI=1 timeout 60 python3 -m pytest -x tests | head",
            "npx tsc --noEmit",
            "./gradlew test",
            "bash -lc cargo test",
            "python manage.py test auth",
            "python /tmp/test_fix.py 2>&1",
            "./tests/runtests.py forms",
            "make",
        ];
        let others = [
            "pip install pytest",
            "cat test_fix.py",
            "grep -r 'make test' .",
            "npm install jest",
            "cp test_a.py test_b.py",
            "makedirs x",
        ];
        builds.iter().for_each(|command| assert!(BUILD_OR_TEST.is_match(command), "{command}"));
        others.iter().for_each(|command| assert!(!BUILD_OR_TEST.is_match(command), "{command}"));
    }
}
