//! What one person can reach, and why.

use axum::http::HeaderMap;
use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::{Role, SsoSettings, UserId, WayIn, Worklist, paths, phrase, run_path};
use stepmark_service::{Because, PersonsReach, Standing};

use super::sign_ins::{SignInTable, SignIns};
use super::sso::identity::PersonsIdentity;
use crate::ui::fold::Fold;
use crate::ui::language::name_of;
use crate::ui::names::readers_named;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

type ReachedRun = (String, Because, usize);

pub async fn show(visit: Visit, headers: HeaderMap, Id(id): Id<UserId>) -> Reply {
    let reach = visit.service.reach_of_person(&visit.actor, id).await?;
    let sign_ins = SignIns::load(&visit, &headers, id).await?;
    let (standing, settings) =
        (visit.service.standing(&visit.actor, id).await?, visit.service.sso_settings().await?);
    Ok(visit.page(
        phrase!("{name}", "{name}", name = &reach.user.name),
        || view! { <PersonPage reach sign_ins standing settings /> },
    ))
}

fn in_a_sentence(PersonsReach { user, runs, .. }: &PersonsReach) -> String {
    let (name, all) = (&user.name, count(runs.len()));
    let trajectories = count(runs.iter().map(|(.., held)| held).sum::<usize>());
    let open = count(runs.iter().filter(|(_, because, _)| !matches!(because, Because::Outsider(_))).count());
    match user.role {
        _ if !user.active => {
            tf!("{name} is deactivated, and can open nothing.", "{name} 已停用，无法打开任何内容。")
        }
        Role::Guest => tf!(
            "{name} is a guest, and can open only the trajectories handed to them: {trajectories} now.",
            "{name} 是访客，只能打开分配给自己的轨迹：目前有 {trajectories} 条。"
        ),
        _ => tf!(
            "Runs that {name} can open: {open} of {all}. Trajectories in them: {trajectories}.",
            "{name} 可以打开 {all} 个运行中的 {open} 个，其中共有 {trajectories} 条轨迹。"
        ),
    }
}

#[component]
fn PersonPage(reach: PersonsReach, sign_ins: SignIns, standing: Standing, settings: SsoSettings) -> AnyView {
    let sentence = in_a_sentence(&reach);
    let PersonsReach { user, groups, runs, worklists } = reach;
    let is_guest = user.role == Role::Guest;
    let is_shut_out = user.active && (standing.way_in == WayIn::Missing || standing.lacks_role());
    let shut_out = t!(
        "They cannot sign in now. This is what they would reach.",
        "此人目前无法登录。以下是其登录后可访问的内容。"
    );
    let groups = groups.into_iter().map(|group| {
        view! {
            " "
            <a class="badge" href=format!("{}#group-{}", paths::accounts::GROUPS, group.id)>
                {group.name}
            </a>
        }
    });
    let (open, restricted): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|(_, because, _)| *because == Because::Open);
    let open = Vec::from_iter(open.into_iter().filter(|(.., held)| !is_guest || *held > 0));
    let restricted = (!restricted.is_empty()).then(|| {
        view! {
            <h2>{t!("Restricted runs", "受限运行")}</h2>
            <RunTable runs=restricted is_guest />
        }
    });
    let open = (!open.is_empty()).then(|| {
        view! {
            <Fold title=t!("Open runs", "开放的运行") gist=Some(count(open.len())) open=is_guest>
                <RunTable runs=open is_guest />
            </Fold>
        }
    });
    view! {
        <h1>{user.name} " " <span class="badge">{name_of(user.role)}</span> {groups.collect_view()}</h1>
        {is_shut_out.then(|| view! { <p class="notice caution">{shut_out}</p> })}
        <p>{sentence}</p>
        {restricted}
        <WorklistTable worklists is_guest />
        {open}
        <PersonsIdentity standing=&standing settings=&settings />
        <SignInTable sign_ins back=paths::accounts::USER.with(user.id) />
    }
    .into_any()
}

fn reason(because: &Because, is_guest: bool) -> String {
    match because {
        Because::Open if is_guest => t!("Only what is handed to them", "仅限分配给本人的轨迹").to_owned(),
        Because::Open => t!("✓ Open to all members", "✓ 对所有成员开放").to_owned(),
        Because::Admin => t!("✓ An admin opens every run", "✓ 管理员可打开所有运行").to_owned(),
        Because::Member(own) if is_guest => {
            tf!(
                "Only what is handed to them, being in {groups}",
                "属于 {groups}，仅限分配给本人的轨迹",
                groups = readers_named(own)
            )
        }
        Because::Member(own) => tf!("✓ They are in {groups}", "✓ 属于 {groups}", groups = readers_named(own)),
        Because::Outsider(others) => tf!(
            "✕ Closed. It is for: {groups}",
            "✕ 不可打开。开放范围：{groups}",
            groups = readers_named(others)
        ),
    }
}

#[component]
fn RunTable(runs: Vec<ReachedRun>, is_guest: bool) -> AnyView {
    let columns = [
        Column::Text(t!("Run", "运行")),
        Column::Text(t!("Why", "原因")),
        Column::Number(t!("Trajectories that they can open", "可打开的轨迹")),
    ];
    let rows = runs.into_iter().map(move |(name, because, held)| {
        view! {
            <tr>
                <td>
                    <a href=run_path(&name)>{name.clone()}</a>
                </td>
                <td>{reason(&because, is_guest)}</td>
                <td class="number">{count(held)}</td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn WorklistTable(worklists: Vec<(Worklist, usize)>, is_guest: bool) -> AnyView {
    if worklists.is_empty() {
        return ().into_any();
    }
    let mut columns = vec![Column::Text(t!("Queue or round", "队列或轮次"))];
    columns.extend(is_guest.then(|| Column::Text(t!("They read", "看到的文本"))));
    columns.push(Column::Number(t!("Handed to them", "已分配")));
    let rows = worklists.into_iter().map(move |(list, held)| {
        let text = if list.redacts_for_guests {
            t!("Redacted text", "脱敏后的文本")
        } else {
            t!("Unredacted text", "未脱敏的文本")
        };
        view! {
            <tr>
                <td>
                    <a href=list.path()>{list.name.clone()}</a>
                </td>
                {is_guest.then(|| view! { <td>{text}</td> })}
                <td class="number">{count(held)}</td>
            </tr>
        }
    });
    view! {
        <h2>{t!("Their open queues and rounds", "所在的进行中队列和轮次")}</h2>
        <Table columns>{rows.collect_view()}</Table>
    }
    .into_any()
}
