//! OpenID Connect's code flow, and what a provider says of a person. It knows no accounts.

mod claims;
mod provider;
#[cfg(feature = "testing")]
pub mod testing;
mod transport;

pub use claims::{Claims, is_self_chosen};
pub use provider::{Provider, Secrets, client_secret};
