//! Sending a browser to the provider, and receiving it back.

use serde::{Deserialize, Serialize};
use stepmark_model::{Client, Error, Result, SsoSettings, opening, paths, phrase};
use stepmark_sso::{Provider, Secrets};
use stepmark_store::now;

use super::admission::{Admission, Purpose, admit};
use super::settings::{require_on, sign_in_ms};
use crate::accounts::sign_in::{
    address_key, is_address_throttled, password_stamp, start_sign_in_for, too_many_attempts,
};
use crate::accounts::ways_in::sso_settings;
use crate::{Actor, Service, secret};

/// How long someone may take at the provider.
pub const SSO_ATTEMPT_MINUTES: u32 = 30;

/// What a browser sets out for the provider with.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Departure {
    /// Where it goes once it is signed in.
    pub back: String,
    /// The secret of an invitation or a reset, through which they join.
    pub invitation: Option<String>,
    /// They want another account than the one that is signed in at the provider.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_switching: bool,
}

pub struct SentToProvider {
    pub address: String,
    /// The browser keeps it, and shows it again on its return. Its tabs share one.
    pub browser_secret: String,
}

/// The query with which a browser returns.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ProviderAnswer {
    pub state: String,
    pub code: String,
    pub error: Option<String>,
    pub error_description: Option<String>,
}

/// What is stored of an attempt, until it succeeds or expires.
#[derive(Serialize, Deserialize)]
enum Stage {
    Away(Purpose),
    /// So that a reload, or a change of language, says the same.
    Refused(Error),
}

/// All of it follows from what the browser holds, so the database keeps no secret of it.
struct Attempt<'a> {
    settings: &'a SsoSettings,
    browser_secret: &'a str,
    state: &'a str,
}

impl Attempt<'_> {
    /// With the issuer in it, no code goes to a provider that was set since.
    fn derive(&self, what: &str) -> String {
        secret::hash(
            &serde_json::json!([what, self.settings.issuer, self.browser_secret, self.state]).to_string(),
        )
    }

    fn key(&self) -> String {
        self.derive("key")
    }

    fn secrets(&self) -> Secrets {
        Secrets {
            state: self.state.to_owned(),
            nonce: self.derive("nonce"),
            verifier: self.derive("verifier"),
        }
    }
}

fn attempt_expiry() -> i64 {
    now() + i64::from(SSO_ATTEMPT_MINUTES) * 60_000
}

fn unknown_attempt() -> Error {
    Error::invalid(phrase!(
        "This sign-in was used already, took too long, or began in another browser. Start again.",
        "此次登录已被使用、已超时，或是在其他浏览器中发起的。请重新开始。"
    ))
}

impl Service {
    pub async fn start_sso(
        &self,
        departure: &Departure,
        browser_secret: Option<&str>,
        client: &Client,
    ) -> Result<SentToProvider> {
        let purpose = match &departure.invitation {
            Some(link) => {
                self.invitation(link).await.map(|_| Purpose::Join { invitation_hash: secret::hash(link) })?
            }
            None => Purpose::SignIn { back: departure.back.clone(), is_switching: departure.is_switching },
        };
        self.send_to_provider(purpose, browser_secret, client).await
    }

    /// It takes their password, or a borrowed browser could give the account away.
    pub async fn start_linking(
        &self,
        actor: &Actor,
        password: &str,
        browser_secret: Option<&str>,
        client: &Client,
    ) -> Result<SentToProvider> {
        let checked = self.check_password(&actor.person()?.name, password, None).await?;
        let mut tx = self.write_accounts().await?;
        let user = checked.confirm(&mut tx).await?;
        let purpose = Purpose::Link { user: user.id, password_stamp: password_stamp(&mut tx, &user).await? };
        tx.commit().await?;
        self.send_to_provider(purpose, browser_secret, client).await
    }

    async fn send_to_provider(
        &self,
        purpose: Purpose,
        browser_secret: Option<&str>,
        client: &Client,
    ) -> Result<SentToProvider> {
        let settings = &self.sso_settings().await?;
        require_on(settings)?;
        let browser_secret = browser_secret.map_or_else(secret::random, |known| Ok(known.to_owned()))?;
        let attempt = Attempt { settings, browser_secret: &browser_secret, state: &secret::random()? };
        // In a shared browser, whoever is signed in there already would get the account.
        let asks_again = !matches!(purpose, Purpose::SignIn { is_switching: false, .. });
        let mut tx = self.write_accounts().await?;
        if is_address_throttled(&mut tx, address_key("provider", client).as_deref()).await? {
            return Err(too_many_attempts());
        }
        tx.insert_sso_attempt(&attempt.key(), &Stage::Away(purpose), attempt_expiry()).await?;
        tx.commit().await?;
        let provider = Provider::discover(settings, self.sso_return_address()).await?;
        Ok(SentToProvider { address: provider.sign_in_page(attempt.secrets(), asks_again), browser_secret })
    }

    /// Returns the secret for the cookie, and where they go next.
    pub async fn finish_sso(
        &self,
        actor: &Actor,
        answer: &ProviderAnswer,
        browser_secret: &str,
        client: &Client,
    ) -> Result<(String, String)> {
        let settings = &self.sso_settings().await?;
        let attempt = Attempt { settings, browser_secret, state: &answer.state };
        let mut tx = self.write_accounts().await?;
        let purpose = match tx.take_sso_attempt(&attempt.key()).await?.ok_or_else(unknown_attempt)? {
            Stage::Away(purpose) => purpose,
            // With no commit, it stays.
            Stage::Refused(error) => return Err(error),
        };
        tx.commit().await?;
        let outcome = self.sign_in_by_answer(actor, answer, &attempt, purpose, client).await;
        if let Err(error) = &outcome {
            let mut tx = self.write_accounts().await?;
            tx.insert_sso_attempt(&attempt.key(), &Stage::Refused(error.clone()), attempt_expiry()).await?;
            tx.commit().await?;
        }
        outcome
    }

    async fn sign_in_by_answer(
        &self,
        actor: &Actor,
        answer: &ProviderAnswer,
        attempt: &Attempt<'_>,
        purpose: Purpose,
        client: &Client,
    ) -> Result<(String, String)> {
        let settings = attempt.settings;
        if let Some(error) = &answer.error {
            return Err(Error::forbidden(phrase!(
                "{name} did not sign you in: {why}",
                "{name} 未允许你登录：{why}",
                name = &settings.name,
                why = opening(answer.error_description.as_ref().unwrap_or(error), 300)
            )));
        }
        let provider = Provider::discover(settings, self.sso_return_address()).await?;
        let claims = provider.identify(&answer.code, attempt.secrets()).await?;

        let mut tx = self.write_accounts().await?;
        let current = sso_settings(&mut tx).await?;
        if current.issuer != settings.issuer {
            return Err(unknown_attempt());
        }
        let outcome = match admit(&mut tx, actor, &current, &claims, &purpose).await? {
            Admission::Admitted(user) => {
                if let Some(key) = address_key("provider", client) {
                    tx.uncount_attempt(&key).await?;
                }
                Ok(start_sign_in_for(&mut tx, &user, sign_in_ms(&current), client).await?)
            }
            Admission::TurnedAway(refusal) => Err(refusal),
        };
        tx.commit().await?;
        // What is committed may have ended their password, so they must get the cookie.
        if let Err(error) = self.take_back_lost_items(actor).await {
            tracing::error!(%error, "items that people can no longer open were not taken back");
        }
        let onward = match purpose {
            Purpose::SignIn { back, .. } => back,
            Purpose::Join { .. } => paths::home::HOME.to_owned(),
            Purpose::Link { .. } => paths::accounts::OWN.to_owned(),
        };
        Ok((outcome?, onward))
    }
}
