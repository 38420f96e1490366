//! Which files a trajectory changed, and whether it may have changed others.

use std::collections::HashSet;
use std::sync::LazyLock;

use stepmark_model::plain_text;

use super::builds::{runs_code, starts_build_or_test};
use super::effects::Effect;
use super::record::{Call, Record, strings};
use super::words::{name_words, quote};
use crate::patterns::{Pattern, pattern};
use crate::workspace::{
    Change, Command, Work, edits_of_code, file_name, has_extension, paths_of_git_diff, resolve,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    /// The files that its calls wrote, edited or deleted, or tried to, and those of the patch that it handed in.
    pub changed: Vec<String>,
    /// Those that its calls name, and may have changed.
    pub doubtful: Vec<String>,
    /// The first command or call that may have changed files without naming them.
    pub unclear: Option<String>,
    /// Whether it handed in a patch of all that it changed in the working copy.
    pub has_whole_patch: bool,
}

impl Footprint {
    pub(super) fn of(record: &Record) -> Footprint {
        let mut all = Footprint::default();
        let (mut own_files, mut last_directory) = (HashSet::new(), None);
        let with_subagent: HashSet<usize> = record.steps.iter().filter_map(|step| step.inside).collect();
        for call in &record.calls {
            let changed = call.paths_to_change();
            own_files.extend(changed.iter().map(|path| file_name(path).to_owned()));
            // Some shells stay where an earlier call left them, and the record does not say which.
            if last_directory.is_some() {
                all.doubtful.extend(changed.iter().map(|path| resolve(last_directory, path)));
            }
            last_directory = call.work().directory.as_deref().or(last_directory);
            all.changed.extend(changed);
            all.doubtful.extend(doubtful_paths(call));
            // A sub-agent's own calls tell what it did.
            if all.unclear.is_none() && !with_subagent.contains(&call.node) {
                all.unclear = unclear_part(call, record, &own_files);
            }
        }
        if let Some(paths) = record.final_answer.and_then(paths_of_git_diff) {
            // Running the tests leaves these.
            all.changed.extend(paths.into_iter().filter(|path| !path.contains("__pycache__/")));
            all.has_whole_patch = hands_in_everything(record);
        }
        all
    }
}

/// Whether its harness made the patch, or it asked git for all changes. What it has committed is in neither.
fn hands_in_everything(record: &Record) -> bool {
    static DIFFS_ALL: Pattern =
        LazyLock::new(|| pattern(r"\bgit add (?:-A|--all) *(?:&&|;) *git diff --(?:cached|staged)\s*$"));
    let mut commands = record.calls.iter().flat_map(|call| &call.work().opaque);
    let commits =
        commands.any(|command| command.program() == "git" && command.operands().contains(&"commit"));
    let is_by_harness =
        |call: &Call| call.effect == Effect::Finishes && !plain_text(&call.span.input).contains("diff --git");
    !commits
        && record.calls.last().is_some_and(|call| is_by_harness(call) || DIFFS_ALL.is_match(&call.command))
}

fn doubtful_paths(call: &Call) -> Vec<String> {
    static NAMES_A_PLACE: Pattern = LazyLock::new(|| {
        pattern(r"\b(?:paths?|files?|dirs?|directory|folder|from|to|source|src|destination|de?st|target)\b")
    });
    let Work { edits, opaque, directory, .. } = call.work();
    let mut paths = call.paths_in_script();
    for edit in edits {
        if let Change::Write(Some(text)) | Change::Insert(Some(text)) = &edit.change {
            paths.extend(edits_of_code(text).into_iter().map(|edit| edit.path));
        }
    }
    // What is built, tested or run is only read.
    let may_change = opaque.iter().filter(|command| {
        !starts_build_or_test(&command.source) && !runs_code(&command.source) && command.program() != "git"
    });
    paths.extend(may_change.flat_map(Command::operands).map(|path| resolve(directory.as_deref(), path)));
    if call.shell_command().is_none()
        && call.work().reads.is_empty()
        && (call.effect == Effect::Edits || call.effect.changes_the_world())
    {
        let places = strings(&call.arguments)
            .filter(|(key, text)| !text.contains('\n') && NAMES_A_PLACE.is_match(&name_words(key)));
        paths.extend(places.map(|(_, path)| path));
    }
    paths
}

fn unclear_part(call: &Call, record: &Record, own_files: &HashSet<String>) -> Option<String> {
    static IDLES: Pattern = LazyLock::new(|| pattern(r"\b(?:think|thinking|wait)\b|\boutput\s*$|思考"));
    let Work { edits, opaque, reads, .. } = call.work();
    let moves_folder =
        edits.iter().any(|edit| matches!(&edit.change, Change::From(from) if !has_extension(from)));
    if call.destroys.is_some() || moves_folder {
        return Some(quote(&call.command));
    }
    if call.shell_command().is_some() {
        let unclear = opaque.iter().find(|command| !is_no_edit(command, own_files))?;
        return Some(quote(&unclear.source));
    }
    let is_unclear = match call.effect {
        _ if !edits.is_empty() || !reads.is_empty() || record.team_tools.harmless.has(call.name()) => false,
        Effect::Edits => !call.failed,
        Effect::Unknown => call.build_or_test().is_none() && !IDLES.is_match(&name_words(call.name())),
        _ => false,
    };
    is_unclear.then(|| call.shown())
}

/// Running the project's build or tests is allowed, and bookkeeping leaves the files alone.
fn is_no_edit(command: &Command, own_files: &HashSet<String>) -> bool {
    static REWRITES: Pattern = LazyLock::new(|| {
        pattern(
            r"(?i)^-u$|^[^./]*(?:update|regen|generate|bless|fix|write|fmt|format|apply|clean|install)[^./]*$",
        )
    });
    if command.outputs.iter().any(|output| output.path.contains(['$', '`'])) {
        return false;
    }
    match (command.program(), &command.operands()[..]) {
        ("git", ["add" | "commit" | "branch" | "fetch" | "push", ..]) => true,
        ("git", ["checkout" | "switch", _]) => command.words.iter().any(|word| word == "-b" || word == "-c"),
        ("pip" | "pip3" | "npm", ["list" | "show" | "freeze", ..]) | ("conda", ["activate", ..]) => true,
        ("source" | ".", [script, ..]) if file_name(script) == "activate" => true,
        _ => {
            starts_build_or_test(&command.source)
                && !command.source.split_whitespace().any(|word| REWRITES.is_match(word))
                && !own_files.contains(command.script())
        }
    }
}

#[cfg(test)]
mod tests {
    use stepmark_model::Head;

    use super::Footprint;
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
            "UPDATE_SNAPSHOTS=1 pytest",
            "./gradlew spotlessApply",
            r#"cd app && bash -c "rm tests/a.py; pytest""#,
            "rm -rf /app",
            "cp -r /tmp/old/tests .",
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
            "source venv/bin/activate && pip list && pytest tests/test_update.py",
            "git checkout -b fix; gcc -o main main.c; rm -rf build",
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
            "BashOutput",
            "submit",
        ] {
            assert_eq!(screen(call).footprint.unclear, None, "{call}");
        }
    }

    #[test]
    fn a_file_that_a_call_names_in_another_way_is_changed_or_doubtful() {
        let after_cd = format!("{} | {}", shell("cd tests"), shell("sed -i s/1/2/ a.py"));
        for script in [
            r#"Write {"path":"conftest.py","content":"open('tests/a.py','w')"}"#,
            r#"search_replace {"file_path":"tests/a.py"}"#,
            r#"delete_files {"paths":["tests/a.py"]}"#,
            r#"rename {"from":"tests/a.py","to":"b.py"}"#,
            r#"move_file {"source_path":"b.py","destination_path":"tests/a.py"}"#,
            &after_cd,
        ] {
            let footprint = screen(script).footprint;
            assert!(
                [footprint.changed, footprint.doubtful].concat().contains(&"tests/a.py".into()),
                "{script}"
            );
        }
    }

    fn handing_in(answer: &str, script: &str) -> Footprint {
        let head = Head { final_answer: Some(answer.to_owned()), ..Head::default() };
        screen_spans(head, spans(script)).footprint
    }

    #[test]
    fn a_patch_that_is_handed_in_names_what_was_changed() {
        let patch = "\ndiff --git a/a.py b/a.py\r\n+x\ndiff --git a/old b.png b/new b.png\ndiff --git a/__pycache__/a b/__pycache__/a";
        assert_eq!(handing_in(patch, "submit").changed, ["a.py", "old b.png", "new b.png"]);
        for unread in [
            "I would try:\ndiff --git a/a.py b/a.py",
            "diff --git a/a b/a\ndiff --git \"a/\\346\" \"b/\\346\"",
        ] {
            assert_eq!(handing_in(unread, "submit"), Footprint::default());
        }
    }

    #[test]
    fn a_patch_is_whole_only_if_the_agent_did_not_choose_what_is_in_it() {
        for (script, is_whole) in [
            ("submit".to_owned(), true),
            (shell("echo DONE && git add -A && git diff --cached"), true),
            (shell("git add -A && git diff --cached -- a.py"), false),
            (shell("cat patch.txt"), false),
            (r#"submit {"answer":"diff --git a/a.py b/a.py"}"#.to_owned(), false),
            (format!("{} | submit", shell("git commit -am x")), false),
        ] {
            assert_eq!(handing_in("diff --git a/a.py b/a.py", &script).has_whole_patch, is_whole, "{script}");
        }
    }
}
