//! API tokens: listing, making and revoking them.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{Role, Token, TokenId, UserId, paths};
use stepmark_service::TokenScope;

use super::shown_once::Secret;
use crate::ui::fields::{Checkbox, HiddenField};
use crate::ui::figures::Time;
use crate::ui::tables::{Column, Table};

#[derive(Deserialize)]
pub struct NewToken {
    name: String,
    #[serde(default)]
    traces_only: bool,
}

pub async fn create(visit: Visit, Fields(form): Fields<NewToken>) -> Reply {
    let owner = visit.actor.person()?.id;
    let token = visit
        .service
        .create_token(
            &visit.actor,
            owner,
            &form.name,
            if form.traces_only { TokenScope::TracesOnly } else { TokenScope::Everything },
        )
        .await?;
    Secret::Token.show_at(&visit, paths::accounts::OWN, &token)
}

#[derive(Deserialize)]
pub struct Revocation {
    token: TokenId,
    back: Option<String>,
}

pub async fn revoke(visit: Visit, Id(user): Id<UserId>, Fields(form): Fields<Revocation>) -> Reply {
    visit.service.revoke_token(&visit.actor, user, form.token).await?;
    redirect(&form.back.unwrap_or_default())
}

#[component]
pub fn NewTokenForm() -> AnyView {
    let traces_only = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        view! {
            <Checkbox name="traces_only" checked=false>
                {t!("Can only send traces", "只能发送轨迹")}
            </Checkbox>
        }
    });
    view! {
        <form class="row end" method="post" action=paths::accounts::TOKENS data-inline>
            <label>{t!("Token name", "令牌名称")} <input name="name" required maxlength="200" /></label>
            {traces_only}
            <button>{t!("Create token", "创建令牌")}</button>
        </form>
    }
    .into_any()
}

/// Revoking one leads to `back`.
#[component]
pub fn TokenTable(tokens: Vec<Token>, back: &'static str) -> AnyView {
    if tokens.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("Token", "令牌")),
        Column::Text(t!("Can do", "权限")),
        Column::Text(t!("Created", "创建时间")),
        Column::Text(t!("Last used", "最近使用")),
        Column::Blank,
    ];
    let rows = tokens.into_iter().map(move |token| view! { <TokenRow token back /> });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn TokenRow(token: Token, back: &'static str) -> AnyView {
    let scope = if token.traces_only {
        t!("Send traces", "发送轨迹")
    } else {
        t!("Everything its owner can", "与所有者相同")
    };
    let last_used = match token.last_used_at {
        Some(ms) => view! { <Time ms /> }.into_any(),
        None => t!("Never", "从未").into_any(),
    };
    view! {
        <tr>
            <td>{token.name}</td>
            <td>{scope}</td>
            <td>
                <Time ms=token.created_at />
            </td>
            <td>{last_used}</td>
            <td class="actions">
                <form method="post" action=paths::accounts::REVOKE_TOKEN.with(token.user_id) data-inline>
                    <HiddenField name="back" value=back />
                    <button name="token" value=token.id.to_string()>
                        {t!("Revoke", "吊销")}
                    </button>
                </form>
            </td>
        </tr>
    }
    .into_any()
}
