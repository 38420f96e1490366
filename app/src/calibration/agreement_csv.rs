//! A result's figures as CSV: a row per figure.

use stepmark_http::{Id, Reply, Visit, download};
use stepmark_model::Keyed;
use stepmark_service::{RoundResults, csv_file};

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

pub async fn file(visit: Visit, Id(id): Id) -> Reply {
    let RoundResults { worklist, rubric, measures, steps, gap, .. } =
        visit.service.round_results(&visit.actor, id).await?;
    let mut rows = vec![COLUMNS.map(String::from).to_vec()];
    let mut add = |criterion: &str,
                   figure: &str,
                   value: Option<f64>,
                   interval: Option<(f64, f64)>,
                   items: usize,
                   tasks: Option<usize>| {
        let numbers = [
            value,
            interval.map(|ends| ends.0),
            interval.map(|ends| ends.1),
            Some(items as f64),
            tasks.map(|tasks| tasks as f64),
        ];
        let names = [
            worklist.name.clone(),
            rubric.rubric.name.to_string(),
            rubric.version.to_string(),
            criterion.to_owned(),
            figure.to_owned(),
        ];
        rows.push(
            names
                .into_iter()
                .chain(numbers.map(|number| number.map(|number| number.to_string()).unwrap_or_default()))
                .collect(),
        );
    };
    for measure in &measures {
        let (key, items, tasks) =
            (measure.key(), measure.table.paired().count(), Some(measure.reliability.units));
        for (figure, value) in measure.table.coefficients() {
            let is_headline = figure.strip_prefix("alpha_") == Some(measure.table.metric.key());
            add(
                &key,
                figure,
                value.ok(),
                measure.reliability.interval().filter(|_| is_headline),
                items,
                tasks,
            );
        }
        add(&key, "cannot_judge", Some(measure.cannot_judge as f64), None, items, tasks);
        add(&key, "not_applicable", Some(measure.not_applicable as f64), None, items, tasks);
    }
    for (criterion, found) in &steps {
        add(&criterion.key, "same_step", Some(found.same), found.same_interval, found.trajectories, None);
        add(
            &criterion.key,
            "within_one_step",
            Some(found.within_one),
            found.within_one_interval,
            found.trajectories,
            None,
        );
        add(&criterion.key, "median_step_gap", Some(found.median_gap), None, found.trajectories, None);
    }
    gap.iter().for_each(|gap| add("", "score_gap", Some(gap.gap), gap.interval, gap.trajectories, None));
    Ok(download(&format!("stepmark-agreement-{id}.csv"), "text/csv; charset=utf-8", csv_file(&rows)?))
}
