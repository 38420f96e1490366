//! The rules of rubrics and answers.

mod answers;
mod rubrics;
