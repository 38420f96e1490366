//! Keyboard shortcuts, and the help that lists them.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use stepmark_model::{AnswerState, NO_STEP, Scale};
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use super::flags;
use super::replay::Replay;
use super::sheet::Sheet;
use crate::rubrics::question::{abstain, choose, with_value};
use crate::ui::browser::{self, closest, find};

pub fn attach(replay: Replay, sheet: Sheet) {
    window_event_listener(leptos::ev::focusin, move |_| {
        if browser::is_writing() && replay.playing.get_untracked() {
            replay.playing.set(false);
        }
    });
    window_event_listener(leptos::ev::keydown, move |event| {
        if browser::is_composing(&event) || event.alt_key() || find("dialog[open]").is_some() {
            return;
        }
        // A control that had the focus may have been drawn anew. The keys that scroll need it back in the transcript.
        if closest(&event, "body *").is_none() && event.key() != "Tab" {
            browser::blur();
        }
        // The speed menu keeps the focus after a choice, and needs no letters.
        let is_typing = closest(&event, "textarea, select, input:not([type=range])").is_some()
            && !(event.key().len() == 1 && closest(&event, ".strip select").is_some());
        let handled = if is_typing { while_typing(&event, sheet) } else { shortcut(&event, replay, sheet) };
        if handled {
            event.prevent_default();
        }
    });
}

fn while_typing(event: &KeyboardEvent, sheet: Sheet) -> bool {
    let ends_value = closest(event, "input.value").is_some()
        || (closest(event, ".ask").is_some() && (event.ctrl_key() || event.meta_key()));
    match event.key().as_str() {
        "Escape" => browser::blur(),
        // Moving on would hide why the value was refused.
        "Enter" if ends_value && closest(event, "[aria-invalid=true]").is_some() => {}
        "Enter" if ends_value => {
            browser::blur();
            sheet.move_active(1);
        }
        _ => return false,
    }
    true
}

fn shortcut(event: &KeyboardEvent, replay: Replay, sheet: Sheet) -> bool {
    let key = event.key();
    let presses_control =
        matches!(key.as_str(), "Enter" | " ") && closest(event, "button, a, summary").is_some();
    if (event.ctrl_key() || event.meta_key()) && key == "z" {
        sheet.undo();
        return true;
    }
    if event.ctrl_key() || event.meta_key() || presses_control {
        return false;
    }
    let stride = if event.shift_key() { 5 } else { 1 };
    // Lower case, so that Caps Lock changes nothing.
    match key.to_lowercase().as_str() {
        "j" | "arrowright" => (0..stride).for_each(|_| replay.forward()),
        "k" | "arrowleft" => (0..stride).for_each(|_| replay.back()),
        "home" => replay.go_to_step(1),
        "end" => replay.go_to_step(usize::MAX),
        "e" => replay.jump(event.shift_key(), |row| row.failed && !row.folded),
        "p" => replay.jump(event.shift_key(), |row| row.opens_step && sheet.points.read().contains(&row.id)),
        "f" => replay.jump(event.shift_key(), |row| row.opens_step && sheet.is_flagged(&row.id)),
        "[" => sheet.move_active(-1),
        "]" => sheet.move_active(1),
        // A held key must not answer question after question, or submit.
        _ if event.repeat() => return false,
        " " => replay.toggle_play(),
        "d" => sheet.toggle_point(),
        "n" => focus(".question.active .note"),
        "v" => focus(".question.active .value"),
        "c" => focus("#comment"),
        "q" => sheet.quote(),
        vote @ ("y" | "z") => return flags::press(replay, sheet, vote == "y").is_some(),
        "u" => sheet.undo(),
        "x" => return sheet.choose_step().is_some(),
        "enter" => sheet.submit(),
        "/" => super::finder::open(),
        "?" => show_help(),
        letter if matches!(letter.as_bytes(), [b'a'..=b'z']) => {
            return find(&format!(".review [data-key={letter}]:not(#transcript *)"))
                .map(|control| control.click())
                .is_some();
        }
        key => return answer(key, sheet).is_some(),
    }
    true
}

fn answer(key: &str, sheet: Sheet) -> Option<()> {
    let question = sheet.active.get()?;
    let (criterion, answer) = (sheet.criterion(&question)?, sheet.answer_to(&question));
    if !matches!(key.as_bytes(), [b'0'..=b'9' | b'-'] | b"backspace") {
        return None;
    }
    if !sheet.is_ready_for_key(&question) {
        return Some(());
    }
    if matches!(criterion.scale, Scale::Number | Scale::Text) && matches!(key.as_bytes(), [b'1'..=b'9']) {
        // The digit starts the number or text, so it is left to reach the field.
        focus(".question.active .value");
        return None;
    }
    let (answer, move_on) = match key {
        "0" => (abstain(answer, AnswerState::CannotJudge), true),
        "-" => (abstain(answer, AnswerState::NotApplicable), true),
        "backspace" => (abstain(answer, AnswerState::NotAnswered), false),
        "1" if criterion.scale == Scale::Step => return sheet.choose_step(),
        "2" if criterion.scale == Scale::Step => (with_value(answer, NO_STEP.to_owned()), true),
        digit => choose(answer, &criterion, &criterion.levels.get(digit.parse::<usize>().ok()? - 1)?.key),
    };
    sheet.answer(answer, move_on);
    Some(())
}

fn focus(selector: &str) {
    let _ = find(selector).map(|field| field.focus());
}

pub fn show_help() {
    let _ = find("#help")
        .and_then(|help| help.dyn_into::<HtmlDialogElement>().ok())
        .map(|help| help.show_modal());
}

pub fn help() -> AnyView {
    let moving = [
        ("J →", t!("Next step; with Shift, five on", "下一步；加 Shift 前进五步")),
        ("K ←", t!("Previous step; with Shift, five back", "上一步；加 Shift 后退五步")),
        ("Home End", t!("First or last step", "第一步／最后一步")),
        (
            "/",
            t!(
                "Find; Enter for the next match, with Shift the previous",
                "查找；Enter 为下一处，加 Shift 为上一处"
            ),
        ),
        ("Space", t!("Play or pause", "播放／暂停")),
        ("E", t!("Next error; with Shift, the previous", "下一个错误；加 Shift 为上一个")),
        ("F", t!("Next flag; with Shift, the previous", "下一个可疑标记；加 Shift 为上一个")),
        ("P", t!("Next decision point; with Shift, the previous", "下一个决策点；加 Shift 为上一个")),
        ("I", t!("The agent's instructions", "智能体的系统指令")),
        ("O", t!("The outcome", "结果面板")),
        ("W", t!("What the agent knew at this step", "智能体在此步已知的信息")),
        ("T", t!("Timeline", "时间线")),
        ("S", t!("Side by side with another trial", "与其他试次并排对比")),
    ];
    let grading = [
        ("D", t!("Mark or unmark a decision point", "标记／取消决策点")),
        ("1 … 9", t!("Answer and move on", "作答并进入下一题")),
        ("0", t!("Cannot judge", "无法判断")),
        ("-", t!("Not applicable", "不适用")),
        ("⌫", t!("Clear the answer", "清除答案")),
        ("[ ]", t!("Previous or next question", "上一题／下一题")),
        ("N V", t!("Type a note, or a value; Esc leaves it", "输入备注／数值或文本；按 Esc 退出")),
        ("X", t!("This is the first wrong step", "将此步标为最早出错的一步")),
        (
            "Q",
            t!(
                "Quote the selected text. Esc after a find selects its sentence",
                "引用选中的文字。查找后按 Esc 可选中所在句子"
            ),
        ),
        ("Y Z", t!("Confirm or dismiss this step's flag", "确认／驳回此步的可疑标记")),
        ("A", t!("Use the proposed decision points", "采用建议的决策点")),
        ("C", t!("Comment on this step", "评论此步")),
        ("U", t!("Undo", "撤销")),
        ("⏎", t!("Submit and open the next", "提交并打开下一条")),
        ("L", t!("Skip, with a reason", "跳过并说明原因")),
        ("B", t!("Back to the last one submitted", "返回上一条已提交的轨迹")),
    ];
    let list = |title: &'static str, keys: &[(&'static str, &'static str)]| {
        let entry = |&(keys, meaning): &(&'static str, &'static str)| {
            view! { <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()}</dt><dd>{meaning}</dd> }
        };
        view! { <section><h3>{title}</h3><dl>{keys.iter().map(entry).collect_view()}</dl></section> }
    };
    view! {
        <dialog id="help" aria-labelledby="help-title">
            <form class="heading" method="dialog"><h2 id="help-title">{t!("Keyboard shortcuts", "键盘快捷键")}</h2><button>{t!("Close", "关闭")}</button></form>
            <div class="keys">{list(t!("Reading", "阅读"), &moving)} {list(t!("Grading", "评分"), &grading)}</div>
        </dialog>
    }
    .into_any()
}
