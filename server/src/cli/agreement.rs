//! `agreement`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Map, Value, json};
use stepmark_analysis::agreement::{MIN_UNITS, Metric, Weights, cohen_kappa};
use stepmark_model::{Keyed, Lang};
use stepmark_service::{RatedTable, RatingSelection, read_ratings};

use super::{Settings, keyed};

#[derive(Args)]
pub struct Agreement {
    /// Columns item, rater and value; or item and a column per rater; or a label export. - is stdin
    file: PathBuf,
    #[arg(long, value_parser = keyed::<Metric>(), ignore_case = true)]
    scale: Metric,
    /// Every level, used or not, in order. An interval scale may do without
    #[arg(long, value_name = "A,B,…", allow_hyphen_values = true)]
    levels: Option<String>,
    /// Which criterion, if the table has several
    #[arg(long, value_name = "KEY")]
    criterion: Option<String>,
    /// Which rubric, if a label export has several
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// Which version of it. Versions are never pooled
    #[arg(long, value_name = "NUMBER")]
    rubric_version: Option<String>,
    /// Only this round or queue of a label export
    #[arg(long, value_name = "NAME")]
    round: Option<String>,
}

/// The bytes of a file, or with `-` of stdin.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let limit = stepmark_service::MAX_SHEET_BYTES as u64 + 1;
    match path.to_str() {
        Some("-") => std::io::stdin().take(limit).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    }
    .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

impl Agreement {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let Agreement { file, scale, levels, criterion, rubric, rubric_version, round } = self;
        let levels: Vec<String> = levels
            .iter()
            .flat_map(|all| all.split([',', '，']))
            .map(|level| level.trim().to_owned())
            .collect();
        let selection = RatingSelection { criterion, rubric, rubric_version, round };
        let rated = read_ratings(&read_file(&file)?, scale, &levels, &selection)
            .with_context(|| file.display().to_string())?;
        let remarks = rated.remarks();
        let RatedTable { table, raters, abstentions, left_out, warnings } = rated;
        let (coefficients, headline) = (table.coefficients(), table.reliability());
        let (items, paired, unanimous) = (table.items().len(), table.paired().count(), table.unanimous());

        let mut text = format!(
            "{} raters agreed on {unanimous} of the {paired} items rated twice or more, of {items} in all.\n",
            raters.len()
        );
        let (key, units) = (format!("alpha_{}", scale.key()), headline.units);
        text += &match (headline.alpha, headline.interval()) {
            (Err(why), _) => format!("Alpha is undefined: {}.\n", why.name(Lang::En)),
            (Ok(alpha), Some((low, high))) => {
                format!("Alpha is {alpha:.3} (95% interval {low:.3} to {high:.3}, over {units} units).\n")
            }
            (Ok(alpha), None) if units >= MIN_UNITS => format!(
                "Alpha is {alpha:.3}. It is provisional: {units} units like these give no sound interval.\n"
            ),
            (Ok(_), None) => format!(
                "With {units} units, the coefficients say more about the sample than about the raters.\n"
            ),
        };
        for remark in remarks {
            text += &format!("{remark}\n");
        }
        // Where alpha is undefined, no coefficient is evidence of anything.
        for (key, value) in coefficients.iter().take(if headline.alpha.is_ok() { usize::MAX } else { 1 }) {
            let value = value.map_or_else(
                |why| format!("undefined: {}", why.name(Lang::En)),
                |value| format!("{value:7.4}"),
            );
            text += &format!("\n{key:22} {value}");
        }

        let values: Map<String, Value> =
            coefficients.iter().map(|(key, value)| (key.to_string(), json!(value.ok()))).collect();
        let undefined: Map<String, Value> = coefficients
            .iter()
            .filter_map(|(key, value)| Some((key.to_string(), json!(value.err()?))))
            .collect();
        let pairwise: Vec<Value> = table
            .by_pair_of_raters()
            .into_iter()
            .map(|((a, b), pairs)| json!({"raters": [&raters[a], &raters[b]], "items": pairs.len(), "value": cohen_kappa(&pairs, Weights::Plain).ok()}))
            .collect();
        let left_out: Vec<Value> = left_out
            .iter()
            .map(|each| json!({"line": each.line, "text": each.text, "reason": each.reason, "why": each.reason.name(Lang::En)}))
            .collect();
        let warnings: Vec<&str> = warnings.iter().map(|warning| warning.get(Lang::En)).collect();
        let json = json!({
            "values": values,
            "undefined": undefined,
            "counts": {
                "items": items,
                "raters": raters.len(),
                "ratings": table.items().iter().flatten().count(),
                "paired_items": paired,
                "complete_items": table.items().iter().filter(|item| item.len() == raters.len()).count(),
                "abstentions": abstentions,
            },
            "bootstrap": {
                "key": key,
                "units": units,
                "ci95": headline.resampled,
                "undefined_resamples": headline.undefined_resamples,
                "reliable": headline.interval().is_some(),
            },
            "pairwise_cohen_kappa": pairwise,
            "left_out": left_out,
            "warnings": warnings,
        });
        settings.print(json, text);
        Ok(())
    }
}
