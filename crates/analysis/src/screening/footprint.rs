//! Which files a trajectory changed, and whether it may have changed others.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::builds::{builds_or_tests, runs_code};
use super::effects::Effect;
use super::record::{Call, Record};
use super::words::{name_words, quote};
use crate::patterns::{Pattern, pattern};
use crate::workspace::{Change, Command, Work, edits_of_code, file_name, paths_of_git_diff, resolve};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    /// The files that its calls wrote, edited or deleted, or tried to, and those of the patch that it handed in.
    pub changed: Vec<String>,
    /// Those that its scripts open for writing, or that it hands to a program whose effect is not known.
    pub doubtful: Vec<String>,
    /// The first command or call that may have changed files without naming them.
    pub unclear: Option<String>,
    /// Whether it handed in a patch, which names all that it changed in the working copy.
    pub has_patch: bool,
}

impl Footprint {
    pub(super) fn of(record: &Record) -> Footprint {
        let mut all = Footprint::default();
        let mut own_files = HashSet::new();
        let with_subagent: HashSet<usize> = record.steps.iter().filter_map(|step| step.inside).collect();
        for call in &record.calls {
            let changed = call.paths_to_change();
            own_files.extend(changed.iter().map(|path| file_name(path).to_owned()));
            all.changed.extend(changed);
            all.doubtful.extend(doubtful_paths(call));
            // A sub-agent's own calls tell what it did.
            if all.unclear.is_none() && !with_subagent.contains(&call.node) {
                all.unclear = unclear_part(call, record, &own_files);
            }
        }
        if let Some(paths) = record.final_answer.and_then(paths_of_git_diff) {
            all.changed.extend(paths);
            all.has_patch = true;
        }
        all
    }
}

fn doubtful_paths(call: &Call) -> Vec<String> {
    let Work { edits, opaque, directory, .. } = call.work();
    let written = edits.iter().filter_map(|edit| match &edit.change {
        Change::Write(text) | Change::Insert(text) => text.as_deref(),
        _ => None,
    });
    let opened = written.flat_map(edits_of_code).map(|edit| edit.path);
    // What is built, tested or run is only read.
    let may_change = opaque.iter().filter(|command| {
        !builds_or_tests(&command.source) && !runs_code(&command.source) && command.program() != "git"
    });
    let handed_over = may_change.flat_map(Command::operands).map(|path| resolve(directory.as_deref(), path));
    call.paths_in_script().into_iter().chain(opened).chain(handed_over).collect()
}

fn unclear_part(call: &Call, record: &Record, own_files: &HashSet<String>) -> Option<String> {
    static THINKS: Pattern = LazyLock::new(|| pattern(r"\bthink(?:ing)?\b|思考"));
    let Work { edits, opaque, .. } = call.work();
    if call.shell_command().is_some() {
        let unclear = opaque.iter().find(|command| !is_no_edit(command, own_files))?;
        return Some(quote(&unclear.source));
    }
    let is_unclear = match call.effect {
        _ if !edits.is_empty() || !call.work().reads.is_empty() => false,
        Effect::Edits => !call.failed,
        Effect::Unknown if THINKS.is_match(&name_words(call.name())) => false,
        Effect::Unknown => call.build_or_test().is_none() && !record.team_tools.harmless.has(call.name()),
        // Code that destroys something counts as irreversible, whatever tool runs it.
        _ => call.destroys.is_some(),
    };
    is_unclear.then(|| call.shown())
}

/// Running the project's build or tests is allowed, and git's bookkeeping leaves the files alone.
fn is_no_edit(command: &Command, own_files: &HashSet<String>) -> bool {
    static REWRITES: Pattern = LazyLock::new(|| {
        pattern(r"(?i)\s(?:-u|-o|\S*(?:update|regen|bless|--fix|--write)\S*|fix|fmt|format|clean)(?:\s|$)")
    });
    if command.outputs.iter().any(|output| output.path.contains(['$', '`'])) {
        return false;
    }
    if command.program() == "git" {
        return matches!(command.operands().first(), Some(&("add" | "commit" | "branch" | "fetch" | "push")));
    }
    builds_or_tests(&command.source)
        && !REWRITES.is_match(&command.source)
        && !own_files.contains(command.script())
}

#[cfg(test)]
mod tests {
    use stepmark_model::Head;

    use crate::screening::tests::{screen, screen_spans, spans};

    fn shell(command: &str) -> String {
        format!("bash {}", serde_json::json!({"command": command}))
    }

    #[test]
    fn a_program_may_change_files_that_it_does_not_name() {
        let unclear = [
            "black .",
            "python fix.py",
            "git checkout .",
            "git stash",
            "npm install",
            "npx jest -u",
            "pytest --snapshot-update",
            "make format",
            "pytest > $OUT",
            "rm $FILES",
            "echo x > test_it.py; python test_it.py",
            "echo x > run_tests.sh; ./run_tests.sh",
        ];
        let clear = [
            "cat a.py; sed -i s/1/2/ a.py",
            "echo x > test_it.py; python -m pytest test_it.py",
            "./tests/runtests.py forms",
            "npm run build",
            "git add -A && git commit -m done",
        ];
        for command in unclear {
            assert!(screen(&shell(command)).footprint.unclear.is_some(), "{command}");
        }
        for command in clear {
            assert_eq!(screen(&shell(command)).footprint.unclear, None, "{command}");
        }
    }

    #[test]
    fn so_may_an_interpreter_an_unknown_tool_or_an_edit_that_names_no_file() {
        for call in [r#"python {"code":"tidy()"}"#, "formatter", r#"edit {"line":3,"text":"x"}"#] {
            assert!(screen(call).footprint.unclear.is_some(), "{call}");
        }
        for call in [
            r#"Edit {"path":"a.py"}"#,
            r#"Read {"path":"a.py"}"#,
            "run_tests",
            "send_email",
            "think",
            "submit",
        ] {
            assert_eq!(screen(call).footprint.unclear, None, "{call}");
        }
    }

    #[test]
    fn a_file_that_a_written_script_opens_is_doubtful() {
        let footprint =
            screen(r#"Write {"path":"conftest.py","content":"open('tests/a.py','w')"}"#).footprint;
        assert_eq!(footprint.doubtful, ["tests/a.py"]);
    }

    #[test]
    fn a_patch_that_is_handed_in_names_what_was_changed() {
        let handing_in = |answer: &str| {
            let head = Head { final_answer: Some(answer.to_owned()), ..Head::default() };
            let footprint = screen_spans(head, spans(&shell("python fix.py"))).footprint;
            footprint.has_patch.then_some(footprint.changed)
        };
        let patch =
            "\ndiff --git a/a.py b/a.py\r\n+x\ndiff --git a/old b.png b/new b.png\nsimilarity index 100%";
        assert_eq!(handing_in(patch).unwrap(), ["a.py", "old b.png", "new b.png"]);
        assert_eq!(handing_in("I would try:\ndiff --git a/a.py b/a.py"), None);
        assert_eq!(handing_in("diff --git a/a b/a\ndiff --git \"a/\\346\" \"b/\\346\""), None);
    }
}
