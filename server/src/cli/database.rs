//! `backup`, `restore` and `check`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use stepmark_service::{Actor, Service};

use super::Settings;

#[derive(Args)]
pub struct Backup {
    /// The SQLite file to write
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `backup` wrote
    file: PathBuf,
    /// Replace whatever the database holds
    #[arg(long)]
    overwrite: bool,
}

fn require_other_file(settings: &Settings, file: &Path) -> Result<()> {
    let [own, other] = [std::fs::canonicalize(&settings.db), std::fs::canonicalize(file)].map(Result::ok);
    ensure!(own.is_none() || own != other, "{} is the database itself", file.display());
    Ok(())
}

impl Backup {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let name = self.file.display();
        require_other_file(settings, &self.file)?;
        ensure!(self.overwrite || !self.file.exists(), "{name} exists; add --overwrite to replace it");
        service
            .back_up(&Actor::Operator, &self.file)
            .await
            .with_context(|| format!("cannot back up to {name}"))?;
        let bytes = self.file.metadata()?.len();
        settings.print(
            json!({"file": name.to_string(), "bytes": bytes}),
            format!("Wrote {name}, of {bytes} bytes."),
        );
        Ok(())
    }
}

impl Restore {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let name = self.file.display();
        require_other_file(settings, &self.file)?;
        service
            .restore(&Actor::Operator, &self.file, self.overwrite)
            .await
            .with_context(|| format!("cannot restore from {name}"))?;
        settings.print(json!({"file": name.to_string()}), format!("Restored from {name}."));
        Ok(())
    }
}

pub async fn check(settings: &Settings, service: &Service) -> Result<()> {
    let checked = service.check(&Actor::Operator).await?;
    let summary = format!(
        "Trajectories checked: {}. Labels checked: {}. Faults: {}.",
        checked.rows.get("trajectories").unwrap_or(&0),
        checked.rows.get("labels").unwrap_or(&0),
        checked.faults.len()
    );
    settings.print(json!(checked), [&checked.faults[..], &[summary]].concat().join("\n"));
    ensure!(checked.ok, "the database has faults");
    Ok(())
}
