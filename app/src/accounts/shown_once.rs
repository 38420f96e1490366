//! Carries a new link or token across a redirect, so that reloading the page that shows it makes no other.

use std::time::Duration;

use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum_extra::extract::CookieJar;
use stepmark_http::{Reply, Visit, redirect, wants_page};

const LIFETIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Secret {
    Invitation,
    PasswordReset,
    Token,
}

impl Secret {
    fn cookie_name(self) -> &'static str {
        match self {
            Secret::Invitation => "stepmark_new_invitation",
            Secret::PasswordReset => "stepmark_new_reset",
            Secret::Token => "stepmark_new_token",
        }
    }

    pub fn show_at(self, visit: &Visit, path: &str, secret: &str) -> Reply {
        let value = format!("{} {secret}", visit.actor.person()?.id);
        Ok((visit.cookie_for(self.cookie_name(), value, LIFETIME), redirect(path)?).into_response())
    }

    /// The secret, if this person has just made one, and the cookies that forget it.
    pub fn take(self, visit: &Visit, headers: &HeaderMap) -> (Option<String>, Option<CookieJar>) {
        // A script's post follows the redirect too, before the browser does.
        let cookies = CookieJar::from_headers(headers);
        let Some(cookie) = cookies.get(self.cookie_name()).filter(|_| wants_page(headers)) else {
            return (None, None);
        };
        let owner = visit.actor.person().map(|user| format!("{} ", user.id));
        let secret = owner.ok().and_then(|owner| cookie.value().strip_prefix(&owner).map(str::to_owned));
        (secret, Some(visit.cookie_for(self.cookie_name(), "", Duration::ZERO)))
    }
}
