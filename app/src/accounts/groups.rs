//! Groups, and who is in each.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Grant, Group, GroupId, Role, SsoRule, User, UserId, paths, phrase};
use stepmark_service::{GroupSettings, RestrictedRun};

use crate::ui::fields::{Checkbox, SeenField};
use crate::ui::language::name_of;
use crate::ui::notices::EmptyState;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

pub async fn show(visit: Visit) -> Reply {
    let Visit { service, actor, .. } = &visit;
    actor.require(Role::Admin)?;
    let rules = service.sso_rules(actor).await?;
    let (groups, users, runs) =
        (service.groups(actor).await?, service.users(actor).await?, service.restricted_runs(actor).await?);
    Ok(visit.page(phrase!("Groups", "群组"), || view! { <GroupsPage groups users runs rules /> }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupFields {
    name: String,
    member: Vec<UserId>,
}

pub async fn create(visit: Visit, Fields(form): Fields<GroupFields>) -> Reply {
    visit.service.create_group(&visit.actor, &form.name).await?;
    redirect(paths::accounts::GROUPS)
}

pub async fn change(visit: Visit, Id(id): Id<GroupId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Admin)?;
    let GroupFields { name, member } = parse_fields(&body)?;
    let wanted = GroupSettings { name, members: member.into_iter().collect() };
    visit.service.change_group(&visit.actor, id, parse_edit(&body, wanted)?).await?;
    redirect(paths::accounts::GROUPS)
}

pub async fn delete(visit: Visit, Id(id): Id<GroupId>) -> Reply {
    visit.service.delete_group(&visit.actor, id).await?;
    redirect(paths::accounts::GROUPS)
}

#[component]
fn GroupsPage(
    groups: Vec<Group>,
    users: Vec<User>,
    runs: Vec<RestrictedRun>,
    rules: Vec<SsoRule>,
) -> AnyView {
    let explanation = t!(
        "A run that is restricted to groups is open only to their members, and to admins.",
        "限制给群组的运行只对其成员和管理员开放。"
    );
    let introduction = match groups.is_empty() {
        true => view! {
            <EmptyState title=t!("No groups yet", "还没有群组")>
                <p>{explanation}</p>
            </EmptyState>
        }
        .into_any(),
        false => view! { <p class="muted">{explanation}</p> }.into_any(),
    };
    let cards = groups
        .into_iter()
        .map(|group| view! { <GroupCard group users=&users runs=&runs rules=&rules /> })
        .collect_view();
    view! {
        <div class="heading">
            <h1>{t!("Groups", "群组")}</h1>
            <form class="row" method="post" action=paths::accounts::GROUPS data-inline>
                <input
                    name="name"
                    required
                    maxlength="200"
                    aria-label=t!("Name of a new group", "新群组的名称")
                    placeholder=t!("Name", "名称")
                />
                <button class="primary">{t!("Create group", "创建群组")}</button>
            </form>
        </div>
        {introduction}
        {cards}
    }
    .into_any()
}

#[component]
fn GroupCard<'a>(
    group: Group,
    users: &'a [User],
    runs: &'a [RestrictedRun],
    rules: &'a [SsoRule],
) -> AnyView {
    let own = Vec::from_iter(runs.iter().filter(|run| run.groups.contains(&group.id)));
    let (name, people, restricted) = (&group.name, count(group.members.len()), count(own.len()));
    let gist = tf!("People: {people} · Runs: {restricted}", "成员：{people} · 运行：{restricted}");
    let own_rules = rules.iter().filter(|rule| rule.grant == Grant::Group(group.id)).count();
    let mut question = tf!(
        "Delete “{name}”? Its people ({people}) lose the runs that it gives them ({restricted}). No run opens: {alone} will be for admins only.",
        "要删除“{name}”吗？其 {people} 位成员将失去经由它获得的 {restricted} 个运行。不会有运行因此开放：其中 {alone} 个将仅限管理员。",
        alone = count(own.iter().filter(|run| run.groups.len() == 1).count())
    );
    if own_rules > 0 {
        question += &tf!(
            " The rules of single sign-on that give it ({own_rules}) are deleted too.",
            "授予此群组的 {own_rules} 条单点登录规则也会一并删除。"
        );
    }
    // Someone who is deactivated stays in it, and is in it again once restored.
    let offered = users.iter().filter(|user| user.active || group.members.contains(&user.id)).cloned();
    let choices = offered.map(|User { id, name, role, active, .. }| {
        let state = if active { name_of(role) } else { t!("Deactivated", "已停用") };
        view! {
            <Checkbox name="member" value=id.to_string() checked=group.members.contains(&id)>
                {name}
                " "
                <span class="muted">{state}</span>
            </Checkbox>
        }
    });
    let choices = choices.collect_view();
    let by_rules = (own_rules > 0).then(|| {
        let text = t!(
            "Rules of single sign-on also add and remove people here, each time that they sign in.",
            "单点登录的规则也会在每次登录时向此群组添加或移除成员。"
        );
        view! {
            <a class="muted" href=paths::accounts::SSO>
                {text}
            </a>
        }
    });
    view! {
        <section class="card stack" id=format!("group-{}", group.id) aria-label=name.clone()>
            <div class="heading">
                <h2>
                    {name.clone()} " " <a class="muted" href=paths::restrictions::LIST>
                        {gist}
                    </a>
                </h2>
                <form
                    method="post"
                    action=paths::accounts::DELETE_GROUP.with(group.id)
                    data-inline
                    data-confirm=question
                >
                    <button>{t!("Delete", "删除")}</button>
                </form>
            </div>
            <form class="stack" method="post" action=paths::accounts::GROUP.with(group.id) data-inline>
                <SeenField shown=GroupSettings::from(&group) />
                <fieldset>
                    <legend>{t!("People", "成员")}</legend>
                    <div class="row">{choices}</div>
                </fieldset>
                {by_rules}
                <div class="row end">
                    <label>
                        {t!("Name", "名称")} <input name="name" value=name.clone() required maxlength="200" />
                    </label>
                    <button class="primary">{t!("Save", "保存")}</button>
                </div>
            </form>
        </section>
    }
    .into_any()
}
