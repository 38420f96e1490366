//! Lines the steps of two stories up by their actions.

use std::collections::HashMap;
use std::hash::Hash;

use stepmark_model::{SpanKind, Story, plain_text};

use super::arguments::Arguments;

/// Aligning takes a byte for each pair of steps.
pub const MAX_STEP_PAIRS: usize = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    /// The same calls with the same arguments or, without calls, the same words.
    Same,
    /// The same speaker says something else, and neither calls a tool.
    WordsDiffer,
    ArgumentsDiffer,
    ToolsDiffer,
    /// The other story has no such step.
    Alone,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    /// On each side, the nodes of the step, its opener first; or none.
    pub sides: [Vec<usize>; 2],
    pub likeness: Likeness,
}

#[derive(Debug)]
pub struct Alignment {
    pub rows: Vec<Row>,
    /// The first row in which the calls differ or, if they never do, in which anything does.
    pub divergence: Option<usize>,
}

/// Tools and content are numbers that are equal where these are, so that comparing steps is quick.
struct Step {
    nodes: Vec<usize>,
    is_users: bool,
    tools: Option<usize>,
    content: usize,
}

fn number<K: Eq + Hash>(known: &mut HashMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

fn steps(stories: [&Story; 2]) -> [Vec<Step>; 2] {
    let (mut known_tools, mut known_content) = (HashMap::new(), HashMap::new());
    stories.map(|story| {
        let mut groups = vec![Vec::new(); story.steps().count()];
        for (at, node) in story.nodes.iter().enumerate().filter(|(_, node)| node.opens_step || !node.folded) {
            if let Some(group) = node.step.and_then(|step| groups.get_mut(step as usize - 1)) {
                group.push(at);
            }
        }
        let step = |nodes: Vec<usize>| {
            let opener = &story.nodes[nodes[0]].span;
            let calls =
                nodes.iter().map(|&at| &story.nodes[at].span).filter(|span| span.kind == SpanKind::Tool);
            let (names, arguments): (Vec<_>, Vec<_>) =
                calls.map(|call| (call.name.clone(), Arguments::of(&call.input))).unzip();
            let words = names.is_empty().then(|| plain_text(&opener.body).trim().to_owned());
            Step {
                is_users: opener.kind == SpanKind::User,
                tools: (!names.is_empty()).then(|| number(&mut known_tools, names)),
                content: number(&mut known_content, (arguments, words)),
                nodes,
            }
        };
        groups.into_iter().map(step).collect()
    })
}

/// How two steps compare, and how much it is worth to put them in one row.
fn compare(left: &Step, right: &Step) -> Option<(Likeness, u32)> {
    match (left.tools, right.tools, left.content == right.content) {
        _ if left.is_users != right.is_users => None,
        (None, None, true) => Some((Likeness::Same, 3)),
        (None, None, false) => Some((Likeness::WordsDiffer, 2)),
        (Some(a), Some(b), true) if a == b => Some((Likeness::Same, 12)),
        (Some(a), Some(b), false) if a == b => Some((Likeness::ArgumentsDiffer, 7)),
        (Some(_), Some(_), _) => Some((Likeness::ToolsDiffer, 1)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Take {
    Both,
    Left,
    Right,
}

/// The best alignment by Needleman and Wunsch's method, or `None` past [`MAX_STEP_PAIRS`].
pub fn align(stories: [&Story; 2]) -> Option<Alignment> {
    let [left, right] = steps(stories);
    let width = right.len();
    let mut takes = vec![Take::Left; left.len().checked_mul(width).filter(|&pairs| pairs <= MAX_STEP_PAIRS)?];
    // From the end, so that of equally good alignments the one that pairs steps soonest is read off.
    let (mut below, mut worth) = (vec![0; width + 1], vec![0; width + 1]);
    for (a, step) in left.iter().enumerate().rev() {
        for b in (0..width).rev() {
            let (worth_apart, take_apart) =
                if below[b] >= worth[b + 1] { (below[b], Take::Left) } else { (worth[b + 1], Take::Right) };
            (worth[b], takes[a * width + b]) = match compare(step, &right[b]) {
                Some((_, own)) if own + below[b + 1] >= worth_apart => (own + below[b + 1], Take::Both),
                _ => (worth_apart, take_apart),
            };
        }
        std::mem::swap(&mut below, &mut worth);
    }

    let (mut a, mut b, mut rows, mut divergence) = (0, 0, Vec::new(), None);
    while a < left.len() || b < width {
        let pair = match (left.get(a), right.get(b)) {
            (Some(one), Some(other)) => match takes[a * width + b] {
                Take::Both => [Some(one), Some(other)],
                Take::Left => [Some(one), None],
                Take::Right => [None, Some(other)],
            },
            (one, other) => [one, other],
        };
        let compared = pair[0].zip(pair[1]).and_then(|(one, other)| compare(one, other));
        let likeness = compared.map_or(Likeness::Alone, |(likeness, _)| likeness);
        if likeness != Likeness::Same && pair.iter().flatten().any(|step| step.tools.is_some()) {
            divergence.get_or_insert(rows.len());
        }
        rows.push(Row {
            sides: pair.map(|step| step.map(|step| step.nodes.clone()).unwrap_or_default()),
            likeness,
        });
        (a, b) = (a + usize::from(pair[0].is_some()), b + usize::from(pair[1].is_some()));
    }
    let divergence = divergence.or_else(|| rows.iter().position(|row| row.likeness != Likeness::Same));
    Some(Alignment { rows, divergence })
}
