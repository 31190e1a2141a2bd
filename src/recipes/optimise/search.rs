//! Finding the row of a region that scores highest, by sampling it and then moving the leaders in ever smaller steps.
//!
//! It needs no gradient, so steps, levels and sums are kept exactly all the way.

use rand::Rng;

use crate::data::Region;
use crate::metrics::ranked;

const SAMPLES: usize = 1000;
const NEAR_EACH_START: usize = 50;
const LEADERS: usize = 6;
const TRIES_PER_LEADER: usize = 24;
/// How far a leader moves in each round, as a share of a column's range.
const MOVES: [f64; 10] = [0.2, 0.1, 0.1, 0.05, 0.05, 0.025, 0.015, 0.01, 0.005, 0.002];

pub(super) type Row = Vec<f64>;

/// The best row that was found. `starts` are rows near which it also looks, and need not be in the region.
/// A row that scores minus infinity is never returned.
pub(super) fn highest(
    region: &Region,
    starts: &[Row],
    score: impl Fn(&[Row]) -> Vec<f64>,
    rng: &mut impl Rng,
) -> Option<Row> {
    let mut leaders = Vec::new();
    let mut keep_best = |rows: Vec<Row>, count: usize| {
        let scores = score(&rows);
        leaders.extend(ranked(&scores).into_iter().take(count).map(|i| (rows[i].clone(), scores[i])));
    };
    // Rows near the best known rows start ahead, and would crowd out rows that lead to another peak.
    keep_best((0..SAMPLES).filter_map(|_| region.sample(rng)).collect(), LEADERS / 2);
    let starts = starts.iter().cycle().take(NEAR_EACH_START * starts.len());
    keep_best(starts.filter_map(|start| region.near(start, 0.1, rng)).collect(), LEADERS / 2);
    for size in MOVES {
        let each = (0..leaders.len()).cycle().take(TRIES_PER_LEADER * leaders.len());
        let moved = each.filter_map(|leader| Some((leader, region.near(&leaders[leader].0, size, rng)?)));
        let (owners, rows): (Vec<_>, Vec<_>) = moved.unzip();
        for ((score, row), leader) in score(&rows).into_iter().zip(rows).zip(owners) {
            if score > leaders[leader].1 {
                leaders[leader] = (row, score);
            }
        }
    }
    leaders.into_iter().filter(|leader| leader.1.is_finite()).max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}
