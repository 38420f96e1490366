//! Renaming, closing, archiving, restoring and deleting: one page for whatever a lead makes.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Thing, ThingKind, Verb};
use stepmark_service::Managed;

use super::acts::{ActForm, Offer};
use crate::restrictions::of_run::{RestrictionSection, WhoOpens};
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;

pub async fn show(visit: Visit, Params(thing): Params<Thing>) -> Reply {
    let managed = visit.service.managed(&visit.actor, &thing).await?;
    let who =
        if thing.kind == ThingKind::Run { Some(WhoOpens::load(&visit, &thing.id).await?) } else { None };
    Ok(visit.page(managed.name.clone(), || view! { <ManagePage managed=&managed who /> }))
}

#[component]
fn ManagePage<'a>(managed: &'a Managed, who: Option<WhoOpens>) -> AnyView {
    let state = if managed.is_archived {
        Some(t!("Archived", "已归档"))
    } else if managed.is_closed == Some(true) {
        Some(t!("Closed", "已关闭"))
    } else {
        None
    };
    let can_close = managed.is_closed.is_some() && !managed.is_archived;
    view! {
        <div class="stack manage">
            <h1>
                <a href=managed.path.clone()>{say(&managed.name)}</a>
                " "
                <span class="badge">{name_of(managed.thing.kind)}</span>
                " "
                {state.map(|state| view! { <span class="badge warning">{state}</span> })}
            </h1>
            {(!managed.is_built_in).then(|| view! { <Renaming thing=managed.thing.clone() name=say(&managed.name) /> })}
            {who.map(|who| view! { <RestrictionSection who /> })}
            {can_close.then(|| view! { <Closing managed /> })}
            <Archiving managed />
            <Deleting managed />
        </div>
    }
    .into_any()
}

#[component]
fn Section(title: &'static str, explanation: &'static str, children: Children) -> AnyView {
    view! {
        <section class="card stack" aria-label=title>
            <h2>{title}</h2>
            <p class="muted">{explanation}</p>
            {children()}
        </section>
    }
    .into_any()
}

#[component]
fn Renaming(thing: Thing, name: String) -> AnyView {
    let explanation = match thing.kind {
        ThingKind::Run | ThingKind::Suite | ThingKind::Grader => t!(
            "Everything in Stepmark follows the new name. What is sent or imported under the old one afterwards starts afresh, so change it in your scripts too.",
            "Stepmark 中的所有引用都会随之更新。此后以旧名称发送或导入的内容将另起一项，请同时修改你的脚本。"
        ),
        _ => t!("Links to it keep working.", "指向它的链接仍然有效。"),
    };
    view! {
        <Section title=t!("Rename", "重命名") explanation>
            <ActForm thing=&thing verb=Verb::Rename seen=name.clone()>
                <label class="grow">
                    {t!("Name", "名称")} <input name="name" value=name required maxlength="200" />
                </label>
            </ActForm>
        </Section>
    }
    .into_any()
}

#[component]
fn Closing<'a>(managed: &'a Managed) -> AnyView {
    let thing = &managed.thing;
    let explanation = t!(
        "A closed queue hands out nothing more, and the gate no longer waits for what nobody has begun. Begun reviews can be finished, except by guests, who lose access at once. Closing shows the answers that are in, so those trajectories get no more reviews here if you reopen it.",
        "关闭后队列不再分发轨迹，门禁也不再等待尚未开始的评审。已开始的评审仍可完成，但访客会立即失去访问权限。关闭后已提交的作答将可见，因此即使重新开放，这些轨迹也不会在此获得更多评审。"
    );
    let action = if managed.is_closed == Some(true) {
        view! { <ActForm thing verb=Verb::Reopen /> }.into_any()
    } else {
        view! { <Offer thing verb=Verb::Close outlook=&managed.archiving /> }.into_any()
    };
    view! {
        <Section title=t!("Close", "关闭") explanation>
            {action}
        </Section>
    }
    .into_any()
}

#[component]
fn Archiving<'a>(managed: &'a Managed) -> AnyView {
    let thing = &managed.thing;
    let explanation = match thing.kind {
        ThingKind::Queue | ThingKind::Round => t!(
            "It closes, and leaves the lists and the home page until it is restored. Its verdicts and disputes stay.",
            "归档后即关闭，并在恢复之前不再出现在列表和首页中。其结论和分歧均会保留。"
        ),
        _ => t!(
            "It leaves the lists and pickers until it is restored. Labels, verdicts and what the gate checks stay as they are.",
            "归档后，在恢复之前不再出现在列表和选择框中。标注、结论以及门禁的检查均保持不变。"
        ),
    };
    let action = if managed.is_archived {
        view! { <ActForm thing verb=Verb::Restore /> }.into_any()
    } else {
        view! { <Offer thing verb=Verb::Archive outlook=&managed.archiving /> }.into_any()
    };
    view! {
        <Section title=t!("Archive", "归档") explanation>
            {action}
        </Section>
    }
    .into_any()
}

#[component]
fn Deleting<'a>(managed: &'a Managed) -> AnyView {
    let thing = &managed.thing;
    let explanation = match thing.kind {
        ThingKind::Suite => t!(
            "This cannot be undone. Its runs stay, and move to the default suite.",
            "此操作无法撤销。其中的运行会保留，并移入默认任务集。"
        ),
        ThingKind::Queue | ThingKind::Round => {
            t!("This cannot be undone. Its trajectories stay.", "此操作无法撤销。其中的轨迹会保留。")
        }
        _ => t!("This cannot be undone.", "此操作无法撤销。"),
    };
    let offer = view! { <Offer thing verb=Verb::Delete outlook=&managed.deleting /> };
    let only_some = (thing.kind == ThingKind::Run).then(|| {
        let path = with_query(paths::archive::REMOVAL, &[("run", &thing.id)]);
        view! {
            <p>
                <a href=path>{t!("Delete only some of its trajectories…", "只删除其中部分轨迹…")}</a>
            </p>
        }
    });
    view! {
        <Section title=t!("Delete", "删除") explanation>
            {offer}
            {only_some}
        </Section>
    }
    .into_any()
}
