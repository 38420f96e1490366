//! Judges: what a model is shown and asked, what its reply must be, and how it compares with people.

mod brief;
mod check;
mod compared;
mod fence;
mod notes;
mod reading;
mod reply;
mod standing;
#[cfg(test)]
mod tests;
mod transcript;

pub use self::brief::{Brief, YES, question_criterion, themes_criterion};
pub use self::check::{Check, Pairing, check};
pub use self::compared::{Basis, Compared, Said, Split, class_of};
pub use self::notes::{draft_prompt, read_proposal, themes_prompt};
pub use self::reading::{PartNotes, Reading};
pub use self::reply::{Invalid, Reply};
pub use self::standing::{MARGIN, Standing};
pub use self::transcript::Transcript;
