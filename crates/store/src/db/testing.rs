//! Throwaway databases of both kinds.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use crate::Store;

/// An empty database that lasts as long as this value.
pub struct TestDatabase {
    /// What `--db` takes.
    pub location: String,
    pub folder: TempDir,
}

/// The Postgres server's URL and, if this process started it, the child that stops it when we exit.
static POSTGRES: LazyLock<(String, Option<Child>)> = LazyLock::new(|| {
    if let Ok(url) = std::env::var("STEPMARK_TEST_POSTGRES") {
        return (url, None);
    }
    let mut child = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/with-postgres"))
        .arg("--until-eof")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("scripts/with-postgres runs");
    let mut url = String::new();
    BufReader::new(child.stdout.as_mut().expect("stdout is piped"))
        .read_line(&mut url)
        .expect("it prints a URL");
    assert!(url.starts_with("postgres://"), "Postgres did not start; scripts/test installs it");
    (url.trim().to_owned(), Some(child))
});

impl TestDatabase {
    pub fn sqlite() -> TestDatabase {
        let folder = TempDir::new().expect("a temporary folder");
        TestDatabase { location: folder.path().join("test.db").display().to_string(), folder }
    }

    /// A schema of its own on the shared server.
    pub async fn postgres() -> TestDatabase {
        let folder = TempDir::new().expect("a temporary folder");
        let schema =
            format!("test_{}", &blake3::hash(folder.path().as_os_str().as_encoded_bytes()).to_hex()[..16]);
        let url = &POSTGRES.0;
        let mut conn = PgConnection::connect(url).await.expect("the test Postgres answers");
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}")))
            .execute(&mut conn)
            .await
            .expect("a new schema");
        TestDatabase { location: format!("{url}?options=-c%20search_path%3D{schema}"), folder }
    }

    /// Runs SQL behind the store's back, to set up a fault or an old date.
    pub async fn run_sql(&self, sql: &str) {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        if self.location.starts_with("postgres://") {
            let mut conn = PgConnection::connect(&self.location).await.expect("a connection");
            script.execute(&mut conn).await.expect("the SQL runs");
        } else {
            let url = format!("sqlite://{}?mode=rwc", self.location);
            let mut conn = sqlx::SqliteConnection::connect(&url).await.expect("a connection");
            script.execute(&mut conn).await.expect("the SQL runs");
            conn.close().await.expect("it closes");
        }
    }
}

/// Makes each `async fn name(db: TestDatabase)` into two tests, `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_databases {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::testing::TestDatabase::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                super::$name($crate::testing::TestDatabase::postgres().await).await;
            }
        }
    )+};
}

impl Store {
    /// Runs SQL on a connection that writes, to read or change a setting of that connection's. Gives the first value.
    pub async fn ask_writer(&self, sql: &str) -> String {
        self.write().await.expect("a connection").one(sql, Vec::new()).await.expect("the SQL runs")
    }

    /// Makes writes fail as they do on a full disk, or work again.
    pub async fn fill_disk(&self, is_full: bool) {
        let mut tx = self.write().await.expect("a connection");
        let script = match (tx.is_postgres(), is_full) {
            (false, true) => "PRAGMA max_page_count = 1",
            (false, false) => "PRAGMA max_page_count = 1000000",
            (true, true) => {
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no room' USING ERRCODE = '53100'; END $$;
                 CREATE TRIGGER no_room BEFORE INSERT ON segments EXECUTE FUNCTION no_room();
                 CREATE TRIGGER no_room BEFORE INSERT ON labels EXECUTE FUNCTION no_room()"
            }
            (true, false) => "DROP FUNCTION no_room CASCADE",
        };
        tx.execute_script(script).await.expect("the SQL runs");
        tx.commit().await.expect("it commits");
    }
}
