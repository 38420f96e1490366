//! The trajectories in a queue or round, and taking them out.

use leptos::prelude::*;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{Keyed, TrajectoryId, WorklistId, paths};
use stepmark_service::WorklistItem;

use crate::trajectories::selection::Selection;
use crate::ui::language::name_of;
use crate::ui::names::trajectory_name;
use crate::ui::numbers::percent;
use crate::ui::tables::{Column, Table};
use crate::ui::trajectory::{ArrivingBadge, StepCount};

pub async fn take_out(visit: Visit, Id(id): Id<WorklistId>, Fields(selection): Fields<Selection>) -> Reply {
    visit.service.take_out_items(&visit.actor, id, &selection.ids(&visit).await?).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

#[component]
pub fn ItemTable(
    items: Vec<WorklistItem>,
    /// The queue or round that they are in, once it is made.
    #[prop(optional)]
    worklist: Option<WorklistId>,
    #[prop(optional)] can_take_out: bool,
) -> AnyView {
    let columns = [
        Column::Text(t!("Trajectory", "轨迹")),
        Column::Number(t!("Steps", "步数")),
        Column::Number(t!("Decision points", "决策点")),
        Column::Text(t!("Review", "评审")),
        Column::Blank,
        Column::Blank,
    ];
    let rows = items.into_iter().map(move |item| view! { <ItemRow item worklist can_take_out /> });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn ItemRow(item: WorklistItem, worklist: Option<WorklistId>, can_take_out: bool) -> AnyView {
    let row = &item.trajectory;
    let drawn = item.drawn.map(|(why, chance)| match chance {
        Some(chance) => tf!(
            "{why}, chance {chance}",
            "{why}，抽中概率 {chance}",
            why = name_of(why),
            chance = percent(chance)
        ),
        None => name_of(why).to_owned(),
    });
    let take_out = match worklist {
        Some(queue) if can_take_out && item.is_unstarted => {
            Some(view! { <TakeOutButton queue trajectory=row.id /> })
        }
        _ => None,
    };
    view! {
        <tr>
            <td class="task">
                <div>
                    <a href=review_path(row.id, worklist, "")>
                        <b>{trajectory_name(row)}</b>
                        " "
                        {row.summary.task_text.clone()}
                    </a>
                    {row.is_arriving.then(|| view! { <ArrivingBadge /> })}
                </div>
            </td>
            <td class="number">
                <StepCount row />
            </td>
            <td class="number">{item.decision_points}</td>
            <td>
                <span class=format!("state {}", row.review.key())>{name_of(row.review)}</span>
            </td>
            <td class="nowrap muted">{drawn}</td>
            <td class="actions">{item.done.then_some(t!("✓ You submitted", "✓ 你已提交"))} {take_out}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn TakeOutButton(queue: WorklistId, trajectory: TrajectoryId) -> AnyView {
    let question = t!(
        "Take it out of the queue? The gate will no longer wait for its review, and a drawn one leaves only a range for the estimate.",
        "确定移出队列？门禁将不再等待它的评审；若它是抽中的轨迹，估计将只剩一个范围。"
    );
    view! {
        <form method="post" action=paths::queues::TAKE_OUT.with(queue) data-inline data-confirm=question>
            <button class="quiet" name="id" value=trajectory.to_string()>
                {t!("Take out", "移出")}
            </button>
        </form>
    }
    .into_any()
}
