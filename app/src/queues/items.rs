//! The trajectories in a queue or round, and taking them out.

use leptos::prelude::*;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{Keyed, paths};
use stepmark_service::WorklistItem;

use crate::trajectories::selection::Selection;
use crate::ui::language::name_of;
use crate::ui::names::trajectory_name;
use crate::ui::numbers::percent;
use crate::ui::widgets::{steps, table};

fn take_out_button(queue: i64, trajectory: i64) -> AnyView {
    let question = t!(
        "Take it out of the queue? The gate will no longer wait for its review, and a drawn one leaves only a range for the estimate.",
        "确定移出队列？门禁将不再等待它的评审；若它是抽中的轨迹，估计将只剩一个范围。"
    );
    view! {
        <form method="post" action=paths::queues::TAKE_OUT.with(queue) data-inline data-confirm=question>
            <button class="quiet" name="id" value=trajectory>{t!("Take out", "移出")}</button>
        </form>
    }
    .into_any()
}

pub async fn take_out(visit: Visit, Id(id): Id, Fields(selection): Fields<Selection>) -> Reply {
    visit.service.take_out_items(&visit.actor, id, &selection.ids(&visit).await?).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

/// With `own_queue`, the reader may take items out of it.
pub fn item_table(items: &[WorklistItem], worklist: Option<i64>, own_queue: Option<i64>) -> AnyView {
    let row = |item: &WorklistItem| {
        let listed = &item.trajectory;
        let drawn = item.drawn.map(|(why, chance)| match chance {
            Some(chance) => tf!(
                "{why}, chance {chance}",
                "{why}，抽中概率 {chance}",
                why = name_of(why),
                chance = percent(chance)
            ),
            None => name_of(why).to_owned(),
        });
        view! {
            <tr>
                <td class="task">
                    <div><a href=review_path(listed.id, worklist, "")><b>{trajectory_name(listed)}</b> " " {listed.summary.task_text.clone()}</a></div>
                </td>
                <td class="number">{steps(listed)}</td>
                <td class="number">{item.decision_points}</td>
                <td><span class=format!("state {}", listed.review.key())>{name_of(listed.review)}</span></td>
                <td class="nowrap muted">{drawn}</td>
                <td class="actions">
                    {item.done.then_some(t!("✓ You submitted", "✓ 你已提交"))}
                    {own_queue.filter(|_| item.is_unstarted).map(|queue| take_out_button(queue, listed.id))}
                </td>
            </tr>
        }
    };
    let headings = [
        t!("Trajectory", "轨迹"),
        t!("#Steps", "#步数"),
        t!("#Decision points", "#决策点"),
        t!("Review", "评审"),
        "",
        "",
    ];
    table(&headings, items.iter().map(row).collect_view())
}
