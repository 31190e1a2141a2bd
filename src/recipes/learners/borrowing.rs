//! Learning one target with the help of another, which more rows have.
//!
//! A GP learns the other target from the rows that have only that one. This target is then a multiple of that GP's
//! prediction, plus a second GP of what remains. So the other target is never an input, and a new row need not have it.

use std::collections::HashSet;

use super::{Gp, Learner};
use crate::Result;
use crate::data::{Dataset, Labels, mean_and_std};
use crate::model::{Member, Runner, Units};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated, clusters_of};
use crate::train::Observer;

/// The GP of the other target learns from at most this many rows.
const MOST_LENT: usize = 2000;

pub struct Borrowing {
    pub name: String,
    /// The other target's value in each example.
    pub other: Vec<Option<f64>>,
    pub of_other: Gp,
    pub of_remainder: Gp,
}

impl Borrowing {
    /// The examples that have the other target, and are no replicates or group mates of one that has this target. What is
    /// learned from them cannot give a held-out label away.
    pub fn lenders(data: &Dataset, other: &[Option<f64>]) -> Vec<usize> {
        let own: HashSet<_> = data.labeled().into_iter().collect();
        let mut both = data.clone();
        both.labels = Labels::Values((0..other.len()).map(|i| other[i].or(own.contains(&i).then_some(0.0))).collect());
        let clustered = Vec::from_iter(both.labeled().into_iter().zip(clusters_of(&both)));
        let taken: HashSet<_> = clustered.iter().filter(|(i, _)| own.contains(i)).map(|it| it.1).collect();
        let free = Vec::from_iter(clustered.iter().filter(|it| !taken.contains(&it.1)).map(|it| it.0));
        free.iter().copied().step_by(free.len().div_ceil(MOST_LENT).max(1)).collect()
    }
}

impl Learner for Borrowing {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        self.of_remainder.takes_over_learned_weights()
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let lenders = Self::lenders(problem.data, &self.other);
        let (no_folds, values) = (Folds::none(lenders.len()), lenders.iter().filter_map(|&i| self.other[i]).collect());
        let lent = self.of_other.fit(&problem.of_examples(lenders, values), &no_folds, observer)?.members.remove(0);
        let runner = Runner::new(problem.gpu, &lent.architecture, 1, &lent.arrays)?;
        let mut guide = runner.outputs(&problem.data.examples, &problem.labeled, runner.chunk_len())?.remove(0);

        // Like the target's mean and spread, this one slope is taken from all labels.
        let ((mean, std), (centre, spread)) = (mean_and_std(&problem.values), mean_and_std(&guide.values));
        let products = problem.values.iter().zip(&guide.values).map(|(value, guide)| (value - mean) * (guide - centre));
        let slope = products.sum::<f64>() / (problem.values.len() as f64 * spread * spread);
        let remainders = Vec::from_iter(problem.values.iter().zip(&guide.values).map(|(value, it)| value - slope * it));
        let (own_mean, own_std) = mean_and_std(&remainders);
        let rest = self.of_remainder.fit(&problem.with_values(&remainders), folds, observer)?;
        let mut rest = rest.in_units(Units { mean: own_mean, std: own_std, log: None }, problem);

        // The two members' outputs are added, so only one of them may take the target's mean off.
        let units = Units { mean, std: slope, log: None };
        units.convert(&mut guide, [mean, std]);
        rest.held_out.add(&guide, 1.0);
        rest.members.push(Member { units: Some(units), ..lent });
        Ok(rest)
    }
}
