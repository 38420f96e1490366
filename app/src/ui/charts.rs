//! Charts, as plain SVG. Each stands beside a table or text with the same figures.

use leptos::prelude::*;
use stepmark_analysis::estimate::Interval;

use super::numbers::percent;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 200.0;
/// Room for the axes' labels.
const MARGIN: f64 = 44.0;
const MAX_LABELS: usize = 6;

pub struct Point {
    pub value: f64,
    pub interval: Option<Interval>,
}

pub struct Series {
    pub name: String,
    /// One for each label.
    pub points: Vec<Option<Point>>,
}

pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub target: Option<f64>,
    pub format: fn(f64) -> String,
}

impl Axis {
    pub const SHARE: Axis =
        Axis { low: 0.0, high: 1.0, target: None, format: |share| percent(share).replace(".0%", "%") };

    fn y(&self, value: f64) -> f64 {
        round(HEIGHT - 24.0 - (HEIGHT - 36.0) * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }

    fn grid(&self) -> AnyView {
        let rule = |value: f64, class: &'static str| view! { <line class=class x1=MARGIN x2=WIDTH y1=self.y(value) y2=self.y(value) /> };
        let tick = |step: i32| {
            let value = self.low + (self.high - self.low) * f64::from(step) / 4.0;
            view! { {rule(value, "grid")} <text x={MARGIN - 6.0} y={self.y(value) + 4.0} text-anchor="end">{(self.format)(value)}</text> }
        };
        view! { {(0..=4).map(tick).collect_view()} {self.target.map(|target| rule(target, "target"))} }
            .into_any()
    }
}

fn round(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

fn frame(title: String, legend: impl IntoView + 'static, drawing: impl IntoView + 'static) -> AnyView {
    view! {
        <figure class="chart card">
            <figcaption>{title.clone()}</figcaption>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") role="img" aria-label=title>{drawing}</svg>
            {legend}
        </figure>
    }
    .into_any()
}

/// Series differ in their dashes as well as their colours.
pub fn lines(title: String, labels: &[String], axis: &Axis, all: &[Series]) -> AnyView {
    let x = |place: usize| round(MARGIN + (WIDTH - MARGIN) * (place as f64 + 0.5) / labels.len() as f64);
    let label = |(place, label): (usize, &String)| {
        let room = 72 / labels.len().clamp(1, MAX_LABELS);
        view! { <text x=x(place) y={HEIGHT - 6.0} text-anchor="middle">{stepmark_model::opening(label, room)}</text> }
    };
    let draw = |(number, series): (usize, &Series)| {
        // Side by side, so that intervals do not hide each other.
        let x = |place| x(place) + 5.0 * (number as f64 - (all.len() - 1) as f64 / 2.0);
        let known = || {
            series.points.iter().enumerate().filter_map(|(place, point)| Some((x(place), point.as_ref()?)))
        };
        let path: Vec<String> = known().map(|(x, point)| format!("{x},{}", axis.y(point.value))).collect();
        let mark = |(x, point): (f64, &Point)| {
            let bar = point.interval.map(
                |(low, high)| view! { <line class="interval" x1=x x2=x y1=axis.y(low) y2=axis.y(high) /> },
            );
            view! { {bar} <circle cx=x cy=axis.y(point.value) r="3.5" /> }
        };
        view! { <g class=format!("series-{}", number % 6)><polyline points=path.join(" ") />{known().map(mark).collect_view()}</g> }
    };
    let entry = |(number, series): (usize, &Series)| view! { <li class=format!("series-{}", number % 6)>{series.name.clone()}</li> };
    let legend = (all.len() > 1)
        .then(|| view! { <ul class="legend">{all.iter().enumerate().map(entry).collect_view()}</ul> });
    let shown = labels.iter().enumerate().step_by(labels.len().div_ceil(MAX_LABELS).max(1));
    frame(
        title,
        legend,
        view! { {axis.grid()} {shown.map(label).collect_view()} {all.iter().enumerate().map(draw).collect_view()} },
    )
}

/// A value and its interval on a line from 0 to 1, with the target marked.
pub fn gauge(Point { value, interval }: &Point, target: Option<f64>) -> AnyView {
    let x = |value: f64| round(5.0 + 110.0 * value.clamp(0.0, 1.0));
    view! {
        <svg class="gauge series-0" viewBox="0 0 120 16" aria-hidden="true">
            <line class="grid" x1="5" x2="115" y1="8" y2="8" />
            {interval.map(|(low, high)| view! { <line class="interval" x1=x(low) x2=x(high) y1="8" y2="8" /> })}
            {target.map(|target| view! { <line class="target" x1=x(target) x2=x(target) y1="0" y2="16" /> })}
            <circle cx=x(*value) cy="8" r="3.5" />
        </svg>
    }
    .into_any()
}

/// A bar as long as `share`, from 0 to 1.
pub fn bar(share: f64) -> AnyView {
    view! {
        <svg class="gauge" viewBox="0 0 120 16" aria-hidden="true"><rect y="3" height="10" rx="2" width=round(120.0 * share.clamp(0.0, 1.0)).max(1.0) /></svg>
    }
    .into_any()
}

/// A table's cell, shaded by `heat` from 0 to 1, that leads to what it counts.
pub fn heat_cell(text: String, heat: f64, link: Option<String>) -> AnyView {
    let content = match link {
        Some(link) => view! { <a href=link>{text}</a> }.into_any(),
        None => text.into_any(),
    };
    view! { <td class="heat" style=format!("--heat:{:.0}%", 36.0 * heat)>{content}</td> }.into_any()
}

/// A table with headings on both sides. `cell` is given a row and a column.
pub fn matrix(
    caption: &'static str,
    rows: &[String],
    columns: &[String],
    cell: impl Fn(usize, usize) -> AnyView,
) -> AnyView {
    let row = |(row, name): (usize, &String)| view! { <tr><th scope="row">{name.clone()}</th>{(0..columns.len()).map(|column| cell(row, column)).collect_view()}</tr> };
    view! {
        <div class="table matrix">
            <table>
                <caption>{caption}</caption>
                <thead><tr><td></td>{columns.iter().map(|name| view! { <th scope="col">{name.clone()}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.iter().enumerate().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
