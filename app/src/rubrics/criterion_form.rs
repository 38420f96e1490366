//! The editor's form for one criterion. `index` is its place in the rubric.

use leptos::prelude::*;
use stepmark_model::{Condition, Criterion, CriterionRole, Keyed, Level, LevelRole, Range, Rubric, Scale};

use super::draft::Draft;
use super::fields::{ArrangeButtons, KeyInput, NumberInput, SelectInput, TickInput, WordingInput};
use crate::ui::language::say;

#[component]
pub fn CriterionForm(draft: Draft, index: usize) -> AnyView {
    let rubric = draft.rubric.get_untracked();
    let criterion = &rubric.criteria[index];
    let is_outcome = rubric.outcome.as_ref() == Some(&criterion.key);
    let levels = (0..criterion.levels.len())
        .map(|position| view! { <LevelForm draft criterion index position is_outcome /> });
    let add_level = (criterion.scale.has_levels() && criterion.scale != Scale::YesNo).then(|| {
        let add = move |_| draft.reshape(|rubric| rubric.criteria[index].add_level());
        view! {
            <div>
                <button on:click=add>{t!("Add a level", "添加等级")}</button>
            </div>
        }
    });
    // It follows the earlier criteria's wording as that is typed.
    let condition = move || {
        let rubric = draft.rubric.read();
        view! { <ConditionForm draft rubric=&rubric index /> }
    };
    let title = tf!("Criterion {n}", "评分项 {n}", n = index + 1);
    view! {
        <section class="card stack" aria-label=title.clone()>
            <div class="heading">
                <h2>{title.clone()}</h2>
                <ArrangeButtons draft index count=rubric.criteria.len() list=|rubric| &mut rubric.criteria />
            </div>
            <div class="row">
                <WordingInput
                    draft
                    label=t!("Question", "问题")
                    place=move |rubric| &mut rubric.criteria[index].question
                />
                <KeyInput value=criterion.key.clone() on_change=move |key| draft.rename_criterion(index, key) />
            </div>
            <CriterionSettings draft criterion index is_outcome />
            {condition}
            <div class="row">
                <WordingInput
                    draft
                    label=t!("Example (optional)", "示例（可选）")
                    place=move |rubric| &mut rubric.criteria[index].example
                />
            </div>
            {criterion.range.as_ref().map(|range| view! { <RangeForm draft range index /> })}
            {levels.collect_view()}
            {add_level}
        </section>
    }
    .into_any()
}

#[component]
fn CriterionSettings<'a>(draft: Draft, criterion: &'a Criterion, index: usize, is_outcome: bool) -> AnyView {
    let set_about = move |about| draft.reshape(|rubric| rubric.criteria[index].about = about);
    let set_scale = move |scale| draft.set_scale(index, scale);
    let set_weight =
        move |weight: Option<f64>| draft.rubric.write().criteria[index].weight = weight.unwrap_or(-1.0);
    let set_required = move |required| draft.rubric.write().criteria[index].required = required;
    let outcome = (is_outcome || criterion.can_be_outcome()).then(|| {
        let on_change = move |decides: bool| {
            draft.reshape(|rubric| rubric.outcome = decides.then(|| rubric.criteria[index].key.clone()))
        };
        view! { <TickInput label=t!("Decides passed or failed", "决定是否通过") checked=is_outcome on_change /> }
    });
    view! {
        <div class="row end">
            <SelectInput label=t!("Asked of", "针对") chosen=criterion.about on_change=set_about />
            <SelectInput label=t!("Scale", "量表") chosen=criterion.scale on_change=set_scale />
            <NumberInput label=t!("Weight", "权重") value=Some(criterion.weight) on_change=set_weight />
            <TickInput label=t!("Required", "必答") checked=criterion.required on_change=set_required />
            <CriterionRoleSelect draft criterion index />
            {outcome}
        </div>
    }
    .into_any()
}

#[component]
fn CriterionRoleSelect<'a>(draft: Draft, criterion: &'a Criterion, index: usize) -> AnyView {
    let chosen = criterion.role.unwrap_or(CriterionRole::None);
    let choices: Vec<_> =
        CriterionRole::ALL.iter().copied().filter(|role| role.fits(criterion) || *role == chosen).collect();
    if choices.len() <= 1 {
        return ().into_any();
    }
    let label = t!("Reports read it as", "在报告中用作");
    let on_change = move |role| draft.reshape(|rubric| rubric.give_role(index, role));
    view! { <SelectInput label choices chosen on_change /> }.into_any()
}

fn level_at(rubric: &mut Rubric, index: usize, position: usize) -> &mut Level {
    &mut rubric.criteria[index].levels[position]
}

/// `position` is the level's place in its criterion.
#[component]
fn LevelForm<'a>(
    draft: Draft,
    criterion: &'a Criterion,
    index: usize,
    position: usize,
    is_outcome: bool,
) -> AnyView {
    let level = &criterion.levels[position];
    let rename = move |key| draft.rubric.write().rename_level(index, position, key);
    let set_value = move |value| level_at(&mut draft.rubric.write(), index, position).value = value;
    let passes = is_outcome.then(|| {
        let on_change = move |passes| level_at(&mut draft.rubric.write(), index, position).passes = passes;
        view! { <TickInput label=t!("Passes", "算作通过") checked=level.passes on_change /> }
    });
    let roles = criterion.role.map(CriterionRole::level_roles).unwrap_or_default();
    let role = (!roles.is_empty()).then(|| {
        let (choices, chosen) = ([&[LevelRole::None], roles].concat(), level.role.unwrap_or(LevelRole::None));
        let on_change = move |role| level_at(&mut draft.rubric.write(), index, position).role = Some(role);
        view! { <SelectInput label=t!("Reports take it for", "在报告中表示") choices chosen on_change /> }
    });
    let arrange = (criterion.scale != Scale::YesNo).then(|| {
        view! {
            <ArrangeButtons
                draft
                index=position
                count=criterion.levels.len()
                list=move |rubric| &mut rubric.criteria[index].levels
            />
        }
    });
    view! {
        <div class="level-form stack" role="group" aria-label=tf!("Level {n}", "等级 {n}", n = position + 1)>
            <div class="row end">
                <WordingInput
                    draft
                    label=t!("Level", "等级")
                    place=move |rubric| &mut level_at(rubric, index, position).name
                />
                <KeyInput value=level.key.clone() on_change=rename />
                <NumberInput label=t!("Value, 0 to 1", "分值（0–1）") value=level.value on_change=set_value />
                {passes}
                {role}
                {arrange}
            </div>
            <div class="row">
                <WordingInput
                    draft
                    label=t!("Anchor: when to choose it", "判定依据：何时选它")
                    place=move |rubric| &mut level_at(rubric, index, position).anchor
                />
            </div>
            <div class="row">
                <WordingInput
                    draft
                    label=t!("Example (optional)", "示例（可选）")
                    place=move |rubric| &mut level_at(rubric, index, position).example
                />
            </div>
        </div>
    }
    .into_any()
}

fn range_at(rubric: &mut Rubric, index: usize) -> &mut Range {
    rubric.criteria[index].range.get_or_insert_default()
}

#[component]
fn RangeForm<'a>(draft: Draft, range: &'a Range, index: usize) -> AnyView {
    let set_min = move |min: Option<f64>| range_at(&mut draft.rubric.write(), index).min = min.unwrap_or(0.0);
    let set_max = move |max: Option<f64>| range_at(&mut draft.rubric.write(), index).max = max.unwrap_or(0.0);
    view! {
        <div class="row">
            <NumberInput label=t!("Lowest", "下限") value=Some(range.min) on_change=set_min />
            <WordingInput
                draft
                label=t!("What the lowest means", "下限的含义")
                place=move |rubric| &mut range_at(rubric, index).min_anchor
            />
        </div>
        <div class="row">
            <NumberInput label=t!("Highest", "上限") value=Some(range.max) on_change=set_max />
            <WordingInput
                draft
                label=t!("What the highest means", "上限的含义")
                place=move |rubric| &mut range_at(rubric, index).max_anchor
            />
        </div>
    }
    .into_any()
}

/// Offers the earlier criteria that this one could depend on.
#[component]
fn ConditionForm<'a>(draft: Draft, rubric: &'a Rubric, index: usize) -> AnyView {
    let Some(criterion) = rubric.criteria.get(index) else { return ().into_any() };
    let could_decide = |other: &&Criterion| {
        other.about == criterion.about && (other.scale.has_levels() || other.scale == Scale::Step)
    };
    let earlier: Vec<&Criterion> = rubric.criteria[..index].iter().filter(could_decide).collect();
    if earlier.is_empty() && criterion.only_if.is_none() {
        return ().into_any();
    }
    let condition = criterion.only_if.clone().unwrap_or_default();
    let set_source = move |key: String| {
        let condition = (!key.is_empty()).then_some(Condition { criterion: key, levels: Vec::new() });
        draft.reshape(|rubric| rubric.criteria[index].only_if = condition);
    };
    let options = earlier.iter().map(|other| {
        let label = tf!("Only after: {question}", "仅当：{question}", question = say(&other.question));
        let selected = other.key == condition.criterion;
        view! {
            <option value=other.key.clone() selected=selected>
                {label}
            </option>
        }
    });
    let levels = rubric.criterion(&condition.criterion).into_iter().flat_map(|source| &source.levels);
    let levels = levels.map(|level| {
        view! { <ConditionLevel draft index level checked=condition.levels.contains(&level.key) /> }
    });
    view! {
        <div class="row end">
            <label>
                {t!("When to ask", "何时提问")}
                <select on:change:target=move |event| set_source(event.target().value())>
                    <option value="">{t!("Always", "总是")}</option>
                    {options.collect_view()}
                </select>
            </label>
            {levels.collect_view()}
        </div>
    }
    .into_any()
}

/// A level of the earlier criterion, after which this one is asked.
#[component]
fn ConditionLevel<'a>(draft: Draft, index: usize, level: &'a Level, checked: bool) -> AnyView {
    let key = level.key.clone();
    let on_change = move |is_ticked| {
        draft.reshape(|rubric| {
            let levels = &mut rubric.criteria[index].only_if.get_or_insert_default().levels;
            levels.retain(|other| *other != key);
            if is_ticked {
                levels.push(key.clone());
            }
        })
    };
    view! { <TickInput label=say(&level.name) checked on_change /> }.into_any()
}
