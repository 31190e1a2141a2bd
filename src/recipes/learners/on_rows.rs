//! Fitting a model of a table's rows, or of features, on the host, once for each fold and once more on all labels.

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

/// Without a `scaling`, it reads the features of the problem's featurizer, and its member holds their encoder.
pub(super) fn fit_rows(
    name: &str,
    scaling: Option<&Scaling>,
    problem: &Problem,
    folds: &Folds,
    observer: &mut Observer,
    fit: impl Fn(Training) -> Result<Fitted>,
) -> Result<Finished> {
    problem.options.checkpoints.remember(name, || {
        let (rows, mut encoder) = match scaling {
            Some(scaling) => {
                let network = NetworkSpec::mlp(Preprocessing::Table(scaling.clone()), &[]);
                (scaled_columns(scaling, problem.data, &problem.labeled), Frozen { network, arrays: Arrays::new() })
            }
            None => {
                let features = problem.features(&format!("{name}/"), observer)?;
                (features.values.select_columns(&features.columns_of(&problem.labeled)), features.encoder()?.clone())
            }
        };
        let outputs = problem.outputs();
        let numbers = problem.data.labels.list().are_ordered().then(|| problem.standard_targets());
        let mut fit = |fold: usize, labels: &[usize]| {
            let values =
                numbers.as_ref().map_or(&[][..], |numbers| numbers.in_fold(Some(fold).filter(|&it| it < folds.count)));
            let values = Vec::from_iter(labels.iter().filter_map(|&label| values.get(label).copied()));
            let classes = Vec::from_iter(labels.iter().filter_map(|&label| problem.classes.get(label).copied()));
            let sets = Vec::from_iter(labels.iter().map(|&label| problem.classes_of(label)));
            let targets = match numbers {
                Some(_) => Targets::Numbers(&values),
                None if problem.classes.is_empty() => Targets::Tags(&sets, outputs),
                None => Targets::Classes(&classes, outputs),
            };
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
        let member = match fit(folds.count, &Vec::from_iter(0..rows.ncols()))? {
            Fitted::Linear(head) => linear_member(encoder, head),
            Fitted::Trees(head) => {
                encoder.arrays.extend(head.arrays());
                Member::new(
                    Architecture { network: encoder.network, head: HeadSpec::Trees(head.kind), outputs },
                    encoder.arrays,
                )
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
