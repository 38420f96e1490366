//! What the rubric panel says above its questions.

use leptos::prelude::*;
use stepmark_model::paths::review::review_path;
use stepmark_model::{NotInQueue, TrajectoryId};

use super::sheet::Sheet;
use crate::ui::language::say;

#[component]
pub fn ReviewNotices(sheet: Sheet) -> AnyView {
    let grading = sheet.grading.read_value();
    let trajectory = sheet.replay.key.trajectory;
    let sent_back = grading.sent_back.clone().map(|note| {
        view! {
            <p class="notice lines">
                <b>{t!("Sent back: ", "已退回：")}</b>
                {note}
            </p>
        }
    });
    view! {
        {grading.not_in_queue.clone().map(|reason| view! { <NotInQueueNotice trajectory reason /> })}
        {sent_back}
        <DecisionPointsHint sheet />
    }
    .into_any()
}

#[component]
fn NotInQueueNotice(trajectory: TrajectoryId, reason: NotInQueue) -> AnyView {
    let link = reason.open_in.map(|worklist| {
        let path = review_path(trajectory, Some(worklist), "");
        view! {
            " "
            <a href=path>{t!("Review it there", "前往评审")}</a>
        }
    });
    view! {
        <p class="notice caution" id="not-in-queue">
            {say(&reason.why)}
            {link}
        </p>
    }
    .into_any()
}

/// Says the most pressing thing about the decision points, if there is one.
#[component]
fn DecisionPointsHint(sheet: Sheet) -> AnyView {
    let grading = sheet.grading.read_value();
    let hides_future = grading.worklist.as_ref().is_some_and(|(worklist, _)| worklist.hides.future);
    let can_mark = !grading.points_fixed
        && !sheet.replay.steps.read_untracked().is_empty()
        && grading.rubric.rubric.criteria.iter().any(|criterion| criterion.is_about_a_step());
    let hint = move || {
        let text = if sheet.is_held_up() {
            t!(
                "A queue or round of yours hides what follows this decision, so you cannot finish this review until the trajectory has been reviewed there.",
                "你所在的某个队列或轮次隐藏了此决策之后的内容，因此在该轨迹于其中评审完毕之前，你无法完成此评审。"
            )
        } else if hides_future && sheet.points.read().is_empty() {
            t!(
                "This record has no decision to stop at, so all of it is shown but its outcome.",
                "此记录没有可供停下的决策点，因此除结果外全部显示。"
            )
        } else if let later @ 1.. = sheet.later_points.read().len() {
            return Some(view! { <LaterPointsNotice sheet later /> }.into_any());
        } else if sheet.horizon.read().is_some() {
            t!(
                "No hindsight: the record stops at this decision. Confirm your answer to see what followed.",
                "不看后续：记录止于当前决策。确认答案后才能看到之后的内容。"
            )
        } else if can_mark && sheet.points.read().is_empty() {
            return Some(view! { <NoPointsNotice sheet /> }.into_any());
        } else {
            return None;
        };
        Some(view! { <p class="notice">{text}</p> }.into_any())
    };
    hint.into_any()
}

#[component]
fn LaterPointsNotice(sheet: Sheet, later: usize) -> AnyView {
    view! {
        <p class="notice">
            {tf!(
                "Decision points marked since you submitted: {later}. ", "你提交之后新增了 {later} 个决策点。"
            )} <button class="link" on:click=move |_| sheet.adopt_later_points()>
                {t!("Grade them too", "一并评分")}
            </button>
        </p>
    }
    .into_any()
}

#[component]
fn NoPointsNotice(sheet: Sheet) -> AnyView {
    let text = t!(
        "No decision points yet. Press D on a step that, if it were wrong, could not be put right later.",
        "还没有决策点。若某一步一旦出错便难以挽回，请选中它并按 D。"
    );
    let proposed = sheet.grading.read_value().proposals.len();
    let offer = (proposed > 0).then(|| {
        let label =
            tf!("Use the {proposed} that screening proposes (A)", "采用筛查建议的 {proposed} 个（A）");
        view! {
            " "
            <button class="link" data-key="a" on:click=move |_| sheet.take_proposals()>
                {label}
            </button>
            {t!(" or visit them (P)", "或逐个查看（P）")}
        }
    });
    view! { <p class="notice">{text} {offer}</p> }.into_any()
}
