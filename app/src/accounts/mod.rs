//! People: signing in, a person's own account, the accounts and the audit log.

pub mod audit;
pub mod own_account;
pub mod people;
mod preferences;
mod shown_once;
pub mod sign_in;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::accounts::SIGN_IN, sign_in::show),
        Route::post(paths::accounts::SIGN_IN, sign_in::submit),
        Route::post(paths::accounts::SIGN_OUT, sign_in::sign_out),
        Route::get(paths::accounts::JOIN, sign_in::show_join),
        Route::post(paths::accounts::JOIN, sign_in::join),
        Route::post(paths::accounts::PREFERENCES, preferences::set_preferences),
        Route::get(paths::accounts::OWN, own_account::show),
        Route::post(paths::accounts::PASSWORD, own_account::change_password),
        Route::post(paths::accounts::TOKENS, own_account::create_token),
        Route::post(paths::accounts::REVOKE_TOKEN, own_account::revoke_token),
        Route::get(paths::accounts::AUDIT, audit::show),
        Route::get(paths::accounts::USERS, people::show),
        Route::post(paths::accounts::INVITATIONS, people::invite),
        Route::post(paths::accounts::WITHDRAW_INVITATION, people::withdraw),
        Route::post(paths::accounts::USER, people::update),
        Route::post(paths::accounts::RESET_PASSWORD, people::reset),
    ]
}
