//! Rules that turn a provider's claims into a role and groups.

use std::collections::BTreeSet;

use stepmark_model::{Error, Grant, GroupId, Keyed, Result, Role, SsoRule, SsoRuleId, phrase};
use stepmark_sso::{Claims, is_self_chosen};
use stepmark_store::Conn;

use crate::accounts::names_of_groups;
use crate::input::clean_name;
use crate::{Actor, Service};

/// What the rules give one person.
#[derive(Default)]
pub struct Granted {
    /// The highest.
    pub role: Option<Role>,
    pub groups: BTreeSet<GroupId>,
}

pub fn granted(rules: &[SsoRule], claims: &Claims) -> Result<Granted> {
    let mut granted = Granted::default();
    for SsoRule { claim, value, grant, .. } in rules {
        if claims.is_left_out(claim) {
            return Err(Error::invalid(phrase!(
                "The provider left out your “{claim}”, as it does when there are too many. An admin can have it send only those assigned to Stepmark.",
                "身份提供方未发送你的“{claim}”，通常是因为数量过多。管理员可将其设置为只发送分配给 Stepmark 的部分。"
            )));
        }
        match *grant {
            _ if !claims.holds(claim, value) => {}
            Grant::Role(role) => granted.role = granted.role.max(Some(role)),
            Grant::Group(group) => granted.groups.extend([group]),
        }
    }
    Ok(granted)
}

/// Such a rule trusts everyone at the provider, and was written for the one that is being left.
pub async fn require_no_rule_for_anyone(conn: &mut Conn) -> Result<()> {
    let admits_anyone = |rule: &SsoRule| rule.value == "*" && matches!(rule.grant, Grant::Role(_));
    let Some(SsoRule { claim, .. }) = conn.sso_rules().await?.into_iter().find(admits_anyone) else {
        return Ok(());
    };
    let message = phrase!(
        "The rule “{claim} = *” would let in anyone at this provider, so nothing was saved. Remove it first, and add it again if you mean that.",
        "规则“{claim} = *”会允许此身份提供方的任何人加入，因此未保存。请先删除该规则；如确有此意，可随后重新添加。"
    );
    Err(Error::invalid(message).in_field("issuer"))
}

/// For the audit log.
async fn in_words(conn: &mut Conn, claim: &str, value: &str, grant: Grant) -> Result<String> {
    let given = match grant {
        Grant::Role(role) => format!("role {}", role.key()),
        Grant::Group(group) => format!("group {}", names_of_groups(conn, &[group]).await?.concat()),
    };
    Ok(format!("{claim} = {value}: {given}"))
}

/// A bare domain, with or without its `@`, stands for every address there.
fn address_pattern(typed: &str) -> String {
    match typed.find('@') {
        Some(0) => format!("*{typed}"),
        None if typed != "*" => format!("*@{typed}"),
        _ => typed.to_owned(),
    }
}

impl Service {
    pub async fn sso_rules(&self, actor: &Actor) -> Result<Vec<SsoRule>> {
        actor.require(Role::Admin)?;
        self.store.read().await?.sso_rules().await
    }

    /// One that is there already is no error.
    pub async fn add_sso_rule(&self, actor: &Actor, claim: &str, value: &str, grant: Grant) -> Result<()> {
        actor.require(Role::Admin)?;
        let claim = clean_name(claim).map_err(|error| error.in_field("claim"))?;
        let value = clean_name(value).map_err(|error| error.in_field("value"))?;
        if is_self_chosen(claim) {
            let message = phrase!(
                "People can often choose their own “{claim}”, so it cannot let them in. Use a claim such as groups, roles or email.",
                "“{claim}”通常可由本人修改，不能作为准入依据。请使用 groups、roles 或 email 等声明。"
            );
            return Err(Error::invalid(message).in_field("claim"));
        }
        if claim != "email" && value != "*" && value.contains('*') {
            let message =
                phrase!("Give the whole value, or * alone for any.", "请填写完整的值，或只填 * 代表任意值。");
            return Err(Error::invalid(message).in_field("value"));
        }
        let value = if claim == "email" { address_pattern(value) } else { value.to_owned() };
        let mut tx = self.write_accounts().await?;
        let is_same = |rule: &SsoRule| rule.claim == claim && rule.value == value && rule.grant == grant;
        if tx.sso_rules().await?.iter().any(is_same) {
            return Ok(());
        }
        let words = in_words(&mut tx, claim, &value, grant).await?;
        tx.insert_sso_rule(claim, &value, grant).await?;
        tx.audit(actor.name(), "add_sso_rule", &words).await?;
        tx.commit().await
    }

    /// People lose what it gave when they next sign in. One that is gone already is no error.
    pub async fn remove_sso_rule(&self, actor: &Actor, id: SsoRuleId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        let Some(rule) = tx.sso_rules().await?.into_iter().find(|rule| rule.id == id) else { return Ok(()) };
        if let Some(own) = actor.id().filter(|_| rule.grant == Grant::Role(Role::Admin))
            && tx.identity_of(own).await?.is_some_and(|identity| identity.follows_rules())
        {
            return Err(Error::invalid(phrase!(
                "Your own role may rest on this rule. First choose to keep your role, on your page under People.",
                "你自己的角色可能来自此规则。请先在“成员”中你的页面上选择保留角色。"
            )));
        }
        let words = in_words(&mut tx, &rule.claim, &rule.value, rule.grant).await?;
        tx.delete_sso_rule(id).await?;
        tx.audit(actor.name(), "remove_sso_rule", &words).await?;
        tx.commit().await
    }
}
