//! One disagreement beside its transcript. While a lead presents, everyone's page follows theirs.

use axum::Json;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::paths::review::review_path;
use stepmark_model::{Discussion, Question, Topic, TrajectoryId, Worklist, WorklistId, paths, phrase};
use stepmark_service::{Discussed, RoundResults};

use super::items::QuestionLine;
use super::navigator::{Following, Navigator};
use super::repair::{Levels, NextRubric, RubricDraft};
use crate::review::panels::SideSheet;
use crate::review::transcript::Excerpt;
use crate::review::verdict::{ComparedAnswers, Verdict};
use crate::ui::names::trajectory_name;
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

/// How many spans are shown before the step at hand, and from it on.
const AROUND: usize = 60;

/// A topic in an address or a form. With none, the page follows the lead.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TopicFields {
    trajectory: Option<TrajectoryId>,
    span: Option<String>,
    criterion: Option<String>,
}

impl TopicFields {
    fn topic(self) -> Option<Topic> {
        let question = Question { span: self.span.unwrap_or_default(), criterion: self.criterion? };
        Some(Topic { trajectory: self.trajectory?, question })
    }
}

pub async fn lead(visit: Visit, Id(id): Id<WorklistId>, Fields(form): Fields<TopicFields>) -> Reply {
    let topic = form.topic();
    let ends = topic.is_none();
    visit.service.lead_discussion(&visit.actor, id, topic).await?;
    let list = visit.service.worklist(&visit.actor, id).await?.worklist;
    redirect(&if ends { list.results_path() } else { discussion_path(id, None) })
}

/// What followers ask every second. It is 0 while nobody presents.
pub async fn position(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    let live = visit.service.discussion(&visit.actor, id).await?;
    Ok(Json(live.map_or(0, |live| live.changed_at)).into_response())
}

pub async fn show(visit: Visit, Id(id): Id<WorklistId>, Params(query): Params<TopicFields>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    // First, so that a move made while the rest loads is noticed.
    let live = service.discussion(actor, id).await?;
    let results = service.round_results(actor, id).await?;
    let own_topic = query.topic();
    let place = results.place_to_discuss(own_topic.as_ref().or(live.as_ref().map(|live| &live.topic)));
    let item = results.disagreements.get(place..=place).unwrap_or_default();
    let discussed = service.discussed(actor, &results, item).await?.pop();
    let next_rubric = NextRubric::load(&visit, id).await?;
    let title = phrase!("Discussion: {name}", "讨论：{name}", name = &results.worklist.name);
    let Some(discussed) = discussed else {
        return Ok(visit.page(title, || view! { <NothingToDiscuss worklist=results.worklist /> }));
    };
    let follows = own_topic.is_none();
    Ok(visit
        .screen(title, || view! { <DiscussionScreen results place discussed next_rubric live follows /> }))
}

#[component]
fn NothingToDiscuss(worklist: Worklist) -> AnyView {
    let back = worklist.results_path();
    view! {
        <h1>{worklist.name}</h1>
        <EmptyState title=t!("There is nothing to discuss", "没有需要讨论的分歧")>
            <a class="button" href=back>
                {t!("Back to the result", "返回结果")}
            </a>
        </EmptyState>
    }
    .into_any()
}

#[component]
fn DiscussionScreen(
    results: RoundResults,
    /// Of `discussed`, among the disagreements.
    place: usize,
    discussed: Discussed,
    next_rubric: NextRubric,
    live: Option<Discussion>,
    /// Whether the address leaves the topic to whoever presents.
    follows: bool,
) -> AnyView {
    let visit = expect_context::<Visit>();
    let worklist = results.worklist.id;
    let discussed = &discussed;
    let position = paths::calibration::POSITION.with(worklist);
    let changed_at = live.as_ref().map_or(0, |live| live.changed_at);
    let following = match live {
        None => Following::NobodyPresents,
        Some(_) if !follows => Following::Strayed,
        Some(live) if visit.actor.person().is_ok_and(|user| user.name == live.led_by) => {
            Following::Presenting
        }
        Some(live) => Following::LedBy(live.led_by),
    };
    view! {
        <main class="discussion" data-position=position data-changed=changed_at data-following=follows>
            <Navigator results=&results place following />
            <StepsAround worklist discussed />
            <aside class="stack" aria-label=t!("Answers", "答案")>
                <QuestionLine worklist discussed />
                <ComparedAnswers discussed />
                <Verdict discussed rubric_version=results.worklist.rubric_version worklist=Some(worklist) />
                <Levels worklist next=&next_rubric.version discussed />
                <RubricDraft next=&next_rubric />
            </aside>
            <SideSheet />
        </main>
    }
    .into_any()
}

/// The transcript around the step at hand.
#[component]
fn StepsAround<'a>(worklist: WorklistId, discussed: &'a Discussed) -> AnyView {
    let Discussed { item, record, trajectory, .. } = discussed;
    let nodes = &record.story.nodes;
    let step = discussed.step_at_hand();
    let unfolded: Vec<usize> = (0..nodes.len()).filter(|&index| !nodes[index].folded).collect();
    let middle = unfolded.iter().position(|&index| nodes[index].step == Some(step)).unwrap_or(0);
    let start = middle.saturating_sub(AROUND);
    let end = (middle + AROUND).min(unfolded.len());
    let path_to = |span: &str| review_path(trajectory.id, Some(worklist), span);
    let earlier = unfolded[..start].last().map(|&index| path_to(&nodes[index].span.id));
    let later = unfolded.get(end).map(|&index| path_to(&nodes[index].span.id));
    view! {
        <section class="turn points-fixed" tabindex="0" data-current=step aria-label=t!("Transcript", "对话记录")>
            <div class="row">
                <b>{trajectory_name(trajectory)}</b>
                <OutcomeMark row=trajectory />
                <span class="muted clip grow" title=record.story.summary.task_text.clone()>
                    {trajectory.summary.task_text.clone()}
                </span>
                <a href=path_to(&item.question.span)>{t!("Open the whole record", "打开完整记录")}</a>
            </div>
            {earlier
                .map(|path| {
                    view! {
                        <a class="button" href=path>
                            {t!("Earlier steps", "更早的步骤")}
                        </a>
                    }
                })}
            <Excerpt record nodes=&unfolded[start..end] />
            {later
                .map(|path| {
                    view! {
                        <a class="button" href=path>
                            {t!("Later steps", "之后的步骤")}
                        </a>
                    }
                })}
        </section>
    }
    .into_any()
}
