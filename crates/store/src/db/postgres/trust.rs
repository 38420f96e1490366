//! Which server is trusted. By itself the driver checks no certificate below `verify-ca`, whatever authority is named.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::RootCertStore;
use sqlx::postgres::PgConnectOptions;
use sqlx::postgres::PgSslMode::{self, Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};
use stepmark_model::{Error, Result, phrase};
use url::Url;

use super::url::{MODE, ROOT, parameter};

/// Variables with which psql would demand more than the driver can, each with the values that demand nothing.
const BEYOND_THE_DRIVER: [(&str, &[&str]); 10] = [
    ("PGCHANNELBINDING", &["disable", "prefer"]),
    ("PGGSSENCMODE", &["disable", "prefer"]),
    ("PGREQUIREAUTH", &[]),
    ("PGREQUIREPEER", &[]),
    ("PGREQUIRESSL", &["0"]),
    ("PGSERVICE", &[]),
    ("PGSSLCERTMODE", &["allow"]),
    ("PGSSLCRL", &[]),
    ("PGSSLCRLDIR", &[]),
    ("PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
];

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

fn refuse_what_would_be_ignored() -> Result<()> {
    for (name, harmless) in BEYOND_THE_DRIVER {
        if variable(name).is_some_and(|value| !harmless.contains(&value.as_str())) {
            return Err(Error::invalid(phrase!(
                "Stepmark cannot honour {name}. Unset it, and put sslmode=verify-full in the URL.",
                "Stepmark 不支持 {name}。请取消该变量，并在 URL 中使用 sslmode=verify-full。"
            )));
        }
    }
    Ok(())
}

fn mode_asked_for(url: &Url) -> Result<Option<PgSslMode>> {
    let mode = parameter(url, &MODE).or_else(|| variable("PGSSLMODE"));
    mode.map(|mode| mode.parse()).transpose().map_err(|_| {
        Error::invalid(phrase!(
            "sslmode and PGSSLMODE take disable, allow, prefer, require, verify-ca or verify-full.",
            "sslmode 和 PGSSLMODE 只能是 disable、allow、prefer、require、verify-ca 或 verify-full。"
        ))
    })
}

/// Where psql looks when no authority is named.
fn usual_root() -> Option<String> {
    let file = std::env::home_dir()?.join(".postgresql/root.crt");
    file.exists().then(|| file.to_string_lossy().into_owned())
}

/// `root` is a file's name or, as the driver allows, its content.
fn named_authorities(root: String) -> Result<Vec<u8>> {
    if root.trim_start().starts_with("-----BEGIN") {
        return Ok(root.into_bytes());
    }
    std::fs::read(root).map_err(|cause| {
        Error::invalid(phrase!(
            "The file that sslrootcert or PGSSLROOTCERT names cannot be read: {cause}.",
            "无法读取 sslrootcert 或 PGSSLROOTCERT 指定的文件：{cause}。"
        ))
    })
}

fn system_authorities() -> Vec<u8> {
    let mut pem = String::new();
    for certificate in rustls_native_certs::load_native_certs().certs {
        // The driver gives up at one that it cannot read, and a system may well have one.
        if RootCertStore::empty().add(certificate.clone()).is_ok() {
            let encoded = BASE64_STANDARD.encode(certificate);
            pem += &format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n");
        }
    }
    pem.into_bytes()
}

pub fn settle(options: PgConnectOptions, url: &Url) -> Result<PgConnectOptions> {
    refuse_what_would_be_ignored()?;
    let mode = mode_asked_for(url)?;
    // Postgres offers no TLS on a Unix socket.
    if options.get_socket().is_some() || options.get_host().starts_with('/') {
        return Ok(options);
    }
    let demands_tls = matches!(mode, Some(Require | VerifyCa | VerifyFull));
    let root = parameter(url, &ROOT)
        .filter(|root| !root.is_empty())
        .or_else(|| variable("PGSSLROOTCERT"))
        .or_else(|| usual_root().filter(|_| demands_tls));
    let (mode, authorities) = match (mode, root) {
        (Some(Disable), _) | (None | Some(Allow | Prefer | Require), None) => return Ok(options),
        (Some(VerifyFull), Some(root)) if root != "system" => (VerifyFull, named_authorities(root)?),
        (_, Some(root)) if root != "system" => (VerifyCa, named_authorities(root)?),
        (None | Some(VerifyFull), _) => (VerifyFull, system_authorities()),
        _ => {
            return Err(Error::invalid(phrase!(
                "Anyone can get a certificate from the system's authorities. Use sslmode=verify-full, or name your own authority's file with sslrootcert.",
                "任何人都能从系统信任的证书机构获得证书。请使用 sslmode=verify-full，或用 sslrootcert 指定自己的证书机构文件。"
            )));
        }
    };
    Ok(options.ssl_mode(mode).ssl_root_cert_from_pem(authorities))
}
