//! Keyboard shortcuts.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use stepmark_model::{AnswerState, NO_STEP, Question, Scale};

use super::replay::{Direction, Replay};
use super::sheet::Sheet;
use super::{finder, flags, help};
use crate::rubrics::answering::{AnswerChange, abstain, choose, with_value};
use crate::ui::browser::{self, closest, find, find_all};

pub fn attach(replay: Replay, sheet: Sheet) {
    window_event_listener(leptos::ev::focusin, move |_| {
        if browser::is_writing() && replay.playing.get_untracked() {
            replay.playing.set(false);
        }
    });
    window_event_listener(leptos::ev::keydown, move |event| {
        if browser::is_composing(&event) || event.alt_key() || find("dialog:modal").is_some() {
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
    let direction = Direction::of_key(event);
    if replay.is_selection_shut() && acts_on_step(&key.to_lowercase(), sheet) {
        // Nothing is said about a step unseen. It opens, and the key must be pressed again.
        replay.select(replay.selected.get());
        return true;
    }
    // Lower case, so that Caps Lock changes nothing.
    match key.to_lowercase().as_str() {
        "j" | "arrowright" => (0..stride).for_each(|_| replay.forward()),
        "k" | "arrowleft" => (0..stride).for_each(|_| replay.back()),
        "home" => replay.go_to_step(1),
        "end" => replay.go_to_step(usize::MAX),
        "e" => replay.jump(direction, |row| row.failed && !row.folded),
        "p" => {
            let stops = [sheet.points.get(), sheet.open_proposals()].concat();
            replay.jump(direction, |row| row.opens_step && stops.contains(&row.id));
        }
        "f" => {
            replay.jump(direction, |row| row.opens_step && sheet.is_flagged(&row.id));
            replay.seeks_flag.set_value(true);
        }
        "tab" => {
            start_tabbing_at_selection(event);
            return false;
        }
        "," => replay.skim(Direction::Backwards),
        "." => replay.skim(Direction::Forwards),
        "[" => sheet.move_active(-1),
        "]" => sheet.move_active(1),
        // A held key must not answer question after question, or submit.
        _ if event.repeat() => return false,
        ";" => replay.toggle_chapter(),
        ":" => replay.toggle_chapters(),
        "=" | "+" => find_all("#transcript .step.current a.more").iter().for_each(|link| link.click()),
        "r" if find("[data-key=r]").is_none() => {
            let why =
                t!("There is no passing trial to show beside this one.", "没有可与之并排对比的通过试次。");
            sheet.complaint.set(Some(why.to_owned()));
        }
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
        "/" => finder::open(),
        "?" => help::open(),
        letter if matches!(letter.as_bytes(), [b'a'..=b'z']) => {
            return find(&format!(".review [data-key={letter}]:not(#transcript *)"))
                .map(|control| control.click())
                .is_some();
        }
        key => return answer(key, sheet).is_some(),
    }
    true
}

/// From the transcript itself, Tab would go to its very first link, and the selection would follow.
fn start_tabbing_at_selection(event: &KeyboardEvent) -> Option<()> {
    find("#transcript:focus").filter(|_| !event.shift_key())?;
    let step = find("#transcript .step.current")?;
    step.set_tab_index(-1);
    browser::focus_in_place(&step);
    Some(())
}

fn acts_on_step(key: &str, sheet: Sheet) -> bool {
    let is_about_step = |question: &Question| !question.span.is_empty() || sheet.asks_for_step(question);
    matches!(key, "d" | "x" | "y" | "z" | "c" | "g" | "=" | "+")
        || is_answer(key) && sheet.active.read().as_ref().is_some_and(is_about_step)
}

fn is_answer(key: &str) -> bool {
    matches!(key.as_bytes(), [b'0'..=b'9' | b'-'] | b"backspace")
}

fn answer(key: &str, sheet: Sheet) -> Option<()> {
    let question = sheet.active.get()?;
    let (criterion, answer) = (sheet.criterion(&question)?, sheet.answer_to(&question));
    if !is_answer(key) {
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
    let change = match key {
        "0" => AnswerChange::moving_on(abstain(answer, AnswerState::CannotJudge)),
        "-" => AnswerChange::moving_on(abstain(answer, AnswerState::NotApplicable)),
        "backspace" => AnswerChange::staying(abstain(answer, AnswerState::NotAnswered)),
        "1" if criterion.scale == Scale::Step => return sheet.choose_step(),
        "2" if criterion.scale == Scale::Step => {
            AnswerChange::moving_on(with_value(answer, NO_STEP.to_owned()))
        }
        digit => choose(answer, &criterion, &criterion.levels.get(digit.parse::<usize>().ok()? - 1)?.key),
    };
    sheet.answer(change);
    Some(())
}

fn focus(selector: &str) {
    if let Some(field) = find(selector) {
        let _ = field.focus();
    }
}
