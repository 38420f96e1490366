//! The few things that islands ask of the browser directly. Call them only from effects and event handlers.

use leptos::prelude::{document, window};
use serde::Serialize;
use serde::de::DeserializeOwned;
use stepmark_model::User;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Event, HtmlElement};

pub fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

pub fn find_all(selector: &str) -> Vec<HtmlElement> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.get(index)?.dyn_into().ok()).collect()
}

/// The event's target or its nearest ancestor that matches.
pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// Whether an input method has taken the key. Safari says so only by this key code.
pub fn is_composing(event: &web_sys::KeyboardEvent) -> bool {
    event.is_composing() || event.key_code() == 229
}

pub fn number_in(element: &Element, attribute: &str) -> Option<usize> {
    element.get_attribute(attribute)?.parse().ok()
}

pub fn focus_in_place(element: &web_sys::HtmlElement) {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    let _ = element.focus_with_options(&options);
}

/// Takes the focus off a field or button. On the review screen it goes to the transcript, which the keys then scroll.
pub fn blur() {
    if let Some(transcript) = find("#transcript")
        && find("dialog:modal").is_none()
    {
        focus_in_place(&transcript);
    } else if let Some(focused) = find(":focus") {
        let _ = focused.blur();
    }
}

/// Whether a note, a value or a comment is being typed. Nothing may move the step at hand meanwhile.
pub fn is_writing() -> bool {
    let focused = document().active_element();
    focused.is_some_and(|element| element.matches(".panel :is(textarea, input)") == Ok(true))
}

pub fn reload() {
    let _ = window().location().reload();
}

pub fn go_to(path: &str) {
    let _ = window().location().assign(path);
}

pub fn random_id() -> String {
    let mut bytes = [0; 12];
    let _ = window().crypto().and_then(|crypto| crypto.get_random_values_with_u8_array(&mut bytes));
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A piece of HTML that this server rendered.
pub async fn fetch_html(path: &str) -> Option<String> {
    let response: web_sys::Response =
        JsFuture::from(window().fetch_with_str(path)).await.ok()?.dyn_into().ok()?;
    if !response.ok() || response.redirected() {
        return None;
    }
    JsFuture::from(response.text().ok()?).await.ok()?.as_string()
}

/// The start of a person's keys in storage. Their account's age tells one database from another.
pub fn key_prefix(kind: &str, user: &User) -> String {
    format!("stepmark.{kind}.{}.{}.", user.id, user.created_at)
}

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

pub fn stored<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_str(&storage()?.get_item(key).ok()??).ok()
}

pub fn stored_keys() -> Vec<String> {
    let Some(storage) = storage() else { return Vec::new() };
    (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?).collect()
}

pub fn store(key: &str, value: &impl Serialize) {
    if let (Some(storage), Ok(json)) = (storage(), serde_json::to_string(value)) {
        let _ = storage.set_item(key, &json);
    }
}

pub fn unstore(key: &str) {
    if let Some(storage) = storage() {
        let _ = storage.remove_item(key);
    }
}

/// Scrolls no more than is needed to show the element.
pub fn scroll_nearest(element: &Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// The selected text, and the nearest element around its start that matches.
pub fn selected_text(selector: &str) -> Option<(String, Element)> {
    let selection = window().get_selection().ok()?.filter(|selection| !selection.is_collapsed())?;
    let start = selection.get_range_at(0).ok()?.start_container().ok()?;
    let element = start.dyn_ref::<Element>().cloned().or_else(|| start.parent_element())?;
    Some((selection.to_string().into(), element.closest(selector).ok()??))
}
