//! Which of a sample's scores is its reward: the one behind the log's headline figure.

use serde_json::Value;
use stepmark_model::{Head, Score};

use super::LOG;
use crate::json;

/// Only a finished log has settled its headline, so that copy's header is preferred.
pub fn settle_heads(heads: &mut [Head], sources: &[Value]) {
    let logs = sources.iter().filter(|source| (LOG.recognises)(source));
    if let Some(header) = logs.max_by_key(|log| log["results"].is_object()) {
        heads.iter_mut().for_each(|head| head.reward = reward(header, &head.scores));
    }
}

pub fn reward(header: &Value, scores: &[Score]) -> Option<f64> {
    let results = json::items(&header["results"]["scores"]);
    let declared = [&header["results"]["headline"], &header["eval"]["headline_metric"]];
    let declared = declared.into_iter().find(|declared| declared.is_object()).unwrap_or(&Value::Null);

    let of_result = |result: &Value| named(scores, result["scorer"].as_str(), result["name"].as_str());
    // A log that is unfinished, or whose results use other names, has only its declaration to go by.
    if !results.iter().any(|result| of_result(result).is_some()) {
        return named(scores, declared["scorer"].as_str(), declared["score"].as_str())?.number;
    }
    // Inspect drops a declaration that matches no result, and takes the first.
    let headline = results.iter().find(|result| matches(result, declared)).or(results.first())?;
    of_result(headline)?.number
}

fn matches(result: &Value, declared: &Value) -> bool {
    let fields = [("reducer", "reducer"), ("scorer", "scorer"), ("score", "name")];
    fields.iter().all(|(wanted, own)| declared[wanted].is_null() || declared[wanted] == result[own])
        && declared["metric"].as_str().is_none_or(|metric| result["metrics"].get(metric).is_some())
}

/// A scorer whose value is an object has a score for each key, named `scorer/key`.
fn named<'a>(scores: &'a [Score], scorer: Option<&str>, key: Option<&str>) -> Option<&'a Score> {
    let called = |name: &str| scores.iter().find(|score| score.name == name);
    match (scorer, key) {
        (Some(scorer), Some(key)) => called(&format!("{scorer}/{key}")).or_else(|| called(scorer)),
        (Some(scorer), None) => called(scorer),
        (None, Some(key)) => {
            called(key).or_else(|| scores.iter().find(|score| score.name.ends_with(&format!("/{key}"))))
        }
        (None, None) => scores.first(),
    }
}
