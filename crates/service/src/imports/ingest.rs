//! Stores what readers found. Records that are stored already are dropped, so senders may simply retry.

use std::collections::{BTreeMap, HashSet};

use stepmark_analysis::redact::{Pass, Redact};
use stepmark_formats::task_too_long;
use stepmark_model::{
    Error, Head, Marks, Problem, ProblemKind, Result, Trajectory, TrajectoryId, opening, phrase,
};
use stepmark_store::{Arrival, Channel, Identity, Key, Known, Located, Lock, Piece, Segment};

use super::pieces::{Stored, count_records, has_running_total, new_records, redact_piece};
use super::reading_again::ReadAgain;
use super::redaction::Redactor;
use super::rewriting::is_only_feedback;
use crate::input::clean_name;
use crate::restrictions::Admission;
use crate::{Service, compute};

/// The most spans that one trajectory may have. It must fit in memory to be read.
pub const MAX_SPANS: usize = 500_000;

/// Pieces of trajectories that go into one transaction. The order keeps two writers from deadlocking.
#[derive(Default)]
pub(crate) struct Batch(BTreeMap<Identity, (Arrival, Piece)>);

#[derive(Default)]
pub(crate) struct StoredBatch {
    pub stored: Vec<Stored>,
    /// Pieces that were not stored, each with its number of spans.
    pub refused: Vec<(Problem, usize)>,
    /// About trajectories that stay as an earlier release read them.
    pub remarks: Vec<Problem>,
}

/// Where a piece goes.
pub(crate) struct Destination<'a> {
    /// The run, unless the piece or another of its trajectory names one.
    pub default_run: &'a str,
    /// Overrides the suite that the record declares.
    pub suite: Option<&'a str>,
    pub channel: Channel,
    pub redactor: &'a Redactor,
}

impl Batch {
    /// Fails if a tag or a run's or suite's name cannot be used.
    pub(crate) fn add(&mut self, to: &Destination, trajectory: Trajectory) -> Result<(), Problem> {
        let Trajectory {
            format,
            source_id,
            digest,
            run: named,
            head,
            spans,
            source,
            suite,
            mut marks,
            numbering,
        } = trajectory;
        let (source_id, other_id) = to.redactor.source_ids(&source_id);
        let unusable = |error: Error, what| Problem::new(ProblemKind::Unreadable, error.message.at(&what));
        let run = clean_name(named.as_deref().unwrap_or(to.default_run))
            .map_err(|error| unusable(error, phrase!("The name of a run", "运行名称")))?;
        let suite = (to.suite.or(suite.as_deref()).map(clean_name).transpose())
            .map_err(|error| unusable(error, phrase!("The name of a suite", "任务集名称")))?;
        for tag in &mut marks.tags {
            *tag = clean_name(tag).map_err(|error| unusable(error, phrase!("A tag", "标签")))?.to_owned();
        }
        let mut identity = Identity { source_id, digest, run: run.to_owned() };
        let mut arrival = Arrival {
            suite: suite.map(str::to_owned),
            suite_chosen: to.suite.is_some(),
            format,
            channel: to.channel.clone(),
            run_named: named.is_some() || to.channel == Channel::ChosenRun,
            marks,
            other_id,
            reading: if is_only_feedback(&head) { Head::READING } else { head.reading },
            numbering,
            place: head.conversation.as_ref().map(|_| self.len()),
        };
        let mut earlier = Piece::default();
        if let Some((sibling, is_named)) = self.sibling(&identity, &arrival) {
            if !arrival.run_named {
                identity = sibling;
            } else if !is_named && let Some((first, piece)) = self.0.remove(&sibling) {
                (arrival.suite, earlier) = (first.suite.or(arrival.suite), piece);
            }
        }
        let (first, piece) = self.0.entry(identity).or_insert((arrival, earlier));
        first.suite = first.suite.take().or(suite.map(str::to_owned));
        piece.heads.push(head);
        piece.spans.extend(spans);
        piece.sources.extend(source);
        Ok(())
    }

    /// A waiting piece of the same source that came the same way, and whether its run is named.
    fn sibling(&self, identity: &Identity, arrival: &Arrival) -> Option<(Identity, bool)> {
        if !identity.digest.is_empty() || self.0.contains_key(identity) {
            return None;
        }
        let first = Identity { run: String::new(), ..identity.clone() };
        let mut same = self
            .0
            .range(first..)
            .take_while(|(other, _)| other.source_id == identity.source_id && other.digest.is_empty());
        same.find(|(_, (other, _))| other.channel == arrival.channel)
            .map(|(other, (how, _))| (other.clone(), how.run_named))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

/// The part of a piece that is not stored yet.
struct Fresh {
    identity: Identity,
    arrival: Arrival,
    /// Its trajectory, and whether that must move to another run.
    found: Option<Located>,
    piece: Piece,
    /// Of the records before redaction, so that changing the patterns makes no record new.
    keys: Vec<Key>,
    stored_content: HashSet<Key>,
    received: i64,
    has_running_total: bool,
    /// How many spans the trajectory will have, or slightly more.
    total: usize,
}

impl Redact for Fresh {
    fn redact(&mut self, pass: &mut Pass) {
        redact_piece(&mut self.piece, pass);
        self.arrival.marks.redact(pass);
    }
}

impl Fresh {
    fn select(
        identity: Identity,
        (arrival, all): (Arrival, Piece),
        found: Option<Located>,
        known: Known,
    ) -> Result<Fresh> {
        let Known { mut records, content } = known;
        let (received, stored) = (count_records(&all), records.len());
        let has_running_total = has_running_total(&all);
        let (piece, keys) = new_records(all, &mut records)?;
        let total = stored + piece.spans.len();
        Ok(Fresh {
            identity,
            arrival,
            found,
            piece,
            keys,
            stored_content: content,
            received,
            has_running_total,
            total,
        })
    }

    fn refusal(&self) -> Option<(Problem, usize)> {
        let count = self.piece.spans.len();
        let message = phrase!(
            "The trajectory “{id}” would have more than {MAX_SPANS} spans, which is the limit. {count} were not stored.",
            "轨迹“{id}”的 span 数将超过上限 {MAX_SPANS}，有 {count} 个未保存。",
            id = opening(&self.identity.source_id, 80),
        );
        (count > 0 && self.total > MAX_SPANS).then(|| (Problem::new(ProblemKind::Unreadable, message), count))
    }

    /// A placeholder may be longer than the value that it replaces.
    fn refusal_once_redacted(&self) -> Option<(Problem, usize)> {
        let message = self.piece.heads.iter().find_map(task_too_long)?.at(&phrase!(
            "The trajectory “{id}”, once redacted",
            "轨迹“{id}”脱敏后",
            id = opening(&self.identity.source_id, 80),
        ));
        Some((Problem::new(ProblemKind::Unreadable, message), self.piece.spans.len()))
    }

    fn pack(self) -> Result<Packed> {
        let Fresh {
            identity, arrival, found, piece, keys, stored_content, received, has_running_total, ..
        } = self;
        let (spans, records) = (piece.spans.len(), count_records(&piece));
        let segment = if keys.is_empty() { None } else { Some(Segment::pack(piece, &keys, stored_content)?) };
        Ok(Packed { identity, arrival, found, segment, spans, records, received, has_running_total })
    }
}

struct Packed {
    identity: Identity,
    arrival: Arrival,
    found: Option<Located>,
    segment: Option<Segment>,
    spans: usize,
    records: i64,
    received: i64,
    has_running_total: bool,
}

impl Service {
    /// Commits the batch. The heavy work happens before the write lock is taken; if two writers
    /// race, a record may be stored twice, and reading merges the copies.
    pub(crate) async fn store_batch(
        &self,
        batch: Batch,
        redactor: &Redactor,
        admission: &Admission,
    ) -> Result<StoredBatch> {
        let mut result = StoredBatch::default();
        let (mut conn, mut looked_up) = (self.store.read().await?, Vec::new());
        for (identity, (arrival, mut piece)) in batch.0 {
            admission.require_run(&mut conn, &identity.run).await?;
            let found = conn.locate(&identity, &arrival).await?;
            if let Some(found) = found.filter(|found| found.is_outdated)
                && piece.heads.iter().any(|head| head.reading == Head::READING)
            {
                // Reading again takes connections of its own, and must not wait for this one.
                drop(conn);
                let mut tx = self.store.write_bulk().await?;
                admission.begin(&mut tx).await?.admit(&mut tx, found.id).await?;
                tx.commit().await?;
                let outcome = self.read_again(found.id, piece, redactor).await?;
                if found.must_move && matches!(outcome, ReadAgain::Done(_)) {
                    let mut tx = self.store.write_bulk().await?;
                    tx.lock(Lock::Arrivals).await?;
                    admission.begin(&mut tx).await?.move_to_run(&mut tx, found.id, &identity.run).await?;
                    tx.commit().await?;
                }
                conn = self.store.read().await?;
                match outcome {
                    ReadAgain::Done(stored) => {
                        result.stored.push(stored);
                        continue;
                    }
                    ReadAgain::Add(rest, remark) => {
                        piece = rest;
                        result.remarks.extend(remark);
                    }
                }
            }
            let known = match found {
                Some(found) => conn.known(found.id).await?,
                None => Known::default(),
            };
            looked_up.push((identity, (arrival, piece), found, known));
        }
        drop(conn);
        let select = |(identity, incoming, found, known)| Fresh::select(identity, incoming, found, known);
        let mut fresh: Vec<Fresh> = compute(move || looked_up.into_iter().map(select).collect()).await?;
        fresh.retain(|each| each.refusal().map(|refusal| result.refused.push(refusal)).is_none());
        let mut renumbered = Vec::with_capacity(fresh.len());
        for each in fresh {
            // An export that names no origin, and whose trajectory is here, is taken for this database's own.
            let theirs = each
                .arrival
                .numbering
                .clone()
                .filter(|theirs| !theirs.origin.is_empty() || each.found.is_none());
            renumbered.push(match theirs {
                Some(theirs) => self.renumber(&theirs, each).await?,
                None => each,
            });
        }
        self.settle_task_ids(
            redactor,
            renumbered.iter_mut().flat_map(|each| &mut each.piece.heads).collect(),
        )
        .await?;
        let mut fresh = self.redact(redactor, renumbered).await?;
        fresh.retain(|each| {
            each.refusal_once_redacted().map(|refusal| result.refused.push(refusal)).is_none()
        });
        let mut packed: Vec<Packed> = compute(move || fresh.into_iter().map(Fresh::pack).collect()).await?;
        // Everyone else locks trajectories in id order. New ones get the highest ids.
        packed.sort_by_key(|each| {
            (each.found.map_or(TrajectoryId(i64::MAX), |found| found.id), each.arrival.place)
        });

        let mut tx = self.store.write_bulk().await?;
        if packed.iter().any(|each| each.found.is_none_or(|found| found.must_move)) {
            tx.lock(Lock::Arrivals).await?;
        }
        let admitting = admission.begin(&mut tx).await?;
        for Packed { identity, arrival, found, segment, spans, records, received, has_running_total } in
            packed
        {
            // Another request may have brought a piece of it since it was looked for.
            let found = if found.is_none() { tx.locate(&identity, &arrival).await? } else { found };
            let id = match found {
                Some(found) => found.id,
                None => tx.insert_trajectory(&identity, &arrival).await?,
            };
            if found.is_some_and(|found| found.must_move) {
                admitting.move_to_run(&mut tx, id, &identity.run).await?;
            } else {
                admitting.admit(&mut tx, id).await?;
            }
            if found.is_none() && arrival.suite_chosen && arrival.suite.as_ref() == Some(&identity.run) {
                tx.keep_suite(&identity.run).await?;
            }
            let (is_new, had_no_trace) = (found.is_none(), found.is_none_or(|found| found.awaits_trace));
            if had_no_trace && arrival.marks != Marks::default() {
                tx.add_marks(id, &arrival.marks).await?;
            }
            if had_no_trace && !arrival.format.is_empty() {
                tx.note_restored(id, &identity).await?;
            }
            if let Some(segment) = segment {
                if let Some(suite) = arrival.suite.as_ref().filter(|_| !is_new) {
                    tx.name_suite(id, suite).await?;
                }
                tx.add_segment(id, segment, records, &arrival.format, redactor.is_on()).await?;
            }
            let repeated = received - records;
            // An import counts its own at the end, since reading a file twice is no fault of the record.
            if repeated > 0 && arrival.channel == Channel::Live {
                tx.count_duplicates(id, repeated, 0).await?;
            }
            result.stored.push(Stored {
                id,
                is_new,
                new_spans: spans,
                received,
                repeated,
                has_running_total,
            });
        }
        tx.commit().await?;
        if admission.may_restrict() {
            self.take_back_lost_items(&admission.actor).await?;
        }
        self.jobs.arrived.notify_one();
        Ok(result)
    }
}
