//! The rules of rubrics and answers.

mod answers;
mod edits;
mod review_changes;
mod rubrics;
mod saves;
mod wording;
