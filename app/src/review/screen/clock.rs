//! The reviewer's active time on this review.

use leptos::prelude::*;
use web_sys::js_sys::Date;

/// A longer pause between two signs of life is a break, and counts only this much.
const PATIENCE_MS: f64 = 60_000.0;

#[derive(Clone, Copy)]
pub struct Clock {
    pub active_ms: RwSignal<i64>,
    /// When the reviewer last did something here. Absent while they are in another window.
    last: StoredValue<Option<f64>>,
}

impl Clock {
    pub fn new(active_ms: i64) -> Clock {
        Clock { active_ms: RwSignal::new(active_ms), last: StoredValue::default() }
    }

    /// Runs once in the browser.
    pub fn start(self) {
        self.tick();
        for event in ["keydown", "pointerdown", "pointermove", "wheel", "focus"] {
            window_event_listener_untyped(event, move |_| self.tick());
        }
        window_event_listener_untyped("blur", move |_| {
            self.tick();
            self.last.set_value(None);
        });
    }

    /// Brings the time up to date, and returns it.
    pub fn read(self) -> i64 {
        self.tick();
        self.active_ms.get_untracked()
    }

    fn tick(self) {
        let now = Date::now();
        if let Some(last) = self.last.write_value().replace(now) {
            *self.active_ms.write() += (now - last).clamp(0.0, PATIENCE_MS) as i64;
        }
    }
}
