//! Who may open one run.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Group, GroupId, Restriction, Result, Role, paths, run_path};

use crate::ui::fields::{GroupChoices, HiddenField, SeenField};
use crate::ui::names::readers_named;

#[derive(Default, Deserialize)]
#[serde(default)]
struct RestrictionFields {
    run: String,
    is_open: bool,
    group: Vec<GroupId>,
}

pub async fn restrict(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let RestrictionFields { run, is_open, group } = parse_fields(&body)?;
    let wanted: Restriction = (!is_open).then(|| group.into_iter().collect());
    visit.service.restrict_run(&visit.actor, &run, parse_edit(&body, wanted)?).await?;
    redirect(&run_path(&run))
}

pub struct WhoOpens {
    run: String,
    restriction: Restriction,
    groups: Vec<Group>,
}

impl WhoOpens {
    pub async fn load(visit: &Visit, run: &str) -> Result<WhoOpens> {
        let Visit { service, actor, .. } = visit;
        Ok(WhoOpens {
            run: run.to_owned(),
            restriction: service.restriction(actor, run).await?,
            groups: service.groups(actor).await?,
        })
    }
}

/// Nothing for a run that is open.
#[component]
pub fn RestrictedBadge(groups: Option<Vec<String>>) -> AnyView {
    let Some(groups) = groups else { return ().into_any() };
    let text = tf!("Restricted: {readers}", "受限：{readers}", readers = readers_named(&groups));
    view! { <span class="badge controls">{text}</span> }.into_any()
}

#[component]
pub fn RestrictionSection(who: WhoOpens) -> AnyView {
    let title = t!("Who can open it", "谁可以打开");
    let state = match who.restriction {
        None => t!(
            "It is open to all members. Once restricted, it and all that comes from it are not there for anyone outside its groups, and they give back its trajectories in queues. Admins open every run.",
            "它对所有成员开放。限制之后，群组之外的人将看不到它及其衍生的一切，并交回在队列中领取的相关轨迹。管理员可以打开所有运行。"
        ),
        Some(_) => t!(
            "It is restricted. Only admins and the people in these groups can open it, or anything that comes from it.",
            "它是受限运行。只有管理员和这些群组的成员可以打开它及其衍生的内容。"
        ),
    };
    let no_groups = who.groups.is_empty().then(|| {
        view! {
            <p class="muted">
                {t!(
                    "There are no groups yet. An admin makes them under People › Groups.", "还没有群组。管理员可在“成员 › 群组”中创建。"
                )}
            </p>
        }
    });
    let may_restrict = !who.groups.is_empty() || expect_context::<Visit>().actor.has(Role::Admin);
    view! {
        <section class="card stack" id="restriction" aria-label=title>
            <h2>{title}</h2>
            <p class="muted">{state}</p>
            {no_groups}
            {may_restrict.then(|| view! { <RestrictForm who=&who /> })}
            {who.restriction.is_some().then(|| view! { <OpenForm who=&who /> })}
        </section>
    }
    .into_any()
}

#[component]
fn RestrictForm<'a>(who: &'a WhoOpens) -> AnyView {
    let WhoOpens { run, restriction, groups } = who;
    let label = match restriction {
        _ if groups.is_empty() => t!("Restrict to admins", "限制为仅管理员"),
        None => t!("Restrict", "限制"),
        Some(_) => t!("Change its groups", "更改群组"),
    };
    let choices = (!groups.is_empty()).then(|| {
        view! {
            <GroupChoices
                legend=t!("Groups", "群组")
                groups=groups.clone()
                chosen=restriction.clone().unwrap_or_default()
            />
        }
    });
    view! {
        <form class="stack" method="post" action=paths::restrictions::OF_RUN data-inline>
            <SeenField shown=restriction />
            <HiddenField name="run" value=run />
            {choices}
            <div>
                <button>{label}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn OpenForm<'a>(who: &'a WhoOpens) -> AnyView {
    let run = &who.run;
    let question = tf!("Open “{run}” to every member?", "要向所有成员开放“{run}”吗？");
    view! {
        <form method="post" action=paths::restrictions::OF_RUN data-inline data-confirm=question>
            <SeenField shown=&who.restriction />
            <HiddenField name="run" value=run />
            <button name="is_open" value="true">
                {t!("Open it to all members", "向所有成员开放")}
            </button>
        </form>
    }
    .into_any()
}
