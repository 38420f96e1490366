use serde_json::{Value, json};
use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::{Grant, Role};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use super::Company;
use crate::team::*;

stepmark_store::on_both_databases!(
    a_reset_takes_back_groups_and_revives_no_lost_role,
    a_role_chosen_after_a_reset_outlasts_the_next_link,
    someone_who_was_reset_gets_no_fresh_account_from_a_rule,
    an_admin_who_was_reset_has_no_links_and_rests_on_no_rule,
);

fn staff(subject: &str, name: &str) -> Value {
    json!({"sub": subject, "preferred_username": name, "groups": ["staff"]})
}

async fn a_reset_takes_back_groups_and_revives_no_lost_role(db: TestDatabase) {
    let company = Company::new(db).await;
    let team @ Team { service, admin, .. } = &company.team;
    let group = team.group("IT", &[]).await;
    for (value, grant) in [
        ("it", Grant::Role(Role::Admin)),
        ("it", Grant::Group(group)),
        ("staff", Grant::Role(Role::Reviewer)),
    ] {
        company.rule(value, grant).await;
    }
    let dee = |group: &str| json!({"sub": "1", "groups": [group]});
    let user = company.enter(dee("it")).await.id;
    company.sign_in(dee("none")).await.unwrap_err();
    assert_eq!(refusal(service.reset_password(admin, user).await), Some(Invalid));

    company.enter(dee("it")).await;
    let link = service.reset_password(admin, user).await.unwrap();
    assert!(service.groups(admin).await.unwrap()[0].members.is_empty());
    let cookie = company.come_back(&Actor::SignedOut, &company.leave(Some(&link)).await, dee("staff")).await;
    assert_eq!(company.holder(&cookie.unwrap()).await.unwrap().role, Role::Reviewer);
}

async fn a_role_chosen_after_a_reset_outlasts_the_next_link(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, .. } = &company.team;
    company.rule("staff", Grant::Role(Role::Lead)).await;
    let dee = company.enter(staff("1", "dee")).await.id;
    let link = service.reset_password(admin, dee).await.unwrap();
    service.update_user(admin, dee, Some(Role::Guest.into()), None).await.unwrap();
    let sent = company.leave(Some(&link)).await;
    let cookie = company.come_back(&Actor::SignedOut, &sent, staff("1", "dee")).await.unwrap();
    assert_eq!(company.holder(&cookie).await.unwrap().role, Role::Guest);
}

async fn someone_who_was_reset_gets_no_fresh_account_from_a_rule(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, ann, .. } = &company.team;
    company.rule("staff", Grant::Role(Role::Lead)).await;
    service.link_account(admin, id(ann), "1").await.unwrap();
    service.reset_password(admin, id(ann)).await.unwrap();
    for (is_active, why) in [(true, "“Ann” was reset"), (false, "deactivated")] {
        service.update_user(admin, id(ann), None, Some(is_active)).await.unwrap();
        let refused = company.sign_in(staff("1", "a.lee")).await.unwrap_err();
        assert!(refused.kind == Forbidden && refused.message.en.contains(why), "{refused}");
    }

    // The first link was a slip, and the account is someone else's.
    service.update_user(admin, id(ann), None, Some(true)).await.unwrap();
    service.link_account(admin, id(ann), "2").await.unwrap();
    assert_eq!(company.enter(staff("1", "a.lee")).await.name, "a.lee");
}

async fn an_admin_who_was_reset_has_no_links_and_rests_on_no_rule(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, .. } = &company.team;
    company.rule("staff", Grant::Role(Role::Admin)).await;
    let eve = Actor::Person(company.enter(staff("1", "eve")).await);
    let link = service.invite(&eve, Role::Admin).await.unwrap();
    service.reset_password(admin, id(&eve)).await.unwrap();
    assert_eq!(refusal(service.invitation(link.rsplit('/').next().unwrap()).await), Some(NotFound));

    company.with_password(&eve).await;
    service.remove_sso_rule(&eve, service.sso_rules(&eve).await.unwrap()[0].id).await.unwrap();
    assert_eq!(service.sso_rules(&eve).await.unwrap(), []);
}
