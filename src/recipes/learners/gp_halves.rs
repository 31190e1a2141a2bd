//! Fitting a GP's hyperparameters to many labels, without fitting them anew for each fold.
//!
//! A step's cost is cubic in its labels. So the folds are split into two halves, and each fold borrows the
//! hyperparameters that were fitted to the other half, at an eighth of the cost. Its GP is still conditioned on all of
//! its training labels. The saved GP starts at the mean of the two halves, and is refined on all labels.
//!
//! Borrowed hyperparameters make the held-out errors a little too large, and the saved ones would make them a little
//! too small. Where those two bounds are far apart, each fold is also refined, on its own training labels.

use super::side_by_side::{SideBySide, Stage};
use crate::Result;
use crate::data::SplitKind;
use crate::model::{Member, Outputs};
use crate::nn::Arrays;
use crate::recipes::validate::{Folds, Split};
use crate::train::{Observer, Schedule};

/// With no more labels than this, a half is too few to fit to, and all folds together are quick enough.
pub const MOST_WITHOUT_HALVES: usize = 150;
/// The folds are refined if the upper bound of their squared error is over this many times the lower bound.
const WIDEST_GAP: f64 = 1.3;

/// A part of the fit. Its steps are a share of those that all folds together would take.
struct Phase {
    name: &'static str,
    share_of_steps: f64,
    most_labels_in_step: usize,
    learning_rate: f32,
}

// These were chosen on the suite's development splits, at 300 and 1,000 labels.
const HALVES: Phase = Phase { name: "halves", share_of_steps: 0.7, most_labels_in_step: 256, learning_rate: 0.3 };
const ALL_LABELS: Phase =
    Phase { name: "all labels", share_of_steps: 0.5, most_labels_in_step: 512, learning_rate: 0.25 };
const EACH_FOLD: Phase = Phase { name: "folds", share_of_steps: 0.5, most_labels_in_step: 384, learning_rate: 0.25 };

impl Phase {
    fn of(&self, whole: &Stage) -> Stage {
        let batch = whole.batch.min(self.most_labels_in_step);
        let mut stage = Stage { has_separate_batches: true, batch, ..whole.clone() };
        stage.plan.stage = format!("{}, {}", whole.plan.stage, self.name);
        stage.plan.steps = (self.share_of_steps * whole.plan.steps as f64).ceil() as usize;
        stage.plan.rates.kernel = self.learning_rate;
        stage.plan.schedule = Schedule::Falling;
        stage
    }
}

/// Blocks of later rows do not suit: each may learn only from the blocks before it, which a half would ignore. Nor do
/// targets that were made for one fold, as they may depend on labels that the rest of its half holds out.
pub(super) fn suits(training: &SideBySide, folds: &Folds) -> bool {
    let has_many_labels = folds.fold_of.len() > MOST_WITHOUT_HALVES;
    has_many_labels && folds.count > 2 && folds.kind != SplitKind::Later && !training.targets.differ_by_fold()
}

/// The saved member and the held-out outputs. `whole` is the stage that would fit all folds at once.
pub(super) fn fit(
    training: &SideBySide,
    whole: &Stage,
    folds: &Folds,
    observer: &mut Observer,
) -> Result<(Vec<Member>, Outputs)> {
    let train = |phase: Phase, splits: &[Split], start: &[Arrays], observer: &mut Observer| {
        let trainees = Vec::from_iter(splits.iter().map(|split| (Some(split), 0.0)));
        training.train(&phase.of(whole), &trainees, start, observer)
    };
    let half_of = folds.fold_of.iter().map(|fold| fold.map(|fold| fold % 2)).collect();
    let halves = Folds { count: 2, fold_of: half_of, ..folds.clone() }.splits();
    let of_halves = train(HALVES, &halves, &[], observer)?;
    let saved = training.train(&ALL_LABELS.of(whole), &[(None, 0.0)], &[mean(&of_halves)], observer)?;

    let borrowed = Vec::from_iter((0..folds.count).map(|fold| of_halves[fold % 2].clone()));
    let (members, held_out) = training.finish(whole, folds, [&borrowed, &saved], observer)?;
    let (_, flattered) = training.finish(whole, folds, [&vec![saved[0].clone(); folds.count], &[]], observer)?;
    let error = |outputs: &Outputs| -> f64 {
        folds.scored().into_iter().map(|label| training.targets.squared_error(outputs.of(label), label)).sum()
    };
    if error(&held_out) <= WIDEST_GAP * error(&flattered) {
        return Ok((members, held_out));
    }
    let of_folds = train(EACH_FOLD, &folds.splits(), &borrowed, observer)?;
    let (_, held_out) = training.finish(whole, folds, [&of_folds, &[]], observer)?;
    Ok((members, held_out))
}

fn mean(all: &[Arrays]) -> Arrays {
    let mut mean = all[0].clone();
    for (name, array) in &mut mean {
        for (i, value) in array.values.iter_mut().enumerate() {
            *value = all.iter().map(|own| own[name].values[i]).sum::<f32>() / all.len() as f32;
        }
    }
    mean
}
