//! Whether labels that came with the data are plainly no random sample of it.

use std::collections::{BTreeSet, HashSet};

use rand::seq::IndexedRandom;

use super::survey::{Known, Survey, clusters, count_of};
use crate::Key;
use crate::algorithms::student::reach;
use crate::data::{ColumnKind, mean_and_spread, quote};
use crate::metrics::mean_with_error;

/// About this share of truly random samples is refused, by all tests together.
const FALSE_ALARMS: f64 = 0.002;
/// The labeled examples are compared with at most this many others.
const MOST_OTHERS: usize = 5000;

/// Something that can be measured on labeled and unlabeled examples alike.
struct Difference {
    /// What it would mean if the two differed.
    finding: String,
    /// In standard errors.
    size: f64,
}

/// What sets the `labels` apart from the other examples by more than chance would, if anything does.
pub(super) fn plain_difference(survey: &Survey, labels: &[&Known]) -> Option<String> {
    let labeled = HashSet::<usize>::from_iter(labels.iter().map(|label| label.example));
    let others = Vec::from_iter(survey.examples.iter().copied().filter(|example| !labeled.contains(example)));
    let others = Vec::from_iter(others.sample(&mut Key(0).named("others").rng(), MOST_OTHERS).copied());
    let examples = Vec::from_iter(labels.iter().map(|label| label.example).chain(others));
    let comparison = Comparison { clusters: clusters(labels) };
    let mut differences = comparison.of_columns(survey, &examples);
    differences.extend(comparison.of_order(labels, &examples));
    differences.extend((0..survey.names.len()).filter_map(|quantity| {
        let others = survey.predicted(quantity, |example| !labeled.contains(&example));
        comparison.of_predictions(labels, quantity, &others)
    }));
    let limit = reach(1.0 - FALSE_ALARMS / differences.len().max(1) as f64, count_of(&comparison.clusters) - 1);
    let plain = differences.into_iter().filter(|difference| difference.size > limit);
    plain.max_by(|a, b| a.size.total_cmp(&b.size)).map(|difference| difference.finding)
}

struct Comparison {
    /// The cluster of each label.
    clusters: Vec<usize>,
}

impl Comparison {
    /// How many standard errors lie between the mean of the labeled examples' values, which come first, and that of the
    /// other `values`. One value is taken to vary by at least `least_spread`.
    fn distance(&self, values: &[f64], least_spread: f64) -> f64 {
        let (own, others) = values.split_at(self.clusters.len());
        let (mean, of_clusters) = mean_with_error(own, &self.clusters);
        let error = of_clusters.max(mean_and_spread(values).1.max(least_spread) / (own.len() as f64).sqrt());
        let of_both = error * (1.0 + own.len() as f64 / others.len() as f64).sqrt();
        if error > 0.0 { (mean - mean_and_spread(others).0).abs() / of_both } else { 0.0 }
    }

    /// A category is compared by the share of each level, and any other column by its centre and its spread.
    fn of_columns(&self, survey: &Survey, examples: &[usize]) -> Vec<Difference> {
        let (columns, rows) = survey.data.cells();
        let mut differences = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            let cells = Vec::from_iter(examples.iter().map(|&example| rows.row(example)[index]));
            let mut compare = |values: Vec<f64>| {
                let finding = format!("the labeled examples differ from the others in {}", quote(&column.name));
                differences.push(Difference { finding, size: self.distance(&values, 0.0) });
            };
            if let ColumnKind::Category(_) = column.kind {
                let levels = BTreeSet::from_iter(cells.iter().map(|cell| cell.to_bits()));
                levels
                    .iter()
                    .for_each(|&level| compare(cells.iter().map(|it| f64::from(it.to_bits() == level)).collect()));
            } else {
                let ranks = centred_ranks(&cells);
                compare(ranks.iter().map(|rank| rank.abs()).collect());
                compare(ranks);
            }
        }
        differences
    }

    /// The first rows of a shuffled file are a random sample, and so are scattered rows of a sorted one. Only labels that
    /// both crowd into a part of the file and change along it are not.
    fn of_order(&self, labels: &[&Known], examples: &[usize]) -> Option<Difference> {
        let positions = Vec::from_iter(examples.iter().map(|&example| example as f64));
        let ranks = centred_ranks(&positions);
        let from_middle = Vec::from_iter(ranks.iter().map(|rank| rank.abs()));
        let crowding = self.distance(&ranks, 0.0).max(self.distance(&from_middle, 0.0));
        let along = centred_ranks(&positions[..labels.len()]);
        let trend = |quantity: usize| {
            let values = centred_ranks(&Vec::from_iter(labels.iter().map(|label| label.values[quantity])));
            let products = Vec::from_iter(values.iter().zip(&along).map(|(value, position)| value * position));
            let spreads = mean_and_spread(&values).1 * mean_and_spread(&along).1;
            // Without a trend, a rank correlation has a variance of 1 over the number of observations.
            let correlation = if spreads > 0.0 { mean_and_spread(&products).0 / spreads } else { 0.0 };
            correlation.abs() * (count_of(&self.clusters) as f64).sqrt()
        };
        let steepest = (0..labels.first()?.values.len()).map(trend).reduce(f64::max)?;
        let finding = "the labels are from one part of the data, and rise or fall with its order".into();
        Some(Difference { finding, size: crowding.min(steepest) })
    }

    /// Held-out predictions come from other models than the `others` do, and a weak model's vary very little. So their
    /// means are compared on the scale of the labels.
    fn of_predictions(&self, labels: &[&Known], quantity: usize, others: &[f64]) -> Option<Difference> {
        let of_others = others.first().map(|_| mean_and_spread(others).0)?;
        let own = labels.iter().map(|label| label.held_out.as_ref().map_or(of_others, |own| own[quantity]));
        let spread = mean_and_spread(&Vec::from_iter(labels.iter().map(|label| label.values[quantity]))).1;
        let size = self.distance(&Vec::from_iter(own.chain(others.iter().copied())), spread);
        Some(Difference {
            finding: "the model predicts other values for the labeled examples than for the rest".into(),
            size,
        })
    }
}

/// Each value's rank, from -0.5 to 0.5. Equal values share their mean rank, and missing values rank last.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let values = Vec::from_iter(values.iter().map(|&value| if value.is_nan() { f64::INFINITY } else { value }));
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let doubled =
        |value: &f64| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    values.iter().map(|value| doubled(value) as f64 / (2 * values.len()) as f64 - 0.5).collect()
}
