//! Fitting a classifier of features on the host, once for each fold and once more on all labels.

use super::{Fitter, Problem, Split};
use crate::Result;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::soft_labels::KnownLabels;
use crate::model::{Member, Outputs};
use crate::recipes::features::FeatureSet;
use crate::recipes::progress::as_stage;
use crate::train::Observer;

/// The checkpoint entry of the linear classifier, and the prefix of the entries that it needs until it is finished.
pub(super) const LINEAR_ENTRY: &str = "linear";
pub(super) const LINEAR_PREFIX: &str = "linear/";

/// What one fit is given.
pub(super) struct Fold<'a> {
    pub known: KnownLabels,
    /// The columns that it will be scored on, ascending. A model is more confident about the examples that it was
    /// fitted to, even without their labels, so its last round must leave these out.
    pub held_out: Vec<usize>,
    /// To be called now and then, so that the user can stop a long fit.
    pub keep_going: &'a mut dyn FnMut() -> Result<()>,
}

struct FoldByFold<'a, F> {
    problem: &'a Problem<'a>,
    entry_prefix: &'a str,
    /// The column of each label in the feature set.
    columns: Vec<usize>,
    folds: usize,
    fit: F,
}

/// `fit` gives a member, and that member's scores for every column of `features`.
pub(super) fn fold_by_fold<'a>(
    problem: &'a Problem,
    features: &FeatureSet,
    splits: &[Split],
    entry_prefix: &'a str,
    fit: impl FnMut(Fold) -> Result<(Member, Matrix)> + 'a,
) -> Box<dyn Fitter + 'a> {
    let columns = features.labeled_columns(problem.data);
    Box::new(FoldByFold { problem, entry_prefix, columns, folds: splits.len(), fit })
}

impl<F: FnMut(Fold) -> Result<(Member, Matrix)>> FoldByFold<'_, F> {
    fn fit_split(
        &mut self,
        Split { fold, training, held_out }: &Split,
        observer: &mut Observer,
    ) -> Result<(Member, Matrix)> {
        let is_class = |class: usize, i: usize| f32::from(self.problem.classes[training[i]] == class as u32);
        let one_hot = Matrix::from_fn(self.problem.outputs(), training.len(), is_class);
        let [columns, held_out] = [training, held_out].map(|labels| labels.iter().map(|&i| self.columns[i]).collect());
        let keep_going = &mut || as_stage(observer, "labels")(*fold, self.folds + 1);
        (self.fit)(Fold { known: KnownLabels { columns, one_hot }, held_out, keep_going })
    }
}

impl<F: FnMut(Fold) -> Result<(Member, Matrix)>> Fitter for FoldByFold<'_, F> {
    fn predict_held_out(&mut self, split: &Split, outputs: &mut Outputs, observer: &mut Observer) -> Result<()> {
        let entry = format!("{}fold {}", self.entry_prefix, split.fold);
        let scores: Matrix = self
            .problem
            .checkpoints
            .remember(&entry, || Ok(self.fit_split(split, observer)?.1.select_columns(&self.columns)))?;
        split
            .held_out
            .iter()
            .for_each(|&label| outputs.set(label, scores.column(label).map(f64::from).as_slice(), 0.0));
        Ok(())
    }

    fn finish(&mut self, observer: &mut Observer) -> Result<Vec<Member>> {
        let all = Split { fold: self.folds, training: (0..self.columns.len()).collect(), held_out: Vec::new() };
        Ok(vec![self.fit_split(&all, observer)?.0])
    }
}
