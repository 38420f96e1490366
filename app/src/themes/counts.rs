//! How a theme's count, share and state are worded, wherever they stand.

use leptos::prelude::*;
use stepmark_analysis::themes::{Population, Share, ThemeCount};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, ThemeState, paths};

use crate::ui::charts::{Gauge, Point};
use crate::ui::language::name_of;
use crate::ui::numbers::{count, whole_percent};
use crate::ui::tables::Column;

pub fn population_name(population: Population) -> &'static str {
    match population {
        Population::Failures => t!("failures", "失败轨迹"),
        Population::All => t!("trajectories", "轨迹"),
        Population::Passes => t!("passes", "通过轨迹"),
        Population::Filtered => t!("that its queue's filter matched", "符合其队列筛选的轨迹"),
    }
}

fn interval(share: &Share) -> String {
    format!("{}–{}", whole_percent(share.ci.0), whole_percent(share.ci.1))
}

/// What a share is of.
fn drawn_from(share: &Share) -> String {
    let of = population_name(share.of);
    if share.has_changed { tf!("{of} at the draw", "抽样时的{of}") } else { of.to_owned() }
}

/// How often it happens or why that is not known, and whether people disagree.
pub fn rate_sentence(theme: &ThemeCount) -> String {
    let mut sentence = theme.share.as_ref().map_or_else(|| why_no_rate(theme), share_sentence);
    if theme.contested > 0 {
        sentence += &tf!(
            " In {n}, another reviewer did not find it.",
            "其中 {n} 条，另有评审员未发现此问题。",
            n = theme.contested
        );
    }
    sentence
}

fn why_no_rate(theme: &ThemeCount) -> String {
    match theme.unchecked {
        _ if theme.has_hidden_draw => tf!(
            "A count, not a rate: part of the draw is hidden from you until other reviews are in.",
            "这只是计数，不是比率：在其他评审完成之前，抽样的一部分对你隐藏。"
        ),
        0 if theme.checked == 0 => tf!("Not checked, so unknown.", "未检查，情况未知。"),
        0 => tf!(
            "A count, not a rate: no finished random draw stands behind it.",
            "这只是计数，不是比率：没有已完成的随机抽样作为依据。"
        ),
        n => tf!(
            "A count, not a rate. Read and not checked for it: {n}.",
            "这只是计数，不是比率：还有 {n} 条已读轨迹未检查此项。"
        ),
    }
}

fn share_sentence(share: &Share) -> String {
    let (part, all, of) = (whole_percent(share.estimate), count(share.population), drawn_from(share));
    let outside = match share.outside {
        0 => String::new(),
        n => tf!(" The draw could not reach another {n}.", "另有 {n} 条不在抽样范围内。", n = count(n)),
    };
    if share.checked == share.population {
        return tf!(
            "{part} of the {all} {of}, which were all checked.{outside}",
            "在 {all} 条{of}中占 {part}（已全部检查）。{outside}"
        );
    }
    tf!(
        "About {part} of the {all} {of} (95% interval {range}), from {n} drawn and checked.{outside}",
        "在 {all} 条{of}中约占 {part}（95% 区间 {range}），依据抽取并检查的 {n} 条。{outside}",
        range = interval(share),
        n = share.checked
    )
}

pub fn trajectories_text(number: usize) -> String {
    if number == 1 {
        tf!("1 trajectory", "1 条轨迹")
    } else {
        tf!("{n} trajectories", "{n} 条轨迹", n = count(number))
    }
}

/// The list of those in `within` that show it.
pub fn showing_path(theme: &ThemeCount, within: &Filter) -> String {
    list_path(&Filter { theme: Some(theme.id), ..within.clone() })
}

#[component]
pub fn StateBadge(state: ThemeState) -> AnyView {
    let (class, mark) = match state {
        ThemeState::Open => ("badge", ""),
        ThemeState::Fixed => ("badge good", "✓ "),
        ThemeState::Back => ("badge damaged", "↺ "),
    };
    view! { <span class=class>{format!("{mark}{}", name_of(state))}</span> }.into_any()
}

pub fn count_columns() -> [Column; 3] {
    [
        Column::Number(t!("Show it", "出现")),
        Column::Number(t!("Checked", "已检查")),
        Column::Text(t!("Share, with its 95% interval", "占比及 95% 区间")),
    ]
}

/// Under [`count_columns`]. `within` names the run.
#[component]
pub fn CountCells<'a>(theme: &'a ThemeCount, within: &'a Filter) -> AnyView {
    let run = within.run.as_deref().unwrap_or_default();
    let share = match &theme.share {
        Some(share) => {
            let text = tf!(
                "{part} ({range}) of {all} {of}",
                "{part}（{range}），共 {all} 条{of}",
                part = whole_percent(share.estimate),
                range = interval(share),
                all = count(share.population),
                of = drawn_from(share)
            );
            let point = Point { value: share.estimate, interval: Some(share.ci) };
            view! {
                <Gauge point />
                <a href=paths::queues::QUEUE.with(share.queue_id)>{text}</a>
            }
            .into_any()
        }
        None if theme.has_hidden_draw => view! {
            <span class="muted">
                {t!("No rate: its draw is partly hidden", "暂无比率：抽样的一部分被隐藏")}
            </span>
        }
        .into_any(),
        None if theme.unchecked > 0 => {
            let text = tf!("No rate: {n} to check", "暂无比率：{n} 条待检查", n = theme.unchecked);
            view! { <a href=paths::themes::second_look_path(run)>{text}</a> }.into_any()
        }
        None if theme.checked == 0 => {
            view! { <span class="muted">{t!("Unknown: not checked", "未知：尚未检查")}</span> }.into_any()
        }
        None => view! {
            <span class="muted">
                {t!("No rate: no finished random draw", "暂无比率：没有已完成的随机抽样")}
            </span>
        }
        .into_any(),
    };
    let link = (theme.trajectories > 0).then(|| showing_path(theme, within));
    let shown = if theme.checked == 0 { "–".to_owned() } else { count(theme.trajectories) };
    view! {
        <td class="number">
            <a href=link>{shown}</a>
        </td>
        <td class="number">{count(theme.checked)}</td>
        <td class="nowrap">{share}</td>
    }
    .into_any()
}
