//! What a trajectory's reviews add up to: verdicts, an outcome and scores.

mod rubrics;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use stepmark_model::{
    Answer, AnswerState, Criterion, CriterionRole, Decision, Keyed, Lang, LevelRole, Outcome, Phrase,
    Question, Review, ReviewState, Rubric, RubricId, RubricVersion, RubricVersionId, Scale,
};

pub use self::rubrics::Rubrics;
use self::rubrics::is_checkpoint;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict<T> {
    Agreed(T),
    Disputed,
}

fn settle<T: PartialEq>(opinions: impl IntoIterator<Item = T>) -> Option<Verdict<T>> {
    let mut opinions = opinions.into_iter();
    let first = opinions.next()?;
    Some(if opinions.all(|other| other == first) { Verdict::Agreed(first) } else { Verdict::Disputed })
}

/// Each person's most recent review under each rubric, so that nobody is counted twice.
pub fn current<'a>(reviews: &'a [Review], rubrics: &Rubrics) -> Vec<&'a Review> {
    let voice = |review: &Review| {
        (review.reviewer_id, rubrics.version(review.key.rubric_version).map(|version| version.rubric_id))
    };
    // An imported review was made before any made here, whenever it arrived.
    let recency = |review: &Review| (!review.imported, review.submitted_at, review.id);
    let superseded = |review: &Review| {
        reviews.iter().any(|other| voice(other) == voice(review) && recency(other) > recency(review))
    };
    reviews.iter().filter(|review| !superseded(review)).collect()
}

/// By question: a state and a value, or a dispute.
pub type Settled = BTreeMap<Question, Verdict<(AnswerState, String)>>;

/// The verdict on a criterion that reports read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    /// The level's role if it has one, and otherwise what was answered: a level's key or a step's span id.
    pub key: String,
    pub title: Phrase,
    /// The level's place in its criterion.
    pub place: Option<usize>,
    pub role: Option<LevelRole>,
}

impl Diagnosis {
    fn new(criterion: &Criterion, value: &str) -> Diagnosis {
        let role =
            criterion.level(value).and_then(|level| level.role).filter(|role| *role != LevelRole::None);
        let answer = Answer { state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() };
        let title = |lang| match role {
            Some(role) => role.name(lang).to_owned(),
            None => answer.describe(criterion, lang, |_| None),
        };
        Diagnosis {
            key: role.map_or(value, |role| role.key()).to_owned(),
            title: Phrase { en: title(Lang::En), zh: title(Lang::Zh) },
            place: criterion.levels.iter().position(|level| level.key == value),
            role,
        }
    }

    /// Two rubrics may use one key for different things.
    pub fn identity(&self) -> (&str, &str) {
        (&self.key, self.title.get(Lang::En))
    }
}

/// One trajectory's reviews as they count.
pub struct Verdicts<'a> {
    rubrics: &'a Rubrics,
    /// Each person's current one, with the leads' decisions under its rubric in place of their answers.
    pub reviews: Vec<Review>,
    /// By rubric, a lead's latest word on whether it passed.
    decided: BTreeMap<RubricId, Outcome>,
}

impl<'a> Verdicts<'a> {
    /// `decisions` come the oldest first, and may be of other trajectories too.
    pub fn new(reviews: &[Review], decisions: &[Decision], rubrics: &'a Rubrics) -> Verdicts<'a> {
        let trajectory = reviews.first().map(|review| review.key.trajectory);
        let own: Vec<&Decision> =
            decisions.iter().filter(|each| Some(each.trajectory) == trajectory).collect();
        let mut decided = BTreeMap::new();
        for Decision { rubric_version, answer, .. } in &own {
            if let Some(RubricVersion { rubric_id, rubric, .. }) = rubrics.version(*rubric_version)
                && rubric.is_outcome(&answer.question)
            {
                decided.insert(*rubric_id, rubric.outcome_of(answer).unwrap_or(Outcome::Unknown));
            }
        }
        let reviews =
            current(reviews, rubrics).into_iter().map(|review| with_decisions(review, &own, rubrics));
        Verdicts { rubrics, reviews: reviews.collect(), decided }
    }

    /// The outcome that overrides code's, if any, and the trajectory's state.
    /// Reviewers who chose different passing levels still agree on this.
    pub fn standing(&self) -> (Option<Outcome>, ReviewState) {
        // Failing one rubric is enough, while a decision that it passed speaks only for its own.
        if self.decided.values().any(|decided| *decided == Outcome::Failed) {
            return (Some(Outcome::Failed), ReviewState::Reviewed);
        }
        let is_undecided = |review: &&Review| {
            let version = self.rubrics.version(review.key.rubric_version);
            version.is_some_and(|version| !self.decided.contains_key(&version.rubric_id))
        };
        let by_reviewers = self.reviews.iter().filter(is_undecided).filter_map(|review| {
            review.latest.iter().find_map(|answer| self.rubrics.outcome_of(answer, review.key.rubric_version))
        });
        let by_leads = self.decided.values().copied().filter(|decided| *decided == Outcome::Passed);
        match settle(by_reviewers.chain(by_leads)) {
            Some(Verdict::Agreed(outcome)) => (Some(outcome), ReviewState::Reviewed),
            Some(Verdict::Disputed) => (None, ReviewState::Disputed),
            None => (None, ReviewState::Reviewed),
        }
    }

    /// For each rubric that it was reviewed under, the newest version that was used.
    pub fn versions(&self) -> Vec<&'a RubricVersion> {
        let mut used: Vec<&RubricVersion> = self
            .reviews
            .iter()
            .filter_map(|review| self.rubrics.version(review.key.rubric_version))
            .collect();
        used.sort_by_key(|version| (version.rubric_id, -version.version));
        used.dedup_by_key(|version| version.rubric_id);
        used
    }

    /// The verdicts under that version's rubric, in its keys, and on the task's checkpoints.
    /// *Cannot judge* is an abstention, and stands only if everyone abstained.
    pub fn under(&self, version: RubricVersionId) -> Settled {
        let mut answers: BTreeMap<Question, Vec<Answer>> = BTreeMap::new();
        for review in &self.reviews {
            let given = review.latest.iter().filter(|answer| answer.is_given());
            for answer in
                given.filter_map(|answer| self.rubrics.restate(answer, review.key.rubric_version, version))
            {
                answers.entry(answer.question.clone()).or_default().push(answer);
            }
        }
        let settled = |answers: &[Answer]| match opinion(answers) {
            Some(Verdict::Agreed((state, value))) => Verdict::Agreed((state, value.to_owned())),
            Some(Verdict::Disputed) => Verdict::Disputed,
            None => Verdict::Agreed((AnswerState::CannotJudge, String::new())),
        };
        answers.into_iter().map(|(question, answers)| (question, settled(&answers))).collect()
    }

    /// What people agree on, in the newest wording. If several rubrics ask it, they must agree too.
    pub fn diagnosis(&self, role: CriterionRole) -> Option<Diagnosis> {
        self.settled_diagnosis(role).and_then(|verdict| match verdict {
            Verdict::Agreed(diagnosis) => Some(diagnosis),
            Verdict::Disputed => None,
        })
    }

    pub fn settled_diagnosis(&self, role: CriterionRole) -> Option<Verdict<Diagnosis>> {
        let in_version = |version: &RubricVersion| {
            let criterion = version.rubric.with_role(role)?;
            let own = self
                .under(version.id)
                .into_iter()
                .filter(|(question, _)| question.criterion == criterion.key);
            own.into_iter().find_map(|(_, verdict)| match verdict {
                Verdict::Agreed((AnswerState::Answered, value)) => {
                    Some(Verdict::Agreed(Diagnosis::new(criterion, &value)))
                }
                Verdict::Agreed(_) => None,
                Verdict::Disputed => Some(Verdict::Disputed),
            })
        };
        let by_rubric = self.versions().into_iter();
        let found = by_rubric
            .filter_map(|used| self.rubrics.versions_of(used.rubric_id).iter().rev().find_map(in_version));
        found.reduce(|one, other| match (one, other) {
            (Verdict::Agreed(one), Verdict::Agreed(other)) if one.identity() == other.identity() => {
                Verdict::Agreed(one)
            }
            _ => Verdict::Disputed,
        })
    }

    /// Absent unless people agree on whose fault it was.
    pub fn blames_environment(&self) -> Option<bool> {
        Some(self.diagnosis(CriterionRole::Blame)?.role == Some(LevelRole::Environment))
    }

    /// Whether those who were asked if it passed could not tell.
    pub fn cannot_judge(&self) -> bool {
        let abstains = |version: &&RubricVersion| {
            self.under(version.id).into_iter().any(|(question, verdict)| {
                version.rubric.is_outcome(&question)
                    && matches!(verdict, Verdict::Agreed((AnswerState::CannotJudge, _)))
            })
        };
        self.standing() == (None, ReviewState::Reviewed) && self.versions().iter().any(abstains)
    }

    /// The share of its checkpoints that passed, of those with a verdict.
    pub fn checkpoint_credit(&self) -> Option<f64> {
        let mut answers: BTreeMap<&Question, Vec<&Answer>> = BTreeMap::new();
        for answer in
            self.reviews.iter().flat_map(|review| &review.latest).filter(|answer| is_checkpoint(answer))
        {
            answers.entry(&answer.question).or_default().push(answer);
        }
        mean(answers.into_values().filter_map(|answers| match opinion(answers)? {
            Verdict::Agreed((AnswerState::Answered, value)) => Some(f64::from(value == "yes")),
            _ => None,
        }))
    }
}

fn with_decisions(review: &Review, decisions: &[&Decision], rubrics: &Rubrics) -> Review {
    let (mut review, version) = (review.clone(), review.key.rubric_version);
    let Some(RubricVersion { rubric, .. }) = rubrics.version(version) else { return review };
    for decision in decisions {
        if let Some(answer) = rubrics.restate(&decision.answer, decision.rubric_version, version) {
            answer.put_in(&mut review.latest);
        }
    }
    // A decision may have undone the condition of a later question.
    let mut points: Vec<String> = review.latest.iter().map(|answer| answer.question.span.clone()).collect();
    points.retain(|span| !span.is_empty());
    let user_turns = rubric.user_turns_in(review.latest.iter().map(|answer| &answer.question));
    let asked = rubric.questions(&points, &user_turns, &review.latest);
    review.latest.retain(|answer| is_checkpoint(answer) || asked.contains(&answer.question));
    review
}

/// Those made under that version's rubric, in its keys.
pub fn decisions_under(decisions: &[Decision], version: RubricVersionId, rubrics: &Rubrics) -> Vec<Decision> {
    let restated = |decision: &Decision| {
        let answer = rubrics.restate(&decision.answer, decision.rubric_version, version)?;
        Some(Decision { rubric_version: version, answer, ..decision.clone() })
    };
    decisions.iter().filter_map(restated).collect()
}

/// What those who did not abstain said to one question.
pub fn opinion<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Option<Verdict<(AnswerState, &'a str)>> {
    let voiced =
        answers.into_iter().filter(|answer| answer.is_given() && answer.state != AnswerState::CannotJudge);
    settle(voiced.map(|answer| (answer.state, answer.value.as_str())))
}

/// The weighted mean of the answered criteria, from 0 to 1, with decision points averaged first.
pub fn score(rubric: &Rubric, answers: &[Answer]) -> Option<f64> {
    let (mut sum, mut weight) = (0.0, 0.0);
    for criterion in &rubric.criteria {
        let own = answers.iter().filter(|answer| answer.question.criterion == criterion.key);
        if let Some(value) = mean(own.filter_map(|answer| value_of(criterion, answer))) {
            sum += value * criterion.weight;
            weight += criterion.weight;
        }
    }
    (weight > 0.0).then(|| sum / weight)
}

/// From 0 to 1, if the answer is scored.
pub fn value_of(criterion: &Criterion, answer: &Answer) -> Option<f64> {
    if criterion.scale == Scale::Number {
        let range = criterion.range.as_ref()?;
        return Some((answer.answered()?.parse::<f64>().ok()? - range.min) / (range.max - range.min));
    }
    mean(answer.choices().filter_map(|key| criterion.level(key)?.value))
}

pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
