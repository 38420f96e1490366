//! Two trajectories side by side, aligned by their actions.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::reading::alignment::{Likeness, MAX_STEP_PAIRS, Row, align};
use stepmark_analysis::reading::arguments::Arguments;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::review::{side_by_side_path, step_path};
use stepmark_model::{Error, Listed, SpanKind, opening, phrase};
use stepmark_service::Record;

use super::outline::{CHUNK, icon};
use super::{panels, transcript};
use crate::ui::names::trajectory_name;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{outcome, pager};

const PAGE: usize = 80;

#[derive(Deserialize)]
pub struct PairQuery {
    #[serde(default)]
    id: Vec<i64>,
    page: Option<u32>,
}

pub async fn show(visit: Visit, Params(query): Params<PairQuery>) -> Reply {
    let (service, actor) = (&visit.service, &visit.actor);
    let ids: [i64; 2] = query.id[..].try_into().map_err(|_| {
        let n = query.id.len();
        Error::invalid(phrase!(
            "Tick exactly two trajectories to read them side by side, not {n}.",
            "并排对比需要恰好勾选两条轨迹，当前为 {n} 条。"
        ))
    })?;
    let (left, right) = (service.record(actor, ids[0]).await?, service.record(actor, ids[1]).await?);
    let listed = [service.listed(actor, ids[0]).await?, service.listed(actor, ids[1]).await?];
    let stories = (left.clone(), right.clone());
    let aligned = tokio::task::spawn_blocking(move || align([&stories.0.story, &stories.1.story])).await;
    let alignment = aligned.map_err(Error::internal)?.ok_or_else(|| {
        Error::invalid(phrase!(
            "These are too long to align: one's steps times the other's may be at most {n}.",
            "这两条轨迹过长，无法对齐：两者步数的乘积不能超过 {n}。",
            n = count(MAX_STEP_PAIRS)
        ))
    })?;
    let (records, rows, divergence) = ([&*left, &*right], &alignment.rows, alignment.divergence);
    let (pages, parting_page) = (rows.len().div_ceil(PAGE).max(1), divergence.unwrap_or(0) / PAGE + 1);
    let page = query.page.map_or(parting_page, |page| page as usize).clamp(1, pages);
    Ok(visit.page(phrase!("Side by side", "并排对比"), || {
        let finding = match divergence {
            Some(_) => {
                let href = format!(
                    "{}#divergence",
                    if page == parting_page { String::new() } else { side_by_side_path(ids, None) }
                );
                view! { <a href=href>{t!("Go to the first divergence", "跳到首个分歧")}</a> }.into_any()
            }
            None => {
                view! { <span>{t!("They say and do the same throughout.", "两者的言行完全一致。")}</span> }
                    .into_any()
            }
        };
        let shown = rows.iter().enumerate().skip((page - 1) * PAGE).take(PAGE);
        view! {
            <div class="heading"><h1>{t!("Side by side", "并排对比")}</h1>{finding}</div>
            <div class="pairs points-fixed">
                <div class="pair names">{name(&listed[0])}<span></span>{name(&listed[1])}</div>
                {shown.map(|(at, own)| row(records, own, Some(at) == divergence)).collect_view()}
            </div>
            {pager(page as i64, pages as i64, |page| side_by_side_path(ids, Some(page)))}
            {panels::sheet()}
        }
    }))
}

fn name(row: &Listed) -> AnyView {
    view! { <div class="row"><a href=step_path(row.id, "")>{trajectory_name(row)}</a>{outcome(row)}</div> }
        .into_any()
}

fn row(records: [&Record; 2], row: &Row, is_divergence: bool) -> AnyView {
    let (class, sign, meaning) = match row.likeness {
        Likeness::Same => ("same", "=", t!("Same", "相同")),
        Likeness::WordsDiffer => ("same", "≈", t!("Other words", "措辞不同")),
        Likeness::ArgumentsDiffer => ("differs", "≠", t!("Other arguments", "参数不同")),
        Likeness::ToolsDiffer => ("differs", "≠", t!("Other tools", "工具不同")),
        Likeness::Alone if row.sides[1].is_empty() => ("differs", "◂", t!("Only left", "仅左侧")),
        Likeness::Alone => ("differs", "▸", t!("Only right", "仅右侧")),
    };
    let calls = |side: usize| {
        let spans = row.sides[side].iter().map(move |&node| &records[side].story.nodes[node].span);
        spans.filter(|span| span.kind == SpanKind::Tool).map(|call| Arguments::of(&call.input))
    };
    let differences = (row.likeness == Likeness::ArgumentsDiffer).then(|| {
        let all: Vec<_> = calls(0).zip(calls(1)).flat_map(|(left, right)| left.differences(&right)).collect();
        panels::differences(&all, [t!("Left", "左侧"), t!("Right", "右侧")])
    });
    let [left, right] = [0, 1].map(|side| gist(records[side], &row.sides[side]));
    let [left_step, right_step] = [0, 1].map(|side| step(records[side], &row.sides[side]));
    view! {
        {is_divergence.then(|| view! { <h2 id="divergence">{t!("First divergence", "首个分歧")}</h2> })}
        <details class=class open=is_divergence>
            <summary class="pair">{left}<span class="likeness"><span aria-hidden="true">{sign}</span>" "{meaning}</span>{right}</summary>
            {differences}
            <div class="pair">{left_step}<span></span>{right_step}</div>
        </details>
    }
    .into_any()
}

fn gist(record: &Record, nodes: &[usize]) -> AnyView {
    let spans = || nodes.iter().map(|&node| &record.story.nodes[node].span);
    let line = nodes.first().map(|&opener| {
        let node = &record.story.nodes[opener];
        let (step, calls) = (node.step.unwrap_or_default(), spans().any(|span| span.kind == SpanKind::Tool));
        let kind = if calls && node.span.kind != SpanKind::User { SpanKind::Tool } else { node.span.kind };
        view! {
            <span class="step-number">{step}</span>
            <i class=icon(kind)></i>
            {spans().any(|span| span.failed).then(|| view! { <i class="icon failed" role="img" aria-label=t!("Error", "错误")></i> })}
            <span class="clip" class:mono=calls>{opening(&record.story.gist(step), 160)}</span>
        }
    });
    view! { <span class="pair-line">{line}</span> }.into_any()
}

fn step(record: &Record, nodes: &[usize]) -> AnyView {
    let rest = nodes.get(CHUNK).map(|&next| {
        let label = tf!("This step goes on for {n} more spans", "此步骤还有 {n} 个 span", n = count(nodes.len() - CHUNK));
        view! { <a class="button" href=step_path(record.about.id, &record.story.nodes[next].span.id)>{label}</a> }
    });
    view! { <div>{transcript::excerpt(record, &nodes[..nodes.len().min(CHUNK)])} {rest}</div> }.into_any()
}
