//! All that the program offers to other programs, a line each. A release records the lines that its manual shows.

use std::path::Path;

use clap::CommandFactory;
use serde_json::Value;
use stepmark_store::testing::TestDatabase;

use super::manual::{Sign, names_in};
use crate::everything::exports;
use crate::program::{run, write};
use crate::site::record;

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

pub struct Offer {
    pub line: String,
    pub sign: Sign,
}

impl Offer {
    fn name(line: String, shown_as: &str) -> Offer {
        Offer { line, sign: Sign::Anywhere(names_in(shown_as)) }
    }

    fn key(line: String, shown_as: &str) -> Offer {
        Offer { line, sign: Sign::InOneSection(names_in(shown_as)) }
    }
}

pub async fn offers(release: &Path) -> Vec<Offer> {
    let db = super::open(release, "sqlite").await;
    let mut offers = Vec::new();
    add_command("stepmark", &stepmark::cli::Cli::command(), &mut offers);
    add_api(&crate::api::document(), &mut offers);
    add_exports(&db, &mut offers);
    add_printed_json(&db, &mut offers);
    offers
}

fn add_command(path: &str, command: &clap::Command, offers: &mut Vec<Offer>) {
    offers.push(Offer::name(format!("command {path}"), path));
    for (argument, place) in command.get_positionals().zip(1..) {
        add_argument(&format!("command {path} argument {place}"), path, argument, offers);
    }
    for argument in command.get_arguments() {
        if let Some(long) = argument.get_long() {
            let flag = format!("{path} --{long}");
            add_argument(&format!("command {flag}"), &flag, argument, offers);
        }
    }
    for inner in command.get_subcommands() {
        add_command(&format!("{path} {}", inner.get_name()), inner, offers);
    }
}

fn add_argument(subject: &str, shown_as: &str, argument: &clap::Arg, offers: &mut Vec<Offer>) {
    let mut add = |fact: &str, value: &str| {
        let line = format!("{subject} {fact} {value}");
        offers.push(Offer::name(line.trim_end().to_owned(), &format!("{shown_as} {value}")));
    };
    if !argument.get_action().takes_values() {
        return add("is a switch", "");
    }
    add("takes a value", "");
    if !argument.is_required_set() {
        add("is optional", "");
    }
    if let Some(variable) = argument.get_env() {
        add("is also", &variable.to_string_lossy());
    }
    for value in argument.get_default_values() {
        add("defaults to", &value.to_string_lossy());
    }
    for value in argument.get_possible_values() {
        add("may be", value.get_name());
    }
}

fn add_api(document: &Value, offers: &mut Vec<Offer>) {
    for (path, methods) in document["paths"].as_object().unwrap() {
        let route = Vec::from_iter(
            path.trim_start_matches("/api/v1").split('/').filter(|part| !part.starts_with('{')),
        )
        .join(" ");
        for (method, operation) in methods.as_object().unwrap() {
            let subject = format!("api {} {path}", method.to_uppercase());
            offers.push(Offer::name(subject.clone(), &route));
            for parameter in operation["parameters"].as_array().into_iter().flatten() {
                let name = parameter["name"].as_str().unwrap();
                if parameter["in"] == "query" {
                    offers.push(Offer::key(format!("{subject} takes ?{name}"), &format!("{route} {name}")));
                }
            }
            for (status, response) in operation["responses"].as_object().unwrap() {
                if status.starts_with('2') {
                    add_body(document, response, &format!("{subject} gives"), &route, offers);
                } else {
                    add_body(document, response, "api failure gives", "", offers);
                }
            }
            add_body(document, &operation["requestBody"], &format!("{subject} takes"), &route, offers);
        }
    }
}

fn add_body(document: &Value, body: &Value, subject: &str, route: &str, offers: &mut Vec<Offer>) {
    let schema = &body["content"]["application/json"]["schema"];
    walk_schema(document, schema, "", &mut |path, schema| {
        let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        for kind in types.iter().filter_map(Value::as_str).filter(|kind| !["null", "object"].contains(kind)) {
            offers.push(Offer::key(format!("{subject} {path} of type {kind}"), &format!("{route} {path}")));
        }
        for value in schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            offers
                .push(Offer::key(format!("{subject} {path} = {value}"), &format!("{route} {path} {value}")));
        }
    });
}

/// Calls `note` with the path and the schema of each key.
fn walk_schema(document: &Value, schema: &Value, path: &str, note: &mut dyn FnMut(&str, &Value)) {
    // A schema may refer to itself.
    const DEEPEST_KEY: usize = 6;
    if let Some(reference) = schema["$ref"].as_str() {
        return walk_schema(document, document.pointer(&reference[1..]).unwrap(), path, note);
    }
    if schema.is_null() || path.matches(['.', '[']).count() > DEEPEST_KEY {
        return;
    }
    if path.contains('.') {
        note(path, schema);
    }
    for part in ["allOf", "anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        walk_schema(document, part, path, note);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        walk_schema(document, inner, &format!("{path}.{key}"), note);
    }
    walk_schema(document, &schema["items"], &format!("{path}[]"), note);
}

fn add_exports(db: &TestDatabase, offers: &mut Vec<Offer>) {
    for (kind, text) in exports(db) {
        if let Some(csv) = text.strip_prefix('\u{feff}') {
            for column in csv.lines().next().unwrap().split(',') {
                offers.push(Offer::name(format!("csv {kind} {column}"), &format!("{kind} {column}")));
            }
        } else {
            for line in text.lines() {
                add_json(kind, "", &serde_json::from_str(line).unwrap(), offers);
            }
        }
    }
}

fn add_printed_json(db: &TestDatabase, offers: &mut Vec<Offer>) {
    write(db, "new.json", &format!("{}\n{{oops\n", record("a@example.com")));
    write(db, "tasks.csv", "task_id,risk\na,low\n");
    write(db, "labels.csv", "trajectory,value\n1,passed\n");
    write(db, "ratings.csv", "item,a,b\nx,1,1\ny,2,3\nz,3,3\n");
    for command in COMMANDS {
        let ran = run(db, &format!("{command} --json"));
        let document =
            serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{command}: {}", ran.stderr));
        add_json(command.split(' ').next().unwrap(), "", &document, offers);
    }
}

/// `source` is the command or the export that gave it.
fn add_json(source: &str, path: &str, value: &Value, offers: &mut Vec<Offer>) {
    let mut add = |fact: &str| {
        offers.push(Offer::key(format!("json {source} {path}{fact}"), &format!("{source} {path}")))
    };
    if !path.is_empty() {
        add("");
    }
    match value {
        Value::Null => {}
        Value::Bool(_) => add(" is a boolean"),
        Value::Number(_) => add(" is a number"),
        Value::String(_) => add(" is a string"),
        Value::Array(items) => {
            for item in items {
                add_json(source, &format!("{path}[]"), item, offers);
            }
        }
        Value::Object(fields) => {
            for (key, inner) in fields {
                add_json(source, &format!("{path}.{key}"), inner, offers);
            }
        }
    }
}
