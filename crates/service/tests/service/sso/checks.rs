use serde_json::json;
use stepmark_model::ErrorKind::{Invalid, Throttled};
use stepmark_model::{Client, Grant, Role};
use stepmark_service::{Actor, Departure, ProviderAnswer};
use stepmark_sso::testing::ScriptedProvider;
use stepmark_store::testing::TestDatabase;

use super::Company;
use crate::team::*;

stepmark_store::on_both_databases!(
    open_to_all,
    a_token_that_is_wrong_in_any_way_lets_nobody_in,
    an_attempt_works_once_in_time_and_in_its_own_browser,
    a_refusal_is_repeated_and_its_attempt_lets_nobody_in,
    the_same_subject_at_another_issuer_is_someone_else,
    an_address_can_leave_only_so_many_attempts_unfinished,
    an_issuer_is_tried_before_it_is_saved,
);

async fn open_to_all(db: TestDatabase) -> Company {
    let company = Company::new(db).await;
    company.team.service.add_sso_rule(&Actor::Operator, "sub", "*", Grant::Role(Role::Lead)).await.unwrap();
    company
}

async fn a_token_that_is_wrong_in_any_way_lets_nobody_in(db: TestDatabase) {
    let company = open_to_all(db).await;
    for claims in [
        json!({"sub": "1", "iss": "https://other.test"}),
        json!({"sub": "1", "aud": "other"}),
        json!({"sub": "1", "aud": ["stepmark", "other"]}),
        json!({"sub": "1", "exp": 2}),
        json!({"sub": "1", "nonce": "other"}),
        json!({"sub": "1", "nonce": null}),
        json!({"sub": ""}),
    ] {
        assert_eq!(refusal(company.sign_in(claims.clone()).await), Some(Invalid), "{claims}");
    }
    for other_key in [Some(2), None] {
        let sent = company.leave(None).await;
        let (state, code) = company.provider.answer_signed(&sent.address, &json!({"sub": "1"}), other_key);
        let answer = ProviderAnswer { state, code, ..ProviderAnswer::default() };
        let finished =
            company.team.service.finish_sso(&Actor::SignedOut, &answer, &sent.browser_secret, CLIENT);
        assert_eq!(refusal(finished.await), Some(Invalid), "{other_key:?}");
    }
    assert_eq!(company.team.audited("join").await, [""; 0]);
    assert_eq!(company.enter(json!({"sub": "1", "score": 0.5, "auth_time": 1.5})).await.role, Role::Lead);
}

async fn an_attempt_works_once_in_time_and_in_its_own_browser(db: TestDatabase) {
    let company = open_to_all(db).await;
    let (service, claims) = (&company.team.service, json!({"sub": "1"}));
    let finish = async |answer: &ProviderAnswer, browser: &str| {
        service.finish_sso(&Actor::SignedOut, answer, browser, CLIENT).await
    };
    let (first, other_browser) = (company.leave(None).await, company.leave(None).await);
    let to_cases = Departure { back: "/cases".to_owned(), ..Departure::default() };
    let second_tab = service.start_sso(&to_cases, Some(&first.browser_secret), CLIENT).await.unwrap();
    let answer = company.answer(&first, &claims);
    for browser in ["", &other_browser.browser_secret] {
        assert_eq!(refusal(finish(&answer, browser).await), Some(Invalid));
    }
    assert_eq!(finish(&answer, &first.browser_secret).await.unwrap().1, "/runs");
    assert_eq!(refusal(finish(&answer, &first.browser_secret).await), Some(Invalid));
    assert_eq!(
        finish(&company.answer(&second_tab, &claims), &first.browser_secret).await.unwrap().1,
        "/cases"
    );
    assert_eq!(company.team.audited("join").await.len(), 1);

    company.team.db.run_sql("UPDATE sso_attempts SET expires_at = 1").await;
    assert_eq!(refusal(company.come_back(&Actor::SignedOut, &other_browser, claims).await), Some(Invalid));
}

async fn a_refusal_is_repeated_and_its_attempt_lets_nobody_in(db: TestDatabase) {
    let company = Company::new(db).await;
    company.rule("staff", Grant::Role(Role::Lead)).await;
    let sent = company.leave(None).await;
    let first = company.come_back(&Actor::SignedOut, &sent, json!({"sub": "1", "name": "Dee"})).await;
    assert!(first.as_ref().unwrap_err().message.en.contains("You are Dee at"), "{first:?}");
    for _ in 0..2 {
        let again = company.come_back(&Actor::SignedOut, &sent, json!({"sub": "2", "groups": ["staff"]}));
        assert_eq!(again.await, first);
    }
}

async fn the_same_subject_at_another_issuer_is_someone_else(db: TestDatabase) {
    let mut company = Company::new(db).await;
    for subject in ["1", "2"] {
        company
            .team
            .service
            .add_sso_rule(&Actor::Operator, "sub", subject, Grant::Role(Role::Lead))
            .await
            .unwrap();
    }
    let (first, under_way) =
        (company.enter(json!({"sub": "1", "name": "Dee"})).await, company.leave(None).await);
    company.provider = ScriptedProvider::start().await;
    company.team.service.change_sso(&Actor::Operator, company.provider.settings()).await.unwrap();
    assert_eq!(
        refusal(company.come_back(&Actor::SignedOut, &under_way, json!({"sub": "1"})).await),
        Some(Invalid)
    );
    assert_ne!(company.enter(json!({"sub": "1", "name": "Eve"})).await.id, first.id);

    company.team.service.link_account(&company.team.admin, first.id, "2").await.unwrap();
    assert_eq!(company.enter(json!({"sub": "2"})).await, first);
}

async fn an_address_can_leave_only_so_many_attempts_unfinished(db: TestDatabase) {
    let Team { service, db, .. } = &Company::new(db).await.team;
    let client = Client { address: Some("192.0.2.1".to_owned()), browser: None };
    let start = async || refusal(service.start_sso(&Departure::default(), None, &client).await);
    assert_ne!(start().await, Some(Throttled));
    db.run_sql("UPDATE throttles SET attempts = 100").await;
    assert_eq!(start().await, Some(Throttled));
}

async fn an_issuer_is_tried_before_it_is_saved(db: TestDatabase) {
    let company = Company::new(db).await;
    let (operator, good) = (&Actor::Operator, company.provider.settings().issuer);
    for (issuer, cause) in [
        ("id.example.test".to_owned(), "https address"),
        ("http://id.example.test".to_owned(), "https address"),
        (format!("{good}/realms/none"), "404"),
        (format!("{good}/"), "unexpected issuer"),
    ] {
        let error = company.set(operator, |settings| settings.issuer = issuer).await.unwrap_err();
        assert!(error.message.en.contains(cause) && error.field.as_deref() == Some("issuer"), "{error}");
    }
    let pasted = format!(" {good}/.well-known/openid-configuration");
    company.set(operator, |settings| settings.issuer = pasted).await.unwrap();
    assert_eq!(company.team.service.sso_settings().await.unwrap(), company.provider.settings());
}
