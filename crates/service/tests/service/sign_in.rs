use stepmark_model::Client;
use stepmark_model::ErrorKind::{Invalid, Throttled};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_sign_in_lasts_until_sign_out_or_expiry,
    a_wrong_name_and_a_wrong_password_look_alike,
    ten_wrong_guesses_throttle_a_name_for_a_while,
    a_throttled_address_locks_nobody_else_out,
    a_new_password_ends_other_sign_ins,
    a_sign_in_under_way_does_not_outlive_a_reset,
);

/// A team in which Ann has a password.
async fn team(db: TestDatabase) -> Team {
    let team = Team::new(db).await;
    team.service.set_password(&team.admin, id(&team.ann), PASSWORD).await.unwrap();
    team
}

async fn is_signed_in(team: &Team, cookie: &str) -> bool {
    matches!(team.service.actor_for_cookie(cookie).await.unwrap(), Actor::Person(_))
}

async fn a_sign_in_lasts_until_sign_out_or_expiry(db: TestDatabase) {
    let team = team(db).await;
    let laptop = team.service.sign_in(" aNN ", PASSWORD, CLIENT).await.unwrap();
    let phone = team.service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
    team.service.sign_out(&laptop).await.unwrap();
    assert!(!is_signed_in(&team, &laptop).await);
    assert!(is_signed_in(&team, &phone).await);
    team.db.run_sql("UPDATE sign_ins SET expires_at = 1").await;
    assert!(!is_signed_in(&team, &phone).await);
}

async fn a_wrong_name_and_a_wrong_password_look_alike(db: TestDatabase) {
    let Team { service, .. } = &team(db).await;
    let wrong_password = service.sign_in("Ann", "wrong", CLIENT).await.unwrap_err();
    // Bo has no password.
    for (name, password) in [("Nobody", PASSWORD), ("Bo", ""), ("nul\0", PASSWORD)] {
        assert_eq!(service.sign_in(name, password, CLIENT).await.unwrap_err(), wrong_password);
    }
}

async fn ten_wrong_guesses_throttle_a_name_for_a_while(db: TestDatabase) {
    let Team { service, db, .. } = &team(db).await;
    let mut guesses = tokio::task::JoinSet::new();
    for _ in 0..14 {
        let service = service.clone();
        guesses.spawn(async move { refusal(service.sign_in("ann", "wrong", CLIENT).await) });
    }
    let refusals = guesses.join_all().await;
    let count = |kind| refusals.iter().filter(|refusal| **refusal == Some(kind)).count();
    assert_eq!((count(Invalid), count(Throttled)), (10, 4));
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Throttled));
    assert_eq!(refusal(service.sign_in("Bo", "wrong", CLIENT).await), Some(Invalid));
    db.run_sql("UPDATE throttles SET expires_at = 1").await;
    service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
}

async fn a_throttled_address_locks_nobody_else_out(db: TestDatabase) {
    let Team { service, db, .. } = &team(db).await;
    let [noisy, quiet] =
        &[1, 2].map(|host| Client { address: Some(format!("192.0.2.{host}")), browser: None });
    assert_eq!(refusal(service.sign_in("Nobody", "wrong", noisy).await), Some(Invalid));
    db.run_sql("UPDATE throttles SET attempts = 99").await;
    // Sign-ins that succeed do not count.
    service.sign_in("Ann", PASSWORD, noisy).await.unwrap();
    assert_eq!(refusal(service.sign_in("Bo", "wrong", noisy).await), Some(Invalid));
    for _ in 0..11 {
        assert_eq!(refusal(service.sign_in("Ann", PASSWORD, noisy).await), Some(Throttled));
    }
    service.sign_in("Ann", PASSWORD, quiet).await.unwrap();
}

async fn a_new_password_ends_other_sign_ins(db: TestDatabase) {
    let team = team(db).await;
    let Team { service, ann, .. } = &team;
    let old = service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
    assert_eq!(refusal(service.change_password(ann, "wrong", "a new password", CLIENT).await), Some(Invalid));
    assert_eq!(refusal(service.change_password(ann, PASSWORD, "short", CLIENT).await), Some(Invalid));
    assert!(is_signed_in(&team, &old).await);

    let new = service.change_password(ann, PASSWORD, "a new password", CLIENT).await.unwrap();
    assert!(!is_signed_in(&team, &old).await);
    assert!(is_signed_in(&team, &new).await);
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Invalid));
}

async fn a_sign_in_under_way_does_not_outlive_a_reset(db: TestDatabase) {
    let team = team(db).await;
    let Team { service, admin, ann, .. } = &team;
    // Either order must hold. The usual one is that the reset commits while the password is being hashed.
    let (cookie, reset) =
        tokio::join!(service.sign_in("Ann", PASSWORD, CLIENT), service.reset_password(admin, id(ann)));
    reset.unwrap();
    assert!(!is_signed_in(&team, &cookie.unwrap_or_default()).await);
}
