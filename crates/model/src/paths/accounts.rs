//! Signing in, a person's own account, people and the audit log.

use super::Pattern;

pub const SIGN_IN: &str = "/sign-in";
pub const TO_PROVIDER: &str = "/sign-in/provider";
pub const FROM_PROVIDER: &str = "/sign-in/provider/return";
pub const SIGN_OUT: &str = "/sign-out";
pub const JOIN: Pattern = Pattern("/join/{secret}");
pub const PREFERENCES: &str = "/preferences";
pub const OWN: &str = "/account";
pub const PASSWORD: &str = "/account/password";
pub const LINK_OWN: &str = "/account/link";
pub const TOKENS: &str = "/account/tokens";
pub const AUDIT: &str = "/audit";
pub const USERS: &str = "/users";
pub const USER: Pattern = Pattern("/users/{id}");
pub const RESET_PASSWORD: Pattern = Pattern("/users/{id}/reset");
pub const REVOKE_TOKEN: Pattern = Pattern("/users/{id}/tokens/revoke");
pub const END_SIGN_INS: Pattern = Pattern("/users/{id}/sign-ins/end");
pub const LINK: Pattern = Pattern("/users/{id}/link");
pub const FOLLOW_RULES: Pattern = Pattern("/users/{id}/follow-rules");
pub const SSO: &str = "/sso";
pub const SSO_RULES: &str = "/sso/rules";
pub const REMOVE_SSO_RULE: Pattern = Pattern("/sso/rules/{id}/remove");
pub const GROUPS: &str = "/groups";
pub const GROUP: Pattern = Pattern("/groups/{id}");
pub const DELETE_GROUP: Pattern = Pattern("/groups/{id}/delete");
pub const INVITATIONS: &str = "/users/invitations";
pub const WITHDRAW_INVITATION: Pattern = Pattern("/users/invitations/{id}/withdraw");
