//! Draws a queue: the most suspicious trajectories, and a seeded random sample of the rest.

use stepmark_model::{Candidate, Draw, Overlap, TrajectoryId, WorklistId};

/// A number from 0 to 1 that is the same for the same arguments, and otherwise looks random.
pub fn seeded_fraction(purpose: &str, seed: i64, trajectory: i64) -> f64 {
    let hash = blake3::hash(format!("{purpose} {seed} {trajectory}").as_bytes());
    f64::from(u32::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))) / 2f64.powi(32)
}

/// Rounded up, but not because 10% of 30 is 3.0000000000000004.
fn share_of(share: f64, count: usize) -> usize {
    (share * count as f64 - 1e-9).ceil().max(0.0) as usize
}

/// Adds `arrivals`, each an id and a suspicion, to the candidates, and draws until both shares are met.
/// Returns the newly drawn, each with a place from 0 to 1 in the queue: the worst first, and spot checks in between.
pub fn draw(
    how: &Draw,
    candidates: &mut Vec<Candidate>,
    arrivals: &[(TrajectoryId, f64)],
) -> Vec<(TrajectoryId, f64)> {
    let random_for =
        |purpose, candidate: &Candidate| seeded_fraction(purpose, how.seed.into(), candidate.trajectory.0);
    let earlier = candidates.len();
    let arrive = |&(trajectory, suspicion): &(TrajectoryId, f64)| Candidate {
        trajectory,
        suspicion,
        flagged: false,
        probability: None,
    };
    candidates.extend(arrivals.iter().map(arrive));
    let in_order = |candidates: &[Candidate], purpose| {
        let mut order: Vec<(f64, usize)> =
            candidates.iter().map(|each| random_for(purpose, each)).zip(0..).collect();
        order.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        order.into_iter().map(|(_, index)| index).collect::<Vec<usize>>()
    };

    // Ties are broken by a number of their own, so that they say nothing of who is sampled.
    let mut worst = in_order(candidates, "tie");
    worst.sort_by(|&a, &b| candidates[b].suspicion.total_cmp(&candidates[a].suspicion));
    let above = |least: f64| worst.partition_point(|&index| candidates[index].suspicion >= least);
    let top =
        how.min_suspicion.map_or(share_of(how.top_share, worst.len()).min(above(f64::MIN_POSITIVE)), above);
    let mut drawn = Vec::new();
    for (place, &index) in worst[..top].iter().enumerate().filter(|(_, index)| **index >= earlier) {
        candidates[index] = Candidate { flagged: true, probability: Some(1.0), ..candidates[index] };
        drawn.push((candidates[index].trajectory, place as f64 / top as f64));
    }

    let mut rest = in_order(candidates, "sample");
    rest.retain(|&index| !candidates[index].flagged);
    let (size, wanted) = (rest.len(), share_of(how.sample_share, rest.len()));
    rest.retain(|&index| candidates[index].probability.is_none());
    for &index in rest.iter().take(wanted.saturating_sub(size - rest.len())) {
        candidates[index].probability = Some(wanted as f64 / size as f64);
        drawn.push((candidates[index].trajectory, random_for("place", &candidates[index])));
    }
    drawn
}

/// How many reviews a trajectory of the queue needs. Raising the share keeps those that had a second.
pub fn reviews_needed(overlap: Overlap, queue: WorklistId, trajectory: TrajectoryId) -> usize {
    overlap.reviews_each
        + usize::from(seeded_fraction("second", queue.0, trajectory.0) < overlap.second_share)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The higher the id, the more suspicious. The first half has no flag.
    fn run(ids: std::ops::Range<i64>) -> Vec<(TrajectoryId, f64)> {
        ids.map(|id| (TrajectoryId(id), (id % 100 - 49).max(0) as f64 / 100.0)).collect()
    }

    fn sample(candidates: &[Candidate]) -> Vec<TrajectoryId> {
        candidates
            .iter()
            .filter(|each| !each.flagged && each.probability.is_some())
            .map(|each| each.trajectory)
            .collect()
    }

    #[test]
    fn the_top_tenth_comes_worst_first_with_a_tenth_of_the_rest() {
        let mut candidates = Vec::new();
        let drawn = draw(&Draw::default(), &mut candidates, &run(0..100));
        assert_eq!(drawn[..3], [(TrajectoryId(99), 0.0), (TrajectoryId(98), 0.1), (TrajectoryId(97), 0.2)]);
        assert_eq!((drawn.len(), sample(&candidates).len()), (19, 9));
        assert!(
            sample(&candidates)
                .iter()
                .all(|&id| id.0 < 90 && candidates[id.0 as usize].probability == Some(0.1))
        );
        assert_eq!(draw(&Draw::default(), &mut candidates, &[]), []);
    }

    #[test]
    fn what_has_no_flag_is_never_suspicious_and_a_threshold_overrides_the_share() {
        let flagged = |how| {
            let mut candidates = Vec::new();
            draw(&how, &mut candidates, &run(0..100));
            candidates.iter().filter(|each| each.flagged).count()
        };
        assert_eq!(flagged(Draw { top_share: 0.9, ..Draw::default() }), 50);
        assert_eq!(flagged(Draw { min_suspicion: Some(0.48), ..Draw::default() }), 3);
    }

    #[test]
    fn widening_and_filling_keep_what_was_drawn() {
        let mut candidates = Vec::new();
        draw(&Draw::default(), &mut candidates, &run(0..100));
        let (before, wider) = (candidates.clone(), Draw { sample_share: 0.2, ..Draw::default() });
        assert_eq!(draw(&wider, &mut candidates, &[]).len(), 9);
        draw(&wider, &mut candidates, &run(100..200));
        assert!(before.iter().zip(&candidates).all(|(old, new)| old.probability.is_none() || old == new));
        assert_eq!(sample(&candidates).len(), 36);
    }

    #[test]
    fn over_many_seeds_every_trajectory_is_sampled_about_equally() {
        let mut counts = [0; 20];
        for seed in 0..1000 {
            let mut candidates = Vec::new();
            draw(&Draw { seed, sample_share: 0.25, ..Draw::default() }, &mut candidates, &run(0..20));
            for id in sample(&candidates) {
                counts[id.0 as usize] += 1;
            }
        }
        assert!(counts.iter().all(|count| (200..300).contains(count)), "{counts:?}");
    }
}
