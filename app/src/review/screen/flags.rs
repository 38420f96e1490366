//! Confirming and dismissing flags.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::ShownFlag;
use web_sys::Element;

use super::replay::Replay;
use super::sheet::Sheet;
use crate::review::calls::vote_on_flag;
use crate::ui::browser::find_all;

fn index_of(sheet: Sheet, button: &Element) -> Option<usize> {
    let element = button.closest("[data-rule]").ok()??;
    let (rule, span) = (element.get_attribute("data-rule")?, element.get_attribute("data-flagged")?);
    sheet.flags.read().iter().position(|flag| flag.rule == rule && flag.span == span)
}

fn vote_of(button: &Element) -> Option<bool> {
    button.get_attribute("data-vote")?.parse().ok()
}

/// Presses the buttons of the reviewer's votes in the transcript.
pub fn show_votes(sheet: Sheet) {
    sheet.flags.track();
    for button in find_all("#transcript [data-vote]") {
        let vote = index_of(sheet, &button).and_then(|index| sheet.flags.read()[index].vote);
        let _ = button.set_attribute("aria-pressed", &(vote == vote_of(&button)).to_string());
    }
}

/// A second click takes the vote back.
pub fn click(replay: Replay, sheet: Sheet, button: &Element) -> Option<()> {
    let index = index_of(sheet, button)?;
    let vote = vote_of(button).filter(|&vote| Some(vote) != sheet.flags.read()[index].vote);
    send(replay, sheet, index, vote);
    Some(())
}

/// Votes on the selected step's first flag that has no vote, else on its last.
pub fn press(replay: Replay, sheet: Sheet, confirmed: bool) -> Option<()> {
    let (span, flags) = (replay.step_span()?, sheet.flags.get());
    let is_here = |flag: &ShownFlag| flag.span == span && !flag.is_quiet;
    let open = flags.iter().position(|flag| is_here(flag) && flag.vote.is_none());
    send(replay, sheet, open.or(flags.iter().rposition(is_here))?, Some(confirmed));
    Some(())
}

fn send(replay: Replay, sheet: Sheet, index: usize, vote: Option<bool>) {
    let flag = sheet.flags.read()[index].clone();
    sheet.flags.write()[index].vote = vote;
    spawn_local(async move {
        if let Err(failure) = vote_on_flag(replay.key.trajectory, flag.rule, flag.span, vote).await {
            sheet.flags.write()[index].vote = flag.vote;
            sheet.complain(&failure);
        }
    });
}
