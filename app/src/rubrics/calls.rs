//! What the rubric editor asks of the server.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use stepmark_model::{Rubric, RubricVersionId};

use crate::ui::calls::CallError;
#[cfg(feature = "ssr")]
use crate::ui::calls::serve;

#[server(prefix = "/calls", endpoint = "save_rubric", input = Json)]
pub async fn save_rubric(
    based_on: Option<RubricVersionId>,
    seen: Rubric,
    rubric: Rubric,
) -> Result<RubricVersionId, CallError> {
    serve(async move |visit| {
        visit.service.save_rubric(&visit.actor, based_on, stepmark_model::Edit::new(seen, rubric)).await
    })
    .await
}
