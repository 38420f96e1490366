//! People and what they may do.

use serde::{Deserialize, Serialize};

use crate::{GroupId, InvitationId, TokenId, UserId};

crate::keyed_enum! {
    /// Each role may do all that the ones before it may.
    pub enum Role {
        /// Grades what is handed to them, and sees nothing else.
        Guest = "guest", "Guest", "访客";
        /// Browses and grades.
        Reviewer = "reviewer", "Reviewer", "评审员";
        /// Also imports, configures and exports.
        Lead = "lead", "Lead", "负责人";
        /// Also manages accounts.
        Admin = "admin", "Admin", "管理员";
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub role: Role,
    pub active: bool,
    pub created_at: i64,
}

crate::keyed_enum! {
    #[derive(Default)]
    pub enum TokenScope {
        #[default]
        Everything = "everything", "Everything its owner can", "与所有者相同";
        ReadOnly = "read_only", "Only read", "只能读取";
        TracesOnly = "traces_only", "Only send traces", "只能发送轨迹";
    }
}

impl TokenScope {
    /// One that only sends traces reads nothing, and live traffic would be lost while it was paused.
    pub fn can_pause(self) -> bool {
        self != TokenScope::TracesOnly
    }
}

/// How a token falls short of its owner.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TokenLimits {
    pub scope: TokenScope,
    pub expires_at: Option<i64>,
    /// Patterns for the names of the runs that it may read and send to. With none, all of its owner's.
    pub runs: Vec<String>,
    /// The groups to which it restricts the runs that it sends to.
    pub restricts_to: Vec<GroupId>,
}

impl TokenLimits {
    pub fn allows_run(&self, name: &str) -> bool {
        self.runs.is_empty() || self.runs.iter().any(|pattern| crate::name_matches(pattern, name))
    }
}

impl From<TokenScope> for TokenLimits {
    fn from(scope: TokenScope) -> TokenLimits {
        TokenLimits { scope, ..TokenLimits::default() }
    }
}

/// A browser in which someone is signed in. Those from release 0.1.0 know only when they end.
#[derive(Clone, Debug, PartialEq)]
pub struct SignIn {
    /// The hash of its secret.
    pub key: String,
    pub started_at: Option<i64>,
    pub expires_at: i64,
    pub client: Client,
}

/// Where a sign-in comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Client {
    pub address: Option<String>,
    /// As the browser names itself.
    pub browser: Option<String>,
}

/// An API token, without its secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub id: TokenId,
    pub user_id: UserId,
    pub name: String,
    pub limits: TokenLimits,
    pub created_at: i64,
    pub last_used_at: Option<i64>,
}

/// A one-time link that makes an account or sets a new password.
#[derive(Clone, Debug, PartialEq)]
pub struct Invitation {
    pub id: InvitationId,
    pub role: Role,
    /// Whose password it resets; absent when it makes an account.
    pub user_id: Option<UserId>,
    /// Printed at first start, and good only while there is no admin.
    pub first_admin: bool,
    pub expires_at: i64,
}
