//! Answers as things to count and filter by, whichever rubric they belong to.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stepmark_model::{
    Answer, AnswerState, Checkpoint, Criterion, GraderKey, GraderKind, Keyed, LabelKey, Lang, NO_STEP,
    Outcome, Phrase, RubricId, RubricVersion, RubricVersionId, Scale, TrajectoryId, phrase,
};
use utoipa::ToSchema;

use crate::verdict::{Rubrics, Verdict, Verdicts, mean};

const DISPUTED: &str = "disputed";

/// Who gave some answers.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LabelSource {
    pub source: GraderKind,
    /// Absent for people's verdicts.
    pub grader_name: Option<String>,
    /// For the list's filter.
    #[schema(value_type = Option<String>)]
    pub grader: Option<GraderKey>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AnswerCount {
    pub value: String,
    #[serde(skip)]
    pub title: Phrase,
    pub trajectories: usize,
    /// With the run and the grader, the list's filter that gives them.
    #[schema(value_type = String)]
    pub label: LabelKey,
}

/// What one source answered to one criterion.
#[derive(Debug, Serialize, ToSchema)]
pub struct CriterionCounts {
    #[serde(flatten)]
    pub by: LabelSource,
    /// Absent for a machine's label that has none.
    pub rubric: Option<Phrase>,
    pub criterion: String,
    pub question: Phrase,
    /// Those with any answer. One may have several, at its decision points or among categories.
    pub trajectories: usize,
    /// Of a number scale.
    pub mean: Option<f64>,
    pub answers: Vec<AnswerCount>,
}

/// The newest version that asks it, with the criterion there.
fn asked<'a>(
    rubrics: &'a Rubrics,
    rubric: RubricId,
    key: &str,
) -> Option<(&'a RubricVersion, &'a Criterion)> {
    rubrics
        .versions_of(rubric)
        .iter()
        .rev()
        .find_map(|version| Some((version, version.rubric.criterion(key)?)))
}

fn keys_of(answer: &Answer, rubric: RubricId, rubrics: &Rubrics) -> Vec<LabelKey> {
    let criterion = &answer.question.criterion;
    let values =
        match (answer.answered(), asked(rubrics, rubric, criterion).map(|(_, criterion)| criterion.scale)) {
            _ if !answer.is_given() || criterion.starts_with(Checkpoint::PREFIX) => Vec::new(),
            (None, _) | (Some(_), Some(Scale::Text)) => vec![answer.state.key()],
            (Some(span), Some(Scale::Step)) => {
                vec![if span == NO_STEP { NO_STEP } else { answer.state.key() }]
            }
            (Some(_), _) => answer.choices().collect(),
        };
    let key = |value: &str| LabelKey { rubric, criterion: criterion.clone(), value: value.to_owned() };
    values.into_iter().map(key).collect()
}

/// Of one grader's answer, which was given under `version`.
pub fn keys_of_answer(answer: &Answer, version: Option<RubricVersionId>, rubrics: &Rubrics) -> Vec<LabelKey> {
    let Some(used) = version.and_then(|version| rubrics.version(version)) else {
        return keys_of(answer, RubricId(0), rubrics);
    };
    let newest = rubrics.versions_of(used.rubric_id).last().unwrap_or(used);
    rubrics
        .restate(answer, used.id, newest.id)
        .map_or(Vec::new(), |answer| keys_of(&answer, used.rubric_id, rubrics))
}

/// Of people's verdicts on one trajectory.
pub fn keys_of_verdicts(verdicts: &Verdicts, rubrics: &Rubrics) -> Vec<LabelKey> {
    let mut keys = Vec::new();
    for used in verdicts.versions() {
        let newest = rubrics.versions_of(used.rubric_id).last().unwrap_or(used);
        for (question, verdict) in verdicts.under(newest.id) {
            match verdict {
                Verdict::Agreed((state, value)) => {
                    keys.extend(keys_of(
                        &Answer { question, state, value, ..Answer::default() },
                        used.rubric_id,
                        rubrics,
                    ));
                }
                Verdict::Disputed if question.criterion.starts_with(Checkpoint::PREFIX) => {}
                Verdict::Disputed => {
                    keys.push(LabelKey {
                        rubric: used.rubric_id,
                        criterion: question.criterion,
                        value: DISPUTED.to_owned(),
                    });
                }
            }
        }
    }
    keys
}

fn name_in_each(value: impl Keyed) -> Phrase {
    Phrase::in_each(|lang| value.name(lang).to_owned())
}

/// The question and the answer, as people read them.
pub fn describe(key: &LabelKey, rubrics: &Rubrics) -> (Phrase, Phrase) {
    let criterion = asked(rubrics, key.rubric, &key.criterion).map(|(_, criterion)| criterion);
    let question = match criterion {
        Some(criterion) => criterion.question.clone(),
        None if key.criterion == stepmark_model::OUTCOME => phrase!("Did it pass?", "是否通过？"),
        None => Phrase::written_in(Lang::En, &key.criterion),
    };
    let value = key.value.as_str();
    let level = criterion.and_then(|criterion| criterion.level(value)).map(|level| level.name.clone());
    let answer = level.or_else(|| match (value, criterion.map(|criterion| criterion.scale)) {
        (DISPUTED, _) => Some(phrase!("Disputed", "有分歧")),
        (NO_STEP, Some(Scale::Step)) => Some(phrase!("None", "没有")),
        (_, None) if Outcome::from_key(value).is_some() => Outcome::from_key(value).map(name_in_each),
        _ => AnswerState::from_key(value).map(name_in_each),
    });
    (question, answer.unwrap_or_else(|| Phrase::written_in(Lang::En, value)))
}

/// Every criterion of every rubric among the `answers`, in the rubric's order.
pub fn count(
    by: &LabelSource,
    answers: &[(TrajectoryId, LabelKey)],
    rubrics: &Rubrics,
) -> Vec<CriterionCounts> {
    let mut all: BTreeMap<(RubricId, &str), BTreeMap<&LabelKey, BTreeSet<TrajectoryId>>> = BTreeMap::new();
    for (trajectory, key) in answers {
        all.entry((key.rubric, &key.criterion)).or_default().entry(key).or_default().insert(*trajectory);
    }
    // A machine is seldom meant to answer a whole rubric.
    for rubric in BTreeSet::from_iter(all.keys().map(|(rubric, _)| *rubric).filter(|_| by.grader.is_none())) {
        for criterion in
            rubrics.versions_of(rubric).last().into_iter().flat_map(|newest| &newest.rubric.criteria)
        {
            all.entry((rubric, &criterion.key)).or_default();
        }
    }
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|&((rubric, key), _)| {
        let criteria = rubrics.versions_of(rubric).last().map_or(&[][..], |newest| &newest.rubric.criteria);
        (rubric, criteria.iter().position(|criterion| criterion.key == key).unwrap_or(usize::MAX))
    });
    let counts = all.into_iter().map(|((rubric, key), by_value)| {
        let asked = asked(rubrics, rubric, key);
        let is_number = asked.is_some_and(|(_, criterion)| criterion.scale == Scale::Number);
        let number = |key: &LabelKey| key.value.parse::<f64>().ok().filter(|_| is_number);
        let place = |key: &LabelKey| {
            let level = asked
                .and_then(|(_, criterion)| criterion.levels.iter().position(|level| level.key == key.value));
            number(key).or(level.map(|place| place as f64)).unwrap_or(f64::INFINITY)
        };
        let mut answers = Vec::from_iter(by_value.iter().map(|(&key, ids)| AnswerCount {
            value: key.value.clone(),
            title: describe(key, rubrics).1,
            trajectories: ids.len(),
            label: key.clone(),
        }));
        answers.sort_by(|a, b| place(&a.label).total_cmp(&place(&b.label)));
        let any = LabelKey { rubric, criterion: key.to_owned(), value: String::new() };
        CriterionCounts {
            by: by.clone(),
            rubric: asked.map(|(version, _)| version.rubric.name.clone()),
            criterion: key.to_owned(),
            question: describe(&any, rubrics).0,
            trajectories: by_value.values().flatten().collect::<BTreeSet<_>>().len(),
            mean: mean(by_value.iter().flat_map(|(key, ids)| ids.iter().filter_map(|_| number(key)))),
            answers,
        }
    });
    counts.collect()
}
