//! The router over a small database, and requests to it.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{HeaderMap, Request, StatusCode, header};
use serde_json::{Value, json};
use stepmark_model::{
    Adjudication, Answer, AnswerState, Client, Difference, Keyed, Passage, Question, ReviewKey, Role,
    RubricVersionId, Save, Sender, ThemeChoice, TokenLimits, TrajectoryId, User, UserId, WorklistId,
    WorklistKind,
};
use stepmark_service::{Actor, NewWorklist, Service};
use stepmark_store::testing::TestDatabase;
use tower::ServiceExt;

pub const HOST: &str = "stepmark.test";
pub const PASSWORD: &str = "a-long-password";

pub const MEMBERS: [Role; 3] = [Role::Reviewer, Role::Lead, Role::Admin];

pub struct Site {
    pub service: Service,
    pub db: TestDatabase,
    router: Router,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// What a request carries.
#[derive(Clone, Copy)]
pub enum Sent<T> {
    Nothing,
    Form(T),
    Json(T),
    /// The content of an uploaded file.
    File(T),
}

pub fn get(path: &str) -> Builder {
    Request::get(path).header(header::HOST, HOST)
}

pub fn post(path: &str) -> Builder {
    Request::post(path).header(header::HOST, HOST)
}

/// A record whose one step is the span `1`, with `text` wherever a record holds text.
pub fn record(text: &str) -> Value {
    let step =
        json!({"step_id": 1, "thought": text, "action": text, "action_input": text, "observation": text});
    json!({"task_id": text, "instruction": text, "model": text, "run": text, "extra": text, "steps": [step]})
}

/// About the whole trajectory.
pub fn answer(criterion: &str, value: &str) -> Answer {
    let question = Question { span: String::new(), criterion: criterion.to_owned() };
    Answer { question, state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() }
}

impl Site {
    /// User 1 is a spare reviewer. Users 2 to 4 are named after their roles.
    pub async fn new(db: TestDatabase, scheme: &str) -> Site {
        let service = Service::open(&db.location, &format!("{scheme}://{HOST}")).await.unwrap();
        service.add_user(&Actor::Operator, "spare", Role::Reviewer, None).await.unwrap();
        for role in MEMBERS {
            service.add_user(&Actor::Operator, role.key(), role, Some(PASSWORD)).await.unwrap();
        }
        Site { router: stepmark::http::router(service.clone(), None, Vec::new()), service, db }
    }

    /// Adds import 1, trajectory 1, and queue 1 and round 2 for every role, all with `text` as their words.
    /// Trajectory 2 is in the run `other` and the conversation `c`.
    pub async fn fill(&self, text: &str) {
        let upload = post("/imports").header(header::COOKIE, self.cookie(Role::Lead).await);
        let reply = self.send(upload, Sent::File(&record(text).to_string())).await;
        assert_eq!(reply.header("location"), "/imports/1", "{}", reply.text);
        self.service.mark_decision_points(&Actor::Operator, TrajectoryId(1), &["1"]).await.unwrap();
        for kind in [WorklistKind::Queue, WorklistKind::Round] {
            self.add_worklist(kind, text, TrajectoryId(1)).await;
        }
        let mut other = record(text);
        (other["run"], other["conversation_id"], other["reward"]) = ("other".into(), "c".into(), 1.into());
        let upload = post("/imports").header(header::COOKIE, self.cookie(Role::Lead).await);
        self.send(upload, Sent::File(&other.to_string())).await;
        self.add_gold(text).await;
    }

    /// Adds trajectories 3 and 4 in the run `gold`, and round 3. In it, others differed on the first, and one of them decided,
    /// and made case 1 and theme 1 of it.
    async fn add_gold(&self, text: &str) {
        let (service, operator) = (&self.service, &Actor::Operator);
        let lines = [0, 1].map(|trial| {
            let mut record = record(text);
            (record["run"], record["trial"]) = ("gold".into(), trial.into());
            record.to_string()
        });
        let upload = post("/imports").header(header::COOKIE, self.cookie(Role::Lead).await);
        self.send(upload, Sent::File(&lines.join("\n"))).await;
        let people = [
            service.user_named(operator, "spare").await.unwrap(),
            service.add_user(operator, "other", Role::Lead, None).await.unwrap(),
        ];
        let new = NewWorklist::plain(
            WorklistKind::Round,
            text,
            RubricVersionId(1),
            people.iter().map(|user| user.id).collect(),
            vec![TrajectoryId(3)],
        );
        let round = service.create_worklist(operator, new).await.unwrap();
        self.grade(&people[0], round, TrajectoryId(3), "complete").await;
        self.grade(&people[1], round, TrajectoryId(3), "failed").await;
        service.reveal(operator, round).await.unwrap();
        let verdict = Answer { note: text.to_owned(), ..answer("completion", "failed") };
        let key = ReviewKey {
            trajectory: TrajectoryId(3),
            rubric_version: RubricVersionId(1),
            worklist: Some(round),
        };
        let verdict = Some(Adjudication { answer: verdict, why: Difference::Slip });
        service.decide(&Actor::Person(people[1].clone()), key, verdict.into()).await.unwrap();
        service
            .create_case(&Actor::Person(people[1].clone()), TrajectoryId(3), Some(text), None)
            .await
            .unwrap();
        let passage = Passage { trajectory: TrajectoryId(3), span: "1".to_owned(), quote: text.to_owned() };
        let theme = ThemeChoice::Name(text.to_owned());
        service.file_under(&Actor::Person(people[1].clone()), &theme, vec![passage]).await.unwrap();
    }

    pub async fn grade(&self, user: &User, worklist: WorklistId, trajectory: TrajectoryId, completion: &str) {
        let answers = vec![answer("completion", completion), answer("process", "good")];
        let status = self.service.worklist(&Actor::Operator, worklist).await.unwrap();
        let rubric_version = status.worklist.rubric_version;
        let review = ReviewKey { trajectory, rubric_version, worklist: Some(worklist) };
        let submit = async |id: &str, answers| {
            let save = Save {
                id: id.to_owned(),
                sender: Sender { page: "page".to_owned(), sequence: 0 },
                reviewer: user.id,
                review,
                answers,
                submit: true,
                ..Save::default()
            };
            self.service.save(&Actor::Person(user.clone()), save).await.unwrap().missing
        };
        // Its task may have checkpoints by now.
        let rest =
            submit("1", answers).await.into_iter().map(|question| Answer { question, ..answer("", "yes") });
        assert_eq!(submit("2", rest.collect()).await, []);
    }

    pub async fn add_worklist(&self, kind: WorklistKind, text: &str, trajectory: TrajectoryId) -> WorklistId {
        let new = NewWorklist {
            instructions: text.to_owned(),
            ..NewWorklist::plain(
                kind,
                text,
                RubricVersionId(1),
                vec![UserId(2), UserId(3), UserId(4)],
                vec![trajectory],
            )
        };
        self.service.create_worklist(&Actor::Operator, new).await.unwrap()
    }

    /// Adds the guest, and a queue that hands them the trajectory.
    pub async fn add_guest(&self, trajectory: TrajectoryId) -> WorklistId {
        let guest =
            self.service.add_user(&Actor::Operator, "guest", Role::Guest, Some(PASSWORD)).await.unwrap();
        let new = NewWorklist::plain(
            WorklistKind::Queue,
            "handed",
            RubricVersionId(1),
            vec![guest.id],
            Vec::from([trajectory]),
        );
        let queue = self.service.create_worklist(&Actor::Operator, new).await.unwrap();
        self.service.add_to_queue(&Actor::Operator, queue, &[trajectory], Some(guest.id)).await.unwrap();
        queue
    }

    pub async fn user(&self, role: Role) -> User {
        self.service.user_named(&Actor::Operator, role.key()).await.unwrap()
    }

    /// The `Cookie` header of a new sign-in.
    pub async fn cookie(&self, role: Role) -> String {
        format!(
            "stepmark_sign_in={}",
            self.service.sign_in(role.key(), PASSWORD, &Client::default()).await.unwrap()
        )
    }

    /// The `Authorization` header of a new token.
    pub async fn bearer(&self, role: Role, limits: impl Into<TokenLimits>) -> String {
        let user = self.user(role).await.id;
        format!("Bearer {}", self.service.create_token(&Actor::Operator, user, "test", limits).await.unwrap())
    }

    pub async fn send(&self, request: Builder, sent: Sent<&str>) -> Reply {
        let typed = |request: Builder, media_type| request.header(header::CONTENT_TYPE, media_type);
        let (request, body) = match sent {
            Sent::Nothing => (request, String::new()),
            Sent::Form(fields) => (typed(request, "application/x-www-form-urlencoded"), fields.to_owned()),
            Sent::Json(json) => (typed(request, "application/json"), json.to_owned()),
            Sent::File(content) => (
                typed(request, "multipart/form-data; boundary=cut"),
                format!(
                    "--cut\r\nContent-Disposition: form-data; name=\"files\"; filename=\"upload.json\"\r\n\r\n{content}\r\n--cut--\r\n"
                ),
            ),
        };
        self.send_body(request, body.into()).await
    }

    pub async fn send_body(&self, request: Builder, body: Body) -> Reply {
        let response = self.router.clone().oneshot(request.body(body).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        let text = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap()).into_owned();
        Reply { status: parts.status, headers: parts.headers, text }
    }
}
