//! `report`, `compare` and `gate`.

use serde_json::{Value, json};
use stepmark_store::testing::TestDatabase;

use crate::program::{run, shared, write};
use crate::site::record;

stepmark_store::on_both_databases!(the_gate_exits_by_its_ruling_and_writes_files_for_ci);

async fn the_gate_exits_by_its_ruling_and_writes_files_for_ci(db: TestDatabase) {
    const ODD: &str = "<a>|@b";
    write(&db, "tasks.csv", &format!("task_id,risk,Final answer\n{ODD},high,1000\nplain,low,2\n"));
    assert_eq!(run(&db, "import-tasks tasks.csv --suite sums --json").json()["version"], 1);
    for (name, answers, code) in [
        ("good", &["1,000", "3"][..], 0),
        ("bad", &["999", "2"], 1),
        ("partial", &["1000"], 2),
        ("vague", &["about that", "2"], 2),
    ] {
        let trial = |(task, answer): (&&str, &&str)| {
            let mut record = record(task);
            record["final_answer"] = json!(answer);
            format!("{record}\n")
        };
        write(&db, "run.jsonl", &[ODD, "plain"].iter().zip(answers).map(trial).collect::<String>());
        run(&db, &format!("import run.jsonl --run {name} --suite sums --agent-version {name}")).output();
        assert_eq!(
            run(&db, &format!("gate --run {name} --markdown {name}.md --junit {name}.xml")).code,
            code,
            "{name}"
        );
    }
    let read = |name: &str| std::fs::read_to_string(db.folder.path().join(name)).unwrap();
    assert!(
        read("bad.md").starts_with("## Blocked: bad")
            && read("bad.md").contains("Tasks: \\<a\\>\\|@\u{200b}b.")
    );
    assert!(
        read("bad.xml").contains("<failure")
            && read("bad.xml").contains("&lt;a&gt;")
            && read("partial.xml").contains("<error")
    );
    assert_eq!(run(&db, "compare good bad --json").json()["versions"], json!({"agent": ["good", "bad"]}));
    assert_eq!(run(&db, "report --run vague --json").json()["awaiting_person"]["trajectories"], 1);
    run(&db, "gate --run misspelt").fails(2, "no run named");
}

#[test]
fn the_junit_file_holds_only_what_xml_allows_and_counts_what_was_skipped() {
    let db = TestDatabase::sqlite();
    let task = format!("a\u{fffe}\u{ffff}{}z", String::from_iter(('\u{1}'..' ').rev()));
    for (name, reward) in [("base", 1), ("odd\u{ffff}", 0)] {
        let mut record = record(&task);
        record["reward"] = json!(reward);
        write(&db, "run.json", &record.to_string());
        run(&db, &format!("import run.json --run {name}")).output();
    }
    assert_eq!(run(&db, "gate --run odd\u{ffff} --base base --junit gate.xml").code, 1);

    let xml = std::fs::read_to_string(db.folder.path().join("gate.xml")).unwrap();
    let is_allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    assert!(xml.chars().all(is_allowed) && xml.contains("Tasks: a\u{fffd}\u{fffd}"), "{xml:?}");
    let skipped = xml.matches("<skipped").count();
    assert!(skipped > 0 && !xml.contains("disabled="), "{xml}");
    assert_eq!(xml.matches(&format!(" skipped=\"{skipped}\"")).count(), 2, "{xml}");
}

mod with_shared {
    use super::*;

    #[test]
    #[ignore = "it needs ../shared"]
    fn the_published_figures_come_out() {
        let corpus = shared("corpus");
        let db = TestDatabase::sqlite();
        for file in [
            "tau-bench/gpt-4o-airline.json",
            "tau2-bench/gpt-4.1-airline.json",
            "tau2-bench/gpt-4.1-finetuned-airline.json",
        ] {
            run(&db, &format!("import {}", corpus.join(file).display())).output();
        }
        let rounded = |value: &Value, places: usize| format!("{:.places$}", value.as_f64().unwrap());
        let report = run(&db, "report --run gpt-4o-airline --json").json();
        assert_eq!((&report["trajectories"], &report["passed"]), (&json!(200), &json!(84)));
        assert_eq!(
            ["1", "2", "3", "4"].map(|k| rounded(&report["pass_hat_k"][k], 3)),
            ["0.420", "0.273", "0.220", "0.200"]
        );
        let compared = run(&db, "compare gpt-4.1-airline gpt-4.1-finetuned-airline --json").json();
        assert_eq!(
            [rounded(&compared["difference"], 2), rounded(&compared["mcnemar_p"], 4)],
            ["0.15", "0.5078"]
        );
        assert!(compared["summary"].as_str().unwrap().contains("may be noise"));
        // Both have airline tasks 0 to 49, and they differ.
        run(&db, "compare gpt-4o-airline gpt-4.1-airline").fails(1, "share no task");
    }
}
