//! Fields that offer a list to choose from.

use leptos::prelude::*;
use stepmark_model::{Keyed, RubricVersion, RubricVersionId};

use super::language::name_of;
use super::names::rubric_title;

pub struct Choice {
    pub value: String,
    pub label: String,
}

#[component]
pub fn Options(choices: Vec<Choice>, #[prop(optional_no_strip)] chosen: Option<String>) -> AnyView {
    let options = choices.into_iter().map(|Choice { value, label }| {
        let selected = chosen.as_ref() == Some(&value);
        view! {
            <option value=value selected=selected>
                {label}
            </option>
        }
    });
    options.collect_view().into_any()
}

/// Every value of a closed set.
#[component]
pub fn KeyedOptions<T: Keyed>(chosen: Option<T>) -> AnyView {
    let choice = |&value: &T| Choice { value: value.key().to_owned(), label: name_of(value).to_owned() };
    let choices = T::ALL.iter().map(choice).collect();
    let chosen = chosen.map(|value| value.key().to_owned());
    view! { <Options choices chosen /> }.into_any()
}

#[component]
pub fn RubricOptions(
    versions: Vec<RubricVersion>,
    #[prop(optional_no_strip)] chosen: Option<RubricVersionId>,
) -> AnyView {
    let choice =
        |version: &RubricVersion| Choice { value: version.id.to_string(), label: rubric_title(version) };
    let choices = versions.iter().map(choice).collect();
    let chosen = chosen.map(|id| id.to_string());
    view! { <Options choices chosen /> }.into_any()
}

#[component]
pub fn OptionalSelect<T: Keyed>(
    label: &'static str,
    name: &'static str,
    chosen: Option<T>,
    /// The name of the empty first choice.
    none: &'static str,
) -> AnyView {
    view! {
        <label>
            {label} <select name=name>
                <option value="">{none}</option>
                <KeyedOptions chosen />
            </select>
        </label>
    }
    .into_any()
}

#[component]
pub fn RunSelect(
    label: &'static str,
    name: &'static str,
    runs: Vec<String>,
    chosen: Option<String>,
    /// The name of the choice of no run, if that is one.
    #[prop(optional_no_strip)]
    none: Option<&'static str>,
    /// Whether choosing sends the form.
    #[prop(optional)]
    submits: bool,
) -> AnyView {
    let none = none.map(|label| Choice { value: String::new(), label: label.to_owned() });
    // An archived run is not on offer, but a link may still name it.
    let archived = chosen.clone().filter(|chosen| !runs.contains(chosen));
    let runs = runs.into_iter().chain(archived).map(|run| Choice { value: run.clone(), label: run });
    let choices = none.into_iter().chain(runs).collect();
    view! {
        <label>
            {label} <select name=name data-autosubmit=submits>
                <Options choices chosen />
            </select>
        </label>
    }
    .into_any()
}
