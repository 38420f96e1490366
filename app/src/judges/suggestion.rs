//! A queue that shows a judge's answer to its reviewers.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{GraderId, Judge, Result, Story, WorklistId, paths};
use stepmark_service::JudgeSaid;

use super::answers::JudgeAnswers;
use crate::ui::language::lang;
use crate::ui::selects::{Choice, Options};

#[derive(Deserialize)]
pub struct Chosen {
    judge: Option<GraderId>,
}

pub async fn choose(visit: Visit, Id(id): Id<WorklistId>, Fields(Chosen { judge }): Fields<Chosen>) -> Reply {
    visit.service.suggest_in(&visit.actor, id, judge).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

pub struct SuggestionChoices {
    queue: WorklistId,
    judges: Vec<Judge>,
    chosen: Option<GraderId>,
}

impl SuggestionChoices {
    pub async fn load(visit: &Visit, queue: WorklistId) -> Result<SuggestionChoices> {
        let mut judges = visit.service.judges(&visit.actor).await?;
        judges.retain(|judge| judge.is_used && !judge.is_archived);
        Ok(SuggestionChoices {
            queue,
            judges,
            chosen: visit.service.suggesting_judge(&visit.actor, queue).await?,
        })
    }
}

/// Nothing if there is no judge.
#[component]
pub fn SuggestionForm(choices: SuggestionChoices) -> AnyView {
    let SuggestionChoices { queue, judges, chosen } = choices;
    if judges.is_empty() {
        return ().into_any();
    }
    let choices =
        judges.iter().map(|judge| Choice { value: judge.id.to_string(), label: judge.title() }).collect();
    let note = t!(
        "Reviews that are made with one in view are marked, and count in no agreement and in no judge's check. A random sample needs reviews without one.",
        "参考过建议的评审会被标记，不计入一致性，也不用于校验评判器。随机样本须在不显示建议的情况下评审。"
    );
    view! {
        <form id="suggestion" class="row end" method="post" action=paths::queues::SUGGESTION.with(queue) data-inline>
            <label>
                {t!("Show a judge's answer as a suggestion", "把评判器的答案作为建议显示")}
                <select name="judge">
                    <option value="">{t!("No, only after submitting", "不显示，提交后才可见")}</option>
                    <Options choices chosen=chosen.map(|id| id.to_string()) />
                </select>
            </label>
            <button>{t!("Set", "设置")}</button>
            <span class="muted">{note}</span>
        </form>
    }
    .into_any()
}

/// For the top of the review screen.
#[component]
pub fn Suggestion<'a>(said: &'a JudgeSaid, story: &'a Story) -> AnyView {
    let rubric = &said.rubric.rubric;
    let main = said.answers.iter().find(|answer| rubric.is_outcome(&answer.question)).or(said.answers.last());
    let gist = main.and_then(|answer| {
        Some(
            answer
                .describe(rubric.criterion(&answer.question.criterion)?, lang(), |span| story.step_of(span)),
        )
    });
    view! {
        <details class="notice suggestion">
            <summary>
                {t!("A model suggests: ", "模型建议：")} <b>{gist}</b> " · "
                <span class="muted">
                    {t!("Your review is marked as suggested.", "你的评审将被标记为“参考过建议”。")}
                </span>
            </summary>
            <JudgeAnswers said story />
        </details>
    }
    .into_any()
}
