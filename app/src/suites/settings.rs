//! A suite's settings.

use std::collections::BTreeSet;

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{Edit, Purpose, Role, Suite, SuiteSettings, paths};

use crate::ui::fields::{HiddenField, NumberField, PercentField, SeenField, TextField};
use crate::ui::selects::KeyedOptions;

const EVEN_WEIGHTS: [f64; 3] = [1.0; 3];

#[derive(Deserialize)]
struct SettingsFields {
    suite: String,
    purpose: Purpose,
    pass_threshold: Option<f64>,
    scorer: Option<String>,
    outcome_weight: f64,
    poor_process: f64,
    #[serde(default)]
    kind: Vec<String>,
    /// Three for each type.
    #[serde(default)]
    weight: Vec<f64>,
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: SettingsFields = parse_fields(&body)?;
    let SettingsFields { suite, purpose, pass_threshold, scorer, outcome_weight, poor_process, kind, weight } =
        form;
    let seen: SuiteSettings = parse_seen(&body)?;
    // Weights that the form only offered are no change.
    let is_set = |(kind, weights): &(String, [f64; 3])| {
        *weights != EVEN_WEIGHTS || seen.process_weights.contains_key(kind)
    };
    let process_weights = kind.into_iter().zip(weight.as_chunks().0.iter().copied()).filter(is_set).collect();
    let settings = SuiteSettings {
        purpose,
        pass_threshold,
        scorer,
        outcome_weight: outcome_weight / 100.0,
        poor_process,
        process_weights,
    };
    visit.service.save_suite_settings(&visit.actor, &suite, Edit::new(seen, settings)).await?;
    redirect(&suite_path(&suite))
}

/// `types` are those of the suite's tasks.
#[component]
pub fn SettingsForm(suite: Suite, types: BTreeSet<String>) -> AnyView {
    let Suite { name, mut settings, .. } = suite;
    // The form does not show the weights of types that no task has, and so leaves them as they are.
    settings.process_weights.retain(|kind, _| types.contains(kind));
    let weights = types.into_iter().map(|kind| {
        let weights = settings.process_weights.get(&kind).copied().unwrap_or(EVEN_WEIGHTS);
        view! { <WeightFields kind weights /> }
    });
    let pass_threshold = settings.pass_threshold.map(|least| least.to_string());
    let explanation = t!(
        "Left empty, the record's own reward counts, and passes at 1 unless a run has higher ones. A run's own least reward goes before the suite's. The gate expects every task of a capability suite, and blocks on any failure in a regression suite.",
        "留空时采用记录自带的奖励；运行中没有高于 1 的奖励时，等于 1 即通过。运行自己设定的最低奖励优先于任务集的设置。门禁要求能力评测任务集中的任务齐全；回归任务集中任何失败都会阻止发布。"
    );
    view! {
        <h2>{t!("Settings", "设置")}</h2>
        <form class="card stack" method="post" action=paths::suites::SETTINGS data-inline>
            <SeenField shown=&settings />
            <HiddenField name="suite" value=name />
            <div class="row end">
                <label>
                    {t!("For", "用途")} <select name="purpose">
                        <KeyedOptions chosen=Some(settings.purpose) />
                    </select>
                </label>
                <NumberField
                    label=t!("Least reward that passes", "通过所需的最低奖励")
                    name="pass_threshold"
                    value=pass_threshold
                />
                <TextField
                    label=t!("Scorer that gives the reward", "提供奖励的评分者")
                    name="scorer"
                    value=settings.scorer.clone()
                />
                <PercentField
                    label=t!("Outcome's share of the composite, %", "结果在综合得分中的占比（%）")
                    name="outcome_weight"
                    share=settings.outcome_weight
                />
                <NumberField
                    label=t!("A process is poor below", "过程健康度低于此值为差")
                    name="poor_process"
                    value=settings.poor_process.to_string()
                />
            </div>
            {weights.collect_view()}
            <p class="muted">{explanation}</p>
            <div>
                <button>{t!("Save", "保存")}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn WeightFields(kind: String, weights: [f64; 3]) -> AnyView {
    let [efficiency, tool_use, recovery] = weights.map(|weight| weight.to_string());
    let legend = tf!("Weights of process health for the type {kind}", "类型 {kind} 的过程健康度权重");
    view! {
        <fieldset class="row end">
            <legend>{legend}</legend>
            <HiddenField name="kind" value=kind />
            <NumberField label=t!("Step efficiency", "步骤效率") name="weight" value=efficiency />
            <NumberField label=t!("Sensible tool use", "工具使用合理性") name="weight" value=tool_use />
            <NumberField label=t!("Recovery from errors", "错误恢复") name="weight" value=recovery />
        </fieldset>
    }
    .into_any()
}
