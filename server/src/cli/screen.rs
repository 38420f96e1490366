//! `screen`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use stepmark_model::step_path;
use stepmark_service::{Actor, OutcomeUse, ScreenedTrajectory, Service};

use super::Settings;

#[derive(Args)]
pub struct Screen {
    #[arg(long, value_name = "NAME")]
    run: String,
    /// Hold it against this run's outcomes, from now on. With --ignore-outcome, only this once
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Use no reward, reference answer or task description that the agent did not see, and store nothing
    #[arg(long)]
    ignore_outcome: bool,
}

fn to_json(each: &ScreenedTrajectory) -> Value {
    let flags: Value = each
        .flags
        .iter()
        .map(|(step, flag)| {
            let is_quiet = each.quiet_rules.contains(&flag.rule);
            json!({"rule": flag.rule, "step": step, "evidence": flag.evidence.en, "quiet": is_quiet})
        })
        .collect();
    let points: Value = each
        .decision_points
        .iter()
        .map(|(step, index)| json!({"step": step, "message_index": index}))
        .collect();
    json!({
        "id": each.id, "task": each.task, "trial": each.trial, "steps": each.steps,
        "suspicion": each.suspicion, "flags": flags, "decision_points": points,
    })
}

impl Screen {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let outcome = if self.ignore_outcome { OutcomeUse::Ignore } else { OutcomeUse::Use };
        let all = service.screen(&Actor::Operator, &self.run, self.base.as_deref(), outcome).await?;
        let mut flagged: Vec<&ScreenedTrajectory> = all
            .iter()
            .filter(|each| each.flags.iter().any(|(_, flag)| !each.quiet_rules.contains(&flag.rule)))
            .collect();
        flagged.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion));
        let mut lines = Vec::new();
        for each in &flagged {
            lines.push(format!("{:.2}  {}", each.suspicion, service.link(&step_path(each.id, ""))));
            lines.extend(
                each.flags
                    .iter()
                    .map(|(step, flag)| format!("      step {step}, {}: {}", flag.rule, flag.evidence)),
            );
        }
        lines.push(format!("{} of {} trajectories have a flag.", flagged.len(), all.len()));
        settings.print(json!({"trajectories": all.iter().map(to_json).collect::<Value>()}), lines.join("\n"));
        Ok(())
    }
}
