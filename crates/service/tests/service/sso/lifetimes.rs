use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid, SignedOut};
use stepmark_model::{Passwords, Role, TokenScope};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;
use stepmark_store::{DAY_MS, now};

use super::Company;
use crate::team::*;

stepmark_store::on_both_databases!(
    someone_who_stops_signing_in_loses_access_in_the_stated_time,
    passwords_can_be_left_to_guests_or_to_nobody,
    a_password_that_was_off_for_long_does_not_come_back,
    the_last_admin_who_can_sign_in_stays,
);

async fn someone_who_stops_signing_in_loses_access_in_the_stated_time(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, db, admin, bo, .. } = &company.team;
    let token = async |scope| service.create_token(admin, id(admin), "t", scope).await.unwrap();
    let (reading, sending) = (token(TokenScope::ReadOnly).await, token(TokenScope::TracesOnly).await);
    service.link_account(&Actor::Operator, id(admin), "1").await.unwrap();
    let cookie = company.sign_in(json!({"sub": "1"})).await.unwrap();
    let hours = async || {
        let (sign_in, _) = service.sign_ins(admin, id(admin), &cookie).await.unwrap().remove(0);
        (sign_in.expires_at - sign_in.started_at.unwrap() + 1000) * 24 / DAY_MS
    };
    assert_eq!(hours().await, 12);
    company.set(admin, |settings| settings.sign_in_hours = 2).await.unwrap();
    assert_eq!(hours().await, 2);
    let link = service.invite(admin, Role::Admin).await.unwrap();

    for (hours_ago, expected) in [(71, None), (73, Some(SignedOut))] {
        db.run_sql(&format!("UPDATE identities SET signed_in_at = {}", now() - hours_ago * DAY_MS / 24))
            .await;
        assert_eq!(refusal(service.actor_for_token(&reading).await), expected);
        let opened = service.invitation(link.rsplit('/').next().unwrap()).await;
        assert_eq!(opened.err().map(|error| error.message.en.contains("is paused")), expected.map(|_| true));
    }
    let while_paused = service.create_token(&Actor::Operator, id(admin), "t", TokenScope::ReadOnly);
    assert_eq!(refusal(while_paused.await), Some(Invalid));
    assert_eq!(refusal(service.invite(admin, Role::Lead).await), Some(Invalid));
    let bo_cookie = company.with_password(bo).await;
    assert_eq!(refusal(service.reset_password(admin, id(bo)).await), Some(Invalid));
    assert!(company.holder(&bo_cookie).await.is_some());
    token(TokenScope::TracesOnly).await;
    service.actor_for_token(&sending).await.unwrap().require_importer().unwrap();
    company.enter(json!({"sub": "1"})).await;
    assert!(service.actor_for_token(&reading).await.unwrap().has(Role::Admin));

    company.set(&Actor::Operator, |settings| settings.issuer.clear()).await.unwrap();
    assert_eq!(company.holder(&cookie).await, None);
    let paused = service.actor_for_token(&reading).await.unwrap_err();
    assert!(paused.kind == SignedOut && paused.message.en.contains("Single sign-on is off"), "{paused}");
}

async fn passwords_can_be_left_to_guests_or_to_nobody(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, ann, bo, cy, .. } = &company.team;
    let make = async |actor, role: Role| {
        service.update_user(admin, id(actor), Some(role.into()), None).await.unwrap()
    };
    make(bo, Role::Guest).await;
    company.with_password(admin).await;
    let (member, guest) = (company.with_password(ann).await, company.with_password(bo).await);
    assert_eq!(
        refusal(company.set(admin, |settings| settings.passwords = Passwords::Guests).await),
        Some(Invalid)
    );
    assert!(company.holder(&member).await.is_some());
    let token =
        async |actor| service.create_token(actor, id(actor), "t", TokenScope::Everything).await.unwrap();
    let (members, programs) = (token(ann).await, token(cy).await);

    service.link_account(&Actor::Operator, id(admin), "1").await.unwrap();
    company.set(admin, |settings| settings.passwords = Passwords::Guests).await.unwrap();
    assert_eq!(company.holder(&member).await, None);
    let paused = service.actor_for_token(&members).await.unwrap_err();
    assert!(paused.kind == SignedOut && paused.message.en.contains("An admin can link it"), "{paused}");
    assert!(service.actor_for_token(&programs).await.unwrap().has(Role::Reviewer));
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Forbidden));
    let link = service.invite(admin, Role::Lead).await.unwrap();
    assert_eq!(
        refusal(service.join(link.rsplit('/').next().unwrap(), "Dee", PASSWORD, CLIENT).await),
        Some(Forbidden)
    );
    assert_eq!(refusal(service.add_user(admin, "Dee", Role::Lead, Some(PASSWORD)).await), Some(Forbidden));
    assert!(company.holder(&guest).await.is_some());
    make(bo, Role::Reviewer).await;
    assert_eq!(company.holder(&guest).await, None);

    make(bo, Role::Guest).await;
    company.set(admin, |settings| settings.passwords = Passwords::Nobody).await.unwrap();
    assert_eq!(refusal(service.sign_in("Bo", PASSWORD, CLIENT).await), Some(Forbidden));

    assert_eq!(refusal(company.set(admin, |settings| settings.issuer.clear()).await), Some(Invalid));
    company.set(&Actor::Operator, |settings| settings.issuer.clear()).await.unwrap();
    service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
}

async fn a_password_that_was_off_for_long_does_not_come_back(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, db, admin, ann, bo, cy, .. } = &company.team;
    service.update_user(admin, id(bo), Some(Role::Guest.into()), None).await.unwrap();
    company.with_password(ann).await;
    company.with_password(bo).await;
    let token =
        async |actor| service.create_token(actor, id(actor), "t", TokenScope::Everything).await.unwrap();
    let (members, programs) = (token(ann).await, token(cy).await);
    let works = async |token| service.actor_for_token(token).await.unwrap().has(Role::Reviewer);
    let allow = async |who| company.set(&Actor::Operator, |settings| settings.passwords = who).await.unwrap();

    for (hours_off, is_back) in [(71, true), (73, false)] {
        allow(Passwords::Guests).await;
        let at = now() - hours_off * DAY_MS / 24;
        db.run_sql(&format!("UPDATE settings SET value = '{at}' WHERE name = 'passwords_switched_at'")).await;
        allow(Passwords::Everyone).await;
        assert_eq!(service.sign_in("Ann", PASSWORD, CLIENT).await.is_ok(), is_back);
        assert_eq!(works(&members).await, is_back);
        assert!(works(&programs).await);
        service.sign_in("Bo", PASSWORD, CLIENT).await.unwrap();
    }
}

async fn the_last_admin_who_can_sign_in_stays(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, bo, .. } = &company.team;
    service.update_user(admin, id(bo), Some(Role::Admin.into()), None).await.unwrap();
    company.with_password(bo).await;
    service.link_account(&Actor::Operator, id(admin), "1").await.unwrap();
    company.enter(json!({"sub": "1"})).await;
    company.set(admin, |settings| settings.passwords = Passwords::Nobody).await.unwrap();
    let step_down = async || service.update_user(admin, id(admin), Some(Role::Lead.into()), None).await;
    assert_eq!(refusal(step_down().await), Some(Invalid));
    assert_eq!(refusal(service.update_user(admin, id(admin), None, Some(false)).await), Some(Invalid));

    service.link_account(admin, id(bo), "2").await.unwrap();
    assert_eq!(refusal(step_down().await), Some(Invalid));
    company.enter(json!({"sub": "2"})).await;
    step_down().await.unwrap();
}
