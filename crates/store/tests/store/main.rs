//! What the service's tests cannot reach.

mod codec;
mod database;
