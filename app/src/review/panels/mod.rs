//! The ways of looking at a trajectory that open in the side sheet, and the links that open them.

mod changes;
mod instructions;
mod judges;
mod knowledge;
mod messages;
mod origin;
mod outcome;
mod paging;
mod step_link;
mod timeline;
mod trials;

use leptos::prelude::*;
use stepmark_analysis::reading::context::system_messages;
use stepmark_analysis::reading::timeline::bars;
use stepmark_model::paths::{self, Pattern};
use stepmark_service::Record;

pub use self::changes::show as show_changes;
pub use self::instructions::show as show_instructions;
pub use self::judges::{reveal as reveal_judges, show as show_judges};
pub use self::knowledge::show as show_knowledge;
pub use self::origin::show as show_origin;
pub use self::outcome::{Differences, show as show_outcome};
pub use self::timeline::show as show_timeline;
pub use self::trials::{has_other_trials, show as show_trials};

struct Panel {
    has_content: bool,
    shortcut: Option<&'static str>,
    path: Pattern,
    label: &'static str,
    hint: &'static str,
}

/// A link to each panel that the record has something for.
#[component]
pub fn PanelLinks<'a>(
    record: &'a Record,
    has_other_trials: bool,
    has_checks: bool,
    is_judged: bool,
) -> AnyView {
    let story = &record.story;
    let panels = [
        Panel {
            has_content: system_messages(story).next().is_some() || !story.head.tools.is_empty(),
            shortcut: Some("i"),
            path: paths::review::INSTRUCTIONS,
            label: t!("Instructions", "指令"),
            hint: t!("The agent's standing instructions", "智能体的常驻指令"),
        },
        Panel {
            has_content: story.steps().next().is_some(),
            shortcut: Some("w"),
            path: paths::review::KNOWLEDGE,
            label: t!("What it knew", "已知信息"),
            hint: t!("What the agent knew at the selected step", "智能体在所选步骤已知的信息"),
        },
        Panel {
            has_content: has_checks || outcome::exists(&story.head),
            shortcut: Some("o"),
            path: paths::review::OUTCOME,
            label: t!("Outcome", "结果"),
            hint: t!("Checks, expected actions and the final state", "检查项、预期操作与最终状态"),
        },
        Panel {
            has_content: changes::exist(record),
            shortcut: Some("h"),
            path: paths::review::CHANGES,
            label: t!("Changes", "改动"),
            hint: t!(
                "The files and records that it changed, and its commands",
                "它改动的文件、数据记录，以及执行的命令"
            ),
        },
        Panel {
            has_content: !bars(story).is_empty(),
            shortcut: Some("t"),
            path: paths::review::TIMELINE,
            label: t!("Timeline", "时间线"),
            hint: t!("A waterfall of the spans' times", "各 span 耗时的瀑布图"),
        },
        Panel {
            has_content: has_other_trials,
            shortcut: Some("s"),
            path: paths::review::TRIALS,
            label: t!("Side by side", "并排对比"),
            hint: t!("Compare with another trial of this task", "与此任务的其他试次对比"),
        },
        Panel {
            has_content: is_judged,
            shortcut: None,
            path: paths::review::JUDGES,
            label: t!("Judges", "评判器"),
            hint: t!("What a model made of it, after your own review", "模型的判断（在你评审之后显示）"),
        },
    ];
    let links = panels.into_iter().filter(|panel| panel.has_content).map(|panel| {
        view! {
            <a
                class="button quiet"
                data-load="sheet"
                data-key=panel.shortcut
                data-at-selection
                data-of-step={panel.shortcut == Some("w")}
                aria-keyshortcuts=panel.shortcut
                title=panel.hint
                href=panel.path.with(record.about.id)
            >
                {panel.label}
            </a>
        }
    });
    view! { <span class="panels">{links.collect_view()}</span> }.into_any()
}

/// The side sheet, and the offer that appears over selected text. A page that shows steps needs both.
/// On a wide review screen, `reading.js` docks the sheet beside the transcript.
#[component]
pub fn SideSheet() -> AnyView {
    view! {
        <button id="trace-selection" hidden>
            {t!("Where did this first appear?", "它最早出现在哪里？")}
        </button>
        <dialog id="sheet" class="sheet dock" tabindex="0" aria-label=t!("Details", "详情")>
            <form method="dialog">
                <button>{t!("Close", "关闭")}</button>
            </form>
            <div></div>
        </dialog>
    }
    .into_any()
}
