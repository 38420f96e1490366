//! Single sign-on, against a scripted provider. The browser tests use a real one.

mod checks;
mod lifetimes;
mod linking;
mod resets;
mod rules;

use serde_json::Value;
use stepmark_model::{Grant, Result, SsoSettings, User};
use stepmark_service::{Actor, Departure, ProviderAnswer, SentToProvider};
use stepmark_sso::testing::ScriptedProvider;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

struct Company {
    team: Team,
    provider: ScriptedProvider,
}

impl Company {
    async fn new(db: TestDatabase) -> Company {
        let (team, provider) = (Team::new(db).await, ScriptedProvider::start().await);
        team.service.change_sso(&Actor::Operator, provider.settings()).await.unwrap();
        Company { team, provider }
    }

    async fn set(&self, actor: &Actor, change: impl FnOnce(&mut SsoSettings)) -> Result<()> {
        let mut settings = self.team.service.sso_settings().await.unwrap();
        change(&mut settings);
        self.team.service.change_sso(actor, settings).await
    }

    /// On the claim `groups`.
    async fn rule(&self, value: &str, grant: Grant) {
        self.team.service.add_sso_rule(&self.team.admin, "groups", value, grant).await.unwrap();
    }

    async fn leave(&self, link: Option<&str>) -> SentToProvider {
        let invitation = link.and_then(|link| link.rsplit('/').next()).map(str::to_owned);
        let departure = Departure { back: "/runs".to_owned(), invitation, is_switching: false };
        self.team.service.start_sso(&departure, None, CLIENT).await.unwrap()
    }

    fn answer(&self, sent: &SentToProvider, claims: &Value) -> ProviderAnswer {
        let (state, code) = self.provider.answer(&sent.address, claims);
        ProviderAnswer { state, code, ..ProviderAnswer::default() }
    }

    /// Returns the secret for the cookie.
    async fn come_back(&self, actor: &Actor, sent: &SentToProvider, claims: Value) -> Result<String> {
        let answer = self.answer(sent, &claims);
        Ok(self.team.service.finish_sso(actor, &answer, &sent.browser_secret, CLIENT).await?.0)
    }

    async fn sign_in(&self, claims: Value) -> Result<String> {
        self.come_back(&Actor::SignedOut, &self.leave(None).await, claims).await
    }

    async fn holder(&self, cookie: &str) -> Option<User> {
        match self.team.service.actor_for_cookie(cookie).await.unwrap() {
            Actor::Person(user) => Some(user),
            _ => None,
        }
    }

    async fn enter(&self, claims: Value) -> User {
        self.holder(&self.sign_in(claims).await.unwrap()).await.unwrap()
    }

    /// Gives them one, and signs in with it.
    async fn with_password(&self, actor: &Actor) -> String {
        let service = &self.team.service;
        service.set_password(&Actor::Operator, id(actor), PASSWORD).await.unwrap();
        service.sign_in(&actor.person().unwrap().name, PASSWORD, CLIENT).await.unwrap()
    }
}
