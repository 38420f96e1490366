//! The form above the trajectory list.

use leptos::prelude::*;
use stepmark_model::{Filter, Keyed, MAX_SEARCH, paths};
use stepmark_service::Facets;

use crate::ui::widgets::{checkbox, keyed_options, options};

fn select(label: &'static str, name: &'static str, choices: AnyView) -> AnyView {
    view! { <label>{label}<select name=name data-autosubmit><option value="">{t!("Any", "全部")}</option>{choices}</select></label> }.into_any()
}

/// A value in the URL stays on offer even when nothing has it any more.
fn facet(values: &[String], chosen: &Option<String>) -> AnyView {
    let unlisted = chosen.iter().filter(|chosen| !values.contains(chosen));
    options(values.iter().chain(unlisted).map(|value| (value.clone(), value.clone())), chosen.as_deref())
}

fn bounds<T: ToString>(
    label: &'static str,
    name: &str,
    step: &'static str,
    min: Option<T>,
    max: Option<T>,
) -> AnyView {
    let input = |end: &str, word: &'static str, value: Option<T>| {
        let value = value.map(|value| value.to_string());
        view! { <input class="short" type="number" min="0" step=step name=format!("{end}_{name}") value=value placeholder=word aria-label=format!("{label}: {word}") /> }
    };
    view! { <fieldset><legend>{label}</legend>{input("min", t!("from", "最小"), min)} " " {input("max", t!("to", "最大"), max)}</fieldset> }.into_any()
}

pub fn form(filter: &Filter, facets: &Facets) -> AnyView {
    let everything = Filter { sort: filter.sort, desc: filter.desc, page: filter.page, ..Filter::default() };
    let Filter { q, run, task, outcome, review, tag, model, worklist, import, slice, .. } = filter.clone();
    let uses_more = *filter
        != Filter {
            q,
            run,
            task,
            outcome,
            review,
            tag,
            model,
            worklist,
            import,
            slice,
            ..everything.clone()
        };
    let own_rule =
        filter.flag.iter().filter_map(|key| Some((key.clone(), key.strip_prefix("own:")?.to_owned())));
    let flags = stepmark_service::rules()
        .iter()
        .map(|rule| (rule.key.to_owned(), crate::ui::language::say(&rule.name)))
        .chain(own_rule);
    let wholeness = [("false", t!("Whole", "完整")), ("true", t!("Damaged", "受损"))]
        .map(|(value, name)| (value.to_owned(), name.to_owned()));
    view! {
        <form class="filters" action=paths::trajectories::LIST role="search" aria-label=t!("Filter", "筛选")>
            {filter.sort.map(|sort| view! { <input type="hidden" name="sort" value=sort.key() /> })}
            {filter.desc.then(|| view! { <input type="hidden" name="desc" value="true" /> })}
            {filter.worklist.map(|id| view! { <p>{checkbox("worklist", id, true, t!("Only those in the queue or round", "仅限该队列或轮次中的轨迹"))}</p> })}
            {filter.import.map(|id| view! { <p>{checkbox("import", id, true, t!("Only those that the import read", "仅限该次导入读取的轨迹"))}</p> })}
            {filter.slice.as_ref().map(|slice| view! { <p>{checkbox("slice", slice, true, t!("Only those behind the figure that you followed", "仅限你所点数字背后的轨迹"))}</p> })}
            <div class="row end">
                <label class="grow search">
                    {t!("Search", "搜索")}
                    <input type="search" name="q" value=filter.q.clone() maxlength=MAX_SEARCH placeholder=t!("Words, or a \"phrase\"", "关键词，或“短语”") />
                </label>
                {select(t!("Run", "运行"), "run", facet(&facets.runs, &filter.run))}
                <label>{t!("Task id", "任务 ID")}<input class="medium" name="task" value=filter.task.clone() /></label>
                {select(t!("Outcome", "结果"), "outcome", keyed_options(filter.outcome))}
                {select(t!("Review", "评审"), "review", keyed_options(filter.review))}
                {select(t!("Tag", "标签"), "tag", facet(&facets.tags, &filter.tag))}
                {select(t!("Model", "模型"), "model", facet(&facets.models, &filter.model))}
                <button>{t!("Apply", "应用")}</button>
                {(*filter != everything).then(|| view! { <a class="button quiet" href=paths::trajectories::LIST>{t!("Clear", "清除")}</a> })}
            </div>
            <details open=uses_more>
                <summary>{t!("More filters", "更多筛选")}</summary>
                <div class="row end">
                    <label>{t!("Trial", "试次")}<input class="short" type="number" name="trial" value=filter.trial /></label>
                    {bounds(t!("Steps", "步数"), "steps", "1", filter.min_steps, filter.max_steps)}
                    {bounds(t!("Errors", "错误"), "errors", "1", filter.min_errors, filter.max_errors)}
                    {bounds(t!("Tokens", "Token 数"), "tokens", "1", filter.min_tokens, filter.max_tokens)}
                    {bounds(t!("Seconds", "秒数"), "seconds", "any", filter.min_seconds, filter.max_seconds)}
                    {select(t!("Record", "记录"), "damaged", options(wholeness, filter.damaged.map(|damaged| damaged.to_string()).as_deref()))}
                    {select(t!("Flag", "可疑标记"), "flag", options(flags, filter.flag.as_deref()))}
                    <label>{t!("Least suspicion", "最低可疑度")}<input class="short" type="number" min="0" max="1" step="any" name="min_suspicion" value=filter.min_suspicion /></label>
                    {select(t!("Problem", "问题"), "problem", keyed_options(filter.problem))}
                    <label>{t!("Conversation id", "会话 ID")}<input class="medium" name="conversation" value=filter.conversation.clone() /></label>
                    <label>{t!("Metadata key", "元数据键")}<input class="medium" name="meta_key" value=filter.meta_key.clone() placeholder="info.source" /></label>
                    <label>{t!("Its value", "对应的值")}<input class="medium" name="meta_value" value=filter.meta_value.clone() /></label>
                </div>
            </details>
        </form>
    }
    .into_any()
}
