//! The editor's fields for one criterion.

use leptos::prelude::*;
use stepmark_model::{
    About, Condition, Criterion, CriterionRole, Keyed, Lang, Level, LevelRole, Range, Rubric, Scale,
    unused_key,
};

use super::draft::Draft;
use crate::ui::language::{name_of, say};

pub fn new_criterion(rubric: &Rubric, lang: Lang) -> Criterion {
    let mut criterion = Criterion {
        key: unused_key("criterion", |key| rubric.criterion(key).is_some()),
        ..Criterion::default()
    };
    criterion.set_scale(Scale::YesNo, lang, &mut Vec::new());
    criterion
}

fn select<T: Keyed>(label: &'static str, chosen: T, change: impl Fn(T) + 'static) -> AnyView {
    select_among(label, T::ALL.to_vec(), chosen, change)
}

fn select_among<T: Keyed>(
    label: &'static str,
    choices: Vec<T>,
    chosen: T,
    change: impl Fn(T) + 'static,
) -> AnyView {
    let options = choices
        .into_iter()
        .map(|value| view! { <option value=value.key() selected=value == chosen>{name_of(value)}</option> });
    let pick = move |key: String| T::from_key(&key).map(&change).unwrap_or_default();
    view! { <label>{label}<select on:change:target=move |event| pick(event.target().value())>{options.collect_view()}</select></label> }.into_any()
}

fn number(label: &'static str, value: Option<f64>, change: impl Fn(Option<f64>) + 'static) -> AnyView {
    view! { <label>{label}<input class="short" type="number" step="any" value=value on:input:target=move |event| change(event.target().value().parse().ok()) /></label> }
        .into_any()
}

fn tick(label: String, checked: bool, change: impl Fn(bool) + 'static) -> AnyView {
    view! { <label class="check"><input type="checkbox" checked=checked on:change:target=move |event| change(event.target().checked()) />{label}</label> }
        .into_any()
}

fn key_field(key: &str, change: impl Fn(String) + 'static) -> AnyView {
    view! { <label>{t!("Key", "键")}<input class="medium mono" value=key.to_owned() on:input:target=move |event| change(event.target().value()) /></label> }
        .into_any()
}

/// Buttons that move an entry of a list up or down, or remove it.
fn arrange<T: 'static>(
    draft: Draft,
    index: usize,
    count: usize,
    list: impl Fn(&mut Rubric) -> &mut Vec<T> + Copy + 'static,
) -> AnyView {
    view! {
        <span class="row arrange">
            <button class="quiet" aria-label=t!("Move up", "上移") disabled=index == 0 on:click=move |_| draft.reshape(|rubric| list(rubric).swap(index, index - 1))>"↑"</button>
            <button class="quiet" aria-label=t!("Move down", "下移") disabled=index + 1 == count on:click=move |_| draft.reshape(|rubric| list(rubric).swap(index, index + 1))>"↓"</button>
            <button class="quiet" aria-label=t!("Remove", "删除") on:click=move |_| draft.reshape(|rubric| rubric.remove_from(list, index))>"✕"</button>
        </span>
    }
    .into_any()
}

pub fn criterion_form(draft: Draft, index: usize) -> AnyView {
    let rubric = draft.rubric.get_untracked();
    let criterion = &rubric.criteria[index];
    let edit = move |change: &dyn Fn(&mut Criterion)| {
        draft.rubric.update(|rubric| change(&mut rubric.criteria[index]))
    };
    let is_outcome = rubric.outcome.as_ref() == Some(&criterion.key);
    let outcome = (is_outcome || criterion.can_be_outcome()).then(|| {
        let change = move |on: bool| {
            draft.reshape(|rubric| rubric.outcome = on.then(|| rubric.criteria[index].key.clone()))
        };
        tick(t!("Decides passed or failed", "决定是否通过").to_owned(), is_outcome, change)
    });
    let rename = move |key: String| {
        let old = draft.rubric.read_untracked().criteria[index].key.clone();
        draft
            .set_aside
            .write_value()
            .iter_mut()
            .filter(|aside| aside.key == old)
            .for_each(|aside| aside.key.clone_from(&key));
        draft.rubric.update(|rubric| rubric.rename_criterion(index, key));
    };
    let levels = (0..criterion.levels.len())
        .map(|level| level_form(draft, criterion, (index, level), is_outcome))
        .collect_view();
    let add = (criterion.scale.has_levels() && criterion.scale != Scale::YesNo).then(|| {
        view! { <div><button on:click=move |_| draft.reshape(|rubric| rubric.criteria[index].add_level())>{t!("Add a level", "添加等级")}</button></div> }
    });
    let title = tf!("Criterion {n}", "评分项 {n}", n = index + 1);
    view! {
        <section class="card stack" aria-label=title.clone()>
            <div class="heading"><h2>{title.clone()}</h2>{arrange(draft, index, rubric.criteria.len(), |rubric| &mut rubric.criteria)}</div>
            <div class="row">
                {draft.wording(t!("Question", "问题"), move |rubric| &mut rubric.criteria[index].question)}
                {key_field(&criterion.key, rename)}
            </div>
            <div class="row end">
                {select(t!("Asked of", "针对"), criterion.about, move |about: About| draft.reshape(|rubric| rubric.criteria[index].about = about))}
                {select(t!("Scale", "量表"), criterion.scale, move |scale| draft.reshape(|rubric| rubric.criteria[index].set_scale(scale, draft.side.get(), &mut draft.set_aside.write_value())))}
                {number(t!("Weight", "权重"), Some(criterion.weight), move |weight| edit(&|criterion| criterion.weight = weight.unwrap_or(-1.0)))}
                {tick(t!("Required", "必答").to_owned(), criterion.required, move |on| edit(&|criterion| criterion.required = on))}
                {role_select(draft, criterion, index)}
                {outcome}
            </div>
            {move || condition_form(draft, index)}
            <div class="row">{draft.wording(t!("Example (optional)", "示例（可选）"), move |rubric| &mut rubric.criteria[index].example)}</div>
            {criterion.range.as_ref().map(|range| range_form(draft, index, range))}
            {levels}
            {add}
        </section>
    }
    .into_any()
}

fn role_select(draft: Draft, criterion: &Criterion, index: usize) -> Option<AnyView> {
    let chosen = criterion.role.unwrap_or(CriterionRole::None);
    let choices: Vec<_> =
        CriterionRole::ALL.iter().copied().filter(|role| role.fits(criterion) || *role == chosen).collect();
    let change = move |role| draft.reshape(|rubric| rubric.give_role(index, role));
    (choices.len() > 1)
        .then(|| select_among(t!("Reports read it as", "在报告中用作"), choices, chosen, change))
}

fn level_form(
    draft: Draft,
    criterion: &Criterion,
    (index, place): (usize, usize),
    is_outcome: bool,
) -> AnyView {
    fn at(rubric: &mut Rubric, index: usize, place: usize) -> &mut Level {
        &mut rubric.criteria[index].levels[place]
    }
    let level = &criterion.levels[place];
    let edit =
        move |change: &dyn Fn(&mut Level)| draft.rubric.update(|rubric| change(at(rubric, index, place)));
    let roles = criterion.role.map(CriterionRole::level_roles).unwrap_or_default();
    let level_role = (!roles.is_empty()).then(|| {
        let (choices, chosen) = ([&[LevelRole::None], roles].concat(), level.role.unwrap_or(LevelRole::None));
        select_among(t!("Reports take it for", "在报告中表示"), choices, chosen, move |role| {
            edit(&|level| level.role = Some(role))
        })
    });
    view! {
        <div class="level-form stack" role="group" aria-label=tf!("Level {n}", "等级 {n}", n = place + 1)>
            <div class="row end">
                {draft.wording(t!("Level", "等级"), move |rubric| &mut at(rubric, index, place).name)}
                {key_field(&level.key, move |key| draft.rubric.update(|rubric| rubric.rename_level(index, place, key)))}
                {number(t!("Value, 0 to 1", "分值（0–1）"), level.value, move |value| edit(&|level| level.value = value))}
                {is_outcome.then(|| tick(t!("Passes", "算作通过").to_owned(), level.passes, move |on| edit(&|level| level.passes = on)))}
                {level_role}
                {(criterion.scale != Scale::YesNo).then(|| arrange(draft, place, criterion.levels.len(), move |rubric| &mut rubric.criteria[index].levels))}
            </div>
            <div class="row">{draft.wording(t!("Anchor: when to choose it", "判定依据：何时选它"), move |rubric| &mut at(rubric, index, place).anchor)}</div>
            <div class="row">{draft.wording(t!("Example (optional)", "示例（可选）"), move |rubric| &mut at(rubric, index, place).example)}</div>
        </div>
    }
    .into_any()
}

fn range_form(draft: Draft, index: usize, range: &Range) -> AnyView {
    fn at(rubric: &mut Rubric, index: usize) -> &mut Range {
        rubric.criteria[index].range.get_or_insert_default()
    }
    view! {
        <div class="row">
            {number(t!("Lowest", "下限"), Some(range.min), move |min| draft.rubric.update(|rubric| at(rubric, index).min = min.unwrap_or(0.0)))}
            {draft.wording(t!("What the lowest means", "下限的含义"), move |rubric| &mut at(rubric, index).min_anchor)}
        </div>
        <div class="row">
            {number(t!("Highest", "上限"), Some(range.max), move |max| draft.rubric.update(|rubric| at(rubric, index).max = max.unwrap_or(0.0)))}
            {draft.wording(t!("What the highest means", "上限的含义"), move |rubric| &mut at(rubric, index).max_anchor)}
        </div>
    }
    .into_any()
}

/// Offers the earlier criteria that this one could depend on. It follows their wording as it is typed.
fn condition_form(draft: Draft, index: usize) -> Option<AnyView> {
    let rubric = draft.rubric.read();
    let criterion = rubric.criteria.get(index)?;
    let earlier: Vec<&Criterion> = rubric.criteria[..index]
        .iter()
        .filter(|other| {
            other.about == criterion.about && (other.scale.has_levels() || other.scale == Scale::Step)
        })
        .collect();
    if earlier.is_empty() && criterion.only_if.is_none() {
        return None;
    }
    let condition = criterion.only_if.clone().unwrap_or_default();
    let set_source = move |key: String| {
        let condition = (!key.is_empty()).then_some(Condition { criterion: key, levels: Vec::new() });
        draft.reshape(|rubric| rubric.criteria[index].only_if = condition);
    };
    let level_tick = |level: &Level| {
        let key = level.key.clone();
        tick(say(&level.name), condition.levels.contains(&key), move |on| {
            draft.reshape(|rubric| {
                let levels = &mut rubric.criteria[index].only_if.get_or_insert_default().levels;
                levels.retain(|other| *other != key);
                levels.extend(on.then(|| key.clone()));
            })
        })
    };
    let option = |other: &&Criterion| {
        let label = tf!("Only after: {question}", "仅当：{question}", question = say(&other.question));
        view! { <option value=other.key.clone() selected=other.key == condition.criterion>{label}</option> }
    };
    let form = view! {
        <div class="row end">
            <label>
                {t!("When to ask", "何时提问")}
                <select on:change:target=move |event| set_source(event.target().value())>
                    <option value="">{t!("Always", "总是")}</option>
                    {earlier.iter().map(option).collect_view()}
                </select>
            </label>
            {rubric.criterion(&condition.criterion).map(|source| source.levels.iter().map(level_tick).collect_view())}
        </div>
    };
    Some(form.into_any())
}
