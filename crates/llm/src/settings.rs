//! Checking what an admin typed, and finding an endpoint's address and key.

use reqwest::Url;
use serde_json::{Map, Value};
use stepmark_model::{EndpointSettings, Error, KEY_PREFIX, Phrase, Protocol, Result, phrase};

use crate::{anthropic, openai};

const MIN_CONTEXT: i64 = 2048;
const MAX_CONTEXT: i64 = 100_000_000;
const MAX_CONCURRENCY: i64 = 64;
/// The cap on tokens and the judge's identity rest on these.
const OWN_FIELDS: &[&str] =
    &["model", "messages", "system", "stream", "n", "max_tokens", "max_completion_tokens"];

fn refuse(field: &str, why: Phrase) -> Error {
    Error::invalid(why).in_field(field)
}

fn names_a_key(name: &str) -> bool {
    let name = name.to_lowercase();
    ["key", "token", "secret", "password", "authorization"].iter().any(|word| name.ends_with(word))
}

fn key_in_the_wrong_place(field: &str) -> Error {
    let why = phrase!(
        "This seems to hold a key, and would be stored. Put the key in a variable named {KEY_PREFIX}…, and give that name.",
        "其中似乎含有密钥，而此项会被保存。请把密钥放入名为 {KEY_PREFIX}… 的环境变量，并填写变量名。"
    );
    refuse(field, why)
}

/// Where calls are posted.
pub fn address(settings: &EndpointSettings) -> Result<Url> {
    let url = Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        let why = phrase!(
            "Give the base address with its scheme, such as http://127.0.0.1:11434/v1.",
            "请填写带协议的基础地址，例如 http://127.0.0.1:11434/v1。"
        );
        refuse("url", why)
    })?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| names_a_key(&name))
    {
        return Err(key_in_the_wrong_place("url"));
    }
    let last = match settings.protocol {
        Protocol::OpenAi => openai::PATH,
        Protocol::Anthropic => anthropic::PATH,
    };
    let path = match url.path().trim_end_matches('/') {
        "" => format!("/v1{last}"),
        whole if whole.ends_with(last) => whole.to_owned(),
        base => format!("{base}{last}"),
    };
    url.set_path(&path);
    Ok(url)
}

pub fn extra_fields(settings: &EndpointSettings) -> Result<Map<String, Value>> {
    if settings.extra_body.is_empty() {
        return Ok(Map::new());
    }
    let fields: Map<String, Value> = serde_json::from_str(&settings.extra_body).map_err(|error| {
        refuse("extra_body", phrase!("This is not a JSON object: {error}", "这不是 JSON 对象：{error}"))
    })?;
    if let Some(name) = fields.keys().find(|name| OWN_FIELDS.contains(&name.as_str())) {
        let why = phrase!("Stepmark sets “{name}” itself.", "“{name}”由 Stepmark 自行设置。");
        return Err(refuse("extra_body", why));
    }
    if fields.iter().any(|(name, value)| names_a_key(name) && value.is_string()) {
        return Err(key_in_the_wrong_place("extra_body"));
    }
    Ok(fields)
}

/// No message repeats the variable's name, since someone may have pasted the key there.
pub fn check_settings(settings: &EndpointSettings) -> Result<()> {
    address(settings)?;
    extra_fields(settings)?;
    let EndpointSettings { model, key_env, key_header, context_tokens, concurrency, .. } = settings;
    if model.is_empty() {
        return Err(refuse("model", phrase!("Give the model's id.", "请填写模型 ID。")));
    }
    let is_own_variable = key_env.strip_prefix(KEY_PREFIX).is_some_and(|rest| {
        !rest.is_empty() && rest.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    });
    if !key_env.is_empty() && !is_own_variable {
        let why = phrase!(
            "Give the name of an environment variable that starts with {KEY_PREFIX}, and not the key.",
            "请填写以 {KEY_PREFIX} 开头的环境变量名，而不是密钥本身。"
        );
        return Err(refuse("key_env", why));
    }
    let is_word = |word: &str| word.len() <= 16 && word.chars().all(|letter| letter.is_ascii_alphabetic());
    if !key_header.split('-').all(is_word) {
        return Err(refuse(
            "key_header",
            phrase!("Give a header's name, such as api-key.", "请填写请求头名称，例如 api-key。"),
        ));
    }
    if !(MIN_CONTEXT..=MAX_CONTEXT).contains(context_tokens) {
        let why = phrase!(
            "A context holds {MIN_CONTEXT} to {MAX_CONTEXT} tokens.",
            "上下文长度须为 {MIN_CONTEXT} 至 {MAX_CONTEXT} 个 token。"
        );
        return Err(refuse("context_tokens", why));
    }
    if !(1..=context_tokens / 2).contains(&settings.output_cap()) {
        let why = phrase!("A reply may take up to half of the context.", "回复最多可占上下文的一半。");
        return Err(refuse("output_tokens", why));
    }
    if !(1..=MAX_CONCURRENCY).contains(concurrency) {
        let why = phrase!(
            "Choose 1 to {MAX_CONCURRENCY} calls at once.",
            "并发调用数须为 1 至 {MAX_CONCURRENCY}。"
        );
        return Err(refuse("concurrency", why));
    }
    Ok(())
}

/// Nothing for an endpoint that needs none.
pub fn key_of(settings: &EndpointSettings) -> Result<Option<String>> {
    let variable = &settings.key_env;
    if !variable.starts_with(KEY_PREFIX) {
        return Ok(None);
    }
    let key = std::env::var(variable).unwrap_or_default().trim().to_owned();
    if key.is_empty() || !key.chars().all(|letter| letter.is_ascii_graphic() || letter == ' ') {
        return Err(Error::invalid(phrase!(
            "The variable {variable} holds no key where Stepmark runs. Set it, and start Stepmark again.",
            "Stepmark 的运行环境中，变量 {variable} 没有密钥。请设置后重新启动 Stepmark。"
        )));
    }
    Ok(Some(key))
}
