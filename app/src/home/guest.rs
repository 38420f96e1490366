//! A guest's home: their own queues and rounds, and nothing of anyone else.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::paths::review::review_path;
use stepmark_model::{paths, phrase};
use stepmark_service::HandedWork;

use crate::queues::next::NextForm;
use crate::ui::figures::ProgressBar;
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;

pub async fn show(visit: Visit) -> Reply {
    let work = visit.service.handed_work(&visit.actor).await?;
    Ok(visit.page(phrase!("Home", "主页"), || view! { <GuestsHome work /> }))
}

#[component]
fn GuestsHome(work: Vec<HandedWork>) -> AnyView {
    let nothing = work.is_empty().then(|| {
        let advice = t!(
            "You are a guest, and see only what is handed to you. Work appears here when a lead adds you to a queue or round.",
            "你是访客，只能看到分配给你的内容。负责人把你加入队列或轮次后，任务会显示在这里。"
        );
        view! {
            <EmptyState title=t!("Nothing is waiting for you", "暂无等你处理的任务")>
                <p>{advice}</p>
            </EmptyState>
        }
    });
    let cards = work.into_iter().map(|work| view! { <WorkCard work /> });
    view! {
        <div class="heading">
            <h1>{t!("Home", "主页")}</h1>
            <a href=paths::calibration::ACCURACY>{t!("Your accuracy", "你的准确度")}</a>
        </div>
        {nothing}
        <div class="cards">{cards.collect_view()}</div>
    }
    .into_any()
}

#[component]
fn WorkCard(work: HandedWork) -> AnyView {
    let HandedWork { worklist, own, reviewed, sent_back } = work;
    let id = worklist.id;
    let next = match own.done < own.total {
        true => view! { <NextForm worklist=id has_begun={own.done > 0} /> }.into_any(),
        false => view! { <p class="muted">{t!("Nothing is left for you here.", "这里已没有需要你评审的轨迹。")}</p> }.into_any(),
    };
    let sent_back = (sent_back > 0).then(|| {
        let text = tf!(
            "Reviews sent back for another look: {sent_back}. They come first.",
            "有 {sent_back} 份评审被退回，需要重新检查。它们会排在最前面。"
        );
        view! {
            <p class="notice" role="status">
                {text}
            </p>
        }
    });
    let reviewed = (!reviewed.is_empty()).then(|| {
        let links = reviewed.into_iter().map(|trajectory| {
            view! { <a href=review_path(trajectory, Some(id), "")>{format!("#{trajectory}")}</a> }
        });
        view! {
            <details>
                <summary>{t!("Your reviews", "你的评审")}</summary>
                <p class="row">{links.collect_view()}</p>
            </details>
        }
    });
    view! {
        <section class="card stack">
            <h2>{worklist.name}</h2>
            {(!worklist.instructions.is_empty()).then(|| view! { <p class="lines">{worklist.instructions}</p> })}
            <ProgressBar progress=own />
            {sent_back}
            {next}
            {reviewed}
        </section>
    }
    .into_any()
}
