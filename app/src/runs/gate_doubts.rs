//! What keeps the gate from deciding, each with a way out.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{Doubt, WayOut};
use stepmark_http::{Reply, Visit, parse_fields, redirect};
use stepmark_model::{Keyed, paths};
use stepmark_service::GateQuestion;

use super::{rewards, wholeness};
use crate::ui::language::say;
use crate::ui::widgets::hidden_field;

pub fn view(visit: &Visit, question: &GateQuestion, doubts: &[Doubt]) -> Option<AnyView> {
    doubts.first()?;
    let card = |doubt: &Doubt| {
        let cause = (doubt.way_out != WayOut::SetMinPassRate)
            .then(|| view! { " " <a href=doubt.link.clone()>{t!("See the cause", "查看原因")}</a> });
        view! {
            <section class="notice stack" class:caution=doubt.accepted.is_none() data-doubt=doubt.rule.key()>
                <p>{say(&doubt.describe())} {cause}</p>
                {way_out(visit, question, doubt)}
            </section>
        }
    };
    let cards = doubts.iter().map(card).collect_view();
    Some(view! { <h2>{t!("Doubts", "疑问")}</h2> {cards} <h2>{t!("Checks", "检查项")}</h2> }.into_any())
}

fn question_fields(GateQuestion { run, base, min_pass_rate }: &GateQuestion) -> AnyView {
    view! {
        {hidden_field("run", run)}
        {base.as_ref().map(|base| hidden_field("base", base))}
        {min_pass_rate.map(|least| hidden_field("min_pass_rate", least))}
    }
    .into_any()
}

fn way_out(visit: &Visit, question: &GateQuestion, doubt: &Doubt) -> AnyView {
    if doubt.accepted.is_some() {
        return view! {
            <form class="controls" method="post" action=paths::runs::WITHDRAW_ACCEPTANCE data-inline>
                {question_fields(question)}
                <button name="topic" value=doubt.topic.clone()>{t!("Withdraw the acceptance", "撤回接受")}</button>
            </form>
        }
        .into_any();
    }
    match &doubt.way_out {
        WayOut::Accept => view! {
            <form class="row end controls" method="post" action=paths::runs::ACCEPT_DOUBT data-inline>
                {question_fields(question)}
                {hidden_field("doubt", doubt.fingerprint())}
                <label class="grow">{t!("Why it need not hold up the ruling, for the audit log", "无需因此暂缓判定的理由（记入审计日志）")}<input name="reason" required /></label>
                <button>{t!("Decide on what is known", "按已知情况判定")}</button>
            </form>
        }
        .into_any(),
        WayOut::DismissFile(file) => wholeness::dismissal(visit, &doubt.run, file),
        // Rewards are in doubt only while the run has no least reward.
WayOut::SetPassAt(least) => rewards::form(visit, &doubt.run, *least, None),
        WayOut::SetMinPassRate => {
            view! { <div class="controls"><a class="button" href="#policy">{t!("Set a least pass rate", "设置最低通过率")}</a></div> }.into_any()
        }
        WayOut::MendTheCause => ().into_any(),
    }
}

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
