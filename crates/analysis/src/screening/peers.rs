//! A trajectory beside those that it is compared with.

use stepmark_model::Phrase;

use super::profile::Profile;

/// Other tasks differ by nature, so it takes more of them, and a wider gap, to call one unusual.
const LEAST_OTHERS: usize = 10;
const OTHERS_MARGIN: f64 = 1.5;

pub struct Peers<'a> {
    pub own: &'a Profile,
    /// The task's other trials.
    pub trials: Vec<&'a Profile>,
    /// From the same run. They stand in where there are no other trials.
    pub others: &'a [&'a Profile],
}

/// What a rule finds by comparing.
pub struct Deviation {
    pub span: String,
    /// The share of the rule's weight that it bears.
    pub share: f64,
    pub evidence: Phrase,
}

pub struct Excess {
    pub own: i64,
    /// The peers' median.
    pub usual: i64,
}

impl Peers<'_> {
    /// A figure that is far above the usual, both as a ratio and by `least_gap`.
    pub fn excess(
        &self,
        least_ratio: f64,
        least_gap: i64,
        figure: fn(&Profile) -> Option<i64>,
    ) -> Option<Excess> {
        let (peers, least_peers, margin) = if self.trials.is_empty() {
            (self.others, LEAST_OTHERS, OTHERS_MARGIN)
        } else {
            (&self.trials[..], 1, 1.0)
        };
        let mut figures: Vec<i64> =
            peers.iter().filter_map(|peer| figure(peer)).filter(|&figure| figure > 0).collect();
        if figures.len() < least_peers {
            return None;
        }
        figures.sort_unstable();
        let (own, usual) = (figure(self.own)?, figures[figures.len() / 2]);
        let is_far = own as f64 >= usual as f64 * least_ratio * margin && own - usual >= least_gap;
        if is_far { Some(Excess { own, usual }) } else { None }
    }
}
