//! Single sign-on: the provider, the rules on its claims, and who each account is there.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{GroupId, Role, SsoRuleId, UserId};

/// The variable that holds the client's secret, which is never stored.
pub const SSO_SECRET_VARIABLE: &str = "STEPMARK_SSO_SECRET";

crate::keyed_enum! {
    /// Who may sign in with a password.
    pub enum Passwords {
        Everyone = "everyone", "Everyone who is not linked", "所有未关联的人";
        Guests = "guests", "Only guests", "仅访客";
        Nobody = "nobody", "Nobody", "任何人都不可以";
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SsoSettings {
    /// Empty while single sign-on is off.
    pub issuer: String,
    pub client_id: String,
    /// What the sign-in page calls the provider.
    pub name: String,
    /// Asked for beside `openid`, with spaces between them.
    pub scopes: String,
    pub passwords: Passwords,
    /// How long a sign-in through the provider lasts.
    pub sign_in_hours: u32,
    /// How long after their owner's last such sign-in tokens pause.
    pub token_days: u32,
}

impl Default for SsoSettings {
    fn default() -> SsoSettings {
        SsoSettings {
            issuer: String::new(),
            client_id: String::new(),
            name: "SSO".to_owned(),
            scopes: "profile email".to_owned(),
            passwords: Passwords::Everyone,
            sign_in_hours: 12,
            token_days: 3,
        }
    }
}

impl SsoSettings {
    pub fn is_on(&self) -> bool {
        !self.issuer.is_empty()
    }

    pub fn allows_password(&self, role: Role) -> bool {
        match self.passwords {
            Passwords::Everyone => true,
            Passwords::Guests => role == Role::Guest,
            Passwords::Nobody => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grant {
    Role(Role),
    Group(GroupId),
}

/// Whoever's `claim` holds `value` gets the `grant`.
#[derive(Clone, Debug, PartialEq)]
pub struct SsoRule {
    pub id: SsoRuleId,
    pub claim: String,
    pub value: String,
    pub grant: Grant,
}

crate::keyed_enum! {
    /// Who sets a linked account's role.
    pub enum RoleSource {
        Undecided = "undecided", "They keep their role until a rule gives them as much.", "在规则授予同等或更高角色之前，保留现有角色。";
        Rules = "rules", "The rules set their role at each sign-in.", "每次登录时由规则决定其角色。";
        Admin = "admin", "An admin sets their role.", "其角色由管理员指定。";
    }
}

/// Who an account is at a provider. An account that has one has no password.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub user_id: UserId,
    pub issuer: String,
    pub subject: String,
    /// What the provider last called them. It lets nobody in.
    pub known_as: Option<String>,
    pub linked_at: i64,
    pub signed_in_at: Option<i64>,
    pub role_source: RoleSource,
    /// Whether, when they last came, the rules that they follow gave no role.
    pub is_turned_away: bool,
    /// Those that rules gave them, and so may take back.
    pub given_groups: BTreeSet<GroupId>,
}

impl Identity {
    /// Whether the rules of single sign-on set their role.
    pub fn follows_rules(&self) -> bool {
        self.role_source == RoleSource::Rules
    }

    /// An admin gave the ID and nobody has signed in with it, so it may be mistyped.
    pub fn is_untried(&self) -> bool {
        self.signed_in_at.is_none()
    }

    /// Whether they would be turned away again, unless the rules or their claims have changed.
    pub fn lacks_role(&self) -> bool {
        self.is_turned_away && self.follows_rules()
    }
}

/// How someone gets in, as things stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WayIn {
    Provider,
    Password,
    /// Until an admin links or resets their account, or they use the link that they were given.
    Missing,
}
