//! A run's report as one file to share.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::Result;
use stepmark_service::{AnswerQuestion, ExampleText};

use super::details::{ReportBody, ReportQuery};
use crate::runs::about::AboutRun;
use crate::ui::numbers::day;
use crate::ui::shared_file::{FileQuery, SharedFile, save_as};

pub async fn report_file(file: &SharedFile<'_>, query: &ReportQuery) -> Result<String> {
    let SharedFile { service, actor, redact, .. } = *file;
    let text = if redact { ExampleText::Redacted } else { ExampleText::AsStored };
    let answer = service.answer(actor, &AnswerQuestion { text, ..query.question() }).await?;
    let integrity = service.integrity(actor, &query.run, 1).await?;
    let body = || {
        view! {
            <h1>{query.run.clone()}</h1>
            <AboutRun run_report=&answer.run_report>
                <span>{day(chrono::Utc::now().timestamp_millis())}</span>
            </AboutRun>
            <ReportBody query answer=&answer integrity=&integrity />
        }
    };
    file.write(&query.run, &[], body).await
}

pub async fn download(
    visit: Visit,
    Params(query): Params<ReportQuery>,
    Params(how): Params<FileQuery>,
) -> Reply {
    Ok(save_as("report", report_file(&SharedFile::of(&visit, how)?, &query).await?))
}
