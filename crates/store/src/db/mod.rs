//! Connecting, the SQL helpers, migrating, backup and the codec. It knows no feature.

mod backup;
mod codec;
mod connect;
mod copy;
mod migrate;
mod open;
mod settings;
mod sql;
mod tables;
#[cfg(feature = "testing")]
pub mod testing;

pub(crate) use self::codec::{CODEC, corrupt, split_keys};
pub use self::codec::{Key, Piece, Segment, fingerprint};

pub use connect::{Access, Lock, Store};
pub use sql::Conn;
pub(crate) use sql::{FromRow, Param, Row, bind, bind_list, from_row, params, to_json};
