//! Rewording a level, or pinning its example.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Visit, parse_edit, parse_fields};
use stepmark_model::{Level, Phrase, Result, TrajectoryId};
use stepmark_service::Repair;

use crate::ui::fields::{HiddenField, SeenField, TextAreaField};
use crate::ui::language::say;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RepairFields {
    pub criterion: String,
    pub level: String,
    en: String,
    zh: String,
    example: Option<String>,
    trajectory: TrajectoryId,
    pub back: String,
}

pub fn parse_repair(body: &[u8]) -> Result<(RepairFields, Repair)> {
    let form: RepairFields = parse_fields(body)?;
    let tidy = |text: &str| text.trim().replace("\r\n", "\n");
    let repair = match &form.example {
        Some(example) => Repair::Example(
            parse_edit(body, Phrase { en: tidy(example), zh: String::new() })?,
            form.trajectory,
        ),
        None => Repair::Anchor(parse_edit(body, Phrase { en: tidy(&form.en), zh: tidy(&form.zh) })?),
    };
    Ok((form, repair))
}

#[component]
pub fn Wording<'a>(level: &'a Level) -> AnyView {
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

/// `gist` is of the step at hand in the `trajectory`, which may become the level's example.
#[component]
pub fn LevelRepair<'a>(
    action: &'a str,
    criterion: &'a str,
    level: &'a Level,
    gist: String,
    trajectory: TrajectoryId,
) -> AnyView {
    let Level { anchor, example, .. } = level.clone();
    view! {
        <details class="repair" data-level=level.key.clone()>
            <summary>
                <Wording level />
            </summary>
            <div class="stack">
                <RepairForm action criterion level label=t!("Reword the anchor", "改写判定依据")>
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
                <RepairForm action criterion level label=t!("Pin as this level's example", "设为该等级的示例")>
                    <SeenField shown=example />
                    <HiddenField name="trajectory" value=trajectory.to_string() />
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
    action: &'a str,
    criterion: &'a str,
    level: &'a Level,
    label: &'static str,
    children: Children,
) -> AnyView {
    view! {
        <form class="stack" method="post" action=action.to_owned() data-inline>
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
