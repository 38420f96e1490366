//! The rules of rubrics and answers.

mod answers;
mod edits;
mod rubrics;
mod saves;
mod wording;
