//! The forms that make a judge and change it.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::judges::{JUDGE, LIST};
use stepmark_model::{
    Edit, Endpoint, EndpointId, GraderId, Judge, JudgeSetup, Lang, Role, RubricVersion, RubricVersionId,
};

use super::fields::EndpointSelect;
use crate::ui::fields::{Checkbox, HiddenField, SeenField, TextAreaField};
use crate::ui::language::say;
use crate::ui::selects::{KeyedOptions, RubricOptions};

#[derive(Deserialize)]
pub struct NewJudge {
    name: String,
    endpoint: EndpointId,
    rubric_version: RubricVersionId,
    #[serde(default)]
    instructions: String,
}

pub async fn create(visit: Visit, Fields(form): Fields<NewJudge>) -> Reply {
    let NewJudge { name, endpoint, rubric_version, instructions } = form;
    let setup = JudgeSetup {
        endpoint: Some(endpoint),
        rubric_version,
        instructions,
        lang: visit.lang,
        ..JudgeSetup::default()
    };
    redirect(&JUDGE.with(visit.service.create_judge(&visit.actor, &name, setup).await?))
}

#[derive(Deserialize)]
struct Scope {
    /// Set by a form that has no other field.
    #[serde(default)]
    only_instructions: bool,
}

pub async fn change(visit: Visit, Id(id): Id<GraderId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (seen, mut wanted): (JudgeSetup, JudgeSetup) = (parse_seen(&body)?, parse_fields(&body)?);
    if parse_fields::<Scope>(&body)?.only_instructions {
        wanted = JudgeSetup { instructions: wanted.instructions, ..seen.clone() };
    }
    redirect(&JUDGE.with(visit.service.change_judge(&visit.actor, id, Edit::new(seen, wanted)).await?))
}

#[component]
fn InstructionsField(text: String) -> AnyView {
    let label = t!("Instructions, beyond what the rubric says", "指令（评分标准之外的补充）");
    view! {
        <div class="instructions">
            <TextAreaField label name="instructions" text />
        </div>
    }
    .into_any()
}

#[component]
pub fn NewJudgeForm<'a>(
    endpoints: &'a [Endpoint],
    rubrics: Vec<RubricVersion>,
    rubric: Option<RubricVersionId>,
) -> AnyView {
    let note = t!(
        "It starts with the criterion that decides whether a trajectory passed. Add others on its page.",
        "它先只回答判定是否通过的评分项，可在其页面上添加其他评分项。"
    );
    view! {
        <h2 id="new">{t!("New judge", "新建评判器")}</h2>
        <form class="card stack" method="post" action=LIST data-inline>
            <div class="row end">
                <label>{t!("Name", "名称")} <input name="name" required maxlength="200" /></label>
                <label>
                    {t!("Rubric", "评分标准")} <select name="rubric_version">
                        <RubricOptions versions=rubrics chosen=rubric />
                    </select>
                </label>
                <EndpointSelect endpoints />
            </div>
            <InstructionsField text=String::new() />
            <div class="row">
                <button class="primary">{t!("Make the judge", "创建评判器")}</button>
                <span class="muted">{note}</span>
            </div>
        </form>
    }
    .into_any()
}

/// `versions` are of its rubric.
#[component]
pub fn SetupForm<'a>(judge: &'a Judge, versions: Vec<RubricVersion>, endpoints: &'a [Endpoint]) -> AnyView {
    let setup = &judge.setup;
    let own = versions.iter().find(|version| version.id == setup.rubric_version);
    let criteria = own.iter().flat_map(|version| &version.rubric.criteria).map(|criterion| {
        let (question, checked) = (say(&criterion.question), setup.criteria.contains(&criterion.key));
        view! {
            <Checkbox name="criteria" value=criterion.key.clone() checked>
                {question}
            </Checkbox>
        }
    });
    let criteria = criteria.collect_view();
    let endpoint =
        (!endpoints.is_empty()).then(|| view! { <EndpointSelect endpoints chosen=setup.endpoint /> });
    let lang: Option<Lang> = Some(setup.lang);
    let label =
        if judge.is_used { t!("Save as a new version", "另存为新版本") } else { t!("Save", "保存") };
    view! {
        <form class="stack" method="post" action=JUDGE.with(judge.id) data-inline>
            <SeenField shown=setup.clone() />
            <InstructionsField text=setup.instructions.clone() />
            <fieldset class="criteria">
                <legend>{t!("What it answers, one call each", "回答的评分项（每项一次调用）")}</legend>
                {criteria}
            </fieldset>
            <div class="row end">
                <label>
                    {t!("Rubric", "评分标准")} <select name="rubric_version">
                        <RubricOptions versions chosen=Some(setup.rubric_version) />
                    </select>
                </label>
                {endpoint}
                <label>
                    {t!("Asked and answered in", "提问与作答的语言")} <select name="lang">
                        <KeyedOptions chosen=lang />
                    </select>
                </label>
            </div>
            <Checkbox name="sees_outcome" checked=setup.sees_outcome>
                {t!("Show it the reward and the reference", "向它提供奖励和参考答案")}
            </Checkbox>
            <div>
                <button class="primary">{label}</button>
            </div>
        </form>
    }
    .into_any()
}

/// Saves `text` as the instructions of the judge's next version.
#[component]
pub fn InstructionsForm<'a>(judge: &'a Judge, text: String, label: &'static str) -> AnyView {
    view! {
        <form class="card stack" method="post" action=JUDGE.with(judge.id) data-inline>
            <SeenField shown=judge.setup.clone() />
            <HiddenField name="only_instructions" value="true" />
            <InstructionsField text />
            <div>
                <button class="primary">{label}</button>
            </div>
        </form>
    }
    .into_any()
}
