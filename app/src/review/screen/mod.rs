//! The island of the review screen: the strip, the outline, the rubric panel and the keys.

mod chapters;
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
mod marks;
mod notices;
mod panel;
mod proposals;
mod questions;
mod quotes;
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
use self::quotes::QuotedText;
use self::replay::Replay;
use self::sheet::Sheet;
use self::strip::Strip;
use self::tree::OutlineTree;
use super::outline::Outline;

/// `selected` is the node that the link named, if it named one. `shut` are the chapters that are folded.
#[island]
pub fn ReviewScreen(
    outline: Outline,
    selected: Option<usize>,
    shut: Vec<usize>,
    grading: Grading,
    themes: TrajectoryThemes,
    user: User,
) -> impl IntoView {
    let Outline { revision, is_live, rows, chapters } = outline;
    let replay = Replay::new(grading.key, rows, chapters, selected);
    replay.shut.set(shut.into_iter().collect());
    let sheet = Sheet::new(grading, &user, replay);
    let marks = Memo::new(move |_| chapters::marks(replay, sheet));
    Effect::new(move || {
        untrack(|| {
            scroller::attach(replay, sheet, marks);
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
        <OutlineTree replay sheet marks />
        <RubricPanel replay sheet themes user />
        <QuotedText sheet />
        <HelpDialog is_guest=sheet.outbox.is_guest />
    }
    .into_any()
}
