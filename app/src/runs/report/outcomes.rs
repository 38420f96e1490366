//! How often a run passes, and why it fails.

use leptos::prelude::*;
use stepmark_analysis::report::{Curves, Group, Rate, Report, Split};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{CheckKind, Keyed, Risk, Tier};
use stepmark_service::RunReport;

use super::links::{FigureLinks, title_of};
use super::spending;
use crate::runs::tiles::{panel, rate_cells};
use crate::ui::charts::{Axis, Point, Series};
use crate::ui::language::name_of;
use crate::ui::numbers::{count, fraction, percent, percent_range};
use crate::ui::widgets::{figures, lines, table};

fn curves(Curves { pass_at_k, pass_hat_k, tasks_used }: &Curves) -> Option<AnyView> {
    tasks_used.get(&2)?;
    let labels: Vec<String> = tasks_used.keys().map(|k| format!("k = {k}")).collect();
    let series = [
        (t!("pass@k: any of k trials passes", "pass@k：k 次中至少一次通过"), pass_at_k),
        (t!("pass^k: all k pass", "pass^k：k 次全部通过"), pass_hat_k),
    ]
    .map(|(name, values)| Series {
        name: name.to_owned(),
        points: values.values().map(|&value| Some(Point { value, interval: None })).collect(),
    });
    let row = |(k, tasks): (&usize, &usize)| {
        let cells =
            [k.to_string(), format!("{:.3}", pass_at_k[k]), format!("{:.3}", pass_hat_k[k]), count(tasks)];
        view! { <tr>{cells.map(|cell| view! { <td class="number">{cell}</td> }).collect_view()}</tr> }
            .into_any()
    };
    let title = match tasks_used.values().min() == tasks_used.values().max() {
        true => t!("Over repeated trials", "多次试验的表现"),
        false => t!(
            "Over repeated trials. Tasks drop out as k grows, so the rows do not compare",
            "多次试验的表现。k 增大时部分任务不再计入，各行不可比"
        ),
    };
    let figures = panel(
        title.to_owned(),
        &["#k", "#pass@k", "#pass^k", t!("#Tasks", "#任务")],
        tasks_used.iter().map(row).collect(),
    );
    Some(view! { <div class="charts" id="pass-k">{lines("pass@k, pass^k".to_owned(), &labels, &Axis::SHARE, &series)}{figures}</div> }.into_any())
}

fn splits(links: &FigureLinks, report: &Report) -> Option<AnyView> {
    let row = |name: String, Split { group, curves, completion }: &Split| {
        let k = curves.tasks_used.keys().last().filter(|k| **k > 1);
        let level = |each: &Group| view! { <a class="badge" href=links.path(&each.count)>{title_of(each)} " " {each.count.trajectories}</a> " " };
        view! {
            <tr>
                <td><a href=links.path(&group.count)>{name}</a></td>
                {rate_cells(group.pass_rate.as_ref())}
                <td class="nowrap">{k.map(|k| format!("pass@{k} {:.3} · pass^{k} {:.3}", curves.pass_at_k[k], curves.pass_hat_k[k]))}</td>
                <td>{completion.iter().map(level).collect_view()}</td>
            </tr>
        }
    };
    let tiers = report.by_tier.iter().map(|split| {
        row(
            tf!("Tier: {name}", "难度：{name}", name = Tier::from_key(&split.group.name).map_or("", name_of)),
            split,
        )
    });
    let types = report
        .by_type
        .iter()
        .map(|split| row(tf!("Type: {name}", "类型：{name}", name = &split.group.name), split));
    let risks = report.by_risk.iter().map(|split| {
        row(
            tf!("Risk: {name}", "风险：{name}", name = Risk::from_key(&split.group.name).map_or("", name_of)),
            split,
        )
    });
    let rows: Vec<_> = tiers.chain(types).chain(risks).collect();
    let headings = [
        t!("Tasks", "任务"),
        t!("#Pass rate", "#通过率"),
        t!("95% interval", "95% 区间"),
        t!("Repeated", "多次试验"),
        t!("Completion, by people", "完成度（人工）"),
    ];
    (!rows.is_empty())
        .then(|| view! { <div class="tile" id="splits">{table(&headings, rows)}<p class="muted">{t!("A task with no tier, type or risk is in no row for it.", "未设置难度、类型或风险的任务不计入相应的行。")}</p></div> }.into_any())
}

pub fn passing(links: &FigureLinks, RunReport { counts, report, .. }: &RunReport) -> AnyView {
    let Report { overruled, environment_failures, awaiting_person, .. } = report;
    let of = |rate: &Option<Rate>| {
        rate.as_ref().map_or("–".to_owned(), |rate| fraction(rate.passed, rate.trials))
    };
    let mut all = vec![(t!("Pass rate", "通过率"), of(&report.pass_rate), Some(list_path(&links.filter)))];
    all.extend(
        report
            .pass_rate
            .as_ref()
            .and_then(|rate| rate.ci)
            .map(|ci| (t!("95% interval, by task", "95% 区间（按任务聚类）"), percent_range(ci), None)),
    );
    all.extend(
        report
            .pass_rate
            .as_ref()
            .filter(|rate| (rate.task_mean - rate.rate).abs() > 0.0005)
            .map(|rate| (t!("With tasks weighted equally", "各任务等权"), percent(rate.task_mean), None)),
    );
    let counted = |name, each: &stepmark_analysis::report::Count| {
        (name, count(each.trajectories), Some(links.path(each)))
    };
    if overruled.trajectories > 0 {
        all.extend([
            (t!("By code alone", "仅按代码判定"), of(&report.pass_rate_by_code), None),
            counted(t!("Overruled by people", "被人工推翻"), overruled),
        ]);
    }
    if environment_failures.trajectories > 0 {
        all.extend([
            counted(t!("Environment failures, set apart", "环境故障（已单列）"), environment_failures),
            (t!("Counting those too", "计入环境故障"), of(&report.pass_rate_with_environment_failures), None),
        ]);
    }
    all.extend(
        (awaiting_person.trajectories > 0)
            .then(|| counted(t!("Answers for a person to judge", "待人工判定的答案"), awaiting_person)),
    );
    all.extend(
        (report.open_reviews.trajectories > 0)
            .then(|| counted(t!("Reviews still open", "评审未完成"), &report.open_reviews)),
    );
    all.extend((report.voided.trajectories > 0).then(|| {
        counted(t!("Voided by the harness, set apart", "被评测框架作废（已单列）"), &report.voided)
    }));
    let sources = tf!(
        "Outcomes by people's verdict: {people}. By code: {code}. Unknown, and left out of every rate: {unknown}.",
        "{people} 个结果来自人工结论，{code} 个来自代码判定。{unknown} 个未知结果不计入任何比率。",
        people = count(counts.by_people),
        code = count(counts.passed + counts.failed - counts.by_people),
        unknown = count(counts.unknown),
    );
    let days = (report.by_day.len() > 1).then(|| {
        let labels: Vec<String> = report.by_day.iter().map(|day| day.name.clone()).collect();
        let points = report.by_day.iter().map(|day| day.pass_rate.as_ref().map(|rate| Point { value: rate.rate, interval: rate.ci })).collect();
        let title = t!("Pass rate by day, in UTC", "每日通过率（UTC）");
        view! { <div class="charts">{lines(title.to_owned(), &labels, &Axis::SHARE, &[Series { name: String::new(), points }])}{links.rates(title, &report.by_day)}</div> }
    });
    view! { <h2>{t!("How often it passes", "通过情况")}</h2> {figures(all)} <p class="muted">{sources}</p> {curves(&report.curves)} {splits(links, report)} {days} }.into_any()
}

pub fn failing(links: &FigureLinks, report: &Report) -> AnyView {
    let by_people = |title, groups| links.bars(title, groups, title_of);
    let advice = report.blame.is_empty().then(|| {
        view! { <p class="muted">{t!("Causes appear here once reviewers have marked the first wrong step of some failures.", "评审员标出部分失败轨迹的首个错误步骤后，原因会显示在这里。")}</p> }
    });
    view! {
        <h2>{t!("Where it fails", "失败在哪里")}</h2>
        {advice}
        <div class="charts">
            {by_people(t!("Causes, by people", "原因（人工）"), &report.causes)}
            {by_people(t!("Completion, by people", "完成度（人工）"), &report.completion)}
            {by_people(t!("Whose fault, by people", "责任归属（人工）"), &report.blame)}
            {by_people(t!("Ability or strategy, by people", "能力还是策略（人工）"), &report.shortfalls)}
            {links.bars(t!("How far in the first wrong step falls, by people", "首个错误步骤的位置（人工）"), &report.first_wrong_step, title_of)}
            {links.bars(t!("Failed checks, by code", "未通过的检查（代码）"), &report.failed_checks, |group| CheckKind::from_key(&group.name).map_or("", name_of).to_owned())}
            {links.bars(t!("Stop reasons, from the record", "停止原因（来自记录）"), &report.stop_reasons, title_of)}
        </div>
        {spending::tools(links, &report.tools)}
    }
    .into_any()
}
