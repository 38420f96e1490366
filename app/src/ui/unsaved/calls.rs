//! What the outbox asks of the server.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use stepmark_model::{Save, Saved};

use crate::ui::calls::CallError;
#[cfg(feature = "ssr")]
use crate::ui::calls::serve;

#[server(prefix = "/calls", endpoint = "save_answers", input = Json)]
pub async fn save_answers(save: Save) -> Result<Saved, CallError> {
    serve(async move |visit| visit.service.save(&visit.actor, save).await).await
}
