//! `report`, `compare`, `gate` and `import-tasks`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use stepmark_analysis::report::{Ruling, TaskChange};
use stepmark_analysis::themes::ThemeCount;
use stepmark_app::{ReportQuery, SharedFile, comparison_file, report_file};
use stepmark_model::{Lang, RunCounts, TaskKey};
use stepmark_service::{Actor, Damaged, GateQuestion, JudgedRate, RunReport, Service, TasksImported};

use super::agreement::read_file;
use super::{Settings, keyed};

/// The gate's exit status when it could not decide, for whatever reason.
pub const UNDECIDED: u8 = 2;

#[derive(Args)]
pub struct Report {
    #[arg(long, value_name = "NAME")]
    run: String,
    /// Leave out trajectories whose record is damaged
    #[arg(long)]
    without_damaged: bool,
    /// The run that the file compares it with [default: the one before it]
    #[arg(long, value_name = "NAME", requires = "html")]
    base: Option<String>,
    #[command(flatten)]
    file: HtmlFile,
}

#[derive(Args)]
struct HtmlFile {
    /// Also write it here, as one HTML file that opens with no account
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// In that file, replace keys, e-mail addresses, and phone, card and resident ID numbers
    #[arg(long, requires = "html")]
    redact: bool,
    /// That file's language
    #[arg(long, value_name = "LANG", value_parser = keyed::<Lang>(), default_value = "en", requires = "html")]
    lang: Lang,
}

impl HtmlFile {
    async fn write(
        &self,
        service: &Service,
        content: impl AsyncFnOnce(&SharedFile) -> stepmark_model::Result<String>,
    ) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let html =
            content(&SharedFile { service, actor: &Actor::Operator, lang: self.lang, redact: self.redact })
                .await?;
        std::fs::write(path, html).with_context(|| format!("cannot write {}", path.display()))
    }
}

#[derive(Args)]
pub struct Compare {
    /// The run to compare against
    base: String,
    candidate: String,
    #[command(flatten)]
    file: HtmlFile,
}

#[derive(Args)]
pub struct Gate {
    #[arg(long, value_name = "NAME")]
    run: String,
    /// The run to check drops and costs against
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Block a pass rate below this fraction, such as 0.8 [default: the policy's]
    #[arg(long, value_name = "R")]
    min_pass_rate: Option<f64>,
    /// Also write the ruling here, as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write the ruling here, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Args)]
pub struct ImportTasks {
    /// CSV, .xlsx, JSON Lines or a JSON array; - is stdin
    file: PathBuf,
    #[arg(long, value_name = "NAME")]
    suite: String,
    /// The suite's version that the file was made from; what has changed since is merged, or refused
    #[arg(long, value_name = "N")]
    seen_version: Option<i64>,
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn judge_line(JudgedRate { judge, run, passed, failed, corrected, .. }: &JudgedRate) -> String {
    let rate = corrected.as_ref().map_or("No rate until people review a random sample".to_owned(), |found| {
        let kind = if found.uses_judge { "Corrected pass rate" } else { "Pass rate by people alone" };
        let [rate, low, high] = [found.rate, found.ci.0, found.ci.1].map(percent);
        format!(
            "{kind} {rate}, 95% interval {low} to {high}, with {} verdicts on a sample drawn from {}",
            found.verdicts, found.trajectories
        )
    });
    format!("The model judge {judge} passed {passed} and failed {failed} of {run}. {rate}.")
}

fn theme_line(theme: &ThemeCount) -> String {
    let rate = theme.share.as_ref().map_or("a count, not a rate".to_owned(), |share| {
        let [estimate, low, high] = [share.estimate, share.ci.0, share.ci.1].map(percent);
        format!("{estimate} of the {} drawn from, 95% interval {low} to {high}", share.population)
    });
    format!("{:4}  {} ({rate})", theme.trajectories, theme.name)
}

impl Report {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let found =
            service.report(&Actor::Operator, &self.run, Damaged::left_out_if(self.without_damaged)).await?;
        let query =
            ReportQuery { run: self.run, base: self.base, without_damaged: self.without_damaged, page: None };
        self.file.write(service, async |file| report_file(file, &query).await).await?;
        let RunReport {
            counts: RunCounts { run, trajectories, passed, failed, unknown, by_people, damaged, .. },
            report,
            ..
        } = &found;
        let mut lines = vec![
            format!("Trajectories in {run}: {trajectories}"),
            format!("{passed} passed, {failed} failed, {unknown} unknown; {by_people} judged by people"),
            format!("{damaged} damaged, {}", if self.without_damaged { "left out" } else { "counted" }),
        ];
        lines.push(match found.counts.whole {
            true => "The record is whole.".to_owned(),
            false => format!("The record is not whole. {}", found.not_whole_because.join(" ")),
        });
        lines.extend(report.doubts.rewards.as_ref().map(|doubt| {
            format!("{} Import it again with --pass-at N, or use its report's page.", doubt.describe().en)
        }));
        if let Some(rate) = &report.pass_rate {
            if found.counts.knows_only_failures() {
                lines.push("Only failures are known. The rates below leave out most of the run.".to_owned());
            }
            let interval = rate
                .ci
                .map(|(low, high)| format!(", 95% interval {} to {}", percent(low), percent(high)))
                .unwrap_or_default();
            let apart = report.environment_failures.trajectories;
            lines.push(format!(
                "Pass rate {} of {} trials of {} tasks{interval}; {apart} environment failures set apart",
                percent(rate.rate),
                rate.trials,
                rate.tasks
            ));
            lines.push("\n   k  pass@k  pass^k  tasks".to_owned());
        }
        let curves = &report.curves;
        lines.extend(curves.tasks_used.iter().map(|(k, tasks)| {
            format!("{k:4}   {:.3}   {:.3}  {tasks:5}", curves.pass_at_k[k], curves.pass_hat_k[k])
        }));
        let seen = Vec::from_iter(found.themes.iter().filter(|theme| theme.trajectories > 0));
        lines.extend((!seen.is_empty()).then(|| "\nThemes, in trajectories, by people:".to_owned()));
        lines.extend(seen.into_iter().map(theme_line));
        if found.counts.by_judge > 0 {
            lines.push(format!("\nAn approved model decided {} outcomes. The pass rate above is not corrected for its errors.", found.counts.by_judge));
        }
        lines.extend(found.judges.iter().map(judge_line));
        settings.print(json!(found), lines.join("\n"));
        Ok(())
    }
}

impl Compare {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let compared = service.compare(&Actor::Operator, &self.base, &self.candidate).await?;
        self.file
            .write(service, async |file| comparison_file(file, &self.base, &self.candidate).await)
            .await?;
        let (found, mut lines) = (&compared.comparison, vec![compared.summary.clone()]);
        lines.extend(found.ci.map(|(low, high)| {
            format!("Difference {:+.3}, 95% interval {low:+.3} to {high:+.3}", found.difference)
        }));
        let changed =
            |all: &[TaskChange]| all.iter().map(|change| change.task.clone()).collect::<Vec<TaskKey>>();
        for (title, tasks) in [
            ("Newly failing", changed(&found.newly_failing)),
            ("Newly passing", changed(&found.newly_passing)),
            ("Left out, only in the base", found.only_in_base.clone()),
            ("Left out, only in the candidate", found.only_in_candidate.clone()),
        ] {
            lines.extend((!tasks.is_empty()).then(|| {
                format!("{title}: {}", tasks.into_iter().map(|key| key.task).collect::<Vec<_>>().join(", "))
            }));
        }
        lines.extend(found.versions.iter().map(|(what, both)| {
            format!(
                "{what}: {}",
                both.each_ref().map(|version| version.as_deref().unwrap_or("not recorded")).join(" -> ")
            )
        }));
        lines.extend(found.changes.iter().map(|shift| {
            let (name, show) = stepmark_model::numbers::measure(&shift.name);
            format!("{name} per trajectory: {} -> {}", show(shift.base), show(shift.candidate))
        }));
        lines.extend(compared.judges.iter().map(judge_line));
        lines.extend(compared.themes.iter().map(|shift| match shift.rates {
            Some([before, after]) => {
                let noise = if shift.is_clear { "" } else { ", which may be noise" };
                format!("Theme {}: {} -> {} of the run{noise}", shift.name, percent(before), percent(after))
            }
            None => format!("Theme {}: unknown, without a checked draw from each run", shift.name),
        }));
        settings.print(json!(compared), lines.join("\n"));
        Ok(())
    }
}

impl Gate {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<ExitCode> {
        let question = GateQuestion { run: self.run, base: self.base, min_pass_rate: self.min_pass_rate };
        let report = service.gate_report(&Actor::Operator, &question).await?;
        for (file, text) in [(self.markdown, report.markdown()), (self.junit, report.junit()?)] {
            let Some(file) = file else { continue };
            std::fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
        }
        settings.print(json!(report), report.markdown().trim_end());
        Ok(match report.decision {
            Ruling::Ship | Ruling::Warn => ExitCode::SUCCESS,
            Ruling::Blocked => ExitCode::FAILURE,
            Ruling::Undecided => ExitCode::from(UNDECIDED),
        })
    }
}

impl ImportTasks {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let imported = service
            .import_tasks(&Actor::Operator, &self.suite, read_file(&self.file)?, self.seen_version)
            .await?;
        let TasksImported { suite, version, tasks, changed } = &imported;
        settings.print(
            json!(imported),
            format!(
                "Read {tasks} tasks, of which {changed} were new or changed. {suite} is at version {version}."
            ),
        );
        Ok(())
    }
}
