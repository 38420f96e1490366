//! Rewording a level or pinning its example, and the next version of the rubric as a diff.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::calibration::{Change, Edit};
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Level, Phrase, Result, Role, RubricVersion, WorklistId, paths};
use stepmark_service::{Discussed, Repair};

use crate::ui::fields::{HiddenField, SeenField, TextAreaField};
use crate::ui::language::say;
use crate::ui::names::rubric_title;

#[derive(Default, Deserialize)]
#[serde(default)]
struct RepairFields {
    criterion: String,
    level: String,
    en: String,
    zh: String,
    example: Option<String>,
    back: String,
}

pub async fn save(visit: Visit, Id(id): Id<WorklistId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: RepairFields = parse_fields(&body)?;
    let tidy = |text: &str| text.trim().replace("\r\n", "\n");
    let repair = match &form.example {
        Some(example) => Repair::Example(parse_edit(&body, Phrase { en: tidy(example), zh: String::new() })?),
        None => Repair::Anchor(parse_edit(&body, Phrase { en: tidy(&form.en), zh: tidy(&form.zh) })?),
    };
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
    let repairs =
        levels.iter().map(|level| view! { <LevelRepair worklist criterion level gist=gist.clone() /> });
    view! {
        <h2>{t!("The levels. Open one to repair it", "各等级。展开即可修改")}</h2>
        {repairs.collect_view()}
    }
    .into_any()
}

#[component]
fn Wording<'a>(level: &'a Level) -> AnyView {
    let example = (!level.example.is_blank()).then(|| {
        let text = tf!("Example: {text}", "示例：{text}", text = say(&level.example));
        view! { <span class="example">{text}</span> }
    });
    view! {
        <b>{say(&level.name)}</b>
        " "
        <span class="anchor">{say(&level.anchor)}</span>
        {example}
    }
    .into_any()
}

/// `gist` is of the step at hand, which may become the level's example.
#[component]
fn LevelRepair<'a>(worklist: WorklistId, criterion: &'a str, level: &'a Level, gist: String) -> AnyView {
    let Level { anchor, example, .. } = level.clone();
    view! {
        <details class="repair" data-level=level.key.clone()>
            <summary>
                <Wording level />
            </summary>
            <div class="stack">
                <RepairForm worklist criterion level label=t!("Reword the anchor", "改写判定依据")>
                    <SeenField shown=&anchor />
                    <TextAreaField
                        label=t!("Anchor, in English", "判定依据（英文）")
                        name="en"
                        text=anchor.en
                    />
                    <TextAreaField
                        label=t!(
                            "Anchor, in Chinese. If you change only one, everyone reads that one",
                            "判定依据（中文）。若只修改一种语言，所有人都将看到该版本"
                        )
                        name="zh"
                        text=anchor.zh
                    />
                </RepairForm>
                <RepairForm
                    worklist
                    criterion
                    level
                    label=t!("Pin as this level's example", "设为该等级的示例")
                >
                    <SeenField shown=example />
                    <TextAreaField
                        label=t!("This step, as reviewers will read it", "此步骤（评审员将看到的文字）")
                        name="example"
                        text=gist
                    />
                </RepairForm>
            </div>
        </details>
    }
    .into_any()
}

#[component]
fn RepairForm<'a>(
    worklist: WorklistId,
    criterion: &'a str,
    level: &'a Level,
    label: &'static str,
    children: Children,
) -> AnyView {
    view! {
        <form class="stack" method="post" action=paths::calibration::REPAIRS.with(worklist) data-inline>
            <HiddenField name="criterion" value=criterion />
            <HiddenField name="level" value=&level.key />
            <HiddenField name="back" value={expect_context::<Visit>().here} />
            {children()}
            <div>
                <button>{label}</button>
            </div>
        </form>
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
