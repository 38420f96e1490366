//! Doubts about the evaluation itself.

use leptos::prelude::*;
use stepmark_analysis::report::{DoubtedTasks, Doubts};
use stepmark_http::Visit;
use stepmark_model::{Role, paths};

use super::links::FigureLinks;
use crate::runs::tiles::task_links;
use crate::ui::widgets::hidden_field;

pub fn view(visit: &Visit, links: &FigureLinks, doubts: &Doubts) -> AnyView {
    let run = links.filter.run.as_deref();
    let card = |title: &'static str, advice: &'static str, found: &DoubtedTasks, action: Option<AnyView>| {
        let card = view! {
            <section class="card stack">
                <h3><a href=links.path(&found.count)>{title} " " {found.tasks.len()}</a></h3>
                <p class="muted">{advice}</p>
                {task_links(run, &found.tasks)} {action}
            </section>
        };
        (!found.tasks.is_empty()).then(|| card.into_any())
    };
    let promote = visit.actor.has(Role::Lead).then(|| {
        let label = t!("Add them to the regression suite", "加入回归任务集");
        view! { <form method="post" action=paths::runs::PROMOTE_MASTERED data-inline>{hidden_field("run", run.unwrap_or_default())}<button>{label}</button></form> }.into_any()
    });
    let [basic, advanced, stress] = doubts.tier_mix;
    let mix = doubts.tier_mix_is_off.then(|| {
        let text = tf!("Basic, advanced and stress tasks stand at {basic}:{advanced}:{stress}, far from 3:5:2.", "基础、进阶、压力任务的比例为 {basic}:{advanced}:{stress}，与 3:5:2 相差较大。");
        view! { <section class="card stack"><h3>{t!("The mix of tiers", "难度配比")}</h3><p>{text}</p></section> }.into_any()
    });
    let rewards = doubts.rewards.is_some().then(|| {
        view! { <section class="card"><h3><a href="#rewards">{t!("Which rewards pass", "多少奖励算通过")}</a></h3></section> }.into_any()
    });
    let cards = [
        card(
            t!("Tasks that never pass:", "从未通过的任务："),
            t!(
                "Tried at least twice, in any run. Check that they can be passed.",
                "在所有运行中至少尝试过两次。请检查它们是否可能通过。"
            ),
            &doubts.never_pass,
            None,
        ),
        card(
            t!("Tasks that reviewers cannot judge:", "评审员无法判断的任务："),
            t!("Their instructions or their records may lack something.", "任务指令或记录可能缺少信息。"),
            &doubts.cannot_judge,
            None,
        ),
        card(
            t!("Tasks whose evaluation was blamed:", "被判定为评测有误的任务："),
            t!("Reviewers found the fault in the evaluation itself.", "评审员认为问题出在评测本身。"),
            &doubts.blamed,
            None,
        ),
        card(
            t!("Tasks that a control run passes:", "对照运行也能通过的任务："),
            t!("State may have leaked, or the check is too weak.", "可能存在状态泄漏，或检查过于宽松。"),
            &doubts.passed_by_control,
            None,
        ),
        card(
            t!("Mastered tasks:", "已掌握的任务："),
            t!(
                "Above 90% in three runs in a row, so they no longer tell versions apart.",
                "连续三次运行的通过率都高于 90%，已无法区分不同版本。"
            ),
            &doubts.mastered,
            promote,
        ),
        mix,
        rewards,
    ];
    let body = match cards.iter().any(Option::is_some) {
        true => view! { <div class="cards">{cards.collect_view()}</div> }.into_any(),
        false => view! { <p class="muted">{t!("None so far.", "暂无。")}</p> }.into_any(),
    };
    view! { <h2>{t!("Doubts about the evaluation", "对评测本身的疑问")}</h2> {body} }.into_any()
}
