//! Deleting a run or old trajectories. The page is the dry run.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Listed, Removal, Removed, Role, TrajectoryId, paths, phrase};

use super::acts::{CopiesStay, LossList};
use crate::ui::fields::SeenField;
use crate::ui::language::say;
use crate::ui::names::trajectory_name;
use crate::ui::numbers::{bytes, count};
use crate::ui::selects::RunSelect;
use crate::ui::shell::Render;

pub async fn show(visit: Visit, Params(mut removal): Params<Removal>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let runs = service.facets(actor).await?.runs;
    if removal.run.is_none() {
        removal.older_than_days.get_or_insert(90);
    }
    // A tick may be left over from another run or age.
    let ticked = std::mem::take(&mut removal.including);
    let kept = visit.service.preview_removal(&visit.actor, &removal).await?.kept;
    removal.including = kept.iter().copied().filter(|id| ticked.contains(id)).collect();
    let removed = visit.service.preview_removal(&visit.actor, &removal).await?;
    let items = service.preview_items(actor, &kept).await?;
    let kept: Vec<Listed> = items.into_iter().map(|item| item.trajectory).collect();
    removal.including.retain(|id| kept.iter().any(|row| row.id == *id));
    Ok(visit.page(
        phrase!("Delete trajectories", "删除轨迹"),
        || view! { <RemovalPage runs removal removed kept /> },
    ))
}

pub async fn remove(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let removal = Removal { seen: Some(parse_seen(&body)?), ..parse_fields(&body)? };
    visit.service.remove(&visit.actor, &removal).await?;
    redirect(paths::runs::LIST)
}

/// It is one form, so that what is typed and what is deleted cannot differ.
#[component]
fn RemovalPage(runs: Vec<String>, removal: Removal, removed: Removed, kept: Vec<Listed>) -> AnyView {
    let label = t!("What to delete", "删除范围");
    view! {
        <h1>{t!("Delete trajectories", "删除轨迹")}</h1>
        <form class="card stack" action=paths::archive::REMOVAL aria-label=label data-inline data-previews>
            <div class="row end">
                <RunSelect
                    label=t!("Run", "运行")
                    name="run"
                    runs
                    chosen=removal.run
                    none=Some(t!("Any", "全部"))
                    submits=true
                />
                <label>
                    {t!("Nothing added for this many days", "多少天内没有新内容")}
                    <input type="number" min="0" name="older_than_days" value=removal.older_than_days />
                </label>
                <button>{t!("Dry run", "试运行")}</button>
            </div>
            <DryRun removed />
            <KeptTrajectories kept including=removal.including />
        </form>
    }
    .into_any()
}

/// What would go, and the button that deletes it.
#[component]
fn DryRun(removed: Removed) -> AnyView {
    let Removed { deleted, losses, fingerprint, .. } = &removed;
    let deleted_count = count(deleted);
    let summary = tf!(
        "This would delete {deleted_count} trajectories and free about {size}.",
        "将删除 {deleted_count} 条轨迹，释放约 {size}。",
        size = bytes(removed.bytes)
    );
    let question = tf!(
        "Delete {deleted_count} trajectories? This cannot be undone. What is left of a run is not whole, so its gate cannot decide.\n{losses}",
        "确定删除 {deleted_count} 条轨迹？此操作无法撤销。运行余下的部分将不再完整，其门禁将无法判定。\n{losses}",
        losses = say(&losses.describe())
    );
    view! {
        <SeenField shown=fingerprint />
        <p>
            <b>{summary}</b>
        </p>
        {(!losses.0.is_empty()).then(|| view! { <p>{t!("These go with them:", "以下内容将一并删除：")}</p> })}
        <LossList losses />
        <CopiesStay joined_run=removed.joined_run.clone() />
        <div>
            <button class="danger" formmethod="post" data-confirm=question disabled={*deleted == 0}>
                {t!("Delete", "删除")}
            </button>
        </div>
    }
    .into_any()
}

#[component]
fn KeptTrajectories(kept: Vec<Listed>, including: Vec<TrajectoryId>) -> AnyView {
    if kept.is_empty() {
        return ().into_any();
    }
    let legend = tf!(
        "Kept, because people have worked on them or are waiting to: {n}. Tick one to delete it too, with its labels.",
        "另有 {n} 条因已有人评审或正等待评审而保留。勾选后将连同其标注一并删除。",
        n = count(kept.len() - including.len())
    );
    let choices = kept.iter().map(|row| {
        let is_ticked = including.contains(&row.id);
        view! {
            <label class="check">
                <input type="checkbox" name="including" value=row.id.to_string() checked=is_ticked data-autosubmit />
                <a href=step_path(row.id, "")>{trajectory_name(row)}</a>
            </label>
        }
    });
    view! {
        <fieldset>
            <legend>{legend}</legend>
            {choices.collect_view()}
        </fieldset>
    }
    .into_any()
}
