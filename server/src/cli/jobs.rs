//! `jobs`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use stepmark_model::{JudgingState, Keyed, Progress, paths};
use stepmark_service::{Actor, JobSelection, ListedJob, Service};

use super::Settings;

#[derive(Args)]
pub struct Jobs {
    /// Try the failed ones again, and do all that are waiting
    #[arg(long)]
    retry: bool,
}

fn to_json(job: &ListedJob) -> Value {
    json!({
        "kind": job.kind, "state": job.state, "subject": job.subject.name().en, "progress": job.progress,
        "attempts": job.attempts, "last_error": job.last_error.as_ref().map(|error| &error.en),
    })
}

fn to_line(job: &ListedJob) -> String {
    let mut line = format!("{:9} {:9} {}", job.state.key(), job.kind.key(), job.subject.name());
    if let Progress { done, total: total @ 1.. } = job.progress {
        line += &format!(" ({done} of {total})");
    }
    if let Some(error) = &job.last_error {
        line += &format!(": {error}");
    }
    line
}

impl Jobs {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let actor = &Actor::Operator;
        if self.retry {
            service.retry_jobs(actor, JobSelection::AllFailed).await?;
            service.finish_all_jobs(actor).await?;
        }
        let jobs = service.jobs(actor).await?;
        let mut lines: Vec<String> = jobs.iter().map(to_line).collect();
        let mut of_models = Vec::new();
        for job in service.judgings(actor).await? {
            if !matches!(job.state, JudgingState::Done | JudgingState::Cancelled) {
                let link = service.link(&paths::judges::JOB.with(job.judging.id));
                lines.push(format!("{:9} {:9} {} {link}", job.state.key(), "model", job.title()));
                of_models.push(json!({"state": job.state, "subject": job.title().en, "link": link}));
            }
        }
        let text = if lines.is_empty() {
            "No job is running, waiting or failed.".to_owned()
        } else {
            lines.join("\n")
        };
        settings.print(
            json!({"jobs": jobs.iter().map(to_json).collect::<Value>(), "model_jobs": of_models}),
            text,
        );
        Ok(())
    }
}
