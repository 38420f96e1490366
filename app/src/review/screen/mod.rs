//! The island of the review screen: the strip, the outline, the rubric panel and the keys.

mod clock;
mod comments;
mod dividers;
mod finder;
mod flags;
mod focus;
mod growth;
mod history;
mod keys;
mod panel;
mod replay;
mod scroller;
mod sheet;
mod strip;
mod sync;
mod tree;

use leptos::prelude::*;
use stepmark_model::{Grading, User};

use self::replay::Replay;
use self::sheet::Sheet;
use super::outline::Outline;

/// `selected` is the node that the link named, if it named one.
#[island]
pub fn ReviewScreen(
    outline: Outline,
    selected: Option<usize>,
    grading: Grading,
    user: User,
) -> impl IntoView {
    let Outline { revision, is_live, rows } = outline;
    let replay = Replay::new(grading.key, rows, selected);
    let sheet = Sheet::new(grading, &user, replay);
    Effect::new(move || {
        untrack(|| {
            scroller::attach(replay, sheet);
            keys::attach(replay, sheet);
            sheet.start();
            if is_live {
                growth::watch(replay, revision);
            }
        })
    });
    view! { {strip::strip(replay, sheet)} {finder::bar(replay)} {dividers::both()} {tree::tree(replay, sheet)} {panel::panel(replay, sheet, &user)} {keys::help()} }.into_any()
}
