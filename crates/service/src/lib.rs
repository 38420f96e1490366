//! Stepmark's use cases. Each takes the acting user, and this is the one place for permissions and
//! blinding. Pages, the API and the CLI call these functions and hold no rules of their own.

mod accounts;
mod actor;
mod cases;
mod checkpoints;
mod closing;
mod comments;
mod decisions;
mod demo;
mod derive;
mod discussions;
mod estimate;
mod export;
mod flags;
mod gate;
mod gold;
mod graders;
mod grading;
mod import;
mod ingest;
mod live;
mod managing;
mod outside;
mod queues;
mod ratings;
mod redaction;
mod removal;
mod reports;
mod results;
mod rewards;
mod rounds;
mod rubrics;
mod runs;
mod saved_filters;
mod saving;
mod screening;
mod search;
mod secret;
mod sign_in;
mod slices;
mod stakes;
mod stalls;
mod suites;
mod tokens;
mod trajectories;
mod trials;
mod upgrade;
mod upkeep;
mod withholding;
mod worklists;

use std::sync::Arc;

use stepmark_model::{Error, MAX_NOTE, Phrase, Result, phrase};
use tokio::sync::Notify;

pub use actor::Actor;
pub use cases::{CaseDetail, CaseDraft};
pub use decisions::Disagreement;
pub use demo::DemoUsers;
pub use estimate::QueueReport;
pub use export::{Export, ExportKind, ExportOptions, TranscriptSpan, csv_file, transcript};
pub use gate::{GateQuestion, GateReport};
pub use gold::{GoldReport, GoldReview, ReviewerRecord};
pub use graders::{BY_CODE, GraderReport};
pub use import::ImportOptions;
pub use ingest::MAX_SPANS;
pub use live::{Feedback, Received};
pub use managing::{Managed, Outlook};
pub use outside::UnplacedLabels;
pub use queues::QueueSettings;
pub use ratings::{RatedTable, read_ratings};
pub use reports::{Compared, RunReport};
pub use results::{Discussed, RoundResults};
pub use rounds::{Repair, Stage};
pub use runs::Integrity;
pub use screening::{Hits, RuleRecord, ScreenedTrajectory};
pub use secret::MIN_PASSWORD;
pub use sign_in::SIGN_IN_DAYS;
pub use stalls::Remedy;
pub use stepmark_analysis::estimate::{FailureRate, Strata};
pub use stepmark_analysis::screening::{Rule, rules};
pub use stepmark_formats::ratings::Selection as RatingSelection;
pub use stepmark_formats::sheet::MAX_SHEET_BYTES;
pub use stepmark_formats::tasks::tool_names;
pub use stepmark_formats::{Input, Source, otlp_http};
pub use stepmark_store::{Access, AuditEntry, Facets, Import, Problems, SavedFilter, Store};
pub use suites::{TaskEdits, TasksImported};
pub use trajectories::{Listing, PAGE_SIZE, Record, Turn, page_count};
pub use upkeep::Checked;
pub use worklists::{NewWorklist, WorklistItem, WorklistStatus};

#[derive(Clone)]
pub struct Service {
    store: Store,
    /// Where people reach this server, without a closing slash.
    public_url: Arc<str>,
    records: Arc<trajectories::RecordCache>,
    confirmed: Arc<search::Confirmed>,
    finder: Arc<redaction::FinderCache>,
    screener: Arc<screening::ScreenerCache>,
    work_arrived: Arc<Notify>,
}

impl Service {
    /// Opens a file path or a `postgres://` URL.
    pub async fn open(database: &str, public_url: &str) -> Result<Service> {
        Service::over(Store::open(database).await?, public_url).await
    }

    pub async fn over(store: Store, public_url: &str) -> Result<Service> {
        let service = Service {
            store,
            public_url: public_url.trim_end_matches('/').into(),
            records: Arc::new(trajectories::new_cache()),
            confirmed: Arc::new(search::new_cache()),
            finder: Arc::default(),
            screener: Arc::default(),
            work_arrived: Arc::default(),
        };
        service.ensure_default_rubric().await?;
        // A restore replaces what is there, and a backup or a check must find it as it was.
        if matches!(service.store.access(), Access::Server | Access::Command) {
            service.finish_upgrade().await?;
        }
        Ok(service)
    }

    pub async fn close(&self) {
        self.store.close().await;
    }

    /// The full address of `path`, for use outside the browser.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url)
    }
}

/// Runs heavy computation off the threads that answer requests.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unavailable)?
}

/// A note as typed, trimmed, if it says something and is within the limit. `if_empty` asks for it.
fn clean_note(text: &str, if_empty: Phrase) -> Result<&str> {
    let text = text.trim();
    match text.chars().count() {
        0 => Err(Error::invalid(if_empty)),
        1..=MAX_NOTE => Ok(text),
        length => Err(Error::invalid(phrase!(
            "This has {length} characters, and may have at most {MAX_NOTE}.",
            "此内容有 {length} 个字符，最多允许 {MAX_NOTE} 个。"
        ))),
    }
}

/// Stands for something that a page showed, so that a later request can name it.
fn fingerprint(shown: &impl serde::Serialize) -> Result<String> {
    Ok(stepmark_store::fingerprint(shown)?.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A name as typed, trimmed, if it is one line of a sensible length.
fn clean_name(name: &str) -> Result<&str> {
    const MAX: usize = 200;
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX || name.chars().any(char::is_control) {
        return Err(Error::invalid(phrase!(
            "A name must be one line of 1 to {MAX} characters.",
            "名称须为一行，长度 1 至 {MAX} 个字符。"
        )));
    }
    Ok(name)
}
