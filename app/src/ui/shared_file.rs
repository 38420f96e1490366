//! A page as one file that opens anywhere: its styles inside, and no script, link or form.

use axum::response::Response;
use leptos::prelude::*;
use lol_html::html_content::ContentType;
use lol_html::{RewriteStrSettings, doc_text, element, rewrite_str};
use serde::Deserialize;
use stepmark_http::{Visit, download};
use stepmark_model::paths::with_query;
use stepmark_model::{Error, Lang, Result, Role, Story};
use stepmark_service::{Actor, Service};

use super::escape::escaped;
use super::language::tag_of;
use super::numbers::moment;
use super::shell::to_html;

const STYLES: &str = concat!(
    include_str!("../../../style/tokens.css"),
    include_str!("../../../style/base.css"),
    include_str!("../../../style/ui/shell.css"),
    include_str!("../../../style/ui/components.css"),
    include_str!("../../../style/ui/tables.css"),
    include_str!("../../../style/review/answers.css"),
    include_str!("../../../style/calibration.css"),
    include_str!("../../../style/ui/charts.css"),
    include_str!("../../../style/runs.css"),
    include_str!("../../../style/themes.css"),
    include_str!("../../../style/print.css"),
);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FileQuery {
    pub redact: bool,
}

/// Who is writing a file, and how.
pub struct SharedFile<'a> {
    pub service: &'a Service,
    pub actor: &'a Actor,
    pub lang: Lang,
    pub redact: bool,
}

/// Takes out all that needs the server, and unfolds the rest.
fn standalone(html: &str) -> Result<String> {
    let settings = RewriteStrSettings::new()
        .append_element_content_handler(element!(
            "form, script, button, .button, .controls, .menu, .pager",
            |element| {
                element.remove();
                Ok(())
            }
        ))
        .append_element_content_handler(element!("*", |element| {
            // Redaction reads only the text, and any of these may repeat it.
            let names = Vec::from_iter(element.attributes().iter().map(|attribute| attribute.name()));
            let may_tell = |name: &&String| {
                ["href", "title", "aria-label", "id"].contains(&name.as_str()) || name.starts_with("data-")
            };
            names.iter().filter(may_tell).for_each(|name| element.remove_attribute(name));
            if element.tag_name() == "details" {
                element.set_attribute("open", "")?;
            }
            Ok(())
        }));
    rewrite_str(html, settings).map_err(Error::internal)
}

/// Lets `change` at each run of text.
fn with_texts(html: &str, mut change: impl FnMut(String) -> String) -> Result<String> {
    let mut text = String::new();
    let settings = RewriteStrSettings::new().append_document_content_handler(doc_text!(|chunk| {
        text.push_str(chunk.as_str());
        if chunk.last_in_text_node() {
            let whole = html_escape::decode_html_entities(&std::mem::take(&mut text)).into_owned();
            chunk.replace(&change(whole), ContentType::Text);
        } else {
            chunk.remove();
        }
        Ok(())
    }));
    rewrite_str(html, settings).map_err(Error::internal)
}

/// Text that was cut short may end in half a value, which redaction would not know for one.
fn without_cut_value(text: String) -> String {
    let Some(cut) = text.trim_end().strip_suffix('…') else { return text };
    let whole_words = cut.trim_end_matches(|character: char| character.is_ascii_graphic());
    format!(
        "{}…",
        whole_words
            .trim_end_matches(|character: char| character.is_ascii_digit() || " -+()".contains(character))
    )
}

impl<'a> SharedFile<'a> {
    pub fn of(visit: &'a Visit, FileQuery { redact }: FileQuery) -> Result<SharedFile<'a>> {
        visit.actor.require(Role::Lead)?;
        Ok(SharedFile { service: &visit.service, actor: &visit.actor, lang: visit.lang, redact })
    }

    /// `title` names it in the audit log too. `quoted` are the records whose text it shows as stored.
    pub async fn write<V: IntoView + 'static>(
        &self,
        title: &str,
        quoted: &[&Story],
        body: impl FnOnce() -> V,
    ) -> Result<String> {
        let redact = self.redact;
        let mut body = standalone(&to_html(&Visit::of_stranger(self.service, self.lang), || {
            let at = moment(chrono::Utc::now().timestamp_millis());
            let origin = tf!("Written by Stepmark at {at}.", "由 Stepmark 生成于 {at}。");
            let redacted = redact.then_some(t!(" Redacted by the team's rules.", "已按团队规则脱敏。"));
            view! { <main class="page shared">{body().into_any()} <footer class="muted">{origin} {redacted}</footer></main> }
        }))?;
        let mut title = title.to_owned();
        self.service.note_shared_file(self.actor, &title, redact).await?;
        if redact {
            let mut texts = vec![title];
            with_texts(&body, |text| {
                texts.push(without_cut_value(text));
                String::new()
            })?;
            let mut texts = self.service.redact_texts(self.actor, texts, quoted).await?.into_iter();
            title = texts.next().unwrap_or_default();
            body = with_texts(&body, |_| texts.next().unwrap_or_default())?;
        }
        Ok(format!(
            "<!DOCTYPE html><html lang=\"{}\"><head><meta charset=\"utf-8\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <title>{}</title><style>{STYLES}</style></head><body>{body}</body></html>\n",
            tag_of(self.lang),
            escaped(&title)
        ))
    }
}

/// `kind` is ours, never a user's text.
pub fn save_as(kind: &str, html: String) -> Response {
    download(&format!("stepmark-{kind}.html"), "text/html; charset=utf-8", html)
}

/// `path` gives the file.
#[component]
pub fn ShareMenu(path: String) -> AnyView {
    let redacted = with_query(&path, &[("redact", true)]);
    view! {
        <details class="menu">
            <summary class="button">{t!("Share", "分享")}</summary>
            <div>
                <a href=path>
                    {t!(
                        "One file, which opens with no account (HTML)", "单个文件，无需账号即可打开（HTML）"
                    )}
                </a>
                <a href=redacted>{t!("The same, redacted", "同上，脱敏版")}</a>
            </div>
        </details>
    }
    .into_any()
}
