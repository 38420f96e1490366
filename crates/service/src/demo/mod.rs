//! Fills an empty database with generated trajectories and reviews, through the same use cases as real ones.

mod judge;
mod shop;
mod story;

use serde::Deserialize;
use stepmark_model::{
    Answer, AnswerState, Error, Filter, Outcome, Question, Result, ReviewKey, Role, Save, Story,
    TrajectoryId, User, WorklistKind,
};

use crate::{Actor, ImportOptions, Input, NewWorklist, Service, Source};

const FILES: [(&str, &[u8]); 3] = [
    ("coding.json", include_bytes!("../../demo/coding.json")),
    ("support-en.json", include_bytes!("../../demo/support-en.json")),
    ("support-zh.json", include_bytes!("../../demo/support-zh.json")),
];

/// The two accounts that the demo switches between.
#[derive(Clone)]
pub struct DemoUsers {
    pub lead: User,
    pub reviewer: User,
}

#[derive(Deserialize)]
struct Plan {
    decision_points: Vec<Planned>,
    round: Vec<Planned>,
    queue: Vec<Planned>,
}

#[derive(Deserialize)]
struct Planned {
    run: String,
    task: String,
    trial: i64,
    #[serde(default)]
    steps: Vec<usize>,
    #[serde(default)]
    reviews: Vec<Vec<PlannedAnswer>>,
}

#[derive(Deserialize)]
struct PlannedAnswer {
    criterion: String,
    step: Option<usize>,
    value: Option<String>,
    state: Option<AnswerState>,
    note: Option<String>,
}

fn span_of(story: &Story, step: usize) -> Result<String> {
    story.steps().nth(step - 1).map(|node| node.span.id.clone()).ok_or_else(Error::not_found)
}

impl PlannedAnswer {
    fn into_answer(self, story: &Story) -> Result<Answer> {
        let span = self.step.map(|step| span_of(story, step)).transpose()?.unwrap_or_default();
        Ok(Answer {
            question: Question { span, criterion: self.criterion },
            state: self.state.unwrap_or(AnswerState::Answered),
            value: self.value.unwrap_or_default(),
            note: self.note.unwrap_or_default(),
            quotes: Vec::new(),
        })
    }
}

impl Service {
    pub async fn fill_with_demo(&self) -> Result<DemoUsers> {
        let mut users = Vec::new();
        for name in ["Demo reviewer A", "Demo reviewer B", "Demo reviewer C"] {
            users.push(self.add_user(&Actor::Operator, name, Role::Reviewer, None).await?);
        }
        let demo = DemoUsers {
            lead: self.add_user(&Actor::Operator, "Demo lead", Role::Lead, None).await?,
            reviewer: users[0].clone(),
        };
        let lead = Actor::Person(demo.lead.clone());
        let files = FILES
            .map(|(name, bytes)| Input { name: name.to_owned(), source: Source::Stream(Box::new(bytes)) });
        self.import(&lead, files.into(), ImportOptions::default(), |_| {}).await?;
        self.import_shop_runs(&lead).await?;
        self.add_tag(&lead, &self.matching_ids(&lead, &Filter::default()).await?, "generated").await?;

        let plan: Plan =
            serde_json::from_str(include_str!("../../demo/plan.json")).map_err(Error::internal)?;
        for (id, planned) in
            self.find_planned(&plan.decision_points).await?.into_iter().zip(&plan.decision_points)
        {
            let record = self.record(&lead, id).await?;
            let spans = planned.steps.iter().map(|&step| span_of(&record.story, step));
            self.mark_decision_points(&lead, id, &spans.collect::<Result<Vec<_>>>()?).await?;
        }

        let rubric_version = self.default_rubric(&lead).await?.id;
        let worklist = |kind, name: &str, reviewers: &[&User], trajectories| {
            NewWorklist::plain(
                kind,
                name,
                rubric_version,
                reviewers.iter().map(|user| user.id).collect(),
                trajectories,
            )
        };
        let ids = self.find_planned(&plan.round).await?;
        let round = worklist(
            WorklistKind::Round,
            "Round 1 (generated answers)",
            &users.iter().collect::<Vec<_>>(),
            ids.clone(),
        );
        let round = self.create_worklist(&lead, round).await?;
        for (trajectory, planned) in ids.into_iter().zip(plan.round) {
            let record = self.record(&lead, trajectory).await?;
            for (user, answers) in users.iter().zip(planned.reviews) {
                let answers = answers
                    .into_iter()
                    .map(|answer| answer.into_answer(&record.story))
                    .collect::<Result<_>>()?;
                let review = ReviewKey { trajectory, rubric_version, worklist: Some(round) };
                let save = Save {
                    id: "demo".to_owned(),
                    reviewer: user.id,
                    review,
                    answers,
                    submit: true,
                    ..Save::default()
                };
                self.save(&Actor::Person(user.clone()), save).await?;
            }
        }
        self.reveal(&lead, round).await?;
        let failed = Filter { worklist: Some(round), outcome: Some(Outcome::Failed), ..Filter::default() };
        if let Some(&trajectory) = self.matching_ids(&lead, &failed).await?.first() {
            self.create_case(&lead, trajectory, None, None).await?;
        }

        let waiting = self.find_planned(&plan.queue).await?;
        self.create_worklist(
            &lead,
            worklist(WorklistKind::Queue, "This week's sample", &[&demo.lead, &demo.reviewer], waiting),
        )
        .await?;
        self.review_shop_runs(&demo.lead, &users[1..]).await?;
        self.add_demo_judge(&lead, &users[1..]).await?;
        Ok(demo)
    }

    async fn find_planned(&self, all: &[Planned]) -> Result<Vec<TrajectoryId>> {
        let mut ids = Vec::new();
        for Planned { run, task, trial, .. } in all {
            let filter = Filter {
                run: Some(run.clone()),
                task: Some(task.clone()),
                trial: Some(*trial),
                ..Filter::default()
            };
            ids.push(self.matching_ids(&Actor::Operator, &filter).await?.pop().ok_or_else(Error::not_found)?);
        }
        Ok(ids)
    }
}
