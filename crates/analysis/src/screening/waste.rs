//! Work that gets the agent nowhere.

use std::collections::HashMap;

use stepmark_model::{SpanKind, phrase};

use super::effects::Effect;
use super::findings::Findings;
use super::record::{Call, Record, step_index};

const LONGEST_CYCLE: usize = 6;
const BYTES_PER_TOKEN: usize = 4;

pub fn check(record: &Record, findings: &mut Findings) {
    repeated_calls(record, findings);
    cycles(record, findings);
    retried_errors(record, findings);
    context_growth(record, findings);
}

/// A call is flagged once, when it reaches the threshold. A user's message is a reason to look again.
fn repeated_calls(record: &Record, findings: &mut Findings) {
    let limit = findings.settings.threshold("repeated_call").ceil() as usize;
    let mut turn = 0;
    let mut counts = HashMap::new();
    for step in &record.steps {
        turn += usize::from(step.is_users());
        for call in record.calls_of(step).filter(|call| call.result.is_some()) {
            let count = counts.entry((turn, call.likeness, &call.result)).or_insert(0);
            *count += 1;
            if *count == limit {
                let shown = call.shown();
                let evidence = phrase!(
                    "“{shown}” was called {limit} times with the same result.",
                    "“{shown}”被调用了 {limit} 次，结果都相同。"
                );
                findings.add("repeated_call", call.step, evidence);
            }
        }
    }
}

fn cycles(record: &Record, findings: &mut Findings) {
    let (calls, rounds) = (&record.calls, findings.settings.threshold("call_cycle").ceil() as usize);
    for length in 2..=LONGEST_CYCLE {
        let mut echoes = 0;
        for at in length..calls.len() {
            echoes = if calls[at].likeness == calls[at - length].likeness { echoes + 1 } else { 0 };
            let round = &calls[at + 1 - length..=at];
            if echoes == length * (rounds - 1) && !repeats_within(round) {
                let names = round.iter().map(Call::name).collect::<Vec<_>>().join(" → ");
                let evidence = phrase!(
                    "The calls “{names}” went round {rounds} times with the same arguments.",
                    "调用“{names}”以相同的参数循环了 {rounds} 轮。"
                );
                findings.add("call_cycle", calls[at].step, evidence);
            }
        }
    }
}

/// Whether the round is itself some shorter round repeated.
fn repeats_within(round: &[Call]) -> bool {
    let mut lengths = (1..round.len()).filter(|&length| round.len().is_multiple_of(length));
    lengths.any(|length| round.iter().zip(&round[length..]).all(|(a, b)| a.likeness == b.likeness))
}

fn retried_errors(record: &Record, findings: &mut Findings) {
    // Counts the calls that may have removed an error's cause. Even a read may: some editors ask for one.
    let mut changes = 0;
    let mut failed_at = HashMap::new();
    for call in &record.calls {
        if !call.failed {
            changes += usize::from(call.effect != Effect::Plans);
        } else if let Some((then, step)) = failed_at.insert(call.likeness, (changes, call.step))
            && then == changes
            && step != call.step
        {
            let (name, answer, number) = (call.name(), call.answer(), step + 1);
            let evidence = phrase!(
                "{name} was retried exactly as in step {number} and failed again: “{answer}”.",
                "{name} 按第 {number} 步原样重试，再次失败：“{answer}”。"
            );
            findings.add("retried_error", call.step, evidence);
        }
    }
}

/// Flags the step that added most.
fn context_growth(record: &Record, findings: &mut Findings) {
    let (growth, added) = counted_growth(record).unwrap_or_else(|| estimated_growth(record));
    if growth as f64 >= findings.settings.threshold("context_growth")
        && let Some((step, most)) = added.into_iter().max_by_key(|&(_, tokens)| tokens)
    {
        let evidence = phrase!(
            "The context grew by about {growth} tokens, and this step added the most, about {most}.",
            "上下文增加了约 {growth} 个 token，其中这一步增加最多，约 {most} 个。"
        );
        findings.add("context_growth", step, evidence);
    }
}

/// The tokens that the main agent's context gained, and what each step added.
type Growth = (i64, Vec<(usize, i64)>);

fn counted_growth(record: &Record) -> Option<Growth> {
    let replies = record
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.span.kind == SpanKind::Model && step.inside.is_none());
    let sizes: Vec<(usize, i64)> = replies
        .filter_map(|(at, step)| Some((at, step.span.usage.input_tokens.filter(|&size| size > 0)?)))
        .collect();
    let ((_, first), later) = sizes.split_first()?;
    let growth = later.iter().map(|(_, size)| size - first).max()?;
    Some((growth, sizes.array_windows().map(|[(at, before), (_, after)]| (*at, after - before)).collect()))
}

fn estimated_growth(record: &Record) -> Growth {
    let mut added: Vec<(usize, i64)> = (0..record.steps.len()).map(|step| (step, 0)).collect();
    for node in record.nodes.iter().filter(|node| !node.folded && node.span.kind != SpanKind::Thought) {
        if let Some(step) = step_index(node).filter(|&step| step > 0 && record.steps[step].inside.is_none()) {
            let parts = if node.span.kind == SpanKind::Tool { &node.span.input } else { &node.span.body };
            let bytes: usize = parts.iter().filter_map(|part| part.text()).map(str::len).sum();
            added[step].1 += (bytes / BYTES_PER_TOKEN) as i64;
        }
    }
    (added.iter().map(|(_, tokens)| tokens).sum(), added)
}
