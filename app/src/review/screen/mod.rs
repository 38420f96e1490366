//! The island of the review screen: the strip, the outline, the rubric panel and the keys.

mod clock;
mod comments;
mod dividers;
mod finder;
mod flags;
mod focus;
mod growth;
mod help;
mod history;
mod keys;
mod notices;
mod panel;
mod questions;
mod replay;
mod scroller;
mod sheet;
mod strip;
mod sync;
mod theme_picker;
mod themes;
mod tree;

use leptos::prelude::*;
use stepmark_model::{Grading, TrajectoryThemes, User};

use self::dividers::Dividers;
use self::finder::FindBar;
use self::help::HelpDialog;
use self::panel::RubricPanel;
use self::replay::Replay;
use self::sheet::Sheet;
use self::strip::Strip;
use self::tree::OutlineTree;
use super::outline::Outline;

/// `selected` is the node that the link named, if it named one.
#[island]
pub fn ReviewScreen(
    outline: Outline,
    selected: Option<usize>,
    grading: Grading,
    themes: TrajectoryThemes,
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
    view! {
        <Strip replay sheet />
        <FindBar replay />
        <Dividers />
        <OutlineTree replay sheet />
        <RubricPanel replay sheet themes user />
        <HelpDialog />
    }
    .into_any()
}
