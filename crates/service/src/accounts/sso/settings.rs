//! The provider's settings, and who may still use a password.

use stepmark_model::{Edit, Error, Keyed, Passwords, Result, Role, SsoSettings, WayIn, paths, phrase};
use stepmark_sso::Provider;
use stepmark_store::{DAY_MS, Tx, now};

use super::rules::require_no_rule_for_anyone;
use crate::accounts::ways_in::{SSO_SETTING, Standing, end_barred_sign_ins, sso_settings, standings};
use crate::accounts::{SIGN_IN_DAYS, reset_access};
use crate::input::clean_name;
use crate::{Actor, Service};

const MAX_HOURS: u32 = SIGN_IN_DAYS as u32 * 24;
const MAX_TOKEN_DAYS: u32 = 365;
const PASSWORDS_SWITCHED_AT: &str = "passwords_switched_at";

pub fn require_on(settings: &SsoSettings) -> Result<()> {
    if settings.is_on() {
        return Ok(());
    }
    Err(Error::invalid(phrase!("Single sign-on is off.", "单点登录未启用。")))
}

pub fn sign_in_ms(settings: &SsoSettings) -> i64 {
    i64::from(settings.sign_in_hours) * DAY_MS / 24
}

fn cleaned(typed: SsoSettings) -> Result<SsoSettings> {
    // Providers show the address of this document more often than their issuer.
    let issuer = typed.issuer.trim().trim_end_matches("/.well-known/openid-configuration").to_owned();
    let scopes = typed.scopes.split([' ', ',']).filter(|scope| !["", "openid"].contains(scope));
    let settings = SsoSettings {
        passwords: if issuer.is_empty() { Passwords::Everyone } else { typed.passwords },
        issuer,
        client_id: typed.client_id.trim().to_owned(),
        name: clean_name(&typed.name).map_err(|error| error.in_field("name"))?.to_owned(),
        scopes: Vec::from_iter(scopes).join(" "),
        ..typed
    };
    let (field, why) = if settings.is_on() && settings.client_id.is_empty() {
        (
            "client_id",
            phrase!("Give the client ID that the provider issued.", "请填写身份提供方颁发的客户端 ID。"),
        )
    } else if !(1..=MAX_HOURS).contains(&settings.sign_in_hours) {
        (
            "sign_in_hours",
            phrase!("A sign-in lasts 1 to {MAX_HOURS} hours.", "登录的有效期须为 1 至 {MAX_HOURS} 小时。"),
        )
    } else if !(1..=MAX_TOKEN_DAYS).contains(&settings.token_days) {
        (
            "token_days",
            phrase!(
                "Tokens pause after 1 to {MAX_TOKEN_DAYS} days.",
                "令牌须在 1 至 {MAX_TOKEN_DAYS} 天后暂停。"
            ),
        )
    } else {
        return Ok(settings);
    };
    Err(Error::invalid(why).in_field(field))
}

/// A provider may send a claim only when its scope is asked for.
fn drops_a_scope(before: &SsoSettings, after: &SsoSettings) -> bool {
    before.scopes.split_whitespace().any(|scope| !after.scopes.split_whitespace().any(|kept| kept == scope))
}

/// For a change of who may use a password, before it is saved. A switch can be undone for as long as tokens
/// last. After that, whoever it shut out may have left, and must not be let back in with everyone else.
async fn end_lapsed_passwords(tx: &mut Tx, actor: &Actor, stored: &SsoSettings) -> Result<()> {
    let switched_at: Option<i64> = tx.setting(PASSWORDS_SWITCHED_AT).await?;
    if switched_at.is_some_and(|at| at + i64::from(stored.token_days) * DAY_MS < now()) {
        for Standing { user, identity, are_tokens_paused, .. } in standings(tx).await? {
            if identity.is_none() && are_tokens_paused {
                reset_access(tx, actor, &user, None).await?;
                tx.audit(actor.name(), "reset_password", &user.name).await?;
            }
        }
    }
    tx.save_setting(PASSWORDS_SWITCHED_AT, &now()).await
}

/// For the audit log.
fn in_words(settings: &SsoSettings) -> String {
    let SsoSettings { issuer, client_id, passwords, sign_in_hours, token_days, .. } = settings;
    let provider = if settings.is_on() { format!("{client_id} at {issuer}") } else { "off".to_owned() };
    format!("{provider}; passwords: {}; sign-ins: {sign_in_hours} h; tokens: {token_days} d", passwords.key())
}

impl Service {
    /// What to register at the provider.
    pub fn sso_return_address(&self) -> String {
        self.link(paths::accounts::FROM_PROVIDER)
    }

    pub fn has_sso_secret(&self) -> bool {
        stepmark_sso::client_secret().is_some()
    }

    /// Only a new issuer is asked, so that the rest can be changed while the provider is down.
    pub async fn change_sso(&self, actor: &Actor, edit: impl Into<Edit<SsoSettings>>) -> Result<()> {
        actor.require(Role::Admin)?;
        let (edit, before) = (edit.into(), self.sso_settings().await?);
        let wanted = cleaned(edit.clone().onto(&before)?)?;
        if wanted.is_on() && wanted.issuer != before.issuer {
            let found = Provider::discover(&wanted, self.sso_return_address()).await;
            found.map_err(|error| Error::invalid(error.message).in_field("issuer"))?;
        }
        let mut tx = self.write_accounts().await?;
        let stored = sso_settings(&mut tx).await?;
        let settings = cleaned(edit.onto(&stored)?)?;
        if settings == stored {
            return Ok(());
        }
        if settings.is_on() && settings.issuer != stored.issuer {
            require_no_rule_for_anyone(&mut tx).await?;
        }
        if settings.passwords != stored.passwords {
            end_lapsed_passwords(&mut tx, actor, &stored).await?;
        }
        tx.save_setting(SSO_SETTING, &settings).await?;
        let own = standings(&mut tx).await?.into_iter().find(|each| Some(each.user.id) == actor.id());
        if own.as_ref().is_some_and(Standing::follows_rules) && drops_a_scope(&stored, &settings) {
            return Err(Error::invalid(phrase!(
                "Your own role may rest on a scope that this removes. First choose to keep your role, on your page under People.",
                "你自己的角色可能依赖于要移除的范围（scope）。请先在“成员”中你的页面上选择保留角色。"
            )));
        }
        // A slip in the client ID shows only at the next sign-in.
        let is_at_risk = |own: &Standing| match own.way_in {
            WayIn::Provider => settings.client_id != stored.client_id,
            WayIn::Password => false,
            WayIn::Missing => true,
        };
        if let Some(own) = own.filter(is_at_risk) {
            return Err(Error::invalid(match own.identity {
                None => phrase!(
                    "You could no longer sign in, so nothing was saved. Link your own account first, on your account page.",
                    "这样你将无法再登录，因此未保存。请先在你的账号页面关联自己的账号。"
                ),
                Some(_) => phrase!(
                    "This could lock you out, so nothing was saved. Use the command line, or ask an admin who has a password.",
                    "这可能导致你无法登录，因此未保存。请使用命令行，或请有密码的管理员操作。"
                ),
            }));
        }
        end_barred_sign_ins(&mut tx).await?;
        tx.shorten_linked_sign_ins(sign_in_ms(&settings)).await?;
        tx.audit(actor.name(), "change_sso", &in_words(&settings)).await?;
        tx.commit().await
    }
}
