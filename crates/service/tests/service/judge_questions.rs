//! Questions in plain words, themes that a model proposes and counts, and drafts of instructions.

use serde_json::json;
use stepmark_model::Protocol::OpenAi;
use stepmark_model::{Answer, ErrorKind, Filter, JudgingId, JudgingState, Lang, ProposedTheme};
use stepmark_service::{JobRequest, ThemeChange};
use stepmark_store::testing::TestDatabase;

use crate::judging::*;
use crate::team::*;

stepmark_store::on_both_databases!(
    a_questions_hits_have_quotes_and_it_becomes_a_criterion,
    themes_are_proposed_edited_and_counted_in_one_call_each,
    a_job_that_ends_while_it_is_read_is_never_done_without_its_proposal,
    a_draft_learns_only_from_the_development_split,
);

async fn groups(bench: &Bench, job: JudgingId) -> Vec<(String, usize)> {
    let groups =
        bench.team.service.job_detail(&bench.team.lead, job, None, 1).await.unwrap().groups.into_iter();
    groups.filter(|group| group.trajectories > 0).map(|group| (group.title.en, group.trajectories)).collect()
}

fn counted(all: &[(&str, usize)]) -> Vec<(String, usize)> {
    all.iter().map(|(title, count)| (title.to_string(), *count)).collect()
}

async fn a_questions_hits_have_quotes_and_it_becomes_a_criterion(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(6)).await;
    bench.model.script(|request| match request.text() {
        text if text.contains("Go away") => request.reply(says("yes", &["Go away"])),
        text if text.contains("order 1") => request.reply(says("yes", &[])),
        _ => request.reply(says("no", &[])),
    });
    let ask = JobRequest::Ask { endpoint: bench.endpoint, question: "Was it rude?".to_owned() };
    let job = bench.run(ask.clone(), "shop").await.judging.id;
    assert_eq!(
        groups(&bench, job).await,
        counted(&[("Yes", 2), ("No", 3), ("Not judged", 1), ("Unparsable", 1)])
    );
    assert_eq!(
        service.job_detail(lead, job, None, 1).await.unwrap().items[0].answers[0].1.quotes[0].text,
        "Go away"
    );
    let hits = Filter { slice: Some(format!("job:{job}:yes")), ..Filter::default() };
    assert_eq!(service.matching_ids(lead, &hits).await.unwrap(), [ids[0], ids[3]]);
    assert_eq!((bench.run(ask, "shop").await.counts.reused, bench.model.requests().len()), (5, 7));

    let version = service.question_as_criterion(lead, job, DEFAULT_RUBRIC).await.unwrap();
    assert_eq!(service.question_as_criterion(lead, job, DEFAULT_RUBRIC).await.unwrap(), version);
    let rubric = service.rubric_version(lead, version).await.unwrap().0.rubric;
    assert_eq!(rubric.criteria.last().unwrap().question.en, "Was it rude?");
}

async fn themes_are_proposed_edited_and_counted_in_one_call_each(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, admin, ann, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(6)).await;
    assert_eq!(
        refusal(service.propose_themes(lead, bench.endpoint, None, Lang::En).await),
        Some(ErrorKind::Invalid)
    );
    service.comment(ann, ids[0], "1", "Rude to bo@example.com").await.unwrap();
    let themes =
        json!([{"name": "Rude", "description": "Insults."}, {"name": "Curt", "description": "One word."}]);
    bench.model.script(move |request| request.reply(json!({"explanation": "Manners.", "themes": themes})));
    let job = service.propose_themes(lead, bench.endpoint, Some("shop".into()), Lang::En).await.unwrap();
    let mut proposal = bench.finish(job).await.judging.proposal.unwrap();
    assert!(
        bench.model.requests()[0].text().contains("Rude to <")
            && service.themes(lead).await.unwrap().is_empty()
    );
    assert_eq!(
        refusal(service.judging(admin, job).await),
        Some(ErrorKind::NotFound),
        "its notes may be blind to another"
    );
    proposal.themes[1] = ProposedTheme { name: "Terse".to_owned(), description: "Says only no.".to_owned() };
    for _ in 0..2 {
        service.add_proposed_themes(lead, job, &proposal.themes).await.unwrap();
    }

    let rude = bench.team.file(ann, "Rude", ids[0]).await;
    bench.model.script(|request| match request.text() {
        text if text.contains("Go away") => request.reply(says(json!(["theme_1"]), &["Go away"])),
        text if text.contains("\nNo\n") => request.reply(says(json!(["theme_2"]), &["No"])),
        text if text.contains("order 4") => request.reply(says(json!([]), &[])),
        _ => request.reply("I would rather not."),
    });
    let job = bench.run(JobRequest::CountThemes { endpoint: bench.endpoint }, "shop").await.judging.id;
    assert!(bench.model.requests().len() == 7 && bench.model.requests()[1].text().contains("Says only no."));
    let rest = [("Fits none", 1), ("Not judged", 1), ("Unparsable", 1)];
    assert_eq!(groups(&bench, job).await, counted(&[&[("Rude", 2), ("Terse", 2)], &rest[..]].concat()));
    assert_eq!(service.job_detail(lead, job, None, 1).await.unwrap().groups[0].agreement, Some((1, 1)));
    service.change_theme(lead, stepmark_model::ThemeId(2), ThemeChange::MergeInto(rude)).await.unwrap();
    assert_eq!(groups(&bench, job).await, counted(&[&[("Rude", 4)], &rest[..]].concat()));
}

async fn a_job_that_ends_while_it_is_read_is_never_done_without_its_proposal(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(1)).await;
    bench.model.script(|request| request.reply(json!({"explanation": "Manners.", "themes": []})));
    for attempt in 0..12 {
        service.comment(ann, ids[0], "1", &format!("Rude, {attempt}")).await.unwrap();
        let job = service.propose_themes(lead, bench.endpoint, None, Lang::En).await.unwrap();
        let first_seen_done = async {
            loop {
                let seen = service.judging(lead, job).await.unwrap();
                if seen.state != JudgingState::Running {
                    return seen;
                }
            }
        };
        let (seen, finished) = tokio::join!(first_seen_done, bench.finish(job));
        assert!(seen.state == JudgingState::Done && seen.judging.proposal.is_some());
        assert_eq!(seen.judging.tokens.total(), finished.judging.tokens.total());
    }
}

async fn a_draft_learns_only_from_the_development_split(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(12)).await;
    bench.model.script(|request| request.reply(says("complete", &[])));
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    for &id in &ids {
        let noted = Answer { note: format!("NOTE-{id}."), ..answer("", "completion", "failed") };
        bench.team.submit(ann, alone(id), vec![noted, answer("", "process", "poor")]).await;
    }
    bench.model.script(|request| {
        request.reply(json!({"explanation": "Too lenient.", "instructions": "Be strict."}))
    });
    let proposal =
        bench.finish(service.draft_instructions(lead, judge).await.unwrap()).await.judging.proposal.unwrap();
    let sent = bench.model.requests().pop().unwrap();
    let mut mentioned =
        Vec::from_iter(ids.iter().copied().filter(|id| sent.text().contains(&format!("NOTE-{id}."))));
    let mut differing =
        Vec::from_iter(service.differing(lead, judge).await.unwrap().iter().map(|each| each.trajectory.id));
    differing.sort_unstable();
    mentioned.sort_unstable();
    assert_eq!(mentioned, differing);
    assert!((1..12).contains(&mentioned.len()) && !sent.text().contains("Ann"));
    assert_eq!(proposal.instructions, "Be strict.");
    assert_eq!(service.judge_versions(lead, judge).await.unwrap().len(), 1, "until the lead accepts it");
}
