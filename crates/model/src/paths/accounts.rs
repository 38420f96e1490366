//! Signing in, a person's own account, people and the audit log.

use super::Pattern;

pub const SIGN_IN: &str = "/sign-in";
pub const SIGN_OUT: &str = "/sign-out";
pub const JOIN: Pattern = Pattern("/join/{secret}");
pub const PREFERENCES: &str = "/preferences";
pub const OWN: &str = "/account";
pub const PASSWORD: &str = "/account/password";
pub const TOKENS: &str = "/account/tokens";
pub const AUDIT: &str = "/audit";
pub const USERS: &str = "/users";
pub const USER: Pattern = Pattern("/users/{id}");
pub const RESET_PASSWORD: Pattern = Pattern("/users/{id}/reset");
pub const REVOKE_TOKEN: Pattern = Pattern("/users/{id}/tokens/revoke");
pub const END_SIGN_INS: Pattern = Pattern("/users/{id}/sign-ins/end");
pub const GROUPS: &str = "/groups";
pub const GROUP: Pattern = Pattern("/groups/{id}");
pub const DELETE_GROUP: Pattern = Pattern("/groups/{id}/delete");
pub const INVITATIONS: &str = "/users/invitations";
pub const WITHDRAW_INVITATION: Pattern = Pattern("/users/invitations/{id}/withdraw");
