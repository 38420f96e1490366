//! Two trajectories side by side, aligned by their actions.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::alignment::{Alignment, Likeness, MAX_STEP_PAIRS, Row, align};
use stepmark_analysis::reading::arguments::Arguments;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::review::{side_by_side_path, step_path};
use stepmark_model::{Error, Listed, Role, SpanKind, TrajectoryId, opening, phrase};
use stepmark_service::Record;

use super::icons::{FailedIcon, KindIcon};
use super::outline::CHUNK;
use super::panels::{Differences, SideSheet};
use super::transcript::Excerpt;
use crate::ui::fold::KeyHints;
use crate::ui::names::trajectory_name;
use crate::ui::numbers::count;
use crate::ui::pager::Pager;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

const PAGE: usize = 80;

#[derive(Deserialize)]
pub struct PairQuery {
    #[serde(default)]
    id: Vec<TrajectoryId>,
    page: Option<u32>,
}

pub async fn show(visit: Visit, Params(query): Params<PairQuery>) -> Reply {
    visit.actor.require(Role::Reviewer)?;
    let (service, actor) = (&visit.service, &visit.actor);
    let ids: [TrajectoryId; 2] = query.id[..].try_into().map_err(|_| {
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
    Ok(visit.page(phrase!("Side by side", "并排对比"), || {
        view! { <SideBySide records=[&*left, &*right] listed alignment page=query.page /> }
    }))
}

#[component]
fn SideBySide<'a>(
    records: [&'a Record; 2],
    listed: [Listed; 2],
    alignment: Alignment,
    page: Option<u32>,
) -> AnyView {
    let Alignment { rows, divergence, differing_change } = alignment;
    let differing_change = differing_change.filter(|&row| Some(row) != divergence);
    let [left, right] = &listed;
    let ids = [left.id, right.id];
    let pages = rows.len().div_ceil(PAGE).max(1);
    let page = page.map_or(divergence.unwrap_or(0) / PAGE + 1, |page| page as usize).clamp(1, pages);
    let link = |row: usize, anchor: &str, key: &'static str, label: &'static str| {
        let its_page = row / PAGE + 1;
        let path =
            if page == its_page { String::new() } else { side_by_side_path(ids, Some(its_page as u32)) };
        view! {
            <a href=format!("{path}#{anchor}") data-key=key>
                {label}
            </a>
        }
        .into_any()
    };
    let finding = match divergence {
        Some(row) => link(row, "divergence", "d", t!("Go to the first divergence", "跳到首个分歧")),
        None => view! { <span>{t!("They say and do the same throughout.", "两者的言行完全一致。")}</span> }
            .into_any(),
    };
    let change = differing_change
        .map(|row| link(row, "change", "c", t!("Go to the first differing change", "跳到首个不同的改动")));
    let pairs = rows.iter().enumerate().skip((page - 1) * PAGE).take(PAGE).map(|(index, row)| {
        let heading = if Some(index) == divergence {
            Some(
                view! {
                    <h2 id="divergence" data-rows-start>
                        {t!("First divergence", "首个分歧")}
                    </h2>
                }
                .into_any(),
            )
        } else if Some(index) == differing_change {
            Some(view! { <h2 id="change">{t!("First differing change", "首个不同的改动")}</h2> }.into_any())
        } else {
            None
        };
        view! { <StepPair records row heading /> }
    });
    let mut hints = vec![("J K", t!("move", "移动")), ("⏎", t!("open or fold", "展开或折叠"))];
    hints.extend(divergence.map(|_| ("D", t!("first divergence", "首个分歧"))));
    hints.extend(differing_change.map(|_| ("C", t!("first differing change", "首个不同的改动"))));
    hints.push(("B", t!("back to the left one", "返回左侧轨迹")));
    let address = |page| side_by_side_path(ids, Some(page));
    view! {
        <div class="heading">
            <h1>{t!("Side by side", "并排对比")}</h1>
            <div class="row">{finding} {change}</div>
        </div>
        <KeyHints hints />
        <div class="pairs points-fixed" data-rows>
            <div class="pair names">
                <SideName row=left key=Some("b") />
                <span></span>
                <SideName row=right key=None />
            </div>
            {pairs.collect_view()}
        </div>
        <Pager page={page as i64} pages={pages as i64} address />
        <SideSheet />
    }
    .into_any()
}

#[component]
fn SideName<'a>(row: &'a Listed, key: Option<&'static str>) -> AnyView {
    view! {
        <div class="row">
            <a href=step_path(row.id, "") data-key=key>
                {trajectory_name(row)}
            </a>
            <OutcomeMark row />
        </div>
    }
    .into_any()
}

fn calls<'a>(record: &'a Record, nodes: &'a [usize]) -> impl Iterator<Item = Arguments> + 'a {
    let spans = nodes.iter().map(|&node| &record.story.nodes[node].span);
    spans.filter(|span| span.kind == SpanKind::Tool).map(|call| Arguments::of(&call.input))
}

#[component]
fn StepPair<'a>(records: [&'a Record; 2], row: &'a Row, heading: Option<AnyView>) -> AnyView {
    let ([left, right], [left_nodes, right_nodes]) = (records, &row.sides);
    let is_same = matches!(row.likeness, Likeness::Same | Likeness::Regrouped | Likeness::WordsDiffer);
    let class = if is_same { "same" } else { "differs" };
    let differences = (row.likeness == Likeness::ArgumentsDiffer).then(|| {
        let pairs = calls(left, left_nodes).zip(calls(right, right_nodes));
        let differences = pairs.flat_map(|(left, right)| left.differences(&right)).collect();
        view! { <Differences differences left=t!("Left", "左侧") right=t!("Right", "右侧") /> }
    });
    let is_open = heading.is_some();
    view! {
        {heading}
        <details class=class open=is_open>
            <summary class="pair" data-row-item>
                <StepGist record=left nodes=left_nodes />
                <LikenessMark row />
                <StepGist record=right nodes=right_nodes />
            </summary>
            {differences}
            <div class="pair">
                <StepInFull record=left nodes=left_nodes />
                <span></span>
                <StepInFull record=right nodes=right_nodes />
            </div>
        </details>
    }
    .into_any()
}

#[component]
fn LikenessMark<'a>(row: &'a Row) -> AnyView {
    let (sign, meaning) = match row.likeness {
        Likeness::Same => ("=", t!("Same", "相同")),
        Likeness::WordsDiffer => ("≈", t!("Other words", "措辞不同")),
        Likeness::Regrouped => ("≈", t!("Same lookups", "查询相同")),
        Likeness::ArgumentsDiffer => ("≠", t!("Other arguments", "参数不同")),
        Likeness::ToolsDiffer => ("≠", t!("Other tools", "工具不同")),
        Likeness::Alone if row.sides[1].is_empty() => ("◂", t!("Only left", "仅左侧")),
        Likeness::Alone => ("▸", t!("Only right", "仅右侧")),
    };
    view! {
        <span class="likeness">
            <span aria-hidden="true">{sign}</span>
            " "
            {meaning}
        </span>
    }
    .into_any()
}

#[component]
fn StepGist<'a>(record: &'a Record, nodes: &'a [usize]) -> AnyView {
    let spans = || nodes.iter().map(|&node| &record.story.nodes[node].span);
    let line = nodes.first().map(|&opener| {
        let node = &record.story.nodes[opener];
        let step = node.step.unwrap_or_default();
        let has_calls = spans().any(|span| span.kind == SpanKind::Tool);
        let kind =
            if has_calls && node.span.kind != SpanKind::User { SpanKind::Tool } else { node.span.kind };
        view! {
            <span class="step-number">{step}</span>
            <KindIcon kind />
            {spans().any(|span| span.failed).then(|| view! { <FailedIcon /> })}
            <span class="clip" class:mono=has_calls>
                {opening(&record.story.gist(step), 160)}
            </span>
        }
    });
    view! { <span class="pair-line">{line}</span> }.into_any()
}

#[component]
fn StepInFull<'a>(record: &'a Record, nodes: &'a [usize]) -> AnyView {
    let rest = nodes.get(CHUNK).map(|&next| {
        let n = count(nodes.len() - CHUNK);
        let label = tf!("This step goes on for {n} more spans", "此步骤还有 {n} 个 span");
        let path = step_path(record.about.id, &record.story.nodes[next].span.id);
        view! {
            <a class="button" href=path>
                {label}
            </a>
        }
    });
    view! {
        <div>
            <Excerpt record nodes=&nodes[..nodes.len().min(CHUNK)] />
            {rest}
        </div>
    }
    .into_any()
}
