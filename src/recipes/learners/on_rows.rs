//! Fitting a model of a table's rows on the host, once for each fold and once more on all labels.

use super::fold_by_fold::{Finished, linear_member};
use crate::algorithms::matrix::Matrix;
use crate::algorithms::ridge::Affine;
use crate::algorithms::trees::Targets;
use crate::data::Scaling;
use crate::model::{Architecture, Frozen, HeadSpec, Member, Outputs, TreeHead};
use crate::nn::{Arrays, NetworkSpec, Preprocessing};
use crate::recipes::features::scaled_columns;
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::recipes::validate::Folds;
use crate::train::Observer;
use crate::{Key, Result};

/// What one fit is given.
pub(super) struct Training<'a> {
    /// The labels that it may learn from.
    pub labels: &'a [usize],
    /// Their rows, as columns.
    pub features: Matrix,
    pub targets: Targets<'a>,
    pub key: Key,
    /// To be called now and then, so that the user can stop a long fit.
    pub keep_going: &'a mut dyn FnMut() -> Result<()>,
}

pub(super) enum Fitted {
    Linear(Affine),
    Trees(TreeHead),
}

pub(super) fn fit_rows(
    name: &str,
    scaling: &Scaling,
    problem: &Problem,
    folds: &Folds,
    observer: &mut Observer,
    fit: impl Fn(Training) -> Result<Fitted>,
) -> Result<Finished> {
    problem.options.checkpoints.remember(name, || {
        let rows = scaled_columns(scaling, problem.data, &problem.labeled);
        let outputs = problem.outputs();
        let numbers = problem.data.labels.list().are_ordered().then(|| problem.standard_targets());
        let mut fit = |fold: usize, labels: &[usize]| {
            let values =
                numbers.as_ref().map_or(&[][..], |numbers| numbers.in_fold(Some(fold).filter(|&it| it < folds.count)));
            let values = Vec::from_iter(labels.iter().filter_map(|&label| values.get(label).copied()));
            let classes = Vec::from_iter(labels.iter().filter_map(|&label| problem.classes.get(label).copied()));
            let targets =
                if numbers.is_some() { Targets::Numbers(&values) } else { Targets::Classes(&classes, outputs) };
            let keep_going = &mut || as_stage(observer, name)(fold, folds.count + 1);
            keep_going()?;
            let key = Key(problem.options.seed).named(name).at(fold);
            fit(Training { labels, features: rows.select_columns(labels), targets, key, keep_going })
        };
        let held_out = folds.cross_validate(outputs, |split, all| {
            let own = fit(split.fold, &split.training)?.outputs(&rows.select_columns(&split.held_out));
            split.held_out.iter().enumerate().for_each(|(i, &label)| all.set(label, own.of(i), own.variances[i]));
            Ok(())
        })?;
        let network = NetworkSpec::mlp(Preprocessing::Table(scaling.clone()), &[]);
        let member = match fit(folds.count, &Vec::from_iter(0..rows.ncols()))? {
            Fitted::Linear(head) => linear_member(Frozen { network, arrays: Arrays::new() }, head),
            Fitted::Trees(head) => {
                Member::new(Architecture { network, head: HeadSpec::Trees(head.kind), outputs }, head.arrays())
            }
        };
        Ok(Finished(member, held_out))
    })
}

impl Fitted {
    fn outputs(&self, rows: &Matrix) -> Outputs {
        match self {
            Self::Linear(head) => {
                Outputs { values: head.apply(rows).cast().data.into(), variances: vec![0.0; rows.ncols()] }
            }
            Self::Trees(head) => head.predict(rows.as_slice()),
        }
    }
}
