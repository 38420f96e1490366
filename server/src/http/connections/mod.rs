//! Accepting connections, and closing those whose clients keep the server waiting.

mod waiting;

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio_util::io::InspectWriter;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use self::waiting::Waiting;

const MOST_CONNECTIONS: u64 = 2048;
/// A connection may spool an upload, and the database and models' endpoints need files too.
const FILES_PER_CONNECTION: u64 = 3;
/// The most that an HTTP/1 connection buffers, which bounds its headers.
const BUFFER: usize = 128 << 10;
/// How long a client has to make its move before it can lose its place to another.
const MOMENT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// How long a client may keep the server waiting.
    pub patience: Duration,
}

impl Limits {
    /// Raises the limit on open files if it must and can, and keeps within it.
    pub fn for_this_process() -> std::io::Result<Limits> {
        let files = rlimit::increase_nofile_limit(MOST_CONNECTIONS * FILES_PER_CONNECTION)?;
        Ok(Limits {
            connections: (files / FILES_PER_CONNECTION).min(MOST_CONNECTIONS) as usize,
            // Proxies keep an idle connection for a minute, and must not find it closed as they use it.
            patience: Duration::from_secs(75),
        })
    }
}

#[derive(Default)]
struct Open {
    tasks: JoinSet<()>,
    clients: HashMap<Id, (Waiting, AbortHandle)>,
}

impl Open {
    /// When every place is taken, the client that has kept the server waiting longest loses its own.
    async fn make_room(&mut self, places: usize) {
        loop {
            while let Some(ended) = self.tasks.try_join_next_with_id() {
                self.clients.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            if self.clients.len() < places {
                return;
            }
            let waits = self.clients.iter().map(|(id, (waiting, _))| (waiting.so_far(), *id));
            let slowest = waits.max_by_key(|(waited, _)| *waited).filter(|(waited, _)| *waited >= MOMENT);
            match slowest.and_then(|(_, id)| self.clients.remove(&id)) {
                Some((_, task)) => task.abort(),
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }
}

/// Serves until `stop`, and then until the requests under way have finished.
pub async fn serve(mut listener: TcpListener, app: Router, limits: Limits, stop: impl Future<Output = ()>) {
    let (mut open, stopping) = (Open::default(), CancellationToken::new());
    let accepting = async {
        loop {
            let (stream, peer) = Listener::accept(&mut listener).await;
            open.make_room(limits.connections).await;
            let waiting = Waiting::begin();
            let talk = converse(stream, peer, app.clone(), waiting.clone(), stopping.clone());
            let task = open.tasks.spawn(waiting.clone().at_most(limits.patience, talk));
            open.clients.insert(task.id(), (waiting, task));
        }
    };
    tokio::select! {
        () = stop => {}
        _ = accepting => {}
    }
    drop(listener);
    stopping.cancel();
    while open.tasks.join_next().await.is_some() {}
}

async fn converse(
    stream: TcpStream,
    peer: SocketAddr,
    app: Router,
    waiting: Waiting,
    stopping: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    // A slow download is not a stalled one.
    let reading = waiting.clone();
    let stream = InspectWriter::new(stream, move |_| reading.begin_again());
    let answer = hyper::service::service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        let (app, waiting) = (app.clone(), waiting.clone());
        async move {
            let _turn = waiting.servers_turn();
            let response = app.oneshot(request.map(|body| waiting.request_body(body))).await?;
            Ok::<_, Infallible>(response.map(|body| waiting.response_body(body)))
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(BUFFER);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), answer));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        // A connection fails when its client goes away, which is nothing to report.
        let _ = connection.await;
    }
}
