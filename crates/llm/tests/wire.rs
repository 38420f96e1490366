//! Both protocols, and what each vendor's server is documented to do, against a scripted endpoint.

use std::time::Duration;

use serde_json::{Value, json};
use stepmark_llm::testing::{Request, Response, ScriptedEndpoint};
use stepmark_llm::{Attempt, Client, Fault, Spent, check_settings, key_of};
use stepmark_model::Protocol::{Anthropic, OpenAi};
use stepmark_model::{CallFailure, EndpointSettings, Prompt, Protocol, Tokens};

const KEY: &str = "sk-scripted-0123456789";

fn prompt() -> Prompt {
    let [system, material, question] =
        ["Grade.", "The record.", "Did it pass? Reply in JSON."].map(String::from);
    Prompt { system, material, question, schema: json!({"type": "object"}) }
}

fn client(settings: EndpointSettings) -> Client {
    Client::new(settings, Some(KEY.to_owned())).unwrap()
}

async fn call(protocol: Protocol, script: impl Fn(&Request) -> Response + Send + 'static) -> Attempt {
    let endpoint = ScriptedEndpoint::start(script).await;
    client(endpoint.settings(protocol)).call(&prompt()).await
}

fn kind(attempt: &Attempt) -> String {
    match &attempt.reply {
        Ok(text) => format!("ok {text}"),
        Err(Fault::Failed(failure, _)) => format!("{failure:?}"),
        Err(Fault::Passing { is_rate_limit: true, .. }) => "limit".to_owned(),
        Err(Fault::Passing { .. }) => "retry".to_owned(),
        Err(Fault::Halting(why)) if why.en.contains("credit or") => "credit".to_owned(),
        Err(Fault::Halting(_)) => "halt".to_owned(),
    }
}

fn error(code: impl Into<Value>, message: &str) -> Value {
    json!({"error": {"code": code.into(), "message": message}})
}

#[tokio::test]
async fn each_protocol_sends_its_schema_key_and_cap_and_no_temperature() {
    let endpoint = ScriptedEndpoint::start(|request| request.reply("{}")).await;
    let azure = EndpointSettings {
        url: format!("{}/chat/completions?api-version=1", endpoint.url),
        key_header: "api-key".to_owned(),
        extra_body: r#"{"seed": 7}"#.to_owned(),
        ..endpoint.settings(OpenAi)
    };
    let effort = r#"{"output_config": {"effort": "low"}}"#.to_owned();
    for settings in [
        endpoint.settings(OpenAi),
        azure,
        EndpointSettings { extra_body: effort, ..endpoint.settings(Anthropic) },
    ] {
        assert_eq!(client(settings).call(&prompt()).await.reply, Ok("{}".to_owned()));
    }
    let [plain, azure, anthropic] = &endpoint.requests()[..] else { panic!() };
    assert_eq!(plain.uri, "/v1/chat/completions");
    assert_eq!(plain.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(plain.body["response_format"]["json_schema"]["schema"], prompt().schema);
    assert_eq!((&azure.uri[..], &azure.body["seed"]), ("/v1/chat/completions?api-version=1", &json!(7)));
    assert!(azure.headers["api-key"] == KEY && !azure.headers.contains_key("authorization"));
    assert!(anthropic.uri == "/v1/messages" && anthropic.headers["x-api-key"] == KEY);
    assert_eq!(
        anthropic.body["output_config"],
        json!({"format": {"type": "json_schema", "schema": prompt().schema}, "effort": "low"})
    );
    for request in [plain, anthropic] {
        assert_eq!((&request.body["max_tokens"], request.body.get("temperature")), (&json!(8192), None));
    }
}

#[tokio::test]
async fn each_vendors_errors_are_sorted() {
    let anthropic =
        |kind: &str, message: &str| json!({"type": "error", "error": {"type": kind, "message": message}});
    let llama = json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": "too big"}});
    #[rustfmt::skip]
    let rows = [
        ("OpenAI", 400, error("context_length_exceeded", "Your input exceeds it"), "TooLong"),
        ("OpenAI", 429, error("insufficient_quota", "You exceeded your current quota"), "credit"),
        ("OpenAI", 429, error("rate_limit_exceeded", "Rate limit reached"), "limit"),
        ("OpenAI", 401, error("invalid_api_key", "Incorrect API key provided: sk-scr***789"), "halt"),
        ("OpenAI", 404, error("model_not_found", "No such model"), "halt"),
        ("Azure", 400, error("content_filter", "The response was filtered"), "Refused"),
        ("Anthropic", 400, anthropic("invalid_request_error", "prompt is too long: 210000 tokens"), "TooLong"),
        ("Anthropic", 413, anthropic("request_too_large", "Request exceeds the maximum size"), "TooLong"),
        ("Anthropic", 400, anthropic("invalid_request_error", "Your credit balance is too low"), "credit"),
        ("Anthropic", 429, anthropic("enforced_spend_limit_reached", "Limit reached"), "credit"),
        ("Anthropic", 529, anthropic("overloaded_error", "Overloaded"), "retry"),
        ("DeepSeek", 400, error("invalid_request_error", "This model's maximum context length is 65536"), "TooLong"),
        ("DeepSeek", 402, error("invalid_request_error", "Pay up"), "credit"),
        ("Qwen", 400, error("invalid_parameter_error", "Range of input length should be [1, 30720]"), "TooLong"),
        ("Qwen", 400, error("Arrearage", "Access denied"), "credit"),
        ("Qwen", 429, error("insufficient_quota", "See https://help.aliyun.com/zh/model-studio/error-code"), "limit"),
        ("llama.cpp", 400, llama, "TooLong"),
        ("OpenRouter", 400, error(400, "This endpoint's maximum context length is 8192 tokens"), "TooLong"),
        ("OpenRouter", 402, error(402, "Add more"), "credit"),
        ("OpenRouter", 200, error(402, "Add more"), "credit"),
        ("OpenRouter", 200, error(502, "Provider returned error"), "retry"),
        ("any", 408, json!("slow"), "retry"),
        ("any", 409, json!("clash"), "retry"),
        ("any", 503, json!("down"), "retry"),
        ("any", 400, json!("what?"), "Rejected"),
        ("any", 200, json!("<html>"), "Unparsable"),
    ];
    for (vendor, status, body, expected) in rows {
        let protocol = if vendor == "Anthropic" { Anthropic } else { OpenAi };
        let label = format!("{vendor} {status} {body}");
        let attempt = call(protocol, move |_| Response::new(status, body.clone())).await;
        assert_eq!(kind(&attempt), expected, "{label}");
        assert!(!format!("{:?}", attempt.reply).contains("sk-scr"), "{label}");
    }
}

#[tokio::test]
async fn it_asks_for_less_as_the_endpoint_refuses_and_remembers() {
    for (taken, calls) in [(json!("json_object"), 4), (Value::Null, 5)] {
        let endpoint = ScriptedEndpoint::start(move |request| {
            if request.body.get("max_tokens").is_some() {
                Response::new(400, error("unsupported_parameter", "Use 'max_completion_tokens' instead."))
            } else if request.body["response_format"]["type"] != taken {
                Response::new(400, error("invalid", "This response_format type is unavailable now"))
            } else {
                request.reply("{}")
            }
        })
        .await;
        let client = client(endpoint.settings(OpenAi));
        for _ in 0..2 {
            assert_eq!(kind(&client.call(&prompt()).await), "ok {}");
        }
        assert_eq!(endpoint.requests().len(), calls);
        assert_eq!(endpoint.requests()[calls - 1].body["max_completion_tokens"], 8192);
    }
    let older = |request: &Request| match request.body.get("output_config") {
        Some(_) => Response::new(400, error("invalid", "output_config: Extra inputs are not permitted")),
        None => request.reply("{}"),
    };
    assert_eq!(kind(&call(Anthropic, older).await), "ok {}");
}

#[tokio::test]
async fn only_a_reply_that_ended_by_itself_is_read_and_never_its_thinking() {
    let openai =
        |message: Value, reason: &str| json!({"choices": [{"message": message, "finish_reason": reason}]});
    let anthropic = |content: Value, reason: &str| json!({"content": content, "stop_reason": reason});
    let thought = json!({"type": "thinking", "thinking": "{1}"});
    for (protocol, body, expected) in [
        (OpenAi, openai(json!({"content": "{}"}), "length"), "CutOff"),
        (OpenAi, openai(json!({"content": null, "refusal": "No."}), "stop"), "Refused"),
        (OpenAi, openai(json!({"content": "{}"}), "content_filter"), "Refused"),
        (OpenAi, openai(json!({"content": "", "reasoning_content": "{1}"}), "stop"), "ok "),
        (OpenAi, openai(json!({"content": "{}", "reasoning": "{1}"}), "stop"), "ok {}"),
        (OpenAi, openai(json!({"content": "<think>{1}</think>\n{}"}), "stop"), "ok {}"),
        (OpenAi, openai(json!({"content": "<think>{1}"}), "stop"), "ok "),
        (OpenAi, openai(json!({"content": "{\"a\": \"</think>\"}"}), "stop"), "ok {\"a\": \"</think>\"}"),
        (Anthropic, anthropic(json!([thought, {"type": "text", "text": "{}"}]), "end_turn"), "ok {}"),
        (Anthropic, anthropic(json!([{"type": "text", "text": "{}"}]), "max_tokens"), "CutOff"),
        (Anthropic, anthropic(json!([]), "refusal"), "Refused"),
    ] {
        let label = body.to_string();
        let attempt = call(protocol, move |_| Response::new(200, body.clone())).await;
        assert_eq!((kind(&attempt).as_str(), attempt.spent), (expected, Spent::Unknown), "{label}");
    }
}

#[tokio::test]
async fn cached_tokens_count_once_in_either_protocol() {
    let usages = [
        (
            OpenAi,
            json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}),
        ),
        (
            Anthropic,
            json!({"input_tokens": 10, "output_tokens": 7, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}),
        ),
    ];
    for (protocol, usage) in usages {
        let script = move |request: &Request| {
            let mut response = request.reply("{}");
            response.body["usage"] = usage.clone();
            response
        };
        let expected = Tokens { input: 100, cached: 60, output: 7, unconfirmed: 0 };
        assert_eq!(call(protocol, script).await.spent, Spent::Known(expected));
    }
}

#[tokio::test]
async fn a_prompt_that_was_silently_cut_fails_and_is_paid_for() {
    let endpoint = ScriptedEndpoint::start(|request| {
        let mut response = request.reply("{}");
        response.body["usage"]["prompt_tokens"] = request.tokens().min(2048).into();
        response
    })
    .await;
    for (text, repeats, expected) in
        [("some words ", 600, "ok {}"), ("some words ", 3000, "TooLong"), ("退款", 9000, "TooLong")]
    {
        let long = Prompt { material: text.repeat(repeats), ..prompt() };
        let attempt = client(endpoint.settings(OpenAi)).call(&long).await;
        assert_eq!(kind(&attempt), expected);
        assert!(matches!(attempt.spent, Spent::Known(_)));
    }
}

#[tokio::test]
async fn retry_after_is_read_in_seconds_and_as_a_date() {
    let in_a_minute = (chrono::Utc::now() + Duration::from_secs(60)).to_rfc2822().replace("+0000", "GMT");
    for (header, seconds) in [("7".to_owned(), 7..8), (in_a_minute, 30..61)] {
        let script = move |_: &Request| Response::new(429, json!({})).with_header("retry-after", &header);
        let Err(Fault::Passing { wait: Some(wait), .. }) = call(OpenAi, script).await.reply else { panic!() };
        assert!(seconds.contains(&wait.as_secs()));
    }
}

#[tokio::test]
async fn no_redirect_is_followed_and_no_message_repeats_the_key() {
    let elsewhere = ScriptedEndpoint::start(|request| request.reply("{}")).await;
    let location = format!("{}/chat/completions", elsewhere.url);
    let attempt =
        call(OpenAi, move |_| Response::new(307, json!({})).with_header("location", &location)).await;
    assert_eq!((kind(&attempt).as_str(), elsewhere.requests().len()), ("halt", 0));

    let echoed = call(OpenAi, |_| Response::new(400, error("bad", &format!("You sent {KEY}")))).await;
    assert_eq!(
        echoed.reply,
        Err(Fault::Failed(CallFailure::Rejected, "HTTP 400: You sent [key]".to_owned()))
    );
}

#[test]
fn settings_that_would_store_a_key_or_read_another_variable_are_refused() {
    let good =
        EndpointSettings { url: "http://10.0.0.5:8000/v1".into(), model: "m".into(), ..Default::default() };
    assert_eq!(check_settings(&good), Ok(()));
    for (field, bad) in [
        ("url", EndpointSettings { url: "localhost:8000".into(), ..good.clone() }),
        ("url", EndpointSettings { url: format!("https://me:{KEY}@models.test/v1"), ..good.clone() }),
        ("url", EndpointSettings { url: format!("https://models.test/v1?api-key={KEY}"), ..good.clone() }),
        ("key_env", EndpointSettings { key_env: "STEPMARK_DB".into(), ..good.clone() }),
        ("key_env", EndpointSettings { key_env: KEY.into(), ..good.clone() }),
        ("key_header", EndpointSettings { key_header: KEY.into(), ..good.clone() }),
        ("extra_body", EndpointSettings { extra_body: json!({"api_key": KEY}).to_string(), ..good.clone() }),
        ("extra_body", EndpointSettings { extra_body: r#"{"max_tokens": 1}"#.into(), ..good.clone() }),
        ("output_tokens", EndpointSettings { output_tokens: Some(30_000), ..good.clone() }),
    ] {
        let error = check_settings(&bad).unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field));
        assert!(!error.to_string().contains(KEY));
    }
    assert_eq!(key_of(&EndpointSettings { key_env: "PATH".into(), ..good }), Ok(None));
}
