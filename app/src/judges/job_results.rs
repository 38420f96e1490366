//! What a model's job found: its answers counted, and a page of them with their quotes.

use leptos::prelude::*;
use stepmark_analysis::report::Slice;
use stepmark_model::paths::judges::JOB;
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::with_query;
use stepmark_model::{Filter, JudgingId};
use stepmark_service::{AnswerGroup, JobDetail, ShownItem};

use super::answers::{AnswerWithReasons, LeftOutNote};
use crate::ui::charts::ShareBar;
use crate::ui::language::{name_of, say};
use crate::ui::names::trajectory_name;
use crate::ui::numbers::count;
use crate::ui::pager::Pager;
use crate::ui::tables::{Column, Table};

fn group_path(job: JudgingId, group: &str, page: u32) -> String {
    with_query(&JOB.with(job), &[("group", group), ("page", &page.to_string())])
}

#[component]
pub fn JobResults<'a>(detail: &'a JobDetail) -> AnyView {
    let JobDetail { listed, groups, group, items, page, pages, .. } = detail;
    let job = listed.judging.id;
    let heading = groups
        .iter()
        .find(|each| each.key == *group && !items.is_empty())
        .map(|each| view! { <h2>{say(&each.title)}</h2> });
    let marks_reviews =
        (listed.judge.is_some() && items.iter().any(|item| !item.answers.is_empty())).then(|| {
            let text = t!(
                "If you later review one that you have read here, your review is marked as suggested.",
                "在此读过答案的轨迹，你之后若再评审，该评审会被标记为“参考过建议”。"
            );
            view! { <p class="muted">{text}</p> }
        });
    let address = |page| group_path(job, group, page);
    view! {
        {listed.judging.work.reads_trajectories().then(|| view! { <GroupTable detail /> })}
        {heading}
        {marks_reviews}
        {items.iter().map(|shown| view! { <ItemCard shown /> }).collect_view()}
        <Pager page=*page pages=*pages address />
    }
    .into_any()
}

#[component]
fn GroupTable<'a>(detail: &'a JobDetail) -> AnyView {
    let JobDetail { listed, groups, withheld, .. } = detail;
    let (job, all) = (listed.judging.id, (listed.counts.progress().total as usize).saturating_sub(*withheld));
    let has_agreement = groups.iter().any(|group| group.agreement.is_some());
    let mut columns = vec![
        Column::Text(t!("The model's answer", "模型的答案")),
        Column::Blank,
        Column::Number(t!("Trajectories", "轨迹")),
    ];
    columns.extend(
        has_agreement.then_some(Column::Number(t!(
            "Same as people, where they checked",
            "与人工一致（人工已核对的）"
        ))),
    );
    let shown = groups.iter().filter(|group| group.trajectories > 0 || group.is_always_shown);
    let rows = shown.map(|AnswerGroup { key, title, trajectories, agreement, .. }| {
        let list = list_path(&Filter {
            slice: Some(Slice::Judging { job, group: key.clone() }.to_string()),
            ..Filter::default()
        });
        let agreement = agreement.map(|(same, checked)| format!("{same} / {checked}"));
        view! {
            <tr>
                <td class="lines">
                    <a href=group_path(job, key, 1)>{say(title)}</a>
                </td>
                <td>
                    <ShareBar share={*trajectories as f64 / all.max(1) as f64} />
                </td>
                <td class="number">
                    <a href=list>{format!("{} / {}", count(*trajectories), count(all))}</a>
                </td>
                {has_agreement.then(|| view! { <td class="number">{agreement}</td> })}
            </tr>
        }
    });
    let rows = rows.collect_view();
    let caution = listed.judge.is_none().then(|| {
        let text = t!(
            "These are a model's counts, and not a rate. For one that you can defend, make it a criterion, and check a judge on that.",
            "这些是模型给出的计数，并非比率。如需经得起质疑的比率，请将其设为评分项，再用人工结论校验评判器。"
        );
        view! { <p class="muted">{text}</p> }
    });
    view! {
        <div id="groups">
            <Table columns>{rows}</Table>
        </div>
        {caution}
    }
    .into_any()
}

#[component]
fn ItemCard<'a>(shown: &'a ShownItem) -> AnyView {
    let ShownItem { row, item, answers, steps } = shown;
    let step_of = |span: &str| steps.iter().find(|(other, _)| other == span).map(|(_, step)| *step);
    let failure = item.failure.map(|failure| {
        view! {
            <p class="lines">
                <span class="badge damaged">{name_of(failure)}</span>
                " "
                <span class="mono">{item.detail.clone()}</span>
            </p>
        }
    });
    let about = row.as_ref().map(|row| {
        let answers = answers.iter().map(
            |(criterion, answer)| view! { <AnswerWithReasons trajectory=row.id criterion answer step_of /> },
        );
        view! {
            <h3>
                <a href=step_path(row.id, "")>{trajectory_name(row)}</a>
            </h3>
            {answers.collect_view()}
        }
    });
    view! {
        <article class="card stack">
            {about} {failure} <LeftOutNote left_out=item.left_out.unwrap_or_default() />
        </article>
    }
    .into_any()
}
