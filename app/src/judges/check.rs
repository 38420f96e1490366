//! A judge's figures against people.

use leptos::prelude::*;
use stepmark_analysis::estimate::WeightedShare;
use stepmark_analysis::judging::{Check, Standing};
use stepmark_model::{Criterion, Keyed, Outcome};

use crate::ui::charts::{Gauge, Point};
use crate::ui::language::say;
use crate::ui::numbers::{count, percent, percent_range, points};
use crate::ui::tables::{Column, Table};

#[component]
pub fn StandingBadge(standing: Standing) -> AnyView {
    let (class, text) = match standing {
        Standing::AsGood(_) => ("badge good", t!("✓ As good as a reviewer", "✓ 与评审员相当")),
        Standing::Worse(_) => ("badge damaged", t!("✕ Worse than a reviewer", "✕ 不如评审员")),
        _ => ("badge", t!("Not yet known", "尚不能确定")),
    };
    view! { <span class=class>{text}</span> }.into_any()
}

/// Each figure's name, and the figure with the number of questions that it is of.
fn figures(criterion: &Criterion, check: &Check) -> [(String, Option<(WeightedShare, usize)>); 5] {
    let sought = match check.sought.as_deref() {
        Some(key) if Outcome::from_key(key) == Some(Outcome::Failed) => t!("failures", "失败").to_owned(),
        key => key
            .and_then(|key| criterion.level(key))
            .map(|level| format!("“{}”", say(&level.name)))
            .unwrap_or_default(),
    };
    let pairing = check.pairing;
    [
        (
            tf!("It agrees with a reviewer, where two reviewed", "两人评审的问题上，它与评审员一致"),
            pairing.map(|pairing| (pairing.judge_with_people, pairing.questions)),
        ),
        (
            tf!("Those reviewers agree with each other", "这些评审员彼此一致"),
            pairing.map(|pairing| (pairing.people_with_each_other, pairing.questions)),
        ),
        (
            tf!("It agrees with people, on all that were drawn", "全部抽样中，它与人工一致"),
            check.agreement.map(|share| (share, check.drawn)),
        ),
        (tf!("Precision on {sought}", "{sought}的精确率"), check.precision),
        (tf!("Recall on {sought}", "{sought}的召回率"), check.recall),
    ]
}

/// `link` opens the held-out trajectories.
#[component]
pub fn CheckTable<'a>(criterion: &'a Criterion, check: &'a Check, link: &'a str) -> AnyView {
    let rows = figures(criterion, check).into_iter().filter_map(|(name, figure)| {
        let (WeightedShare { share, interval }, questions) = figure?;
        Some(view! {
            <tr>
                <td>{name}</td>
                <td class="number">
                    <b>{percent(share)}</b>
                </td>
                <td>
                    <Gauge point=Point {
                        value: share,
                        interval: Some(interval),
                    } />
                </td>
                <td class="number">{percent_range(interval)}</td>
                <td class="number">{count(questions)}</td>
            </tr>
        })
    });
    let rows = Vec::from_iter(rows);
    let columns = [
        Column::Text(t!("On held-out verdicts", "基于留出的人工结论")),
        Column::Number(t!("Share", "比例")),
        Column::Blank,
        Column::Number(t!("95% interval", "95% 区间")),
        Column::Number(t!("Questions", "问题数")),
    ];
    let table = (!rows.is_empty()).then(|| {
        view! {
            <Table columns>{rows}</Table>
            <p>
                <a href=link
                    .to_owned()>
                    {t!("The held-out trajectories that people have reviewed", "人工已评审的留出轨迹")}
                </a>
            </p>
        }
    });
    view! {
        {table}
        <Footnote check />
    }
    .into_any()
}

#[component]
fn Footnote<'a>(check: &'a Check) -> AnyView {
    let Check { unanswered, abstained, picked, .. } = *check;
    let mut notes = Vec::new();
    if let Standing::AsGood((low, high)) | Standing::Worse((low, high)) = check.standing {
        notes.push(tf!(
            "Its agreement less a reviewer's, with each kind of answer weighed alike: {low} to {high} points. ",
            "它的一致率减去评审员的一致率（各类答案等权）：{low} 至 {high} 个百分点。",
            low = points(low),
            high = points(high)
        ));
    }
    let counted = [
        (
            abstained,
            tf!(
                "It could not judge {abstained}, which count against it. ",
                "有 {abstained} 个它无法判断，按不一致计。"
            ),
        ),
        (
            unanswered,
            tf!(
                "It has not answered {unanswered}, which are left out. ",
                "有 {unanswered} 个它尚未回答，未计入。"
            ),
        ),
        (
            picked,
            tf!(
                "Left out, since they were not drawn by chance, or too little of their draw is in and blind: {picked}.",
                "另有 {picked} 个未计入：它们并非随机抽取，或所在抽样中已完成的盲评太少。"
            ),
        ),
    ];
    notes.extend(counted.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note));
    (!notes.is_empty()).then(|| view! { <p class="muted">{notes.concat()}</p> }).into_any()
}

/// Two versions on the same questions, the older first.
#[component]
pub fn SideBySide<'a>(criterion: &'a Criterion, numbers: [i64; 2], checks: &'a [Check; 2]) -> AnyView {
    let [old, new] = checks.each_ref().map(|check| figures(criterion, check));
    let cell = |figure: Option<(WeightedShare, usize)>| {
        let text = figure.map(|(share, questions)| {
            view! {
                <b>{percent(share.share)}</b>
                <span class="muted">{format!(" {} · n = {questions}", percent_range(share.interval))}</span>
            }
        });
        view! { <td class="number">{text}</td> }
    };
    let rows = old.into_iter().zip(new).filter(|(old, new)| old.1.or(new.1).is_some());
    let rows = rows.map(move |((name, old), (_, new))| {
        view! {
            <tr>
                <td>{name}</td>
                {cell(old)}
                {cell(new)}
            </tr>
        }
    });
    let standings = checks.each_ref().map(|check| {
        view! {
            <td class="number">
                <StandingBadge standing=check.standing />
            </td>
        }
    });
    let [before, now] = numbers;
    let columns = [
        Column::Text(t!("On the held-out questions that both answered", "两个版本都回答过的留出问题")),
        Column::Number(t!("Before", "上一版")),
        Column::Number(t!("This version", "此版本")),
    ];
    view! {
        <h2>{tf!("v{now} beside v{before}", "v{now} 与 v{before} 对比")}</h2>
        <div id="beside">
            <Table columns>
                <tr>
                    <td>{t!("Against people", "与人工相比")}</td>
                    {standings}
                </tr>
                {rows.collect_view()}
            </Table>
        </div>
    }
    .into_any()
}
