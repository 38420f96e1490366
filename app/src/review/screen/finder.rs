//! Find within a trajectory. The server says which spans hold the text, since most are not loaded. This
//! moves among them, and `find.js` unfolds and highlights the hit that the bar's attributes name.

use std::collections::HashSet;
use std::time::Duration;

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::paths::review::span_path;
use stepmark_model::{Found, MAX_SEARCH};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::replay::{Direction, Replay};
use crate::review::calls::find_text;
use crate::ui::browser::{self, find};
use crate::ui::language::say;
use crate::ui::numbers::count;

const TYPING_PAUSE: Duration = Duration::from_millis(200);

/// A text, and the spans that hold it.
#[derive(Default)]
struct Matches {
    text: String,
    spans: Vec<Found>,
}

#[derive(Clone, Copy, PartialEq)]
struct Hit {
    row: usize,
    /// Which of that row's hits it is, from 0.
    nth: usize,
}

#[derive(Clone, Copy)]
struct Finder {
    replay: Replay,
    typed: RwSignal<String>,
    /// The server's last answer.
    answer: RwSignal<Matches>,
    /// Which hit is shown, from 0, counting through all the spans.
    at: RwSignal<usize>,
    /// Rises with each move, so that moving to the only hit shows it again.
    moves: RwSignal<usize>,
    trouble: RwSignal<Option<String>>,
}

/// Shows the bar, ready for typing.
pub fn open() {
    let (Some(bar), Some(field)) = (find("#find"), find("#find input")) else { return };
    bar.set_hidden(false);
    let _ = field.focus();
    field.unchecked_into::<HtmlInputElement>().select();
}

fn close() {
    let (Some(bar), Some(transcript)) = (find("#find"), find("#transcript")) else { return };
    bar.set_hidden(true);
    let _ = transcript.focus();
}

/// The text that a search result's link asks to find.
fn asked_by_link() -> Option<String> {
    let query = window().location().search().ok()?;
    let value = query.split(['?', '&']).find_map(|pair| pair.strip_prefix("find="))?;
    Some(web_sys::js_sys::decode_uri_component(&value.replace('+', " ")).ok()?.into())
}

impl Finder {
    fn total(self) -> usize {
        self.answer.read().spans.iter().map(|found| found.times).sum()
    }

    /// The one that is shown.
    fn hit(self) -> Option<Hit> {
        let mut left = self.at.get();
        for Found { span, times } in &self.answer.read().spans {
            if left < *times {
                return Some(Hit { row: self.replay.index_of(span)?, nth: left });
            }
            left -= times;
        }
        None
    }

    fn ask(self) {
        let text = self.typed.get_untracked();
        spawn_local(async move {
            let answer = find_text(self.replay.key.trajectory, text.clone()).await;
            untrack(|| match answer {
                _ if self.typed.get() != text => {}
                Ok(found) => self.take(text, found),
                Err(failure) => {
                    self.answer.set(Default::default());
                    self.trouble.set(Some(say(&failure.error.message)));
                }
            });
        });
    }

    /// Starts at the first hit from the selection on. Plumbing counts only if it is what is selected.
    fn take(self, text: String, found: Vec<Found>) {
        let first = self.replay.rows.with(|rows| {
            let ahead = rows.get(self.replay.selected.get()..).unwrap_or_default();
            let in_plumbing = ahead.first().is_some_and(|row| row.folded);
            let ahead: HashSet<&str> =
                ahead.iter().filter(|row| row.folded == in_plumbing).map(|row| row.id.as_str()).collect();
            found.iter().position(|found| ahead.contains(found.span.as_str())).unwrap_or(0)
        });
        let at = found[..first].iter().map(|found| found.times).sum();
        self.trouble.set(None);
        self.answer.set(Matches { text, spans: found });
        self.show(at);
    }

    fn show(self, at: usize) {
        self.at.set(at);
        *self.moves.write() += 1;
        if let Some(hit) = self.hit() {
            self.replay.uncover(hit.row);
        }
    }

    fn step(self, direction: Direction) {
        let total = self.total();
        if self.answer.read().text != self.typed.get() {
            self.ask();
        } else if total > 0 {
            self.show(direction.around(self.at.get(), 1, total));
        }
    }

    fn on_key(self, event: &KeyboardEvent) {
        match event.key().as_str() {
            _ if browser::is_composing(event) => return,
            "Enter" if browser::closest(event, "input").is_some() => self.step(Direction::of_key(event)),
            "Escape" => close(),
            _ => return,
        }
        event.stop_propagation();
        event.prevent_default();
    }

    fn status(self) -> String {
        match (self.trouble.get(), self.total()) {
            (Some(trouble), _) => trouble,
            _ if self.answer.read().text.trim().is_empty() => String::new(),
            (_, 0) => t!("No matches", "没有匹配项").to_owned(),
            (_, total) => tf!(
                "{at} of {total}",
                "第 {at} 处，共 {total} 处",
                at = count(self.at.get() + 1),
                total = count(total)
            ),
        }
    }
}

#[component]
pub fn FindBar(replay: Replay) -> AnyView {
    let finder = Finder {
        replay,
        typed: RwSignal::default(),
        answer: RwSignal::default(),
        at: RwSignal::default(),
        moves: RwSignal::default(),
        trouble: RwSignal::default(),
    };
    Effect::new(move || {
        if let (Some(text), Some(bar)) = (asked_by_link(), find("#find")) {
            bar.set_hidden(false);
            finder.typed.set(text);
            finder.ask();
        }
    });
    let on_input = move |text: String| {
        finder.typed.set(text.clone());
        let ask = move || {
            if finder.typed.get_untracked() == text && finder.answer.read_untracked().text != text {
                finder.ask();
            }
        };
        set_timeout(ask, TYPING_PAUSE);
    };
    let hit = Memo::new(move |_| finder.hit());
    let in_plumbing = move || {
        let row = replay.rows.read().get(hit.get()?.row).filter(|row| row.folded)?.clone();
        let details = span_path(replay.key.trajectory, &row.id);
        Some(view! {
            <a data-load="sheet" href=details>
                {t!("In plumbing: show", "在框架内部：查看")}
            </a>
        })
    };
    let previous = move |_| finder.step(Direction::Backwards);
    let next = move |_| finder.step(Direction::Forwards);
    let label = t!("Find in this trajectory", "在此轨迹中查找");
    view! {
        <div
            id="find"
            role="search"
            aria-label=label
            hidden
            data-text=move || finder.answer.read().text.clone()
            data-row=move || hit.get().map(|hit| hit.row)
            data-nth=move || hit.get().map(|hit| hit.nth)
            data-moves=move || finder.moves.get()
            on:keydown=move |event| finder.on_key(&event)
        >
            <input
                maxlength=MAX_SEARCH
                placeholder=label
                aria-label=label
                prop:value=move || finder.typed.get()
                on:input:target=move |event| on_input(event.target().value())
            />
            <span class="muted" role="status">
                {move || finder.status()}
            </span>
            {in_plumbing}
            <button class="quiet" aria-label=t!("Previous match", "上一处") on:click=previous>
                "↑"
            </button>
            <button class="quiet" aria-label=t!("Next match", "下一处") on:click=next>
                "↓"
            </button>
            <button class="quiet" aria-label=t!("Close the find bar", "关闭查找栏") on:click=|_| close()>
                "×"
            </button>
        </div>
    }
    .into_any()
}
