//! Works out which trajectory, question and answer an imported label means.

use std::collections::HashMap;

use stepmark_formats::labels::outcome;
use stepmark_formats::ratings::level_named;
use stepmark_formats::sheet::number;
use stepmark_model::{
    About, Answer, AnswerState, Criterion, ImportedLabel, Keyed, NO_STEP, OUTCOME, Phrase, Question, Scale,
    Story, TrajectoryId, folded, phrase,
};
use stepmark_store::Named;

pub struct Directory<'a> {
    by_id: HashMap<TrajectoryId, &'a Named>,
    by_source: HashMap<&'a str, Vec<&'a Named>>,
    by_task: HashMap<&'a str, Vec<&'a Named>>,
}

impl<'a> Directory<'a> {
    pub fn new(all: &'a [Named]) -> Directory<'a> {
        let (mut by_source, mut by_task): (HashMap<_, Vec<_>>, HashMap<_, Vec<_>>) = Default::default();
        for named in all {
            by_source.entry(named.source_id.as_str()).or_default().push(named);
            named.task.iter().for_each(|task| by_task.entry(task.as_str()).or_default().push(named));
        }
        Directory { by_id: all.iter().map(|named| (named.id, named)).collect(), by_source, by_task }
    }

    /// Every name that the label gives must fit. An id alone may be another database's, so the others go first.
    pub fn find(&self, label: &ImportedLabel, run: Option<&str>) -> Result<TrajectoryId, Phrase> {
        // A spreadsheet writes the task 7 as 7.0.
        let whole =
            |task: &str| number(task).and_then(|number| self.by_task.get(number.to_string().as_str()));
        let mut found = match (&label.source_id, &label.task, label.trajectory) {
            (Some(source), ..) => self.by_source.get(source.as_str()).cloned(),
            (_, Some(task), _) => self.by_task.get(task.as_str()).or_else(|| whole(task)).cloned(),
            (.., Some(id)) => self.by_id.get(&id).map(|named| vec![*named]),
            _ => {
                return Err(phrase!(
                    "Name the trajectory by task, source_id or trajectory_id.",
                    "请用 task、source_id 或 trajectory_id 指明轨迹。"
                ));
            }
        }
        .unwrap_or_default();
        found.retain(|named| {
            run.is_none_or(|run| named.run == run) && (label.trial.is_none() || named.trial == label.trial)
        });
        match (&found[..], found.iter().find(|named| Some(named.id) == label.trajectory)) {
            ([only], _) | (_, Some(only)) => Ok(only.id),
            ([], _) => Err(phrase!(
                "No trajectory has this run, task, trial or id.",
                "没有与该运行、任务、试次或 ID 相符的轨迹。"
            )),
            _ => Err(phrase!(
                "{n} trajectories fit. Give the run and the trial too.",
                "有 {n} 条轨迹相符。请同时给出运行和试次。",
                n = found.len()
            )),
        }
    }
}

fn step_numbered(story: &Story, step: u32) -> Result<String, Phrase> {
    let found = story.steps().find(|node| node.step == Some(step));
    found
        .map(|node| node.span.id.clone())
        .ok_or(phrase!("The trajectory has no step {step}.", "该轨迹没有第 {step} 步。"))
}

fn level(criterion: &Criterion, cell: &str) -> Result<String, Phrase> {
    let levels = || criterion.levels.iter();
    let place = level_named(cell, levels().map(|level| level.key.as_str()))
        .or_else(|| level_named(cell, levels().map(|level| level.name.en.as_str())))
        .or_else(|| level_named(cell, levels().map(|level| level.name.zh.as_str())))
        .or_else(|| {
            levels().position(|level| {
                criterion.key == OUTCOME && outcome(cell).is_some_and(|said| said.key() == level.key)
            })
        });
    place.map(|place| criterion.levels[place].key.clone()).ok_or_else(|| {
        let list = levels().map(|level| level.key.as_str()).collect::<Vec<_>>().join(", ");
        phrase!("“{cell}” is not one of the levels {list}.", "“{cell}”不在这些等级之中：{list}。")
    })
}

pub fn needs_story(criterion: &Criterion) -> bool {
    criterion.is_about_a_step() || criterion.scale == Scale::Step
}

/// `story` may be empty unless [`needs_story`].
pub fn answer(label: &ImportedLabel, criterion: &Criterion, story: &Story) -> Result<Answer, Phrase> {
    let span = match (criterion.about, &label.span_id, label.step) {
        (About::Trajectory, ..) => String::new(),
        (_, Some(span), _) => span.clone(),
        (.., Some(step)) => step_numbered(story, step)?,
        _ => {
            return Err(phrase!(
                "“{key}” is about a decision point. Give its step.",
                "“{key}”针对决策点，请给出步骤。",
                key = &criterion.key
            ));
        }
    };
    let cell = label.value.trim();
    let spelt = folded(cell).replace(' ', "_");
    let abstention =
        [AnswerState::CannotJudge, AnswerState::NotApplicable].into_iter().find(|state| state.key() == spelt);
    let value = match criterion.scale {
        _ if abstention.is_some() => String::new(),
        Scale::Text => cell.to_owned(),
        Scale::Number => number(cell).map_or(cell.to_owned(), |number| number.to_string()),
        Scale::Step if spelt == NO_STEP => spelt,
        // An export gives the span's id twice. People give a step's number.
        Scale::Step => match number(spelt.trim_start_matches("step_"))
            .filter(|_| label.span_id.as_deref() != Some(cell))
        {
            Some(step) if step.fract() == 0.0 => step_numbered(story, step as u32)?,
            _ => cell.to_owned(),
        },
        Scale::Categories => cell
            .split([';', '；'])
            .map(|part| level(criterion, part.trim()))
            .collect::<Result<Vec<_>, _>>()?
            .join(";"),
        _ => level(criterion, cell)?,
    };
    let question = Question { span, criterion: criterion.key.clone() };
    Ok(Answer {
        question,
        state: abstention.unwrap_or(AnswerState::Answered),
        value,
        note: label.note.clone(),
        quotes: Vec::new(),
    })
}
