//! The spans that have times, on one clock.

use std::ops::Range;

use stepmark_model::Story;

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub node: usize,
    /// Nanoseconds from the first start. It is empty for a span that has no duration.
    pub time: Range<i64>,
    /// Whether it only wraps other spans that take time.
    pub is_wrapper: bool,
}

/// In reading order. There are none unless the record has two different times.
pub fn bars(story: &Story) -> Vec<Bar> {
    let nodes = &story.nodes;
    let zero = nodes.iter().filter_map(|node| node.span.start).min().unwrap_or(0);
    let mut holds_time = vec![false; nodes.len()];
    let mut bars = Vec::new();
    for (at, node) in nodes.iter().enumerate().rev() {
        let length = node.span.duration.unwrap_or(0).max(0);
        if let Some(start) = node.span.start.map(|start| start.saturating_sub(zero)) {
            bars.push(Bar {
                node: at,
                time: start..start.saturating_add(length),
                is_wrapper: holds_time[at],
            });
        }
        // A reply is shown above its calls, but its time is its own.
        if let Some(parent) = node.parent.filter(|&parent| !nodes[parent].opens_step) {
            holds_time[parent] |= holds_time[at] || length > 0;
        }
    }
    bars.reverse();
    if bars.iter().any(|bar| bar.time.end > 0) { bars } else { Vec::new() }
}

/// The stretch of time in which to draw some of the bars. A wrapper that outlasts them does not widen it.
pub fn window(bars: &[Bar]) -> Range<i64> {
    let start = bars.iter().map(|bar| bar.time.start).min().unwrap_or(0);
    let end = bars.iter().map(|bar| if bar.is_wrapper { bar.time.start } else { bar.time.end }).max();
    start..end.unwrap_or(0).max(start.saturating_add(1))
}
