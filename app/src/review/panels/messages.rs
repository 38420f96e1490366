//! The messages in an agent's context.

use leptos::prelude::*;
use stepmark_analysis::reading::context::Place;
use stepmark_model::{SpanKind, opening};
use stepmark_service::Record;

use super::step_link::StepLink;
use crate::review::icons::KindIcon;
use crate::review::transcript::{Content, Field};
use crate::ui::language::name_of;

/// How much of a message shows at first.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    OneLine,
    /// With its long parts folded.
    Open,
    Whole,
}

/// One message, which folds to a line.
#[component]
pub fn FoldingMessage<'a>(record: &'a Record, place: Place, shown: Shown) -> AnyView {
    let node = &record.story.nodes[place.node];
    let content = Content::of(record, place.node);
    let content = if shown == Shown::Whole { content.whole() } else { content };
    let start =
        place.parts(&record.story).into_iter().find_map(|part| part.text()).map(|text| opening(text, 160));
    let number = match place.message {
        Some(message) => Some(format!("#{}", message + 1)),
        None => node.step.map(|step| step.to_string()),
    };
    let body = match place.message {
        Some(message) => content.message(message),
        None => view! {
            {content.field(Field::Input)}
            {(node.span.kind != SpanKind::Agent).then(|| content.field(Field::Body))}
            {node
                .step
                .is_some()
                .then(|| {
                    view! {
                        <div class="more">
                            <StepLink record node=place.node />
                        </div>
                    }
                })}
        }
        .into_any(),
    };
    view! {
        <details class="message" data-node=place.node data-span=node.span.id.clone() open={shown != Shown::OneLine}>
            <summary>
                <span class="step-number">{number}</span>
                <Speaker record place />
                <span class="clip muted">{start}</span>
            </summary>
            {body}
        </details>
    }
    .into_any()
}

/// Who says it, as an icon and a name.
#[component]
pub fn Speaker<'a>(record: &'a Record, place: Place) -> AnyView {
    let (kind, span) = (place.kind(&record.story), &record.story.nodes[place.node].span);
    let name = if kind == SpanKind::Tool { span.name.clone() } else { name_of(kind).to_owned() };
    view! {
        <KindIcon kind />
        <b>{name}</b>
    }
    .into_any()
}
