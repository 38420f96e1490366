//! Lines the steps of two stories up by their actions.

use std::collections::HashMap;
use std::hash::Hash;

use stepmark_model::{SpanKind, Story, plain_text};

use crate::deeds::{self, Activity};
use crate::reading::arguments::Arguments;

/// Aligning takes a byte for each pair of steps.
pub const MAX_STEP_PAIRS: usize = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    /// The same calls with the same arguments or, without calls, the same words.
    Same,
    /// The same speaker says something else, and neither calls a tool.
    WordsDiffer,
    /// Lookups that the other story makes too, but together, in turn or in another order.
    Regrouped,
    ArgumentsDiffer,
    ToolsDiffer,
    /// The other story has no such step.
    Alone,
}

impl Likeness {
    fn is_alike(self) -> bool {
        matches!(self, Likeness::Same | Likeness::Regrouped)
    }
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
    /// The first row in which they change something differently. It may come long after a harmless lookup.
    pub differing_change: Option<usize>,
}

/// Tools and content are numbers that are equal where these are, so that comparing steps is quick.
struct Step {
    nodes: Vec<usize>,
    is_users: bool,
    makes_change: bool,
    tools: Option<usize>,
    content: usize,
    /// A number for each of its calls, if they all only look something up. The same lookup has another number
    /// after each change, since it may then have another answer.
    lookups: Vec<usize>,
}

fn number<K: Eq + Hash>(known: &mut HashMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

fn steps(stories: [&Story; 2]) -> [Vec<Step>; 2] {
    let (mut known_tools, mut known_content, mut known_calls) =
        (HashMap::new(), HashMap::new(), HashMap::new());
    stories.map(|story| {
        let activities: HashMap<usize, Activity> =
            deeds::of(story).into_iter().map(|deed| (deed.node, deed.activity)).collect();
        let mut changes = 0;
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
            let own = || nodes.iter().filter_map(|at| activities.get(at));
            changes += own().filter(|&&activity| activity >= Activity::Runs).count();
            let only_looks = own().filter(|&&activity| activity == Activity::Looks).count() == names.len();
            let lookups = names.iter().cloned().zip(arguments.iter().cloned()).filter(|_| only_looks);
            Step {
                lookups: lookups.map(|call| number(&mut known_calls, (changes, call))).collect(),
                makes_change: own().any(|&activity| activity >= Activity::Edits),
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
        // Enough to keep lookups that are made together beside the first of those that are made in turn.
        (Some(_), Some(_), _)
            if right.lookups.first().is_some_and(|first| left.lookups.first() == Some(first)) =>
        {
            Some((Likeness::ToolsDiffer, 8))
        }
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

    let is_regrouped = regrouped(&left, &right);
    let (mut a, mut b, mut rows, mut divergence) = (0, 0, Vec::new(), None);
    let mut differing_change = None;
    while a < left.len() || b < width {
        let pair = match (left.get(a), right.get(b)) {
            (Some(one), Some(other)) => match takes[a * width + b] {
                Take::Both => [Some(one), Some(other)],
                Take::Left => [Some(one), None],
                Take::Right => [None, Some(other)],
            },
            (one, other) => [one, other],
        };
        let likeness = match pair[0].zip(pair[1]).and_then(|(one, other)| compare(one, other)) {
            Some((Likeness::Same, _)) => Likeness::Same,
            _ if pair.iter().flatten().all(|step| is_regrouped(step)) => Likeness::Regrouped,
            compared => compared.map_or(Likeness::Alone, |(likeness, _)| likeness),
        };
        if !likeness.is_alike() && pair.iter().flatten().any(|step| step.tools.is_some()) {
            divergence.get_or_insert(rows.len());
        }
        if !likeness.is_alike() && pair.iter().flatten().any(|step| step.makes_change) {
            differing_change.get_or_insert(rows.len());
        }
        rows.push(Row {
            sides: pair.map(|step| step.map(|step| step.nodes.clone()).unwrap_or_default()),
            likeness,
        });
        (a, b) = (a + usize::from(pair[0].is_some()), b + usize::from(pair[1].is_some()));
    }
    let divergence = divergence.or_else(|| rows.iter().position(|row| !row.likeness.is_alike()));
    Some(Alignment { rows, divergence, differing_change })
}

/// Tells whether a step only makes lookups that both sides make equally often.
fn regrouped(left: &[Step], right: &[Step]) -> impl Fn(&Step) -> bool {
    let mut surplus: HashMap<usize, isize> = HashMap::new();
    for (steps, sign) in [(left, 1), (right, -1)] {
        for &lookup in steps.iter().flat_map(|step| &step.lookups) {
            *surplus.entry(lookup).or_default() += sign;
        }
    }
    move |step| !step.lookups.is_empty() && step.lookups.iter().all(|lookup| surplus[lookup] == 0)
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;
    use crate::examples::session;

    fn aligned(left: &[&str], right: &[&str]) -> (Vec<Likeness>, Option<usize>) {
        let Alignment { rows, divergence, .. } = align([&session(left), &session(right)]).unwrap();
        (rows.iter().map(|row| row.likeness).collect(), divergence)
    }

    #[test]
    fn lookups_made_together_or_in_turn_are_no_divergence() {
        let together = ["user Hi", "get_a 1 ++ get_a 2 ++ get_b 3", "pay 5"];
        let in_turn = ["user Hi", "get_a 1", "agent One moment", "get_b 3", "get_a 2", "pay 6"];
        let expected = vec![Same, Regrouped, Alone, Regrouped, Regrouped, ArgumentsDiffer];
        assert_eq!(aligned(&together, &in_turn), (expected, Some(5)));
        assert_eq!(aligned(&["sh ls ++ sh cat a.py"], &["sh ls", "sh cat a.py"]).1, None);
    }

    #[test]
    fn the_first_differing_change_is_found_past_other_lookups_and_like_changes() {
        let first = |left: &[&str], right: &[&str]| {
            align([&session(left), &session(right)]).unwrap().differing_change
        };
        assert_eq!(first(&["get 1", "cancel 1", "cancel 2"], &["get 2", "cancel 1"]), Some(2));
        assert_eq!(first(&["get 1", "cancel 1"], &["get 2", "cancel 1"]), None);
    }

    #[test]
    fn another_lookup_or_another_order_of_changes_is_one() {
        assert_eq!(aligned(&["get 1 ++ get 2"], &["get 1", "get 2", "get 3"]).1, Some(2));
        assert_eq!(aligned(&["get 1 ++ get 2"], &["get 1", "get 3"]).1, Some(0));
        assert_eq!(aligned(&["get 1", "pay 1"], &["pay 1", "get 1"]).1, Some(0));
        assert_eq!(aligned(&["pay 1 ++ cancel 2"], &["cancel 2", "pay 1"]).1, Some(0));
    }
}
