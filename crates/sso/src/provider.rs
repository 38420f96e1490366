//! Finding a provider, sending someone to it, and checking what they bring back.

use std::time::Duration;

use openidconnect::core::{
    CoreAuthDisplay, CoreAuthPrompt, CoreAuthenticationFlow, CoreClientAuthMethod, CoreErrorResponseType,
    CoreGenderClaim, CoreJsonWebKey, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm,
    CoreProviderMetadata, CoreRevocableToken, CoreRevocationErrorResponse, CoreTokenIntrospectionResponse,
    CoreTokenType,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EmptyExtraTokenFields,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, IdTokenFields, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, StandardErrorResponse,
    StandardTokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stepmark_model::{Error, ErrorKind, Result, SSO_SECRET_VARIABLE, SsoSettings, opening, phrase};
use stepmark_outbound::root_cause;

use crate::Claims;
use crate::transport::{Transport, is_private};

/// The claims that the standard does not name, such as `groups`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims(Map<String, Value>);

impl AdditionalClaims for OtherClaims {}

type Tokens = StandardTokenResponse<
    IdTokenFields<
        OtherClaims,
        EmptyExtraTokenFields,
        CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm,
    >,
    CoreTokenType,
>;

type Refusal = StandardErrorResponse<CoreErrorResponseType>;

type Client = openidconnect::Client<
    OtherClaims,
    CoreAuthDisplay,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJsonWebKey,
    CoreAuthPrompt,
    Refusal,
    Tokens,
    CoreTokenIntrospectionResponse,
    CoreRevocableToken,
    CoreRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What ties the provider's answer to one attempt of one browser.
pub struct Secrets {
    pub state: String,
    pub nonce: String,
    /// For PKCE: 43 to 128 characters.
    pub verifier: String,
}

pub struct Provider {
    client: Client,
    transport: Transport,
    settings: SsoSettings,
}

/// A public client has none.
pub fn client_secret() -> Option<String> {
    let secret = std::env::var(SSO_SECRET_VARIABLE).unwrap_or_default();
    Some(secret.trim().to_owned()).filter(|secret| !secret.is_empty())
}

fn out_of_reach(name: &str, error: &dyn std::error::Error) -> Error {
    let cause = opening(&root_cause(error), 300);
    let message = phrase!("{name} gave no usable answer: {cause}", "{name} 未给出可用的响应：{cause}");
    Error::new(ErrorKind::Unavailable, message)
}

fn not_believed(name: &str, cause: &str) -> Error {
    let cause = opening(cause, 300);
    Error::invalid(phrase!(
        "The answer from {name} did not pass Stepmark's checks: {cause}. Try again, or tell an admin.",
        "{name} 的响应未通过 Stepmark 的校验：{cause}。请重试，或告知管理员。"
    ))
}

fn refused(name: &str, refusal: &Refusal) -> Error {
    let cause = opening(&refusal.to_string(), 300);
    Error::invalid(match refusal.error() {
        CoreErrorResponseType::InvalidClient | CoreErrorResponseType::UnauthorizedClient => phrase!(
            "{name} does not know this server ({cause}). An admin should check the client ID and {SSO_SECRET_VARIABLE}.",
            "{name} 无法识别此服务器（{cause}）。请管理员检查客户端 ID 和 {SSO_SECRET_VARIABLE}。"
        ),
        _ => phrase!(
            "{name} refused this sign-in ({cause}). Try again.",
            "{name} 拒绝了此次登录（{cause}），请重试。"
        ),
    })
}

fn as_map(claims: &impl Serialize) -> Result<Map<String, Value>> {
    serde_json::to_value(claims).and_then(serde_json::from_value).map_err(Error::internal)
}

impl Provider {
    /// Reads the provider's addresses and keys. Nothing is cached, so a rotated key counts at once.
    pub async fn discover(settings: &SsoSettings, return_to: String) -> Result<Provider> {
        let issuer = IssuerUrl::new(settings.issuer.clone()).ok().filter(|issuer| {
            let url = issuer.url();
            is_private(url) && url.query().is_none() && url.username().is_empty()
        });
        let issuer = issuer.ok_or_else(|| {
            Error::invalid(phrase!(
                "The issuer must be a plain https address, such as https://accounts.google.com.",
                "签发者须为不带参数的 https 地址，例如 https://accounts.google.com。"
            ))
        })?;
        let transport = Transport::to(issuer.url())?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &transport).await;
        let metadata = metadata.map_err(|error| out_of_reach(&settings.name, &error))?;
        if !is_private(metadata.authorization_endpoint().url()) {
            return Err(not_believed(&settings.name, "its sign-in page has no https address"));
        }
        let takes_basic = metadata
            .token_endpoint_auth_methods_supported()
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) =
            (ClientId::new(settings.client_id.clone()), client_secret().map(ClientSecret::new));
        let client = Client::from_provider_metadata(metadata, id, secret)
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(RedirectUrl::new(return_to).map_err(Error::internal)?);
        Ok(Provider { client, transport, settings: settings.clone() })
    }

    /// Where to send the browser. With `asks_again`, even someone who is signed in there must say who they are.
    pub fn sign_in_page(&self, Secrets { state, nonce, verifier }: Secrets, asks_again: bool) -> String {
        let scopes = self.settings.scopes.split_whitespace().map(|scope| Scope::new(scope.to_owned()));
        let request = self
            .client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(state),
                || Nonce::new(nonce),
            )
            .add_scopes(scopes)
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(
                verifier,
            )));
        // Not `prompt=login`, which Google does not list.
        let request = if asks_again { request.set_max_age(Duration::ZERO) } else { request };
        request.url().0.into()
    }

    /// Redeems the code, and checks the ID token's signature, issuer, audience, expiry and nonce.
    pub async fn identify(&self, code: &str, secrets: Secrets) -> Result<Claims> {
        let name = &self.settings.name;
        let tokens = self.redeem(code, secrets.verifier).await?;
        let token =
            tokens.extra_fields().id_token().ok_or_else(|| not_believed(name, "it has no ID token"))?;
        let checked = token.claims(&self.client.id_token_verifier(), &Nonce::new(secrets.nonce));
        let checked = checked.map_err(|error| not_believed(name, &error.to_string()))?;
        let subject = checked.subject();
        if subject.is_empty() {
            return Err(not_believed(name, "it names nobody"));
        }
        let mut claims = Claims::new(subject.to_string(), as_map(checked)?);
        // A provider may keep every claim but the subject out of the token.
        if let Ok(request) = self.client.user_info(tokens.access_token().clone(), Some(subject.clone())) {
            let more: UserInfoClaims<OtherClaims, CoreGenderClaim> = request
                .request_async(&self.transport)
                .await
                .map_err(|error| out_of_reach(&format!("{name} (userinfo)"), &error))?;
            claims.add(as_map(&more)?);
        }
        Ok(claims)
    }

    async fn redeem(&self, code: &str, verifier: String) -> Result<Tokens> {
        let name = &self.settings.name;
        let request = self.client.exchange_code(AuthorizationCode::new(code.to_owned()));
        let request = request.map_err(|error| out_of_reach(name, &error))?;
        match request.set_pkce_verifier(PkceCodeVerifier::new(verifier)).request_async(&self.transport).await
        {
            Ok(tokens) => Ok(tokens),
            Err(RequestTokenError::ServerResponse(refusal)) => Err(refused(name, &refusal)),
            Err(error) => Err(out_of_reach(name, &error)),
        }
    }
}
