//! OTLP over HTTP and gRPC: encodings, credentials, limits and pressure.

use std::io::Write;

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use futures_util::{FutureExt, StreamExt, future, stream};
use serde_json::{Value, json};
use stepmark_model::{Role, TokenScope, TrajectoryId};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;
use tokio::sync::oneshot;

use crate::site::{Reply, Site, get, post};

const GRPC: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

struct Sender {
    site: Site,
    token: String,
}

impl Sender {
    async fn new() -> Sender {
        let site = Site::new(TestDatabase::sqlite(), "http").await;
        Sender { token: site.bearer(Role::Lead, TokenScope::TracesOnly).await, site }
    }

    async fn send(&self, media_type: &str, encoding: &str, body: impl Into<Body>) -> Reply {
        let request = post("/v1/traces")
            .header(header::AUTHORIZATION, &self.token)
            .header(header::CONTENT_TYPE, media_type)
            .header(header::CONTENT_ENCODING, encoding);
        self.site.send_body(request, body.into()).await
    }

    async fn send_grpc(&self, body: Body) -> Reply {
        let request = post(GRPC)
            .header(header::AUTHORIZATION, &self.token)
            .header(header::CONTENT_TYPE, "application/grpc");
        self.site.send_body(request, body).await
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn good_spans_are_committed_and_bad_ones_are_a_partial_success() {
    let sender = Sender::new().await;
    let span = |id: &str| json!({"traceId": "ab".repeat(16), "spanId": id, "name": "work"});
    let body = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span("00000000000000a1"), span("")]}]}]});
    let reply =
        sender.send("application/json; charset=utf-8", "gzip", gzip(body.to_string().as_bytes())).await;
    assert_eq!((reply.status, reply.header("content-type")), (StatusCode::OK, "application/json"));
    assert_eq!(serde_json::from_str::<Value>(&reply.text).unwrap()["partialSuccess"]["rejectedSpans"], "1");
    assert_eq!(
        sender.site.service.record(&Actor::Operator, TrajectoryId(1)).await.unwrap().story.nodes.len(),
        1
    );
}

#[tokio::test]
async fn a_bad_request_is_refused_in_its_own_encoding_with_the_reason() {
    let sender = Sender::new().await;
    let (json, protobuf) = ("application/json", "application/x-protobuf");
    for (media_type, encoding, body, status, reason) in [
        (protobuf, "", b"\xff\xff".to_vec(), 400, "rotobuf"),
        (json, "gzip", b"{}".to_vec(), 400, "gzip"),
        (json, "br", b"{}".to_vec(), 400, "not supported"),
        (json, "gzip", gzip(&[b' '; 1 << 20]).repeat(65), 413, "64 MiB"),
        (json, "", vec![b' '; 65 << 20], 413, "64 MiB"),
        ("text/plain", "", b"{}".to_vec(), 415, protobuf),
    ] {
        let reply = sender.send(media_type, encoding, body).await;
        assert!(reply.status == status && reply.text.contains(reason), "{} {}", reply.status, reply.text);
        assert_eq!(reply.header("content-type"), if media_type == protobuf { protobuf } else { json });
    }
}

/// A body that stops after `start`, and word of when the server has taken that much.
fn stalled(start: Bytes) -> (Body, oneshot::Receiver<()>) {
    let (tell, taken) = oneshot::channel();
    let rest = stream::once(async {
        let _ = tell.send(());
        future::pending().await
    });
    (Body::from_stream(stream::iter([std::io::Result::Ok(start)]).chain(rest)), taken)
}

/// Past what one body may keep in memory.
fn large() -> Bytes {
    vec![b' '; 5 << 20].into()
}

#[tokio::test]
async fn stalled_senders_are_in_nobodys_way() {
    let sender = Sender::new().await;
    let (mut requests, mut taken) = (Vec::new(), Vec::new());
    for start in [Bytes::new(), Bytes::from("{"), large()] {
        for _ in 0..8 {
            let [(http, http_taken), (grpc, grpc_taken)] = [stalled(start.clone()), stalled(start.clone())];
            requests.push(sender.send("application/json", "", http).boxed_local());
            requests.push(sender.send_grpc(grpc).boxed_local());
            taken.extend([http_taken, grpc_taken]);
        }
    }
    let others = async {
        future::join_all(taken).await;
        let in_pieces = stream::iter([Bytes::from("{"), large(), Bytes::from("}")].map(std::io::Result::Ok));
        for body in [Body::from("{}"), Body::from_stream(in_pieces)] {
            assert_eq!(sender.send("application/json", "", body).await.status, StatusCode::OK);
        }
        assert_eq!(sender.send_grpc(vec![0; 5].into()).await.header("grpc-status"), "");
    };
    tokio::select! {
        (reply, ..) = future::select_all(requests) => panic!("a stalled sender got {}", reply.status),
        () = others => {}
    }
}

#[tokio::test]
async fn under_pressure_a_sender_is_told_when_to_come_back() {
    let (sender, start) = (Sender::new().await, large());
    let requests = (0..65).map(|_| Box::pin(sender.send("application/json", "", stalled(start.clone()).0)));
    let (first, _, others) = future::select_all(requests).await;
    assert_eq!((first.status, first.header("retry-after")), (StatusCode::SERVICE_UNAVAILABLE, "2"));
    assert!(first.text.contains("busy"), "{}", first.text);
    assert_eq!(sender.send("application/json", "", "{}").await.status, StatusCode::OK);
    drop(others);
    assert_eq!(
        sender.send("application/json", "", [&start, &b"{}"[..]].concat()).await.status,
        StatusCode::OK
    );
}

#[tokio::test]
async fn deflate_is_accepted() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(b"{}").unwrap();
    let reply = Sender::new().await.send("application/json", "deflate", encoder.finish().unwrap()).await;
    assert_eq!((reply.status, &*reply.text), (StatusCode::OK, "{}"));
}

#[tokio::test]
async fn a_token_may_be_spelt_as_exporters_do_and_a_password_opens_only_traces() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let bearer = site.bearer(Role::Lead, TokenScope::Everything).await;
    let basic = format!("Basic {}", BASE64_STANDARD.encode(bearer.replace("Bearer ", "pk:")));
    for (request, credentials, status) in [
        (post("/v1/traces"), &*bearer.replace(' ', "%20"), 200),
        (post("/api/public/otel/v1/traces"), &basic, 200),
        (post("/api/public/otel/v1/traces"), "Basic cGs6d3Jvbmc=", 401),
        (get("/api/v1/trajectories"), &basic, 401),
    ] {
        let request = request
            .header(header::AUTHORIZATION, credentials)
            .header(header::CONTENT_TYPE, "application/json");
        assert_eq!(site.send_body(request, "{}".into()).await.status, status, "{credentials}");
    }
}

#[tokio::test]
async fn grpc_refuses_with_its_own_codes() {
    let Sender { site, token } = Sender::new().await;
    let reviewer = site.bearer(Role::Reviewer, TokenScope::Everything).await;
    let framed = |is_packed: bool, message: &[u8]| {
        [&[u8::from(is_packed)], &(message.len() as u32).to_be_bytes()[..], message].concat()
    };
    for (credentials, body, code) in [
        // A success has its code in the trailers.
        (&*token, framed(true, &gzip(b"")), ""),
        ("Bearer wrong", framed(false, b""), "16"),
        (&reviewer, framed(false, b""), "7"),
        (&token, framed(false, b"\xff\xff"), "3"),
        (&token, framed(true, &gzip(&vec![0; 65 << 20])), "8"),
    ] {
        let request = post(GRPC)
            .header(header::AUTHORIZATION, credentials)
            .header(header::CONTENT_TYPE, "application/grpc")
            .header("grpc-encoding", "gzip");
        let reply = site.send_body(request, body.into()).await;
        assert_eq!(
            (reply.status, reply.header("grpc-status")),
            (StatusCode::OK, code),
            "{}",
            reply.header("grpc-message")
        );
    }
}
