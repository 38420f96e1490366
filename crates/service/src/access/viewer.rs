//! Who is reading. Only this module can make a [`Viewer`], and the store's reads take one.

use stepmark_model::{Result, Role};
use stepmark_store::{Sight, Viewing};

use super::Actor;

#[derive(Clone, Copy)]
pub(crate) struct Viewer(Sight);

impl Viewer {
    /// Stepmark's own, for background work and for rules that hold whoever asks. What it reads is not for showing.
    pub(crate) const SYSTEM: Viewer = Viewer(Sight::Unrestricted);

    pub(crate) fn is_person(self) -> bool {
        matches!(self.0, Sight::Person(_))
    }
}

impl Viewing for Viewer {
    fn sight(self) -> Sight {
        self.0
    }
}

impl Actor {
    /// Fails for those who may read nothing.
    pub(crate) fn viewer(&self) -> Result<Viewer> {
        self.require(Role::Guest)?;
        match self {
            Actor::Operator => Ok(Viewer(Sight::Unrestricted)),
            _ => Ok(Viewer(Sight::Person(self.person()?.id))),
        }
    }
}
