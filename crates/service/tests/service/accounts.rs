use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::{Role, TokenScope};
use stepmark_service::{Actor, Service};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_reset_ends_the_tokens_that_read_and_is_not_for_oneself,
    the_first_admin_link_works_only_while_there_is_no_admin,
    an_invitation_gives_its_role_once,
    an_invitation_ends_when_withdrawn_expired_or_its_admin_leaves,
    a_name_is_one_line_and_unique_in_any_case,
    a_reset_ends_the_password_and_sign_ins,
    deactivation_ends_sign_ins_and_tokens_and_keeps_labels,
    the_last_admin_stays,
    a_token_acts_as_its_owner_until_revoked,
    a_traces_only_token_imports_while_its_owner_may,
);

fn secret_of(link: &str) -> &str {
    link.strip_prefix(SITE).unwrap().strip_prefix("/join/").unwrap()
}

async fn the_first_admin_link_works_only_while_there_is_no_admin(db: TestDatabase) {
    let service = Service::open(&db.location, SITE).await.unwrap();
    let earlier = service.first_admin_link().await.unwrap().unwrap();
    let later = service.first_admin_link().await.unwrap().unwrap();
    let cookie = service.join(secret_of(&later), "Root", PASSWORD, CLIENT).await.unwrap();
    assert!(service.actor_for_cookie(&cookie).await.unwrap().has(Role::Admin));
    assert_eq!(refusal(service.join(secret_of(&earlier), "Other", PASSWORD, CLIENT).await), Some(NotFound));
    assert_eq!(service.first_admin_link().await.unwrap(), None);
}

async fn an_invitation_gives_its_role_once(db: TestDatabase) {
    let Team { service, admin, .. } = &Team::new(db).await;
    let link = service.invite(admin, Role::Lead).await.unwrap();
    let secret = secret_of(&link);
    // A refused attempt does not use the link up.
    assert_eq!(refusal(service.join(secret, "Dee", "short", CLIENT).await), Some(Invalid));
    assert_eq!(refusal(service.join(secret, "ann", PASSWORD, CLIENT).await), Some(Invalid));

    let (one, other) = tokio::join!(
        service.join(secret, "Dee", PASSWORD, CLIENT),
        service.join(secret, "Eve", PASSWORD, CLIENT)
    );
    assert_ne!(one.is_ok(), other.is_ok());
    let joined = service.actor_for_cookie(&one.or(other).unwrap()).await.unwrap();
    assert_eq!(joined.person().unwrap().role, Role::Lead);
    assert_eq!(service.open_invitations(admin).await.unwrap(), []);
}

async fn an_invitation_ends_when_withdrawn_expired_or_its_admin_leaves(db: TestDatabase) {
    let Team { service, db, admin, .. } = &Team::new(db).await;
    let is_open = async |link: &str| service.invitation(secret_of(link)).await.is_ok();

    let link = service.invite(admin, Role::Reviewer).await.unwrap();
    let (invitation, _) = service.invitation(secret_of(&link)).await.unwrap();
    service.withdraw_invitation(admin, invitation.id).await.unwrap();
    assert!(!is_open(&link).await);

    let link = service.invite(admin, Role::Reviewer).await.unwrap();
    db.run_sql("UPDATE invitations SET expires_at = 1").await;
    assert!(!is_open(&link).await);

    let leaving = Actor::Person(service.add_user(admin, "Leaving", Role::Admin, None).await.unwrap());
    let link = service.invite(&leaving, Role::Admin).await.unwrap();
    assert!(is_open(&link).await);
    service.update_user(admin, id(&leaving), Some(Role::Lead.into()), None).await.unwrap();
    assert!(!is_open(&link).await);
}

async fn a_name_is_one_line_and_unique_in_any_case(db: TestDatabase) {
    let Team { service, admin, .. } = &Team::new(db).await;
    assert_eq!(service.add_user(admin, " Éva 王 ", Role::Reviewer, None).await.unwrap().name, "Éva 王");
    for name in ["éVA 王", " ", "two\nlines", "nul\0", &"x".repeat(201)] {
        assert_eq!(
            refusal(service.add_user(admin, name, Role::Reviewer, None).await),
            Some(Invalid),
            "{name}"
        );
    }
}

async fn a_reset_ends_the_password_and_sign_ins(db: TestDatabase) {
    let Team { service, admin, ann, .. } = &Team::new(db).await;
    service.set_password(admin, id(ann), PASSWORD).await.unwrap();
    let cookie = service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();

    let superseded = service.reset_password(admin, id(ann)).await.unwrap();
    let link = service.reset_password(admin, id(ann)).await.unwrap();
    assert!(matches!(service.actor_for_cookie(&cookie).await.unwrap(), Actor::SignedOut));
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Invalid));
    assert_eq!(refusal(service.invitation(secret_of(&superseded)).await), Some(NotFound));

    let cookie = service.join(secret_of(&link), "Admin", "a new password", CLIENT).await.unwrap();
    assert_eq!(id(&service.actor_for_cookie(&cookie).await.unwrap()), id(ann));
    service.sign_in("Ann", "a new password", CLIENT).await.unwrap();
}

async fn deactivation_ends_sign_ins_and_tokens_and_keeps_labels(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    team.submit(ann, alone(trajectory), whole("complete")).await;
    service.set_password(admin, id(ann), PASSWORD).await.unwrap();
    let cookie = service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
    let token = service.create_token(ann, id(ann), "script", TokenScope::Everything).await.unwrap();

    service.update_user(admin, id(ann), None, Some(false)).await.unwrap();
    assert_eq!(refusal(service.sign_in("Ann", PASSWORD, CLIENT).await), Some(Invalid));
    assert_eq!(refusal(service.reset_password(admin, id(ann)).await), Some(Invalid));
    assert_eq!(
        refusal(service.create_token(admin, id(ann), "new", TokenScope::Everything).await),
        Some(Invalid)
    );
    assert_eq!(team.seen_by(admin, trajectory).await, ["Ann"]);

    // Restoring the account brings back its password and nothing else.
    service.update_user(admin, id(ann), None, Some(true)).await.unwrap();
    assert!(matches!(service.actor_for_cookie(&cookie).await.unwrap(), Actor::SignedOut));
    assert!(matches!(service.actor_for_token(&token).await.unwrap(), Actor::SignedOut));
    service.sign_in("Ann", PASSWORD, CLIENT).await.unwrap();
}

async fn the_last_admin_stays(db: TestDatabase) {
    let Team { service, admin, lead, .. } = &Team::new(db).await;
    assert_eq!(
        refusal(service.update_user(admin, id(admin), Some(Role::Lead.into()), None).await),
        Some(Invalid)
    );
    assert_eq!(refusal(service.update_user(admin, id(admin), None, Some(false)).await), Some(Invalid));

    // Of two admins who leave at once, one is the last.
    service.update_user(admin, id(lead), Some(Role::Admin.into()), None).await.unwrap();
    let leave = |actor| service.update_user(&Actor::Operator, id(actor), None, Some(false));
    let (one, other) = tokio::join!(leave(admin), leave(lead));
    assert_ne!(one.is_ok(), other.is_ok());
    let users = service.users(&Actor::Operator).await.unwrap();
    assert_eq!(users.iter().filter(|user| user.active && user.role == Role::Admin).count(), 1);
}

async fn a_token_acts_as_its_owner_until_revoked(db: TestDatabase) {
    let Team { service, admin, lead, ann, bo, .. } = &Team::new(db).await;
    let token = service.create_token(ann, id(ann), "notebook", TokenScope::Everything).await.unwrap();
    assert!(token.starts_with("smk_"));
    let listed = service.tokens(ann, id(ann)).await.unwrap().remove(0);
    assert_eq!((listed.name.as_str(), listed.last_used_at), ("notebook", None));
    assert_eq!(id(&service.actor_for_token(&token).await.unwrap()), id(ann));
    assert!(service.tokens(admin, id(ann)).await.unwrap()[0].last_used_at.is_some());

    assert_eq!(refusal(service.tokens(lead, id(ann)).await), Some(Forbidden));
    assert_eq!(
        refusal(service.create_token(lead, id(ann), "theirs", TokenScope::Everything).await),
        Some(Forbidden)
    );
    assert_eq!(refusal(service.revoke_token(bo, id(ann), listed.id).await), Some(Forbidden));
    assert_eq!(refusal(service.revoke_token(bo, id(bo), listed.id).await), Some(NotFound));
    service.revoke_token(ann, id(ann), listed.id).await.unwrap();
    assert!(matches!(service.actor_for_token(&token).await.unwrap(), Actor::SignedOut));
}

async fn a_traces_only_token_imports_while_its_owner_may(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, lead, ann, .. } = &team;
    assert_eq!(
        refusal(service.create_token(ann, id(ann), "agent", TokenScope::TracesOnly).await),
        Some(Forbidden)
    );
    let token = service.create_token(lead, id(lead), "agent", TokenScope::TracesOnly).await.unwrap();
    let file = lines([step_log("1", serde_json::json!({}))]);

    let sender = service.actor_for_token(&token).await.unwrap();
    assert_eq!(team.import_as(&sender, "live.jsonl", &file).await.unwrap().new_trajectories, 1);
    assert_eq!(refusal(service.facets(&sender).await), Some(Forbidden));
    assert_eq!(
        refusal(service.create_token(&sender, id(lead), "wider", TokenScope::Everything).await),
        Some(Forbidden)
    );

    service.update_user(admin, id(lead), Some(Role::Reviewer.into()), None).await.unwrap();
    let sender = service.actor_for_token(&token).await.unwrap();
    assert_eq!(refusal(team.import_as(&sender, "live.jsonl", &file).await), Some(Forbidden));
}

async fn a_reset_ends_the_tokens_that_read_and_is_not_for_oneself(db: TestDatabase) {
    let Team { service, admin, lead, .. } = &Team::new(db).await;
    assert_eq!(refusal(service.reset_password(admin, id(admin)).await), Some(Invalid));
    let names = async || {
        Vec::from_iter(service.tokens(lead, id(lead)).await.unwrap().into_iter().map(|token| token.name))
    };
    service.create_token(lead, id(lead), "sends", TokenScope::TracesOnly).await.unwrap();
    service.create_token(lead, id(lead), "reads", TokenScope::Everything).await.unwrap();
    service.reset_password(admin, id(lead)).await.unwrap();
    assert_eq!(names().await, ["sends"]);
    service.create_token(lead, id(lead), "reads", TokenScope::Everything).await.unwrap();
    service.set_password(&Actor::Operator, id(lead), PASSWORD).await.unwrap();
    assert_eq!(names().await, ["sends"]);
}
