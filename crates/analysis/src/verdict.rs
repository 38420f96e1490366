//! What a trajectory's reviews add up to: verdicts, an outcome and scores.

use std::collections::{BTreeMap, HashMap};

use stepmark_model::{
    Answer, AnswerState, Checkpoint, Criterion, Decision, Outcome, Question, Review, ReviewState, Rubric,
    RubricVersion, Scale,
};

/// Rubric versions by id.
pub struct Rubrics(HashMap<i64, RubricVersion>);

impl Rubrics {
    pub fn new(versions: Vec<RubricVersion>) -> Rubrics {
        Rubrics(versions.into_iter().map(|version| (version.id, version)).collect())
    }

    pub fn version(&self, id: i64) -> Option<&RubricVersion> {
        self.0.get(&id)
    }
}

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

/// The key of the criterion by which a review passes or fails its trajectory.
pub fn outcome_key<'a>(review: &Review, rubrics: &'a Rubrics) -> Option<&'a String> {
    rubrics.version(review.key.rubric_version)?.rubric.outcome.as_ref()
}

/// One trajectory's reviews as they count: each person's current one, with the leads' decisions in place of their answers.
pub fn counted(reviews: &[Review], decisions: &[Decision], rubrics: &Rubrics) -> Vec<Review> {
    let decide = |review: &Review| {
        let mut review = review.clone();
        let Some(RubricVersion { rubric, .. }) = rubrics.version(review.key.rubric_version) else {
            return review;
        };
        let is_checkpoint = |answer: &Answer| answer.question.criterion.starts_with(Checkpoint::PREFIX);
        let own = decisions.iter().filter(|decision| decision.trajectory == review.key.trajectory);
        for Decision { answer, .. } in own {
            // Whether it passed is settled for the reviews under other rubrics too.
            if reviews.iter().any(|other| outcome_key(other, rubrics) == Some(&answer.question.criterion)) {
                review.latest.retain(|own| Some(&own.question.criterion) != rubric.outcome.as_ref());
            }
            answer.clone().put_in(&mut review.latest);
        }
        // A decision may have undone the condition of a later question.
        let mut points: Vec<String> =
            review.latest.iter().map(|answer| answer.question.span.clone()).collect();
        points.retain(|span| !span.is_empty());
        let asked = rubric.questions(&points, &review.latest);
        review.latest.retain(|answer| is_checkpoint(answer) || asked.contains(&answer.question));
        review
    };
    current(reviews, rubrics).into_iter().map(decide).collect()
}

/// The share of a trajectory's checkpoints that passed, of those with a verdict.
pub fn checkpoint_credit(reviews: &[&Review]) -> Option<f64> {
    let own = verdicts(reviews)
        .into_iter()
        .filter(|(question, _)| question.criterion.starts_with(Checkpoint::PREFIX));
    mean(own.filter_map(|(_, verdict)| match verdict {
        Verdict::Agreed((AnswerState::Answered, value)) => Some(f64::from(value == "yes")),
        _ => None,
    }))
}

/// Absent unless people agree on whose fault it was.
pub fn blames_environment(reviews: &[&Review]) -> Option<bool> {
    match verdicts(reviews).get(&Question { span: String::new(), criterion: "blame".to_owned() })? {
        Verdict::Agreed((AnswerState::Answered, whose)) => Some(*whose == "environment"),
        _ => None,
    }
}

/// Passed or failed, by people. Reviewers who chose different passing levels still agree on this.
pub fn outcome(reviews: &[&Review], rubrics: &Rubrics) -> Option<Verdict<Outcome>> {
    settle(reviews.iter().filter_map(|review| {
        let rubric = &rubrics.version(review.key.rubric_version)?.rubric;
        let criterion = rubric.criterion(rubric.outcome.as_ref()?)?;
        let question = Question { span: String::new(), criterion: criterion.key.clone() };
        let level = criterion.level(question.answer_in(&review.latest)?.answered()?)?;
        Some(if level.passes { Outcome::Passed } else { Outcome::Failed })
    }))
}

/// What the list shows of a reviewed trajectory: the outcome that overrides code's, if any, and its state.
pub fn standing(reviews: &[&Review], rubrics: &Rubrics) -> (Option<Outcome>, ReviewState) {
    match outcome(reviews, rubrics) {
        Some(Verdict::Agreed(outcome)) => (Some(outcome), ReviewState::Reviewed),
        Some(Verdict::Disputed) => (None, ReviewState::Disputed),
        None => (None, ReviewState::Reviewed),
    }
}

/// The verdict on each question. *Cannot judge* is an abstention, and stands only if everyone abstained.
pub fn verdicts<'a>(reviews: &[&'a Review]) -> BTreeMap<&'a Question, Verdict<(AnswerState, &'a str)>> {
    let mut answers: BTreeMap<&Question, Vec<&Answer>> = BTreeMap::new();
    for answer in reviews.iter().flat_map(|review| &review.latest).filter(|answer| answer.is_given()) {
        answers.entry(&answer.question).or_default().push(answer);
    }
    let abstained = Verdict::Agreed((AnswerState::CannotJudge, ""));
    answers
        .into_iter()
        .map(|(question, answers)| (question, opinion(answers).unwrap_or(abstained.clone())))
        .collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{answers, reviews, rubric};

    /// Versions 1 and 2 are of one rubric, and 3 is of another.
    fn rubrics() -> Rubrics {
        let version = |(id, rubric_id)| RubricVersion { id, rubric_id, version: id, rubric: rubric() };
        Rubrics::new([(1, 1), (2, 1), (3, 2)].map(version).into())
    }

    #[test]
    fn people_agree_on_passing_whatever_the_level() {
        for (texts, expected) in [
            (["done=all", "done=most"], (Some(Outcome::Passed), ReviewState::Reviewed)),
            (["done=none", "done=cannot_judge"], (Some(Outcome::Failed), ReviewState::Reviewed)),
            (["done=most", "done=none"], (None, ReviewState::Disputed)),
            (["done=cannot_judge", "done=not_applicable"], (None, ReviewState::Reviewed)),
        ] {
            assert_eq!(standing(&Vec::from_iter(&reviews(1, &texts)), &rubrics()), expected, "{texts:?}");
        }
    }

    #[test]
    fn cannot_judge_abstains_and_not_applicable_is_an_opinion() {
        for (texts, expected) in [
            (["done=all", "done=cannot_judge"], Verdict::Agreed((AnswerState::Answered, "all"))),
            (["done=cannot_judge", "done=not_answered"], Verdict::Agreed((AnswerState::CannotJudge, ""))),
            (["done=all", "done=not_applicable"], Verdict::Disputed),
            (["done=all", "done=most"], Verdict::Disputed),
        ] {
            let reviews = reviews(1, &texts);
            assert_eq!(Vec::from_iter(verdicts(&Vec::from_iter(&reviews)).into_values()), [expected]);
        }
    }

    #[test]
    fn a_person_counts_once_per_rubric() {
        let mut own = reviews(1, &["", "", ""]);
        for (review, submitted_at) in own.iter_mut().zip([30, 20, 10]) {
            (review.reviewer_id, review.key.rubric_version, review.submitted_at) =
                (7, review.id, submitted_at);
        }
        assert_eq!(Vec::from_iter(current(&own, &rubrics()).iter().map(|review| review.id)), [1, 3]);
    }

    #[test]
    fn a_score_averages_decision_points_first_and_counts_no_abstention() {
        let score = |text| score(&rubric(), &answers(text));
        assert_eq!(score("sound@a=yes sound@b=no sound@c=cannot_judge done=all"), Some(3.5 / 4.0));
        assert_eq!(score("tone=1 done=not_applicable"), Some(0.75));
        assert_eq!(score("faults=slow why=because done=cannot_judge"), None);
    }
}
