//! Doubts about the evaluation itself.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{DoubtedTasks, Doubts};
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{REGRESSION_SUITE, Role, paths};

use super::links::FigureLinks;
use crate::runs::tiles::TaskLinks;
use crate::ui::fields::HiddenField;
use crate::ui::fold::Fold;

#[derive(Deserialize)]
pub struct Promotion {
    run: String,
}

pub async fn promote_mastered(visit: Visit, Fields(Promotion { run }): Fields<Promotion>) -> Reply {
    visit.service.promote_mastered(&visit.actor, &run).await?;
    redirect(&suite_path(REGRESSION_SUITE))
}

#[component]
pub fn EvaluationDoubts<'a>(links: &'a FigureLinks, doubts: &'a Doubts) -> AnyView {
    let Doubts { never_pass, cannot_judge, blamed, passed_by_control, mastered, .. } = doubts;
    let about_tasks = [never_pass, cannot_judge, blamed, passed_by_control, mastered];
    let kinds = about_tasks.iter().filter(|doubted| !doubted.tasks.is_empty()).count()
        + usize::from(doubts.tier_mix_is_off)
        + usize::from(doubts.rewards.is_some());
    if kinds == 0 {
        return ().into_any();
    }
    let cards = view! { <DoubtCards links doubts /> };
    view! {
        <Fold title=t!("Doubts about the evaluation", "对评测本身的疑问") gist=kinds.to_string()>
            {cards}
        </Fold>
    }
    .into_any()
}

#[component]
fn DoubtCards<'a>(links: &'a FigureLinks, doubts: &'a Doubts) -> AnyView {
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let run = links.filter.run.clone().unwrap_or_default();
    let rewards = doubts.rewards.is_some().then(|| {
        view! {
            <section class="card">
                <h3>
                    <a href="#rewards">{t!("Which rewards pass", "多少奖励算通过")}</a>
                </h3>
            </section>
        }
    });
    view! {
        <div class="cards">
            <TaskCard
                links
                doubted=&doubts.never_pass
                title=t!("Tasks that never pass:", "从未通过的任务：")
                advice=t!(
                    "Tried at least twice, in any run. Check that they can be passed.",
                    "在所有运行中至少尝试过两次。请检查它们是否可能通过。"
                )
            />
            <TaskCard
                links
                doubted=&doubts.cannot_judge
                title=t!("Tasks that reviewers cannot judge:", "评审员无法判断的任务：")
                advice=t!(
                    "Their instructions or their records may lack something.", "任务指令或记录可能缺少信息。"
                )
            />
            <TaskCard
                links
                doubted=&doubts.blamed
                title=t!("Tasks whose evaluation was blamed:", "被判定为评测有误的任务：")
                advice=t!(
                    "Reviewers found the fault in the evaluation itself.", "评审员认为问题出在评测本身。"
                )
            />
            <TaskCard
                links
                doubted=&doubts.passed_by_control
                title=t!("Tasks that a control run passes:", "对照运行也能通过的任务：")
                advice=t!(
                    "State may have leaked, or the check is too weak.", "可能存在状态泄漏，或检查过于宽松。"
                )
            />
            <TaskCard
                links
                doubted=&doubts.mastered
                title=t!("Mastered tasks:", "已掌握的任务：")
                advice=t!(
                    "Above 90% in three runs in a row, so they no longer tell versions apart.",
                    "连续三次运行的通过率都高于 90%，已无法区分不同版本。"
                )
            >
                {is_lead.then(|| view! { <PromoteButton run /> })}
            </TaskCard>
            {doubts.tier_mix_is_off.then(|| view! { <TierMixCard mix=doubts.tier_mix /> })}
            {rewards}
        </div>
    }
    .into_any()
}

/// Nothing if no task is in doubt. Its children are what can be done about it.
#[component]
fn TaskCard<'a>(
    links: &'a FigureLinks,
    doubted: &'a DoubtedTasks,
    title: &'static str,
    advice: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    if doubted.tasks.is_empty() {
        return ().into_any();
    }
    view! {
        <section class="card stack">
            <h3>
                <a href=links.path(&doubted.count)>{title} " " {doubted.tasks.len()}</a>
            </h3>
            <p class="muted">{advice}</p>
            <TaskLinks run=links.filter.run.as_deref() tasks=&doubted.tasks />
            {children.map(|action| action())}
        </section>
    }
    .into_any()
}

#[component]
fn PromoteButton(run: String) -> AnyView {
    view! {
        <form method="post" action=paths::runs::PROMOTE_MASTERED data-inline>
            <HiddenField name="run" value=run />
            <button>{t!("Add them to the regression suite", "加入回归任务集")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn TierMixCard(mix: [usize; 3]) -> AnyView {
    let [basic, advanced, stress] = mix;
    let text = tf!(
        "Basic, advanced and stress tasks stand at {basic}:{advanced}:{stress}, far from 3:5:2.",
        "基础、进阶、压力任务的比例为 {basic}:{advanced}:{stress}，与 3:5:2 相差较大。"
    );
    view! {
        <section class="card stack">
            <h3>{t!("The mix of tiers", "难度配比")}</h3>
            <p>{text}</p>
        </section>
    }
    .into_any()
}
