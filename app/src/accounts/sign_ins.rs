//! Where someone is signed in, and ending that.

use axum::http::HeaderMap;
use axum_extra::extract::CookieJar;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{COOKIE_SIGN_IN, Fields, Id, Reply, Visit, redirect};
use stepmark_model::{Result, SignIn, UserId, paths};

use crate::ui::fields::HiddenField;
use crate::ui::figures::Time;
use crate::ui::tables::{Column, Table};

pub struct SignIns {
    user: UserId,
    /// Each with whether it is the reader's own browser.
    all: Vec<(SignIn, bool)>,
}

impl SignIns {
    pub async fn load(visit: &Visit, headers: &HeaderMap, user: UserId) -> Result<SignIns> {
        let cookies = CookieJar::from_headers(headers);
        let own = cookies.get(COOKIE_SIGN_IN).map_or("", |cookie| cookie.value());
        Ok(SignIns { user, all: visit.service.sign_ins(&visit.actor, user, own).await? })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ending {
    sign_in: Vec<String>,
    back: String,
}

pub async fn end(visit: Visit, Id(user): Id<UserId>, Fields(form): Fields<Ending>) -> Reply {
    visit.service.end_sign_ins(&visit.actor, user, &form.sign_in).await?;
    redirect(&form.back)
}

/// Ending one leads to `back`.
#[component]
pub fn SignInTable(sign_ins: SignIns, back: String) -> AnyView {
    let SignIns { user, all } = sign_ins;
    if all.is_empty() {
        return ().into_any();
    }
    let others = Vec::from_iter(all.iter().filter(|(_, is_own)| !is_own).map(|(each, _)| each.key.clone()));
    let label = if others.len() < all.len() {
        t!("End all the others", "结束其他所有登录")
    } else {
        t!("End all", "全部结束")
    };
    let end_all = (others.len() > 1).then(|| view! { <EndForm user keys=others label back=back.clone() /> });
    let columns = [
        Column::Text(t!("Browser", "浏览器")),
        Column::Text(t!("Address", "地址")),
        Column::Text(t!("Signed in", "登录时间")),
        Column::Text(t!("Ends", "到期时间")),
        Column::Blank,
    ];
    let rows = all
        .into_iter()
        .map(move |(sign_in, is_own)| view! { <SignInRow user sign_in is_own back=back.clone() /> });
    view! {
        <div class="heading">
            <h2>{t!("Sign-ins", "已登录的浏览器")}</h2>
            {end_all}
        </div>
        <Table columns>{rows.collect_view()}</Table>
    }
    .into_any()
}

/// Such as "Chrome · Linux".
fn browser_name(user_agent: &str) -> String {
    match woothee::parser::Parser::new().parse(user_agent) {
        Some(read) if read.category == "pc" || read.category == "smartphone" => {
            format!("{} · {}", read.name, read.os)
        }
        _ => user_agent.to_owned(),
    }
}

#[component]
fn SignInRow(user: UserId, sign_in: SignIn, is_own: bool, back: String) -> AnyView {
    let SignIn { key, started_at, expires_at, client } = sign_in;
    let browser = client.browser.as_deref().map_or(t!("Unknown", "未知").to_owned(), browser_name);
    let action = match is_own {
        true => view! { <span class="badge">{t!("This browser", "当前浏览器")}</span> }.into_any(),
        false => view! { <EndForm user keys=vec![key] label=t!("End", "结束") back /> }.into_any(),
    };
    view! {
        <tr>
            <td title=client.browser>{browser}</td>
            <td>{client.address}</td>
            <td>{started_at.map(|ms| view! { <Time ms /> })}</td>
            <td>
                <Time ms=expires_at />
            </td>
            <td class="actions">{action}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn EndForm(user: UserId, keys: Vec<String>, label: &'static str, back: String) -> AnyView {
    view! {
        <form method="post" action=paths::accounts::END_SIGN_INS.with(user) data-inline>
            <HiddenField name="back" value=back />
            {keys.into_iter().map(|value| view! { <HiddenField name="sign_in" value /> }).collect_view()}
            <button>{label}</button>
        </form>
    }
    .into_any()
}
