//! What judges made of the trajectory, once the reader may see that.

use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Story, TrajectoryId, paths};
use stepmark_service::JudgesSay;

use crate::judges::answers::JudgeAnswers;
use crate::ui::shell::Render;

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let all = visit.service.judges_say(&visit.actor, id).await?;
    Ok(visit.fragment(|| view! { <JudgesPanel id all story=&record.story /> }))
}

pub async fn reveal(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    visit.service.ask_to_see_judges(&visit.actor, id).await?;
    redirect(&step_path(id, ""))
}

#[component]
fn JudgesPanel<'a>(id: TrajectoryId, all: JudgesSay, story: &'a Story) -> AnyView {
    let not_yet = (all.said.is_empty() || all.has_more).then(|| {
        let text = t!(
            "A judge's answer is shown once you have submitted your own under its rubric, and no blind review of it is open.",
            "你按同一评分标准提交评审，且此轨迹没有进行中的盲评后，才会显示评判器的答案。"
        );
        view! { <p class="muted">{text}</p> }
    });
    let reveal = all.has_more.then(|| {
        view! {
            <form method="post" action=paths::review::JUDGES.with(id) data-inline>
                <button>
                    {t!(
                        "Show it, and mark any review of mine as suggested", "仍然显示，并把我之后的评审标记为“参考过建议”"
                    )}
                </button>
            </form>
        }
    });
    view! {
        <h2>{t!("Judges", "评判器")}</h2>
        {all.said.iter().map(|said| view! { <JudgeAnswers said story /> }).collect_view()}
        {not_yet}
        {reveal}
    }
    .into_any()
}
