//! How a case has fared in later runs.

use leptos::prelude::*;
use stepmark_model::CaseState;

use crate::ui::language::name_of;

#[component]
pub fn StateBadge(state: CaseState) -> AnyView {
    let is_good = matches!(state, CaseState::Fixed | CaseState::Passing);
    let is_broken = state == CaseState::BrokenAgain;
    view! {
        <span class="badge" class:good=is_good class:warning=is_broken>
            {name_of(state)}
        </span>
    }
    .into_any()
}
