//! Tokens' limits, and ending sign-ins.

use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::{Draw, Filter, Role, TokenLimits, TokenScope, WorklistKind};
use stepmark_service::{Actor, NewWorklist, token_expiry};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_token_stops_when_it_expires_or_its_owner_becomes_a_guest,
    a_token_that_is_limited_to_runs_reads_and_sends_to_no_other,
    a_sign_in_is_listed_and_ended_by_its_owner_or_an_admin,
);

async fn a_token_stops_when_it_expires_or_its_owner_becomes_a_guest(db: TestDatabase) {
    let team = Team::new(db).await;
    assert_eq!(refusal(token_expiry(Some(0))), Some(Invalid));
    let expiring = |expires_at| TokenLimits { expires_at, ..TokenLimits::default() };
    assert!(matches!(
        team.token_of(&team.ann, expiring(Some(stepmark_store::now() - 1))).await,
        Actor::SignedOut
    ));
    let for_a_day = team.token_of(&team.ann, expiring(token_expiry(Some(1)).unwrap())).await;
    assert!(for_a_day.has(Role::Reviewer));
    let lasting =
        async |actor| team.service.create_token(actor, id(&team.ann), "more", TokenScope::Everything).await;
    assert_eq!(refusal(lasting(&for_a_day).await), Some(Forbidden));

    let token = lasting(&team.ann).await.unwrap();
    team.service.update_user(&team.admin, id(&team.ann), Some(Role::Guest.into()), None).await.unwrap();
    assert!(matches!(team.service.actor_for_token(&token).await.unwrap(), Actor::SignedOut));
}

async fn a_token_that_is_limited_to_runs_reads_and_sends_to_no_other(db: TestDatabase) {
    let team = Team::new(db).await;
    for run in ["nightly-1", "other"] {
        team.add_run(run, [step_log("a", json!({}))]).await;
    }
    let token = team
        .token_of(&team.admin, TokenLimits { runs: vec!["Nightly-*".to_owned()], ..TokenLimits::default() })
        .await;
    let send = async |run: &str| {
        let service = team.reached_by(&token).await;
        refusal(service.receive_steps(&token, lines([step_line(1)]).into(), Some(run.to_owned())).await)
    };
    assert_eq!(
        [send("nightly-2").await, send("other").await, send("new").await],
        [None, Some(Forbidden), Some(Forbidden)]
    );
    assert_eq!(team.runs_of(&token).await, ["nightly-2", "nightly-1"]);
    assert_eq!(team.runs_of(&team.admin).await.len(), 3);
    let draw = Some(Draw { filter: Filter::of_run("other"), ..Draw::default() });
    let new = NewWorklist { draw, ..worklist(WorklistKind::Queue, &[&team.ann], &[], 1) };
    assert_eq!(refusal(team.reached_by(&token).await.create_worklist(&token, new).await), Some(Forbidden));
    assert_eq!([token.has(Role::Lead), token.has(Role::Admin)], [true, false]);
}

async fn a_sign_in_is_listed_and_ended_by_its_owner_or_an_admin(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, id(&team.ann));
    service.set_password(&team.admin, ann, PASSWORD).await.unwrap();
    let name = team.ann.person().unwrap().name.clone();
    let [here, there] = [
        service.sign_in(&name, PASSWORD, CLIENT).await.unwrap(),
        service.sign_in(&name, PASSWORD, CLIENT).await.unwrap(),
    ];
    let keys = async |is_current: bool| {
        let all = service.sign_ins(&team.ann, ann, &here).await.unwrap().into_iter();
        Vec::from_iter(all.filter(|(_, is_it)| *is_it == is_current).map(|(each, _)| each.key))
    };
    let works = async |cookie: &str| service.actor_for_cookie(cookie).await.unwrap().has(Role::Reviewer);
    assert_eq!(refusal(service.end_sign_ins(&team.lead, ann, &keys(false).await).await), Some(Forbidden));
    service.end_sign_ins(&team.bo, id(&team.bo), &keys(false).await).await.unwrap();
    assert!(works(&there).await, "a key is no way into someone else's");
    service.end_sign_ins(&team.ann, ann, &keys(false).await).await.unwrap();
    assert_eq!([works(&here).await, works(&there).await], [true, false]);
    service.end_sign_ins(&team.admin, ann, &keys(true).await).await.unwrap();
    assert!(!works(&here).await);
}
