//! The first page: the reader's own queues and rounds, or how to get started.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Discussion, Filter, ReviewState, Role, paths, phrase};
use stepmark_service::WorklistStatus;

use crate::queues::list::{overview, unarchived};
use crate::queues::next::next_button;
use crate::ui::language::name_of;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, progress};

pub async fn show(visit: Visit) -> Reply {
    let all = unarchived(&visit).await?;
    let has_trajectories = !visit.service.facets(&visit.actor).await?.runs.is_empty();
    let live = visit.service.discussions(&visit.actor).await?;
    let disputed = Filter { review: Some(ReviewState::Disputed), ..Filter::default() };
    let disputes = if visit.actor.has(Role::Lead) {
        visit.service.list(&visit.actor, &disputed).await?.total
    } else {
        0
    };
    Ok(visit.page(phrase!("My work", "我的工作"), || {
        let join = |each: &Discussion| {
            let name = &all.iter().find(|status| status.worklist.id == each.worklist)?.worklist.name;
            let text = tf!(
                "Join {lead} in the live discussion of {name}",
                "加入 {lead} 主持的“{name}”实时讨论",
                lead = &each.led_by
            );
            Some(view! { <p class="notice"><a href=discussion_path(each.worklist, None)>{text}</a></p> })
        };
        let live = live.iter().map(join).collect_view();
        let (waiting, others): (Vec<_>, Vec<_>) = all.into_iter().partition(WorklistStatus::awaits_actor);
        let work = if waiting.is_empty() {
            nothing_waiting(&visit, has_trajectories)
        } else {
            view! { <div class="cards">{waiting.iter().map(card).collect_view()}</div> }.into_any()
        };
        let disputes = (disputes > 0).then(|| {
            let text = tf!(
                "Reviewers differ on whether these passed, and you decide: {disputes}",
                "评审员对是否通过有分歧、待你裁定的轨迹：{disputes} 条"
            );
            view! { <p class="notice"><a href=list_path(&disputed)>{text}</a></p> }
        });
        let stalled = |status: &WorklistStatus| {
            let text = tf!(
                "“{name}” has stalled: nobody may take what is left",
                "“{name}”已停滞：剩余的轨迹无人可领取",
                name = &status.worklist.name
            );
            view! { <p class="notice caution"><a href=status.worklist.path()>{text}</a></p> }
        };
        let stalled = waiting
            .iter()
            .chain(&others)
            .filter(|status| status.stalled > 0 && visit.actor.has(Role::Lead))
            .map(stalled)
            .collect_view();
        let others = (!others.is_empty()).then(
            || view! { <h2>{t!("Other queues and rounds", "其他队列与轮次")}</h2> {overview(&others)} },
        );
        view! { <h1>{t!("My work", "我的工作")}</h1> {live} {disputes} {stalled} {work} {others} }
    }))
}

fn card(status: &WorklistStatus) -> AnyView {
    view! {
        <section class="card stack">
            <p class="muted">{format!("{} · {}", name_of(status.worklist.kind), rubric_title(&status.rubric))}</p>
            <h2><a href=status.worklist.path()>{status.worklist.name.clone()}</a></h2>
            <div class="heading">{status.own.map(progress)} {next_button(status)}</div>
        </section>
    }
    .into_any()
}

fn nothing_waiting(visit: &Visit, has_trajectories: bool) -> AnyView {
    let title = t!("Nothing is waiting for you", "暂无待办");
    if !visit.actor.has(Role::Lead) {
        let advice = view! {
            <p>{t!("A lead can add you to a queue or round. Meanwhile you can open and grade any trajectory.", "负责人可以把你加入队列或轮次。你也可以随时打开任意轨迹进行评分。")}</p>
            <div class="row">
                <a class="button" href=paths::trajectories::LIST>{t!("Browse trajectories", "浏览轨迹")}</a>
                <a class="button" href=paths::calibration::ACCURACY>{t!("Practise on gold", "用金标准练习")}</a>
            </div>
        };
        return empty(title, advice);
    }
    let invite = visit
        .actor
        .has(Role::Admin)
        .then(|| view! { <li><a href=paths::accounts::USERS>{t!("Invite your reviewers.", "邀请评审员。")}</a></li> });
    let steps = view! {
        <ol>
            <li><a href=paths::imports::LIST>{t!("Import the traces that you have.", "导入你已有的轨迹。")}</a> {has_trajectories.then_some(" ✓")}</li>
            {invite}
            <li><a href=paths::trajectories::LIST>{t!("Open a few, and mark their decision points.", "打开几条轨迹，标出决策点。")}</a></li>
            <li><a href=paths::calibration::ROUNDS>{t!("Run a calibration round to see how well you agree.", "发起校准轮次，看看大家的判断是否一致。")}</a></li>
        </ol>
    };
    empty(title, steps)
}
