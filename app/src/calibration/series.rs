//! Agreement round by round, beside what changed in the rubric.

use leptos::prelude::*;
use stepmark_analysis::calibration::Measure;
use stepmark_service::Stage;

use super::repair;
use crate::ui::charts::{Axis, Point, Series};
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::numbers::percent;
use crate::ui::widgets::{lines, table};

pub fn view(stages: &[Stage]) -> Option<AnyView> {
    let [_, .., Stage { results: last, .. }] = stages else { return None };
    let labels: Vec<String> = stages.iter().map(|stage| stage.results.worklist.name.clone()).collect();
    let series = |measure: &Measure, point: fn(&Measure) -> Option<Point>| {
        let in_stage = |stage: &Stage| {
            stage.results.measures.iter().find(|other| other.key() == measure.key()).and_then(point)
        };
        Some(Series { name: say(&measure.name()), points: stages.iter().map(in_stage).collect() })
            .filter(|series| series.points.iter().any(Option::is_some))
    };
    let of_all =
        |point| last.measures.iter().filter_map(|measure| series(measure, point)).collect::<Vec<Series>>();
    let alphas = of_all(|measure| {
        Some(Point { value: measure.reliability.shown()?, interval: measure.reliability.interval() })
    });
    let targets = last.worklist.targets;
    let agreement = if alphas.is_empty() {
        let shares =
            of_all(|measure| Some(Point { value: measure.table.percent_agreement().ok()?, interval: None }));
        lines(
            t!("Pairs agreeing. The rounds are too small for alpha", "配对一致率。轮次太小，不显示 α")
                .to_owned(),
            &labels,
            &Axis::SHARE,
            &shares,
        )
    } else {
        let is_negative =
            alphas.iter().flat_map(|series| &series.points).flatten().any(|point| point.value < 0.0);
        let axis = Axis {
            low: -f64::from(is_negative),
            high: 1.0,
            target: Some(targets.alpha),
            format: |alpha| format!("{alpha:.2}"),
        };
        lines(t!("Alpha, and its target", "α 及目标").to_owned(), &labels, &axis, &alphas)
    };
    let gap = |stage: &Stage| {
        stage.results.gap.as_ref().map(|gap| Point { value: gap.gap, interval: gap.interval })
    };
    let gaps = Series { name: String::new(), points: stages.iter().map(gap).collect() };
    let widest = gaps
        .points
        .iter()
        .flatten()
        .map(|point| point.interval.map_or(point.value, |(_, high)| high))
        .fold(targets.score_gap, f64::max);
    let axis =
        Axis { high: (widest * 5.0).ceil().max(1.0) / 5.0, target: Some(targets.score_gap), ..Axis::SHARE };
    let row = |Stage { results, changes }: &Stage| {
        let alpha = |measure: &Measure| {
            Some(
                view! { <li>{format!("{:.2} ", measure.reliability.shown()?)}<span class="muted">{say(&measure.name())}</span></li> },
            )
        };
        view! {
            <tr>
                <td><a href=results.worklist.path()>{results.worklist.name.clone()}</a><p class="muted">{rubric_title(&results.rubric)}</p></td>
                <td><ul class="plain">{results.measures.iter().map(alpha).collect_view()}</ul></td>
                <td class="number">{results.gap.as_ref().map(|gap| percent(gap.gap))}</td>
                <td>{(!changes.is_empty()).then(|| repair::diff(changes))}</td>
            </tr>
        }
    };
    let headings = [
        t!("Round", "轮次"),
        t!("Alpha", "α"),
        t!("#Score gap", "#评分差距"),
        t!("Changed before it", "此前的改动"),
    ];
    let section = view! {
        <section id="series" class="stack">
            <h2>{t!("Round by round", "逐轮变化")}</h2>
            <div class="charts">{agreement} {lines(t!("The score gap, and its target", "评分差距及目标").to_owned(), &labels, &axis, &[gaps])}</div>
            {table(&headings, stages.iter().map(row).collect_view())}
        </section>
    };
    Some(section.into_any())
}
