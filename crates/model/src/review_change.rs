//! What a save makes of a review, once its drafts are written.

use crate::{Answer, Question, Rubric, Save, UserTurns};

/// A review as it stands.
pub struct ReviewSoFar<'a> {
    pub rubric: &'a Rubric,
    /// The span ids of the steps that it asks about, in order.
    pub decision_points: &'a [String],
    pub user_turns: &'a UserTurns,
    pub answers: &'a [Answer],
    /// The point that the reviewer must confirm next, if they are reviewing without hindsight.
    pub point_to_confirm: Option<&'a String>,
    /// Its latest revision, if it has been submitted.
    pub submitted: Option<&'a [Answer]>,
}

#[derive(Debug, PartialEq)]
pub enum ReviewChange {
    /// Nothing more was asked for.
    StaysDraft,
    /// It cannot be confirmed or submitted until these are answered.
    Incomplete(Vec<Question>),
    /// These become the first answers to the decision point, and the record opens up to the next.
    ConfirmPoint(Vec<Answer>),
    /// These become its next revision.
    Submit(Vec<Answer>),
    /// It is handed in as it was, as one that was sent back may be.
    SubmitUnchanged,
}

impl ReviewSoFar<'_> {
    fn labels(&self) -> Vec<Answer> {
        self.rubric.submission(self.decision_points, self.user_turns, self.answers)
    }

    /// Whether submitting it now would add nothing.
    pub fn is_as_submitted(&self) -> bool {
        self.submitted == Some(&self.labels())
    }

    pub fn change_for(&self, save: &Save) -> ReviewChange {
        let mut missing = self.rubric.missing(self.decision_points, self.user_turns, self.answers);
        // Confirming a point that is already behind the reviewer changes nothing.
        if let Some(span) = &save.confirm
            && self.point_to_confirm == Some(span)
        {
            missing.retain(|question| question.span == *span);
            if !missing.is_empty() {
                return ReviewChange::Incomplete(missing);
            }
            let mut labels = self.labels();
            labels.retain(|label| label.question.span == *span);
            return ReviewChange::ConfirmPoint(labels);
        }
        if !save.submit {
            ReviewChange::StaysDraft
        } else if !missing.is_empty() {
            ReviewChange::Incomplete(missing)
        } else if self.is_as_submitted() {
            ReviewChange::SubmitUnchanged
        } else {
            ReviewChange::Submit(self.labels())
        }
    }
}
