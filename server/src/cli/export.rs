//! `export`.

use std::io::{ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use clap::Args;
use stepmark_model::Filter;
use stepmark_service::{Actor, Damaged, ExportKind, ExportOptions, Service, TableFormat};

use super::patterns::Patterns;
use super::{keyed, remark};

#[derive(Args)]
pub struct Export {
    /// What to export
    #[arg(value_parser = keyed::<ExportKind>())]
    kind: ExportKind,
    /// Only this run
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// How to write a table
    #[arg(long, value_name = "FORMAT", value_parser = keyed::<TableFormat>(), default_value = "csv")]
    format: TableFormat,
    /// Leave out trajectories whose record is damaged
    #[arg(long)]
    without_damaged: bool,
    /// Replace keys, e-mail addresses, and phone, card and resident ID numbers
    #[arg(long)]
    redact: bool,
    /// Write the export's record here: its filter, rubric versions, row count and checksum
    #[arg(long, value_name = "FILE")]
    record: Option<std::path::PathBuf>,
    #[command(flatten)]
    patterns: Patterns,
}

impl Export {
    pub async fn run(self, service: &Service) -> Result<()> {
        let is_binary = self.format == TableFormat::Xlsx;
        ensure!(!(is_binary && std::io::stdout().is_terminal()), "a workbook is not text; add `> FILE.xlsx`");
        let filter = Filter {
            run: self.run,
            damaged: Damaged::left_out_if(self.without_damaged).as_filter(),
            ..Filter::default()
        };
        let options = ExportOptions {
            redact: self.redact,
            table: self.format,
            patterns: self.patterns.redact_pattern,
            ..ExportOptions::default()
        };
        let mut export = service.export(&Actor::Operator, self.kind, &filter, options).await?;
        while let Some(chunk) = export.next_chunk().await? {
            match std::io::stdout().write_all(&chunk) {
                // Whatever reads the pipe, such as `head`, has what it wanted.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
                written => written?,
            }
        }
        std::io::stdout().flush()?;
        let record = export.record();
        remark(format!(
            "Export {}: {} rows, SHA-256 {}",
            record.id,
            record.rows,
            record.sha256.as_deref().unwrap_or_default()
        ));
        let Some(file) = self.record else { return Ok(()) };
        std::fs::write(&file, serde_json::to_string_pretty(record)? + "\n")
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
