//! Help with choosing the trajectories of a queue or a round.

use leptos::prelude::*;
use stepmark_analysis::agreement::{MIN_UNITS, UNITS_FOR_INTERVAL};
use stepmark_model::paths;

use crate::ui::notices::EmptyState;
use crate::ui::selects::RunSelect;

/// In place of a list or a form that has nothing to show.
#[component]
pub fn HowToStart(title: &'static str) -> AnyView {
    let advice = t!(
        "Filter the list and choose “Queue some…”. Or tick trajectories, then choose “New queue” or “New calibration round”.",
        "在列表中筛选后选择“抽取评审…”；或勾选轨迹，然后选择“新建队列”或“新建校准轮次”。"
    );
    view! {
        <EmptyState title>
            <p>{advice}</p>
            <a class="button primary" href=paths::trajectories::LIST>
                {t!("Choose trajectories", "选择轨迹")}
            </a>
        </EmptyState>
    }
    .into_any()
}

/// Asks for another suggested sample for a round.
#[component]
pub fn SuggestionForm(size: usize, run: Option<String>, runs: Vec<String>) -> AnyView {
    view! {
        <form class="row end" action=paths::calibration::NEW_ROUND>
            <RunSelect
                label=t!("Suggest from", "建议样本来自")
                name="run"
                runs
                chosen=run
                none=Some(t!("All runs", "全部运行"))
                submits=true
            />
            <label>
                {t!("How many", "数量")}
                <input class="short" type="number" name="size" min="1" value=size data-autosubmit />
            </label>
            <p class="muted">
                {t!(
                    "Unreviewed trajectories, varied by task, outcome and flag. ",
                    "未评审的轨迹，任务、结果和可疑标记尽量多样。"
                )} <a href=paths::trajectories::LIST>{t!("Or pick them yourself.", "也可以自行挑选。")}</a>
            </p>
        </form>
    }
    .into_any()
}

/// What a round over this many different tasks can establish.
#[component]
pub fn RoundSizeNotice(tasks: usize) -> AnyView {
    let advice = match tasks {
        ..MIN_UNITS => t!(
            "That can turn up unclear wording. It is too few for alpha, which needs 10.",
            "这可以发现措辞不清之处，但不足以计算 α（至少需要 10 个）。"
        ),
        MIN_UNITS..UNITS_FOR_INTERVAL => t!(
            "That is good for finding unclear wording. Alpha will be provisional: an interval needs 20.",
            "这适合发现措辞不清之处。α 只是暂定值，给出区间需要 20 个。"
        ),
        UNITS_FOR_INTERVAL..50 => t!(
            "That finds unclear wording and gives a wide interval, so it can seldom show that the target is met. For that, plan on 50 and three reviewers.",
            "这可以发现措辞不清之处，但区间很宽，难以证明已经达标。如需证明，请准备 50 个任务和三位评审员。"
        ),
        _ => t!(
            "With three reviewers, that can usually tell good agreement from poor, unless nearly every answer is the same.",
            "若有三位评审员，通常足以分辨一致性的好坏，除非几乎所有答案都相同。"
        ),
    };
    let size = tf!("Different tasks: {tasks}. ", "不同的任务：{tasks} 个。");
    view! {
        <p class="notice" id="size">
            {size}
            {advice}
        </p>
    }
    .into_any()
}
