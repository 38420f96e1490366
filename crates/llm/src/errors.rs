//! What an endpoint's error means. Vendors agree on no status or code, so their words decide too.

use std::time::Duration;

use serde_json::Value;
use stepmark_model::{CallFailure, opening, phrase};

use crate::Fault;

const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "api usage limits",
    "arrearage",
    "insufficient balance",
];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "prompt is too long",
    "maximum context length",
    "range of input length",
    "exceed_context_size_error",
    "context window",
    "maximum model length",
];
const REFUSED: &[&str] = &[
    "content_filter",
    "data_inspection_failed",
    "datainspectionfailed",
    "content exists risk",
    "was flagged",
];
/// Alibaba's `insufficient_quota` is a limit by the minute.
const PASSING_QUOTA: &[&str] = &["aliyun", "alibabacloud", "allocated quota", "throttling"];

pub struct Refusal<'a> {
    pub status: u16,
    /// With no key in it.
    pub body: &'a str,
    pub retry_after: Option<&'a str>,
    pub host: &'a str,
}

/// In seconds, or as a date.
fn wait_for(retry_after: &str) -> Option<Duration> {
    if let Ok(seconds) = retry_after.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let until = chrono::DateTime::parse_from_rfc2822(retry_after.trim()).ok()?;
    Some((until.to_utc() - chrono::Utc::now()).to_std().unwrap_or_default())
}

impl Refusal<'_> {
    fn detail(&self) -> String {
        let json: Value = serde_json::from_str(self.body).unwrap_or_default();
        let said = [&json["error"]["message"], &json["error"], &json["message"]];
        let message = said.into_iter().find_map(Value::as_str).unwrap_or(self.body);
        format!("HTTP {}: {}", self.status, opening(message, 300))
    }

    pub fn fault(&self) -> Fault {
        let (status, detail) = (self.status, self.detail());
        let words = format!("{} {}", self.body, self.host).to_lowercase();
        let says = |any: &[&str]| any.iter().any(|each| words.contains(each));
        let wait = self.retry_after.and_then(wait_for);
        match status {
            300..400 => Fault::Halting(phrase!(
                "The endpoint redirects (HTTP {status}), and no redirect is followed. Give its final address.",
                "端点返回了重定向（HTTP {status}），而 Stepmark 不跟随重定向。请填写其最终地址。"
            )),
            429 if says(PASSING_QUOTA) && !says(&["arrearage"]) => {
                Fault::Passing { wait, is_rate_limit: true, detail }
            }
            _ if status == 402 || says(OUT_OF_CREDIT) => Fault::Halting(phrase!(
                "The endpoint's credit or spending limit is used up. {detail}",
                "端点的余额或消费限额已用完。{detail}"
            )),
            400..500 if says(REFUSED) => Fault::Failed(CallFailure::Refused, detail),
            // Its message is left out, since it may repeat part of the key.
            401 | 403 => Fault::Halting(phrase!(
                "The endpoint does not accept the key (HTTP {status}).",
                "端点不接受此密钥（HTTP {status}）。"
            )),
            404 | 405 => Fault::Halting(phrase!(
                "The endpoint has no such address or model. {detail}",
                "端点没有此地址或模型。{detail}"
            )),
            429 => Fault::Passing { wait, is_rate_limit: true, detail },
            _ if status == 413 || says(TOO_LONG) => Fault::Failed(CallFailure::TooLong, detail),
            408 | 409 | 500.. => Fault::Passing { wait, is_rate_limit: false, detail },
            _ => Fault::Failed(CallFailure::Rejected, detail),
        }
    }
}
