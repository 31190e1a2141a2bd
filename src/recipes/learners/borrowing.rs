//! Learning a target with the help of another target, which more rows have.
//!
//! A GP learns the other target from the rows that lack this target. This target is then a multiple of that GP's
//! prediction, plus a second GP of what remains. So the other target is never an input, and a new row need not have it.

use std::collections::HashSet;
use std::rc::Rc;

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
    /// The examples that have the other target, and are no replicates or group mates of an example that has this
    /// target. What is learned from them cannot give a held-out label away.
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
        let no_folds = Folds::none(lenders.len());
        let values = lenders.iter().filter_map(|&i| self.other[i]).collect();
        let lent = self.of_other.fit(&problem.of_examples(lenders, values), &no_folds, observer)?.members.remove(0);
        let runner = Runner::new(problem.gpu, &lent.architecture, 1, &lent.arrays)?;
        let guide = runner.outputs(&problem.data.examples, &problem.labeled, runner.chunk_len())?.remove(0);

        // The slope of a fold, and what then remains of each label, follow from that fold's training labels alone.
        let fit_slope = |fold: Option<usize>, labels: &[usize]| {
            let values = problem.values_in(fold);
            let slope = slope(&Vec::from_iter(labels.iter().map(|&label| [guide.values[label], values[label]])));
            (slope, Rc::from_iter(values.iter().zip(&guide.values).map(|(value, guide)| value - slope * guide)))
        };
        let splits = folds.splits();
        let (slopes, of_folds): (Vec<_>, Vec<_>) =
            splits.iter().map(|it| fit_slope(Some(it.fold), &it.training)).unzip();
        let (slope, remainders) = fit_slope(None, &Vec::from_iter(0..problem.labeled.len()));
        // Each fold's remainders also get their own mean and spread, as the overall mean and spread depend on a slope
        // that was fitted to held-out labels too.
        let units_of = |remainders: &[f64], labels: &[usize]| {
            let (mean, std) = mean_and_std(&Vec::from_iter(labels.iter().map(|&label| remainders[label])));
            Units { mean, std, log: None }
        };
        let units = units_of(&remainders, &Vec::from_iter(0..remainders.len()));
        let fold_units = Vec::from_iter(splits.iter().map(|it| units_of(&of_folds[it.fold], &it.training)));
        let like_all = |(remainders, own): (&Rc<[f64]>, &Units)| {
            remainders.iter().map(|value| units.mean + units.std * (value - own.mean) / own.std).collect()
        };
        let remaining = problem.with_fold_values(&remainders, of_folds.iter().zip(&fold_units).map(like_all).collect());
        let mut rest = self.of_remainder.fit(&remaining, folds, observer)?;

        // The two members' outputs are added, so only one of them may take the target's mean off.
        let (mean, std) = mean_and_std(&problem.values);
        let lent_units = |slope: f64| Units { mean, std: slope, log: None };
        rest.held_out = folds.cross_validate(1, |split, outputs| {
            let mut sum = rest.held_out.clone();
            let mut lent = guide.clone();
            fold_units[split.fold].convert(&mut sum, [mean, std]);
            lent_units(slopes[split.fold]).convert(&mut lent, [mean, std]);
            sum.add(&lent, 1.0);
            split.held_out.iter().for_each(|&label| outputs.set(label, sum.of(label), sum.variances[label]));
            Ok(())
        })?;
        rest.members.iter_mut().for_each(|member| member.units = Some(units));
        rest.members.push(Member { units: Some(lent_units(slope)), ..lent });
        Ok(rest)
    }
}

/// The slope of the least-squares line through some points.
fn slope(points: &[[f64; 2]]) -> f64 {
    let [(centre, spread), (mean, _)] =
        [0, 1].map(|axis| mean_and_std(&Vec::from_iter(points.iter().map(|it| it[axis]))));
    points.iter().map(|[x, y]| (x - centre) * (y - mean)).sum::<f64>() / (points.len() as f64 * spread * spread)
}
