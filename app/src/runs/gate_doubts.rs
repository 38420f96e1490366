//! What keeps the gate from deciding, each with a way out.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{Doubt, WayOut};
use stepmark_http::{Reply, Visit, parse_fields, redirect};
use stepmark_model::{Keyed, paths};
use stepmark_service::GateQuestion;

use super::rewards::PassAtForm;
use super::wholeness::DismissFileButton;
use crate::ui::fields::HiddenField;
use crate::ui::language::say;

#[derive(Deserialize)]
struct Accepting {
    doubt: String,
    #[serde(default)]
    reason: String,
}

pub async fn accept(visit: Visit, body: Bytes) -> Reply {
    let (question, form): (GateQuestion, Accepting) = (parse_fields(&body)?, parse_fields(&body)?);
    visit.service.accept_doubt(&visit.actor, &question, &form.doubt, &form.reason).await?;
    redirect(&question.path())
}

#[derive(Deserialize)]
struct Withdrawing {
    topic: String,
}

pub async fn withdraw(visit: Visit, body: Bytes) -> Reply {
    let (question, form): (GateQuestion, Withdrawing) = (parse_fields(&body)?, parse_fields(&body)?);
    visit.service.withdraw_acceptance(&visit.actor, &question.run, &form.topic).await?;
    redirect(&question.path())
}

/// It ends with the heading of the checks, which need none if there are no doubts.
#[component]
pub fn GateDoubts<'a>(question: &'a GateQuestion, doubts: &'a [Doubt]) -> AnyView {
    if doubts.is_empty() {
        return ().into_any();
    }
    view! {
        <h2>{t!("Doubts", "疑问")}</h2>
        {doubts.iter().map(|doubt| view! { <DoubtCard question doubt /> }).collect_view()}
        <h2>{t!("Checks", "检查项")}</h2>
    }
    .into_any()
}

#[component]
fn DoubtCard<'a>(question: &'a GateQuestion, doubt: &'a Doubt) -> AnyView {
    let cause = (doubt.way_out != WayOut::SetMinPassRate).then(|| {
        view! {
            " "
            <a href=doubt.link.clone()>{t!("See the cause", "查看原因")}</a>
        }
    });
    view! {
        <section class="notice stack" class:caution=doubt.accepted.is_none() data-doubt=doubt.rule.key()>
            <p>{say(&doubt.describe())} {cause}</p>
            <DoubtAction question doubt />
        </section>
    }
    .into_any()
}

#[component]
fn DoubtAction<'a>(question: &'a GateQuestion, doubt: &'a Doubt) -> AnyView {
    if doubt.accepted.is_some() {
        return view! { <WithdrawButton question doubt /> }.into_any();
    }
    let run = &doubt.run;
    match &doubt.way_out {
        WayOut::Accept => view! { <AcceptForm question doubt /> }.into_any(),
        WayOut::DismissFile(file) => view! { <DismissFileButton run file /> }.into_any(),
        // Rewards are in doubt only while the run has no least reward.
        WayOut::SetPassAt(least) => view! { <PassAtForm run least=*least stored=None /> }.into_any(),
        WayOut::SetMinPassRate => view! {
            <div class="controls">
                <a class="button" href="#policy">
                    {t!("Set a least pass rate", "设置最低通过率")}
                </a>
            </div>
        }
        .into_any(),
        WayOut::MendTheCause => ().into_any(),
    }
}

#[component]
fn AcceptForm<'a>(question: &'a GateQuestion, doubt: &'a Doubt) -> AnyView {
    view! {
        <form class="row end controls" method="post" action=paths::runs::ACCEPT_DOUBT data-inline>
            <QuestionFields question />
            <HiddenField name="doubt" value=doubt.fingerprint() />
            <label class="grow">
                {t!(
                    "Why it need not hold up the ruling, for the audit log", "无需因此暂缓判定的理由（记入审计日志）"
                )} <input name="reason" required />
            </label>
            <button>{t!("Decide on what is known", "按已知情况判定")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn WithdrawButton<'a>(question: &'a GateQuestion, doubt: &'a Doubt) -> AnyView {
    view! {
        <form class="controls" method="post" action=paths::runs::WITHDRAW_ACCEPTANCE data-inline>
            <QuestionFields question />
            <button name="topic" value=doubt.topic.clone()>
                {t!("Withdraw the acceptance", "撤回接受")}
            </button>
        </form>
    }
    .into_any()
}

#[component]
fn QuestionFields<'a>(question: &'a GateQuestion) -> AnyView {
    let GateQuestion { run, base, min_pass_rate } = question;
    view! {
        <HiddenField name="run" value=run />
        {base.as_ref().map(|value| view! { <HiddenField name="base" value /> })}
        {min_pass_rate.map(|least| view! { <HiddenField name="min_pass_rate" value=least.to_string() /> })}
    }
    .into_any()
}
