//! Clients that keep the server waiting, over real sockets.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::routing::{get, post};
use futures_util::{future, stream};
use stepmark::http::connections::{Limits, serve};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

/// Each stops short of a whole request: of any byte, of the headers, of the body, of a second request, and of
/// HTTP/2's preface and headers.
const STALLS: [&[u8]; 6] = [
    b"",
    b"GET / HTTP/1.1\r\nHost: a",
    b"POST /echo HTTP/1.1\r\nContent-Length: 2\r\n\r\na",
    b"GET / HTTP/1.1\r\n\r\nGET / HT",
    b"PRI * HTTP/2",
    b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0\0\0\x01\x01\0\0\0\0\x01\x82",
];

struct Server {
    address: SocketAddr,
    /// Closing it lets the slow routes finish.
    hold: Arc<Semaphore>,
}

impl Server {
    async fn start(limits: Limits) -> Server {
        let hold = Arc::new(Semaphore::new(0));
        let held = hold.clone();
        let slowly = move || {
            let held = held.clone();
            async move { held.acquire().await.map(drop).or(Ok::<_, String>(())).map(|()| "done") }
        };
        let streamed = slowly.clone();
        let app = Router::new()
            .route("/", get("done"))
            .route("/echo", post(async |body: Bytes| body))
            .route("/slow", get(slowly))
            .route("/streamed", get(move || future::ready(Body::from_stream(stream::once(streamed())))));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, app, limits, future::pending()));
        Server { address, hold }
    }

    async fn send(&self, bytes: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        stream.write_all(bytes).await.unwrap();
        stream
    }

    async fn get(&self, path: &str) -> TcpStream {
        self.send(format!("GET {path} HTTP/1.1\r\nConnection: close\r\n\r\n").as_bytes()).await
    }
}

async fn until_closed(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    // A reset closes it too.
    let _ =
        tokio::time::timeout(Duration::from_secs(60), stream.read_to_end(&mut bytes)).await.expect("a close");
    String::from_utf8_lossy(&bytes).into_owned()
}

#[tokio::test]
async fn a_stalled_client_is_dropped_and_one_that_waits_for_the_server_is_not() {
    let server = Server::start(Limits { connections: 100, patience: Duration::from_secs(1) }).await;
    let patient = [server.get("/slow").await, server.get("/streamed").await];
    for stream in future::join_all(STALLS.map(|stall| server.send(stall))).await {
        until_closed(stream).await;
    }
    server.hold.close();
    for stream in patient {
        assert!(until_closed(stream).await.contains("done"));
    }
}

#[tokio::test]
async fn when_every_place_is_taken_a_stalled_client_gives_way() {
    let check = async |stall| {
        let server = Server::start(Limits { connections: 2, patience: Duration::from_secs(3600) }).await;
        let (patient, stalled) = (server.get("/slow").await, server.send(stall).await);
        assert!(until_closed(server.get("/").await).await.contains("done"));
        until_closed(stalled).await;
        server.hold.close();
        assert!(until_closed(patient).await.contains("done"));
    };
    future::join_all(STALLS.map(check)).await;
}
