//! Calls to the components, for pages that are still written as functions. Add no caller.

use leptos::prelude::*;
use serde::Serialize;
use stepmark_model::{Answer, Error, Keyed, Listed, Progress, RubricVersion, Thing, User};

use super::charts::{Axis, Gauge, LineChart, Point, Series, ShareBar};
use super::fields::{
    Checkbox, DropZone, HiddenField, NumberField, PercentField, ReviewerChoices, SeenField, TextArea,
    TextField,
};
use super::figures::{Figure, Figures, ProgressBar, Time};
use super::links::{ArchiveLink, ManageLink};
use super::notices::{EmptyState, ErrorNotice, SecretNotice};
use super::pager::Pager;
use super::selects::{Choice, KeyedOptions, OptionalSelect, Options, RubricOptions, RunSelect};
use super::tables::{Column, HeatCell, Matrix, Table};
use super::trajectory::{OutcomeMark, Reasons, StepCount};

pub fn time(ms: i64) -> AnyView {
    view! { <Time ms /> }.into_any()
}

pub fn options(choices: impl IntoIterator<Item = (String, String)>, chosen: Option<&str>) -> AnyView {
    let choices = choices.into_iter().map(|(value, label)| Choice { value, label }).collect();
    view! { <Options choices chosen=chosen.map(str::to_owned) /> }.into_any()
}

pub fn keyed_options<T: Keyed>(chosen: Option<T>) -> AnyView {
    view! { <KeyedOptions chosen /> }.into_any()
}

pub fn run_select(
    label: &'static str,
    name: &'static str,
    runs: &[String],
    chosen: Option<&str>,
    none: Option<&'static str>,
    submits: bool,
) -> AnyView {
    let chosen = chosen.map(str::to_owned);
    view! { <RunSelect label name runs=runs.to_vec() chosen none submits /> }.into_any()
}

pub fn rubric_options(versions: &[RubricVersion], chosen: Option<i64>) -> AnyView {
    view! { <RubricOptions versions=versions.to_vec() chosen /> }.into_any()
}

pub fn table(headings: &[&'static str], rows: impl IntoView + 'static) -> AnyView {
    let column = |&heading: &&'static str| match heading.strip_prefix('#') {
        Some(name) => Column::Number(name),
        None if heading.is_empty() => Column::Blank,
        None => Column::Text(heading),
    };
    let columns: Vec<Column> = headings.iter().map(column).collect();
    view! { <Table columns>{rows}</Table> }.into_any()
}

pub fn progress(progress: Progress) -> AnyView {
    view! { <ProgressBar progress /> }.into_any()
}

pub fn steps(row: &Listed) -> AnyView {
    view! { <StepCount row /> }.into_any()
}

pub fn outcome(row: &Listed) -> AnyView {
    view! { <OutcomeMark row /> }.into_any()
}

pub fn figures(all: impl IntoIterator<Item = (&'static str, String, Option<String>)>) -> AnyView {
    let all = all.into_iter().map(|(name, value, link)| view! { <Figure name value link /> }).collect_view();
    view! { <Figures>{all}</Figures> }.into_any()
}

pub fn pager(page: i64, pages: i64, address: impl Fn(u32) -> String) -> AnyView {
    view! { <Pager page pages address /> }.into_any()
}

pub fn checkbox(
    name: &'static str,
    value: impl ToString,
    checked: bool,
    label: impl IntoView + 'static,
) -> AnyView {
    view! { <Checkbox name value=value.to_string() checked>{label}</Checkbox> }.into_any()
}

pub fn secret(explanation: String, secret: String) -> AnyView {
    view! { <SecretNotice explanation secret /> }.into_any()
}

pub fn empty(title: &'static str, advice: impl IntoView + 'static) -> AnyView {
    view! { <EmptyState title>{advice}</EmptyState> }.into_any()
}

pub fn reasons(trajectory: i64, answer: &Answer, step_of: impl Fn(&str) -> Option<u32>) -> AnyView {
    view! { <Reasons trajectory answer step_of /> }.into_any()
}

pub fn percent_field(label: &'static str, name: &'static str, share: Option<f64>) -> AnyView {
    view! { <PercentField label name share /> }.into_any()
}

pub fn text_field(label: &'static str, name: &'static str, value: Option<impl ToString>) -> AnyView {
    view! { <TextField label name value=value.map(|value| value.to_string()) /> }.into_any()
}

pub fn number_field(label: &'static str, name: &'static str, value: Option<impl ToString>) -> AnyView {
    view! { <NumberField label name value=value.map(|value| value.to_string()) /> }.into_any()
}

pub fn optional_select<T: Keyed>(
    label: &'static str,
    name: &'static str,
    chosen: Option<T>,
    none: &'static str,
) -> AnyView {
    view! { <OptionalSelect label name chosen none /> }.into_any()
}

pub fn reviewer_choices(users: &[User], chosen: &[i64]) -> AnyView {
    view! { <ReviewerChoices users=users.to_vec() chosen=chosen.to_vec() /> }.into_any()
}

pub fn hidden_field(name: &'static str, value: impl ToString) -> AnyView {
    view! { <HiddenField name value=value.to_string() /> }.into_any()
}

pub fn seen_field(shown: &impl Serialize) -> AnyView {
    view! { <SeenField shown /> }.into_any()
}

pub fn text_area(name: &'static str, text: &str) -> AnyView {
    view! { <TextArea name text=text.to_owned() /> }.into_any()
}

pub fn manage_link(thing: &Thing, is_archived: bool) -> AnyView {
    view! { <ManageLink thing=thing.clone() is_archived /> }.into_any()
}

pub fn archive_link(archived: usize) -> AnyView {
    view! { <ArchiveLink archived /> }.into_any()
}

pub fn trouble(error: &Error) -> AnyView {
    view! { <ErrorNotice error=error.clone() /> }.into_any()
}

pub fn drop_zone(explanation: &'static str) -> AnyView {
    view! { <DropZone explanation /> }.into_any()
}

pub fn lines(title: String, labels: &[String], axis: &Axis, all: &[Series]) -> AnyView {
    view! { <LineChart title labels=labels.to_vec() axis=*axis series=all.to_vec() /> }.into_any()
}

pub fn gauge(point: &Point, target: Option<f64>) -> AnyView {
    view! { <Gauge point=*point target /> }.into_any()
}

pub fn bar(share: f64) -> AnyView {
    view! { <ShareBar share /> }.into_any()
}

pub fn heat_cell(text: String, heat: f64, link: Option<String>) -> AnyView {
    view! { <HeatCell text heat link /> }.into_any()
}

pub fn matrix(
    caption: &'static str,
    rows: &[String],
    columns: &[String],
    cell: impl Fn(usize, usize) -> AnyView,
) -> AnyView {
    view! { <Matrix caption rows=rows.to_vec() columns=columns.to_vec() cell /> }.into_any()
}
