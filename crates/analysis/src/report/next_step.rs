//! The one thing that would do most to answer why a run fails, and how often.

use stepmark_model::{ThemeId, ThemeState, WorklistId};

use super::Report;
use crate::themes::{Reading, Share, ThemeCount};

#[derive(Clone, Debug, PartialEq)]
pub enum NextStep {
    /// Nothing says which trajectories passed.
    ReviewSample,
    FinishQueue(WorklistId),
    /// At random, for a first look or for a rate.
    DrawFailures,
    FileNotes,
    SecondLook,
    /// Widen the draw behind this share.
    ReadMore(Share),
    Fix(ThemeId),
    ReadLuckyPasses,
    AskTheGate,
}

/// `themes` come the most common first. `open_queue` is one that waits for reviews of the run.
pub fn next_step(
    report: &Report,
    themes: &[ThemeCount],
    reading: &Reading,
    open_queue: Option<WorklistId>,
) -> NextStep {
    if let Some(queue) = open_queue {
        return NextStep::FinishQueue(queue);
    }
    if reading.failures == 0 {
        return match report.pass_rate {
            None => NextStep::ReviewSample,
            Some(_) if report.process.lucky.trajectories > 0 => NextStep::ReadLuckyPasses,
            Some(_) => NextStep::AskTheGate,
        };
    }
    if reading.failures_read == 0 {
        return NextStep::DrawFailures;
    }
    let seen = || themes.iter().filter(|theme| theme.trajectories > 0);
    let Some(top) = seen().find(|theme| theme.state == ThemeState::Back).or(seen().next()) else {
        return NextStep::FileNotes;
    };
    // Once all is checked, a failure with no theme has been found to fit none.
    if reading.unchecked > 0 {
        // A few one-off failures are no reason to hold the rates up.
        let many_unfiled = reading.failures_without_theme * 4 > reading.failures_read;
        return if many_unfiled { NextStep::FileNotes } else { NextStep::SecondLook };
    }
    match &top.share {
        Some(share) if !share.speaks_for_run() => NextStep::DrawFailures,
        Some(share)
            if share.checked < share.population
                && !reading.novelty.is_some_and(|novelty| novelty.has_settled) =>
        {
            NextStep::ReadMore(share.clone())
        }
        None if reading.failures_read < reading.failures => NextStep::DrawFailures,
        _ => NextStep::Fix(top.id),
    }
}
