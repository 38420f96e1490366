use stepmark_model::{ReviewId, RubricId, RubricVersionId, UserId};

use super::*;
use crate::examples::{answers, reviews, rubric};

/// Versions 1 and 2 are of one rubric, and 3 is of another.
fn rubrics() -> Rubrics {
    let version = |(id, rubric_id)| RubricVersion {
        id: RubricVersionId(id),
        rubric_id: RubricId(rubric_id),
        version: id,
        rubric: rubric(),
    };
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
        assert_eq!(Verdicts::new(&reviews(1, &texts), &[], &rubrics()).standing(), expected, "{texts:?}");
    }
}

#[test]
fn cannot_judge_abstains_and_not_applicable_is_an_opinion() {
    for (texts, expected) in [
        (["done=all", "done=cannot_judge"], Verdict::Agreed((AnswerState::Answered, "all".to_owned()))),
        (
            ["done=cannot_judge", "done=not_answered"],
            Verdict::Agreed((AnswerState::CannotJudge, String::new())),
        ),
        (["done=all", "done=not_applicable"], Verdict::Disputed),
        (["done=all", "done=most"], Verdict::Disputed),
    ] {
        let reviews = reviews(1, &texts);
        assert_eq!(
            Vec::from_iter(Verdicts::new(&reviews, &[], &rubrics()).under(RubricVersionId(1)).into_values()),
            [expected]
        );
    }
}

#[test]
fn a_person_counts_once_per_rubric() {
    let mut own = reviews(1, &["", "", ""]);
    for (review, submitted_at) in own.iter_mut().zip([30, 20, 10]) {
        (review.reviewer_id, review.key.rubric_version, review.submitted_at) =
            (UserId(7), RubricVersionId(review.id.0), submitted_at);
    }
    assert_eq!(
        Vec::from_iter(current(&own, &rubrics()).iter().map(|review| review.id)),
        [ReviewId(1), ReviewId(3)]
    );
}

#[test]
fn a_score_averages_decision_points_first_and_counts_no_abstention() {
    let score = |text| score(&rubric(), &answers(text));
    assert_eq!(score("sound@a=yes sound@b=no sound@c=cannot_judge done=all"), Some(3.5 / 4.0));
    assert_eq!(score("tone=1 done=not_applicable"), Some(0.75));
    assert_eq!(score("faults=slow why=because done=cannot_judge"), None);
}
