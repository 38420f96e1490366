//! An endpoint's settings.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::endpoints::LIST;
use stepmark_model::{EndpointId, EndpointSettings, KEY_PREFIX, Role};

use crate::ui::fields::{Checkbox, NumberField, TextAreaField, TextField};
use crate::ui::selects::KeyedOptions;

pub async fn add(visit: Visit, Fields(settings): Fields<EndpointSettings>) -> Reply {
    visit.service.add_endpoint(&visit.actor, settings).await?;
    redirect(LIST)
}

pub async fn change(visit: Visit, Id(id): Id<EndpointId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Admin)?;
    visit.service.change_endpoint(&visit.actor, id, parse_edit(&body, parse_fields(&body)?)?).await?;
    redirect(LIST)
}

#[component]
pub fn EndpointFields(settings: EndpointSettings) -> AnyView {
    let EndpointSettings { name, protocol, url, model, key_env, context_tokens, is_own, .. } =
        settings.clone();
    view! {
        <div class="fields">
            <label>{t!("Name", "名称")} <input name="name" value=name required maxlength="200" /></label>
            <label>
                {t!("Protocol", "协议")} <select name="protocol">
                    <KeyedOptions chosen=Some(protocol) />
                </select>
            </label>
            <label>
                {t!("Base address", "基础地址")}
                <input name="url" value=url required placeholder="http://127.0.0.1:11434/v1" />
            </label>
            <label>{t!("Model's id", "模型 ID")} <input name="model" value=model required /></label>
            <label>
                {t!("Variable that holds its key, if any", "保存密钥的环境变量（如有）")}
                <input name="key_env" value=key_env placeholder=format!("{KEY_PREFIX}OPENAI") autocomplete="off" />
            </label>
            <label>
                {t!("Context, in tokens", "上下文长度（token）")}
                <input type="number" name="context_tokens" value=context_tokens required />
            </label>
        </div>
        <Checkbox name="is_own" checked=is_own>
            {t!(
                "It is our own, so send text to it unredacted", "这是我们自己的端点，发送文本时无需脱敏"
            )}
        </Checkbox>
        <RarerFields settings />
    }
    .into_any()
}

#[component]
fn RarerFields(settings: EndpointSettings) -> AnyView {
    let EndpointSettings { key_header, output_tokens, concurrency, extra_body, .. } = settings;
    view! {
        <details>
            <summary>{t!("More settings", "更多设置")}</summary>
            <div class="fields">
                <label>
                    {t!("Calls at once", "并发调用数")}
                    <input type="number" name="concurrency" value=concurrency required />
                </label>
                <NumberField
                    label=t!("Most tokens in a reply, thinking included", "回复的 token 上限（含思考）")
                    name="output_tokens"
                    value=output_tokens.map(|tokens| tokens.to_string())
                />
                <TextField
                    label=t!("The key's header (Azure's is api-key)", "密钥的请求头（Azure 为 api-key）")
                    name="key_header"
                    value=key_header
                />
                <TextAreaField
                    label=t!("Fields to add to each request, as JSON", "附加到每个请求的字段（JSON）")
                    name="extra_body"
                    text=extra_body
                />
            </div>
        </details>
    }
    .into_any()
}
