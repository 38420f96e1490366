//! Shows a span's content. Anything long is folded, says how large it is, and loads on demand.

use axum::http::header;
use axum::response::IntoResponse;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_analysis::reading::colours::Language;
use stepmark_analysis::reading::edits;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Message, Node, Part, SpanKind, TrajectoryId};
use stepmark_service::Record;

use super::cut::{Limit, excerpt};
use super::json::{CallSite, Json};
use super::{code, markdown};
use crate::review::spans::find_node;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

/// Formats that cannot carry script. Any other is offered as a download.
const SAFE_IMAGES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Input,
    Body,
    Error,
    Prompt,
    FinalAnswer,
    ReferenceAnswer,
    FinalState,
}

/// Where a piece of content is in its trajectory.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    /// None for a field of the trajectory as a whole.
    span: Option<String>,
    field: Field,
    /// For a prompt, which of its messages.
    message: Option<usize>,
    part: usize,
    /// Asks for the content itself, not for HTML.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    raw: bool,
}

impl Address {
    fn path(&self, trajectory: TrajectoryId) -> String {
        with_query(&paths::review::CONTENT.with(trajectory), self)
    }

    fn raw_path(&self, trajectory: TrajectoryId) -> String {
        Address { raw: true, ..self.clone() }.path(trajectory)
    }
}

fn message_parts(message: &Message) -> Vec<Part> {
    let calls = message
        .calls
        .iter()
        .flat_map(|call| [Part::Text(call.name.as_str().into())].into_iter().chain(call.arguments.clone()));
    message.reasoning.iter().chain(&message.body).cloned().chain(calls).collect()
}

/// The content of one node, or of the trajectory as a whole.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    record: &'a Record,
    node: Option<&'a Node>,
    is_whole: bool,
}

impl<'a> Content<'a> {
    pub fn of(record: &'a Record, node: usize) -> Content<'a> {
        Content { record, node: record.story.nodes.get(node), is_whole: false }
    }

    pub fn of_head(record: &'a Record) -> Content<'a> {
        Content { record, node: None, is_whole: false }
    }

    /// With nothing folded.
    pub fn whole(self) -> Content<'a> {
        Content { is_whole: true, ..self }
    }

    pub fn has(self, field: Field) -> bool {
        !self.parts(field, None).is_empty()
    }

    pub fn field(self, field: Field) -> AnyView {
        self.all_parts(field, None)
    }

    /// A message of the recorded prompt.
    pub fn message(self, message: usize) -> AnyView {
        self.all_parts(Field::Prompt, Some(message))
    }

    fn all_parts(self, field: Field, message: Option<usize>) -> AnyView {
        let address =
            Address { span: self.node.map(|node| node.span.id.clone()), field, message, part: 0, raw: false };
        let parts = self.parts(field, message).into_iter().enumerate().map(|(index, part)| {
            let address = Address { part: index, ..address.clone() };
            view! { <ContentPart content=self address part=&part /> }
        });
        parts.collect_view().into_any()
    }

    fn parts(self, field: Field, message: Option<usize>) -> Vec<Part> {
        let head = &self.record.story.head;
        let text = |text: Option<&str>| text.map(|text| Part::Text(text.into())).into_iter().collect();
        match (field, self.node.map(|node| &node.span)) {
            (Field::FinalAnswer, _) => text(head.final_answer.as_deref()),
            (Field::ReferenceAnswer, _) => text(head.reference_answer.as_deref()),
            (Field::FinalState, _) => {
                head.final_state.iter().map(|state| Part::Json(state.to_string().into())).collect()
            }
            (_, None) => Vec::new(),
            (Field::Input, Some(span)) => span.input.clone(),
            (Field::Body, Some(span)) => span.body.clone(),
            (Field::Error, Some(span)) => text(span.error.as_deref()),
            (Field::Prompt, Some(span)) => {
                message.and_then(|index| span.prompt.get(index)).map(message_parts).unwrap_or_default()
            }
        }
    }

    /// Whether it is read as Markdown. That would garble terminal output, and a diff outside a code fence.
    fn is_prose(self, field: Field, text: &str) -> bool {
        use SpanKind::{Agent, Model, System, Thought, User};
        let speaks =
            self.node.is_some_and(|node| matches!(node.span.kind, Model | User | System | Thought | Agent));
        let is_said = field == Field::FinalAnswer || speaks && matches!(field, Field::Input | Field::Body);
        is_said && !text.contains('\x1b') && (text.contains("```") || edits::patch(text).is_none())
    }

    /// A query's language, or for a result that of the file that its call names.
    fn language(self, field: Field, text: &str) -> Option<Language> {
        let node = self.node?;
        match (node.span.kind, field) {
            (SpanKind::Sql, Field::Input) => Some(Language::SQL),
            (SpanKind::Tool, Field::Input) => Language::named(&node.span.name),
            // A line or two is a message about the file, and not the file.
            (SpanKind::Result, Field::Body) if !node.span.failed && text.lines().nth(2).is_some() => {
                let arguments = self.record.story.nodes[node.parent?].span.input.first()?.text()?;
                Language::of_file(&serde_json::from_str(arguments).ok()?)
            }
            _ => None,
        }
    }
}

#[component]
fn ContentPart<'a>(content: Content<'a>, address: Address, part: &'a Part) -> AnyView {
    let (trajectory, field) = (content.record.about.id, address.field);
    let raw = address.raw_path(trajectory);
    let is_prose = matches!(part, Part::Text(text) if content.is_prose(field, text));
    let (text, limit) = match part {
        Part::Image { media_type, .. } => return view! { <Picture media_type source=raw /> }.into_any(),
        Part::Json(text) => (text, Limit { bytes: 3000, lines: 1 }),
        Part::Text(text) if is_prose => (text, Limit { bytes: 6000, lines: 80 }),
        Part::Text(text) if edits::patch(text).is_some() => (text, Limit { bytes: 3000, lines: 40 }),
        Part::Text(text) => (text, Limit { bytes: 1200, lines: 12 }),
    };
    let excerpt = if content.is_whole { None } else { excerpt(text, limit) };
    let shown = if matches!(part, Part::Json(_)) {
        let call = content.node.filter(|node| node.span.kind == SpanKind::Tool && field == Field::Input);
        let call = call.map(|node| CallSite { trajectory, span: &node.span.id });
        Json { abridged: excerpt.is_some(), call }.show(text)
    } else if is_prose {
        view! { <div class="prose" inner_html=markdown::to_html(excerpt.unwrap_or(text))></div> }.into_any()
    } else {
        code::block(excerpt.unwrap_or(text), content.language(field, text))
    };
    let more = excerpt.is_some().then(|| {
        let label = tf!("Show all {n} characters", "显示全部 {n} 个字符", n = count(text.chars().count()));
        view! {
            <a class="more" data-load="here" href=address.path(trajectory)>
                {label}
            </a>
        }
    });
    view! {
        <div class="part" class:error={field == Field::Error}>
            {shown}
            {more}
            <span class="part-tools">
                <a href=raw target="_blank" aria-label=t!("Raw", "原文")></a>
                <button aria-label=t!("Copy", "复制") data-done=t!("Copied", "已复制")></button>
            </span>
        </div>
    }
    .into_any()
}

#[component]
fn Picture<'a>(media_type: &'a str, source: String) -> AnyView {
    if !SAFE_IMAGES.contains(&media_type) {
        let label = tf!("Download an image of type {media_type}", "下载 {media_type} 类型的图片");
        return view! {
            <p class="part">
                <a href=source>{label}</a>
            </p>
        }
        .into_any();
    }
    view! {
        <a class="part picture" href=source.clone() target="_blank">
            <img src=source.clone() loading="lazy" alt=t!("An image in the record", "记录中的图片") />
        </a>
    }
    .into_any()
}

pub async fn show_content(visit: Visit, Id(id): Id<TrajectoryId>, Params(address): Params<Address>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let content = match &address.span {
        Some(span) => Content::of(&record, find_node(&record, span)?),
        None => Content::of_head(&record),
    };
    let parts = content.parts(address.field, address.message);
    let part = parts.get(address.part).ok_or_else(Error::not_found)?;
    if !address.raw {
        return Ok(visit.fragment(|| view! { <ContentPart content=content.whole() address part /> }));
    }
    let (media_type, bytes) = match part {
        Part::Text(text) | Part::Json(text) => ("text/plain; charset=utf-8", text.as_bytes().to_vec()),
        Part::Image { media_type, base64 } => {
            let safe =
                SAFE_IMAGES.into_iter().find(|safe| safe == media_type).unwrap_or("application/octet-stream");
            let digits: Vec<u8> =
                base64.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
            (safe, STANDARD_NO_PAD.decode(digits).map_err(|_| Error::not_found())?)
        }
    };
    Ok(([(header::CONTENT_TYPE, media_type)], bytes).into_response())
}
