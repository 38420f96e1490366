//! Deleting a run or old trajectories. The page is the dry run.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Listed, Removal, Removed, Role, paths, phrase};

use super::manage;
use crate::ui::language::say;
use crate::ui::names::trajectory_name;
use crate::ui::numbers::{bytes, count};
use crate::ui::shell::Render;
use crate::ui::widgets::{run_select, seen_field};

fn worked_on(rows: &[Listed], including: &[i64]) -> Option<AnyView> {
    let choice = |row: &Listed| {
        view! {
            <label class="check">
                <input type="checkbox" name="including" value=row.id checked=including.contains(&row.id) data-autosubmit />
                <a href=step_path(row.id, "")>{trajectory_name(row)}</a>
            </label>
        }
    };
    let legend = tf!(
        "Kept, because people have worked on them or are waiting to: {n}. Tick one to delete it too, with its labels.",
        "另有 {n} 条因已有人评审或正等待评审而保留。勾选后将连同其标注一并删除。",
        n = count(rows.len() - including.len())
    );
    (!rows.is_empty()).then(|| {
        view! { <fieldset><legend>{legend}</legend>{rows.iter().map(choice).collect_view()}</fieldset> }
            .into_any()
    })
}

pub async fn show(visit: Visit, Params(mut removal): Params<Removal>) -> Reply {
    let runs = visit.service.facets(&visit.actor).await?.runs;
    if removal.run.is_none() {
        removal.older_than_days.get_or_insert(90);
    }
    // A tick may be left over from another run or age.
    let ticked = std::mem::take(&mut removal.including);
    let kept = visit.service.remove(&visit.actor, &removal, true).await?.kept;
    removal.including = kept.iter().copied().filter(|id| ticked.contains(id)).collect();
    let Removed { deleted, bytes: size, losses, fingerprint, .. } =
        visit.service.remove(&visit.actor, &removal, true).await?;
    let kept: Vec<Listed> = visit
        .service
        .preview_items(&visit.actor, &kept)
        .await?
        .into_iter()
        .map(|item| item.trajectory)
        .collect();
    Ok(visit.page(phrase!("Delete trajectories", "删除轨迹"), || {
        let Removal { run, older_than_days, mut including, .. } = removal;
        including.retain(|id| kept.iter().any(|row| row.id == *id));
        let (deleted_count, size) = (count(deleted), bytes(size));
        let summary = tf!(
            "This would delete {deleted_count} trajectories and free about {size}.",
            "将删除 {deleted_count} 条轨迹，释放约 {size}。"
        );
        let question = tf!(
            "Delete {deleted_count} trajectories? This cannot be undone. What is left of a run is not whole, so its gate cannot decide.\n{losses}",
            "确定删除 {deleted_count} 条轨迹？此操作无法撤销。运行余下的部分将不再完整，其门禁将无法判定。\n{losses}",
            losses = say(&losses.describe())
        );
        let with_them = (!losses.0.is_empty()).then(|| view! { <p>{t!("These go with them:", "以下内容将一并删除：")}</p> {manage::losses(&losses)} });
        // One form, so that what is typed and what is deleted cannot differ.
        view! {
            <h1>{t!("Delete trajectories", "删除轨迹")}</h1>
            <form class="card stack" action=paths::archive::REMOVAL aria-label=t!("What to delete", "删除范围") data-inline data-previews>
                <div class="row end">
                    {run_select(t!("Run", "运行"), "run", &runs, run.as_deref(), Some(t!("Any", "全部")), true)}
                    <label>{t!("Nothing added for this many days", "多少天内没有新内容")}<input type="number" min="0" name="older_than_days" value=older_than_days /></label>
                    <button>{t!("Dry run", "试运行")}</button>
                </div>
                {seen_field(&fingerprint)}
                <p><b>{summary}</b></p>
                {with_them}
                <div><button class="danger" formmethod="post" data-confirm=question disabled={deleted == 0}>{t!("Delete", "删除")}</button></div>
                {worked_on(&kept, &including)}
            </form>
        }
    }))
}

pub async fn remove(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let removal = Removal { seen: Some(parse_seen(&body)?), ..parse_fields(&body)? };
    visit.service.remove(&visit.actor, &removal, false).await?;
    redirect(paths::runs::LIST)
}
