use stepmark_model::{RuleGroup, SpanKind, phrase};

use crate::screening::findings::{Findings, SLIGHT};
use crate::screening::record::{Record, step_index};
use crate::screening::rule::{Check, Definition, Threshold};

pub fn definition() -> Definition {
    Definition {
        key: "context_growth",
        group: RuleGroup::Waste,
        name: phrase!("Ballooning context", "上下文膨胀"),
        explanation: phrase!(
            "The context grows far beyond its size at the start.",
            "上下文远远超出开始时的大小。"
        ),
        weight: SLIGHT,
        check: Check::Count(
            Threshold {
                default: 50_000.0,
                allowed: 1.0..=1e9,
                label: phrase!("Tokens added", "增加的 token 数"),
            },
            check,
        ),
    }
}

const BYTES_PER_TOKEN: usize = 4;

/// Flags the step that added most.
fn check(record: &Record, threshold: f64, findings: &mut Findings) {
    let Growth { total: growth, by_step } =
        counted_growth(record).unwrap_or_else(|| estimated_growth(record));
    if growth as f64 >= threshold
        && let Some((step, most)) = by_step.into_iter().max_by_key(|&(_, tokens)| tokens)
    {
        let evidence = phrase!(
            "The context grew by about {growth} tokens, and this step added the most, about {most}.",
            "上下文增加了约 {growth} 个 token，其中这一步增加最多，约 {most} 个。"
        );
        findings.add(step, evidence);
    }
}

/// The tokens that the main agent's context gained.
struct Growth {
    total: i64,
    /// Each step's index, and what it added.
    by_step: Vec<(usize, i64)>,
}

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
    let total = later.iter().map(|(_, size)| size - first).max()?;
    let by_step = sizes.array_windows().map(|[(at, before), (_, after)]| (*at, after - before)).collect();
    Some(Growth { total, by_step })
}

fn estimated_growth(record: &Record) -> Growth {
    let mut added = vec![0; record.steps.len()];
    for node in record.nodes.iter().filter(|node| !node.folded && node.span.kind != SpanKind::Thought) {
        if let Some(step) = step_index(node).filter(|&step| step > 0 && record.steps[step].inside.is_none()) {
            let parts = if node.span.kind == SpanKind::Tool { &node.span.input } else { &node.span.body };
            let bytes: usize = parts.iter().filter_map(|part| part.text()).map(str::len).sum();
            added[step] += (bytes / BYTES_PER_TOKEN) as i64;
        }
    }
    Growth { total: added.iter().sum(), by_step: added.into_iter().enumerate().collect() }
}

#[cfg(test)]
mod tests {
    use stepmark_model::Head;

    use super::*;
    use crate::screening::tests::{assert_flags, flagged, screen_spans, spans};

    #[test]
    fn context_growth_is_estimated_or_counted() {
        assert_flags(
            definition(),
            &[
                (&format!("U: go | read a | read b => {} | A: ok", "word ".repeat(41_000)), &[3]),
                (&format!("U: 开始 | 读取 => {} | A: 好", "字".repeat(70_000)), &[2]),
                (&format!("U: {} | A: 好", "字".repeat(70_000)), &[]),
            ],
        );
        for (sizes, steps) in [([90_000, 91_000, 150_000], &[2][..]), ([90_000, 91_000, 92_000], &[])] {
            let mut spans = spans("A: a | A: b | A: c");
            spans.iter_mut().zip(sizes).for_each(|(span, size)| span.usage.input_tokens = Some(size));
            assert_eq!(flagged(&screen_spans(Head::default(), spans).flags, definition()), steps);
        }
    }
}
