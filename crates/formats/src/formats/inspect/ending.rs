//! Whether a log has all its samples, and a sample all its steps.

use serde_json::Value;
use stepmark_model::{Phrase, phrase};

use super::LOG;
use crate::json;
use crate::unread::quoted;

/// What is wrong if the log with this `header` has only `held` samples, each epoch counted. The source
/// record of any of its trajectories will do as the header. Anything but an Inspect log has nothing wrong.
pub fn missing_trials(header: &Value, held: usize) -> Option<Phrase> {
    if !(LOG.recognises)(header) {
        return None;
    }
    let planned = planned(header);
    let count = match planned {
        Some(planned) => phrase!("{held} of {planned} samples", "{planned} 个样本中的 {held} 个"),
        None => phrase!("{held} of an unknown number of samples", "{held} 个样本（总数未知）"),
    };
    let Phrase { en, zh } = count;
    match header["status"].as_str().unwrap_or("started") {
        "success" if planned.is_none_or(|planned| held >= planned) => None,
        "success" => Some(phrase!(
            "This Inspect log has only {en}. Import the complete log.",
            "这份 Inspect 日志只有 {zh}。请导入完整的日志。"
        )),
        status => Some(phrase!(
            "This Inspect log is unfinished: its status is {status}, and it has {en}. Let it finish, or run `inspect eval-retry`, and import it again.",
            "这份 Inspect 日志未完成：状态为 {status}，包含 {zh}。请等待评测结束或运行 `inspect eval-retry`，然后重新导入。",
            status = quoted(status)
        )),
    }
}

fn count(value: &Value) -> Option<usize> {
    json::integer(value)?.try_into().ok()
}

/// The samples that were to run, times the epochs, less those that early stopping spared.
fn planned(header: &Value) -> Option<usize> {
    let (results, eval) = (&header["results"], &header["eval"]);
    let epochs = count(&eval["config"]["epochs"]).unwrap_or(1);
    let stated = count(&results["total_samples"]).filter(|&total| total > 0);
    let total = stated.or_else(|| Some(selected(eval)?.saturating_mul(epochs)))?;
    Some(total.saturating_sub(json::items(&results["early_stopping"]["early_stops"]).len()))
}

/// `dataset.samples` is the size of the whole data set, before `limit` or `sample_id` chose from it.
fn selected(eval: &Value) -> Option<usize> {
    if let Some(ids) = eval["dataset"]["sample_ids"].as_array() {
        return Some(ids.len());
    }
    // It may be a pattern, or name the samples of other tasks.
    if !eval["config"]["sample_id"].is_null() {
        return None;
    }
    let (size, limit) = (count(&eval["dataset"]["samples"])?, &eval["config"]["limit"]);
    let (start, end) = (count(&limit[0]).unwrap_or(0), count(&limit[1]).or(count(limit)).unwrap_or(size));
    Some(end.min(size).saturating_sub(start))
}

/// Says so if every copy of the sample was stopped before its end.
pub fn unfinished_sample(sources: &[Value]) -> Option<Phrase> {
    (!sources.is_empty() && sources.iter().all(was_stopped)).then(|| {
        phrase!(
            "The evaluation stopped before this sample had ended. Run it again with `inspect eval-retry`, and import that log.",
            "评测在此样本结束之前就停止了。请用 `inspect eval-retry` 重新运行，并导入新的日志。"
        )
    })
}

fn was_stopped(log: &Value) -> bool {
    let sample = &log["samples"][0];
    let is_scored = sample["scores"].as_object().is_some_and(|scores| !scores.is_empty());
    let was_cancelled =
        sample["error"]["message"].as_str().is_some_and(|error| error.starts_with("CancelledError"));
    let has_ended = sample["error"].is_null() && !sample["total_time"].is_null();
    let log_stopped = (LOG.recognises)(log) && log["status"] != "success";
    was_cancelled || log_stopped && !is_scored && !has_ended
}
