//! A result's figures as CSV: a row per figure.

use stepmark_analysis::calibration::{Measure, StepAgreement};
use stepmark_analysis::estimate::Interval;
use stepmark_model::{Keyed, Result, WorklistId};

use super::results::RoundResults;
use crate::exports::csv_file;
use crate::{Actor, Service};

const COLUMNS: [&str; 10] = [
    "round",
    "rubric",
    "rubric_version",
    "criterion",
    "figure",
    "value",
    "ci_low",
    "ci_high",
    "items",
    "tasks",
];

struct Figure {
    /// Empty for a figure of the whole rubric.
    criterion: String,
    name: &'static str,
    value: Option<f64>,
    interval: Option<Interval>,
    items: usize,
    tasks: Option<usize>,
}

impl Service {
    /// The figures of a round, or of a queue's overlapping reviews, as a CSV file.
    pub async fn agreement_csv(&self, actor: &Actor, worklist: WorklistId) -> Result<Vec<u8>> {
        let results = self.round_results(actor, worklist).await?;
        let mut rows = vec![COLUMNS.map(String::from).to_vec()];
        rows.extend(figures(&results).into_iter().map(|figure| row(&results, figure)));
        csv_file(&rows)
    }
}

fn figures(results: &RoundResults) -> Vec<Figure> {
    let mut all: Vec<Figure> = results.measures.iter().flat_map(measure_figures).collect();
    for (criterion, agreement) in &results.steps {
        all.extend(step_figures(&criterion.key, agreement));
    }
    if let Some(gap) = &results.gap {
        all.push(Figure {
            criterion: String::new(),
            name: "score_gap",
            value: Some(gap.gap),
            interval: gap.interval,
            items: gap.trajectories,
            tasks: None,
        });
    }
    all
}

fn measure_figures(measure: &Measure) -> Vec<Figure> {
    let items = measure.table.paired().count();
    let tasks = Some(measure.reliability.units);
    let figure =
        |name, value, interval| Figure { criterion: measure.key(), name, value, interval, items, tasks };
    let mut all = Vec::new();
    for (name, value) in measure.table.coefficients() {
        // Only the alpha of the criterion's own scale is resampled.
        let is_headline = name.strip_prefix("alpha_") == Some(measure.table.metric.key());
        let interval = if is_headline { measure.reliability.interval() } else { None };
        all.push(figure(name, value.ok(), interval));
    }
    all.push(figure("cannot_judge", Some(measure.cannot_judge as f64), None));
    all.push(figure("not_applicable", Some(measure.not_applicable as f64), None));
    all
}

fn step_figures(criterion: &str, agreement: &StepAgreement) -> [Figure; 3] {
    let figure = |name, value, interval| Figure {
        criterion: criterion.to_owned(),
        name,
        value: Some(value),
        interval,
        items: agreement.trajectories,
        tasks: None,
    };
    [
        figure("same_step", agreement.same, agreement.same_interval),
        figure("within_one_step", agreement.within_one, agreement.within_one_interval),
        figure("median_step_gap", agreement.median_gap, None),
    ]
}

fn row(results: &RoundResults, figure: Figure) -> Vec<String> {
    let (low, high) = figure.interval.unzip();
    vec![
        results.worklist.name.clone(),
        results.rubric.rubric.name.to_string(),
        results.rubric.version.to_string(),
        figure.criterion,
        figure.name.to_owned(),
        cell(figure.value),
        cell(low),
        cell(high),
        figure.items.to_string(),
        cell(figure.tasks),
    ]
}

fn cell(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
