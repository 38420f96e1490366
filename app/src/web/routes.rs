//! Every address of the screens, in one table that the permission test also reads.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::request::Parts;
use axum::http::{Method, Request};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use leptos::prelude::provide_context;
use stepmark_http::{Visit, download_export, upload};
use stepmark_model::paths;
use stepmark_service::MAX_SHEET_BYTES;

use crate::calibration::{self, discussion, items, repair, report, summary, verdict};
use crate::pages::{
    account, audit, case, cases, checkpoints, export, gold, graders, home, imports, list, manage, own_rules,
    people, privacy, queue, removal, rubrics, runs, saved_filters, screening, sign_in, suites, task,
    worklist_form, worklists,
};
use crate::reports::{comparison, gate, gate_doubts, rewards, run, wholeness};
use crate::review::{conversation, page as review, panels, side_by_side, transcript};

pub fn table() -> Vec<(Method, &'static str, MethodRouter)> {
    macro_rules! table {
        ($($method:ident $path:expr => $router:expr),+ $(,)?) => { vec![$((Method::$method, $path.into(), $router)),+] };
    }
    table![
        GET paths::my_work::HOME => get(home::show),
        GET paths::accounts::SIGN_IN => get(sign_in::show),
        POST paths::accounts::SIGN_IN => post(sign_in::submit),
        POST paths::accounts::SIGN_OUT => post(sign_in::sign_out),
        GET paths::accounts::JOIN => get(sign_in::show_join),
        POST paths::accounts::JOIN => post(sign_in::join),
        POST paths::accounts::PREFERENCES => post(account::set_preferences),
        GET paths::accounts::OWN => get(account::show),
        POST paths::accounts::PASSWORD => post(account::change_password),
        POST paths::accounts::TOKENS => post(account::create_token),
        POST paths::accounts::REVOKE_TOKEN => post(account::revoke_token),
        GET paths::accounts::AUDIT => get(audit::show),
        GET paths::accounts::USERS => get(people::show),
        POST paths::accounts::INVITATIONS => post(people::invite),
        POST paths::accounts::WITHDRAW_INVITATION => post(people::withdraw),
        POST paths::accounts::USER => post(people::update),
        POST paths::accounts::RESET_PASSWORD => post(people::reset),
        GET paths::imports::LIST => get(imports::show),
        POST paths::imports::LIST => post(imports::upload).layer(DefaultBodyLimit::max(upload::MAX_UPLOAD)),
        GET paths::imports::IMPORT => get(imports::show_report),
        GET paths::imports::REDACTION => get(privacy::show),
        POST paths::imports::REDACTION => post(privacy::save),
        POST paths::imports::REDACTION_PREVIEW => post(privacy::preview).layer(DefaultBodyLimit::max(upload::MAX_UPLOAD)),
        GET paths::runs::LIST => get(runs::show_all),
        POST paths::runs::LIST => post(run::describe),
        GET paths::runs::REPORT => get(run::show),
        POST paths::runs::PROMOTE_MASTERED => post(run::promote_mastered),
        POST paths::runs::PASS_AT => post(rewards::set_pass_at),
        POST paths::runs::DISMISS_FILE => post(wholeness::dismiss_file),
        POST paths::runs::DISMISS_DELETIONS => post(wholeness::dismiss_deletions),
        GET paths::runs::COMPARE => get(comparison::show),
        POST paths::runs::COMPARE => post(comparison::queue),
        GET paths::runs::GATE => get(gate::show),
        POST paths::runs::GATE => post(gate::save_policy),
        POST paths::runs::ACCEPT_DOUBT => post(gate_doubts::accept),
        POST paths::runs::WITHDRAW_ACCEPTANCE => post(gate_doubts::withdraw),
        GET paths::suites::LIST => get(suites::show_all),
        POST paths::suites::LIST => post(suites::import).layer(DefaultBodyLimit::max(MAX_SHEET_BYTES)),
        GET paths::suites::SUITE => get(suites::show),
        POST paths::suites::SETTINGS => post(suites::save_settings),
        GET paths::suites::TASK => get(task::show),
        POST paths::suites::TASK => post(task::save),
        POST paths::suites::REMOVE_TASK => post(task::remove),
        GET paths::cases::LIST => get(cases::show),
        POST paths::cases::LIST => post(case::create).layer(DefaultBodyLimit::max(case::MAX_FORM)),
        GET paths::cases::NEW => get(case::show_new),
        GET paths::cases::CASE => get(case::show),
        POST paths::cases::CASE => post(case::edit).layer(DefaultBodyLimit::max(case::MAX_FORM)),
        POST paths::cases::REGRESSION => post(case::set_regression),
        POST paths::cases::TASK => post(case::point),
        GET paths::exports::RECORDS => get(export::show_records),
        GET paths::exports::RECORD => get(export::record_file),
        GET paths::archive::MANAGE => get(manage::show),
        POST paths::archive::MANAGE => post(manage::act),
        GET paths::archive::LIST => get(manage::show_archive),
        GET paths::archive::REMOVAL => get(removal::show),
        POST paths::archive::REMOVAL => post(removal::remove),
        GET paths::trajectories::CONVERSATION => get(conversation::show),
        POST paths::trajectories::SAVE_FILTER => post(saved_filters::save),
        POST paths::trajectories::FORGET_FILTER => post(saved_filters::forget),
        GET paths::trajectories::LIST => get(list::show),
        POST paths::trajectories::TAGS => post(list::tag),
        GET paths::review::SCREEN => get(review::show),
        GET paths::review::TRANSCRIPT => get(transcript::show_chunk),
        GET paths::review::CONTENT => get(transcript::show_content),
        GET paths::review::SPAN => get(transcript::show_span),
        GET paths::review::SOURCE => get(transcript::show_source),
        GET paths::review::INSTRUCTIONS => get(panels::show_instructions),
        GET paths::review::KNOWLEDGE => get(panels::show_knowledge),
        GET paths::review::ORIGIN => get(panels::show_origin),
        GET paths::review::OUTCOME => get(panels::show_outcome),
        GET paths::review::TIMELINE => get(panels::show_timeline),
        GET paths::review::TRIALS => get(panels::show_trials),
        GET paths::review::SIDE_BY_SIDE => get(side_by_side::show),
        GET paths::exports::DOWNLOAD => get(download_export),
        GET paths::rubrics::LIST => get(rubrics::show_all),
        POST paths::rubrics::LIST => post(rubrics::upload),
        GET paths::rubrics::NEW => get(rubrics::show_new),
        GET paths::rubrics::VERSION => get(rubrics::show),
        GET paths::rubrics::FILE => get(rubrics::file),
        GET paths::queues::LIST => get(worklists::show_queues),
        GET paths::queues::NEW => get(worklist_form::show_for_queue),
        GET paths::queues::ADD => get(queue::show_add),
        POST paths::queues::ADD => post(queue::add),
        POST paths::queues::QUEUE => post(queue::change),
        POST paths::queues::TAKE_OUT => post(queue::take_out),
        POST paths::queues::UNSTALL => post(queue::unstall),
        POST paths::queues::WIDEN => post(queue::widen),
        POST paths::queues::SEND_BACK => post(queue::send_back),
        GET paths::calibration::QUEUE_AGREEMENT => get(summary::show_for_queue),
        POST paths::review::DECISIONS => post(verdict::decide),
        GET paths::calibration::ITEMS => get(items::show),
        GET paths::calibration::AGREEMENT_CSV => get(report::file),
        GET paths::calibration::DISCUSSION => get(discussion::show),
        POST paths::calibration::DISCUSSION => post(discussion::lead),
        GET paths::calibration::POSITION => get(discussion::position),
        POST paths::calibration::REPAIRS => post(repair::save),
        POST paths::calibration::NEXT_ROUND => post(calibration::next_round),
        GET paths::calibration::ACCURACY => get(gold::show),
        POST paths::calibration::START_PRACTICE => post(gold::practise),
        GET paths::calibration::PRACTICE => get(gold::show),
        GET paths::graders::LIST => get(graders::show),
        POST paths::graders::LIST => post(graders::import).layer(DefaultBodyLimit::max(MAX_SHEET_BYTES)),
        POST paths::graders::PLACE_LABELS => post(graders::place_labels),
        GET paths::screening::RULES => get(screening::show),
        POST paths::screening::RULES => post(screening::save),
        GET paths::screening::PREVIEW => get(own_rules::preview),
        POST paths::screening::OWN_RULES => post(own_rules::change),
        GET paths::rubrics::CHECKPOINTS => get(checkpoints::show),
        POST paths::rubrics::CHECKPOINTS => post(checkpoints::change),
        GET paths::queues::QUEUE => get(worklists::show),
        GET paths::calibration::ROUNDS => get(worklists::show_rounds),
        GET paths::calibration::NEW_ROUND => get(worklist_form::show_for_round),
        GET paths::calibration::ROUND => get(worklists::show),
        POST paths::calibration::ROUND => post(queue::change),
        POST paths::calibration::REVEAL => post(calibration::reveal),
        POST paths::queues::CREATE => post(worklist_form::create),
        POST paths::queues::SKIP => post(worklists::skip),
        POST paths::queues::NEXT => post(worklists::next),
    ]
}

pub fn routes() -> Router {
    let pages =
        table().into_iter().fold(Router::new(), |router, (_, path, handler)| router.route(path, handler));
    pages.route("/calls/{name}", post(call))
}

/// Taking the body as `Bytes` puts it under the router's size limit.
async fn call(visit: Visit, parts: Parts, body: Bytes) -> impl IntoResponse {
    let request = Request::from_parts(parts, Body::from(body));
    leptos_axum::handle_server_fns_with_context(move || provide_context(visit.clone()), request).await
}
