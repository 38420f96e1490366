//! The rules that say who may join, with what role and in which groups.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Grant, Group, Keyed, Role, SsoRule, SsoRuleId, phrase};

use crate::ui::language::name_of;
use crate::ui::selects::{Choice, Options};
use crate::ui::tables::{Column, Table};

#[derive(Deserialize)]
pub struct NewRule {
    claim: String,
    value: String,
    /// A role's key, or a group's id.
    grant: String,
}

pub async fn add(visit: Visit, Fields(form): Fields<NewRule>) -> Reply {
    let grant = Role::from_key(&form.grant).map(Grant::Role).or(form.grant.parse().ok().map(Grant::Group));
    let grant =
        grant.ok_or_else(|| Error::invalid(phrase!("Choose a role or a group.", "请选择角色或群组。")))?;
    visit.service.add_sso_rule(&visit.actor, &form.claim, &form.value, grant).await?;
    redirect(paths::accounts::SSO)
}

pub async fn remove(visit: Visit, Id(id): Id<SsoRuleId>) -> Reply {
    visit.service.remove_sso_rule(&visit.actor, id).await?;
    redirect(paths::accounts::SSO)
}

fn grant_name(grant: Grant, groups: &[Group]) -> String {
    match grant {
        Grant::Role(role) => tf!("Role: {name}", "角色：{name}", name = name_of(role)),
        Grant::Group(id) => {
            let name = groups.iter().find(|group| group.id == id).map_or("", |group| &group.name);
            tf!("Group: {name}", "群组：{name}")
        }
    }
}

#[component]
pub fn Rules(rules: Vec<SsoRule>, groups: Vec<Group>) -> AnyView {
    let explanation = match rules.iter().any(|rule| matches!(rule.grant, Grant::Role(_))) {
        true => t!(
            "Whoever a rule gives a role may join, and gets the highest. Rules are applied at each sign-in. ",
            "被规则授予角色的人可以加入，并获得其中最高的角色。每次登录时都会应用规则。"
        ),
        false => t!(
            "No rule gives a role, so only people whom an admin has invited or linked get in. ",
            "没有规则授予角色，因此只有经管理员邀请或关联的人才能登录。"
        ),
    };
    let table = (!rules.is_empty()).then(|| {
        let columns = [
            Column::Text(t!("Claim", "声明")),
            Column::Text(t!("Value", "值")),
            Column::Text(t!("Gives", "授予")),
            Column::Blank,
        ];
        let rows = rules.into_iter().map(|rule| view! { <RuleRow rule groups=&groups /> }).collect_view();
        view! { <Table columns>{rows}</Table> }
    });
    view! {
        <h2>{t!("Who may join", "谁可以加入")}</h2>
        <p class="muted">
            {explanation}
            <a href=with_query(
                paths::accounts::AUDIT,
                &[("action", "turn_away")],
            )>{t!("See who was turned away, and why", "查看谁被拒绝及原因")}</a>
        </p>
        {table}
        <NewRuleForm groups />
    }
    .into_any()
}

#[component]
fn RuleRow<'a>(rule: SsoRule, groups: &'a [Group]) -> AnyView {
    let question = t!(
        "Remove this rule? People lose what it gave them when they next sign in.",
        "要移除此规则吗？相关人员下次登录时将失去它授予的权限。"
    );
    view! {
        <tr>
            <td class="mono">{rule.claim}</td>
            <td class="mono">{rule.value}</td>
            <td>{grant_name(rule.grant, groups)}</td>
            <td class="actions">
                <form
                    method="post"
                    action=paths::accounts::REMOVE_SSO_RULE.with(rule.id)
                    data-inline
                    data-confirm=question
                >
                    <button>{t!("Remove", "移除")}</button>
                </form>
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn NewRuleForm(groups: Vec<Group>) -> AnyView {
    let roles = Role::ALL.iter().map(|&role| (role.key().to_owned(), Grant::Role(role)));
    let grants = roles.chain(groups.iter().map(|group| (group.id.to_string(), Grant::Group(group.id))));
    let choices = grants.map(|(value, grant)| Choice { value, label: grant_name(grant, &groups) }).collect();
    let advice = t!(
        "A value must match exactly, and * stands for any. For email, give an address or a domain; only verified addresses count.",
        "值须完全一致，* 代表任意值。email 可填写地址或域名，且只认可已验证的地址。"
    );
    view! {
        <form class="row end" method="post" action=paths::accounts::SSO_RULES data-inline>
            <label>{t!("Claim", "声明")} <input name="claim" required maxlength="200" placeholder="groups" /></label>
            <label>{t!("Value", "值")} <input name="value" required maxlength="200" /></label>
            <label>
                {t!("Gives", "授予")} <select name="grant">
                    <Options choices chosen=Some(Role::Reviewer.key().to_owned()) />
                </select>
            </label>
            <button>{t!("Add rule", "添加规则")}</button>
        </form>
        <p class="muted">{advice}</p>
    }
    .into_any()
}
