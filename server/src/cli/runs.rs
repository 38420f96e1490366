//! `delete` and `prune`.

use anyhow::Result;
use clap::Args;
use serde_json::json;
use stepmark_model::{Removal, Removed, TrajectoryId};
use stepmark_service::{Actor, Service};

use super::Settings;

#[derive(Args)]
pub struct Delete {
    #[arg(long, value_name = "NAME")]
    run: String,
    #[command(flatten)]
    options: RemovalOptions,
}

#[derive(Args)]
pub struct Prune {
    /// Delete trajectories to which nothing has been added for this long
    #[arg(long, value_name = "DAYS")]
    older_than_days: u32,
    /// Only in this run
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    #[command(flatten)]
    options: RemovalOptions,
}

#[derive(Args)]
struct RemovalOptions {
    /// Say what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
    /// Labelled trajectories to delete all the same, with their labels
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    including: Vec<TrajectoryId>,
    /// The fingerprint that a dry run gave; if anything else would go now, nothing does
    #[arg(long, value_name = "FINGERPRINT")]
    seen: Option<String>,
}

impl Delete {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        self.options.remove(Some(self.run), None, settings, service).await
    }
}

impl Prune {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        self.options.remove(self.run, Some(self.older_than_days), settings, service).await
    }
}

impl RemovalOptions {
    async fn remove(
        self,
        run: Option<String>,
        older_than_days: Option<u32>,
        settings: &Settings,
        service: &Service,
    ) -> Result<()> {
        let removal = Removal { run, older_than_days, including: self.including, seen: self.seen };
        let removed = if self.dry_run {
            service.preview_removal(&Actor::Operator, &removal).await?
        } else {
            service.remove(&Actor::Operator, &removal).await?
        };
        let Removed { deleted, bytes, kept, losses, joined_run, fingerprint } = &removed;
        let verb = if self.dry_run { "Would delete" } else { "Deleted" };
        let mut text = format!("{verb} {deleted} trajectories, of {bytes} bytes.");
        if !losses.0.is_empty() {
            text += &format!(" With them:\n{}", losses.describe());
        }
        if let Some(run) = joined_run {
            text += &format!("\nIts joined conversations stay in the run “{run}” until that is deleted too.");
        }
        if self.dry_run {
            text += &format!("\nFingerprint, for --seen: {fingerprint}");
        }
        if !kept.is_empty() {
            let ids = kept.iter().map(TrajectoryId::to_string).collect::<Vec<_>>().join(",");
            text += &format!(
                "\nPeople have worked on or are waiting for {}, which stay unless named with --including: {ids}",
                kept.len()
            );
        }
        settings
            .print(json!({"dry_run": self.dry_run, "deleted": deleted, "bytes": bytes, "kept": kept, "losses": losses, "fingerprint": fingerprint}), text);
        Ok(())
    }
}
