//! A team with a scripted model, and short ways to have it work.

use serde_json::{Value, json};
use stepmark_llm::testing::{Request, Response, ScriptedEndpoint};
use stepmark_model::{
    Edit, EndpointId, EndpointSettings, Filter, GraderId, JudgeSetup, JudgingId, Lang, Protocol,
    TrajectoryId, WorklistId,
};
use stepmark_service::{JobRequest, ListedJudging, NewJudging, Steering};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

pub struct Bench {
    pub team: Team,
    pub model: ScriptedEndpoint,
    pub endpoint: EndpointId,
}

pub fn says(answer: impl Into<Value>, quotes: &[&str]) -> Value {
    let quotes = Vec::from_iter(quotes.iter().map(|text| json!({"step": 1, "text": text})));
    json!({"explanation": "Because of that.", "quotes": quotes, "answer": answer.into(), "confidence": "sure"})
}

/// It fails a trajectory in which the agent was rude.
pub fn honest(request: &Request) -> Response {
    request.reply(if request.text().contains("Go away") {
        says("failed", &["Go away"])
    } else {
        says("complete", &[])
    })
}

/// With no reward. Every third is rude, and of the others every third is curt.
pub fn shop(count: usize) -> Vec<Value> {
    let record = |task: usize| {
        let reply = if task.is_multiple_of(3) {
            "Go away"
        } else if task % 9 < 3 {
            "No"
        } else {
            "Gladly"
        };
        json!({"task_id": task, "instruction": format!("Refund order {task}"), "steps": [{"step_id": 1, "content": reply}]})
    };
    (0..count).map(record).collect()
}

pub fn job(request: JobRequest, run: &str) -> NewJudging {
    NewJudging { request, filter: Filter::of_run(run), limit: None, lang: Lang::En }
}

impl Bench {
    pub async fn new(db: TestDatabase, protocol: Protocol) -> Bench {
        let (team, model) = (Team::new(db).await, ScriptedEndpoint::start(honest).await);
        let endpoint = team.service.add_endpoint(&team.admin, model.settings(protocol)).await.unwrap();
        Bench { team, model, endpoint }
    }

    pub async fn change_endpoint(&self, change: impl Fn(&mut EndpointSettings)) {
        let Team { service, admin, .. } = &self.team;
        let mut settings = service.endpoints(admin).await.unwrap().remove(0).settings;
        change(&mut settings);
        service.change_endpoint(admin, self.endpoint, Edit::from(settings)).await.unwrap();
    }

    /// Of the default rubric. With no criteria, it answers `completion`.
    pub async fn judge(&self, name: &str, criteria: &[&str]) -> GraderId {
        let criteria = criteria.iter().map(|key| key.to_string()).collect();
        let setup = JudgeSetup {
            endpoint: Some(self.endpoint),
            rubric_version: DEFAULT_RUBRIC,
            criteria,
            ..JudgeSetup::default()
        };
        self.team.service.create_judge(&self.team.lead, name, setup).await.unwrap()
    }

    pub async fn finish(&self, id: JudgingId) -> ListedJudging {
        let Team { service, lead, .. } = &self.team;
        service.finish_judging(lead, id, |_| {}).await.unwrap();
        service.judging(lead, id).await.unwrap()
    }

    pub async fn run(&self, request: JobRequest, run: &str) -> ListedJudging {
        self.finish(self.team.service.start_judging(&self.team.lead, &job(request, run), None).await.unwrap())
            .await
    }

    pub async fn steer(&self, id: JudgingId, act: Steering, cap: Option<i64>) -> ListedJudging {
        self.team.service.steer_judging(&self.team.lead, id, act, cap).await.unwrap();
        self.finish(id).await
    }

    pub async fn labels(&self, trajectory: TrajectoryId) -> Vec<String> {
        let labels = self.team.service.machine_labels(&self.team.lead, trajectory).await.unwrap().into_iter();
        labels
            .map(|(_, label)| {
                format!(
                    "{}{}={}",
                    label.answer.question.criterion, label.answer.question.span, label.answer.value
                )
            })
            .collect()
    }

    /// Its reviewers fail the rude and the curt of [`shop`].
    pub async fn review_all(&self, queue: WorklistId) {
        let Team { service, ann, bo, cy, .. } = &self.team;
        for reviewer in [ann, bo, cy] {
            while let Some(id) = service.next_trajectory(reviewer, queue).await.unwrap() {
                let is_kind = service.record(reviewer, id).await.unwrap().story.gist(1).contains("Gladly");
                self.team
                    .submit(reviewer, within(queue, id), whole(if is_kind { "complete" } else { "failed" }))
                    .await;
            }
        }
    }
}
