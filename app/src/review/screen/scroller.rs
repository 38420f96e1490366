//! Keeps the transcript, which the server renders, in step with the island: loads its chunks as they
//! come into view, highlights the selection, and handles clicks inside it.

use std::collections::HashSet;

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::Keyed;
use stepmark_model::paths::review::{chunk_path, review_path};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, HtmlDialogElement, HtmlElement, MouseEvent};

use super::chapters::{self, Marks};
use super::flags;
use super::replay::Replay;
use super::sheet::Sheet;
use crate::ui::browser::{self, closest, find, find_all, number_in};

/// The shares of the transcript's height that show what came before the selection, and what follows it.
const LOOK_BACK: f64 = 0.3;
const LOOK_AHEAD: f64 = 0.25;
/// Every frame costs more as the page grows, so no more chunks than this stay loaded.
const CHUNKS_KEPT: usize = 5;

#[derive(Clone, Copy)]
struct Scroller {
    replay: Replay,
    sheet: Sheet,
    /// Fires when a chunk has been put in.
    loaded: Trigger,
    /// Whether the selected node is still to be scrolled to, once its chunk is here.
    seeking: StoredValue<bool>,
}

fn listen(element: &Element, event: &str, handler: impl Fn(Event) + 'static) {
    let handler = Closure::<dyn Fn(Event)>::new(move |event| untrack(|| handler(event))).into_js_value();
    let _ = element.add_event_listener_with_callback(event, handler.unchecked_ref());
}

pub fn attach(replay: Replay, sheet: Sheet, marks: Memo<Vec<Marks>>) {
    let (Some(transcript), Some(screen)) = (find("#transcript"), find(".review")) else { return };
    let scroller = Scroller { replay, sheet, loaded: Trigger::new(), seeking: StoredValue::new(false) };
    listen(&transcript, "scroll", move |_| scroller.on_scroll());
    listen(&screen, "click", move |event| scroller.on_click(&event));

    Effect::new(move |_| replay.stale_from.get().map(|index| untrack(|| scroller.reload_from(index))));
    Effect::new(move || {
        replay.stale_from.track();
        chapters::show_marks(&marks.read());
    });
    Effect::new(move |was_shut: Option<HashSet<usize>>| {
        replay.reveal.track();
        let shut = replay.shut.get();
        // Here and not in an effect of its own, so that it is done before the selection is measured.
        if was_shut.as_ref() != Some(&shut) {
            chapters::show_folds(replay);
        }
        // A page opened at its beginning stays there, with the standing instructions in view.
        scroller.seeking.set_value(was_shut.is_some() || untrack(|| replay.step()) != 1);
        untrack(|| scroller.seek());
        shut
    });
    Effect::new(move || {
        scroller.loaded.track();
        replay.shut.track();
        scroller.highlight();
    });
    Effect::new(move || {
        scroller.loaded.track();
        let (rows, points) = (replay.rows.read(), sheet.points.read());
        for button in find_all("#transcript [data-mark]") {
            let is_point = number_in(&button, "data-mark")
                .and_then(|index| rows.get(index))
                .is_some_and(|row| points.contains(&row.id));
            let _ = button.set_attribute("aria-pressed", &is_point.to_string());
        }
    });
    Effect::new(move || {
        scroller.loaded.track();
        flags::show_votes(sheet);
    });
    Effect::new(move || {
        let folds = replay.folds.read();
        let hidden: Vec<&str> = folds
            .hidden_planes
            .iter()
            .map(|plane| plane.key())
            .chain((!folds.show_plumbing).then_some("plumbing"))
            .collect();
        let _ = transcript.set_attribute("data-hide", &hidden.join(" "));
    });
    Effect::new(move |timer: Option<Option<TimeoutHandle>>| {
        let span = replay.rows.read().get(replay.selected.get())?.id.clone();
        if let Some(timer) = timer? {
            timer.clear();
        }
        // Browsers limit how often the address may change, and a held key would pass that limit.
        set_timeout_with_handle(move || put_in_address(replay, &span), std::time::Duration::from_millis(100))
            .ok()
    });
}

fn put_in_address(replay: Replay, span: &str) {
    let mut path = review_path(replay.key.trajectory, replay.key.worklist, span);
    if replay.key.worklist.is_none()
        && window().location().search().is_ok_and(|query| query.contains("rubric="))
    {
        path += &format!("&rubric={}", replay.key.rubric_version);
    }
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&path)));
}

/// An element's edges, in pixels from the top of the transcript's visible part.
struct Place {
    top: f64,
    bottom: f64,
    /// That of the visible part, not of the element.
    height: f64,
}

fn place(element: &Element) -> Option<Place> {
    let (view, own) = (find("#transcript")?.get_bounding_client_rect(), element.get_bounding_client_rect());
    Some(Place { top: own.top() - view.top(), bottom: own.bottom() - view.top(), height: view.height() })
}

/// Whether a node's step is on screen.
pub fn is_in_view(index: usize) -> bool {
    let step = find(&format!("#n{index}")).and_then(|node| node.closest(".step").ok()?);
    step.and_then(|step| place(&step))
        .is_some_and(|Place { top, bottom, height }| bottom > 0.0 && top < height - 40.0)
}

impl Scroller {
    fn selected_chunk(self) -> Option<Element> {
        Some(find(&format!("[data-chunk='{}']", self.replay.chunk_of(self.replay.selected.get())))?.into())
    }

    /// The selected node's element, its whole step's when it opens one or is hidden, or its folded chapter's.
    fn target(self) -> Option<Element> {
        if self.replay.is_selection_shut() {
            return self.selected_chunk();
        }
        let index = self.replay.selected.get();
        let node = find(&format!("#n{index}"))?;
        let whole = self.replay.rows.read().get(index)?.opens_step || node.offset_height() == 0;
        if whole { node.closest(".step").ok()? } else { Some(node.into()) }
    }

    fn seek(self) {
        let Some(target) = self.target() else {
            // A thought is shown with its reply, which may end the chunk before.
            let own = self.replay.chunk_of(self.replay.selected.get());
            let waiting = |number: usize| find(&format!(".waiting[data-chunk='{number}']"));
            if let Some(chunk) = waiting(own).or_else(|| waiting(own.checked_sub(1)?)) {
                self.load(chunk);
            }
            return;
        };
        if self.seeking.get_value() && target.tag_name() == "DETAILS" {
            let _ = target.set_attribute("open", "");
        }
        if std::mem::take(&mut *self.seeking.write_value())
            && let (Some(Place { top, bottom, height }), Some(transcript)) =
                (place(&target), find("#transcript"))
            && (top < 0.0 || bottom > height * (1.0 - LOOK_AHEAD))
        {
            // A tall step takes the room of what came before it first.
            let above = (height * (1.0 - LOOK_AHEAD) - (bottom - top)).min(height * LOOK_BACK).max(8.0);
            transcript.set_scroll_top(transcript.scroll_top() + (top - above) as i32);
        }
        if std::mem::take(&mut *self.replay.seeks_flag.write_value())
            && let Ok(Some(flag)) = target.query_selector(".flag")
        {
            browser::scroll_nearest(flag.unchecked_ref());
        }
        self.load_nearby();
    }

    fn highlight(self) {
        find_all("#transcript .current")
            .iter()
            .for_each(|element| drop(element.class_list().remove_1("current")));
        if let Some(chunk) = self.selected_chunk().filter(|_| self.replay.is_selection_shut()) {
            let _ = chunk.class_list().add_1("current");
        }
        let Some(node) = find(&format!("#n{}", self.replay.selected.get())) else { return };
        for element in node.closest(".step").ok().flatten().into_iter().chain([node.into()]) {
            let _ = element.class_list().add_1("current");
        }
    }

    fn load_nearby(self) {
        // A folded chapter needs loading only if it lacks its heading.
        let waiting = find_all("#transcript > .waiting:is(:not(.shut), :empty)");
        let after = waiting.partition_point(|chunk| {
            place(chunk).is_some_and(|Place { bottom, height, .. }| bottom < -height)
        });
        let near = waiting
            .into_iter()
            .skip(after)
            .take_while(|chunk| place(chunk).is_some_and(|Place { top, height, .. }| top < 2.0 * height));
        near.for_each(|chunk| self.load(chunk));
    }

    /// Empties the chunks farthest from the selection. Each keeps its heading and its height, so nothing moves.
    fn unload_distant(self) {
        let selected = self.replay.chunk_of(self.replay.selected.get());
        let mut loaded: Vec<(usize, HtmlElement)> = find_all("#transcript > .chunk:not(.waiting)")
            .into_iter()
            .filter_map(|chunk| Some((number_in(&chunk, "data-chunk")?, chunk)))
            .collect();
        loaded.sort_by_key(|(number, _)| number.abs_diff(selected));
        for (number, chunk) in loaded.into_iter().skip(CHUNKS_KEPT) {
            let Some(Place { top, bottom, height }) = place(&chunk) else { continue };
            if bottom < -2.0 * height || top > 3.0 * height {
                if !chunk.class_list().contains("shut") {
                    let _ = chunk.set_attribute("style", &format!("--height:{}px", bottom - top));
                }
                let _ = chunk.set_attribute("data-source", &chunk_path(self.replay.key.trajectory, number));
                let _ = chunk.class_list().add_1("waiting");
                find_all(&format!("[data-chunk='{number}'] > :not(.chapter)"))
                    .iter()
                    .for_each(|step| step.remove());
            }
        }
    }

    /// Loads the chunks from this row on again, and makes room for new ones.
    fn reload_from(self, index: usize) -> Option<()> {
        let (transcript, chunks) = (find("#transcript")?, self.replay.chunks.read().len());
        find_all("#transcript > .empty")
            .iter()
            .chain(find_all("#transcript > .chunk").iter().skip(chunks))
            .for_each(|gone| gone.remove());
        for number in self.replay.chunk_of(index)..chunks {
            let selector = format!("[data-chunk='{number}']");
            if find(&selector).is_none() {
                let place = format!(
                    r#"<div class="chunk waiting" data-chunk="{number}" style="--height:2000px"></div>"#
                );
                transcript.insert_adjacent_html("beforeend", &place).ok()?;
            }
            let chunk = find(&selector)?;
            chunk.set_attribute("data-source", &chunk_path(self.replay.key.trajectory, number)).ok()?;
            if chunk.class_list().contains("waiting") {
                chunk.set_inner_html("");
            } else {
                self.load(chunk);
            }
        }
        chapters::show_folds(self.replay);
        self.load_nearby();
        Some(())
    }

    fn load(self, chunk: HtmlElement) {
        let Some(address) = chunk.get_attribute("data-source") else { return };
        let _ = chunk.remove_attribute("data-source");
        spawn_local(async move {
            let Some(html) = browser::fetch_html(&address).await else {
                let _ = chunk.set_attribute("data-source", &address);
                return set_timeout(move || self.seek(), std::time::Duration::from_secs(2));
            };
            // What the reader is looking at must not move when a chunk above it takes its real height.
            let anchor = untrack(|| self.target()).filter(|target| {
                place(target).is_some_and(|Place { top, bottom, height }| bottom > 0.0 && top < height)
            });
            let edge = |chunk: &Element| match &anchor {
                Some(anchor) => place(anchor).map(|Place { top, .. }| top),
                None => place(chunk).map(|Place { bottom, .. }| bottom),
            };
            let before = edge(&chunk).filter(|_| {
                anchor.is_some()
                    || place(&chunk).is_some_and(|Place { top, bottom, height }| top < 0.0 && bottom < height)
            });
            chunk.set_inner_html(&html);
            let _ = chunk.class_list().remove_1("waiting");
            number_in(&chunk, "data-chunk").and_then(chapters::show_expanded);
            if let (Some(before), Some(after), Some(transcript)) = (before, edge(&chunk), find("#transcript"))
            {
                transcript.set_scroll_top(transcript.scroll_top() + (after - before) as i32);
            }
            self.loaded.notify();
            untrack(|| if self.seeking.get_value() { self.seek() } else { self.follow_reader() });
            untrack(|| self.unload_distant());
        });
    }

    fn on_scroll(self) {
        self.load_nearby();
        self.follow_reader();
    }

    /// Once the reader has scrolled the selection out of view, it moves to the nearest step in view.
    fn follow_reader(self) {
        // A selection whose chunk has been unloaded is out of view too.
        let Some(Place { top, bottom, height }) = self
            .target()
            .or_else(|| self.selected_chunk())
            .and_then(|target| place(&target))
            .filter(|_| !self.seeking.get_value())
        else {
            return;
        };
        if bottom > 0.0 && top < height || browser::is_writing() {
            return;
        }
        let steps = find_all("#transcript :is(.chunk:not(.shut) > .step[data-node], .shut > .chapter)");
        let first =
            steps.partition_point(|step| place(step).is_some_and(|Place { bottom, .. }| bottom < 40.0));
        let mut in_view = steps[first..]
            .iter()
            .take_while(|step| place(step).is_some_and(|Place { top, .. }| top < height - 40.0));
        let nearest = if bottom <= 0.0 { in_view.next() } else { in_view.last() };
        if let Some(index) = nearest.and_then(|step| number_in(step, "data-node")) {
            self.replay.selected.set(index);
        }
    }

    /// Shows the span that a panel's link leads to, without loading the page again.
    fn follow_link(self, click: &MouseEvent) -> Option<()> {
        let link =
            closest(click, "#sheet a[data-goes-to]").filter(|_| !click.ctrl_key() && !click.meta_key())?;
        let index = self.replay.index_of(&link.get_attribute("data-goes-to")?)?;
        click.prevent_default();
        self.replay.uncover(index);
        self.replay.arrived.notify();
        find("#sheet:modal")?.unchecked_into::<HtmlDialogElement>().close();
        Some(())
    }

    fn on_click(self, event: &Event) {
        if let Some(index) =
            closest(event, "#transcript [data-node]").and_then(|node| number_in(&node, "data-node"))
        {
            self.replay.selected.set(index);
            if closest(event, ".chapter").is_some() {
                self.replay.toggle_chapter();
            }
            // Text is selected as evidence for the question at hand, which must stay so.
            if browser::selected_text("#transcript").is_none() && !self.replay.is_selection_shut() {
                self.sheet.follow_step();
            }
        }
        if let Some(button) = closest(event, "[data-vote]") {
            flags::click(self.replay, self.sheet, &button);
        }
        if closest(event, "[data-mark]").is_some() {
            self.sheet.toggle_point();
        }
        let Some(click) = event.dyn_ref::<MouseEvent>() else { return };
        self.follow_link(click);
        // After a click, Enter and Space are shortcuts again and do not press the button a second time.
        if click.detail() > 0 && closest(event, "button, summary, a").is_some() {
            browser::blur();
        }
        // The click has selected the step, so its link need not load the page again.
        if closest(event, "a.step-link").is_some() && !click.ctrl_key() && !click.meta_key() {
            event.prevent_default();
        }
    }
}
