//! Numbers as people read them.

pub use stepmark_model::numbers::{count, duration};

#[cfg(feature = "ssr")]
pub fn bytes(size: i64) -> String {
    match size {
        ..1_000_000 => format!("{} kB", (size + 999) / 1000),
        _ => format!("{:.1} MB", size as f64 / 1e6),
    }
}

/// A fraction from 0 to 1, to one decimal place of a percent.
#[cfg(feature = "ssr")]
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// For an estimate from a few trajectories, whose decimals would mean nothing.
#[cfg(feature = "ssr")]
pub fn whole_percent(share: f64) -> String {
    // Rounding must not make none or all of something that is neither.
    let is_near_an_end = share > 0.0 && share < 0.01 || share > 0.99 && share < 1.0;
    if is_near_an_end { percent(share) } else { format!("{:.0}%", share * 100.0) }
}

/// The day, in UTC.
#[cfg(feature = "ssr")]
pub fn day(ms: i64) -> String {
    chrono::DateTime::from_timestamp_millis(ms).unwrap_or_default().format("%Y-%m-%d").to_string()
}

/// A share with its counts, such as `75.0% (3/4)`.
#[cfg(feature = "ssr")]
pub fn fraction(part: usize, whole: usize) -> String {
    match stepmark_analysis::estimate::share(part, whole) {
        Some(share) => format!("{} ({}/{})", percent(share), count(part), count(whole)),
        None => "–".to_owned(),
    }
}

#[cfg(feature = "ssr")]
pub fn percent_range((low, high): (f64, f64)) -> String {
    format!("{} – {}", percent(low), percent(high))
}

/// A difference of two shares, in percentage points with its sign.
#[cfg(feature = "ssr")]
pub fn points(difference: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:+.1}", (difference * 1000.0).round() / 10.0 + 0.0).replace('-', "−")
}

/// A time in UTC, since the server does not know the reader's zone.
#[cfg(feature = "ssr")]
pub fn moment(ms: i64) -> String {
    chrono::DateTime::from_timestamp_millis(ms).unwrap_or_default().format("%Y-%m-%d %H:%M UTC").to_string()
}

/// A time in the reader's zone.
#[cfg(not(feature = "ssr"))]
pub fn moment(ms: i64) -> String {
    let date = web_sys::js_sys::Date::new(&(ms as f64).into());
    date.to_locale_string(t!("en", "zh-Hans"), &wasm_bindgen::JsValue::UNDEFINED).into()
}

/// The share of a rule's flags that reviewers have confirmed.
#[cfg(feature = "ssr")]
pub fn precision(stepmark_model::Votes { confirmed, total }: stepmark_model::Votes) -> String {
    match total {
        0 => "–".to_owned(),
        _ => tf!(
            "{share}% confirmed, of {total}",
            "{total} 次中确认 {share}%",
            share = (confirmed * 200 / total + 1) / 2
        ),
    }
}

/// With its interval.
#[cfg(feature = "ssr")]
pub fn auroc(
    stepmark_service::Separation { auroc, interval: (low, high), .. }: stepmark_service::Separation,
) -> String {
    format!("{auroc:.2} ({low:.2}–{high:.2})")
}
