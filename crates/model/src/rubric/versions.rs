//! Finding a criterion or a level again in another version of its rubric, where its key may have changed.

use crate::{Answer, Criterion, CriterionRole, Level, Phrase, Question, Rubric, Scale};

fn is_worded_alike(one: &Phrase, other: &Phrase) -> bool {
    [(&one.en, &other.en), (&one.zh, &other.zh)].iter().any(|(one, other)| !one.is_empty() && one == other)
}

impl Rubric {
    /// The criterion here that is `criterion` of the version `of`: the one with its key or, among those
    /// whose keys that version lacks, with its question or its role.
    pub fn counterpart(&self, criterion: &Criterion, of: &Rubric) -> Option<&Criterion> {
        let role = criterion.role.filter(|role| *role != CriterionRole::None);
        let is_renamed = |own: &&Criterion| {
            of.criterion(&own.key).is_none()
                && (own.about, own.scale) == (criterion.about, criterion.scale)
                && (is_worded_alike(&own.question, &criterion.question) || role.is_some() && own.role == role)
        };
        self.criterion(&criterion.key).or_else(|| self.criteria.iter().find(is_renamed))
    }

    /// An answer that was given under the version `of`, in this version's keys. What is gone keeps its key.
    pub fn restate(&self, answer: &Answer, of: &Rubric) -> Answer {
        let Some(asked) = of.criterion(&answer.question.criterion) else { return answer.clone() };
        let Some(criterion) = self.counterpart(asked, of) else { return answer.clone() };
        let question = Question { span: answer.question.span.clone(), criterion: criterion.key.clone() };
        let mut restated = Answer { question, ..answer.clone() };
        if asked.scale.has_levels() {
            let own = |key| criterion.counterpart(key, asked).map_or(key, |level| level.key.as_str());
            let mut keys: Vec<&str> = answer.choices().map(own).collect();
            keys.sort_by_key(|key| criterion.levels.iter().position(|level| level.key == *key));
            restated.value = keys.join(";");
        }
        restated
    }
}

impl Criterion {
    /// The level here that is `key` in `of`, another version of this criterion: the one with that key or,
    /// among those whose keys that version lacks, with its name, its anchor or its place on the same scale.
    pub fn counterpart(&self, key: &str, of: &Criterion) -> Option<&Level> {
        let place = of.levels.iter().position(|level| level.key == key)?;
        let level = &of.levels[place];
        let is_new = |own: &&Level| of.level(&own.key).is_none();
        let by_wording = self.levels.iter().filter(is_new).find(|own| {
            is_worded_alike(&own.name, &level.name) || is_worded_alike(&own.anchor, &level.anchor)
        });
        // Categories have no order, so a new one in an old one's place is another category.
        let is_same_scale =
            matches!(self.scale, Scale::YesNo | Scale::Ordered) && self.levels.len() == of.levels.len();
        let by_place = (self.levels.get(place).filter(is_new))
            .filter(|own| is_same_scale && (own.value, own.passes) == (level.value, level.passes));
        self.level(key).or(by_wording).or(by_place)
    }
}
