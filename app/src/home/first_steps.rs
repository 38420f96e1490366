//! What to do when there is nothing to show yet.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::{Filter, Outcome, Role, RunCounts, paths, run_path};

use crate::imports::recipes::LiveRecipes;
use crate::trajectories::draw_link::first_look_path;
use crate::ui::notices::EmptyState;

#[component]
pub fn NothingWaiting() -> AnyView {
    let advice = t!(
        "A lead can add you to a queue or round. Meanwhile you can grade trajectories from the list.",
        "负责人可以把你加入队列或轮次。你也可以从列表中打开轨迹进行评分。"
    );
    view! {
        <EmptyState title=t!("Nothing is waiting for you", "暂无待办")>
            <p>{advice}</p>
            <div class="row">
                <a class="button" href=paths::trajectories::LIST>
                    {t!("Browse trajectories", "浏览轨迹")}
                </a>
                <a class="button" href=paths::calibration::ACCURACY>
                    {t!("Practise on gold", "用金标准练习")}
                </a>
            </div>
        </EmptyState>
    }
    .into_any()
}

/// For a lead, until the first review is in. `run` is the newest.
#[component]
pub fn FirstSteps<'a>(run: Option<&'a RunCounts>, has_queue: bool) -> AnyView {
    let queue = run.map(|run| {
        first_look_path(&Filter {
            outcome: (run.failed > 0).then_some(Outcome::Failed),
            ..Filter::of_run(&run.run)
        })
    });
    let steps = [
        (
            t!("Import traces", "导入轨迹"),
            t!("Drop the files that you have, or send traces live.", "拖入已有的文件，或实时发送轨迹。"),
            Some(paths::imports::LIST.to_owned()),
        ),
        (
            t!("Make a first queue", "建立第一个队列"),
            t!("Read ten at random, and note what went wrong in each.", "随机读十条，逐条记下哪里出了问题。"),
            queue,
        ),
        (
            t!("Read the report", "查看报告"),
            t!(
                "It says why the agent fails, how often, and what to do next.",
                "它会说明智能体为何失败、多常失败，以及下一步做什么。"
            ),
            run.map(|run| run_path(&run.run)),
        ),
    ];
    let done = if run.is_none() { 0 } else { 1 + usize::from(has_queue) };
    let cards = steps.into_iter().enumerate().map(|(place, (title, advice, path))| {
        let current = (place == done).then_some("step");
        let mark = if place < done { "✓".to_owned() } else { (place + 1).to_string() };
        view! {
            <li class="card stack" aria-current=current>
                <b class="place">{mark}</b>
                <p>{advice}</p>
                <div>
                    <a class="button" class:primary={place == done} href=path>
                        {title}
                    </a>
                </div>
            </li>
        }
    });
    let invite = expect_context::<Visit>().actor.has(Role::Admin).then(|| {
        view! {
            <p>
                <a href=paths::accounts::USERS>{t!("Invite your reviewers.", "邀请评审员。")}</a>
            </p>
        }
    });
    view! {
        <p class="lede">
            {t!(
                "Why does your agent fail, and how often? Three steps answer that.", "智能体为何失败，又有多常失败？三步即可回答。"
            )}
        </p>
        <ol class="plain first-steps">{cards.collect_view()}</ol>
        {invite}
        {run.is_none().then(|| view! { <LiveRecipes /> })}
    }
    .into_any()
}
