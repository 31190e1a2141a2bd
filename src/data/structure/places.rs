//! Groups that tight clusters of coordinates show, such as the plots of one field.

use super::grouping::{GroupKey, Grouping};
use super::likeness::Evidence;
use super::names::names_coordinates;
use super::series::{Series, Study, distinct};
use crate::data::copies::Sets;
use crate::data::dataset::{ColumnKind, mean_and_std};
use crate::data::strings::quote;
use crate::ordering::OrderBy;

/// Limits on how many pairs of columns are tried, and on the number of examples in data that is searched.
const MOST_PAIRS: usize = 12;
const MOST_POINTS: usize = 20_000;
/// Points are linked within this many times the usual distance to a nearest neighbour. That joins evenly spread points
/// into one cluster.
const REACH: f64 = 6.0;
/// Clusters are tight if twice that reach leaves this share of them apart.
const LEAST_STABLE_SHARE: f64 = 0.75;
/// A point is compared with no more than this many that follow it from west to east.
const MOST_COMPARED: usize = 300;

/// The candidates. Coordinates have names like `lat` and `lon`, or stand side by side.
pub fn candidates(study: &Study) -> Vec<Grouping> {
    let is_continuous = |series: &&Series| {
        let values = series.values(&study.tested_examples);
        series.column.kind == ColumnKind::Number && 3 * distinct(&values).len() > values.len()
    };
    let named = study.series.iter().filter(|series| names_coordinates(&series.column.name));
    let named = Vec::from_iter(named.filter(is_continuous).take(2));
    let continuous = Vec::from_iter(study.series.iter().filter(is_continuous).take(MOST_PAIRS + 1));
    let pairs = named.chunks_exact(2).chain(continuous.windows(2)).filter(|_| study.examples.len() <= MOST_POINTS);
    pairs.filter_map(|pair| clustered(study, [pair[0], pair[1]])).collect()
}

fn clustered(study: &Study, pair: [&Series; 2]) -> Option<Grouping> {
    let [east, north] = pair.map(|series| {
        let values = series.values(&study.examples);
        let spread = mean_and_std(&distinct(&values)).1;
        Vec::from_iter(values.into_iter().map(|value| value / spread))
    });
    let mut points = Vec::from_iter((0..east.len()).filter(|&i| !(east[i] + north[i]).is_nan()));
    points.order_by(|&a, &b| east[a].total_cmp(&east[b]));
    let distance = |a: usize, b: usize| ((east[a] - east[b]).powi(2) + (north[a] - north[b]).powi(2)).sqrt();
    let following = |rank: usize| points[rank + 1..].iter().copied().take(MOST_COMPARED);

    let to_nearest = |rank: usize| {
        let own = points[rank];
        let mut least = f64::MAX;
        let preceding = &mut points[..rank].iter().rev().copied().take(MOST_COMPARED);
        for others in [&mut following(rank) as &mut dyn Iterator<Item = usize>, preceding] {
            for other in others {
                if (east[other] - east[own]).abs() >= least {
                    break;
                }
                least = Some(distance(own, other)).filter(|&it| it > 0.0).map_or(least, |it| it.min(least));
            }
        }
        least
    };
    let mut nearest = Vec::from_iter((0..points.len()).step_by(points.len().div_ceil(200).max(1)).map(to_nearest));
    nearest.sort_by(f64::total_cmp);
    let reach = REACH * nearest.get(nearest.len() / 2)?;

    let linked = |reach: f64| {
        let mut sets = Sets::singles(east.len());
        for (rank, &own) in points.iter().enumerate() {
            let close = following(rank).take_while(|&other| east[other] - east[own] <= reach);
            close.filter(|&other| distance(own, other) <= reach).for_each(|other| sets.join([own, other]));
        }
        sets
    };
    let count = |sets: &Sets| sets.members().iter().filter(|set| set.len() > 1).count() as f64;
    let clusters = linked(reach);
    let key = pair[0].input.zip(pair[1].input);
    let grouping = Grouping {
        source: format!("clusters in {} and {}", quote(&pair[0].column.name), quote(&pair[1].column.name)),
        firsts: clusters.firsts(),
        key: key.map(|(east, north)| GroupKey { columns: vec![east, north], is_name: false }),
        evidence: Evidence::STRONG,
    };
    let is_tight = || count(&linked(2.0 * reach)) >= LEAST_STABLE_SHARE * count(&clusters);
    (grouping.can_be_held_out(study) && is_tight()).then_some(grouping)
}
