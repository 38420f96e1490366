//! Judges, by the command line, and one for the tests that go through every route.

use std::process::Command;

use axum::http::header;
use serde_json::{Value, json};
use stepmark_analysis::judging::Split;
use stepmark_llm::testing::{Response, ScriptedEndpoint};
use stepmark_model::{Filter, JudgeSetup, Lang, Protocol, Role, RubricVersionId, TrajectoryId, WorklistKind};
use stepmark_service::{Actor, JobRequest, NewJudging};
use stepmark_store::testing::TestDatabase;

use crate::program::{run, write};
use crate::site::{Sent, Site, post, record};

fn says(answer: &str, explanation: &str) -> Value {
    json!({"explanation": explanation, "quotes": [], "answer": answer})
}

impl Site {
    /// Adds endpoint 1, the run `judged`, and a judge that has read everything and disagrees with a reviewer there.
    /// Job 1 is the judge's, and job 2 a question. `explain` gives its reasons from the prompt.
    pub async fn add_judge(
        &self,
        text: &str,
        explain: impl Fn(&str) -> String + Send + 'static,
    ) -> ScriptedEndpoint {
        let (service, operator) = (&self.service, &Actor::Operator);
        let model = ScriptedEndpoint::start(move |request| {
            let answer = if request.text().contains("\"complete\"") { "complete" } else { "no" };
            request.reply(says(answer, &explain(request.text())))
        })
        .await;
        let mut tasks = (0..).map(|task: u32| task.to_string());
        let mut judged = record(text);
        judged["task_id"] =
            tasks.find(|task| Split::of(Some(task), TrajectoryId(0)) == Split::Development).into();
        judged["run"] = "judged".into();
        self.send(
            post("/imports").header(header::COOKIE, self.cookie(Role::Lead).await),
            Sent::File(&judged.to_string()),
        )
        .await;
        let id = service.matching_ids(operator, &Filter::of_run("judged")).await.unwrap()[0];
        let queue = self.add_worklist(WorklistKind::Queue, "for the judge", id).await;
        self.grade(&self.user(Role::Reviewer).await, queue, id, "failed").await;

        let mut settings = model.settings(Protocol::OpenAi);
        text.clone_into(&mut settings.name);
        let endpoint = service.add_endpoint(operator, settings).await.unwrap();
        let setup = JudgeSetup {
            endpoint: Some(endpoint),
            rubric_version: RubricVersionId(1),
            instructions: text.to_owned(),
            ..JudgeSetup::default()
        };
        let judge = service.create_judge(operator, text, setup).await.unwrap();
        for request in [JobRequest::Judge(judge), JobRequest::Ask { endpoint, question: text.to_owned() }] {
            let new = NewJudging { request, filter: Filter::default(), limit: None, lang: Lang::En };
            service
                .finish_judging(operator, service.start_judging(operator, &new, None).await.unwrap(), |_| {})
                .await
                .unwrap();
        }
        model
    }
}

stepmark_store::on_both_databases!(the_command_judges_with_no_server_and_never_keeps_the_key);

async fn the_command_judges_with_no_server_and_never_keeps_the_key(db: TestDatabase) {
    const KEY: &str = "sk-not-to-be-kept-0123";
    let model = ScriptedEndpoint::start(|_| {
        Response::new(401, json!({"error": {"message": format!("Bad key {KEY}")}}))
    })
    .await;
    let with_key = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stepmark"));
        command
            .args(arguments.split(' '))
            .args(["--db", &db.location, "--json", "--log", "trace"])
            .env("STEPMARK_KEY_MINE", KEY);
        let output = tokio::task::block_in_place(|| command.output().unwrap());
        assert!(!format!("{output:?}").contains(KEY));
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or(Value::Null))
    };
    let counts = |(code, result): (i32, Value)| {
        (code, ["judged", "failed", "reused"].map(|key| result[key].as_i64().unwrap()))
    };
    let records = (0..5).map(|task| format!("{}\n", record(&format!("task {task}"))));
    write(&db, "base.jsonl", &records.collect::<String>());
    run(&db, "import base.jsonl --run base").output();
    let add = format!("model add mine --protocol anthropic --url {} --model m --key-env", model.url);
    run(&db, &format!("{add} PATH")).fails(1, "STEPMARK_KEY_");
    run(&db, &format!("{add} STEPMARK_KEY_MINE")).output();

    let judge = "judge --run base --model mine --criterion completion";
    let plan = run(&db, &format!("{judge} --dry-run --json")).json();
    assert!(plan["estimate"]["calls"] == 5 && plan["prompt"].as_str().unwrap().contains("cannot_judge"));
    run(&db, judge).fails(1, "STEPMARK_KEY_MINE holds no key");
    run(&db, &format!("{judge}x")).fails(1, "no criterion");
    assert!(model.requests().is_empty());
    assert_eq!(with_key("model test mine").0, 1);
    let (code, paused) = with_key(judge);
    assert!(code == 1 && paused["reason"].as_str().unwrap().contains("does not accept the key"));

    model.script(|request| request.reply(says("failed", "It refunded unasked.")));
    assert_eq!(with_key("model test mine").0, 0);
    assert_eq!(counts(with_key(&format!("{judge} --token-cap 10"))), (0, [0, 0, 0]));
    assert_eq!(counts(with_key(&format!("{judge} --limit 2"))), (0, [2, 0, 0]));
    assert_eq!(counts(with_key(judge)), (0, [3, 0, 2]));
    assert_eq!(model.requests().last().unwrap().headers["x-api-key"], KEY);
    assert_eq!(run(&db, "export labels").output().matches(",completion by mine,model,").count(), 5);
    assert_eq!(run(&db, "report --run base --json").json()["judges"][0]["failed"], 5);

    run(&db, "backup copy.db").output();
    let backup = std::fs::read(db.folder.path().join("copy.db")).unwrap();
    assert!(!backup.windows(KEY.len()).any(|bytes| bytes == KEY.as_bytes()));
}
