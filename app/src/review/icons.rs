//! The icons that mark a span.

use leptos::prelude::*;
use stepmark_model::{Keyed, SpanKind};

/// It also carries the colour of the kind's plane.
pub fn icon_class(kind: SpanKind) -> String {
    format!("icon {} {}", kind.key(), kind.plane().key())
}

#[component]
pub fn KindIcon(kind: SpanKind) -> AnyView {
    view! { <i class=icon_class(kind)></i> }.into_any()
}

#[component]
pub fn FailedIcon() -> AnyView {
    view! { <i class="icon failed" role="img" aria-label=t!("Error", "错误")></i> }.into_any()
}
