//! What a reader asks of a story: what the agent knew, where a value came from, what was expected,
//! and how code and edits are to be coloured.

pub mod arguments;
pub mod colours;
pub mod context;
pub mod edits;
pub mod expected;
pub mod origin;
#[cfg(test)]
mod tests;
pub mod timeline;
