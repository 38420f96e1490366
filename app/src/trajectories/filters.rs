//! The form above the trajectory list.

use leptos::prelude::*;
use stepmark_model::{Filter, Keyed, MAX_SEARCH, paths};
use stepmark_service::Facets;

use crate::ui::fields::{Checkbox, HiddenField};
use crate::ui::language::say;
use crate::ui::selects::{Choice, KeyedOptions, Options};

#[component]
pub fn FilterForm<'a>(filter: &'a Filter, facets: &'a Facets) -> AnyView {
    let clear = (*filter != unfiltered(filter)).then(|| {
        view! {
            <a class="button quiet" href=paths::trajectories::LIST>
                {t!("Clear", "清除")}
            </a>
        }
    });
    let Filter { q, run, task, outcome, review, tag, model, .. } = filter.clone();
    let hint = t!("Words, or a \"phrase\"", "关键词，或“短语”");
    view! {
        <form class="filters" action=paths::trajectories::LIST role="search" aria-label=t!("Filter", "筛选")>
            {filter.sort.map(|sort| view! { <HiddenField name="sort" value=sort.key() /> })}
            {filter.desc.then(|| view! { <HiddenField name="desc" value="true" /> })}
            <LinkedFilters filter />
            <div class="row end">
                <label class="grow search">
                    {t!("Search", "搜索")}
                    <input type="search" name="q" value=q maxlength=MAX_SEARCH placeholder=hint />
                </label>
                <FacetSelect label=t!("Run", "运行") name="run" values=&facets.runs chosen=run />
                <label>{t!("Task id", "任务 ID")} <input class="medium" name="task" value=task /></label>
                <KeyedSelect label=t!("Outcome", "结果") name="outcome" chosen=outcome />
                <KeyedSelect label=t!("Review", "评审") name="review" chosen=review />
                <FacetSelect label=t!("Tag", "标签") name="tag" values=&facets.tags chosen=tag />
                <FacetSelect label=t!("Model", "模型") name="model" values=&facets.models chosen=model />
                <button>{t!("Apply", "应用")}</button>
                {clear}
            </div>
            <MoreFilters filter />
        </form>
    }
    .into_any()
}

/// The same order and page, of everything.
fn unfiltered(filter: &Filter) -> Filter {
    Filter { sort: filter.sort, desc: filter.desc, page: filter.page, ..Filter::default() }
}

fn uses_more_filters(filter: &Filter) -> bool {
    let Filter { q, run, task, outcome, review, tag, model, worklist, import, slice, .. } = filter.clone();
    let in_plain_view =
        Filter { q, run, task, outcome, review, tag, model, worklist, import, slice, ..unfiltered(filter) };
    *filter != in_plain_view
}

/// The filters that only a link sets. Here they can be taken off.
#[component]
fn LinkedFilters<'a>(filter: &'a Filter) -> AnyView {
    let in_worklist = t!("Only those in the queue or round", "仅限该队列或轮次中的轨迹");
    let in_import = t!("Only those that the import read", "仅限该次导入读取的轨迹");
    let in_slice = t!("Only those behind the figure that you followed", "仅限你所点数字背后的轨迹");
    view! {
        <LinkedFilter label=in_worklist name="worklist" value=filter.worklist.map(|id| id.to_string()) />
        <LinkedFilter label=in_import name="import" value=filter.import.map(|id| id.to_string()) />
        <LinkedFilter label=in_slice name="slice" value=filter.slice.clone() />
    }
    .into_any()
}

#[component]
fn LinkedFilter(label: &'static str, name: &'static str, value: Option<String>) -> AnyView {
    let Some(value) = value else { return ().into_any() };
    view! {
        <p>
            <Checkbox name value checked=true>
                {label}
            </Checkbox>
        </p>
    }
    .into_any()
}

#[component]
fn MoreFilters<'a>(filter: &'a Filter) -> AnyView {
    let Filter { min_steps, max_steps, min_errors, max_errors, min_tokens, max_tokens, .. } = *filter;
    let Filter { trial, min_seconds, max_seconds, min_suspicion, problem, .. } = *filter;
    let Filter { flag, conversation, meta_key, meta_value, .. } = filter.clone();
    view! {
        <details open=uses_more_filters(filter)>
            <summary>{t!("More filters", "更多筛选")}</summary>
            <div class="row end">
                <label>{t!("Trial", "试次")} <input class="short" type="number" name="trial" value=trial /></label>
                <Bounds label=t!("Steps", "步数") name="steps" step="1" min=min_steps max=max_steps />
                <Bounds label=t!("Errors", "错误") name="errors" step="1" min=min_errors max=max_errors />
                <Bounds label=t!("Tokens", "Token 数") name="tokens" step="1" min=min_tokens max=max_tokens />
                <Bounds label=t!("Seconds", "秒数") name="seconds" step="any" min=min_seconds max=max_seconds />
                <DamageSelect chosen=filter.damaged />
                <FlagSelect chosen=flag />
                <label>
                    {t!("Least suspicion", "最低可疑度")}
                    <input
                        class="short"
                        type="number"
                        min="0"
                        max="1"
                        step="any"
                        name="min_suspicion"
                        value=min_suspicion
                    />
                </label>
                <KeyedSelect label=t!("Problem", "问题") name="problem" chosen=problem />
                <label>
                    {t!("Conversation id", "会话 ID")} <input class="medium" name="conversation" value=conversation />
                </label>
                <label>
                    {t!("Metadata key", "元数据键")}
                    <input class="medium" name="meta_key" value=meta_key placeholder="info.source" />
                </label>
                <label>
                    {t!("Its value", "对应的值")} <input class="medium" name="meta_value" value=meta_value />
                </label>
            </div>
        </details>
    }
    .into_any()
}

/// Its children are the options. Choosing one sends the form.
#[component]
fn FilterSelect(label: &'static str, name: &'static str, children: Children) -> AnyView {
    view! {
        <label>
            {label} <select name=name data-autosubmit>
                <option value="">{t!("Any", "全部")}</option>
                {children()}
            </select>
        </label>
    }
    .into_any()
}

#[component]
fn KeyedSelect<T: Keyed>(label: &'static str, name: &'static str, chosen: Option<T>) -> AnyView {
    view! {
        <FilterSelect label name>
            <KeyedOptions chosen />
        </FilterSelect>
    }
    .into_any()
}

#[component]
fn FacetSelect<'a>(
    label: &'static str,
    name: &'static str,
    values: &'a [String],
    chosen: Option<String>,
) -> AnyView {
    // A value in the URL stays on offer even when nothing has it any more.
    let unlisted = chosen.iter().filter(|chosen| !values.contains(chosen));
    let choice = |value: &String| Choice { value: value.clone(), label: value.clone() };
    let choices = values.iter().chain(unlisted).map(choice).collect();
    view! {
        <FilterSelect label name>
            <Options choices chosen />
        </FilterSelect>
    }
    .into_any()
}

#[component]
fn DamageSelect(chosen: Option<bool>) -> AnyView {
    let choices = vec![
        Choice { value: false.to_string(), label: t!("Whole", "完整").to_owned() },
        Choice { value: true.to_string(), label: t!("Damaged", "受损").to_owned() },
    ];
    view! {
        <FilterSelect label=t!("Record", "记录") name="damaged">
            <Options choices chosen=chosen.map(|damaged| damaged.to_string()) />
        </FilterSelect>
    }
    .into_any()
}

#[component]
fn FlagSelect(chosen: Option<String>) -> AnyView {
    let built_in = stepmark_service::rules().iter();
    let mut choices: Vec<Choice> =
        built_in.map(|rule| Choice { value: rule.key.to_owned(), label: say(&rule.name) }).collect();
    if let Some(key) = &chosen
        && let Some(own_rule) = key.strip_prefix("own:")
    {
        choices.push(Choice { value: key.clone(), label: own_rule.to_owned() });
    }
    view! {
        <FilterSelect label=t!("Flag", "可疑标记") name="flag">
            <Options choices chosen />
        </FilterSelect>
    }
    .into_any()
}

#[component]
fn Bounds<T: ToString>(
    label: &'static str,
    name: &'static str,
    step: &'static str,
    min: Option<T>,
    max: Option<T>,
) -> AnyView {
    view! {
        <fieldset>
            <legend>{label}</legend>
            <Bound label hint=t!("from", "最小") name=format!("min_{name}") step value=min />
            " "
            <Bound label hint=t!("to", "最大") name=format!("max_{name}") step value=max />
        </fieldset>
    }
    .into_any()
}

#[component]
fn Bound<T: ToString>(
    label: &'static str,
    hint: &'static str,
    name: String,
    step: &'static str,
    value: Option<T>,
) -> AnyView {
    let value = value.map(|value| value.to_string());
    view! {
        <input
            class="short"
            type="number"
            min="0"
            step=step
            name=name
            value=value
            placeholder=hint
            aria-label=format!("{label}: {hint}")
        />
    }
    .into_any()
}
