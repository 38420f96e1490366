//! Every label on a run, each marked by its source.

use leptos::prelude::*;
use stepmark_analysis::labels::CriterionCounts;
use stepmark_model::Filter;
use stepmark_model::paths::trajectories::list_path;
use stepmark_service::{MarkCount, RunLabels};

use super::links::{CountPanel, Counted};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;

/// `filter` names the run, which has `size` trajectories.
#[component]
pub fn Labels<'a>(labels: &'a RunLabels, filter: &'a Filter, size: usize) -> AnyView {
    let by_source = labels.criteria.chunk_by(|a, b| (a.by.grader, &a.rubric) == (b.by.grader, &b.rubric));
    let marks = |title, marks: &[MarkCount], filter_by: &dyn Fn(String) -> Filter| {
        let rows = marks.iter().map(|mark| Counted {
            name: say(&mark.title),
            trajectories: mark.trajectories,
            path: list_path(&filter_by(mark.name.clone())),
        });
        view! { <LabelPanel title rows=rows.collect() total=size /> }
    };
    let tags = marks(
        t!("Tags, by people or from the record", "标签（人工或来自记录）").to_owned(),
        &labels.tags,
        &|tag| Filter { tag: Some(tag), ..filter.clone() },
    );
    let flags = marks(t!("Flags, by code", "可疑标记（代码）").to_owned(), &labels.flags, &|flag| {
        Filter { flag: Some(flag), ..filter.clone() }
    });
    view! {
        {by_source.map(|criteria| view! { <RubricLabels criteria filter /> }).collect_view()}
        <div class="charts">{tags} {flags}</div>
    }
    .into_any()
}

/// Those of one source under one rubric.
#[component]
fn RubricLabels<'a>(criteria: &'a [CriterionCounts], filter: &'a Filter) -> AnyView {
    let CriterionCounts { by, rubric, .. } = &criteria[0];
    let source = match &by.grader_name {
        Some(name) => format!("{}: {name}", name_of(by.source)),
        None => t!("People's verdicts", "人工结论").to_owned(),
    };
    let panels = criteria.iter().map(|criterion| {
        let rows = criterion.answers.iter().map(|answer| Counted {
            name: say(&answer.title),
            trajectories: answer.trajectories,
            path: list_path(&Filter {
                label: Some(answer.label.clone()),
                grader: by.grader,
                ..filter.clone()
            }),
        });
        let mean = criterion.mean.map(|mean| tf!(" Mean {mean:.2}", " 平均 {mean:.2}")).unwrap_or_default();
        view! {
            <LabelPanel
                title=format!("{}{mean}", say(&criterion.question))
                rows=rows.collect()
                total=criterion.trajectories
            />
        }
    });
    let unanswered = Vec::from_iter(
        criteria.iter().filter(|each| each.answers.is_empty()).map(|each| say(&each.question)),
    );
    let unanswered = (!unanswered.is_empty()).then(|| {
        view! { <p class="muted">{t!("No answers yet: ", "尚无答案：")} {unanswered.join(" · ")}</p> }
    });
    view! {
        <h3>{rubric.as_ref().map(say)} " " <span class="badge">{source}</span></h3>
        <div class="charts">{panels.collect_view()}</div>
        {unanswered}
    }
    .into_any()
}

#[component]
fn LabelPanel(title: String, rows: Vec<Counted>, total: usize) -> AnyView {
    let of_total = tf!("Of {n}", "共 {n} 条", n = count(total));
    view! { <CountPanel title=format!("{title} · {of_total}") rows total /> }.into_any()
}
