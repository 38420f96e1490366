//! An endpoint on loopback that answers as a test scripts it, in either protocol.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::AppendHeaders;
use serde_json::{Value, json};
use stepmark_model::{EndpointSettings, Protocol};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

#[derive(Clone)]
pub struct Request {
    /// How many came before it.
    pub number: usize,
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
    pub delay: Duration,
}

impl Response {
    pub fn new(status: u16, body: Value) -> Response {
        Response { status, headers: Vec::new(), body, delay: Duration::ZERO }
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Response {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn after(self, delay: Duration) -> Response {
        Response { delay, ..self }
    }
}

impl Request {
    /// The user's message.
    pub fn text(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }

    /// What the endpoint reports for it.
    pub fn tokens(&self) -> usize {
        self.body.to_string().len() / 4
    }

    /// A reply that ends by itself, and takes 50 tokens.
    pub fn reply(&self, text: impl ToString) -> Response {
        let (text, input) = (text.to_string(), self.tokens());
        let body = if self.uri.ends_with("/messages") {
            json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                   "usage": {"input_tokens": input, "output_tokens": 50}})
        } else {
            json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                   "usage": {"prompt_tokens": input, "completion_tokens": 50}})
        };
        Response::new(200, body)
    }
}

type Script = Box<dyn Fn(&Request) -> Response + Send>;

struct Shared {
    script: Mutex<Script>,
    requests: Mutex<Vec<Request>>,
    open: AtomicUsize,
    most_open: AtomicUsize,
}

pub struct ScriptedEndpoint {
    pub url: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl ScriptedEndpoint {
    pub async fn start(script: impl Fn(&Request) -> Response + Send + 'static) -> ScriptedEndpoint {
        let shared = Arc::new(Shared {
            script: Mutex::new(Box::new(script)),
            requests: Mutex::default(),
            open: AtomicUsize::new(0),
            most_open: AtomicUsize::new(0),
        });
        let state = shared.clone();
        let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let response = {
                let mut requests = state.requests.lock().unwrap();
                let (number, body) = (requests.len(), serde_json::from_str(&body).unwrap());
                requests.push(Request { number, uri: uri.to_string(), headers, body });
                state.script.lock().unwrap()(&requests[number])
            };
            state.most_open.fetch_max(state.open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            tokio::time::sleep(response.delay).await;
            state.open.fetch_sub(1, Ordering::SeqCst);
            let status = StatusCode::from_u16(response.status).unwrap();
            (status, AppendHeaders(response.headers), response.body.to_string())
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let server =
            tokio::spawn(async { axum::serve(listener, Router::new().fallback(answer)).await.unwrap() });
        ScriptedEndpoint { url, shared, server }
    }

    pub fn script(&self, script: impl Fn(&Request) -> Response + Send + 'static) {
        *self.shared.script.lock().unwrap() = Box::new(script);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    pub fn most_at_once(&self) -> usize {
        self.shared.most_open.load(Ordering::SeqCst)
    }

    pub fn settings(&self, protocol: Protocol) -> EndpointSettings {
        let (name, model) = ("scripted".to_owned(), "scripted-1".to_owned());
        EndpointSettings { name, model, protocol, url: self.url.clone(), ..EndpointSettings::default() }
    }
}

impl Drop for ScriptedEndpoint {
    fn drop(&mut self) {
        self.server.abort();
    }
}
