//! Which account someone whom the provider vouches for gets, and with what role and groups.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stepmark_model::{
    Error, Identity, Keyed, Passwords, Phrase, Result, Role, RoleSource, SsoRule, SsoSettings, User, UserId,
    opening, phrase,
};
use stepmark_sso::Claims;
use stepmark_store::{Tx, now};

use super::identities::{BY_RULES, link, set_groups};
use super::rules::{Granted, granted};
use crate::Actor;
use crate::accounts::links::usable_invitation;
use crate::accounts::sign_in::password_stamp;
use crate::accounts::{deactivated, insert_user, store_user};
use crate::input::clean_name;

/// Of a name that is taken from the provider.
const MAX_NAME: usize = 60;

/// Why a browser went to the provider.
#[derive(Serialize, Deserialize)]
pub enum Purpose {
    SignIn {
        back: String,
        is_switching: bool,
    },
    /// With an invitation, or the link of a reset.
    Join {
        invitation_hash: String,
    },
    /// Its owner has just given their password.
    Link {
        user: UserId,
        password_stamp: String,
    },
}

/// Either way, there is something to commit.
pub enum Admission {
    Admitted(User),
    TurnedAway(Error),
}

fn best_name(claims: &Claims) -> Option<String> {
    claims.names().find_map(|name| clean_name(&opening(name, MAX_NAME)).ok().map(str::to_owned))
}

struct Arrival<'a> {
    settings: &'a SsoSettings,
    claims: &'a Claims,
    rules: Vec<SsoRule>,
    granted: Granted,
}

impl Arrival<'_> {
    fn name(&self) -> String {
        best_name(self.claims).unwrap_or_else(|| opening(&self.claims.subject, MAX_NAME))
    }

    async fn known(&self, tx: &mut Tx) -> Result<Option<Identity>> {
        tx.identity(&self.settings.issuer, &self.claims.subject).await
    }

    async fn link(&self, tx: &mut Tx, user: &User) -> Result<Identity> {
        link(tx, &user.name, user, &self.settings.issuer, &self.claims.subject).await
    }

    async fn make_account(&self, tx: &mut Tx, role: Role) -> Result<Identity> {
        let (wanted, mut number) = (self.name(), 1);
        let mut name = wanted.clone();
        while tx.user_by_name(&name).await?.is_some() {
            number += 1;
            name = format!("{wanted} {number}");
        }
        let user = insert_user(tx, &name, role, None).await?;
        tx.audit(&user.name, "join", role.key()).await?;
        self.link(tx, &user).await
    }

    async fn join(&self, tx: &mut Tx, invitation_hash: &str) -> Result<Identity> {
        let invitation = usable_invitation(tx, invitation_hash).await?;
        if let Some(known) = self.known(tx).await? {
            return Err(Error::conflict(phrase!(
                "You already have the account “{name}”, so this link was not used. If it was meant for you, tell an admin.",
                "你已有账号“{name}”，因此未使用此链接。如果它确实是发给你的，请告知管理员。",
                name = tx.user(known.user_id).await?.name
            )));
        }
        tx.delete_invitation(invitation.id).await?;
        match invitation.user_id {
            Some(id) => {
                let user = tx.user(id).await?;
                self.link(tx, &user).await
            }
            None => self.make_account(tx, invitation.role).await,
        }
    }

    async fn link_own(&self, tx: &mut Tx, actor: &Actor, id: UserId, stamp: &str) -> Result<Identity> {
        let user = tx.user(id).await?;
        if actor.id() != Some(id) || password_stamp(tx, &user).await? != stamp {
            return Err(Error::conflict(phrase!(
                "Your account or sign-in changed while you were away, so nothing was linked.",
                "你离开期间账号或登录状态已改变，因此未做关联。"
            )));
        }
        self.link(tx, &user).await
    }

    /// Or else why they get no account.
    async fn sign_in(&self, tx: &mut Tx) -> Result<Result<Identity, Phrase>> {
        if let Some(known) = self.known(tx).await? {
            return Ok(Ok(known));
        }
        // Or a rule would give a fresh account to someone who was reset, and then deactivated or made a guest.
        if let Some(former) = tx.former_account(&self.settings.issuer, &self.claims.subject).await? {
            let was_reset = phrase!(
                "Your account “{name}” was reset, and is no longer linked to you. Open the link that an admin gave you, or use the password that you chose there.",
                "你的账号“{name}”已被重置，不再与你关联。请打开管理员给你的链接，或使用你在该链接中设置的密码。",
                name = &former.name
            );
            return Ok(Err(if former.active { was_reset } else { deactivated() }));
        }
        let namesake = self.unlinked_namesake(tx).await?;
        let (Some(role), None) = (self.granted.role, &namesake) else {
            let mut why = vec![match (namesake, self.granted.role) {
                // A name proves nothing, but a second account would split one reviewer's labels in two.
                (Some(User { name, .. }), Some(_)) => phrase!(
                    "There is an account named “{name}”, which is not linked to you.",
                    "已有名为“{name}”的账号，但它未与你关联。"
                ),
                _ => phrase!("You have no account here.", "你在这里还没有账号。"),
            }];
            why.extend((self.settings.passwords == Passwords::Everyone).then(|| {
                phrase!(
                    "If you have a password, sign in with it, and link your account on its page.",
                    "如果你有密码，请先用密码登录，再到账号页面关联。"
                )
            }));
            return Ok(Err(Phrase::sentences(&why)));
        };
        let identity = self.make_account(tx, role).await?;
        Ok(Ok(Identity { role_source: RoleSource::Rules, ..identity }))
    }

    async fn unlinked_namesake(&self, tx: &mut Tx) -> Result<Option<User>> {
        for former in tx.identities().await? {
            if former.issuer != self.settings.issuer && former.known_as == Some(self.name()) {
                return tx.user(former.user_id).await.map(Some);
            }
        }
        let is_settled = |other: Identity| other.issuer == self.settings.issuer && !other.is_untried();
        let mailboxes = self.claims.names().filter_map(|name| Some(name.split_once('@')?.0));
        for name in Vec::from_iter(self.claims.names().chain(mailboxes)) {
            if let Some((namesake, _)) = tx.user_by_name(name.trim()).await?
                && !tx.identity_of(namesake.id).await?.is_some_and(is_settled)
            {
                return Ok(Some(namesake));
            }
        }
        Ok(None)
    }

    /// The audit log gets what the rules saw, for an admin to mend them by.
    async fn turn_away(&self, tx: &mut Tx, why: Phrase) -> Result<Admission> {
        let subject = &self.claims.subject;
        let asked = BTreeSet::from_iter(self.rules.iter().map(|rule| &rule.claim));
        let seen = asked.iter().map(|claim| format!("; {claim}: {:?}", self.claims.values_of(claim)));
        let detail = format!("{}, ID {subject}{}. {}", self.name(), String::from_iter(seen), why.en);
        tx.audit(Actor::SignedOut.name(), "turn_away", &opening(&detail, 2000)).await?;
        let advice = phrase!(
            "You are {who} at {name}. To get in, ask an admin, and give them your ID there:\n{subject}",
            "你在 {name} 的身份是 {who}。如需访问，请联系管理员，并提供你的 ID：\n{subject}",
            who = self.name(),
            name = &self.settings.name
        );
        Ok(Admission::TurnedAway(Error::forbidden(Phrase::lines([&why, &advice]))))
    }

    async fn apply_rules(&self, tx: &mut Tx, before: Identity) -> Result<Admission> {
        let mut user = tx.user(before.user_id).await?;
        if !user.active {
            return self.turn_away(tx, deactivated()).await;
        }
        let role_source = match before.role_source {
            RoleSource::Undecided if self.granted.role >= Some(user.role) => RoleSource::Rules,
            source => source,
        };
        let follows_rules = role_source == RoleSource::Rules;
        // They would work again if the rules took the last admin away.
        if user.role == Role::Admin {
            tx.delete_first_admin_links().await?;
        }
        let identity = Identity {
            known_as: best_name(self.claims),
            signed_in_at: Some(now()),
            role_source,
            is_turned_away: follows_rules && self.granted.role.is_none(),
            given_groups: self.granted.groups.clone(),
            ..before.clone()
        };
        tx.save_identity(&identity).await?;
        set_groups(tx, &user, &before.given_groups, &identity.given_groups).await?;
        if identity.is_turned_away {
            tx.delete_sign_ins(user.id).await?;
            tx.delete_invitations_by(user.id).await?;
            let why = phrase!("No rule gives you a role here any more.", "已没有规则为你授予角色。");
            return self.turn_away(tx, why).await;
        }
        if let Some(role) = self.granted.role.filter(|role| follows_rules && *role != user.role) {
            user.role = role;
            store_user(tx, BY_RULES, &user).await?;
        }
        Ok(Admission::Admitted(user))
    }
}

/// `tx` holds the accounts lock.
pub async fn admit(
    tx: &mut Tx,
    actor: &Actor,
    settings: &SsoSettings,
    claims: &Claims,
    purpose: &Purpose,
) -> Result<Admission> {
    let rules = tx.sso_rules().await?;
    let arrival = Arrival { settings, claims, granted: granted(&rules, claims)?, rules };
    let identity = match purpose {
        Purpose::Join { invitation_hash } => arrival.join(tx, invitation_hash).await?,
        Purpose::Link { user, password_stamp } => arrival.link_own(tx, actor, *user, password_stamp).await?,
        Purpose::SignIn { .. } => match arrival.sign_in(tx).await? {
            Ok(identity) => identity,
            Err(why) => return arrival.turn_away(tx, why).await,
        },
    };
    arrival.apply_rules(tx, identity).await
}
