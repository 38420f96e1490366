//! Offering an act on a thing: what it would cost, its button, and doing it.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Act, Keyed, Losses, Role, Stake, Thing, Verb};
use stepmark_service::Outlook;

use crate::ui::fields::{HiddenField, SeenField};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;

#[derive(Deserialize)]
struct ActFields {
    act: Verb,
    #[serde(default)]
    name: String,
}

pub async fn act(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let thing: Thing = parse_fields(&body)?;
    let ActFields { act: verb, name } = parse_fields(&body)?;
    let act = Act { verb, name, seen: Some(parse_seen(&body)?) };
    let thing = visit.service.manage(&visit.actor, &thing, act).await?;
    match verb {
        Verb::Delete => redirect(thing.kind.path()),
        _ => redirect(&thing.path()),
    }
}

/// Its children are further fields.
#[component]
pub fn ActForm<'a>(
    thing: &'a Thing,
    verb: Verb,
    /// As in [`Act`].
    #[prop(optional)]
    seen: String,
    /// Asked before the form is sent.
    #[prop(optional_no_strip)]
    question: Option<String>,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    view! {
        <form class="row end" method="post" action=paths::archive::MANAGE data-inline data-confirm=question>
            <HiddenField name="kind" value=thing.kind.key() />
            <HiddenField name="id" value=&thing.id />
            <HiddenField name="act" value=verb.key() />
            <SeenField shown=seen />
            {children.map(|fields| fields())}
            <button class:danger={verb == Verb::Delete}>{name_of(verb)}</button>
        </form>
    }
    .into_any()
}

/// What an act would do and its button, which asks first if anything is lost or at stake.
#[component]
pub fn Offer<'a>(thing: &'a Thing, verb: Verb, outlook: &'a Outlook) -> AnyView {
    if let Some(why) = &outlook.refusal {
        return view! { <p class="notice">{say(why)}</p> }.into_any();
    }
    view! {
        <LossList losses=&outlook.losses />
        <CopiesStay joined_run=outlook.joined_run.clone() />
        <Stakes stakes=&outlook.stakes />
        <ActForm thing verb seen=outlook.fingerprint.clone() question=question(verb, outlook) />
    }
    .into_any()
}

fn question(verb: Verb, outlook: &Outlook) -> Option<String> {
    let mut warnings = Vec::new();
    if verb == Verb::Delete {
        warnings.push(t!("Delete it? This cannot be undone.", "确定删除？此操作无法撤销。").to_owned());
        warnings.push(say(&outlook.losses.describe()));
    }
    if !outlook.stakes.is_empty() {
        warnings.push(stakes_warning().to_owned());
        warnings.extend(outlook.stakes.iter().map(|stake| run_name(stake).to_owned()));
    }
    if warnings.is_empty() { None } else { Some(warnings.join("\n")) }
}

#[component]
pub fn LossList<'a>(losses: &'a Losses) -> AnyView {
    if losses.0.is_empty() {
        return ().into_any();
    }
    let items = losses.0.iter().map(|(&loss, &number)| {
        view! { <li>{tf!("{what}: {n}", "{what}：{n}", what = name_of(loss), n = count(number))}</li> }
    });
    view! { <ul class="losses">{items.collect_view()}</ul> }.into_any()
}

#[component]
fn Stakes<'a>(stakes: &'a [Stake]) -> AnyView {
    if stakes.is_empty() {
        return ().into_any();
    }
    let items = stakes.iter().map(|stake| {
        let gate = (!stake.run.is_empty()).then(|| with_query(paths::runs::GATE, &[("run", &stake.run)]));
        view! {
            <li>
                <a href=gate>{run_name(stake).to_owned()}</a>
                {tf!(", trajectories: {n}", "：{n} 条轨迹", n = count(stake.trajectories))}
            </li>
        }
    });
    view! {
        <div class="notice caution">
            <p>{stakes_warning()}</p>
            <ul>{items.collect_view()}</ul>
        </div>
    }
    .into_any()
}

fn stakes_warning() -> &'static str {
    t!(
        "This takes reviews or checks away from these runs, so their release gate may rule otherwise. The gate will say so.",
        "此操作会使以下运行少掉一些评审或检查，发布门禁的判定可能因此改变。门禁页面会注明此事。"
    )
}

fn run_name(stake: &Stake) -> &str {
    if stake.run.is_empty() { t!("A hidden run", "已隐藏的运行") } else { &stake.run }
}

#[component]
pub fn CopiesStay(joined_run: Option<String>) -> AnyView {
    let notice = joined_run.map(|run| {
        let text = tf!(
            "Its joined conversations hold the same text, and stay in the run “{run}” until that is deleted too.",
            "其已合并的会话包含相同内容，仍保留在运行“{run}”中，须另行删除。"
        );
        view! { <p class="notice caution">{text}</p> }
    });
    notice.into_any()
}
