//! Fields to type in, tick or drop files on.

use std::collections::BTreeSet;

use leptos::prelude::*;
use serde::Serialize;
use stepmark_model::{Group, GroupId, Role, User, UserId};

use super::escape::escaped;
use super::language::name_of;

#[component]
pub fn TextField(label: &'static str, name: &'static str, #[prop(into)] value: Option<String>) -> AnyView {
    view! { <label>{label} <input name=name value=value /></label> }.into_any()
}

#[component]
pub fn NumberField(label: &'static str, name: &'static str, #[prop(into)] value: Option<String>) -> AnyView {
    view! { <label>{label} <input class="medium" type="number" step="any" name=name value=value /></label> }
        .into_any()
}

/// A field for a share, which people type as a percentage.
#[component]
pub fn PercentField(label: &'static str, name: &'static str, #[prop(into)] share: Option<f64>) -> AnyView {
    let value = share.map(|share| (share * 1e6).round() / 1e4);
    view! {
        <label>{label} <input class="short" type="number" name=name min="0" max="100" step="any" value=value /></label>
    }
    .into_any()
}

#[component]
pub fn TextAreaField(label: &'static str, name: &'static str, text: String) -> AnyView {
    view! { <label>{label} <TextArea name text /></label> }.into_any()
}

#[component]
pub fn TextArea(name: &'static str, text: String) -> AnyView {
    // Browsers drop one leading line break.
    let html = format!("\n{}", escaped(&text));
    view! { <textarea name=name rows="2" inner_html=html></textarea> }.into_any()
}

/// Its children are the label.
#[component]
pub fn Checkbox(
    name: &'static str,
    #[prop(into, default = "true".to_owned())] value: String,
    checked: bool,
    children: Children,
) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" name=name value=value checked=checked />
            {children()}
        </label>
    }
    .into_any()
}

/// Nothing to see unless there is a guest to choose. The box is ticked to show the clear text, so that a form without it redacts.
#[component]
pub fn GuestTextField<'a>(users: &'a [User], redacts: bool) -> AnyView {
    if !users.iter().any(|user| user.active && user.role == Role::Guest) {
        return (!redacts)
            .then(|| view! { <HiddenField name="guests_read_clear" value="true" /> })
            .into_any();
    }
    let label = t!(
        "Show guests the text unredacted. Otherwise they read it as the team's redaction leaves it",
        "向访客显示未脱敏的文本。不勾选时，访客看到的是按团队设置脱敏后的内容"
    );
    view! {
        <Checkbox name="guests_read_clear" checked=!redacts>
            {label}
        </Checkbox>
    }
    .into_any()
}

/// A box to tick for each active person.
#[component]
pub fn ReviewerChoices(users: Vec<User>, #[prop(optional)] chosen: Vec<UserId>) -> AnyView {
    let choices = users.into_iter().filter(|user| user.active).map(|User { id, name, role, .. }| {
        view! {
            <Checkbox name="reviewer" value=id.to_string() checked=chosen.contains(&id)>
                {name}
                " "
                <span class="muted">{name_of(role)}</span>
            </Checkbox>
        }
    });
    view! {
        <fieldset>
            <legend>{t!("Reviewers", "评审员")}</legend>
            <div class="row">{choices.collect_view()}</div>
        </fieldset>
    }
    .into_any()
}

/// A box to tick for each group.
#[component]
pub fn GroupChoices(
    legend: &'static str,
    groups: Vec<Group>,
    #[prop(optional)] chosen: BTreeSet<GroupId>,
) -> AnyView {
    let choices = groups.into_iter().map(|Group { id, name, .. }| {
        view! {
            <Checkbox name="group" value=id.to_string() checked=chosen.contains(&id)>
                {name}
            </Checkbox>
        }
    });
    view! {
        <fieldset>
            <legend>{legend}</legend>
            <div class="row">{choices.collect_view()}</div>
        </fieldset>
    }
    .into_any()
}

#[component]
pub fn HiddenField(name: &'static str, #[prop(into)] value: String) -> AnyView {
    view! { <input type="hidden" name=name value=value /> }.into_any()
}

/// What a form shows, for its post to name. A stale post is then merged or refused.
#[component]
pub fn SeenField<T: Serialize>(shown: T) -> AnyView {
    let value = serde_json::to_string(&shown).unwrap_or_default();
    view! { <HiddenField name="seen" value /> }.into_any()
}

/// Submits its form as soon as it has files.
#[component]
pub fn DropZone(explanation: &'static str) -> AnyView {
    view! {
        <label class="drop">
            <strong>{t!("Drop files here, or click to choose", "将文件拖到此处，或点击选择")}</strong>
            <span class="muted">{explanation}</span>
            <input type="file" name="files" multiple required data-autosubmit />
            <button type="button" data-choose-folder>
                {t!("Choose a folder", "选择文件夹")}
            </button>
        </label>
        <noscript>
            <button class="primary">{t!("Upload", "上传")}</button>
        </noscript>
    }
    .into_any()
}

/// Carries on the fields of a query, less those that the form has a control for.
#[component]
pub fn CarriedFields(query: String, except: &'static [&'static str]) -> AnyView {
    let pairs: Vec<(String, String)> =
        stepmark_http::parse_fields(query.trim_start_matches('?').as_bytes()).unwrap_or_default();
    let carried = pairs.into_iter().filter(|(name, _)| !except.contains(&name.as_str()));
    carried
        .map(|(name, value)| view! { <input type="hidden" name=name value=value /> })
        .collect_view()
        .into_any()
}
