//! Label spreading on a table's rows: a discriminant analysis that also learns from the unlabeled rows.
//!
//! A teacher is fitted to rows that were averaged with their neighbours, and labels the others. The saved classifier
//! learns from all of them, so it knows the shape of the classes far better than a few labels can tell.

use super::Learner;
use super::linear::DISCRIMINANT_TEMPERATURE;
use super::on_rows::{Fitted, Training, fit_rows};
use crate::algorithms::linear::Discriminant;
use crate::algorithms::matrix::{centred, normalise_columns};
use crate::algorithms::neighbours::{nearest, smoothed};
use crate::algorithms::trees::Targets;
use crate::data::Scaling;
use crate::metrics::Temperature;
use crate::recipes::features::scaled_columns;
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;
use crate::{Error, Result};

const MOST_UNLABELED: usize = 4000;
const NEIGHBOURS: usize = 7;
/// The value of an extra coordinate that all rows share, as a multiple of their typical distance from the centre.
const HEIGHT: f32 = 5.0;

pub struct RowSpreading(pub Scaling);

impl Learner for RowSpreading {
    fn name(&self) -> &str {
        "spreading"
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let rows = scaled_columns(&self.0, problem.data, &problem.labeled_and_sample(MOST_UNLABELED));
        // Neighbours are found by angle. With a large shared coordinate, angles between rows are proportional to
        // distances.
        let width = rows.nrows();
        let offsets = centred(rows.clone());
        let height = (HEIGHT * offsets.norm() / (rows.ncols() as f32).sqrt()).max(1.0);
        let lifted = normalise_columns(offsets.insert_row(width, height));
        let neighbours = nearest(problem.gpu, &lifted, NEIGHBOURS, &mut as_stage(observer, "neighbours"))?;
        // A neighbourhood must be much smaller than a class.
        let smoothed =
            smoothed(&lifted, &neighbours, rows.ncols() / (4 * problem.outputs())).remove_row(width) * height;
        let unlabeled = Vec::from_iter(problem.labeled.len()..rows.ncols());

        let fit = |Training { labels, targets, .. }: Training| {
            let Targets::Classes(classes, count) = targets else { return Err(Error::input("only classes can spread")) };
            let teacher = Discriminant::fit(&smoothed.select_columns(labels), classes, count).logits();
            let scores = teacher.apply(&smoothed.select_columns(&unlabeled));
            let all = Vec::from_iter(classes.iter().copied().chain(scores.column_iter().map(|it| it.imax() as u32)));
            let used = rows.select_columns(&[labels, &unlabeled].concat());
            Ok(Fitted::Linear(Discriminant::fit(&used, &all, count).logits()))
        };
        // Pseudo-labels are more regular than true labels, which makes the discriminant even more overconfident.
        let temperature = Temperature::near(1.5 * DISCRIMINANT_TEMPERATURE.usual);
        Ok(fit_rows(self.name(), Some(&self.0), problem, folds, observer, fit)?.validated(folds, temperature))
    }
}
