//! Connecting, the SQL helpers, migrating, backup and the codec. It knows no feature.

mod backup;
mod codec;
mod connect;
mod copy;
mod errors;
mod ids;
mod migrate;
mod narrowing;
mod open;
mod postgres;
mod reach;
mod row;
mod scratch;
mod settings;
mod sql;
mod tables;
#[cfg(feature = "testing")]
pub mod testing;

pub(crate) use self::codec::{CODEC, corrupt, split_keys};
pub use self::codec::{Key, Piece, Segment, fingerprint};

pub use connect::{Access, Lock, Store};
pub use narrowing::Widened;
pub use reach::Reach;
pub(crate) use reach::is_handed_to;
pub(crate) use row::{FromRow, Row, from_row};
pub use sql::{Conn, Tx};
pub(crate) use sql::{Param, bind, bind_list, params, to_json};
