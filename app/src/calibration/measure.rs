//! One criterion's agreement in detail: which levels get confused, and by whom.

use leptos::prelude::*;
use stepmark_analysis::agreement::Standing;
use stepmark_analysis::calibration::Measure;
use stepmark_service::RoundResults;

use super::items::ItemFilter;
use super::sentences;
use crate::ui::charts::Point;
use crate::ui::language::{name_of, say};
use crate::ui::numbers::{fraction, percent};
use crate::ui::widgets::{gauge, heat_cell, matrix};

pub fn standing(standing: Standing) -> AnyView {
    view! { <span class="badge standing" class:good={standing == Standing::Meets} class:warning={standing == Standing::Misses}>{name_of(standing)}</span> }.into_any()
}

pub fn row(results: &RoundResults, measure: &Measure) -> AnyView {
    let (reliability, target) = (&measure.reliability, results.worklist.targets.alpha);
    let interval = reliability.interval();
    let alpha = reliability.shown().map(|alpha| {
        let range = interval.map(|(low, high)| format!(" {low:.2} – {high:.2}"));
        view! {
            <div class="row">
                <span><strong>{format!("{alpha:.3}")}</strong>{range}</span>
                {interval.map(|_| gauge(&Point { value: alpha, interval }, Some(target)))}
                {reliability.against(target).map(standing)}
            </div>
        }
    });
    let all = ItemFilter { measure: Some(measure.key()), ..ItemFilter::default() }.path(results);
    view! {
        <tr data-criterion=measure.key()>
            <td><b>{say(&measure.name())}</b><p>{sentences::of_measure(measure, target)}</p></td>
            <td class="alpha">{alpha}<p class="muted">{sentences::caveat(reliability)}</p></td>
            <td class="number percent">{measure.table.percent_agreement().map_or("–".to_owned(), percent)}</td>
            <td class="number"><a href=all>{measure.table.paired().count()}</a></td>
            <td class="number">{measure.cannot_judge}</td>
            <td class="number">{measure.not_applicable}</td>
        </tr>
    }
    .into_any()
}

fn confusion(results: &RoundResults, measure: &Measure) -> AnyView {
    let (counts, names) = (measure.confusion(), measure.levels.iter().map(say).collect::<Vec<_>>());
    let worst = measure.most_confused().map_or(1, |(.., pairs)| pairs);
    matrix(t!("Pairs of answers to one item", "同一条目上的答案配对"), &names, &names, |a, b| {
        let pairs = counts[b][a];
        let link = (pairs > 0).then(|| {
            ItemFilter { measure: Some(measure.key()), level: vec![b, a], ..ItemFilter::default() }
                .path(results)
        });
        heat_cell(
            if b > a { String::new() } else { pairs.to_string() },
            if a == b { 0.0 } else { pairs as f64 / worst as f64 },
            link,
        )
    })
}

fn between_reviewers(results: &RoundResults, measure: &Measure) -> AnyView {
    let pairs = measure.between_raters();
    let names = &results.raters;
    matrix(
        t!("Same answer, and Cohen's kappa", "答案相同的条目，及 Cohen κ"),
        &names[1..],
        &names[..names.len() - 1],
        |row, column| {
            let Some(pair) = pairs.get(&(column, row + 1)) else {
                return heat_cell(String::new(), 0.0, None);
            };
            let link = ItemFilter {
                measure: Some(measure.key()),
                rater: vec![names[column].clone(), names[row + 1].clone()],
                ..ItemFilter::default()
            };
            let kappa = pair.kappa.map(|kappa| format!(" · κ {kappa:.2}")).unwrap_or_default();
            let text = format!("{}/{}{kappa}", pair.same, pair.items);
            heat_cell(text, 1.0 - pair.same as f64 / pair.items as f64, Some(link.path(results)))
        },
    )
}

fn coefficient_name(key: &str) -> &str {
    match key {
        "cohen_kappa" => "Cohen κ",
        "cohen_kappa_linear" => t!("Cohen κ, linear", "Cohen κ（线性）"),
        "cohen_kappa_quadratic" => t!("Cohen κ, quadratic", "Cohen κ（二次）"),
        "fleiss_kappa" => "Fleiss κ",
        "alpha_nominal" => t!("α, nominal", "α（定类）"),
        "alpha_ordinal" => t!("α, ordinal", "α（定序）"),
        "alpha_interval" => t!("α, interval", "α（定距）"),
        "gwet_ac1" => "Gwet AC1",
        "gwet_ac2_quadratic" => "Gwet AC2",
        "icc_2_1" => "ICC(2,1)",
        "icc_2_k" => "ICC(2,k)",
        other => other,
    }
}

pub fn details(results: &RoundResults, measure: &Measure) -> Option<AnyView> {
    measure.table.paired().next()?;
    let distribution = measure.distribution();
    let given = measure
        .levels
        .iter()
        .zip(&distribution)
        .map(|(name, count)| format!("{} {count}", say(name)))
        .collect::<Vec<_>>()
        .join(" · ");
    let near = measure.pairs_within_one_level().map(|near| {
        tf!(
            "Pairs within one level: {share}",
            "相差不超过一级的配对：{share}",
            share = fraction(near, measure.table.pairs().count())
        )
    });
    let others = measure.reliability.shown().map(|_| {
        let known = measure.table.coefficients().into_iter().skip(1).filter_map(|(key, value)| Some(format!("{} {:.3}", coefficient_name(key), value.ok()?)));
        let skew = measure.is_skewed().then_some(t!(
            "One answer makes up over 80%, so alpha turns on the rare ones. AC1 is context, and does not replace it.",
            "有一个答案占比超过 80%，因此 α 主要取决于少见的答案。AC1 仅供参考，不能代替 α。"
        ));
        view! { <p class="muted">{known.collect::<Vec<_>>().join(" · ")}</p> <p class="muted">{skew}</p> }
    });
    let leaning = |leaning: &stepmark_analysis::calibration::Leaning| view! { <li><b>{results.raters[leaning.rater].clone()}</b> " " {sentences::of_leaning(leaning)}</li> };
    let card = view! {
        <section class="card stack measure">
            <h3>{say(&measure.name())} " " <span class="muted">{tf!("{scale}, {n} tasks", "{scale}，{n} 个任务", scale = name_of(measure.table.metric), n = measure.reliability.units)}</span></h3>
            <div class="row top">
                {(!measure.levels.is_empty()).then(|| confusion(results, measure))}
                {between_reviewers(results, measure)}
                {(!measure.leanings.is_empty()).then(|| view! { <ul class="plain">{measure.leanings.iter().map(leaning).collect_view()}</ul> })}
            </div>
            <div><p class="muted row"><span>{given}</span><span>{near}</span></p>{others}</div>
        </section>
    };
    Some(card.into_any())
}
