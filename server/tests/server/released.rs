//! The two promises: a program that follows a released manual keeps working, and a release's data keeps opening.
//!
//! Each folder of `tests/released` holds one release's databases, their exports, and the names that its manual shows.

mod manual;
mod surface;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use stepmark_model::{CaseFilter, RubricVersion};
use stepmark_service::{Actor, Service};
use stepmark_store::testing::TestDatabase;

use self::manual::Manual;
use crate::everything::{exports, fill};
use crate::program::run;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn releases() -> Vec<PathBuf> {
    let found: Vec<PathBuf> = std::fs::read_dir(format!("{ROOT}/tests/released"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!found.is_empty());
    found
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// `file` is relative to the repository.
fn checksum_line(file: &str) -> String {
    let bytes = std::fs::read(Path::new(ROOT).join("..").join(file)).unwrap();
    format!("{}  {file}", blake3::hash(&bytes))
}

fn write_lines(path: &Path, lines: BTreeSet<String>) {
    std::fs::write(path, lines.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
}

async fn open(release: &Path, engine: &str) -> TestDatabase {
    if engine == "sqlite" {
        let db = TestDatabase::sqlite();
        std::fs::copy(release.join("sqlite.sqlite3"), &db.location).unwrap();
        return db;
    }
    let db = TestDatabase::postgres().await;
    db.run_sql(&read(&release.join("postgres.sql"))).await;
    db
}

#[tokio::test]
async fn nothing_that_a_released_manual_shows_is_removed_renamed_or_retyped() {
    for release in releases() {
        let offered: BTreeSet<String> =
            surface::offers(&release).await.into_iter().map(|offer| offer.line).collect();
        let recorded = read(&release.join("surface.txt"));
        let broken: Vec<&str> = recorded.lines().filter(|line| !offered.contains(*line)).collect();
        assert_eq!(broken, [""; 0], "{}", release.display());
    }
}

#[test]
fn no_released_migration_or_database_is_edited() {
    for release in releases() {
        for line in read(&release.join("checksums.txt")).lines() {
            let (_, file) = line.split_once("  ").unwrap();
            assert_eq!(checksum_line(file), line);
        }
    }
}

/// A CSV file's rows or a JSON Lines file's lines, as objects.
pub fn records(text: &str) -> Vec<Value> {
    let Some(text) = text.strip_prefix('\u{feff}') else {
        return text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    };
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    reader.records().map(|row| header.iter().zip(&row.unwrap()).collect()).collect()
}

/// Keys may have been added since.
pub fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, value)| now.get(key).is_some_and(|own| holds(own, value)))
        }
        (Value::Array(own), Value::Array(items)) => {
            own.len() == items.len() && own.iter().zip(items).all(|(own, item)| holds(own, item))
        }
        _ => now == then,
    }
}

#[tokio::test]
async fn every_released_database_opens_whole() {
    for (release, engine) in
        releases().iter().flat_map(|release| [(release, "sqlite"), (release, "postgres")])
    {
        let db = open(release, engine).await;
        // The first migrates it, if need be.
        run(&db, "export labels").output();
        run(&db, "check").output();
        let recorded: Value =
            serde_json::from_str(&read(&release.join(format!("{engine}-exports.json")))).unwrap();
        let now: Value = exports(&db).into_iter().map(|(kind, text)| (kind, records(&text))).collect();
        assert!(holds(&now, &recorded), "{} on {engine}: {now}", release.display());
    }
}

#[tokio::test]
async fn upgrading_0_1_0_finds_its_deletions_and_works_out_outcomes_and_damage_again() {
    for engine in ["sqlite", "postgres"] {
        let db = open(Path::new(&format!("{ROOT}/tests/released/0.1.0")), engine).await;
        // Every trajectory of the first run has a review, so a prune may have taken its others.
        db.run_sql(
            "INSERT INTO audit (id, at, actor, action, detail) VALUES
             (9001, 4000000000000, 'lead', 'delete', '2 trajectories of live'),
             (9002, 4000000000000, 'lead', 'delete', '5 trajectories of all runs'),
             (9003, 1, 'lead', 'delete', '3 trajectories of other');
             UPDATE runs SET name = 'pruned' WHERE id = 1;
             UPDATE trajectories SET damaged = FALSE, code_outcome = 'failed'",
        )
        .await;
        let report = |name: &str| run(&db, &format!("report --run {name} --json")).json();
        let remnants = ["live", "pruned", "other", "gold"].map(|name| report(name)["remnant"] == true);
        assert_eq!(remnants, [true, true, false, false], "{engine}");
        assert_eq!([&report("other")["passed"], &report("odd")["damaged"]], [1, 1], "{engine}");
    }
}

#[tokio::test]
async fn upgrading_0_1_0_adds_a_cause_as_a_new_version_and_the_open_reading_rubric() {
    for engine in ["sqlite", "postgres"] {
        let db = open(Path::new(&format!("{ROOT}/tests/released/0.1.0")), engine).await;
        for _ in 0..2 {
            let service = Service::open(&db.location, "http://localhost").await.unwrap();
            let versions = service.rubric_versions(&Actor::Operator).await.unwrap();
            let has_cause = |version: &RubricVersion| {
                version.rubric.criterion("cause").map(|cause| cause.level("rule").is_some())
            };
            assert_eq!(
                Vec::from_iter(versions.iter().map(has_cause)),
                [Some(true), Some(false), None],
                "{engine}"
            );
            assert!(service.open_reading_rubric(&Actor::Operator).await.unwrap().is_some());
            service.close().await;
        }
    }
}

#[tokio::test]
async fn after_upgrading_0_1_0_all_is_open_and_what_was_made_from_a_run_follows_it() {
    for engine in ["sqlite", "postgres"] {
        let db = open(Path::new(&format!("{ROOT}/tests/released/0.1.0")), engine).await;
        let service = Service::open(&db.location, "http://localhost").await.unwrap();
        let lead = Actor::Person(service.user_named(&Actor::Operator, "lead").await.unwrap());
        let counts = async |actor: &Actor| {
            let service = service.narrowed_to(actor).await.unwrap();
            [
                service.runs(actor).await.unwrap().len(),
                service.cases(actor, &CaseFilter::default()).await.unwrap().len(),
                service.worklists(actor).await.unwrap().len(),
                service.latest_imports(actor, 100).await.unwrap().len(),
                service.export_records(actor, None).await.unwrap().len(),
            ]
        };
        assert_eq!([counts(&lead).await, counts(&Actor::Operator).await], [[5, 1, 4, 4, 1]; 2], "{engine}");

        let group = service.create_group(&Actor::Operator, "inside").await.unwrap();
        for run in ["gold", "odd"] {
            service.restrict_run(&Actor::Operator, run, Some([group].into())).await.unwrap();
        }
        assert_eq!(counts(&lead).await, [3, 0, 2, 2, 0], "{engine}");
        service.close().await;
    }
}

/// `scripts/record-release` runs this, with the version.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "it writes a release's files"]
async fn record_a_release() {
    let repository = Path::new(ROOT).join("..");
    let folder = format!("server/tests/released/{}", std::env::var("STEPMARK_RELEASE").unwrap());
    let release = repository.join(&folder);
    std::fs::create_dir(&release).unwrap();
    let sqlite = fill(TestDatabase::sqlite()).await;
    run(&sqlite.db, &format!("backup {}", release.join("sqlite.sqlite3").display())).output();

    let postgres = fill(TestDatabase::postgres().await).await;
    let (url, schema) =
        (postgres.db.location.split('?').next().unwrap(), postgres.db.location.rsplit("%3D").next().unwrap());
    let dump = std::process::Command::new("pg_dump")
        .args([url, "--schema", schema, "--inserts", "--no-owner"])
        .output()
        .unwrap();
    assert!(dump.status.success());
    // Without its schema's name, it loads into any.
    let is_setup = |line: &str| {
        line.is_empty()
            || ["--", "\\", "SET ", "SELECT pg_catalog.set_config", "CREATE SCHEMA"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let sql = String::from_utf8(dump.stdout).unwrap().replace(&format!("{schema}."), "");
    std::fs::write(
        release.join("postgres.sql"),
        sql.lines().filter(|line| !is_setup(line)).map(|line| format!("{line}\n")).collect::<String>(),
    )
    .unwrap();

    for (engine, site) in [("sqlite", sqlite), ("postgres", postgres)] {
        let all: Value = exports(&site.db).into_iter().map(|(kind, text)| (kind, records(&text))).collect();
        std::fs::write(release.join(format!("{engine}-exports.json")), format!("{all}\n")).unwrap();
    }

    let manual = Manual::read(&repository);
    let shown = surface::offers(&release).await.into_iter().filter(|offer| manual.shows(&offer.sign));
    write_lines(&release.join("surface.txt"), shown.map(|offer| offer.line).collect());

    let mut files = vec![format!("{folder}/sqlite.sqlite3"), format!("{folder}/postgres.sql")];
    for migrations in ["migrations/sqlite", "migrations/postgres"] {
        for entry in std::fs::read_dir(repository.join(migrations)).unwrap() {
            files.push(format!("{migrations}/{}", entry.unwrap().file_name().display()));
        }
    }
    write_lines(&release.join("checksums.txt"), files.iter().map(|file| checksum_line(file)).collect());
}
