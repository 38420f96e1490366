//! People: signing in, a person's own account, the accounts, groups and the audit log.

pub mod audit;
mod groups;
mod invitations;
pub mod own_account;
pub mod people;
mod person;
mod preferences;
mod shown_once;
pub mod sign_in;
mod sign_ins;
mod sso;
mod tokens;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::accounts::SIGN_IN, sign_in::show),
        Route::post(paths::accounts::SIGN_IN, sign_in::submit),
        Route::get(paths::accounts::TO_PROVIDER, sso::flow::start),
        Route::get(paths::accounts::FROM_PROVIDER, sso::flow::finish),
        Route::post(paths::accounts::SIGN_OUT, sign_in::sign_out),
        Route::get(paths::accounts::JOIN, sign_in::show_join),
        Route::post(paths::accounts::JOIN, sign_in::join),
        Route::post(paths::accounts::PREFERENCES, preferences::set_preferences),
        Route::get(paths::accounts::OWN, own_account::show),
        Route::post(paths::accounts::PASSWORD, own_account::change_password),
        Route::post(paths::accounts::LINK_OWN, sso::flow::link_own),
        Route::post(paths::accounts::TOKENS, tokens::create),
        Route::post(paths::accounts::REVOKE_TOKEN, tokens::revoke),
        Route::get(paths::accounts::AUDIT, audit::show),
        Route::get(paths::accounts::USERS, people::show),
        Route::post(paths::accounts::INVITATIONS, invitations::invite),
        Route::post(paths::accounts::WITHDRAW_INVITATION, invitations::withdraw),
        Route::get(paths::accounts::USER, person::show),
        Route::post(paths::accounts::USER, people::update),
        Route::post(paths::accounts::END_SIGN_INS, sign_ins::end),
        Route::post(paths::accounts::LINK, sso::identity::link),
        Route::post(paths::accounts::FOLLOW_RULES, sso::identity::follow_rules),
        Route::get(paths::accounts::SSO, sso::settings::show),
        Route::post(paths::accounts::SSO, sso::settings::change),
        Route::post(paths::accounts::SSO_RULES, sso::rules::add),
        Route::post(paths::accounts::REMOVE_SSO_RULE, sso::rules::remove),
        Route::get(paths::accounts::GROUPS, groups::show),
        Route::post(paths::accounts::GROUPS, groups::create),
        Route::post(paths::accounts::GROUP, groups::change),
        Route::post(paths::accounts::DELETE_GROUP, groups::delete),
        Route::post(paths::accounts::RESET_PASSWORD, invitations::reset),
    ]
}
