//! A service with one actor per role, and short ways to do what most tests need first.

use std::io::Cursor;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use stepmark_analysis::report::Gate;
use stepmark_analysis::themes::ThemeCount;
use stepmark_model::{
    Adjudication, Answer, AnswerState, CaseId, CaseText, Client, Difference, Draw, ErrorKind, Filter,
    GroupId, ImportReport, Outcome, Overlap, Passage, Question, Removal, Result, ReviewKey, ReviewState,
    Role, RubricVersionId, RunAbout, Save, Saved, Sender, ThemeChoice, ThemeId, TokenLimits, TrajectoryId,
    UserId, WorklistId, WorklistKind, share_for,
};
use stepmark_service::{
    Actor, Damaged, ExportKind, ExportOptions, GateQuestion, GroupSettings, ImportOptions, Input,
    NewWorklist, Service, Source,
};
use stepmark_store::testing::TestDatabase;

pub const SITE: &str = "https://stepmark.test";
pub const CLIENT: &Client = &Client { address: None, browser: None };
pub const PASSWORD: &str = "correct horse 电池";
/// The version of the rubric that a new database starts with.
pub const DEFAULT_RUBRIC: RubricVersionId = RubricVersionId(1);

pub struct Team {
    pub service: Service,
    pub db: TestDatabase,
    pub admin: Actor,
    pub lead: Actor,
    /// Ann, Bo and Cy are reviewers.
    pub ann: Actor,
    pub bo: Actor,
    pub cy: Actor,
}

impl Team {
    pub async fn new(db: TestDatabase) -> Team {
        let service = Service::open(&db.location, SITE).await.unwrap();
        let add = async |name: &str, role| {
            Actor::Person(service.add_user(&Actor::Operator, name, role, None).await.unwrap())
        };
        let (admin, lead) = (add("Admin", Role::Admin).await, add("Lead", Role::Lead).await);
        let ann = add("Ann", Role::Reviewer).await;
        let (bo, cy) = (add("Bo", Role::Reviewer).await, add("Cy", Role::Reviewer).await);
        Team { service, db, admin, lead, ann, bo, cy }
    }

    pub async fn import_as(&self, actor: &Actor, name: &str, text: &str) -> Result<ImportReport> {
        Ok(self.service.import(actor, input(name, text), ImportOptions::default(), |_| {}).await?.1)
    }

    pub async fn import_with(&self, options: ImportOptions, text: &str) -> ImportReport {
        self.service.import(&self.lead, input("base.jsonl", text), options, |_| {}).await.unwrap().1
    }

    pub async fn exported(&self, kind: ExportKind, options: ExportOptions) -> String {
        let mut export = self.service.export(&self.lead, kind, &Filter::default(), options).await.unwrap();
        let mut bytes = Vec::new();
        while let Some(chunk) = export.next_chunk().await.unwrap() {
            bytes.extend(chunk);
        }
        String::from_utf8(bytes).unwrap()
    }

    /// Imports the records as a run, and returns its trajectories in task order.
    pub async fn add_run(&self, run: &str, records: impl IntoIterator<Item = Value>) -> Vec<TrajectoryId> {
        let report = self.import_as(&self.lead, &format!("{run}.jsonl"), &lines(records)).await.unwrap();
        assert_eq!(report.problems, []);
        let filter = Filter { run: Some(run.to_owned()), ..Filter::default() };
        self.service.matching_ids(&self.lead, &filter).await.unwrap()
    }

    /// `N` trajectories that code marks as passed.
    pub async fn trajectories<const N: usize>(&self) -> [TrajectoryId; N] {
        let records = (1..=N).map(|task| step_log(&task.to_string(), json!({"reward": 1})));
        self.add_run("base", records).await.try_into().unwrap()
    }

    pub async fn mark(&self, trajectory: TrajectoryId, span: &str, on: bool) {
        if on {
            self.service.mark_decision_points(&self.lead, trajectory, &[span]).await.unwrap();
        } else {
            self.service.unmark_decision_points(&self.lead, trajectory, &[span]).await.unwrap();
        }
    }

    pub async fn round(&self, reviewers: &[&Actor], trajectories: &[TrajectoryId]) -> WorklistId {
        let new = worklist(WorklistKind::Round, reviewers, trajectories, 1);
        self.service.create_worklist(&self.lead, new).await.unwrap()
    }

    pub async fn queue(
        &self,
        reviewers: &[&Actor],
        trajectories: &[TrajectoryId],
        reviews_each: usize,
    ) -> WorklistId {
        let new = worklist(WorklistKind::Queue, reviewers, trajectories, reviews_each);
        self.service.create_worklist(&self.lead, new).await.unwrap()
    }

    pub async fn submit(&self, actor: &Actor, review: ReviewKey, answers: Vec<Answer>) -> Saved {
        let saved = self.service.save(actor, save(actor, review, answers, true)).await.unwrap();
        assert_eq!(saved.missing, []);
        saved
    }

    /// The lead decides in a queue or round, whatever was decided before.
    pub async fn decide(
        &self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        answer: Answer,
        why: Difference,
    ) -> Result<()> {
        let rubric_version = self.service.worklist(&self.lead, worklist).await?.worklist.rubric_version;
        let key = ReviewKey { rubric_version, ..within(worklist, trajectory) };
        self.service.decide(&self.lead, key, Some(Adjudication { answer, why }).into()).await
    }

    /// What the list shows `viewer` of a trajectory: its outcome, whether people gave it, and its state.
    pub async fn standing(&self, viewer: &Actor, trajectory: TrajectoryId) -> (Outcome, bool, ReviewState) {
        let row = self.service.listed(viewer, trajectory).await.unwrap();
        (row.outcome, row.by_people, row.review)
    }

    pub async fn gate(&self, run: &str, base: Option<&str>, min_pass_rate: Option<f64>) -> Gate {
        let question = GateQuestion { run: run.to_owned(), base: base.map(str::to_owned), min_pass_rate };
        self.service.gate(&self.lead, &question).await.unwrap()
    }

    pub async fn move_run(&self, run: &str, suite: &str) {
        self.service.describe_run(&self.lead, run, &RunAbout::default(), Some(suite)).await.unwrap();
    }

    /// What people have worked on stays, unless it is among `including`.
    pub async fn delete_run(&self, run: &str, including: &[TrajectoryId]) {
        let removal =
            Removal { run: Some(run.to_owned()), including: including.to_vec(), ..Removal::default() };
        self.service.remove(&self.lead, &removal).await.unwrap();
    }

    /// Reviews a failed trajectory, and puts a case of it in the regression suite.
    pub async fn regression_case(&self, trajectory: TrajectoryId) -> CaseId {
        self.submit(&self.ann, alone(trajectory), whole("failed")).await;
        let draft = self.service.case_draft(&self.lead, trajectory).await.unwrap();
        let case =
            self.service.create_case(&self.lead, trajectory, None, Some(ready(&draft.text))).await.unwrap();
        self.service.add_to_regression(&self.lead, case).await.unwrap();
        case
    }

    /// Puts the trajectory's first step under the theme of that name.
    pub async fn file(&self, actor: &Actor, theme: &str, trajectory: TrajectoryId) -> ThemeId {
        let passage = Passage { trajectory, span: "1".to_owned(), quote: String::new() };
        self.service.file_under(actor, &ThemeChoice::Name(theme.to_owned()), vec![passage]).await.unwrap()
    }

    /// Ann reviews `count` of the run's failures, drawn at random. Returns them in that order.
    pub async fn read_at_random(&self, run: &str, count: usize) -> Vec<TrajectoryId> {
        let filter = Filter { outcome: Some(Outcome::Failed), ..Filter::of_run(run) };
        let sample_share =
            share_for(count, self.service.matching_ids(&self.lead, &filter).await.unwrap().len());
        let draw = Some(Draw { filter, top_share: 0.0, sample_share, ..Draw::default() });
        let new = NewWorklist { draw, ..worklist(WorklistKind::Queue, &[&self.ann], &[], 1) };
        let (queue, mut read) = (self.service.create_worklist(&self.lead, new).await.unwrap(), Vec::new());
        while let Some(trajectory) = self.service.next_trajectory(&self.ann, queue).await.unwrap() {
            self.submit(&self.ann, within(queue, trajectory), whole("failed")).await;
            read.push(trajectory);
        }
        read
    }

    pub async fn check_all(&self, trajectories: &[TrajectoryId], themes: &[ThemeId]) {
        for &trajectory in trajectories {
            self.service.check_for(&self.ann, trajectory, themes).await.unwrap();
        }
    }

    pub async fn theme_in(&self, run: &str, theme: ThemeId) -> ThemeCount {
        let report = self.service.report(&self.lead, run, Damaged::Included).await.unwrap();
        report.themes.into_iter().find(|each| each.id == theme).unwrap()
    }

    /// The details of the audit log's entries for an action, the newest first.
    pub async fn audited(&self, action: &str) -> Vec<String> {
        let (entries, _) = self.service.audit_log(&self.admin, Some(action), None).await.unwrap();
        entries.into_iter().map(|entry| entry.detail).collect()
    }

    pub async fn group(&self, name: &str, members: &[&Actor]) -> GroupId {
        let group = self.service.create_group(&self.admin, name).await.unwrap();
        let settings =
            GroupSettings { name: name.to_owned(), members: members.iter().map(|actor| id(actor)).collect() };
        self.service.change_group(&self.admin, group, settings).await.unwrap();
        group
    }

    pub async fn restrict(&self, run: &str, group: GroupId) {
        self.service.restrict_run(&self.admin, run, Some([group].into())).await.unwrap();
    }

    /// The service as a request of the actor's gets it now.
    pub async fn reached_by(&self, actor: &Actor) -> Service {
        self.service.narrowed_to(actor).await.unwrap()
    }

    /// The runs that the actor is shown, the newest first.
    pub async fn runs_of(&self, actor: &Actor) -> Vec<String> {
        self.reached_by(actor).await.runs(actor).await.unwrap().into_iter().map(|counts| counts.run).collect()
    }

    /// A new token of the actor's, as the actor that it makes.
    pub async fn token_of(&self, actor: &Actor, limits: TokenLimits) -> Actor {
        let token = self.service.create_token(actor, id(actor), "script", limits).await.unwrap();
        self.service.actor_for_token(&token).await.unwrap()
    }

    /// Whose reviews of a trajectory `viewer` can see.
    pub async fn seen_by(&self, viewer: &Actor, trajectory: TrajectoryId) -> Vec<String> {
        let reviews = self.service.reviews(viewer, trajectory).await.unwrap();
        reviews.into_iter().map(|review| review.reviewer).collect()
    }
}

pub fn input(name: &str, text: &str) -> Vec<Input> {
    vec![Input { name: name.to_owned(), source: Source::Stream(Box::new(Cursor::new(text.to_owned()))) }]
}

pub fn id(actor: &Actor) -> UserId {
    actor.person().unwrap().id
}

/// Why a call was refused, if it was.
pub fn refusal<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind)
}

pub fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// A record of two tool calls, whose steps are the spans `1` and `2`. `fields` add to it or replace.
pub fn step_log(task: &str, fields: Value) -> Value {
    let mut record = json!({"task_id": task, "instruction": "Refund the order", "steps": [
        {"step_id": 1, "thought": "Find it first", "action": "look_up", "observation": "delivered"},
        {"step_id": 2, "action": "refund", "action_input": {"order": 7}, "observation": "done"},
    ]});
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

pub fn worklist(
    kind: WorklistKind,
    reviewers: &[&Actor],
    trajectories: &[TrajectoryId],
    reviews_each: usize,
) -> NewWorklist {
    let reviewers = reviewers.iter().map(|actor| id(actor)).collect();
    NewWorklist {
        overlap: Overlap::each(reviews_each),
        ..NewWorklist::plain(kind, "Week 1", DEFAULT_RUBRIC, reviewers, trajectories.to_vec())
    }
}

/// A review outside any queue or round.
pub fn alone(trajectory: TrajectoryId) -> ReviewKey {
    ReviewKey { trajectory, rubric_version: DEFAULT_RUBRIC, worklist: None }
}

pub fn within(worklist: WorklistId, trajectory: TrajectoryId) -> ReviewKey {
    ReviewKey { worklist: Some(worklist), ..alone(trajectory) }
}

pub fn question(span: &str, criterion: &str) -> Question {
    Question { span: span.to_owned(), criterion: criterion.to_owned() }
}

pub fn answer(span: &str, criterion: &str, value: &str) -> Answer {
    let question = question(span, criterion);
    Answer { question, state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() }
}

/// All that the default rubric asks about a whole trajectory.
pub fn whole(completion: &str) -> Vec<Answer> {
    vec![answer("", "completion", completion), answer("", "process", "good")]
}

/// A save with an id of its own, from the one page that a test keeps open.
pub fn save(actor: &Actor, review: ReviewKey, answers: Vec<Answer>, submit: bool) -> Save {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    let sender = Sender { page: "page".to_owned(), sequence: number as i64 };
    Save { sender, id: number.to_string(), reviewer: id(actor), review, answers, submit, ..Save::default() }
}

/// One step of the session `s`, as a line of a step log.
pub fn step_line(number: i64) -> Value {
    json!({"session_id": "s", "step_id": number, "action": "act", "observation": format!("result {number}")})
}

/// A record that polls in vain `polls` times, and is the more suspicious the more it does.
pub fn polling(task: usize, polls: usize) -> Value {
    let poll =
        |step| json!({"step_id": step, "action": "get_status", "action_input": {}, "observation": "waiting"});
    let steps: Vec<Value> =
        (1..=polls).map(poll).chain([json!({"step_id": polls + 1, "content": "It is waiting."})]).collect();
    json!({"task_id": task, "instruction": "Say how the job is doing", "steps": steps})
}

/// With all that the regression suite asks for.
pub fn ready(text: &CaseText) -> CaseText {
    let said = || "said".to_owned();
    CaseText {
        replayable: true,
        expected_behavior: said(),
        expected_state: said(),
        root_cause_hypothesis: said(),
        failure_category: said(),
        risk_shown: said(),
        ..text.clone()
    }
}

/// A trial for each reward, of the tasks 0, 1, 2 and so on.
pub fn rewarded(rewards: impl IntoIterator<Item = f64>) -> Vec<Value> {
    rewards
        .into_iter()
        .zip(0..)
        .map(|(reward, task)| step_log(&task.to_string(), json!({"reward": reward})))
        .collect()
}
