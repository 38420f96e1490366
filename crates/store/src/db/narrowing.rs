//! Narrowing a store and its connections to a reach, and widening them again.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::connect::Store;
use super::reach::Reach;
use super::sql::{Conn, Tx};

impl Store {
    /// The same database, as far as it is within `reach`. With none, all of it.
    pub fn within(&self, reach: Option<Reach>) -> Store {
        Store { reach: reach.map(Arc::new), ..self.clone() }
    }

    pub fn reach(&self) -> Option<&Reach> {
        self.reach.as_deref()
    }
}

/// A connection that reads everything, for as long as this lasts.
pub struct Widened<'a> {
    conn: &'a mut Conn,
    reach: Option<Arc<Reach>>,
}

impl Conn {
    pub(crate) fn within_reach<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        let writes = ["INSERT", "UPDATE", "DELETE"].iter().any(|verb| sql.starts_with(verb));
        match &self.reach {
            Some(reach) if !writes => reach.narrow(sql, self.is_postgres()).into(),
            _ => sql.into(),
        }
    }

    pub(crate) fn reach(&self) -> Option<&Reach> {
        self.reach.as_deref()
    }

    /// For a rule that holds whoever asks. What it reads is not for showing.
    pub fn widened(&mut self) -> Widened<'_> {
        Widened { reach: self.reach.take(), conn: self }
    }
}

impl Tx {
    /// For an act that has been allowed, and bears on all runs alike. What it reads from now on is not for showing.
    pub fn widen(&mut self) {
        self.conn.reach = None;
    }
}

impl Deref for Widened<'_> {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        self.conn
    }
}

impl DerefMut for Widened<'_> {
    fn deref_mut(&mut self) -> &mut Conn {
        self.conn
    }
}

impl Drop for Widened<'_> {
    fn drop(&mut self) {
        self.conn.reach = self.reach.take();
    }
}
