//! The dialog that lists the keyboard shortcuts.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use crate::ui::browser::find;

struct Shortcut {
    /// With spaces between them.
    keys: &'static str,
    meaning: &'static str,
}

impl Shortcut {
    fn new(keys: &'static str, meaning: &'static str) -> Shortcut {
        Shortcut { keys, meaning }
    }
}

pub fn open() {
    if let Some(dialog) = find("#help") {
        let _ = dialog.unchecked_into::<HtmlDialogElement>().show_modal();
    }
}

#[component]
pub fn HelpDialog(is_guest: bool) -> AnyView {
    let mut reading = vec![
        Shortcut::new("J →", t!("Next step; with Shift, five on", "下一步；加 Shift 前进五步")),
        Shortcut::new("K ←", t!("Previous step; with Shift, five back", "上一步；加 Shift 后退五步")),
        Shortcut::new(", .", t!("Previous or next chapter", "上一个／下一个章节")),
        Shortcut::new(
            ";",
            t!("Fold or open this chapter; with Shift, all", "折叠／展开当前章节；加 Shift 为全部"),
        ),
        Shortcut::new("=", t!("Show all of this step's folded text", "显示此步被折叠的全部文字")),
        Shortcut::new("Home End", t!("First or last step", "第一步／最后一步")),
        Shortcut::new(
            "/",
            t!(
                "Find; Enter for the next match, with Shift the previous",
                "查找；Enter 为下一处，加 Shift 为上一处"
            ),
        ),
        Shortcut::new("Space", t!("Play or pause", "播放／暂停")),
        Shortcut::new("E", t!("Next error; with Shift, the previous", "下一个错误；加 Shift 为上一个")),
        Shortcut::new("F", t!("Next flag; with Shift, the previous", "下一个可疑标记；加 Shift 为上一个")),
        Shortcut::new(
            "P",
            t!(
                "Next decision point, marked or proposed; with Shift, the previous",
                "下一个已标记或建议的决策点；加 Shift 为上一个"
            ),
        ),
        Shortcut::new("I", t!("The agent's instructions", "智能体的系统指令")),
        Shortcut::new("O", t!("The outcome", "结果面板")),
        Shortcut::new("W", t!("What the agent knew at this step", "智能体在此步已知的信息")),
        Shortcut::new("H", t!("What it changed", "智能体的改动")),
        Shortcut::new("T", t!("Timeline", "时间线")),
        Shortcut::new("S", t!("Side by side with another trial", "与其他试次并排对比")),
        Shortcut::new(
            "R",
            t!("Side by side with the nearest trial that passed", "与最相似的通过试次并排对比"),
        ),
    ];
    let mut grading = vec![
        Shortcut::new("D", t!("Mark or unmark a decision point", "标记／取消决策点")),
        Shortcut::new("1 … 9", t!("Answer and move on", "作答并进入下一题")),
        Shortcut::new("0", t!("Cannot judge", "无法判断")),
        Shortcut::new("-", t!("Not applicable", "不适用")),
        Shortcut::new("⌫", t!("Clear the answer", "清除答案")),
        Shortcut::new("[ ]", t!("Previous or next question", "上一题／下一题")),
        Shortcut::new(
            "N V",
            t!("Type a note, or a value; Esc leaves it", "输入备注／数值或文本；按 Esc 退出"),
        ),
        Shortcut::new("X", t!("This is the first wrong step", "将此步标为最早出错的一步")),
        Shortcut::new(
            "Q",
            t!(
                "Quote the selected text. Esc after a find selects its sentence",
                "引用选中的文字。查找后按 Esc 可选中所在句子"
            ),
        ),
        Shortcut::new("Y Z", t!("Confirm or dismiss this step's flag", "确认／驳回此步的可疑标记")),
        Shortcut::new("A", t!("Use the proposed decision points", "采用建议的决策点")),
        Shortcut::new("C", t!("Comment on this step", "评论此步")),
        Shortcut::new(
            "G",
            t!("Put this step, or the selected text, under a theme", "将此步或选中的文字归入失败模式"),
        ),
        Shortcut::new("M", t!("No other theme applies", "没有出现其他失败模式")),
        Shortcut::new("U", t!("Undo", "撤销")),
        Shortcut::new(
            "⏎",
            t!("Submit; in a queue or round, open the next", "提交；在队列或轮次中会打开下一条"),
        ),
        Shortcut::new("L", t!("Skip, with a reason", "跳过并说明原因")),
        Shortcut::new("B", t!("Back to the last one submitted", "返回上一条已提交的轨迹")),
    ];
    if is_guest {
        reading.retain(|shortcut| !["S", "R"].contains(&shortcut.keys));
        grading.retain(|shortcut| !["G", "M"].contains(&shortcut.keys));
    }
    view! {
        <dialog id="help" aria-labelledby="help-title">
            <form class="heading" method="dialog">
                <h2 id="help-title">{t!("Keyboard shortcuts", "键盘快捷键")}</h2>
                <button>{t!("Close", "关闭")}</button>
            </form>
            <div class="keys">
                <ShortcutList title=t!("Reading", "阅读") shortcuts=reading />
                <ShortcutList title=t!("Grading", "评分") shortcuts=grading />
            </div>
        </dialog>
    }
    .into_any()
}

#[component]
fn ShortcutList(title: &'static str, shortcuts: Vec<Shortcut>) -> AnyView {
    let entries = shortcuts.into_iter().map(|Shortcut { keys, meaning }| {
        view! {
            <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()}</dt>
            <dd>{meaning}</dd>
        }
    });
    view! {
        <section>
            <h3>{title}</h3>
            <dl>{entries.collect_view()}</dl>
        </section>
    }
    .into_any()
}
