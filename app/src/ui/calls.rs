//! What every server function shares. Each is one call to the service, which checks permissions.

use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};
use stepmark_model::{Error, ErrorKind, phrase};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallError {
    pub error: Error,
}

impl std::fmt::Display for CallError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl FromServerFnError for CallError {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(cause: ServerFnErrorErr) -> Self {
        match cause {
            // Sending these again cannot help.
            ServerFnErrorErr::Args(why) | ServerFnErrorErr::MissingArg(why) => CallError {
                error: Error::invalid(phrase!("The request is malformed: {why}", "请求格式有误：{why}")),
            },
            ServerFnErrorErr::Request(_) => CallError {
                error: Error::new(
                    ErrorKind::Unavailable,
                    phrase!("The server did not answer. Try again.", "无法连接服务器，请重试。"),
                ),
            },
            cause => CallError { error: Error::unavailable(cause) },
        }
    }
}

#[cfg(feature = "ssr")]
pub async fn serve<T>(
    call: impl AsyncFnOnce(stepmark_http::Visit) -> Result<T, Error>,
) -> Result<T, CallError> {
    let (visit, response) = (
        leptos::prelude::expect_context(),
        leptos::prelude::expect_context::<leptos_axum::ResponseOptions>(),
    );
    call(visit).await.map_err(|error| {
        response.set_status(stepmark_http::status_for(&error));
        CallError { error }
    })
}
