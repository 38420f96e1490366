//! Runs the `stepmark` program.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use stepmark_store::testing::TestDatabase;

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn output(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.output()).unwrap()
    }

    pub fn fails(self, code: i32, saying: &str) {
        assert_eq!(self.code, code, "{}", self.stderr);
        assert!(self.stderr.contains(saying), "{}", self.stderr);
    }
}

pub fn write(db: &TestDatabase, name: &str, text: &str) {
    std::fs::write(db.folder.path().join(name), text).unwrap();
}

/// Runs the program in the database's folder, with `stdin` as its input.
pub fn run_with(db: &TestDatabase, arguments: &str, stdin: &str) -> Ran {
    write(db, "stdin", stdin);
    let output = Command::new(env!("CARGO_BIN_EXE_stepmark"))
        .args(arguments.split(' '))
        .env_clear()
        .env("STEPMARK_DB", &db.location)
        .current_dir(db.folder.path())
        .stdin(File::open(db.folder.path().join("stdin")).unwrap())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn run(db: &TestDatabase, arguments: &str) -> Ran {
    run_with(db, arguments, "")
}

/// A folder of `../shared`, which is kept beside the repository.
pub fn shared(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(name);
    assert!(folder.is_dir(), "../shared/{name} is absent");
    folder
}
