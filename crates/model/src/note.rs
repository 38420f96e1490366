//! What people have written about a trajectory, by the step that it is about.

use crate::{Answer, CriterionRole, Quote, Rubric, Scale, TrajectoryId};

crate::keyed_enum! {
    #[derive(Default)]
    pub enum NoteKind {
        #[default]
        Review = "note", "Note", "备注";
        Decision = "decision", "Lead's verdict", "负责人的裁定";
        Comment = "comment", "Comment", "评论";
    }
}

/// All that one review, verdict or comment says about one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub trajectory: TrajectoryId,
    /// Empty if it is about the whole trajectory.
    pub span: String,
    pub kind: NoteKind,
    pub author: String,
    pub written_at: i64,
    pub text: String,
    pub quotes: Vec<Quote>,
    pub is_first_wrong: bool,
}

impl Note {
    /// The notes in one review's answers, each otherwise like `self`. What is said of the whole goes with the first
    /// wrong step, which it nearly always explains.
    pub fn for_each_step(&self, rubric: &Rubric, answers: &[Answer]) -> Vec<Note> {
        let asks_first_wrong = |answer: &&Answer| {
            rubric
                .with_role(CriterionRole::FirstWrong)
                .is_some_and(|asked| asked.key == answer.question.criterion)
        };
        let first_wrong = answers.iter().filter(asks_first_wrong).find_map(Answer::step);
        let mut notes = Vec::from_iter(first_wrong.map(|span| Note {
            span: span.to_owned(),
            is_first_wrong: true,
            ..self.clone()
        }));
        for answer in answers {
            let is_text =
                rubric.criterion(&answer.question.criterion).is_some_and(|asked| asked.scale == Scale::Text);
            let texts = [answer.answered().filter(|_| is_text), Some(answer.note.as_str())];
            let texts =
                Vec::from_iter(texts.into_iter().flatten().map(str::trim).filter(|text| !text.is_empty()));
            if texts.is_empty() && answer.quotes.is_empty() {
                continue;
            }
            let own = Some(answer.question.span.as_str()).filter(|span| !span.is_empty());
            let quoted = answer.quotes.first().map(|quote| quote.span.as_str());
            let span = own.or(first_wrong).or(quoted).unwrap_or_default();
            let place = notes.iter().position(|note| note.span == span).unwrap_or_else(|| {
                notes.push(Note { span: span.to_owned(), ..self.clone() });
                notes.len() - 1
            });
            let note = &mut notes[place];
            note.text = [note.text.as_str(), &texts.join("\n")].join("\n").trim().to_owned();
            note.quotes.extend(answer.quotes.iter().cloned());
        }
        notes
    }
}
