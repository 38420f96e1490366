use proptest::prelude::*;

use super::*;

/// Each edit as `path kind`, and then `?` for each command that may do more.
fn told(script: &str) -> String {
    let work = of_shell(script, None);
    let edits = work.edits.iter().map(|FileEdit { path, change }| format!("{path} {change:?}"));
    edits.chain(work.opaque.iter().map(|_| "?".to_owned())).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_script_tells_which_files_it_changes_and_where_it_may_change_more() {
    let cases = [
        ("ls -la 2>/dev/null | grep 'a > b' && git diff 2>&1 # rm x", ""),
        ("find . -name '*.py' | xargs grep -l x", ""),
        ("find . -name '*.pyc' -delete", "?"),
        ("python -c \"\nif a > b: print('rm x')\"", "?"),
        (
            "cd /app && cat > src/../a.py << 'EOF'\nrm b > c\nEOF\npython a.py",
            r#"/app/a.py Write(Some("rm b > c\n")); ?"#,
        ),
        ("cat <<A >a\n1\nA\ncat <<B >>b\n2\nB", r#"a Write(Some("1\n")); b Insert(Some("2\n"))"#),
        ("bash -lc 'echo \"好 的\" > \"a b.txt\"'", r#"a b.txt Write(Some("好 的\n"))"#),
        ("sed -i 's/a;/b/' x.py", r#"x.py By(Some("sed -i 's/a;/b/' x.py"))"#),
        ("sed -n 1,5p x.py", ""),
        ("(cd tests && ls); rm a.py", "a.py Delete"),
        ("cd /app; cd tests; cd -; rm a.py", "/app/a.py Delete"),
        ("sudo rm -f a.txt *.log $OLD", "a.txt Delete; *.log Delete; ?"),
        ("mv a.py lib", r#"a.py Delete; lib/a.py From("a.py")"#),
        ("git checkout main", "?"),
        (
            "git apply <<E\n--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-a\n+b\nE",
            r#"x.c Patch("@@ -1 +1 @@\n-a\n+b\n")"#,
        ),
    ];
    for (script, expected) in cases {
        assert_eq!(told(script), expected, "{script}");
    }
}

#[test]
fn a_patch_is_taken_apart_by_file() {
    let patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d\n*** End Patch";
    let edits: Vec<_> = edits_of_patch(patch).into_iter().map(|edit| (edit.path, edit.change)).collect();
    let expected = [
        ("a", Change::Write(Some("1\n".into()))),
        ("b", Change::Delete),
        ("c", Change::Patch("@@\n-x\n+y\n".into())),
        ("d", Change::Delete),
    ];
    assert_eq!(edits, expected.map(|(path, change)| (path.to_owned(), change)));
}

proptest! {
    #[test]
    fn any_text_can_be_read_as_a_script(script in r#"(cat|tee|patch|sed -i|cd|E|好|2|[ \n<>&|;()'"\\#$-]){0,30}"#) {
        of_shell(&script, None);
    }
}
