use std::time::Duration;

use sqlx::{Connection, Executor, SqliteConnection};
use stepmark_model::Role;
use stepmark_store::testing::TestDatabase;
use stepmark_store::{Access, Store};

stepmark_store::on_both_databases!(
    a_foreign_database_is_refused_untouched,
    a_newer_database_is_refused_untouched,
    processes_that_start_together_migrate_once,
    a_transaction_counts_only_once_committed,
    nul_in_text_reads_back_alike,
    a_commit_waits_for_the_disk,
);

/// Why the database does not open. A SQLite file must be left as it was.
async fn refusal(db: &TestDatabase) -> String {
    let bytes = || std::fs::read(&db.location).ok();
    let before = bytes();
    let error = Store::open(&db.location).await.err().expect("a refusal");
    assert!(bytes() == before, "the file changed");
    error.message.en
}

async fn a_foreign_database_is_refused_untouched(db: TestDatabase) {
    db.run_sql("CREATE TABLE invoices (id BIGINT)").await;
    let message = refusal(&db).await;
    assert!(message.contains("not a Stepmark database") && message.contains("invoices"), "{message}");
}

async fn a_newer_database_is_refused_untouched(db: TestDatabase) {
    Store::open(&db.location).await.unwrap().close().await;
    db.run_sql("INSERT INTO stepmark_schema VALUES (9999, 0)").await;
    let message = refusal(&db).await;
    assert!(message.contains("schema version 9999"), "{message}");
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_untouched() {
    let db = TestDatabase::sqlite();
    std::fs::write(&db.location, "{\"task_id\": 1, \"steps\": []}\n".repeat(10)).unwrap();
    let message = refusal(&db).await;
    assert!(message.contains("not a database"), "{message}");
}

async fn processes_that_start_together_migrate_once(db: TestDatabase) {
    let open = || Store::open(&db.location);
    let (one, two, three) = tokio::try_join!(open(), open(), open()).unwrap();
    for store in [one, two, three] {
        assert_eq!(store.read().await.unwrap().users().await.unwrap(), []);
    }
}

/// SQLite shuts even readers out while a process switches to WAL, or folds its log in as it exits.
#[tokio::test]
async fn opening_waits_for_a_process_that_has_the_whole_file() {
    let db = TestDatabase::sqlite();
    Store::open(&db.location).await.unwrap().close().await;
    for access in [Access::Server, Access::Command, Access::Inspect] {
        let other = Store::open_as(&db.location, Access::Alone).await.unwrap();
        let leaves = async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            other.close().await;
        };
        let (opened, ()) = tokio::join!(Store::open_as(&db.location, access), leaves);
        let store = opened.unwrap();
        assert_eq!(store.read().await.unwrap().users().await.unwrap(), []);
        store.close().await;
    }
}

#[tokio::test]
async fn a_file_that_is_removed_while_opening_waits_is_not_made_again() {
    let db = TestDatabase::sqlite();
    let restore = Store::open_as(&db.location, Access::Alone).await.unwrap();
    let fails = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        std::fs::remove_file(&db.location).unwrap();
        restore.close().await;
    };
    let (opened, ()) = tokio::join!(biased; Store::open(&db.location), fails);
    assert!(opened.is_err() && !std::fs::exists(&db.location).unwrap());
}

#[tokio::test]
async fn saves_go_on_while_reclaiming_space_waits_for_a_reader() {
    let db = TestDatabase::sqlite();
    let store = Store::open(&db.location).await.unwrap();
    let mut backup = SqliteConnection::connect(&db.location).await.unwrap();
    backup.execute("BEGIN; SELECT * FROM users").await.unwrap();
    let reclaiming = tokio::spawn({
        let store = store.clone();
        async move { store.reclaim_space().await }
    });
    for n in 0..20 {
        let mut tx = store.write().await.unwrap();
        tx.insert_user(&n.to_string(), Role::Lead, None).await.unwrap();
        tx.commit().await.unwrap();
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let log_bytes = || std::fs::metadata(format!("{}-wal", db.location)).unwrap().len();
    assert!(!reclaiming.is_finished() && log_bytes() > 0);
    backup.close().await.unwrap();
    reclaiming.await.unwrap().unwrap();
    assert_eq!(log_bytes(), 0);
}

async fn a_transaction_counts_only_once_committed(db: TestDatabase) {
    let store = Store::open(&db.location).await.unwrap();
    let mut dropped = store.write().await.unwrap();
    dropped.insert_user("Dropped", Role::Lead, None).await.unwrap();
    drop(dropped);
    let mut tx = store.write().await.unwrap();
    let kept = tx.insert_user("Kept", Role::Lead, None).await.unwrap();
    tx.commit().await.unwrap();
    store.close().await;

    let reopened = Store::open(&db.location).await.unwrap();
    assert_eq!(reopened.read().await.unwrap().users().await.unwrap(), [kept]);
}

async fn nul_in_text_reads_back_alike(db: TestDatabase) {
    let store = Store::open(&db.location).await.unwrap();
    let mut tx = store.write().await.unwrap();
    tx.insert_user("a\0b", Role::Lead, None).await.unwrap();
    assert_eq!(tx.user_by_name("a\0b").await.unwrap().unwrap().0.name, "a␀b");
    assert_eq!(tx.user_by_name("a").await.unwrap(), None);
}

/// No kill can show this. The tests' Postgres has it off, as a careless server might.
async fn a_commit_waits_for_the_disk(db: TestDatabase) {
    let store = Store::open(&db.location).await.unwrap();
    match db.location.starts_with("postgres://") {
        true => assert_eq!(store.ask_writer("SHOW synchronous_commit").await, "on"),
        false => assert_eq!(
            store
                .ask_writer(
                    "SELECT synchronous || ' ' || journal_mode FROM pragma_synchronous, pragma_journal_mode"
                )
                .await,
            "2 wal"
        ),
    }
}

#[tokio::test]
async fn a_float_as_text_keeps_every_digit_whatever_the_servers_default() {
    let db = TestDatabase::postgres().await;
    let store = Store::open(&format!("{}%20-c%20extra_float_digits%3D0", db.location)).await.unwrap();
    let sum = store.ask_writer("SELECT CAST(CAST(0.1 AS DOUBLE PRECISION) + 0.2 AS TEXT)").await;
    assert_eq!(sum, "0.30000000000000004");
}
