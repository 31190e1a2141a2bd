//! Forests and boosted trees on a table's rows. They find the steps and thresholds that a GP blurs.

use super::Learner;
use super::on_rows::{Fitted, Training, fit_rows};
use crate::Result;
use crate::algorithms::linear::Discriminant;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::trees::{Boosting, Forest, Targets, Thresholds};
use crate::data::Scaling;
use crate::metrics::Temperature;
use crate::model::{TreeHead, TreeKind};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// From this many labels on, boosting takes larger or more steps.
const MANY_LABELS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum TreeMethod {
    /// With the usual defaults, as it is also the baseline.
    RandomForest,
    /// For classes, they may also split along the directions of a discriminant analysis.
    ExtraTrees,
    Boosting,
}

pub struct Trees {
    pub name: String,
    pub method: TreeMethod,
    /// `None` for a model of features.
    pub scaling: Option<Scaling>,
}

impl Trees {
    fn fit_fold(&self, Training { features, targets, key, keep_going, .. }: Training) -> Result<Fitted> {
        let directions = match (self.method, targets) {
            (TreeMethod::ExtraTrees, Targets::Classes(classes, count)) => {
                Discriminant::fit(&features, classes, count).directions()
            }
            _ => Matrix::zeros(0, features.nrows()),
        };
        let features = TreeHead::extended(&directions, features.as_slice());
        let (width, labels) = features.shape();
        let are_classes = !matches!(targets, Targets::Numbers(_));
        // On a wide table, a split tries no more than 100 of the features, or a tenth.
        let share = |share: f64| ((share * width as f64).ceil() as usize).min((width / 10).max(100));
        let forest = |trees, thresholds, features_tried| {
            (TreeKind::Forest, Forest { trees, thresholds, features_tried }.fit(&features, targets, key))
        };
        let doublings = labels.ilog2() as usize;
        let has_many = labels >= MANY_LABELS;
        let (kind, ensemble) = match (self.method, are_classes) {
            (TreeMethod::RandomForest, false) => forest(100, Thresholds::All, share(1.0)),
            (TreeMethod::RandomForest, true) => forest(100, Thresholds::All, width.isqrt()),
            (TreeMethod::ExtraTrees, false) => forest(100, Thresholds::Random, share(1.0)),
            (TreeMethod::ExtraTrees, true) => forest(200, Thresholds::Random, share(0.4)),
            (TreeMethod::Boosting, false) => {
                let rate = if has_many { 0.05 } else { 0.03 };
                let depth = doublings.clamp(6, 10) - 2;
                let boosting =
                    Boosting { rounds: 400, rate, depth, thresholds: Thresholds::Random, features_tried: share(1.0) };
                (TreeKind::Boosted, boosting.fit(&features, targets, key, keep_going)?)
            }
            (TreeMethod::Boosting, true) => {
                let rounds = if has_many { 160 } else { 80 };
                let depth = doublings.clamp(6, 10) - 4;
                let boosting =
                    Boosting { rounds, rate: 0.3, depth, thresholds: Thresholds::All, features_tried: share(0.3) };
                (TreeKind::Boosted, boosting.fit(&features, targets, key, keep_going)?)
            }
        };
        Ok(Fitted::Trees(TreeHead { kind, directions, ensemble }))
    }
}

impl Learner for Trees {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let finished = fit_rows(&self.name, self.scaling.as_ref(), problem, folds, observer, |it| self.fit_fold(it))?;
        let usual = if self.method == TreeMethod::Boosting { 1.0 } else { 0.8 };
        Ok(finished.validated(folds, Temperature::near(usual)))
    }
}
