//! Figures, progress and times.

use leptos::prelude::*;
use stepmark_model::Progress;

use super::numbers::{count, moment};

/// A row of [`Figure`]s.
#[component]
pub fn Figures(children: Children) -> AnyView {
    view! { <dl class="figures">{children()}</dl> }.into_any()
}

#[component]
pub fn Figure(
    name: &'static str,
    value: String,
    /// Leads to what it counts.
    #[prop(into, default = None)]
    link: Option<String>,
) -> AnyView {
    let value = match link {
        Some(link) => view! { <a href=link>{value}</a> }.into_any(),
        None => value.into_any(),
    };
    view! {
        <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
        </div>
    }
    .into_any()
}

#[component]
pub fn ProgressBar(progress: Progress) -> AnyView {
    let Progress { done, total } = progress;
    view! {
        <span class="progress">
            <progress value=done max=total.max(1) aria-label=t!("Progress", "进度")></progress>
            {format!("{} / {}", count(done), count(total))}
        </span>
    }
    .into_any()
}

/// Shown in UTC until a script puts it in the reader's time zone.
#[component]
pub fn Time(ms: i64) -> AnyView {
    let at = chrono::DateTime::from_timestamp_millis(ms).unwrap_or_default();
    view! { <time datetime=at.to_rfc3339()>{moment(ms)}</time> }.into_any()
}
