//! What is written in a case, as fields, and the cases that say much the same.

use leptos::prelude::*;
use stepmark_model::{Case, CaseText, paths};

use crate::ui::fields::{Checkbox, TextAreaField, TextField};
use crate::ui::selects::{KeyedOptions, OptionalSelect};

/// Room for the longest text in Chinese, as it was seen and as it is wanted.
pub const MAX_FORM: usize = 40 << 20;

#[component]
pub fn CaseTextFields(text: CaseText) -> AnyView {
    view! {
        <div class="row end">
            <label>
                {t!("Kind", "类别")} <select name="kind">
                    <KeyedOptions chosen=Some(text.kind) />
                </select>
            </label>
            <TextField
                label=t!("Failure category", "失败类别")
                name="failure_category"
                value=text.failure_category
            />
            <OptionalSelect label=t!("Severity", "严重程度") name="severity" chosen=text.severity none="–" />
            <label class="grow">{t!("Source", "来源")} <input name="source" value=text.source /></label>
        </div>
        <div class="fields">
            <TextAreaField label=t!("Task", "任务") name="task" text=text.task />
            <TextAreaField label=t!("Input context", "输入上下文") name="input_context" text=text.input_context />
        </div>
        <Checkbox name="replayable" checked=text.replayable>
            {t!("These two are enough to run it again", "凭以上两项即可重新运行")}
        </Checkbox>
        <div class="fields">
            <TextAreaField
                label=t!("Observed result: only what the record shows", "观察到的结果：仅限记录所示")
                name="observed_result"
                text=text.observed_result
            />
            <TextAreaField
                label=t!("Root-cause hypothesis: why you think it happened", "根因假设：你认为它为何发生")
                name="root_cause_hypothesis"
                text=text.root_cause_hypothesis
            />
            <TextAreaField
                label=t!("Expected behaviour", "预期行为")
                name="expected_behavior"
                text=text.expected_behavior
            />
            <TextAreaField
                label=t!("Expected final state", "预期的最终状态")
                name="expected_state"
                text=text.expected_state
            />
        </div>
        <TextAreaField
            label=t!("The risk or limit that it shows", "体现的风险或能力边界")
            name="risk_shown"
            text=text.risk_shown
        />
    }
    .into_any()
}

#[component]
pub fn Duplicates(alike: Vec<Case>) -> AnyView {
    if alike.is_empty() {
        return ().into_any();
    }
    let links = alike.into_iter().map(|case| {
        view! {
            " "
            <a href=paths::cases::CASE.with(case.id)>{case.case_id}</a>
        }
    });
    view! {
        <p class="notice" role="status">
            {t!("This is much like:", "与以下案例很相似：")}
            {links.collect_view()}
        </p>
    }
    .into_any()
}
