//! Renaming, closing, archiving, restoring and deleting: one page for whatever a lead makes.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Act, Keyed, Loss, Losses, Role, Stake, Thing, ThingKind, Verb};
use stepmark_service::{Managed, Outlook};

use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{hidden_field, seen_field};

/// `seen` is as in [`Act`].
fn form(thing: &Thing, verb: Verb, seen: &str, question: Option<String>, field: Option<AnyView>) -> AnyView {
    view! {
        <form class="row end" method="post" action=paths::archive::MANAGE data-inline data-confirm=question>
            {hidden_field("kind", thing.kind.key())} {hidden_field("id", &thing.id)} {hidden_field("act", verb.key())}
            {seen_field(&seen)} {field}
            <button class:danger={verb == Verb::Delete}>{name_of(verb)}</button>
        </form>
    }
    .into_any()
}

fn section(title: &'static str, explanation: &'static str, body: impl IntoView + 'static) -> AnyView {
    view! { <section class="card stack" aria-label=title><h2>{title}</h2><p class="muted">{explanation}</p>{body}</section> }.into_any()
}

pub fn losses(losses: &Losses) -> AnyView {
    let line = |(&loss, &number): (&Loss, &i64)| view! { <li>{tf!("{what}: {n}", "{what}：{n}", what = name_of(loss), n = count(number))}</li> };
    view! { <ul class="losses">{losses.0.iter().map(line).collect_view()}</ul> }.into_any()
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

fn stakes(stakes: &[Stake]) -> Option<AnyView> {
    let line = |stake: &Stake| {
        let gate = (!stake.run.is_empty()).then(|| with_query(paths::runs::GATE, &[("run", &stake.run)]));
        view! { <li><a href=gate>{run_name(stake).to_owned()}</a> {tf!(", trajectories: {n}", "：{n} 条轨迹", n = count(stake.trajectories))}</li> }
    };
    let notice = view! { <div class="notice caution"><p>{stakes_warning()}</p><ul>{stakes.iter().map(line).collect_view()}</ul></div> };
    (!stakes.is_empty()).then(|| notice.into_any())
}

/// What an act would do and its button, which asks first if anything is lost or at stake.
fn offer(thing: &Thing, verb: Verb, outlook: &Outlook) -> AnyView {
    if let Some(why) = &outlook.refusal {
        return view! { <p class="notice">{say(why)}</p> }.into_any();
    }
    let mut warnings = Vec::new();
    if verb == Verb::Delete {
        warnings.extend([
            t!("Delete it? This cannot be undone.", "确定删除？此操作无法撤销。").to_owned(),
            say(&outlook.losses.describe()),
        ]);
    }
    if !outlook.stakes.is_empty() {
        warnings.push(stakes_warning().to_owned());
        warnings.extend(outlook.stakes.iter().map(|stake| run_name(stake).to_owned()));
    }
    let question = (!warnings.is_empty()).then(|| warnings.join("\n"));

    view! { {(!outlook.losses.0.is_empty()).then(|| losses(&outlook.losses))} {stakes(&outlook.stakes)} {form(thing, verb, &outlook.fingerprint, question, None)} }.into_any()
}

fn renaming(Managed { thing, name, is_built_in, .. }: &Managed) -> Option<AnyView> {
    let explanation = match thing.kind {
        ThingKind::Run | ThingKind::Suite | ThingKind::Grader => t!(
            "Everything in Stepmark follows the new name. What is sent or imported under the old one afterwards starts afresh, so change it in your scripts too.",
            "Stepmark 中的所有引用都会随之更新。此后以旧名称发送或导入的内容将另起一项，请同时修改你的脚本。"
        ),
        _ => t!("Links to it keep working.", "指向它的链接仍然有效。"),
    };
    let field = view! { <label class="grow">{t!("Name", "名称")}<input name="name" value=say(name) required maxlength="200" /></label> };
    (!is_built_in).then(|| {
        section(
            t!("Rename", "重命名"),
            explanation,
            form(thing, Verb::Rename, &say(name), None, Some(field.into_any())),
        )
    })
}

fn closing(Managed { thing, is_closed, is_archived, archiving, .. }: &Managed) -> Option<AnyView> {
    let explanation = t!(
        "A closed queue hands out nothing more, and the gate no longer waits for what nobody has begun. Begun reviews can be finished. Closing shows the answers that are in, so those trajectories get no more reviews here if you reopen it.",
        "关闭后队列不再分发轨迹，门禁也不再等待尚未开始的评审。已开始的评审仍可完成。关闭后已提交的作答将可见，因此即使重新开放，这些轨迹也不会在此获得更多评审。"
    );
    let body = match is_closed.filter(|_| !is_archived)? {
        true => form(thing, Verb::Reopen, "", None, None),
        false => offer(thing, Verb::Close, archiving),
    };
    Some(section(t!("Close", "关闭"), explanation, body))
}

pub fn restore_form(thing: &Thing) -> AnyView {
    form(thing, Verb::Restore, "", None, None)
}

fn archiving(Managed { thing, is_archived, archiving, .. }: &Managed) -> AnyView {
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
    let label = t!("Archive", "归档");
    section(
        label,
        explanation,
        if *is_archived { restore_form(thing) } else { offer(thing, Verb::Archive, archiving) },
    )
}

fn deleting(Managed { thing, deleting, .. }: &Managed) -> AnyView {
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
    let some = (thing.kind == ThingKind::Run).then(|| {
        view! { <p><a href=with_query(paths::archive::REMOVAL, &[("run", &thing.id)])>{t!("Delete only some of its trajectories…", "只删除其中部分轨迹…")}</a></p> }
    });
    let label = t!("Delete", "删除");
    section(label, explanation, view! { {offer(thing, Verb::Delete, deleting)} {some} })
}

pub async fn show(visit: Visit, Params(thing): Params<Thing>) -> Reply {
    let managed = visit.service.managed(&visit.actor, &thing).await?;
    Ok(visit.page(managed.name.clone(), || {
        let state = match (managed.is_archived, managed.is_closed) {
            (true, _) => Some(t!("Archived", "已归档")),
            (false, Some(true)) => Some(t!("Closed", "已关闭")),
            _ => None,
        };
        view! {
            <div class="stack manage">
                <h1>
                    <a href=managed.path.clone()>{say(&managed.name)}</a> " "
                    <span class="badge">{name_of(thing.kind)}</span> " "
                    {state.map(|state| view! { <span class="badge warning">{state}</span> })}
                </h1>
                {renaming(&managed)} {closing(&managed)} {archiving(&managed)} {deleting(&managed)}
            </div>
        }
    }))
}

#[derive(Deserialize)]
struct Form {
    act: Verb,
    #[serde(default)]
    name: String,
}

pub async fn act(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (thing, form): (Thing, Form) = (parse_fields(&body)?, parse_fields(&body)?);
    let act = Act { verb: form.act, name: form.name, seen: Some(parse_seen(&body)?) };
    let thing = visit.service.manage(&visit.actor, &thing, act).await?;
    match form.act {
        Verb::Delete => redirect(thing.kind.path()),
        _ => redirect(&thing.path()),
    }
}
