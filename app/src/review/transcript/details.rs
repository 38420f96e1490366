//! The side sheet: everything about one span, or about the trajectory, that the transcript leaves out.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::Finding;
use stepmark_service::Record;

use super::content::{Content, Field};
use super::{json, source};
use crate::imports::problems;
use crate::review::outline::icon;
use crate::review::spans::find_node;
use crate::ui::language::name_of;
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct SpanQuery {
    span: Option<String>,
}

pub async fn show_span(visit: Visit, Id(id): Id, Params(query): Params<SpanQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let Some(span) = query.span else {
        let suite = visit.service.listed(&visit.actor, id).await?.suite;
        return Ok(visit.fragment(|| trajectory(&record, &suite)));
    };
    let node = find_node(&record, &span)?;
    Ok(visit.fragment(|| details(&record, node)))
}

fn section(title: &'static str, body: AnyView) -> AnyView {
    view! { <h3>{title}</h3> {body} }.into_any()
}

fn fields(title: &'static str, fields: &Map<String, Value>) -> Option<AnyView> {
    (!fields.is_empty()).then(|| section(title, json::tree(&Value::Object(fields.clone()))))
}

/// The facts that are known, under their names.
fn facts<const N: usize>(facts: [(&str, Value); N]) -> AnyView {
    let known =
        facts.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value));
    json::tree(&Value::Object(known.collect()))
}

fn trajectory(record: &Record, suite: &str) -> AnyView {
    let (about, head) = (&record.about, &record.story.head);
    let known = facts([
        (t!("Run", "运行"), json!(about.run)),
        (t!("Suite", "任务集"), json!(suite)),
        (t!("Task", "任务"), json!(head.task)),
        (t!("Trial", "试次"), json!(head.trial)),
        (t!("Format", "格式"), json!(about.format)),
        (t!("Source id", "来源 ID"), json!(about.source_id)),
        (t!("Model", "模型"), json!(record.story.summary.model)),
        (t!("Reward", "奖励"), json!(head.reward)),
        (t!("Stop reason", "停止原因"), json!(head.stop_reason)),
    ]);
    let findings: Vec<Finding> = record
        .problems
        .iter()
        .map(|problem| Finding { trajectory: Some(about.id), problem: problem.clone() })
        .collect();
    view! {
        <h2>{t!("Trajectory", "轨迹")}</h2>
        {known}
        {section(t!("Is the record whole?", "记录是否完整？"), problems::wholeness(&record.wholeness))}
        {problems::list(&findings)}
        {source::link(about.id, None)}
        {fields(t!("Metadata", "元数据"), &head.metadata)}
    }
    .into_any()
}

fn details(record: &Record, node: usize) -> AnyView {
    let (id, span, content) = (record.about.id, &record.story.nodes[node].span, Content::of(record, node));
    let known = facts([
        ("ID", json!(span.id)),
        (
            t!("Started", "开始时间"),
            json!(span.start.map(|start| chrono::DateTime::from_timestamp_nanos(start).to_rfc3339())),
        ),
        (t!("Model", "模型"), json!(span.model)),
        (t!("Call id", "调用 ID"), json!(span.call_id)),
        (t!("Input tokens", "输入 token"), json!(span.usage.input_tokens)),
        (t!("Output tokens", "输出 token"), json!(span.usage.output_tokens)),
        (t!("Cost, USD", "费用（美元）"), json!(span.usage.cost_usd)),
    ]);
    let message = |(index, message): (usize, &stepmark_model::Message)| {
        view! {
            <div class="node">
                <div class="title"><i class=icon(message.kind)></i><b>{name_of(message.kind)}</b></div>
                {content.message(index)}
            </div>
        }
    };
    let prompt = span.prompt.iter().enumerate().map(message).collect_view().into_any();
    let field = |title, field, is_there: bool| is_there.then(|| section(title, content.field(field)));
    view! {
        <h2><i class=icon(span.kind)></i>" " {name_of(span.kind)} " " <span class="mono">{span.name.clone()}</span></h2>
        {known}
        {source::link(id, Some(&span.id))}
        {(!span.prompt.is_empty()).then(|| section(t!("Full prompt", "完整提示词"), prompt))}
        {field(t!("Input", "输入"), Field::Input, !span.input.is_empty())}
        {field(t!("Output", "输出"), Field::Body, !span.body.is_empty())}
        {field(t!("Error", "错误"), Field::Error, span.error.is_some())}
        {fields(t!("Other fields", "其他字段"), &span.attributes)}
    }
    .into_any()
}
