use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::{Grant, Role, SsoSettings, TokenScope};
use stepmark_service::{Actor, GroupSettings};
use stepmark_sso::testing::ScriptedProvider;
use stepmark_store::testing::TestDatabase;

use super::Company;
use crate::team::*;

stepmark_store::on_both_databases!(
    an_unknown_person_gets_nothing_unless_a_rule_gives_a_role,
    claims_count_from_user_info_and_its_failure_takes_nothing_away,
    a_role_follows_the_rules_until_an_admin_chooses_one,
    rules_take_over_a_linked_account_once_they_give_as_much,
    a_rule_for_anyone_does_not_move_to_another_provider,
    losing_the_last_admin_revives_no_old_link,
    rules_take_back_a_group_only_once_they_have_given_it,
);

async fn an_unknown_person_gets_nothing_unless_a_rule_gives_a_role(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, .. } = &company.team;
    let dee =
        json!({"sub": "id-7", "preferred_username": "dee", "groups": ["qa"], "email": "dee@example.com"});
    assert!(company.sign_in(dee.clone()).await.unwrap_err().message.en.ends_with("\nid-7"));

    company.rule("qa", Grant::Group(company.team.group("QA", &[]).await)).await;
    service.add_sso_rule(admin, "email", "example.com", Grant::Role(Role::Reviewer)).await.unwrap();
    assert_eq!(refusal(company.sign_in(dee).await), Some(Forbidden));
    let audited = company.team.audited("turn_away").await.remove(0);
    assert!(
        audited.starts_with(r#"dee, ID id-7; email: []; groups: ["qa"]. You have no account"#),
        "{audited}"
    );
    assert_eq!(service.users(admin).await.unwrap().len(), 5);

    let verified =
        company.enter(json!({"sub": "id-7", "email": "Dee@Example.com", "email_verified": true})).await;
    assert_eq!((verified.name.as_str(), verified.role), ("Dee@Example.com", Role::Reviewer));
    for claim in ["preferred_username", "name#zh", "address.country"] {
        assert_eq!(
            refusal(service.add_sso_rule(admin, claim, "x", Grant::Role(Role::Admin)).await),
            Some(Invalid)
        );
    }
}

async fn claims_count_from_user_info_and_its_failure_takes_nothing_away(db: TestDatabase) {
    let company = Company::new(db).await;
    company.rule("staff", Grant::Role(Role::Lead)).await;
    let dee = |userinfo| json!({"sub": "1", "userinfo": userinfo});
    let cookie = company.sign_in(dee(json!({"sub": "1", "groups": ["staff"]}))).await.unwrap();
    for unusable in [json!(null), json!({"sub": "2", "groups": ["staff"]})] {
        let error = company.sign_in(dee(unusable)).await.unwrap_err();
        assert!(error.message.en.contains("(userinfo) gave no usable answer"), "{error}");
        assert_eq!(company.holder(&cookie).await.unwrap().role, Role::Lead);
    }
}

async fn a_role_follows_the_rules_until_an_admin_chooses_one(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, .. } = &company.team;
    for (value, role) in [("it", Role::Admin), ("staff", Role::Reviewer), ("staff", Role::Reviewer)] {
        company.rule(value, Grant::Role(role)).await;
    }
    assert_eq!(service.sso_rules(admin).await.unwrap().len(), 2);
    let dee = |groups: &[&str]| json!({"sub": "1", "groups": groups});
    let as_admin = Actor::Person(company.enter(dee(&["staff", "it"])).await);
    service.invite(&as_admin, Role::Admin).await.unwrap();
    let own_rule = service.sso_rules(admin).await.unwrap()[0].id;
    assert_eq!(refusal(service.remove_sso_rule(&as_admin, own_rule).await), Some(Invalid));
    assert_eq!(refusal(service.follow_rules(&as_admin, id(&as_admin), true).await), Some(Invalid));
    assert_eq!(refusal(company.set(&as_admin, |settings| settings.client_id.push('x')).await), Some(Invalid));
    company.set(&as_admin, |settings| settings.scopes = "groups email profile".to_owned()).await.unwrap();
    let drop_groups = |settings: &mut SsoSettings| settings.scopes = "email profile".to_owned();
    assert!(company.set(&as_admin, drop_groups).await.unwrap_err().message.en.contains("keep your role"));
    company.with_password(admin).await;
    company.set(admin, drop_groups).await.unwrap();
    let token = service.create_token(&as_admin, id(&as_admin), "t", TokenScope::Everything).await.unwrap();
    let cookie = company.sign_in(dee(&["staff"])).await.unwrap();
    assert_eq!(company.holder(&cookie).await.unwrap().role, Role::Reviewer);
    assert_eq!(service.open_invitations(admin).await.unwrap(), []);

    assert_eq!(refusal(company.sign_in(dee(&[])).await), Some(Forbidden));
    assert_eq!(company.holder(&cookie).await, None);
    assert!(service.actor_for_token(&token).await.is_err());

    service.update_user(admin, id(&as_admin), Some(Role::Lead.into()), None).await.unwrap();
    for groups in [&[][..], &["it"]] {
        assert_eq!(company.enter(dee(groups)).await.role, Role::Lead);
    }
    assert!(service.actor_for_token(&token).await.unwrap().has(Role::Lead));
    service.follow_rules(admin, id(&as_admin), true).await.unwrap();
    company.rule("temps", Grant::Role(Role::Guest)).await;
    company.enter(dee(&["temps"])).await;
    assert!(!service.actor_for_token(&token).await.unwrap().has(Role::Guest));
    assert_eq!(company.enter(dee(&["staff"])).await.role, Role::Reviewer);
    assert!(service.actor_for_token(&token).await.unwrap().has(Role::Reviewer));

    service.update_user(admin, id(&as_admin), None, Some(false)).await.unwrap();
    assert_eq!(refusal(company.sign_in(dee(&["it"])).await), Some(Forbidden));
}

async fn rules_take_over_a_linked_account_once_they_give_as_much(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, ann, bo, cy, .. } = &company.team;
    let staff = |actor| json!({"sub": id(actor).to_string(), "groups": ["staff"]});
    service.update_user(admin, id(cy), Some(Role::Guest.into()), None).await.unwrap();
    for actor in [admin, ann, bo, cy] {
        service.link_account(&Actor::Operator, id(actor), &id(actor).to_string()).await.unwrap();
    }
    service.follow_rules(admin, id(bo), false).await.unwrap();
    assert_eq!(company.enter(staff(ann)).await.role, Role::Reviewer);
    company.rule("staff", Grant::Role(Role::Lead)).await;
    for (actor, role) in [(admin, Role::Admin), (ann, Role::Lead), (bo, Role::Reviewer), (cy, Role::Guest)] {
        assert_eq!(company.enter(staff(actor)).await.role, role);
        let without_group = company.sign_in(json!({"sub": id(actor).to_string()})).await;
        assert_eq!(without_group.is_ok(), id(actor) != id(ann));
    }
}

async fn a_rule_for_anyone_does_not_move_to_another_provider(db: TestDatabase) {
    let company = Company::new(db).await;
    let (service, operator) = (&company.team.service, &Actor::Operator);
    company.rule("staff", Grant::Role(Role::Lead)).await;
    service.add_sso_rule(operator, "sub", "*", Grant::Role(Role::Reviewer)).await.unwrap();
    company.set(operator, |settings| settings.sign_in_hours = 1).await.unwrap();

    let other = ScriptedProvider::start().await;
    let refused = service.change_sso(operator, other.settings()).await.unwrap_err();
    assert!(refused.message.en.contains("“sub = *”"), "{refused}");
    assert_eq!(service.sso_settings().await.unwrap().issuer, company.provider.settings().issuer);
    company.set(operator, |settings| settings.issuer.clear()).await.unwrap();
    assert_eq!(refusal(service.change_sso(operator, other.settings()).await), Some(Invalid));

    service.remove_sso_rule(operator, service.sso_rules(operator).await.unwrap()[1].id).await.unwrap();
    service.change_sso(operator, other.settings()).await.unwrap();
}

async fn losing_the_last_admin_revives_no_old_link(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, db, .. } = &company.team;
    company.rule("it", Grant::Role(Role::Admin)).await;
    db.run_sql("UPDATE users SET active = FALSE").await;
    let old = service.first_admin_link().await.unwrap().unwrap();
    company.enter(json!({"sub": "1", "groups": ["it"]})).await;
    company.sign_in(json!({"sub": "1"})).await.unwrap_err();
    assert!(service.invitation(old.rsplit('/').next().unwrap()).await.is_err());
    assert!(service.first_admin_link().await.unwrap().is_some());
}

async fn rules_take_back_a_group_only_once_they_have_given_it(db: TestDatabase) {
    let company = Company::new(db).await;
    let team @ Team { service, admin, ann, .. } = &company.team;
    let (bank, shop) = (team.group("Bank", &[]).await, team.group("Shop", &[ann]).await);
    for (run, group) in [("bank", bank), ("shop", shop)] {
        team.add_run(run, [step_log(run, json!({}))]).await;
        team.restrict(run, group).await;
        company.rule(run, Grant::Group(group)).await;
    }
    service.link_account(admin, id(ann), "1").await.unwrap();
    company.enter(json!({"sub": "1", "groups": ["bank"]})).await;
    assert_eq!(team.runs_of(ann).await, ["shop", "bank"]);

    // Too many to send is not the same as none.
    let overflowing = json!({"sub": "1", "_claim_names": {"groups": "src1"}});
    assert_eq!(refusal(company.sign_in(overflowing).await), Some(Invalid));
    assert_eq!(team.runs_of(ann).await, ["shop", "bank"]);

    let renamed = GroupSettings { name: "Finance".to_owned(), members: [id(ann)].into() };
    service.change_group(admin, bank, renamed).await.unwrap();
    company.enter(json!({"sub": "1"})).await;
    assert_eq!(team.runs_of(ann).await, ["shop"]);

    company.enter(json!({"sub": "1", "groups": ["bank"]})).await;
    service.delete_group(admin, bank).await.unwrap();
    assert_eq!(service.sso_rules(admin).await.unwrap().len(), 1);
    company.enter(json!({"sub": "1", "groups": ["bank"]})).await;
    assert_eq!(team.runs_of(ann).await, ["shop"]);

    company.enter(json!({"sub": "1", "groups": ["shop"]})).await;
    company.enter(json!({"sub": "1"})).await;
    assert_eq!(team.runs_of(ann).await, [""; 0]);
}
