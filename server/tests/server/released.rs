//! The two promises: what was released keeps working, and its data keeps opening.
//!
//! Each folder of `tests/released` holds one release's databases, their exports and its public surface. None is ever edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use serde_json::Value;
use stepmark_store::testing::TestDatabase;

use crate::everything::{exports, fill};
use crate::program::{run, write};
use crate::site::record;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Commands whose JSON is recorded. They run in this order on the released data.
const COMMANDS: &[&str] = &[
    "report --run gold",
    "report --run odd",
    "compare gold gold",
    "gate --run gold --base gold",
    "screen --run odd",
    "import new.json --run new",
    "preview-redaction new.json",
    "import-tasks tasks.csv --suite new",
    "import-labels labels.csv --grader script --grader-kind code",
    "agreement ratings.csv --scale ordinal --levels 1,2,3",
    "delete --run gold --dry-run",
    "prune --older-than-days 0 --dry-run",
    "user add newcomer --role reviewer",
    "token create --user lead",
    "check",
    "backup copy.db",
];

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

/// Calls `note` with the path of each value that is neither a list nor an object.
fn leaves(path: &str, value: &Value, note: &mut impl FnMut(&str, &Value)) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| leaves(&format!("{path}.{key}"), value, note))
        }
        Value::Array(items) => {
            // Parameters are told apart by their names.
            let name =
                |item: &Value| item.get("in").and(item["name"].as_str()).unwrap_or_default().to_owned();
            items.iter().for_each(|item| leaves(&format!("{path}[{}]", name(item)), item, note));
        }
        leaf => note(path, leaf),
    }
}

fn command_line(path: &str, command: &clap::Command, lines: &mut BTreeSet<String>) {
    lines.insert(format!("command {path}"));
    for (argument, place) in command
        .get_positionals()
        .zip(1..)
        .chain(command.get_arguments().filter(|each| !each.is_positional()).map(|each| (each, 0)))
    {
        let name = argument.get_long().map_or(format!("argument {place}"), |long| format!("--{long}"));
        let mut facts = vec![
            if argument.get_action().takes_values() { "takes a value" } else { "is a switch" }.to_owned(),
        ];
        facts.extend((!argument.is_required_set()).then(|| "is optional".to_owned()));
        facts.extend(argument.get_env().map(|variable| format!("is also {}", variable.display())));
        facts.extend(
            argument.get_default_values().iter().map(|value| format!("defaults to {}", value.display())),
        );
        facts.extend(
            argument.get_possible_values().iter().map(|value| format!("may be {}", value.get_name())),
        );
        lines.extend(facts.into_iter().map(|fact| format!("command {path} {name} {fact}")));
    }
    command
        .get_subcommands()
        .for_each(|inner| command_line(&format!("{path} {}", inner.get_name()), inner, lines));
}

fn json_keys(name: &str, document: &Value, lines: &mut BTreeSet<String>) {
    leaves("", document, &mut |path, value| {
        lines.insert(format!("json {name} {path}"));
        let kind =
            [(value.is_string(), "string"), (value.is_number(), "number"), (value.is_boolean(), "boolean")]
                .into_iter()
                .find(|kind| kind.0);
        lines.extend(kind.map(|(_, kind)| format!("json {name} {path} is a {kind}")));
    });
}

/// One line for each thing that a program may rely on.
async fn surface(release: &Path) -> BTreeSet<String> {
    let (db, mut lines) = (open(release, "sqlite").await, BTreeSet::new());
    command_line("stepmark", &stepmark::cli::Cli::command(), &mut lines);
    leaves("", &crate::api::document(), &mut |path, value| {
        let is_prose = [".description", ".summary", ".tags[]"].iter().any(|ending| path.ends_with(ending))
            || path.starts_with(".info");
        lines.extend((!is_prose).then(|| format!("api {path} = {value}")));
    });
    for (kind, text) in exports(&db) {
        match text.strip_prefix('\u{feff}').and_then(|text| text.lines().next()) {
            // The verdicts' columns follow the fixed ones, and depend on the rubrics.
            Some(header) => lines.extend(
                header
                    .split(',')
                    .zip(1..)
                    .filter(|(name, _)| !name.starts_with("verdict_"))
                    .map(|(name, place)| format!("csv {kind} {place:02} {name}")),
            ),
            None => text
                .lines()
                .for_each(|line| json_keys(kind, &serde_json::from_str(line).unwrap(), &mut lines)),
        }
    }
    write(&db, "new.json", &format!("{}\n{{oops\n", record("a@example.com")));
    write(&db, "tasks.csv", "task_id,risk\na,low\n");
    write(&db, "labels.csv", "trajectory,value\n1,passed\n");
    write(&db, "ratings.csv", "item,a,b\nx,1,1\ny,2,3\nz,3,3\n");
    for command in COMMANDS {
        let ran = run(&db, &format!("{command} --json"));
        let document =
            serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{command}: {}", ran.stderr));
        json_keys(command.split(' ').next().unwrap(), &document, &mut lines);
    }
    let files = ["sqlite", "postgres"]
        .into_iter()
        .flat_map(|engine| std::fs::read_dir(format!("{ROOT}/../migrations/{engine}")).unwrap());
    for file in files
        .map(|entry| entry.unwrap().path())
        .chain(["sqlite.sqlite3", "postgres.sql"].map(|name| release.join(name)))
    {
        let name = file.strip_prefix(file.ancestors().nth(2).unwrap()).unwrap().display();
        lines.insert(format!("file {name} {}", blake3::hash(&std::fs::read(&file).unwrap())));
    }
    lines
}

/// The values of 0.1.0's enums whose keys are not their names in snake case.
const IRREGULAR_KEYS: &[(&str, &str, &str)] = &[
    ("ExportKind", "CaseTasks", "case-tasks"),
    ("ExportKind", "CaseTranscripts", "case-transcripts"),
    ("GateRule", "Cost", "cost_rise"),
    ("GateRule", "Damaged", "damaged_record"),
    ("GateRule", "Drop", "significant_drop"),
    ("GateRule", "Forbidden", "forbidden_action"),
    ("GateRule", "Missing", "missing_tasks"),
    ("GateRule", "Unknown", "unknown_outcome"),
];

/// What a recorded line promises. Where the document of 0.1.0 misdescribed the API, programs rely on the API.
fn promised(line: &str) -> Option<String> {
    // It gave some maps' keys as numbers, though JSON's keys are strings.
    if line.contains(".propertyNames.minimum = ") {
        return None;
    }
    if let Some(map) = line.strip_suffix(r#".propertyNames.type = "integer""#) {
        return Some(format!(r#"{map}.propertyNames.type = "string""#));
    }
    // It listed enums' values by their names in Rust, and not by their keys.
    let listed = line.strip_prefix("api .components.schemas.").and_then(|rest| rest.split_once(".enum[] = "));
    let Some((schema, value)) = listed else { return Some(line.to_owned()) };
    let name = value.trim_matches('"');
    let key = match IRREGULAR_KEYS.iter().find(|(of, named, _)| *of == schema && *named == name) {
        Some((.., key)) => key.to_string(),
        None => snake_case(name),
    };
    Some(format!(r#"api .components.schemas.{schema}.enum[] = "{key}""#))
}

fn snake_case(name: &str) -> String {
    let mut key = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !key.is_empty() {
            key.push('_');
        }
        key.push(letter.to_ascii_lowercase());
    }
    key
}

#[tokio::test]
async fn nothing_that_was_released_is_removed_renamed_or_retyped() {
    for release in releases() {
        let (now, recorded) = (surface(&release).await, read(&release.join("surface.txt")));
        assert_eq!(
            Vec::from_iter(recorded.lines().filter_map(promised).filter(|line| !now.contains(line))),
            Vec::<String>::new(),
            "{}",
            release.display()
        );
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

/// `scripts/record-release` runs this, with the folder to fill.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "it writes a release's files"]
async fn record_a_release() {
    let release = PathBuf::from(std::env::var("STEPMARK_RELEASE").unwrap());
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
    std::fs::write(
        release.join("surface.txt"),
        surface(&release).await.into_iter().map(|line| line + "\n").collect::<String>(),
    )
    .unwrap();
}
