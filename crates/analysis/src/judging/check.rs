//! A judge against people, on one criterion.

use stepmark_model::{Criterion, Keyed, Outcome, Phrase, Rubric, Scale, phrase};

use super::standing::{Standing, standing};
use super::{Basis, Compared, Said, YES};
use crate::estimate::{WeightedShare, weighted_share};

/// The class that precision and recall are of: a failure, the one level that scores nothing, or else yes.
fn sought(rubric: &Rubric, criterion: &Criterion) -> Option<String> {
    if rubric.outcome.as_ref() == Some(&criterion.key) {
        return Some(Outcome::Failed.key().to_owned());
    }
    let worthless = Vec::from_iter(criterion.levels.iter().filter(|level| level.value == Some(0.0)));
    match (criterion.scale, &worthless[..]) {
        (Scale::Categories, _) => None,
        (_, [only]) => Some(only.key.clone()),
        _ => criterion.level(YES).map(|level| level.key.clone()),
    }
}

/// On the questions that two people or more answered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pairing {
    pub questions: usize,
    /// Those of them that a calibration round asked, and no draw.
    pub of_rounds: usize,
    pub judge_with_people: WeightedShare,
    pub people_with_each_other: WeightedShare,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The questions that were drawn, and that the judge has answered. Its rates are of these.
    pub drawn: usize,
    /// Those that could be compared if it had answered them.
    pub unanswered: usize,
    pub abstained: usize,
    /// Those that were not drawn by chance, and give no rate.
    pub picked: usize,
    pub agreement: Option<WeightedShare>,
    pub sought: Option<String>,
    /// Each with the number of questions that it is of.
    pub precision: Option<(WeightedShare, usize)>,
    pub recall: Option<(WeightedShare, usize)>,
    pub pairing: Option<Pairing>,
    pub standing: Standing,
}

impl Check {
    pub fn sentence(&self) -> Phrase {
        let sentence = self.standing.sentence();
        match (self.standing, self.pairing) {
            (
                Standing::AsGood(_) | Standing::Worse(_),
                Some(Pairing { questions, of_rounds: of_rounds @ 1.., .. }),
            ) => phrase!(
                "{said} Of the {questions} questions, {of_rounds} are from calibration rounds, and were not drawn at random.",
                "{said}这 {questions} 个问题中有 {of_rounds} 个来自校准轮次，并非随机抽取。",
                said = &sentence
            ),
            _ => sentence,
        }
    }
}

/// Of the pairs of a question and a person's answer that count, with the number of those questions.
fn share_where(
    all: &[&Compared],
    counts: impl Fn(&Compared, &str) -> bool,
) -> Option<(WeightedShare, usize)> {
    let of_each = all.iter().filter_map(|each| {
        let own = Vec::from_iter(
            each.against_each().filter(|(person, _)| counts(each, person)).map(|(_, one)| one),
        );
        (!own.is_empty()).then_some(own)
    });
    let of_each = Vec::from_iter(of_each);
    Some((weighted_share(&of_each.concat())?, of_each.len()))
}

/// `all` are held out.
pub fn check(rubric: &Rubric, criterion: &Criterion, all: &[Compared]) -> Check {
    let (picked, fair): (Vec<&Compared>, Vec<&Compared>) =
        all.iter().partition(|each| each.basis == Basis::Picked);
    let (unanswered, answered): (Vec<&Compared>, Vec<&Compared>) =
        fair.into_iter().partition(|each| each.judge == Said::Nothing);
    let drawn = Vec::from_iter(answered.iter().copied().filter(|each| each.basis != Basis::Round));
    let paired = Vec::from_iter(answered.iter().copied().filter(|each| each.people.len() > 1));
    let pairing = || {
        Some(Pairing {
            questions: paired.len(),
            of_rounds: paired.iter().filter(|each| each.basis == Basis::Round).count(),
            judge_with_people: share_where(&paired, |_, _| true)?.0,
            people_with_each_other: weighted_share(&Vec::from_iter(
                paired.iter().flat_map(|each| each.people_in_pairs()),
            ))?,
        })
    };
    let sought = sought(rubric, criterion);
    Check {
        drawn: drawn.len(),
        unanswered: unanswered.len(),
        abstained: drawn.iter().filter(|each| each.judge == Said::CannotJudge).count(),
        picked: picked.len(),
        agreement: share_where(&drawn, |_, _| true).map(|(share, _)| share),
        precision: sought.as_ref().and_then(|sought| share_where(&drawn, |each, _| each.judge_says(sought))),
        recall: sought.as_ref().and_then(|sought| share_where(&drawn, |_, person| person == sought)),
        pairing: pairing(),
        standing: standing(&paired, unanswered.iter().filter(|each| each.people.len() > 1).count()),
        sought,
    }
}
