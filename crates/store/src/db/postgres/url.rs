//! Reading a Postgres URL. The driver skips what it does not know, which may be what would have kept it safe.

use stepmark_model::{Error, Result, phrase};
use url::{Position, Url};

pub const MODE: [&str; 2] = ["sslmode", "ssl-mode"];
pub const ROOT: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];

/// Those that the driver shares with psql.
const PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];
const DRIVERS_OWN: [&str; 6] =
    ["ssl-mode", "ssl-root-cert", "ssl-ca", "ssl-cert", "ssl-key", "statement-cache-capacity"];

fn is_known(name: &str) -> bool {
    PARAMETERS.contains(&name)
        || DRIVERS_OWN.contains(&name)
        || (name.starts_with("options[") && name.ends_with(']'))
}

pub fn malformed() -> Error {
    Error::invalid(phrase!(
        "The Postgres URL is not valid. Check its port and the values of its parameters, such as sslmode, and percent-encode the password.",
        "Postgres URL 无效。请检查端口和 sslmode 等参数的值，并对密码进行百分号编码。"
    ))
}

fn unknown(url: &Url, name: &str) -> Error {
    // A password with a bare `?` or `&` runs on into what reads as a name.
    let may_be_password =
        url[Position::BeforePath..].contains('@') || parameter(url, &["password"]).is_some();
    Error::invalid(phrase!(
        "The Postgres URL has a parameter, “{name}”, that Stepmark cannot honour. It takes {known}.",
        "Postgres URL 中有 Stepmark 不支持的参数“{name}”。可用的参数有 {known}。",
        name = if may_be_password { "…" } else { name },
        known = PARAMETERS.join(", ")
    ))
}

pub fn read(location: &str) -> Result<Url> {
    let url = Url::parse(location).ok().filter(|url| url.fragment().is_none()).ok_or_else(malformed)?;
    match url.query_pairs().find(|(name, _)| !is_known(name)) {
        Some((name, _)) => Err(unknown(&url, &name)),
        None => Ok(url),
    }
}

/// The last value under any of its spellings, which is the one that counts.
pub fn parameter(url: &Url, spellings: &[&str]) -> Option<String> {
    let given = url.query_pairs().filter(|(name, _)| spellings.contains(&&**name));
    given.last().map(|(_, value)| value.into_owned())
}
