//! What holds a queue up, and the ways out.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{WorklistId, paths};
use stepmark_service::{Remedy, WorklistStatus};

use crate::ui::numbers::count;

#[derive(Deserialize)]
pub struct Unstalling {
    remedy: Remedy,
}

pub async fn unstall(visit: Visit, Id(id): Id<WorklistId>, Fields(form): Fields<Unstalling>) -> Reply {
    visit.service.unstall(&visit.actor, id, form.remedy).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

/// What keeps a queue from finishing, or from telling what it was drawn for.
#[component]
pub fn Obstacles<'a>(status: &'a WorklistStatus, has_skips: bool, without_gold: &'a [String]) -> AnyView {
    let queue = status.worklist.id;
    let stalled = status.stalled;
    let gives_no_rate = status.worklist.draw.is_some() && status.rubric.rubric.outcome.is_none();
    let no_rate = t!(
        "This queue's rubric does not decide passed or failed, so its reviews give no failure rate. For that, draw a queue with a rubric that does.",
        "此队列的评分标准不判定是否通过，因此其评审无法给出失败率。如需失败率，请用能判定结果的评分标准另建队列。"
    );
    let no_gold = tf!(
        "There is no gold to mix in for {names}. It must be new to them, and look like this queue's own trajectories. Give verdicts on others of its run, in a round with the same rubric and other reviewers.",
        "没有可向 {names} 混入的金标准。金标准须是其未接触过的，且与此队列的轨迹难以区分。请用同一评分标准、由其他评审员建立轮次，并裁定同一运行中的其他轨迹。",
        names = without_gold.join(t!(", ", "、"))
    );
    let of_other_runs = (!status.worklist.hides.models).then_some(t!(
        " If another run of its suite has gold, save under “Change the queue” to use it. That hides the model's and run's names here.",
        "如果同一任务集的其他运行已有金标准，在“修改队列”中保存即可使用，此队列将随之隐藏模型和运行的名称。"
    ));
    view! {
        {(stalled > 0).then(|| view! { <StallForm queue stalled has_skips /> })}
        {gives_no_rate.then(|| view! { <p class="notice caution">{no_rate}</p> })}
        {(!without_gold.is_empty()).then(|| view! { <p class="notice caution">{no_gold}{of_other_runs}</p> })}
    }
    .into_any()
}

#[component]
fn StallForm(queue: WorklistId, stalled: usize, has_skips: bool) -> AnyView {
    let text = tf!(
        "This queue has stalled. Trajectories that need a review which nobody may give: {stalled}. Each of its reviewers has reviewed them, skipped them or practised on them, is deactivated, or may not open their run.",
        "此队列已停滞：有 {stalled} 条轨迹所需的评审无人可做。队列中的每位评审员都已评审、跳过或练习过它们，或已停用，或无权打开其所在的运行。",
        stalled = count(stalled)
    );
    let offer_again = has_skips.then(|| {
        view! {
            <button name="remedy" value="offer_again">
                {t!("Offer them again to those who skipped", "重新分给跳过的人")}
            </button>
        }
    });
    let question = t!(
        "The reviews that are in will count as they are, and the gate will no longer wait for more, so it may rule otherwise. Go on?",
        "已提交的评审将直接计入，门禁不再等待其余评审，判定可能因此改变。是否继续？"
    );
    let action = paths::queues::UNSTALL.with(queue);
    view! {
        <form class="notice caution stack" id="stalled" method="post" action=action data-inline>
            <p>{text}</p>
            <div class="row">
                <a class="button" href="#settings">
                    {t!("Add a reviewer", "添加评审员")}
                </a>
                {offer_again}
                <button name="remedy" value="do_without" data-confirm=question>
                    {t!("Do without those reviews", "放弃这些评审")}
                </button>
            </div>
        </form>
    }
    .into_any()
}
