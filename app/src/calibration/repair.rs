//! Repairing a level in a discussion, and the next version of the rubric as a diff.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_analysis::calibration::{Change, Edit};
use stepmark_http::{Id, Reply, Visit, redirect};
use stepmark_model::{Result, Role, RubricVersion, WorklistId, paths};
use stepmark_service::Discussed;

use crate::rubrics::level_repair::{LevelRepair, Wording, parse_repair};
use crate::ui::language::say;
use crate::ui::names::rubric_title;

pub async fn save(visit: Visit, Id(id): Id<WorklistId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (form, repair) = parse_repair(&body)?;
    visit.service.repair(&visit.actor, id, &form.criterion, &form.level, repair).await?;
    redirect(&form.back)
}

/// The newest version of a queue's or round's rubric, and how it differs from the one used there.
pub struct NextRubric {
    pub version: RubricVersion,
    changes: Vec<Change>,
}

impl NextRubric {
    pub async fn load(visit: &Visit, worklist: WorklistId) -> Result<NextRubric> {
        let (version, changes) = visit.service.next_rubric(&visit.actor, worklist).await?;
        Ok(NextRubric { version, changes })
    }
}

/// The criterion's levels as the `next` version has them. A lead can open each to change it.
#[component]
pub fn Levels<'a>(worklist: WorklistId, next: &'a RubricVersion, discussed: &'a Discussed) -> AnyView {
    let criterion = &discussed.criterion.key;
    let levels = match next.rubric.criterion(criterion) {
        Some(criterion) if !criterion.levels.is_empty() => &criterion.levels,
        _ => return ().into_any(),
    };
    if !expect_context::<Visit>().actor.has(Role::Lead) {
        return view! {
            <h2>{t!("The levels", "各等级")}</h2>
            {levels
                .iter()
                .map(|level| {
                    view! {
                        <p>
                            <Wording level />
                        </p>
                    }
                })
                .collect_view()}
        }
        .into_any();
    }
    let gist = discussed.record.story.gist(discussed.step_at_hand());
    let action = paths::calibration::REPAIRS.with(worklist);
    let repairs =
        levels.iter().map(|level| view! { <LevelRepair action=&action criterion level gist=gist.clone() trajectory=discussed.trajectory.id /> });
    view! {
        <h2>{t!("The levels. Open one to repair it", "各等级。展开即可修改")}</h2>
        {repairs.collect_view()}
    }
    .into_any()
}

/// Nothing if nothing has changed.
#[component]
pub fn RubricDraft<'a>(next: &'a NextRubric) -> AnyView {
    if next.changes.is_empty() {
        return ().into_any();
    }
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let action =
        if is_lead { t!("Open in the editor", "在编辑器中打开") } else { t!("Read it", "查看") };
    view! {
        <section id="draft" class="stack">
            <div class="heading">
                <h2>
                    {tf!("What changes in {rubric}", "{rubric} 中的改动", rubric = rubric_title(&next.version))}
                </h2>
                <a class="controls nowrap" href=paths::rubrics::VERSION.with(next.version.id)>
                    {action}
                </a>
            </div>
            <RubricDiff changes=&next.changes />
        </section>
    }
    .into_any()
}

#[component]
pub fn RubricDiff<'a>(changes: &'a [Change]) -> AnyView {
    let entries = changes.iter().map(|change| {
        let edits = change.edits.iter().cloned().map(|edit| view! { <EditedText edit /> });
        view! {
            <dt>{say(&change.place)}</dt>
            <dd class="lines">{edits.collect_view()}</dd>
        }
    });
    view! { <dl class="changes">{entries.collect_view()}</dl> }.into_any()
}

#[component]
fn EditedText(edit: Edit) -> AnyView {
    match edit {
        Edit::Kept(text) => text.into_any(),
        Edit::Removed(text) => view! { <del>{text}</del> }.into_any(),
        Edit::Added(text) => view! { <ins>{text}</ins> }.into_any(),
    }
}
