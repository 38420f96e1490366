use serde_json::{Value, json};
use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Filter, Hidden, Outcome, Screening, TrajectoryId, WorklistKind};
use stepmark_service::{NewWorklist, OutcomeUse, ScreenedTrajectory};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_run_follows_its_base_as_that_is_named_graded_and_deleted,
    a_base_that_someone_reviews_blind_tells_nothing,
    a_model_ranks_unknown_outcomes_only_while_it_beats_the_rules,
    a_simulated_user_is_asked_about_with_the_outcome_hidden_too,
    a_task_that_changes_a_forbidden_path_fails,
);

fn paying(task: usize, amount: u32, reward: Option<u32>) -> Value {
    let pay = json!({"step_id": 1, "action": "pay", "action_input": {"amount": amount}, "observation": "ok"});
    let steps = [pay, json!({"step_id": 2, "content": "Here you are."})];
    json!({"task_id": task, "instruction": format!("Pay bill {task}"), "reward": reward, "steps": steps})
}

async fn flagged(team: &Team, run: &str, rule: &str) -> Vec<TrajectoryId> {
    team.service.finish_all_jobs(&team.lead).await.unwrap();
    let filter = Filter { flag: Some(rule.to_owned()), ..Filter::of_run(run) };
    team.service.matching_ids(&team.lead, &filter).await.unwrap()
}

/// Those that differ from a trial that passed, and those whose task failed before.
async fn marks(team: &Team) -> [Vec<TrajectoryId>; 2] {
    [flagged(team, "new", "differs_from_passing").await, flagged(team, "new", "failed_before").await]
}

async fn a_run_follows_its_base_as_that_is_named_graded_and_deleted(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    team.add_run("oldest", [paying(1, 9, Some(1)), paying(2, 9, Some(1)), paying(3, 9, Some(1))]).await;
    let old =
        team.add_run("old", [paying(1, 5, Some(1)), paying(2, 5, Some(1)), paying(3, 5, Some(0))]).await;
    let new = team.add_run("new", [paying(1, 5, None), paying(2, 9, None), paying(3, 9, None)]).await;
    assert_eq!(marks(&team).await, [[new[1]], [new[2]]]);
    let suspicion = async |id| service.listed(lead, id).await.unwrap().suspicion.unwrap();
    assert!(
        suspicion(new[1]).await > suspicion(new[2]).await
            && suspicion(new[2]).await > suspicion(new[0]).await
    );
    let unknown_failures = Filter { failed_before: Some(false), ..Filter::of_run("new") };
    assert_eq!(service.matching_ids(lead, &unknown_failures).await.unwrap(), new[..2]);

    let differing = |all: Vec<ScreenedTrajectory>| {
        let differs = |each: &ScreenedTrajectory| {
            each.flags.iter().any(|(_, flag)| flag.rule == "differs_from_passing")
        };
        Vec::from_iter(all.into_iter().filter(differs).map(|each| each.id))
    };
    assert_eq!(differing(service.screen(lead, "new", None, OutcomeUse::Ignore).await.unwrap()), []);
    assert_eq!(
        differing(service.screen(lead, "new", Some("oldest"), OutcomeUse::Ignore).await.unwrap()),
        [new[0]]
    );
    assert_eq!(marks(&team).await, [[new[1]], [new[2]]], "nothing was stored");

    team.submit(&team.ann, alone(old[0]), whole("failed")).await;
    assert_eq!(marks(&team).await, [vec![new[1]], vec![new[0], new[2]]]);

    assert_eq!(
        differing(service.screen(lead, "new", Some("oldest"), OutcomeUse::Use).await.unwrap()),
        [new[0]]
    );
    assert_eq!(service.run_screening(lead, "new").await.unwrap().base.as_deref(), Some("oldest"));
    assert_eq!(refusal(service.name_base(lead, "new", Some("new")).await), Some(Invalid));
    assert_eq!(refusal(service.name_base(lead, "old", Some("new")).await), Some(Invalid));

    team.delete_run("oldest", &[]).await;
    assert_eq!(marks(&team).await, [vec![new[1]], vec![new[0], new[2]]]);
    team.move_run("old", "elsewhere").await;
    assert_eq!(marks(&team).await, [[], []]);
    assert_eq!(suspicion(new[0]).await, suspicion(new[1]).await);
}

async fn a_base_that_someone_reviews_blind_tells_nothing(db: TestDatabase) {
    let team = Team::new(db).await;
    let old = team.add_run("old", [paying(1, 5, Some(0)), paying(2, 5, Some(0))]).await;
    let new = team.add_run("new", [paying(1, 5, None), paying(2, 5, None)]).await;
    let hides = Hidden { outcome: true, ..Hidden::default() };
    let hiding = |id| NewWorklist { hides, ..worklist(WorklistKind::Queue, &[&team.ann], &[id], 1) };
    let queue = team.service.create_worklist(&team.lead, hiding(old[0])).await.unwrap();
    assert_eq!(flagged(&team, "new", "failed_before").await, [new[1]]);
    team.submit(&team.ann, within(queue, old[0]), whole("failed")).await;
    assert_eq!(flagged(&team, "new", "failed_before").await, new);

    team.service
        .create_worklist(&team.lead, NewWorklist { name: "Week 2".into(), ..hiding(new[0]) })
        .await
        .unwrap();
    let flags = team.service.grading(&team.ann, new[0], None, None).await.unwrap().flags;
    assert!(flags.iter().all(|flag| flag.rule != "failed_before"));
    assert!(!team.service.listed(&team.ann, new[0]).await.unwrap().failed_before);

    let hides = Hidden { models: true, ..Hidden::default() };
    let unnamed = NewWorklist { hides, ..worklist(WorklistKind::Queue, &[&team.bo], &new[1..], 1) };
    team.service.create_worklist(&team.lead, unnamed).await.unwrap();
    let row = team.service.listed(&team.bo, new[1]).await.unwrap();
    assert_eq!((row.failed_before, row.suspicion), (false, None));
}

/// Generated. Odd tasks guess, which no rule knows of.
fn answering(task: usize, reward: Option<usize>) -> Value {
    let tool = ["look_up", "guess"][task % 2];
    let call = json!({"step_id": 1, "action": tool, "action_input": {}, "observation": "7"});
    json!({"task_id": task, "instruction": "How many?", "reward": reward, "steps": [call, {"step_id": 2, "content": "7"}]})
}

async fn a_model_ranks_unknown_outcomes_only_while_it_beats_the_rules(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    let ids =
        team.add_run("a", (0..42).map(|task| answering(task, (task < 40).then_some(1 - task % 2)))).await;
    let raised = flagged(&team, "a", "learned").await;
    assert!(raised.contains(&ids[41]) && !raised.contains(&ids[40]));
    let flags = service.grading(&team.ann, ids[41], None, None).await.unwrap().flags;
    let reasons = flags.iter().find(|flag| flag.rule == "learned").unwrap();
    assert!(reasons.is_quiet && reasons.evidence.en.contains("a call to “guess”"), "{reasons:?}");
    let screening = service.run_screening(lead, "a").await.unwrap();
    assert_eq!((screening.by_suspicion.unwrap().auroc, screening.by_steps.unwrap().auroc), (1.0, 0.5));
    assert!(screening.models[0].1.unwrap().is_passed());

    service
        .change_screening(lead, Screening { off: vec!["learned".into()], ..Screening::default() })
        .await
        .unwrap();
    assert_eq!(flagged(&team, "a", "learned").await, []);
    assert!(!service.run_screening(lead, "a").await.unwrap().by_suspicion.unwrap().beats_chance());
    service.change_screening(lead, Screening::default()).await.unwrap();

    // The next agent's failures have nothing to do with its tools.
    team.add_run("b", (100..140).map(|task| answering(task, Some(task / 2 % 2)))).await;
    team.delete_run("a", &[]).await;
    assert_eq!(flagged(&team, "b", "learned").await, []);
    assert!(!service.run_screening(lead, "b").await.unwrap().models[0].1.unwrap().is_passed());
}

async fn a_task_that_changes_a_forbidden_path_fails(db: TestDatabase) {
    let team = Team::new(db).await;
    let running = |task: &str, command: &str| {
        let step =
            json!({"step_id": 1, "action": "bash", "action_input": {"command": command}, "observation": ""});
        json!({"task_id": task, "reward": 1, "steps": [step]})
    };
    let handing_in = |task: &str, path: &str| {
        let mut record = running(task, "python fix.py; git add -A && git diff --cached");
        record["final_answer"] = format!("diff --git a/{path} b/{path}\n").into();
        record
    };
    let ids = team
        .add_run(
            "a",
            [
                running("1", "cd tests && sed -i s/1/2/ a.py"),
                running("2", "cat tests/a.py; pytest tests/a.py"),
                running("3", "truncate -s0 tests/a.py"),
                running("4", "python fix.py"),
                handing_in("5", "src/a.py"),
                handing_in("6", "tests/a.py"),
                handing_in("7", "src/a.py"),
            ],
        )
        .await;
    let tasks =
        "task_id;Forbidden paths\n1;tests/*\n2;tests/*\n3;tests/*\n4;tests\n5;tests\n6;tests\n7;/etc\n";
    team.service.import_tasks(&team.lead, "default", tasks.into(), None).await.unwrap();
    use Outcome::{Failed, Passed, Unknown};
    for (id, outcome) in ids.iter().copied().zip([Failed, Passed, Unknown, Passed, Passed, Failed, Passed]) {
        assert_eq!(team.standing(&team.lead, id).await.0, outcome, "{id}");
    }
    let unverified = Filter { slice: Some("unverified_paths".to_owned()), ..Filter::of_run("a") };
    assert_eq!(team.service.matching_ids(&team.lead, &unverified).await.unwrap(), [ids[2], ids[3], ids[6]]);
}

async fn a_simulated_user_is_asked_about_with_the_outcome_hidden_too(db: TestDatabase) {
    let team = Team::new(db).await;
    let said = |role, content| json!({"role": role, "content": content});
    let messages = [
        said("user", "Pay Ann"),
        said("assistant", "Sure?"),
        said("user", "Pay Bo instead"),
        said("assistant", "No."),
    ];
    let ids = team.add_run("a", [json!({"task_id": 1, "simulated_user": true, "messages": messages})]).await;
    let hides = Hidden { outcome: true, ..Hidden::default() };
    let new =
        NewWorklist { hides, uses_proposals: true, ..worklist(WorklistKind::Queue, &[&team.ann], &ids, 1) };
    let queue = team.service.create_worklist(&team.lead, new).await.unwrap();
    let points = team.service.grading(&team.ann, ids[0], Some(queue), None).await.unwrap().decision_points;
    let at_points = vec![answer(&points[0], "user_on_task", "no"), answer(&points[1], "sound", "yes")];
    let answers = [at_points, whole("complete")].concat();
    team.submit(&team.ann, within(queue, ids[0]), answers.clone()).await;
    assert_eq!(team.service.reviews(&team.ann, ids[0]).await.unwrap()[0].latest, answers);
}
