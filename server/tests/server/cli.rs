//! The `stepmark` program.

use serde_json::{Value, json};
use stepmark_model::{Client, ReviewKey, Role, RubricVersionId, Save, TrajectoryId};
use stepmark_service::{Actor, Service};
use stepmark_store::testing::TestDatabase;

use crate::program::{run, run_with, write};
use crate::site::{PASSWORD, answer, record};

stepmark_store::on_both_databases!(
    import_reports_what_it_read_and_stored,
    export_writes_csv_to_stdout,
    users_and_tokens_made_here_work,
);

async fn import_reports_what_it_read_and_stored(db: TestDatabase) {
    write(&db, "two.jsonl", &format!("{}\n{}\n", record("search"), record("退款")));
    let first = run(&db, "import two.jsonl --run nightly --strict --json").json();
    assert_eq!([&first["trajectories"], &first["new_trajectories"], &first["tool_calls"]], [2, 2, 2]);
    assert_eq!(first["tool_calls_by_name"], json!({"search": 1, "退款": 1}));
    assert_eq!((&first["runs"], &first["problems"]), (&json!(["nightly"]), &json!([])));
    let again = run(&db, "--json import two.jsonl --run nightly").json();
    assert_eq!([&again["trajectories"], &again["new_trajectories"], &again["new_spans"]], [2, 0, 0]);
}

#[test]
fn import_fails_only_if_nothing_was_read_or_when_strict() {
    let db = TestDatabase::sqlite();
    write(&db, "mixed.jsonl", &format!("{}\n{{\"task_id\": oops}}\n", record("good")));
    write(&db, "prose.txt", "Not a trace.");
    let problem = run(&db, "import mixed.jsonl --json").json()["problems"][0].take();
    assert_eq!(problem["kind"], "unreadable");
    assert!(problem["message"].as_str().unwrap().contains("mixed.jsonl"), "{problem}");

    let strict = run(&db, "import mixed.jsonl --strict --json");
    assert_eq!(serde_json::from_str::<Value>(&strict.stdout).unwrap()["trajectories"], 1);
    strict.fails(1, "unreadable");
    assert_eq!(run(&db, "import prose.txt").code, 1);
    let absent = run(&db, "import absent.json");
    assert_eq!(absent.code, 1);
    assert!((absent.stdout + &absent.stderr).contains("absent.json"));
    run(&db, "import").fails(2, "PATH");
}

async fn export_writes_csv_to_stdout(db: TestDatabase) {
    write(&db, "one.json", &record("退款").to_string());
    run(&db, "import one.json --run graded").output();
    run(&db, "import one.json --run ungraded").output();
    let service = Service::open(&db.location, "").await.unwrap();
    let ann = service.add_user(&Actor::Operator, "Ann", Role::Reviewer, None).await.unwrap();
    let answers = vec![answer("completion", "partial"), answer("process", "poor")];
    let review =
        ReviewKey { trajectory: TrajectoryId(1), rubric_version: RubricVersionId(1), worklist: None };
    let save =
        Save { id: "1".to_owned(), reviewer: ann.id, review, answers, submit: true, ..Save::default() };
    service.save(&Actor::Person(ann), save).await.unwrap();

    let column = |arguments: &str, name: &str| -> Vec<String> {
        let text = run(&db, arguments).output();
        let mut reader = csv::Reader::from_reader(text.strip_prefix('\u{feff}').unwrap().as_bytes());
        let place = reader.headers().unwrap().iter().position(|heading| heading == name).unwrap();
        reader.records().map(|row| row.unwrap()[place].to_owned()).collect()
    };
    assert_eq!(column("export labels", "value"), ["partial", "poor"]);
    assert_eq!(column("export labels --run ungraded", "value"), [""; 0]);
    assert_eq!(column("export verdicts --run graded", "task_text"), ["退款"]);
    assert_eq!(
        column("export verdicts --public-url https://s.test/", "link"),
        ["https://s.test/trajectories/1"]
    );
    run(&db, "export labels --run misspelt").fails(1, "no run named “misspelt”");
}

async fn users_and_tokens_made_here_work(db: TestDatabase) {
    let added =
        run_with(&db, "user add Root --role admin --password-stdin --json", &format!("{PASSWORD}\r\n"));
    assert_eq!(added.json(), json!({"name": "Root", "role": "admin", "link": null}));
    let service = Service::open(&db.location, "").await.unwrap();
    service.sign_in("Root", PASSWORD, &Client::default()).await.unwrap();
    run_with(&db, "user reset-password root --password-stdin", "another password").output();
    service.sign_in("Root", "another password", &Client::default()).await.unwrap();

    let link = run(&db, "user add 小王 --role reviewer --json").json()["link"].take();
    service
        .join(link.as_str().unwrap().rsplit('/').next().unwrap(), "", PASSWORD, &Client::default())
        .await
        .unwrap();
    service.sign_in("小王", PASSWORD, &Client::default()).await.unwrap();

    let token = run(&db, "token create --user root").output();
    assert!(service.actor_for_token(token.strip_suffix('\n').unwrap()).await.unwrap().has(Role::Admin));
    let token = run(&db, "token create --user root --traces-only --json").json()["token"].take();
    assert!(
        matches!(service.actor_for_token(token.as_str().unwrap()).await.unwrap(), Actor::Token(_, limits) if limits.scope == stepmark_model::TokenScope::TracesOnly)
    );
}

#[test]
fn a_mistake_exits_non_zero_and_names_its_cause() {
    let db = TestDatabase::sqlite();
    run(&db, "user add Ann --role lead").output();
    run(&db, "user add ANN --role lead").fails(1, "is taken");
    run(&db, "user add Bo --role boss").fails(2, "reviewer, lead, admin");
    run_with(&db, "user add Bo --role lead --password-stdin", "short\n").fails(1, "8 to 1024 characters");
    run(&db, "token create --user Bo").fails(1, "no user named “Bo”");
    run(&db, "export labels --db absent/folder.db").fails(1, "absent/folder.db");
    run(&db, "export labels --public-url s.test").fails(2, "a scheme and a host");
}

#[cfg(unix)]
#[test]
fn a_new_database_is_private_and_an_empty_variable_is_not_set() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let added = std::process::Command::new(env!("CARGO_BIN_EXE_stepmark"))
        .args(["user", "add", "ana", "--role", "lead"])
        .envs(["STEPMARK_DB", "STEPMARK_PUBLIC_URL", "STEPMARK_LOG_FORMAT"].map(|name| (name, "")))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&added.stdout).contains("http://127.0.0.1:3000/"), "{added:?}");
    assert_eq!(folder.path().join("stepmark.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_postgres_database_that_does_not_exist_gets_its_remedy() {
    let db = TestDatabase::postgres().await;
    let (server, _) = db.location.split('?').next().unwrap().rsplit_once('/').unwrap();
    run(&db, &format!("check --db {server}/absent")).fails(1, "does not exist. Create it first");
}
