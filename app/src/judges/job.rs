//! One model's job: how far it is, what it has cost, and steering it.

use axum::http::{HeaderValue, header};
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::judges::{JOB, JUDGE, LIST};
use stepmark_model::paths::runs::run_path;
use stepmark_model::{JudgingId, JudgingState, Keyed, Work};
use stepmark_service::{ListedJudging, Steering};

use super::fields::{ModelBadge, TokenCapField, WithheldNotice};
use super::job_results::JobResults;
use super::job_table::StateBadge;
use super::proposals::{CriterionForm, ProposalForm};
use crate::ui::figures::{Figure, Figures, ProgressBar};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::{count, percent};
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct JobQuery {
    group: Option<String>,
    page: Option<u32>,
}

pub async fn show(visit: Visit, Id(id): Id<JudgingId>, Params(query): Params<JobQuery>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let detail = service.job_detail(actor, id, query.group.as_deref(), query.page.unwrap_or(1)).await?;
    let (job, rubrics) = (&detail.listed, service.offered_rubrics(actor).await?);
    let newest = match job.judging.work {
        Work::Draft(judge) => service.judge_versions(actor, judge).await?.into_iter().next(),
        _ => None,
    };
    let mut page = visit.page(job.title(), || {
        let proposal = job
            .judging
            .proposal
            .as_ref()
            .map(|proposal| view! { <ProposalForm job=id proposal judge=newest.as_ref() /> });
        let criterion =
            matches!(job.judging.work, Work::Ask(_)).then(|| view! { <CriterionForm job=id rubrics /> });
        view! {
            <Heading job />
            <Standing job />
            <WithheldNotice withheld=detail.withheld />
            {proposal}
            {job.judging.proposal.is_none().then(|| view! { <JobResults detail=&detail /> })}
            {criterion}
        }
    });
    // Whoever has chosen a group is reading it.
    if job.state == JudgingState::Running && query.group.is_none() {
        page.headers_mut().insert(header::REFRESH, HeaderValue::from_static("2"));
    }
    Ok(page)
}

#[derive(Deserialize)]
pub struct SteeringFields {
    act: Steering,
    token_cap: Option<i64>,
}

pub async fn steer(visit: Visit, Id(id): Id<JudgingId>, Fields(form): Fields<SteeringFields>) -> Reply {
    visit.service.steer_judging(&visit.actor, id, form.act, form.token_cap).await?;
    redirect(&if form.act == Steering::Delete { LIST.to_owned() } else { JOB.with(id) })
}

#[component]
fn Heading<'a>(job: &'a ListedJudging) -> AnyView {
    let run = job.run.as_ref().map(|run| {
        view! {
            <a class="button" href=run_path(run)>
                {run.clone()}
            </a>
        }
    });
    let judge = job.judge.as_ref().map(|judge| {
        view! {
            <a class="button" href=JUDGE.with(judge.id)>
                {t!("Its check against people", "与人工的对比")}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h1 class="lines">{say(&job.title())} " " <ModelBadge /></h1>
            <div class="row">{run} {judge}</div>
        </div>
    }
    .into_any()
}

#[component]
fn Standing<'a>(job: &'a ListedJudging) -> AnyView {
    let ListedJudging { judging, counts, state, cost_usd, .. } = job;
    let reason = judging.reason.as_ref().filter(|_| *state != JudgingState::Done);
    let reason = reason.map(|reason| {
        view! {
            <p class="notice caution lines" role="status">
                {say(reason)}
            </p>
        }
    });
    let live = judging.live_share.map(|share| {
        tf!("It judges {share} of what arrives. ", "它评判新到轨迹的 {share}。", share = percent(share))
    });
    let unconfirmed = Some(judging.tokens.unconfirmed).filter(|tokens| *tokens > 0).map(|tokens| {
        tf!(
            "Of its tokens, {n} are the most that calls with no reported usage could have taken.",
            "其中 {n} 个 token 是未报告用量的调用可能用掉的最大值。",
            n = count(tokens)
        )
    });
    let cap =
        if judging.live_share.is_some() { t!("Cap for a day", "每日上限") } else { t!("Cap", "上限") };
    let counted = [
        (t!("Judged", "已评判"), counts.judged),
        (t!("Reused, at no cost", "复用（无费用）"), counts.reused),
        (t!("Failed", "失败"), counts.failed()),
    ];
    let counted = counted
        .into_iter()
        .filter(|(_, number)| *number > 0)
        .map(|(name, number)| view! { <Figure name value=count(number) /> });
    let figures = view! {
        {counted.collect_view()}
        <Figure name=t!("Tokens", "Token 数") value=count(judging.tokens.total()) />
        <Figure name=cap value=count(judging.token_cap) />
        {cost_usd
            .map(|cost| {
                view! {
                    <Figure
                        name=t!("Cost, by the price table", "费用（按价格表）")
                        value=format!("${cost:.4}")
                    />
                }
            })}
    };
    view! {
        <div class="row" id="standing">
            <StateBadge state=*state />
            <ProgressBar progress=counts.progress() />
            <span class="muted">{tf!("Model: {model}", "模型：{model}", model = &judging.model)}</span>
        </div>
        {reason}
        <Figures>{figures}</Figures>
        {(live.is_some() || unconfirmed.is_some()).then(|| view! { <p class="muted">{live} {unconfirmed}</p> })}
        <Controls job />
    }
    .into_any()
}

#[component]
fn Controls<'a>(job: &'a ListedJudging) -> AnyView {
    use JudgingState::{Cancelled, Capped, Done, Paused, Running, Tried, Watching};
    let (state, can_run) = (job.state, job.judging.endpoint.is_some());
    let offered = [
        (Steering::Resume, can_run && matches!(state, Paused | Capped | Tried | Cancelled)),
        (Steering::Retry, can_run && job.counts.failed() > 0 && !matches!(state, Running | Cancelled)),
        (Steering::Pause, matches!(state, Running | Watching)),
        (Steering::Cancel, !matches!(state, Done | Cancelled)),
        (Steering::Delete, matches!(state, Done | Cancelled)),
    ];
    let question = match job.judging.work {
        Work::Judge(_) => tf!(
            "Delete this job's record? The judge's answers stay.",
            "要删除此作业的记录吗？评判器的答案会保留。"
        ),
        _ => tf!(
            "Delete this job? Answers that go with it: {n}.",
            "要删除此作业吗？将一并删除 {n} 个答案。",
            n = job.counts.judged + job.counts.reused
        ),
    };
    let buttons = offered.iter().filter(|(_, is_offered)| *is_offered).map(|&(act, _)| {
        let question = (act == Steering::Delete).then(|| question.clone());
        view! {
            <button name="act" value=act.key() class:primary={act == Steering::Resume} data-confirm=question>
                {name_of(act)}
            </button>
        }
    });
    let cap = (offered[0].1 || offered[1].1).then(
        || view! { <TokenCapField label=t!("Cap, in tokens", "token 上限") cap=job.judging.token_cap /> },
    );
    view! {
        <form class="row end" method="post" action=JOB.with(job.judging.id) data-inline>
            {cap}
            {buttons.collect_view()}
        </form>
    }
    .into_any()
}
