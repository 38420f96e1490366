//! Whether a trajectory that is sent as it runs shows that it has ended.

use stepmark_model::{Head, Problem, Span};

/// Its sender says how it ended, or a trace has its root, which a tracer sends last; and it lacks nothing.
pub fn shows_its_end(head: &Head, spans: &[Span], problems: &[Problem]) -> bool {
    let says_so = head.reward.is_some() || head.stop_reason.is_some() || head.final_answer.is_some();
    let has_root = spans.iter().any(|span| span.traced && (span.parent.is_none() || span.has_remote_parent));
    (says_so || has_root) && !problems.iter().any(|problem| problem.kind.may_mend())
}
