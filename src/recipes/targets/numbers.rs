//! Auditing numbers, and the stand-ins of their learning curve.

use std::collections::HashMap;

use crate::algorithms::linear::ridge;
use crate::algorithms::trees::Targets;
use crate::data::{Dataset, Labels, Numbers, mean_and_std};
use crate::metrics::Estimate;
use crate::model::Predictions;
use crate::recipes::audit::{Audited, Suspect};
use crate::recipes::learning_curve::{Extrapolated, StandIns};
use crate::recipes::method::Method;

/// A number is a suspect from this many standard deviations on.
const SUSPECT_DEVIATIONS: f64 = 2.5;
/// From this many labels on, numbers are judged by networks, as a GP would be slow.
const MANY_LABELS: usize = 2000;

impl Audited for Numbers {
    fn judging_method(&self, labels: usize) -> Method {
        if labels < MANY_LABELS { Method::Gp } else { Method::Nn }
    }

    /// The labels far from the median. A wild number would otherwise set the scale of the first model.
    fn first_suspects(&self, data: &Dataset) -> Vec<Suspect> {
        let values = data.labels.numbers().iter().flatten();
        let median = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or_default()
        };
        let mean = median(values.clone().copied().collect());
        // For normal values, 1.48 times the median distance is the standard deviation.
        let std = 1.48 * median(values.map(|value| (value - mean).abs()).collect());
        let labeled = data.labeled().into_iter().filter(|_| std > 0.0);
        labeled.filter_map(|example| suspect(data, example, Estimate::new(mean, std))).collect()
    }

    fn judge(
        &self,
        data: &Dataset,
        example: usize,
        (all, index): (&Predictions, usize),
        _: &mut Vec<Vec<f64>>,
    ) -> Option<Suspect> {
        suspect(data, example, all.estimates()[index])
    }

    /// Nothing is hidden where nearly all labels are equal. A model without the few others would be certain, and find
    /// each of them impossibly far off.
    fn least_hidden_score(&self, data: &Dataset) -> f64 {
        let labeled = data.labeled();
        let mut counts = HashMap::<Option<String>, usize>::new();
        labeled.iter().for_each(|&example| *counts.entry(data.label(example)).or_default() += 1);
        let unusual = labeled.len() - counts.into_values().max().unwrap_or(0);
        if 4 * unusual <= labeled.len() { f64::INFINITY } else { SUSPECT_DEVIATIONS }
    }
}

fn suspect(data: &Dataset, example: usize, Estimate { mean, std, .. }: Estimate) -> Option<Suspect> {
    let truth = data.censored.truth(example, data.labels.number(example)?, mean);
    Some(Suspect { example, suggested: mean.into(), score: (truth - mean).abs() / std })
}

impl Extrapolated for Numbers {
    fn losses(&self, labels: &Labels, it: &StandIns) -> [f64; 3] {
        // The offset is taken off, and the size divided out, while the values are still f64.
        let (mean, std) = mean_and_std(&Vec::from_iter(labels.numbers().iter().flatten().copied()));
        let value = |i: usize| (labels.number(i).unwrap_or(mean) - mean) / std.max(f64::MIN_POSITIVE);
        let values = Vec::from_iter(it.training.iter().map(|&i| value(i) as f32));
        let linear =
            it.is_small.then(|| ridge(&it.known, &values).apply(&it.new).iter().map(|&it| it.into()).collect());
        it.losses(Targets::Numbers(&values), linear, |i, predicted| (predicted[0] - value(i)).powi(2))
    }
}
