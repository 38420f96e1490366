//! One criterion's agreement in detail: which levels get confused, and by whom.

use leptos::prelude::*;
use stepmark_analysis::calibration::Measure;
use stepmark_service::RoundResults;

use super::items::ItemFilter;
use super::sentences;
use crate::ui::language::{name_of, say};
use crate::ui::numbers::fraction;
use crate::ui::tables::{HeatCell, Matrix};

/// Nothing if no two people answered the same item.
#[component]
pub fn MeasureCard<'a>(results: &'a RoundResults, measure: &'a Measure) -> AnyView {
    if measure.table.paired().next().is_none() {
        return ().into_any();
    }
    let scope = tf!(
        "{scale}, {n} tasks",
        "{scale}，{n} 个任务",
        scale = name_of(measure.table.metric),
        n = measure.reliability.units
    );
    view! {
        <section class="card stack measure">
            <h3>{say(&measure.name())} " " <span class="muted">{scope}</span></h3>
            <div class="row top">
                {(!measure.levels.is_empty()).then(|| view! { <Confusion results measure /> })}
                <BetweenReviewers results measure />
                {(!measure.leanings.is_empty()).then(|| view! { <Leanings results measure /> })}
            </div>
            <div>
                <Distribution measure />
                {measure.reliability.shown().is_some().then(|| view! { <OtherCoefficients measure /> })}
            </div>
        </section>
    }
    .into_any()
}

#[component]
fn Confusion<'a>(results: &'a RoundResults, measure: &'a Measure) -> AnyView {
    let counts = measure.confusion();
    let names: Vec<String> = measure.levels.iter().map(say).collect();
    let worst = measure.most_confused().map_or(1, |(.., pairs)| pairs);
    let cell = |row: usize, column: usize| {
        let pairs = counts[column][row];
        let text = if column > row { String::new() } else { pairs.to_string() };
        let heat = if row == column { 0.0 } else { pairs as f64 / worst as f64 };
        let items =
            ItemFilter { measure: Some(measure.key()), level: vec![column, row], ..ItemFilter::default() };
        let link = (pairs > 0).then(|| items.path(results));
        view! { <HeatCell text heat link /> }.into_any()
    };
    let caption = t!("Pairs of answers to one item", "同一条目上的答案配对");
    view! { <Matrix caption rows=names.clone() columns=names cell /> }.into_any()
}

#[component]
fn BetweenReviewers<'a>(results: &'a RoundResults, measure: &'a Measure) -> AnyView {
    let pairs = measure.between_raters();
    let rows = &results.raters[1..];
    let columns = &results.raters[..results.raters.len() - 1];
    let cell = |row: usize, column: usize| {
        let Some(pair) = pairs.get(&(column, row + 1)) else {
            return view! { <HeatCell text=String::new() heat=0.0 /> }.into_any();
        };
        let kappa = pair.kappa.map(|kappa| format!(" · κ {kappa:.2}")).unwrap_or_default();
        let text = format!("{}/{}{kappa}", pair.same, pair.items);
        let heat = 1.0 - pair.same as f64 / pair.items as f64;
        let rater = vec![columns[column].clone(), rows[row].clone()];
        let link = ItemFilter { measure: Some(measure.key()), rater, ..ItemFilter::default() }.path(results);
        view! { <HeatCell text heat link /> }.into_any()
    };
    let caption = t!("Same answer, and Cohen's kappa", "答案相同的条目，及 Cohen κ");
    view! { <Matrix caption rows=rows.to_vec() columns=columns.to_vec() cell /> }.into_any()
}

#[component]
fn Leanings<'a>(results: &'a RoundResults, measure: &'a Measure) -> AnyView {
    let items = measure.leanings.iter().map(|leaning| {
        view! {
            <li>
                <b>{results.raters[leaning.rater].clone()}</b>
                " "
                {sentences::of_leaning(leaning)}
            </li>
        }
    });
    view! { <ul class="plain">{items.collect_view()}</ul> }.into_any()
}

#[component]
fn Distribution<'a>(measure: &'a Measure) -> AnyView {
    let levels = measure.levels.iter().zip(measure.distribution());
    let given: Vec<String> = levels.map(|(name, times)| format!("{} {times}", say(name))).collect();
    let near = measure.pairs_within_one_level().map(|near| {
        tf!(
            "Pairs within one level: {share}",
            "相差不超过一级的配对：{share}",
            share = fraction(near, measure.table.pairs().count())
        )
    });
    view! {
        <p class="muted row">
            <span>{given.join(" · ")}</span>
            <span>{near}</span>
        </p>
    }
    .into_any()
}

#[component]
fn OtherCoefficients<'a>(measure: &'a Measure) -> AnyView {
    let mut known = Vec::new();
    for (key, value) in measure.table.coefficients().into_iter().skip(1) {
        if let Ok(value) = value {
            known.push(format!("{} {value:.3}", coefficient_name(key)));
        }
    }
    let skew = t!(
        "One answer makes up over 80%, so alpha turns on the rare ones. AC1 is context, and does not replace it.",
        "有一个答案占比超过 80%，因此 α 主要取决于少见的答案。AC1 仅供参考，不能代替 α。"
    );
    view! {
        <p class="muted">{known.join(" · ")}</p>
        <p class="muted">{measure.is_skewed().then_some(skew)}</p>
    }
    .into_any()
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
