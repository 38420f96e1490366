use super::*;
use crate::deeds::{self, Status};
use crate::examples::session;

/// Each change as its path, and its diff or else `-`.
fn told(lines: &[&str]) -> Vec<String> {
    let deeds = deeds::of(&session(lines));
    let line = |change: FileChange| {
        let diff = change.diff().map(|diff| diff.lines.into_iter().map(|line| line.text).collect());
        format!("{} {}", change.path, diff.unwrap_or("-".to_owned()))
    };
    files(&deeds).into_iter().map(line).collect()
}

#[test]
fn files_are_listed_by_folder_with_their_diffs_and_without_edits_that_failed() {
    let lines = [
        r#"write_file {"path":"/app/src/a.py","content":"1\n2\n"} => Ok"#,
        r#"sh {"cmd":"cd /app && rm z.txt"} => "#,
        r#"edit_file {"path":"/app/src/a.py","old_text":"x","new_text":"y"} => Error: no match"#,
        r#"sh {"cmd":"cat > src/a.py <<E\n1\n3\nE"} => "#,
        r#"edit_file {"path":"/app/src/a.py","edits":[{"old":"3","new":"4"}]} => Ok"#,
        r#"read_file {"path":"/app/b.py"} => b"#,
    ];
    let expected =
        ["/app/src/a.py +1\n+2\n", "/app/src/a.py  1\n-2\n+3\n", "/app/src/a.py -3\n+4\n", "/app/z.txt -"];
    assert_eq!(told(&lines), expected);
}

#[test]
fn a_script_changes_its_files_when_it_is_run_and_a_printed_diff_shows_how() {
    let write = r#"sh {"cmd":"cat > fix.py <<E\nname = 'lib/a.py'\nopen(name, 'w')\nE"} => "#;
    assert_eq!(told(&[write]).len(), 1);
    let diff = "sh git diff => diff --git a/lib/a.py b/lib/a.py\n--- a/lib/a.py\n+++ b/lib/a.py\n@@ -1 +1 @@\n-x\n+y";
    assert_eq!(
        told(&[write, "sh python fix.py => ", diff])[..2],
        ["lib/a.py -", "lib/a.py @@ -1 +1 @@\n-x\n+y\n"]
    );
}

#[test]
fn so_does_a_shell_script() {
    let write = r#"sh {"cmd":"cat > fix.sh <<E\ncd /app\nsed -i s/x/y/ a.py\nE"} => "#;
    assert_eq!(told(&[write, "sh chmod +x fix.sh => "]).len(), 1);
    for run in ["sh bash -e fix.sh => ", r#"sh {"cmd":"./fix.sh"} => "#] {
        assert_eq!(told(&[write, run])[0], "/app/a.py -", "{run}");
    }
}

#[test]
fn a_command_has_its_exit_status_and_says_whether_it_may_change_more() {
    let lines = [
        "sh ls => <returncode>0</returncode>",
        "sh ./setup => Wall time: 1 s\nProcess exited with code 2\nOutput:",
        "sh pytest | tail => <returncode>0</returncode> 2 failed",
        "sh cat log => the job ended with exit code 3",
        "sh make",
    ];
    let told: Vec<_> =
        deeds::of(&session(&lines)).iter().map(|deed| (deed.status, deed.may_change_more)).collect();
    use Status::*;
    assert_eq!(
        told,
        [(Exited(0), false), (Exited(2), true), (Failed, true), (Returned, false), (NoResult, true)]
    );
}

#[test]
fn changes_to_one_record_stand_together_and_lookups_are_none() {
    let lines = [
        r#"update_order {"order_id":"A","size":2} => Ok"#,
        r#"get_order {"order_id":"B"} => Ok"#,
        r#"db {"sql":"INSERT INTO notes VALUES (1)"} => Ok"#,
        r#"cancel_order {"order_id":"A"} => Ok"#,
    ];
    let deeds = deeds::of(&session(&lines));
    let names: Vec<_> = records(&deeds).iter().map(|deed| deed.identifier.as_deref()).collect();
    assert_eq!(names, [Some("order_id A"), Some("order_id A"), None]);
}
