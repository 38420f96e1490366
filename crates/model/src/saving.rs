//! What one save does to a review's drafts. The order in which saves arrive never decides between two answers.

use serde::{Deserialize, Serialize};

use crate::{Answer, Question, ReviewKey, UserId};

/// The page that sent a save, and the save's place among that page's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub page: String,
    pub sequence: i64,
}

/// One change to a review, sent by its page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Save {
    /// Chosen by the sender, so that a retry changes nothing.
    pub id: String,
    /// Whose answers these are. A save that waited in a browser must not land under another account.
    pub reviewer: UserId,
    pub review: ReviewKey,
    /// The version of the review that the page showed.
    #[serde(default)]
    pub seen: i64,
    /// The fingerprint of the questions that it showed.
    #[serde(default)]
    pub wording: Option<String>,
    #[serde(default)]
    pub sender: Sender,
    pub answers: Vec<Answer>,
    pub submit: bool,
    /// Without hindsight, the decision point whose answers are now final, so that the record may open further.
    #[serde(default)]
    pub confirm: Option<String>,
    /// The reviewer's active time on this review so far, in all.
    #[serde(default)]
    pub active_ms: i64,
}

/// An answer as it stands on the reviewer's screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub answer: Answer,
    /// The version of the review that its last save made.
    pub version: i64,
    /// Its page is empty if no one page can claim it.
    pub sender: Sender,
}

/// What a page needs in order to settle a conflict over its answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerConflict {
    /// As in [`Save`], for the review as it now stands.
    pub seen: i64,
    pub wording: String,
    pub questions: Vec<Question>,
    /// Those among them whose answer the rubric no longer allows.
    pub unfit: Vec<Question>,
}

/// A review's version. It is 0 until an answer is saved.
pub fn version_of(drafts: &[Draft]) -> i64 {
    drafts.iter().map(|draft| draft.version).max().unwrap_or(0)
}

impl Save {
    fn wrote(&self, draft: &Draft) -> bool {
        !self.sender.page.is_empty() && draft.sender.page == self.sender.page
    }

    fn is_overtaken_by(&self, draft: &Draft) -> bool {
        self.wrote(draft) && draft.sender.sequence > self.sender.sequence
    }

    fn has_seen(&self, draft: &Draft) -> bool {
        self.wrote(draft) || draft.version <= self.seen
    }

    fn clashes_with(&self, draft: &Draft) -> bool {
        let question = &draft.answer.question;
        if self.submit || self.confirm.is_some() {
            // A submission speaks for the whole review, blanks too.
            let differs = question.answer_or_blank(&self.answers) != draft.answer;
            return self.is_overtaken_by(draft) || !self.has_seen(draft) && differs;
        }
        !self.has_seen(draft) && question.answer_in(&self.answers).is_some_and(|own| *own != draft.answer)
    }

    /// The drafts to write, or the questions on which this would replace an answer that its page never showed.
    pub fn drafts_to_write(&self, stored: &[Draft]) -> Result<Vec<Draft>, Vec<Question>> {
        let clashing = stored.iter().filter(|draft| self.clashes_with(draft));
        let questions: Vec<Question> = clashing.map(|draft| draft.answer.question.clone()).collect();
        if !questions.is_empty() {
            return Err(questions);
        }
        let (version, mut drafts) = (version_of(stored) + 1, Vec::new());
        for answer in &self.answers {
            let sender = match stored.iter().find(|draft| draft.answer.question == answer.question) {
                Some(draft) if self.is_overtaken_by(draft) => continue,
                // Two pages came to one answer apart, so neither may change it without looking again.
                Some(draft) if !self.has_seen(draft) => Sender::default(),
                _ => self.sender.clone(),
            };
            drafts.push(Draft { answer: answer.clone(), version, sender });
        }
        Ok(drafts)
    }
}
