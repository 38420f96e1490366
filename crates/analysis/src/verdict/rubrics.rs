//! Every version of every rubric. A criterion is known by its rubric and its key.

use std::collections::HashMap;

use stepmark_model::{Answer, Checkpoint, Outcome, RubricId, RubricVersion, RubricVersionId};

pub struct Rubrics {
    /// By rubric id, the oldest version first.
    versions: HashMap<RubricId, Vec<RubricVersion>>,
    /// By version id, its rubric's id and its place there.
    places: HashMap<RubricVersionId, (RubricId, usize)>,
}

pub(super) fn is_checkpoint(answer: &Answer) -> bool {
    answer.question.criterion.starts_with(Checkpoint::PREFIX)
}

impl Rubrics {
    pub fn new(mut all: Vec<RubricVersion>) -> Rubrics {
        all.sort_by_key(|version| version.version);
        let mut rubrics = Rubrics { versions: HashMap::new(), places: HashMap::new() };
        for version in all {
            let own = rubrics.versions.entry(version.rubric_id).or_default();
            rubrics.places.insert(version.id, (version.rubric_id, own.len()));
            own.push(version);
        }
        rubrics
    }

    pub fn version(&self, id: RubricVersionId) -> Option<&RubricVersion> {
        let (rubric, place) = self.places.get(&id)?;
        self.versions[rubric].get(*place)
    }

    /// The oldest first.
    pub fn versions_of(&self, rubric_id: RubricId) -> &[RubricVersion] {
        self.versions.get(&rubric_id).map_or(&[], Vec::as_slice)
    }

    /// An answer given under the version `from`, in the keys of the version `to`. Nothing if that is of
    /// another rubric. A checkpoint is its task's, and the same under any rubric.
    pub fn restate(&self, answer: &Answer, from: RubricVersionId, to: RubricVersionId) -> Option<Answer> {
        if is_checkpoint(answer) {
            return Some(answer.clone());
        }
        let (&(rubric, mut place), &(other, end)) = (self.places.get(&from)?, self.places.get(&to)?);
        if rubric != other {
            return None;
        }
        let (versions, mut answer) = (self.versions_of(rubric), answer.clone());
        // A version at a time, since one may change a key and the next its wording.
        while place != end {
            let next = if place < end { place + 1 } else { place - 1 };
            answer = versions[next].rubric.restate(&answer, &versions[place].rubric);
            place = next;
        }
        Some(answer)
    }

    /// Passed or failed, if the answer says so under that version.
    pub fn outcome_of(&self, answer: &Answer, version: RubricVersionId) -> Option<Outcome> {
        self.version(version)?.rubric.outcome_of(answer)
    }
}
