//! How long a client has kept the server waiting: for headers, for a body, or to read a reply.
//! hyper's own timeout covers only the headers of HTTP/1.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::body::{Body, Frame, SizeHint};

#[derive(Clone)]
pub struct Waiting(Arc<Mutex<State>>);

struct State {
    /// How many of the connection's requests wait for the server, and not for the client.
    at_work: isize,
    since: Instant,
}

impl Waiting {
    pub fn begin() -> Waiting {
        Waiting(Arc::new(Mutex::new(State { at_work: 0, since: Instant::now() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_again(&self) {
        self.shift(0);
    }

    fn shift(&self, work: isize) {
        let mut state = self.state();
        *state = State { at_work: state.at_work + work, since: Instant::now() };
    }

    pub fn so_far(&self) -> Duration {
        let state = self.state();
        if state.at_work > 0 { Duration::ZERO } else { state.since.elapsed() }
    }

    /// Gives `talk` up once the client has kept it waiting this long.
    pub async fn at_most(self, patience: Duration, talk: impl Future<Output = ()>) {
        let out_of_patience = async {
            while let Some(rest) = patience.checked_sub(self.so_far()) {
                tokio::time::sleep(rest).await;
            }
        };
        tokio::select! {
            biased;
            () = talk => {}
            () = out_of_patience => {}
        }
    }

    fn turn(&self, work: isize) -> Turn {
        self.shift(work);
        Turn { waiting: self.clone(), work }
    }

    pub fn servers_turn(&self) -> Turn {
        self.turn(1)
    }

    /// While a handler waits for more of it, the turn is the client's again.
    pub fn request_body<B>(&self, body: B) -> Watched<B> {
        Watched { body, waiting: self.clone(), work_while_pending: -1, turn: None }
    }

    /// While its next piece is being made, the turn is the server's again.
    pub fn response_body<B>(&self, body: B) -> Watched<B> {
        Watched { body, waiting: self.clone(), work_while_pending: 1, turn: None }
    }
}

/// Lasts until it is dropped.
pub struct Turn {
    waiting: Waiting,
    work: isize,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.waiting.shift(-self.work);
    }
}

pub struct Watched<B> {
    body: B,
    waiting: Waiting,
    work_while_pending: isize,
    turn: Option<Turn>,
}

impl<B: Body + Unpin> Body for Watched<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let polled = Pin::new(&mut self.body).poll_frame(context);
        if polled.is_ready() {
            self.turn = None;
        } else if self.turn.is_none() {
            self.turn = Some(self.waiting.turn(self.work_while_pending));
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
