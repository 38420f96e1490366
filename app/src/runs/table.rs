//! The table of runs.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_analysis::estimate::share;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, ReviewState, RunCounts, run_path};
use stepmark_service::RunOverview;

use super::counts::linked_counts;
use crate::ui::charts::ShareBar;
use crate::ui::notices::EmptyState;
use crate::ui::numbers::{count, day, fraction};
use crate::ui::tables::{Column, Table};

#[component]
pub fn RunTable<'a>(runs: &'a [RunCounts], overviews: &'a HashMap<String, RunOverview>) -> AnyView {
    if runs.is_empty() {
        let advice = t!(
            "A run appears here once a lead imports traces, or an agent sends them.",
            "负责人导入轨迹或智能体发送轨迹后，运行会显示在这里。"
        );
        return view! {
            <EmptyState title=t!("No runs yet", "还没有运行")>
                <p>{advice}</p>
            </EmptyState>
        }
        .into_any();
    }
    let has_model =
        runs.iter().any(|counts| overviews.get(&counts.run).is_some_and(|overview| overview.models > 0));
    let counted = |counts: &RunCounts| linked_counts(counts, &Filter::of_run(&counts.run));
    let all = Vec::from_iter(runs.iter().map(counted));
    let in_use =
        Vec::from_iter((0..all[0].len()).filter(|&place| all.iter().any(|own| own[place].number > 0)));

    let mut columns = vec![Column::Text(t!("Run", "运行")), Column::Text(t!("Date, in UTC", "日期（UTC）"))];
    columns.extend(has_model.then_some(Column::Text(t!("Model", "模型"))));
    columns.extend([Column::Text(t!("Pass rate", "通过率")), Column::Number(t!("Reviewed", "已评审"))]);
    columns.extend(in_use.iter().map(|&place| Column::Number(all[0][place].name)));
    columns.push(Column::Text(t!("Record", "记录")));
    let rows = runs.iter().zip(&all).map(|(counts, counted)| {
        let cells = in_use.iter().map(|&place| &counted[place]).map(|counted| {
            view! {
                <td class="number">
                    <a href=counted.link.clone()>{count(counted.number)}</a>
                </td>
            }
        });
        let wholeness = match counts.whole {
            true => view! { <span class="muted">{t!("Whole", "完整")}</span> }.into_any(),
            false => view! { <NotWholeBadge run=&counts.run /> }.into_any(),
        };
        view! {
            <tr>
                <td class="clip">
                    <a href=run_path(&counts.run)>
                        <b>{counts.run.clone()}</b>
                    </a>
                </td>
                <OverviewCells counts overview=overviews.get(&counts.run) has_model />
                {cells.collect_view()}
                <td class="nowrap">{wholeness}</td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn OverviewCells<'a>(counts: &'a RunCounts, overview: Option<&'a RunOverview>, has_model: bool) -> AnyView {
    let date = overview.map(|overview| day(overview.at));
    let RunOverview { first_model, models, passed, counted, reviewed, .. } =
        overview.cloned().unwrap_or_default();
    let more = (models > 1).then(|| format!(" +{}", models - 1));
    let (passed, counted) = (passed as usize, counted as usize);
    let path = list_path(&Filter { review: Some(ReviewState::Reviewed), ..Filter::of_run(&counts.run) });
    view! {
        <td class="nowrap muted">{date}</td>
        {has_model
            .then(|| {
                view! {
                    <td class="run" title=first_model.clone()>
                        {first_model.clone()}
                        {more}
                    </td>
                }
            })}
        <td class="nowrap">
            {share(passed, counted)
                .map(|share| {
                    view! {
                        <ShareBar share />
                        " "
                    }
                })} {fraction(passed, counted)} " " <UncorrectedBadge counts />
        </td>
        <td class="number">
            <a href=path>{format!("{} / {}", count(reviewed), count(counts.trajectories))}</a>
        </td>
    }
    .into_any()
}

#[component]
pub fn NotWholeBadge<'a>(run: &'a str) -> AnyView {
    let label = t!("Not known to be whole", "未能确认完整");
    view! {
        <a class="badge warning" href=format!("{}#whole", run_path(run))>
            {label}
        </a>
    }
    .into_any()
}

/// Beside a pass rate that counts a model's outcomes as they are.
#[component]
pub fn UncorrectedBadge<'a>(counts: &'a RunCounts) -> AnyView {
    let title = tf!(
        "An approved model decided {n} of its outcomes, and this rate is not corrected for its errors",
        "其中 {n} 个结果由已获批准的模型判定，此比率未针对其误差校正",
        n = count(counts.by_judge)
    );
    let badge = view! {
        <a class="badge by-model" href=run_path(&counts.run) title=title>
            {t!("By a model, uncorrected", "模型判定，未校正")}
        </a>
    };
    (counts.by_judge > 0).then_some(badge).into_any()
}
