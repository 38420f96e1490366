//! Random secrets and passwords. Only their hashes are stored.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use base64::Engine;
use stepmark_model::{Error, Result, phrase};
use tokio::sync::Semaphore;

use crate::compute;

pub const MIN_PASSWORD: usize = 8;
const MAX_PASSWORD: usize = 1024;

/// Each hash takes 19 MiB, so a flood of sign-ins must queue.
static HASHING: Semaphore = Semaphore::const_new(2);

/// The work holds the turn, since it runs on after a request is dropped.
async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let turn = HASHING.acquire().await.map_err(Error::internal)?;
    compute(move || {
        let _turn = turn;
        work()
    })
    .await
}

pub(crate) fn random() -> Result<String> {
    let mut bytes = [0; 30];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes))
}

/// A fast hash suffices for a secret that is random.
pub(crate) fn hash(secret: &str) -> String {
    blake3::hash(secret.as_bytes()).to_hex().to_string()
}

pub(crate) async fn hash_password(password: &str) -> Result<String> {
    if !(MIN_PASSWORD..=MAX_PASSWORD).contains(&password.chars().count()) {
        return Err(Error::invalid(phrase!(
            "A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.",
            "密码长度须为 {MIN_PASSWORD} 至 {MAX_PASSWORD} 个字符。"
        )));
    }
    let password = password.to_owned();
    in_turn(move || {
        Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?.to_string())
    })
    .await
}

/// Takes as long without a hash as with one, so that timing does not tell which names exist.
pub(crate) async fn password_matches(password: &str, hash: Option<String>) -> Result<bool> {
    let password = password.to_owned();
    in_turn(move || {
        let Some(hash) = hash else {
            return Argon2::default()
                .hash_password(password.as_bytes())
                .map(|_| false)
                .map_err(Error::internal);
        };
        let hash = PasswordHash::new(&hash).map_err(Error::internal)?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    })
    .await
}
