//! The team's redaction settings, and placeholders that are the same wherever a value turns up.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use stepmark_analysis::redact::{Finder, Hit, Pass, Redact};
use stepmark_formats::{Found, Input};
use stepmark_model::{Edit, Error, OwnPattern, Problem, Redaction, Replaced, Result, Role, opening};
use stepmark_store::{Lock, indexable};

use crate::{Actor, Service, compute, secret};

const SETTINGS: &str = "redaction";
const KEY: &str = "redaction_key";
/// Bytes shown on each side of a value in a preview.
const CONTEXT: usize = 50;

/// The finder last built, since live traces would compile its patterns for every request.
pub(crate) type FinderCache = Mutex<Option<(Redaction, Arc<Finder>)>>;

/// Redaction as it applies to one import, request or export. The default changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Option<(Arc<Finder>, [u8; 32])>);

fn keyed_hash(key: &[u8; 32], value: &str) -> String {
    blake3::keyed_hash(key, value.as_bytes()).to_hex()[..32].to_owned()
}

impl Redactor {
    pub(crate) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn finds_anything_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|(finder, _)| !finder.find("", text).is_empty())
    }

    /// The form in which a source's id is stored. A session may be named after an e-mail address.
    pub(crate) fn source_id(&self, id: &str) -> String {
        match &self.0 {
            Some((finder, key)) if !finder.find("", id).is_empty() => keyed_hash(key, id),
            _ => indexable(id),
        }
    }
}

impl Service {
    pub async fn redaction(&self, actor: &Actor) -> Result<Redaction> {
        actor.require(Role::Lead)?;
        self.redaction_settings(&[]).await
    }

    pub async fn save_redaction(&self, actor: &Actor, edit: impl Into<Edit<Redaction>>) -> Result<()> {
        actor.require(Role::Lead)?;
        let edit = edit.into();
        self.finder_for(&edit.wanted)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Settings).await?;
        let redaction = edit.onto(&tx.setting(SETTINGS).await?.unwrap_or_default())?;
        self.finder_for(&redaction)?;
        tx.save_setting(SETTINGS, &redaction).await?;
        tx.audit(actor.name(), "set_redaction", if redaction.always { "always" } else { "on request" })
            .await?;
        tx.commit().await
    }

    /// The values that redaction would replace, and whatever could not be read. Nothing is stored.
    pub async fn preview_redaction(
        &self,
        actor: &Actor,
        inputs: Vec<Input>,
        patterns: &[OwnPattern],
    ) -> Result<(Vec<Replaced>, Vec<Problem>)> {
        actor.require(Role::Lead)?;
        let finder = self.finder_for(&self.redaction_settings(patterns).await?)?;
        compute(move || {
            let (mut seen, mut replaced, mut problems) = (HashSet::new(), Vec::new(), Vec::new());
            let mut note = |hit: &Hit, text: &str| {
                if seen.insert((hit.name.to_owned(), hit.value.clone())) {
                    let start = text.floor_char_boundary(hit.range.start.saturating_sub(CONTEXT));
                    let example =
                        opening(&text[start..text.ceil_char_boundary(hit.range.end + CONTEXT)], 200);
                    let (name, value) = (hit.name.to_owned(), text[hit.range.clone()].to_owned());
                    replaced.push(Replaced { name, value, example });
                }
                None
            };
            for input in inputs {
                stepmark_formats::read_input(input, &|_| {}, &mut |found| {
                    match found {
                        Found::Trajectory(piece) => {
                            (piece.spans, piece.head, piece.source, piece.marks)
                                .redact(&mut Pass::new(&finder, &mut note));
                        }
                        Found::Problem(problem) => problems.push(problem),
                    }
                    ControlFlow::Continue(())
                });
            }
            replaced.sort_by(|a, b| a.name.cmp(&b.name));
            Ok((replaced, problems))
        })
        .await
    }

    async fn redaction_settings(&self, more: &[OwnPattern]) -> Result<Redaction> {
        let mut redaction: Redaction = self.store.read().await?.setting(SETTINGS).await?.unwrap_or_default();
        redaction.patterns.extend_from_slice(more);
        Ok(redaction)
    }

    fn finder_for(&self, redaction: &Redaction) -> Result<Arc<Finder>> {
        let mut cache = self.finder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, finder)) = cache.as_ref().filter(|(cached, _)| cached == redaction) {
            return Ok(finder.clone());
        }
        let finder = Arc::new(Finder::new(redaction).map_err(Error::invalid)?);
        *cache = Some((redaction.clone(), finder.clone()));
        Ok(finder)
    }

    /// The team's redaction, and these patterns.
    pub(crate) async fn redactor(&self, patterns: &[OwnPattern]) -> Result<Redactor> {
        let finder = self.finder_for(&self.redaction_settings(patterns).await?)?;
        Ok(Redactor(Some((finder, blake3::derive_key(KEY, self.redaction_key().await?.as_bytes())))))
    }

    /// For what arrives with no wish of its own. It redacts only if the settings say always.
    pub(crate) async fn standing_redactor(&self) -> Result<Redactor> {
        if self.redaction_settings(&[]).await?.always {
            self.redactor(&[]).await
        } else {
            Ok(Redactor::default())
        }
    }

    async fn redaction_key(&self) -> Result<String> {
        if let Some(key) = self.store.read().await?.setting(KEY).await? {
            return Ok(key);
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Placeholders).await?;
        let key = tx.setting(KEY).await?.map_or_else(secret::random, Ok)?;
        tx.save_setting(KEY, &key).await?;
        tx.commit().await?;
        Ok(key)
    }

    /// Walks `content` twice: to learn which values need a number, and to put the placeholders in.
    pub(crate) async fn redact<T: Redact + Send + 'static>(
        &self,
        redactor: &Redactor,
        mut content: T,
    ) -> Result<T> {
        let Some((finder, key)) = redactor.0.clone() else { return Ok(content) };
        let searcher = finder.clone();
        let (mut content, values) = compute(move || {
            let (mut seen, mut values) = (HashSet::new(), Vec::new());
            content.redact(&mut Pass::new(&searcher, &mut |hit, _| {
                let value = (hit.name.to_owned(), hit.value.clone());
                values.extend(seen.insert(value.clone()).then_some(value));
                None
            }));
            Ok((content, values))
        })
        .await?;
        if values.is_empty() {
            return Ok(content);
        }
        let mut numbers = HashMap::new();
        for values in values.chunks(200) {
            let mut tx = self.store.write_bulk().await?;
            tx.lock(Lock::Placeholders).await?;
            for (name, value) in values {
                let number = tx.placeholder_number(name, &keyed_hash(&key, value)).await?;
                numbers.insert((name.clone(), value.clone()), number);
            }
            tx.commit().await?;
        }
        compute(move || {
            content.redact(&mut Pass::new(&finder, &mut |hit, _| {
                let number = numbers.get(&(hit.name.to_owned(), hit.value.clone()))?;
                Some(format!("<{}_{number}>", hit.name))
            }));
            Ok(content)
        })
        .await
    }
}
