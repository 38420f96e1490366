//! A provider on loopback that says of a person whatever a test tells it to.

use std::collections::HashMap;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use openidconnect::PrivateSigningKey;
use openidconnect::core::{CoreEdDsaPrivateSigningKey, CoreJwsSigningAlgorithm};
use reqwest::Url;
use serde_json::{Value, json};
use stepmark_model::SsoSettings;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// It stops when it is dropped.
pub struct ScriptedProvider {
    issuer: String,
    serving: JoinHandle<()>,
}

fn key(seed: u8) -> CoreEdDsaPrivateSigningKey {
    const PKCS8_OPENING: [u8; 16] = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];
    let (label, body) = ("PRIVATE KEY", BASE64_STANDARD.encode([&PKCS8_OPENING[..], &[seed; 32]].concat()));
    let pem = format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----");
    CoreEdDsaPrivateSigningKey::from_ed25519_pem(&pem, None).unwrap()
}

/// A code is both tokens.
async fn redeem(Form(form): Form<HashMap<String, String>>) -> Json<Value> {
    Json(json!({"access_token": form["code"], "token_type": "Bearer", "id_token": form["code"]}))
}

/// Answers with the token's `userinfo` claim, or fails if that is null.
async fn describe(headers: HeaderMap) -> Result<Json<Value>, StatusCode> {
    let payload = headers[AUTHORIZATION].to_str().unwrap().split('.').nth(1).unwrap();
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).unwrap()).unwrap();
    match claims.get("userinfo") {
        Some(Value::Null) => Err(StatusCode::BAD_GATEWAY),
        Some(scripted) => Ok(Json(scripted.clone())),
        None => Ok(Json(json!({"sub": claims["sub"]}))),
    }
}

impl ScriptedProvider {
    pub async fn start() -> ScriptedProvider {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "userinfo_endpoint": format!("{issuer}/userinfo"),
            "jwks_uri": format!("{issuer}/keys"),
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["EdDSA", "none"],
        });
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(metadata)))
            .route("/keys", get(Json(json!({"keys": [key(1).as_verification_key()]}))))
            .route("/userinfo", get(describe))
            .route("/token", post(redeem));
        let serving = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        ScriptedProvider { issuer, serving }
    }

    pub fn settings(&self) -> SsoSettings {
        SsoSettings {
            issuer: self.issuer.clone(),
            client_id: "stepmark".to_owned(),
            ..SsoSettings::default()
        }
    }

    /// The state and code with which a browser comes back from `address`. `claims` may replace any of the token's.
    pub fn answer(&self, address: &str, claims: &Value) -> (String, String) {
        self.answer_signed(address, claims, Some(1))
    }

    /// The provider's own key is 1.
    pub fn answer_signed(&self, address: &str, claims: &Value, seed: Option<u8>) -> (String, String) {
        let asked: HashMap<String, String> =
            Url::parse(address).unwrap().query_pairs().into_owned().collect();
        let mut all = json!({
            "iss": self.issuer, "aud": asked["client_id"], "nonce": asked["nonce"], "iat": 1, "exp": 99_999_999_999_i64,
        });
        all.as_object_mut().unwrap().extend(claims.as_object().unwrap().clone());
        let header = json!({"alg": if seed.is_some() { "EdDSA" } else { "none" }});
        let signed = [header, all].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let sign = |seed| key(seed).sign(&CoreJwsSigningAlgorithm::EdDsa, signed.as_bytes()).unwrap();
        let signature = BASE64_URL_SAFE_NO_PAD.encode(seed.map(sign).unwrap_or_default());
        (asked["state"].clone(), format!("{signed}.{signature}"))
    }
}

impl Drop for ScriptedProvider {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
