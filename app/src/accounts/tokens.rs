//! API tokens: listing, making and revoking them.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{Group, GroupId, Keyed, Role, Token, TokenId, TokenLimits, TokenScope, UserId, paths};
use stepmark_service::token_expiry;

use super::shown_once::Secret;
use crate::ui::fields::{GroupChoices, HiddenField, TextAreaField};
use crate::ui::figures::Time;
use crate::ui::language::name_of;
use crate::ui::names::readers_of;
use crate::ui::tables::{Column, Table};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewToken {
    name: String,
    scope: TokenScope,
    days: Option<u32>,
    /// A pattern on each line.
    runs: String,
    group: Vec<GroupId>,
}

pub async fn create(visit: Visit, Fields(form): Fields<NewToken>) -> Reply {
    let owner = visit.actor.member()?.id;
    let runs = form.runs.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
    let limits = TokenLimits {
        scope: form.scope,
        expires_at: token_expiry(form.days)?,
        runs,
        restricts_to: form.group,
    };
    let token = visit.service.create_token(&visit.actor, owner, &form.name, limits).await?;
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
pub fn NewTokenForm(groups: Vec<Group>) -> AnyView {
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let scopes = TokenScope::ALL.iter().filter(|scope| is_lead || **scope != TokenScope::TracesOnly);
    let scopes = scopes.map(|&scope| view! { <option value=scope.key()>{name_of(scope)}</option> });
    let runs = t!(
        "Only these runs: a name on each line, with * for any text",
        "仅限这些运行：每行一个名称，* 代表任意文字"
    );
    let legend = t!("Restrict the runs that it sends to, to these groups", "将它发送到的运行限制给这些群组");
    view! {
        <form class="stack" method="post" action=paths::accounts::TOKENS data-inline>
            <div class="row end">
                <label>{t!("Token name", "令牌名称")} <input name="name" required maxlength="200" /></label>
                <label>{t!("Can do", "权限")} <select name="scope">{scopes.collect_view()}</select></label>
                <label>
                    {t!("Days until it expires", "有效天数")}
                    <input class="medium" type="number" name="days" min="1" placeholder=t!("Never", "永不过期") />
                </label>
                <button>{t!("Create token", "创建令牌")}</button>
            </div>
            <details>
                <summary>{t!("Limit its runs", "限定运行")}</summary>
                <div class="stack narrow">
                    <TextAreaField label=runs name="runs" text=String::new() />
                    {(!groups.is_empty()).then(|| view! { <GroupChoices legend groups /> })}
                </div>
            </details>
        </form>
    }
    .into_any()
}

/// Revoking one leads to `back`.
#[component]
pub fn TokenTable(tokens: Vec<Token>, groups: Vec<Group>, back: &'static str) -> AnyView {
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
    let rows =
        tokens.into_iter().map(|token| view! { <TokenRow token groups=&groups back /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn Limits<'a>(limits: TokenLimits, groups: &'a [Group]) -> AnyView {
    let TokenLimits { scope, expires_at, runs, restricts_to } = limits;
    let mut lines = Vec::new();
    if !runs.is_empty() {
        lines.push(tf!("Only runs named {names}", "仅限名为 {names} 的运行", names = runs.join(", ")));
    }
    if !restricts_to.is_empty() {
        let readers = readers_of(groups, &restricts_to.into_iter().collect());
        lines.push(tf!("Restricts its runs: {readers}", "其运行限制给：{readers}"));
    }
    let expiry = expires_at.map(|ms| match ms > chrono::Utc::now().timestamp_millis() {
        true => view! { <div class="muted">{t!("Expires ", "到期时间 ")} <Time ms /></div> }.into_any(),
        false => view! {
            " "
            <span class="badge warning">{t!("Expired", "已过期")}</span>
        }
        .into_any(),
    });
    let lines = lines.into_iter().map(|line| view! { <div class="muted">{line}</div> });
    view! {
        {name_of(scope)}
        {expiry}
        {lines.collect_view()}
    }
    .into_any()
}

#[component]
fn TokenRow<'a>(token: Token, groups: &'a [Group], back: &'static str) -> AnyView {
    let last_used = match token.last_used_at {
        Some(ms) => view! { <Time ms /> }.into_any(),
        None => t!("Never", "从未").into_any(),
    };
    view! {
        <tr>
            <td>{token.name}</td>
            <td>
                <Limits limits=token.limits groups />
            </td>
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
