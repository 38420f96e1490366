//! Answers that the server does not have yet. Every page sends them, so that none is lost.

mod calls;
pub mod notice;
pub mod outbox;
