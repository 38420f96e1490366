//! A write that names what it saw. It is merged with what has changed since, or refused where the two clash.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Phrase, Result, opening, phrase};

/// How many characters of each version a refusal quotes.
const QUOTED: usize = 500;

#[derive(Clone, Debug)]
pub struct Edit<T> {
    /// The value that the writer started from. Without it, `wanted` replaces whatever is stored.
    pub seen: Option<T>,
    pub wanted: T,
}

impl<T> From<T> for Edit<T> {
    fn from(wanted: T) -> Edit<T> {
        Edit { seen: None, wanted }
    }
}

impl<T: Clone> From<&T> for Edit<T> {
    fn from(wanted: &T) -> Edit<T> {
        wanted.clone().into()
    }
}

impl<T> Edit<T> {
    pub fn new(seen: T, wanted: T) -> Edit<T> {
        Edit { seen: Some(seen), wanted }
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> Edit<U> {
        Edit { seen: self.seen.map(&change), wanted: change(self.wanted) }
    }
}

impl<T: Serialize + DeserializeOwned> Edit<T> {
    /// What to store in place of `stored`. The caller holds the lock on it.
    pub fn onto(self, stored: &T) -> Result<T> {
        self.resolve(stored, merge)
    }

    /// For a value whose parts make sense only together, so that any other change clashes with this one.
    pub fn onto_whole(self, stored: &T) -> Result<T> {
        self.resolve(stored, |path, versions, clashes| match versions {
            Versions { seen, yours, stored } if stored == seen || stored == yours => {
                Merged { value: yours.clone(), seen: seen.clone() }
            }
            _ => clashing(path, versions, clashes),
        })
    }

    fn resolve(self, stored: &T, merge: fn(&str, Versions, &mut Vec<Phrase>) -> Merged) -> Result<T> {
        let Some(seen) = &self.seen else { return Ok(self.wanted) };
        let [seen, yours, stored] =
            [seen, &self.wanted, stored].map(|value| serde_json::to_value(value).map_err(Error::unavailable));
        let mut clashes = Vec::new();
        let merged = merge("", Versions { seen: &seen?, yours: &yours?, stored: &stored? }, &mut clashes);
        if clashes.is_empty() {
            return serde_json::from_value(merged.value).map_err(Error::unavailable);
        }
        let heading = phrase!(
            "This was changed after you opened it, so nothing was saved.",
            "你打开之后，此内容已被修改，因此未保存。"
        );
        let message = Phrase::lines([&heading].into_iter().chain(&clashes));
        Err(Error::conflict(message).to_overrule_with(&merged.seen))
    }
}

/// Both versions of something that was changed twice.
pub fn clash(stored: &Phrase, yours: &Phrase) -> Phrase {
    Phrase {
        en: format!("saved is “{}”, and yours is “{}”.", stored.en, yours.en),
        zh: format!("已保存的是“{}”，你的是“{}”。", stored.zh, yours.zh),
    }
}

/// What is absent is null.
#[derive(Clone, Copy)]
struct Versions<'a> {
    seen: &'a Value,
    yours: &'a Value,
    stored: &'a Value,
}

struct Merged {
    value: Value,
    /// What was seen, with the stored value wherever there is a clash.
    seen: Value,
}

fn merge(path: &str, versions: Versions, clashes: &mut Vec<Phrase>) -> Merged {
    let Versions { seen, yours, stored } = versions;
    if yours == seen || yours == stored {
        return Merged { value: stored.clone(), seen: seen.clone() };
    }
    if stored == seen {
        return Merged { value: yours.clone(), seen: seen.clone() };
    }
    if seen.is_object() && yours.is_object() && stored.is_object() {
        return merge_fields(path, versions, clashes);
    }
    if let Some(merged) = merge_lists(path, versions, clashes) {
        return merged;
    }
    clashing(path, versions, clashes)
}

fn clashing(path: &str, Versions { yours, stored, .. }: Versions, clashes: &mut Vec<Phrase>) -> Merged {
    let both = clash(&quoted(stored), &quoted(yours));
    clashes.push(if path.is_empty() { both } else { both.at(&phrase!("{path}", "{path}")) });
    Merged { value: yours.clone(), seen: stored.clone() }
}

fn merge_fields(path: &str, versions: Versions, clashes: &mut Vec<Phrase>) -> Merged {
    let Versions { seen, yours, stored } = versions;
    let (mut value, mut rebased, mut done) = (Map::new(), Map::new(), HashSet::new());
    let names = [seen, yours, stored].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    for name in names.filter(|name| done.insert(*name)) {
        let inner = if path.is_empty() { name.clone() } else { format!("{path} › {name}") };
        let field = Versions { seen: &seen[name], yours: &yours[name], stored: &stored[name] };
        let merged = merge(&inner, field, clashes);
        for (fields, field) in [(&mut value, merged.value), (&mut rebased, merged.seen)] {
            if !field.is_null() {
                fields.insert(name.clone(), field);
            }
        }
    }
    Merged { value: value.into(), seen: rebased.into() }
}

/// A list as an object, by what each entry is known by: its key, its name or else its value. Nothing
/// if entries are known only by their place, as weights are.
fn by_identity(list: &Value) -> Option<(Vec<String>, Value)> {
    let (mut order, mut entries) = (Vec::new(), Map::new());
    for entry in list.as_array()? {
        let name = entry["key"].as_str().or(entry["name"].as_str()).or(entry.as_str());
        let identity = name.map_or_else(|| entry.to_string(), str::to_owned);
        if entry.is_f64() || entries.insert(identity.clone(), entry.clone()).is_some() {
            return None;
        }
        order.push(identity);
    }
    Some((order, entries.into()))
}

fn is_ordered_alike(one: &[String], other: &[String]) -> bool {
    let (in_one, in_other) = (HashSet::<_>::from_iter(one), HashSet::<_>::from_iter(other));
    one.iter().filter(|each| in_other.contains(each)).eq(other.iter().filter(|each| in_one.contains(each)))
}

/// `order`, with each entry that only `other` has put after the one that it follows there.
fn with_additions(order: &[String], other: &[String]) -> Vec<String> {
    let (mut order, mut next) = (order.to_vec(), 0);
    for identity in other {
        match order.iter().position(|known| known == identity) {
            Some(place) => next = place,
            None => order.insert(next, identity.clone()),
        }
        next += 1;
    }
    order
}

/// Nothing if the lists cannot be merged entry by entry.
fn merge_lists(path: &str, versions: Versions, clashes: &mut Vec<Phrase>) -> Option<Merged> {
    let (seen_order, seen) = by_identity(versions.seen)?;
    let (your_order, yours) = by_identity(versions.yours)?;
    let (stored_order, stored) = by_identity(versions.stored)?;
    // Each has put something else in the place of one entry.
    let adds_its_own =
        |own: &[String], other: &Value| own.iter().any(|each| seen.get(each).or(other.get(each)).is_none());
    let both_removed = seen_order.iter().any(|each| yours.get(each).or(stored.get(each)).is_none());
    if both_removed && adds_its_own(&your_order, &stored) && adds_its_own(&stored_order, &yours) {
        return None;
    }
    let order = if is_ordered_alike(&seen_order, &your_order) {
        with_additions(&stored_order, &your_order)
    } else if is_ordered_alike(&seen_order, &stored_order) || is_ordered_alike(&your_order, &stored_order) {
        with_additions(&your_order, &stored_order)
    } else {
        return None;
    };
    let merged = merge_fields(path, Versions { seen: &seen, yours: &yours, stored: &stored }, clashes);
    let as_list = |order: &[String], entries: &Value| {
        order.iter().filter_map(|identity| entries.get(identity).cloned()).collect()
    };
    Some(Merged {
        value: as_list(&order, &merged.value),
        seen: as_list(&with_additions(&seen_order, &order), &merged.seen),
    })
}

fn quoted(value: &Value) -> Phrase {
    fn words(value: &Value) -> Vec<String> {
        match value {
            Value::Null => Vec::new(),
            Value::String(text) => Vec::from_iter(Some(text.clone()).filter(|text| !text.is_empty())),
            Value::Array(entries) => entries.iter().flat_map(words).collect(),
            Value::Object(fields) => fields.values().flat_map(words).collect(),
            other => vec![other.to_string()],
        }
    }
    match opening(&words(value).join(", "), QUOTED) {
        text if text.is_empty() => phrase!("(nothing)", "（空）"),
        text => phrase!("{text}", "{text}"),
    }
}
