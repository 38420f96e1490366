//! Where one chapter ends and the next begins.

use std::ops::Range;

use stepmark_model::{SpanKind, Story, plain_text};

use super::MAX_NODES;
use crate::deeds::{Activity, Deed};

/// A change of activity ends no chapter that is shorter than this.
const MIN_STEPS: usize = 4;
const MAX_STEPS: usize = 16;
/// In a story of thousands of steps, chapters grow so that there are about this many.
const MANY: usize = 200;
/// So many steps of reading in a row are a chapter of their own.
const RUN_OF_READING: usize = 3;

/// Whose conversation a node is in.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Thread {
    /// The nearest tool call above it. For a step, that is the call that started its sub-agent.
    pub call: Option<usize>,
    pub depth: usize,
}

pub fn threads(story: &Story) -> Vec<Thread> {
    let mut threads: Vec<Thread> = Vec::with_capacity(story.nodes.len());
    for node in &story.nodes {
        threads.push(match node.parent {
            Some(parent) if story.nodes[parent].span.kind == SpanKind::Tool => {
                Thread { call: Some(parent), depth: threads[parent].depth + 1 }
            }
            Some(parent) => threads[parent],
            None => Thread::default(),
        });
    }
    threads
}

struct Step {
    opener: usize,
    thread: Thread,
    is_users: bool,
    /// Whether it ends by asking something, so that a user's next message is only the answer.
    asks: bool,
    activity: Option<Activity>,
    tries_its_work: bool,
    /// How many steps of reading there are from this one on, before any other work.
    reading_ahead: usize,
}

fn steps(story: &Story, deeds: &[Deed], threads: &[Thread]) -> Vec<Step> {
    let openers = story.nodes.iter().enumerate().filter(|(_, node)| node.opens_step);
    let mut steps: Vec<Step> = openers
        .map(|(opener, node)| Step {
            opener,
            thread: threads[opener],
            is_users: node.span.kind == SpanKind::User,
            asks: plain_text(&node.span.body).contains(['?', '？']),
            activity: None,
            tries_its_work: false,
            reading_ahead: 0,
        })
        .collect();
    for deed in deeds.iter().filter(|deed| deed.activity != Activity::Organises) {
        if let Some(step) = story.nodes[deed.node].step.and_then(|step| steps.get_mut(step as usize - 1)) {
            step.activity = step.activity.max(Some(deed.activity));
            step.tries_its_work |= deed.check.is_some() || deed.command.is_some() && deed.may_change_more;
        }
    }
    let mut ahead = 0;
    for step in steps.iter_mut().rev() {
        ahead = match step.activity {
            Some(Activity::Looks) => ahead + 1,
            None if !step.is_users => ahead,
            _ => 0,
        };
        step.reading_ahead = ahead;
    }
    steps
}

/// Whether `next` begins a new chapter after `steps`, which are the present one's. `least` is the least length of one.
fn begins_chapter(steps: &[Step], next: &Step, least: usize) -> bool {
    let [first, .., last] = steps else { return steps.iter().any(|only| only.thread != next.thread) };
    let has_called = steps.iter().any(|step| step.activity.is_some());
    if next.thread != first.thread {
        return true;
    } else if next.is_users {
        return has_called || steps.len() >= 2 * MIN_STEPS || !(last.asks || last.is_users);
    }
    // The reply that closes a piece of work stays with it.
    let is_full = steps.len() >= MAX_STEPS.max(least) + usize::from(next.activity.is_none());
    if is_full || next.opener - first.opener > MAX_NODES * 3 / 4 {
        return true;
    }
    let last_edit = steps.iter().rposition(|step| step.activity >= Some(Activity::Edits));
    let turns = match next.activity {
        Some(Activity::Edits) => {
            last_edit.is_none_or(|edit| steps[edit..].iter().any(|step| step.tries_its_work))
        }
        Some(Activity::Looks) => {
            next.reading_ahead >= RUN_OF_READING
                && steps.iter().any(|step| step.activity >= Some(Activity::Runs))
        }
        _ => false,
    };
    turns && has_called && steps.len() >= least
}

/// A chapter takes along what introduces its first step: instructions, headings and the call that starts its agent.
fn first_node(story: &Story, step: &Step) -> usize {
    let introduces = |&at: &usize| {
        let node = &story.nodes[at];
        !node.opens_step && (node.step.is_none() || step.thread.call == Some(at))
    };
    (0..step.opener).rev().take_while(introduces).last().unwrap_or(step.opener)
}

pub fn ranges(story: &Story, deeds: &[Deed], threads: &[Thread]) -> Vec<Range<usize>> {
    let steps = steps(story, deeds, threads);
    let (mut starts, mut first) = (vec![0], 0);
    for (at, step) in steps.iter().enumerate() {
        if begins_chapter(&steps[first..at], step, MIN_STEPS.max(steps.len() / MANY)) {
            starts.push(first_node(story, step));
            first = at;
        }
    }
    starts.push(story.nodes.len());
    // One step may hold thousands of calls.
    let pieces = |(start, end): (usize, usize)| {
        (start..end).step_by(MAX_NODES).map(move |from| from..end.min(from + MAX_NODES))
    };
    starts.windows(2).map(|pair| (pair[0], pair[1])).flat_map(pieces).collect()
}
