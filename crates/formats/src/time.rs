//! Times and durations, as nanoseconds.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime};
use serde_json::Value;

use crate::json;

/// A unit of time. Its value is the power of ten that turns it into nanoseconds.
#[derive(Clone, Copy)]
pub enum Unit {
    Seconds = 9,
    Millis = 6,
    Micros = 3,
    Nanos = 0,
}

/// A count of `unit`s. Decimals are converted digit by digit, since a float cannot hold today in nanoseconds.
pub fn nanos(value: &Value, unit: Unit) -> Option<i64> {
    let places = unit as usize;
    let digits = json::digits(value)?;
    let float = json::number(value)? * 10f64.powi(places as i32);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if digits.contains(['e', 'E']) {
        return (float.abs() < 9e18).then_some(float.round() as i64);
    }
    format!("{whole}{fraction:0<places$.places$}").parse().ok()
}

pub fn millis(value: &Value) -> Option<i64> {
    nanos(value, Unit::Millis)
}

/// A moment: a date and time as text, UTC unless it names a zone, or a count since 1970. The count's
/// size tells its unit, which is unambiguous from 1973 on.
pub fn moment(value: &Value) -> Option<i64> {
    let Some(count) = json::number(value) else {
        return date_time(value.as_str()?);
    };
    let unit = match count.abs() {
        ..1e11 => Unit::Seconds,
        ..1e14 => Unit::Millis,
        ..1e17 => Unit::Micros,
        _ => Unit::Nanos,
    };
    nanos(value, unit)
}

/// Only spellings that put the year first or name the month: 01/02/2026 could be either of two days.
fn date_time(text: &str) -> Option<i64> {
    let text = text.trim();
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)) {
        return time.timestamp_nanos_opt();
    }
    if !text.get(..4)?.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Python's logging writes a comma before the milliseconds.
    let text = text.replace(['/', '年', '月'], "-").replace('日', "").replace(',', ".");
    if let Ok(time) = text.parse::<DateTime<FixedOffset>>() {
        return time.timestamp_nanos_opt();
    }
    let text = text.replace('T', " ");
    let layouts = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y%m%d %H%M%S%.f"];
    let read = |layout: &str| {
        let zoned = DateTime::parse_from_str(&text, &format!("{layout} %#z")).map(|time| time.naive_utc());
        zoned.or_else(|_| NaiveDateTime::parse_from_str(&text, layout)).ok()
    };
    let midnight = || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0);
    layouts.into_iter().find_map(read).or_else(midnight)?.and_utc().timestamp_nanos_opt()
}
