//! Sending a prompt, and reading what comes back.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Response, Url};
use serde_json::{Map, Value};
use stepmark_model::{CallFailure, EndpointSettings, Error, Prompt, Protocol, Result, opening};
use stepmark_outbound::{client_for, read_body, root_cause};

use crate::dialect::Dialect;
use crate::errors::Refusal;
use crate::settings::{address, extra_fields};
use crate::{Attempt, Completion, Fault, Spent, anthropic, openai};

/// A model that thinks, on a small machine, takes minutes.
const REPLY_WITHIN: Duration = Duration::from_secs(600);
const MAX_REPLY_BYTES: usize = 4 << 20;

pub struct Client {
    http: reqwest::Client,
    settings: EndpointSettings,
    url: Url,
    extra_fields: Map<String, Value>,
    key: Option<String>,
    dialect: Mutex<Dialect>,
}

struct Received {
    status: u16,
    retry_after: Option<String>,
    body: String,
}

fn headers(settings: &EndpointSettings, key: Option<&str>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let mut name = "authorization";
    if settings.protocol == Protocol::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
        name = "x-api-key";
    }
    if !settings.key_header.is_empty() {
        name = &settings.key_header;
    }
    if let Some(key) = key {
        let scheme = if name.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
        let mut value = HeaderValue::try_from(format!("{scheme}{key}")).map_err(Error::internal)?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(Error::internal)?, value);
    }
    Ok(headers)
}

/// Some servers put the model's thinking before its reply. A reply in JSON may quote such tags, and stays whole.
fn without_thinking(text: &str) -> &str {
    let text = text.trim();
    match text.split_once("</think>") {
        _ if text.starts_with(['{', '`']) => text,
        Some((_, reply)) => reply.trim(),
        None if text.contains("<think>") => "",
        None => text,
    }
}

fn broken(error: reqwest::Error) -> Attempt {
    let spent = if error.is_connect() { Spent::Nothing } else { Spent::Unknown };
    let detail = root_cause(&error.without_url());
    Attempt { reply: Err(Fault::Passing { wait: None, is_rate_limit: false, detail }), spent }
}

fn unparsable(detail: &str) -> Attempt {
    Attempt {
        reply: Err(Fault::Failed(CallFailure::Unparsable, opening(detail, 300))),
        spent: Spent::Unknown,
    }
}

fn ended(Completion { text, stopped, tokens }: Completion, prompt: &Prompt) -> Attempt {
    // Servers that count nothing report 0.
    let tokens = tokens.filter(|tokens| tokens.input > 0);
    let cut = tokens.filter(|tokens| tokens.input < prompt.fewest_tokens()).map(|tokens| {
        let (read, sent) = (tokens.input, prompt.estimated_tokens());
        (CallFailure::TooLong, format!("the endpoint read {read} of about {sent} prompt tokens"))
    });
    let reply = match stopped.or(cut) {
        Some((failure, detail)) => Err(Fault::Failed(failure, opening(&detail, 300))),
        None => Ok(without_thinking(&text).to_owned()),
    };
    Attempt { reply, spent: tokens.map_or(Spent::Unknown, Spent::Known) }
}

impl Client {
    pub fn new(settings: EndpointSettings, key: Option<String>) -> Result<Client> {
        let url = address(&settings)?;
        let http =
            client_for(&url).default_headers(headers(&settings, key.as_deref())?).timeout(REPLY_WITHIN);
        let (http, extra_fields) = (http.build().map_err(Error::internal)?, extra_fields(&settings)?);
        Ok(Client { http, settings, url, extra_fields, key, dialect: Mutex::default() })
    }

    pub fn settings(&self) -> &EndpointSettings {
        &self.settings
    }

    fn body(&self, prompt: &Prompt, dialect: Dialect) -> String {
        let mut body = match self.settings.protocol {
            Protocol::OpenAi => openai::body(&self.settings, prompt, dialect),
            Protocol::Anthropic => anthropic::body(&self.settings, prompt, dialect),
        };
        for (name, value) in &self.extra_fields {
            // Anthropic's `output_config` holds both the schema and an admin's `effort`.
            match (body[name].as_object_mut(), value) {
                (Some(own), Value::Object(more)) => own.extend(more.clone()),
                _ => body[name] = value.clone(),
            }
        }
        body.to_string()
    }

    async fn receive(&self, mut response: Response) -> Result<Received, Attempt> {
        let bytes = read_body(&mut response, MAX_REPLY_BYTES).await.map_err(broken)?;
        let bytes = bytes.ok_or_else(|| unparsable(&format!("the reply is over {MAX_REPLY_BYTES} bytes")))?;
        let mut body = String::from_utf8_lossy(&bytes).into_owned();
        // Local servers are given a word such as `none`, which replies may well use.
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 8) {
            body = body.replace(key, "[key]");
        }
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Ok(Received { status: response.status().as_u16(), retry_after: retry_after.map(str::to_owned), body })
    }

    /// It asks again only when the request's form was refused, which costs nothing.
    pub async fn call(&self, prompt: &Prompt) -> Attempt {
        let known = || self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let mut dialect = *known();
        loop {
            let received =
                match self.http.post(self.url.clone()).body(self.body(prompt, dialect)).send().await {
                    Ok(response) => self.receive(response).await,
                    Err(error) => Err(broken(error)),
                };
            let received = match received {
                Ok(received) => received,
                Err(attempt) => return attempt,
            };
            let attempt = self.read(&received, prompt);
            let is_rejected = matches!(attempt.reply, Err(Fault::Failed(CallFailure::Rejected, _)));
            if let Some(next) = dialect.after(&received.body.to_lowercase()).filter(|_| is_rejected) {
                dialect = next;
                continue;
            }
            if attempt.reply.is_ok() {
                *known() = dialect;
            }
            return attempt;
        }
    }

    fn read(&self, Received { status, retry_after, body }: &Received, prompt: &Prompt) -> Attempt {
        let refused = |status| {
            let host = self.url.host_str().unwrap_or_default();
            Err(Refusal { status, body, retry_after: retry_after.as_deref(), host }.fault())
        };
        if !(200..300).contains(status) {
            // A gateway that gave up may have left the model at work.
            let spent = if matches!(status, 504 | 524) { Spent::Unknown } else { Spent::Nothing };
            return Attempt { reply: refused(*status), spent };
        }
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // A router has sent its status before it knows of a failure.
        if !json["error"].is_null() {
            let status =
                json["error"]["code"].as_u64().filter(|code| (400..600).contains(code)).unwrap_or(502);
            let spent = if status < 500 { Spent::Nothing } else { Spent::Unknown };
            return Attempt { reply: refused(status as u16), spent };
        }
        let completion = match self.settings.protocol {
            Protocol::OpenAi => openai::completion(&json),
            Protocol::Anthropic => anthropic::completion(&json),
        };
        completion.map_or_else(|| unparsable(body), |completion| ended(completion, prompt))
    }
}
