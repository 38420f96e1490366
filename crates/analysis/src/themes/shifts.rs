//! Which themes rose and fell between two runs.

use serde::Serialize;
use stepmark_model::ThemeId;
use utoipa::ToSchema;

use super::{Share, ThemeCount};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Rose,
    Fell,
    Level,
    /// The runs lack draws of one kind, so their counts do not compare.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct ThemeShift {
    #[schema(value_type = i64)]
    pub id: ThemeId,
    pub name: String,
    pub base: ThemeCount,
    pub candidate: ThemeCount,
    /// The estimated shares of each whole run, the base's first. A share of the failures alone would rise when
    /// another theme is fixed.
    #[schema(value_type = Option<Vec<f64>>)]
    pub rates: Option<[f64; 2]>,
    pub direction: Direction,
    /// Whether the 95% interval of the difference leaves out 0.
    pub is_clear: bool,
}

/// The estimate and the ends of its interval, as shares of a run of `size`. Any that the draw left out may show it.
fn of_run(share: &Share, size: usize) -> [f64; 3] {
    let (population, outside) = (share.population as f64, share.outside as f64);
    let whole = (size as f64).max(population + outside);
    let (low, high) = share.ci;
    [share.estimate * (population + outside), low * population, high * population + outside]
        .map(|part| part / whole)
}

/// `sizes` are those of the two runs.
pub fn shift(base: ThemeCount, candidate: ThemeCount, sizes: [usize; 2]) -> ThemeShift {
    let shares = base.share.as_ref().zip(candidate.share.as_ref());
    let comparable = shares
        .filter(|(before, after)| before.of == after.of && before.speaks_for_run() && after.speaks_for_run());
    let (mut rates, mut direction, mut is_clear) = (None, Direction::Unknown, false);
    if let Some((before, after)) = comparable {
        let ([before, before_low, before_high], [after, after_low, after_high]) =
            (of_run(before, sizes[0]), of_run(after, sizes[1]));
        let difference = after - before;
        // Newcombe's interval, made of the two sides that face each other.
        let (moved, margin) = match difference > 0.0 {
            true => (Direction::Rose, (after - after_low).hypot(before_high - before)),
            false => (Direction::Fell, (after_high - after).hypot(before - before_low)),
        };
        direction = if difference.abs() < 1e-9 { Direction::Level } else { moved };
        is_clear = direction != Direction::Level && difference.abs() > margin;
        rates = Some([before, after]);
    }
    ThemeShift { id: base.id, name: base.name.clone(), base, candidate, rates, direction, is_clear }
}
