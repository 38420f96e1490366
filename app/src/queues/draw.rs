//! The fields of a queue that draws: from what, how many, and to what end.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::paths;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Draw, Filter};

use crate::ui::fields::{CarriedFields, Checkbox, HiddenField, PercentField};
use crate::ui::numbers::count;
use crate::ui::selects::{OptionalSelect, RunSelect};

const USUAL_COUNT: usize = 10;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Random,
    Ranked,
    /// Both, by the shares that are typed in.
    #[default]
    Shares,
}

/// A form of its own, since the count of what matches must follow it. `query` is the page's.
#[component]
pub fn WhatForm<'a>(filter: &'a Filter, query: String, runs: Vec<String>, total: usize) -> AnyView {
    let is_narrower = Filter { run: None, outcome: None, ..filter.clone() } != Filter::default();
    let matching = match is_narrower {
        true => tf!("{n} match, within your filter", "在你的筛选中，共 {n} 条符合", n = count(total)),
        false => tf!("{n} match", "共 {n} 条符合", n = count(total)),
    };
    view! {
        <form class="card stack" action=paths::queues::NEW data-applies>
            <h2>{t!("What?", "评审什么？")}</h2>
            <CarriedFields query except=&["run", "outcome"] />
            <div class="row end">
                <RunSelect
                    label=t!("Run", "运行")
                    name="run"
                    runs
                    chosen=filter.run.clone()
                    none=Some(t!("All runs", "全部运行"))
                />
                <OptionalSelect
                    label=t!("Outcome", "结果")
                    name="outcome"
                    chosen=filter.outcome
                    none=t!("Any", "全部")
                />
                <a class="button quiet" href=list_path(filter)>
                    {matching}
                </a>
                <noscript>
                    <button>{t!("Apply", "应用")}</button>
                </noscript>
            </div>
        </form>
    }
    .into_any()
}

#[component]
pub fn HowManyFields() -> AnyView {
    let purposes = [
        (
            "random",
            t!("At random, to measure a rate", "随机抽取，用于估计比率"),
            t!(
                "Each has the same chance, so what you find in them holds for all.",
                "每条被抽中的机会相同，所得结论可以推及全体。"
            ),
        ),
        (
            "ranked",
            t!("The most suspicious, to find failures", "最可疑的优先，用于发现失败"),
            t!(
                "The worst come first. They stand for no others, so they give no rate.",
                "最可疑的排在最前。它们不能代表其余轨迹，因此得不出比率。"
            ),
        ),
        (
            "shares",
            t!("Both, by percentages", "两者兼有，按比例"),
            t!(
                "The suspicious ones, with random ones mixed in unannounced. It gives a weighted rate.",
                "可疑轨迹中不加提示地混入随机抽查的轨迹，可得出加权比率。"
            ),
        ),
    ];
    let choices = purposes.map(|(value, name, meaning)| {
        view! {
            <label class="check purpose">
                <input type="radio" name="purpose" value=value checked={value == "random"} />
                <span>
                    <b>{name}</b>
                    " "
                    <span class="muted">{meaning}</span>
                </span>
            </label>
        }
    });
    let draw = Draw::default();
    view! {
        <HiddenField name="draw" value="true" />
        <h2>{t!("How many?", "多少条？")}</h2>
        <fieldset aria-label=t!("How to draw", "抽取方式")>{choices.collect_view()}</fieldset>
        <label class="by-count">
            {t!("Trajectories", "轨迹数")}
            <input class="short" type="number" name="count" min="1" value=USUAL_COUNT />
        </label>
        <div class="row end by-shares">
            <PercentField label=t!("Most suspicious %", "最可疑的（%）") name="top_share" share=draw.top_share />
            <label>
                {t!("Or suspicion from", "或可疑度不低于")}
                <input class="short" type="number" name="min_suspicion" min="0" max="1" step="any" />
            </label>
            <SampleShareField share=draw.sample_share />
        </div>
    }
    .into_any()
}

#[component]
pub fn SampleShareField(share: f64) -> AnyView {
    view! { <PercentField label=t!("Random % of the rest", "其余随机抽查（%）") name="sample_share" share /> }
        .into_any()
}

#[component]
pub fn KeepsFillingField(checked: bool) -> AnyView {
    view! {
        <Checkbox name="keeps_filling" checked>
            {t!("Keep filling as trajectories arrive", "有新轨迹时持续补充")}
        </Checkbox>
    }
    .into_any()
}

#[component]
pub fn SeedField(seed: i64) -> AnyView {
    view! {
        <label>{t!("Seed", "随机种子")} <input class="short" type="number" name="seed" min="0" value=seed /></label>
    }
    .into_any()
}
