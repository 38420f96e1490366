use serde_json::json;
use stepmark_model::ErrorKind::{Conflict, Forbidden, Invalid, NotFound};
use stepmark_model::{Grant, Role};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use super::Company;
use crate::team::*;

stepmark_store::on_both_databases!(
    no_name_or_address_leads_to_an_account,
    an_owner_links_with_their_password_which_then_ends,
    an_admin_links_by_id_and_unlinks_by_a_reset,
    a_mistyped_id_makes_no_second_account_and_can_be_corrected,
    an_invitation_admits_one_person_with_no_rule,
);

async fn no_name_or_address_leads_to_an_account(db: TestDatabase) {
    let company = Company::new(db).await;
    company.rule("staff", Grant::Role(Role::Reviewer)).await;
    let named =
        |subject: &str, name: &str| json!({"sub": subject, "preferred_username": name, "groups": ["staff"]});
    assert_eq!(refusal(company.sign_in(named("1", "ADMIN")).await), Some(Forbidden));

    let by_address =
        json!({"sub": "1", "email": "ann@example.com", "email_verified": true, "groups": ["staff"]});
    assert_eq!(refusal(company.sign_in(by_address).await), Some(Forbidden));

    let first = company.enter(named("1", "王伟")).await;
    assert_eq!(company.enter(named("2", "王伟")).await.name, "王伟 2");
    assert_eq!(company.enter(named("1", "Admin")).await, first);
    assert_eq!(company.enter(named("3", &"长\n".repeat(300))).await.role, Role::Reviewer);
}

async fn an_owner_links_with_their_password_which_then_ends(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, ann, bo, .. } = &company.team;
    company.with_password(ann).await;
    company.with_password(bo).await;
    assert_eq!(refusal(service.start_linking(ann, "wrong", None, CLIENT).await), Some(Invalid));
    let start = async |actor| service.start_linking(actor, PASSWORD, None, CLIENT).await.unwrap();
    for other in [bo, &Actor::SignedOut] {
        assert_eq!(
            refusal(company.come_back(other, &start(ann).await, json!({"sub": "1"})).await),
            Some(Conflict)
        );
    }

    let before_reset = start(ann).await;
    assert!(before_reset.address.contains("max_age=0"));
    let old = company.with_password(ann).await;
    assert_eq!(refusal(company.come_back(ann, &before_reset, json!({"sub": "1"})).await), Some(Conflict));

    let (first_tab, second_tab) = (start(ann).await, start(ann).await);
    company.come_back(ann, &first_tab, json!({"sub": "1"})).await.unwrap();
    assert_eq!(refusal(company.come_back(ann, &second_tab, json!({"sub": "2"})).await), Some(Conflict));
    assert_eq!(company.enter(json!({"sub": "1"})).await.id, id(ann));
    assert_eq!(company.holder(&old).await, None);
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Invalid));

    assert_eq!(refusal(company.come_back(bo, &start(bo).await, json!({"sub": "1"})).await), Some(Conflict));
    service.sign_in("Bo", PASSWORD, CLIENT).await.unwrap();
}

async fn an_admin_links_by_id_and_unlinks_by_a_reset(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, lead, ann, bo, .. } = &company.team;
    company.with_password(admin).await;
    assert_eq!(refusal(service.link_account(lead, id(ann), "1").await), Some(Forbidden));
    assert_eq!(refusal(service.link_account(admin, id(admin), "1").await), Some(Invalid));
    let unused = service.reset_password(admin, id(ann)).await.unwrap();
    service.link_account(admin, id(ann), " 1 ").await.unwrap();
    assert_eq!(refusal(service.invitation(unused.rsplit('/').next().unwrap()).await), Some(NotFound));
    let cookie = company.sign_in(json!({"sub": "1"})).await.unwrap();
    service.link_account(admin, id(ann), "1").await.unwrap();
    assert_eq!(company.holder(&cookie).await.unwrap().id, id(ann));
    assert_eq!(refusal(service.link_account(admin, id(ann), "2").await), Some(Conflict));
    assert_eq!(refusal(service.link_account(admin, id(bo), "1").await), Some(Conflict));

    let link = service.reset_password(admin, id(ann)).await.unwrap();
    assert_eq!(company.holder(&cookie).await, None);
    assert_eq!(refusal(company.sign_in(json!({"sub": "1"})).await), Some(Forbidden));
    company
        .come_back(&Actor::SignedOut, &company.leave(Some(&link)).await, json!({"sub": "2"}))
        .await
        .unwrap();
    assert_eq!(company.enter(json!({"sub": "2"})).await.id, id(ann));

    service.update_user(admin, id(ann), None, Some(false)).await.unwrap();
    service.link_account(admin, id(bo), "2").await.unwrap();
    assert_eq!(company.enter(json!({"sub": "2"})).await.id, id(bo));
}

async fn a_mistyped_id_makes_no_second_account_and_can_be_corrected(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, ann, .. } = &company.team;
    company.rule("staff", Grant::Role(Role::Reviewer)).await;
    let claims = json!({"sub": "id-ann", "preferred_username": "ann", "groups": ["staff"]});
    service.link_account(admin, id(ann), "id-nan").await.unwrap();
    assert_eq!(refusal(company.sign_in(claims.clone()).await), Some(Forbidden));
    service.link_account(admin, id(ann), "id-ann").await.unwrap();
    assert_eq!(company.enter(claims).await.id, id(ann));
    assert_eq!(refusal(company.sign_in(json!({"sub": "id-nan"})).await), Some(Forbidden));
}

async fn an_invitation_admits_one_person_with_no_rule(db: TestDatabase) {
    let company = Company::new(db).await;
    let Team { service, admin, ann, .. } = &company.team;
    service.link_account(admin, id(ann), "known").await.unwrap();
    let link = service.invite(admin, Role::Guest).await.unwrap();
    let (known, first, second) = (
        company.leave(Some(&link)).await,
        company.leave(Some(&link)).await,
        company.leave(Some(&link)).await,
    );
    let nobody = &Actor::SignedOut;
    assert_eq!(refusal(company.come_back(nobody, &known, json!({"sub": "known"})).await), Some(Conflict));
    company.come_back(nobody, &first, json!({"sub": "1", "name": "Bo"})).await.unwrap();
    assert_eq!(refusal(company.come_back(nobody, &second, json!({"sub": "2"})).await), Some(NotFound));
    let guest = company.enter(json!({"sub": "1"})).await;
    assert_eq!((guest.name.as_str(), guest.role), ("Bo 2", Role::Guest));
}
