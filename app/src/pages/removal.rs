//! Deleting a run or old trajectories. The page is the dry run.

use leptos::prelude::*;
use stepmark_model::{Listed, Removal, Removed, phrase, step_path};

use crate::figures::{bytes, count};
use crate::web::widgets::{checkbox, options, redirect, trajectory_name};
use crate::web::{Fields, Params, Reply, Visit};

pub async fn show(visit: Visit, Params(removal): Params<Removal>) -> Reply {
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let asks = removal.run.is_some() || removal.older_than_days.is_some();
    let removal = Removal {
        older_than_days: removal.older_than_days.or((!asks).then_some(90)),
        including: Vec::new(),
        ..removal
    };
    let Removed { deleted, bytes: size, kept } = visit.service.remove(&visit.actor, &removal, true).await?;
    let kept = visit.service.preview_items(&visit.actor, &kept).await?;
    Ok(visit.page(phrase!("Delete trajectories", "删除轨迹"), || {
        let Removal { run, older_than_days, .. } = removal;
        let named = |row: &Listed| {
            checkbox("including", row.id, false, view! { <a href=step_path(row.id, "")>{trajectory_name(row)}</a> })
        };
        let labelled = (!kept.is_empty()).then(|| {
            let legend = tf!(
                "{n} more are kept, because people have worked on them. Tick one to delete it too, with its labels.",
                "另有 {n} 条因已有人评审而保留。勾选后将连同其标注一并删除。",
                n = count(kept.len())
            );
            view! { <fieldset><legend>{legend}</legend>{kept.iter().map(|item| named(&item.trajectory)).collect_view()}</fieldset> }
        });
        let summary = tf!(
            "This would delete {n} trajectories and free about {size}.",
            "将删除 {n} 条轨迹，释放约 {size}。",
            n = count(deleted),
            size = bytes(size)
        );
        view! {
            <h1>{t!("Delete trajectories", "删除轨迹")}</h1>
            <form class="row end" action="/removal" role="search" aria-label=t!("What to delete", "删除范围")>
                <label>
                    {t!("Run", "运行")}
                    <select name="run" data-autosubmit>
                        <option value="">{t!("Any", "全部")}</option>
                        {options(runs.into_iter().map(|run| (run.clone(), run)), run.as_deref())}
                    </select>
                </label>
                <label>{t!("Nothing added for this many days", "多少天内没有新内容")}<input type="number" min="0" name="older_than_days" value=older_than_days data-autosubmit /></label>
                <button>{t!("Dry run", "试运行")}</button>
            </form>
            <form class="card stack" method="post" action="/removal" data-inline data-confirm=t!("Delete them? This cannot be undone.", "确定删除？此操作无法撤销。")>
                <input type="hidden" name="run" value=run />
                <input type="hidden" name="older_than_days" value=older_than_days />
                <p><b>{summary}</b></p>
                {labelled}
                <div><button class="primary" disabled={deleted == 0 && kept.is_empty()}>{t!("Delete", "删除")}</button></div>
            </form>
        }
    }))
}

pub async fn remove(visit: Visit, Fields(removal): Fields<Removal>) -> Reply {
    visit.service.remove(&visit.actor, &removal, false).await?;
    redirect("/runs")
}
