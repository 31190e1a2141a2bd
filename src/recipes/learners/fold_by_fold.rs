//! Fitting a linear classifier of features on the host, once for each fold and once more on all labels.

use crate::Result;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::ridge::Affine;
use crate::algorithms::soft_labels::KnownLabels;
use crate::metrics::Temperature;
use crate::model::{Architecture, Frozen, HeadSpec, Member, Outputs};
use crate::nn::{Arrays, NetworkSpec, Preprocessing};
use crate::objectives::HEAD;
use crate::recipes::features::FeatureSet;
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::recipes::validate::{Folds, Split, Validated};
use crate::train::{CheckpointEntry, Checkpointable, Observer};

/// What one fit is given. Examples are named by their columns in the feature set.
pub(super) struct Fold<'a> {
    pub features: &'a FeatureSet,
    /// The features averaged over each example's neighbours.
    pub smoothed: &'a Matrix,
    pub known: KnownLabels,
    pub unlabeled: &'a [usize],
    /// The examples that it will be scored on, ascending. A model is more confident about the examples that it was
    /// fitted to, even without their labels, so its last round must leave these out.
    pub held_out: Vec<usize>,
    /// To be called now and then, so that the user can stop a long fit.
    pub keep_going: &'a mut dyn FnMut() -> Result<()>,
}

/// What a learner keeps in the checkpoint.
#[derive(Clone, Copy)]
pub(super) enum Entries {
    /// Its own features, which are dropped once it has finished. Each such learner of a plan needs its own name here.
    WithFeatures(&'static str),
    /// Only its own work. Its features are the model's trunk, which other learners share.
    OnTrunk,
}

impl Entries {
    /// For the first learner of a plan that has its own features.
    pub const OWN_FEATURES: Self = Self::WithFeatures("linear");
}

/// `fit` gives a classifier, and its scores for every column of the features. `member` makes one ready to be saved.
pub(super) fn fold_by_fold(
    problem: &Problem,
    folds: &Folds,
    entries: Entries,
    fit: impl Fn(Fold) -> Result<(Affine, Matrix)>,
    member: impl Fn(&FeatureSet, Affine) -> Result<Member>,
    observer: &mut Observer,
) -> Result<Finished> {
    let Problem { gpu, data, options, .. } = problem;
    let (name, feature_prefix) = match entries {
        Entries::WithFeatures(name) => (name, format!("{name}/")),
        // Beside texts, a table's other columns have a learner that is called "spreading".
        Entries::OnTrunk if !data.schema.input.text_columns().is_empty() => ("spreading on texts", String::new()),
        Entries::OnTrunk => ("spreading", String::new()),
    };
    options.checkpoints.remember(name, || {
        let features = problem.features(&feature_prefix, observer)?;
        let smooth = || features.smoothed(gpu, problem.outputs(), observer);
        let smoothed = &options.checkpoints.remember(&format!("{name}/smoothed"), smooth)?;
        let labeled = features.labeled_columns(data);
        let unlabeled = &features.unlabeled_columns(data);
        let mut fit = |Split { fold, training, held_out }: &Split| {
            let [columns, held_out] = [training, held_out].map(|labels| labels.iter().map(|&i| labeled[i]).collect());
            let known = KnownLabels { columns, one_hot: problem.one_hot(training) };
            let keep_going = &mut || as_stage(observer, "labels")(*fold, folds.count + 1);
            fit(Fold { features, smoothed, known, unlabeled, held_out, keep_going })
        };
        let held_out = folds.cross_validate(problem.outputs(), |split, outputs| {
            let scores = || Ok(fit(split)?.1.select_columns(&labeled));
            let scores = options.checkpoints.remember(&format!("{name}/fold {}", split.fold), scores)?.cast();
            split.held_out.iter().for_each(|&label| outputs.set(label, scores.column(label).as_slice(), 0.0));
            Ok(())
        })?;
        Ok(Finished(member(features, fit(&folds.final_split())?.0)?, held_out))
    })
}

/// A member that is a linear `head` on a frozen encoder.
pub(super) fn linear_member(Frozen { network, mut arrays }: Frozen, head: Affine) -> Member {
    arrays.extend(head.to_layer(HEAD));
    let architecture = Architecture { network, head: HeadSpec::Linear, outputs: head.bias.len() };
    Member::new(architecture, arrays)
}

/// A member that is a linear `head` on the model's trunk.
pub(super) fn trunk_member(Affine { weight, bias }: Affine) -> Member {
    let width = weight.ncols();
    let network = NetworkSpec::mlp(Preprocessing::Features { width }, &[]);
    // That preprocessing multiplies the features by the root of their width.
    linear_member(Frozen { network, arrays: Arrays::new() }, Affine { weight: weight / (width as f32).sqrt(), bias })
}

/// The member, and the held-out outputs.
pub(super) struct Finished(pub Member, pub Outputs);

impl Finished {
    pub fn validated(self, folds: &Folds, usual_temperature: Temperature) -> Validated {
        Validated { members: vec![self.0], folds: folds.clone(), held_out: self.1, usual_temperature }
    }
}

impl Checkpointable for Finished {
    fn to_entry(&self) -> CheckpointEntry {
        CheckpointEntry::new((&self.0, &self.1), self.0.arrays.clone())
    }

    fn from_entry(entry: CheckpointEntry) -> Option<Self> {
        let (member, held_out) = entry.facts()?;
        Some(Self(Member { arrays: entry.arrays, ..member }, held_out))
    }
}
