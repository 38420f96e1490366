//! What a model proposes, for a lead to edit: themes and a judge's instructions. And a question as a criterion.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::judges::{ADD_THEMES, JOB, MAKE_CRITERION, PROPOSE_THEMES};
use stepmark_model::{
    Endpoint, EndpointId, GraderId, Judge, JudgingId, Proposal, ProposedTheme, RubricVersion,
    RubricVersionId, paths,
};

use super::fields::EndpointSelect;
use super::setup::InstructionsForm;
use crate::ui::fields::{Checkbox, HiddenField};
use crate::ui::selects::RubricOptions;

pub async fn draft(visit: Visit, Id(id): Id<GraderId>) -> Reply {
    redirect(&JOB.with(visit.service.draft_instructions(&visit.actor, id).await?))
}

#[derive(Deserialize)]
pub struct NotesOf {
    endpoint: EndpointId,
    run: Option<String>,
}

pub async fn propose_themes(visit: Visit, Fields(NotesOf { endpoint, run }): Fields<NotesOf>) -> Reply {
    redirect(&JOB.with(visit.service.propose_themes(&visit.actor, endpoint, run, visit.lang).await?))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ThemeFields {
    /// The places of those to add.
    keep: Vec<usize>,
    name: Vec<String>,
    description: Vec<String>,
}

pub async fn add_themes(visit: Visit, Id(id): Id<JudgingId>, Fields(form): Fields<ThemeFields>) -> Reply {
    let all = form.name.into_iter().zip(form.description).enumerate();
    let kept = all
        .filter(|(place, _)| form.keep.contains(place))
        .map(|(_, (name, description))| ProposedTheme { name, description });
    visit.service.add_proposed_themes(&visit.actor, id, &Vec::from_iter(kept)).await?;
    redirect(paths::themes::LIST)
}

#[derive(Deserialize)]
pub struct IntoRubric {
    rubric_version: RubricVersionId,
}

pub async fn make_criterion(visit: Visit, Id(id): Id<JudgingId>, Fields(form): Fields<IntoRubric>) -> Reply {
    let version = visit.service.question_as_criterion(&visit.actor, id, form.rubric_version).await?;
    redirect(&paths::rubrics::VERSION.with(version))
}

/// For the page of notes. Nothing if there is no model.
#[component]
pub fn ProposeThemes<'a>(endpoints: &'a [Endpoint], run: Option<String>) -> AnyView {
    if endpoints.is_empty() {
        return ().into_any();
    }
    let text = match &run {
        Some(run) => {
            tf!("It is sent the notes on {run}, in one call.", "会在一次调用中把 {run} 的备注发送给它。")
        }
        None => {
            tf!("It is sent the notes on every run, in one call.", "会在一次调用中把所有运行的备注发送给它。")
        }
    };
    view! {
        <details class="menu">
            <summary class="button">{t!("Propose themes…", "建议失败模式…")}</summary>
            <div>
                <form class="stack propose" method="post" action=PROPOSE_THEMES data-inline>
                    {run.map(|run| view! { <HiddenField name="run" value=run /> })}
                    <EndpointSelect endpoints />
                    <p class="muted">{text}</p>
                    <button class="primary">{t!("Propose themes", "建议失败模式")}</button>
                </form>
            </div>
        </details>
    }
    .into_any()
}

/// With a `judge`, which is its newest version, the proposal is of instructions.
#[component]
pub fn ProposalForm<'a>(job: JudgingId, proposal: &'a Proposal, judge: Option<&'a Judge>) -> AnyView {
    let Proposal { explanation, instructions, themes, notes: (read, all) } = proposal;
    let form = match judge {
        Some(judge) => {
            let now = (!judge.setup.instructions.is_empty()).then(|| {
                view! {
                    <p class="muted lines">
                        {t!("Its instructions now: ", "现有指令：")} {judge.setup.instructions.clone()}
                    </p>
                }
            });
            view! {
                {now}
                <InstructionsForm
                    judge
                    text=instructions.clone()
                    label=t!("Accept, as its next version", "采纳为下一版本")
                />
            }
            .into_any()
        }
        None if themes.is_empty() => {
            view! { <p>{t!("It proposed no new theme.", "它没有提出新的失败模式。")}</p> }.into_any()
        }
        None => view! { <ThemesForm job themes /> }.into_any(),
    };
    view! {
        <h2>{t!("The model's proposal, for you to edit", "模型的建议，可自行修改")}</h2>
        <p class="lines">{explanation.clone()}</p>
        <p class="muted">{tf!("It read {read} of {all} notes.", "它阅读了 {all} 条备注中的 {read} 条。")}</p>
        {form}
    }
    .into_any()
}

#[component]
fn ThemesForm<'a>(job: JudgingId, themes: &'a [ProposedTheme]) -> AnyView {
    let rows = themes.iter().enumerate().map(|(place, ProposedTheme { name, description })| {
        view! {
            <div class="row end proposed-theme">
                <Checkbox name="keep" value=place.to_string() checked=true>
                    {t!("Add", "添加")}
                </Checkbox>
                <label>{t!("Name", "名称")} <input name="name" value=name.clone() maxlength="200" /></label>
                <label class="grow">
                    {t!("Description", "描述")} <input name="description" value=description.clone() />
                </label>
            </div>
        }
    });
    view! {
        <form class="card stack" method="post" action=ADD_THEMES.with(job) data-inline>
            {rows.collect_view()}
            <div>
                <button class="primary">{t!("Add these themes", "添加这些失败模式")}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
pub fn CriterionForm(job: JudgingId, mut rubrics: Vec<RubricVersion>) -> AnyView {
    rubrics.dedup_by_key(|version| version.rubric_id);
    view! {
        <h2>{t!("Keep asking it", "继续使用这个问题")}</h2>
        <form class="card row end" method="post" action=MAKE_CRITERION.with(job) data-inline>
            <label>
                {t!("Rubric", "评分标准")} <select name="rubric_version">
                    <RubricOptions versions=rubrics />
                </select>
            </label>
            <button>{t!("Make it a criterion", "设为评分项")}</button>
        </form>
    }
    .into_any()
}
