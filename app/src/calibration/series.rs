//! Agreement round by round, beside what changed in the rubric.

use leptos::prelude::*;
use stepmark_analysis::calibration::Measure;
use stepmark_service::Stage;

use super::repair::RubricDiff;
use crate::ui::charts::{Axis, LineChart, Point, Series};
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::numbers::percent;
use crate::ui::tables::{Column, Table};

/// Nothing until there are two rounds.
#[component]
pub fn RoundByRound<'a>(stages: &'a [Stage]) -> AnyView {
    let [_, .., last] = stages else {
        return ().into_any();
    };
    let targets = last.results.worklist.targets;
    let labels: Vec<String> = stages.iter().map(|stage| stage.results.worklist.name.clone()).collect();
    let columns = [
        Column::Text(t!("Round", "轮次")),
        Column::Text(t!("Alpha", "α")),
        Column::Number(t!("Score gap", "评分差距")),
        Column::Text(t!("Changed before it", "此前的改动")),
    ];
    let rows = stages.iter().map(|stage| view! { <StageRow stage /> }).collect_view();
    view! {
        <section id="series" class="stack">
            <h2>{t!("Round by round", "逐轮变化")}</h2>
            <div class="charts">
                <AgreementChart stages labels=labels.clone() target=targets.alpha />
                <GapChart stages labels target=targets.score_gap />
            </div>
            <Table columns>{rows}</Table>
        </section>
    }
    .into_any()
}

/// A series for each measure of the last round that has a point in any round.
fn series_of(stages: &[Stage], point_of: fn(&Measure) -> Option<Point>) -> Vec<Series> {
    let Some(last) = stages.last() else { return Vec::new() };
    let mut all = Vec::new();
    for measure in &last.results.measures {
        let key = measure.key();
        let points: Vec<_> = stages.iter().map(|stage| point_of(stage.results.measure(&key)?)).collect();
        if points.iter().any(Option::is_some) {
            all.push(Series { name: say(&measure.name()), points });
        }
    }
    all
}

fn alpha(measure: &Measure) -> Option<Point> {
    Some(Point { value: measure.reliability.shown()?, interval: measure.reliability.interval() })
}

fn pairs_agreeing(measure: &Measure) -> Option<Point> {
    Some(Point { value: measure.table.percent_agreement().ok()?, interval: None })
}

#[component]
fn AgreementChart<'a>(stages: &'a [Stage], labels: Vec<String>, target: f64) -> AnyView {
    let series = series_of(stages, alpha);
    if series.is_empty() {
        let title =
            t!("Pairs agreeing. The rounds are too small for alpha", "配对一致率。轮次太小，不显示 α");
        let series = series_of(stages, pairs_agreeing);
        return view! { <LineChart title labels axis=Axis::SHARE series /> }.into_any();
    }
    let is_negative =
        series.iter().flat_map(|series| &series.points).flatten().any(|point| point.value < 0.0);
    let low = if is_negative { -1.0 } else { 0.0 };
    let axis = Axis { low, high: 1.0, target: Some(target), format: |alpha| format!("{alpha:.2}") };
    view! { <LineChart title=t!("Alpha, and its target", "α 及目标") labels axis series /> }.into_any()
}

#[component]
fn GapChart<'a>(stages: &'a [Stage], labels: Vec<String>, target: f64) -> AnyView {
    let point_of = |stage: &Stage| {
        stage.results.gap.as_ref().map(|gap| Point { value: gap.gap, interval: gap.interval })
    };
    let points: Vec<Option<Point>> = stages.iter().map(point_of).collect();
    let tops = points.iter().flatten().map(|point| point.interval.map_or(point.value, |(_, high)| high));
    // Up to the next fifth.
    let high = (tops.fold(target, f64::max) * 5.0).ceil().max(1.0) / 5.0;
    let axis = Axis { high, target: Some(target), ..Axis::SHARE };
    let series = vec![Series { name: String::new(), points }];
    let title = t!("The score gap, and its target", "评分差距及目标");
    view! { <LineChart title labels axis series /> }.into_any()
}

#[component]
fn StageRow<'a>(stage: &'a Stage) -> AnyView {
    let Stage { results, changes } = stage;
    let alphas = results.measures.iter().filter_map(|measure| {
        let alpha = format!("{:.2} ", measure.reliability.shown()?);
        Some(view! { <li>{alpha} <span class="muted">{say(&measure.name())}</span></li> })
    });
    view! {
        <tr>
            <td>
                <a href=results.worklist.path()>{results.worklist.name.clone()}</a>
                <p class="muted">{rubric_title(&results.rubric)}</p>
            </td>
            <td>
                <ul class="plain">{alphas.collect_view()}</ul>
            </td>
            <td class="number">{results.gap.as_ref().map(|gap| percent(gap.gap))}</td>
            <td>{(!changes.is_empty()).then(|| view! { <RubricDiff changes /> })}</td>
        </tr>
    }
    .into_any()
}
