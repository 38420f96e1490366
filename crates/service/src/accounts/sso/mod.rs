//! Single sign-on.

mod admission;
mod flow;
mod identities;
mod rules;
mod settings;

pub use self::flow::{Departure, ProviderAnswer, SSO_ATTEMPT_MINUTES, SentToProvider};
pub(super) use self::identities::{keep_role_from_rules, unlink};
