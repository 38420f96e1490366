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
        ($($method:ident $path:literal => $router:expr),+ $(,)?) => { vec![$((Method::$method, $path, $router)),+] };
    }
    table![
        GET "/" => get(home::show),
        GET "/sign-in" => get(sign_in::show),
        POST "/sign-in" => post(sign_in::submit),
        POST "/sign-out" => post(sign_in::sign_out),
        GET "/join/{secret}" => get(sign_in::show_join),
        POST "/join/{secret}" => post(sign_in::join),
        POST "/preferences" => post(account::set_preferences),
        GET "/account" => get(account::show),
        POST "/account/password" => post(account::change_password),
        POST "/account/tokens" => post(account::create_token),
        POST "/users/{id}/tokens/revoke" => post(account::revoke_token),
        GET "/audit" => get(audit::show),
        GET "/users" => get(people::show),
        POST "/users/invitations" => post(people::invite),
        POST "/users/invitations/{id}/withdraw" => post(people::withdraw),
        POST "/users/{id}" => post(people::update),
        POST "/users/{id}/reset" => post(people::reset),
        GET "/imports" => get(imports::show),
        POST "/imports" => post(imports::upload).layer(DefaultBodyLimit::max(upload::MAX_UPLOAD)),
        GET "/imports/{id}" => get(imports::show_report),
        GET "/redaction" => get(privacy::show),
        POST "/redaction" => post(privacy::save),
        POST "/redaction/preview" => post(privacy::preview).layer(DefaultBodyLimit::max(upload::MAX_UPLOAD)),
        GET "/runs" => get(runs::show_all),
        POST "/runs" => post(run::describe),
        GET "/runs/report" => get(run::show),
        POST "/runs/mastered" => post(run::promote_mastered),
        POST "/runs/pass-at" => post(rewards::set_pass_at),
        POST "/runs/dismiss-file" => post(wholeness::dismiss_file),
        POST "/runs/dismiss-deletions" => post(wholeness::dismiss_deletions),
        GET "/compare" => get(comparison::show),
        POST "/compare" => post(comparison::queue),
        GET "/gate" => get(gate::show),
        POST "/gate" => post(gate::save_policy),
        POST "/gate/doubts/accept" => post(gate_doubts::accept),
        POST "/gate/doubts/withdraw" => post(gate_doubts::withdraw),
        GET "/suites" => get(suites::show_all),
        POST "/suites" => post(suites::import).layer(DefaultBodyLimit::max(MAX_SHEET_BYTES)),
        GET "/suites/tasks" => get(suites::show),
        POST "/suites/settings" => post(suites::save_settings),
        GET "/suites/task" => get(task::show),
        POST "/suites/task" => post(task::save),
        POST "/suites/task/remove" => post(task::remove),
        GET "/cases" => get(cases::show),
        POST "/cases" => post(case::create).layer(DefaultBodyLimit::max(case::MAX_FORM)),
        GET "/cases/new" => get(case::show_new),
        GET "/cases/{id}" => get(case::show),
        POST "/cases/{id}" => post(case::edit).layer(DefaultBodyLimit::max(case::MAX_FORM)),
        POST "/cases/{id}/regression" => post(case::set_regression),
        POST "/cases/{id}/task" => post(case::point),
        GET "/exports" => get(export::show_records),
        GET "/exports/{id}" => get(export::record_file),
        GET "/manage" => get(manage::show),
        POST "/manage" => post(manage::act),
        GET "/archive" => get(manage::show_archive),
        GET "/removal" => get(removal::show),
        POST "/removal" => post(removal::remove),
        GET "/conversations" => get(conversation::show),
        POST "/filters" => post(saved_filters::save),
        POST "/filters/forget" => post(saved_filters::forget),
        GET "/trajectories" => get(list::show),
        POST "/trajectories/tags" => post(list::tag),
        GET "/trajectories/{id}" => get(review::show),
        GET "/trajectories/{id}/transcript" => get(transcript::show_chunk),
        GET "/trajectories/{id}/content" => get(transcript::show_content),
        GET "/trajectories/{id}/span" => get(transcript::show_span),
        GET "/trajectories/{id}/source" => get(transcript::show_source),
        GET "/trajectories/{id}/instructions" => get(panels::show_instructions),
        GET "/trajectories/{id}/knowledge" => get(panels::show_knowledge),
        GET "/trajectories/{id}/origin" => get(panels::show_origin),
        GET "/trajectories/{id}/outcome" => get(panels::show_outcome),
        GET "/trajectories/{id}/timeline" => get(panels::show_timeline),
        GET "/trajectories/{id}/trials" => get(panels::show_trials),
        GET "/side-by-side" => get(side_by_side::show),
        GET "/export/{kind}" => get(download_export),
        GET "/rubrics" => get(rubrics::show_all),
        POST "/rubrics" => post(rubrics::upload),
        GET "/rubrics/new" => get(rubrics::show_new),
        GET "/rubrics/{id}" => get(rubrics::show),
        GET "/rubrics/{id}/file" => get(rubrics::file),
        GET "/queues" => get(worklists::show_queues),
        GET "/queues/new" => get(worklist_form::show_for_queue),
        GET "/queues/add" => get(queue::show_add),
        POST "/queues/add" => post(queue::add),
        POST "/queues/{id}" => post(queue::change),
        POST "/queues/{id}/take-out" => post(queue::take_out),
        POST "/queues/{id}/unstall" => post(queue::unstall),
        POST "/queues/{id}/widen" => post(queue::widen),
        POST "/queues/{id}/send-back" => post(queue::send_back),
        GET "/queues/{id}/agreement" => get(summary::show_for_queue),
        POST "/trajectories/{id}/decisions" => post(verdict::decide),
        GET "/worklists/{id}/items" => get(items::show),
        GET "/worklists/{id}/agreement.csv" => get(report::file),
        GET "/worklists/{id}/discussion" => get(discussion::show),
        POST "/worklists/{id}/discussion" => post(discussion::lead),
        GET "/worklists/{id}/position" => get(discussion::position),
        POST "/worklists/{id}/repairs" => post(repair::save),
        POST "/rounds/{id}/next" => post(calibration::next_round),
        GET "/accuracy" => get(gold::show),
        POST "/practice" => post(gold::practise),
        GET "/practice/{id}" => get(gold::show),
        GET "/graders" => get(graders::show),
        POST "/graders" => post(graders::import).layer(DefaultBodyLimit::max(MAX_SHEET_BYTES)),
        POST "/graders/rubric" => post(graders::place_labels),
        GET "/screening" => get(screening::show),
        POST "/screening" => post(screening::save),
        GET "/screening/preview" => get(own_rules::preview),
        POST "/screening/rules" => post(own_rules::change),
        GET "/trajectories/{id}/checkpoints" => get(checkpoints::show),
        POST "/trajectories/{id}/checkpoints" => post(checkpoints::change),
        GET "/queues/{id}" => get(worklists::show),
        GET "/rounds" => get(worklists::show_rounds),
        GET "/rounds/new" => get(worklist_form::show_for_round),
        GET "/rounds/{id}" => get(worklists::show),
        POST "/rounds/{id}" => post(queue::change),
        POST "/rounds/{id}/reveal" => post(calibration::reveal),
        POST "/worklists" => post(worklist_form::create),
        POST "/worklists/{id}/skip" => post(worklists::skip),
        POST "/worklists/{id}/next" => post(worklists::next),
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
