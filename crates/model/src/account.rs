//! People and what they may do.

use serde::{Deserialize, Serialize};

use crate::{InvitationId, TokenId, UserId};

crate::keyed_enum! {
    /// Each role may do all that the ones before it may.
    pub enum Role {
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

/// An API token, without its secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub id: TokenId,
    pub user_id: UserId,
    pub name: String,
    /// It can send traces and do nothing else.
    pub traces_only: bool,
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
