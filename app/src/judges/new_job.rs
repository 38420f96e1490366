//! Choosing what a model is to do with a filter's trajectories, and what that would send and cost.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::judges::{JOB, JOBS, NEW_JOB};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::with_query;
use stepmark_model::{Endpoint, EndpointId, Error, Filter, GraderId, Judge, Lang, Role, TRIAL_SIZE, phrase};
use stepmark_service::{Estimate, JobRequest, NewJudging, Plan};

use super::answers::LeftOutNote;
use super::fields::{EndpointSelect, NoModelNotice, TokenCapField};
use crate::ui::fields::{CarriedFields, HiddenField};
use crate::ui::figures::{Figure, Figures};
use crate::ui::names::trajectory_name;
use crate::ui::numbers::count;
use crate::ui::selects::{Choice, Options, RunSelect};
use crate::ui::shell::Render;

/// Beside a filter's fields.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobChoice {
    judge: Option<GraderId>,
    endpoint: Option<EndpointId>,
    question: Option<String>,
    count_themes: Option<bool>,
}

impl JobChoice {
    fn job_on(&self, filter: &Filter, lang: Lang) -> Option<NewJudging> {
        let request = match self.clone() {
            JobChoice { judge: Some(judge), .. } => JobRequest::Judge(judge),
            JobChoice { endpoint: Some(endpoint), question: Some(question), .. } => {
                JobRequest::Ask { endpoint, question }
            }
            JobChoice { endpoint: Some(endpoint), count_themes: Some(true), .. } => {
                JobRequest::CountThemes { endpoint }
            }
            _ => return None,
        };
        Some(NewJudging { request, filter: filter.conditions(), limit: None, lang })
    }
}

#[derive(Deserialize)]
struct Start {
    token_cap: Option<i64>,
    #[serde(default)]
    try_first: bool,
}

pub async fn start(visit: Visit, body: Bytes) -> Reply {
    let Visit { service, actor, lang, .. } = &visit;
    actor.require(Role::Lead)?;
    let Start { token_cap, try_first } = parse_fields(&body)?;
    let new = parse_fields::<JobChoice>(&body)?
        .job_on(&parse_fields(&body)?, *lang)
        .ok_or_else(Error::not_found)?;
    let job = match try_first {
        true => service.try_judging(actor, &new, token_cap).await?,
        false => service.start_judging(actor, &new, token_cap).await?,
    };
    redirect(&JOB.with(job))
}

pub async fn show(visit: Visit, Params(filter): Params<Filter>, Params(choice): Params<JobChoice>) -> Reply {
    let Visit { service, actor, lang, .. } = &visit;
    let (endpoints, mut judges) = (service.endpoints(actor).await?, service.judges(actor).await?);
    let (filter, runs) = (filter.conditions(), service.facets(actor).await?.runs);
    let query = with_query(&with_query("", &filter), &choice);
    let body: Box<dyn FnOnce() -> AnyView + Send> = match choice.job_on(&filter, *lang) {
        Some(new) => {
            let plan = service.plan_judging(actor, &new).await?;
            let judge = judges.iter().find(|judge| Some(judge.id) == choice.judge).map(Judge::title);
            let (subject, filter, query) = (judge.or(choice.question), filter.clone(), query.clone());
            Box::new(move || view! { <PlanView plan subject filter query /> }.into_any())
        }
        None => {
            judges.retain(|judge| !judge.is_archived && judge.setup.endpoint.is_some());
            let (has_themes, query) =
                (!service.label_choices(actor, &filter).await?.themes.is_empty(), query.clone());
            Box::new(move || view! { <Choices endpoints judges has_themes query /> }.into_any())
        }
    };
    Ok(visit.page(phrase!("Ask a model", "询问模型"), || {
        view! {
            <div class="heading">
                <h1>{t!("Ask a model", "询问模型")}</h1>
                <form action=NEW_JOB>
                    <CarriedFields query except=&["run"] />
                    <RunSelect
                        label=t!("Run", "运行")
                        name="run"
                        runs
                        chosen=filter.run
                        none=Some(t!("All runs", "全部运行"))
                        submits=true
                    />
                </form>
            </div>
            {body()}
        }
    }))
}

#[component]
fn Choices(endpoints: Vec<Endpoint>, judges: Vec<Judge>, has_themes: bool, query: String) -> AnyView {
    if endpoints.is_empty() {
        return view! { <NoModelNotice /> }.into_any();
    }
    let form = |title: &'static str, fields: AnyView| {
        view! {
            <form class="card stack" action=NEW_JOB aria-label=title>
                <h2>{title}</h2>
                <CarriedFields query=query.clone() except=&["judge", "endpoint", "question", "count_themes"] />
                <div class="row end">{fields} <button>{t!("Preview", "预览")}</button></div>
            </form>
        }
    };
    let hint =
        t!("Did the agent state a rule that the policy does not have?", "智能体是否说出了政策中没有的规则？");
    let question = view! {
        <label class="grow">
            {t!("A question with a yes or no", "可用“是／否”回答的问题")}
            <input name="question" required maxlength="1000" placeholder=hint />
        </label>
        <EndpointSelect endpoints=&endpoints />
    };
    let by_judge = (!judges.is_empty()).then(|| {
        let choices =
            judges.iter().map(|judge| Choice { value: judge.id.to_string(), label: judge.title() }).collect();
        let select = view! {
            <label>
                {t!("Judge", "评判器")} <select name="judge">
                    <Options choices />
                </select>
            </label>
        };
        form(t!("Have a judge grade them", "让评判器评分"), select.into_any())
    });
    let themes = has_themes.then(|| {
        let fields = view! {
            <HiddenField name="count_themes" value="true" />
            <EndpointSelect endpoints=&endpoints />
        };
        form(t!("Count the themes in them", "统计其中的失败模式"), fields.into_any())
    });
    view! {
        <p class="lede">
            {t!(
                "Nothing is sent until you have seen the prompt and what it would cost.", "在你看过提示词和预计费用之前，不会发送任何内容。"
            )}
        </p>
        {form(t!("Ask in plain words", "用日常语言提问"), question.into_any())}
        {by_judge}
        {themes}
    }
    .into_any()
}

fn range(least: String, most: String) -> String {
    if least == most { most } else { format!("{least} – {most}") }
}

#[component]
fn PlanFigures<'a>(plan: &'a Plan, filter: &'a Filter) -> AnyView {
    let Plan { least, most, .. } = plan;
    let both = |show: fn(&Estimate) -> String| range(show(least), show(most));
    let cost = match most.cost_usd {
        Some(_) => both(|each| format!("${:.2}", each.cost_usd.unwrap_or_default())),
        None => t!("Unknown: no price", "未知：没有价格").to_owned(),
    };
    let figures = view! {
        <Figure name=t!("Trajectories", "轨迹") value=count(plan.trajectories) link=list_path(filter) />
        <Figure name=t!("Calls, about", "预计调用次数") value=both(|each| count(each.calls)) />
        <Figure name=t!("Tokens, about", "预计 token 数") value=both(|each| count(each.tokens.total())) />
        <Figure name=t!("Cost, about", "预计费用") value=cost />
    };
    view! { <Figures>{figures}</Figures> }.into_any()
}

#[component]
fn PlanView(plan: Plan, subject: Option<String>, filter: Filter, query: String) -> AnyView {
    let Plan { trajectories, judged_before, arriving, suggested_cap, .. } = plan;
    let (name, subject) =
        (&plan.endpoint.settings.name, subject.unwrap_or_else(|| tf!("Counting themes", "统计失败模式")));
    let mut notes = vec![match plan.endpoint.settings.is_own {
        true => tf!("The text goes to {name} unredacted. ", "文本将不经脱敏发送给 {name}。"),
        false => tf!("The text is redacted, and goes to {name}. ", "文本脱敏后发送给 {name}。"),
    }];
    notes.extend((judged_before > 0).then(|| {
        tf!(
            "Judged before, and not paid for again: {judged_before}. ",
            "其中 {judged_before} 条已评判过，不会重复付费。"
        )
    }));
    notes.extend((arriving > 0).then(|| {
        tf!("Still arriving, and left out: {arriving}. ", "另有 {arriving} 条仍在接收中，不在其列。")
    }));
    notes.push(tf!("A model that thinks takes more tokens than this.", "会思考的模型实际用量更多。"));
    let try_first = (trajectories > TRIAL_SIZE).then(|| {
        view! {
            <button class="primary" name="try_first" value="true">
                {t!("Try ten first", "先试十条")}
            </button>
        }
    });
    let start = (trajectories > 0).then(|| {
        view! {
            <form class="row end" method="post" action=JOBS data-inline>
                <CarriedFields query except=&[] />
                <TokenCapField label=t!("Stop at this many tokens", "token 上限") cap=suggested_cap />
                {try_first}
                <button>{tf!("Start on all {n}", "全部开始（{n} 条）", n = count(trajectories))}</button>
            </form>
        }
    });
    view! {
        <p class="key-sentence lines">{subject}</p>
        <PlanFigures plan=&plan filter=&filter />
        <p class="muted">{notes.concat()}</p>
        {start}
        <ExamplePrompt plan=&plan />
    }
    .into_any()
}

#[component]
fn ExamplePrompt<'a>(plan: &'a Plan) -> AnyView {
    let Some((row, prompt, left_out)) = &plan.example else { return ().into_any() };
    view! {
        <h2>
            {t!("The exact prompt for ", "实际提示词：")} <a href=step_path(row.id, "")>{trajectory_name(row)}</a>
        </h2>
        <LeftOutNote left_out=*left_out />
        <pre class="prompt" tabindex="0">
            {prompt.system.clone()}
        </pre>
        <pre class="prompt" tabindex="0">
            {prompt.user_text()}
        </pre>
    }
    .into_any()
}
