//! `auto` for texts. A few labels can fit a classifier on some hundred topics, but not on 100,000 terms. So they
//! teach the first, which labels the pool, and its guesses teach the second; each relearns its own guesses a few times.

use nalgebra::DVector;

use crate::gpu::Gpu;
use crate::model::{Architecture, Frozen, HeadSpec, Member};
use crate::objectives::HEAD;
use crate::recipes::neighbours::smoothed;
use crate::recipes::pool::{Pool, Scored};
use crate::recipes::ridge::{Affine, balancing_offsets, example_weights};
use crate::recipes::subspace::{Matrix, less_mean};
use crate::recipes::term_matrix::TermMatrix;
use crate::recipes::{class_count, class_shares};
use crate::train::Observer;
use crate::{Key, Result};

const PENALTY: f32 = 1.0;
const TOPIC_ROUNDS: usize = 5;
const TERM_ROUNDS: usize = 3;
/// For the guesses of topics and of terms, and for the last offsets.
const TEMPERATURES: [f32; 3] = [0.1, 0.15, 0.05];
/// A real label counts as this many guesses.
const LABEL_WEIGHT: f32 = 3.0;
/// Added to each term's count in a class.
const SMOOTHING: f32 = 0.3;
const CONJUGATE_STEPS: usize = 8;
/// The last round leaves out one unlabeled text in this many, if that gives at least `FEWEST_FRESH`.
const FRESH_EVERY: usize = 10;
const FEWEST_FRESH: usize = 200;
/// The topics that the model keeps as features, for `embed` and the report.
const KEPT_TOPICS: usize = 32;

pub(crate) fn fit(gpu: &Gpu, pool: &Pool, matrix: &TermMatrix, key: Key, observer: &mut Observer) -> Result<Scored> {
    let topics = pool.remember("topics", || matrix.coordinates(key.named("topics"), observer))?;
    let smooth = pool.remember("smoothed", || smoothed(gpu, &topics, class_count(pool.data), observer))?;
    let axes = matrix.axes(&topics, KEPT_TOPICS)?;
    let fresh: Vec<_> = (pool.labeled()..pool.examples.len()).step_by(FRESH_EVERY).collect();
    let fresh = if fresh.len() < FEWEST_FRESH { &[][..] } else { &fresh };
    pool.cross_fit(observer, |known, tick| {
        let estimate = class_shares::estimate(&smooth, pool.labeled(), known, PENALTY.into())?;
        if estimate.is_some() && known.held_out.is_empty() {
            log::info!(
                "the unlabeled texts seem to hold the classes in other shares than the labels; auto follows them"
            );
        }
        let shares = estimate.unwrap_or_else(|| known.shares());
        let guesses = |scores: &Matrix, temperature| known.balanced(scores, temperature, &shares);
        let teacher = Affine::fit(&smooth.select_columns(&known.places), &known.labels, PENALTY.into())?;
        let mut scores = teacher.apply(&smooth);
        for _ in 0..TOPIC_ROUNDS {
            tick()?;
            scores = Affine::fit(&topics, &guesses(&scores, TEMPERATURES[0]), PENALTY.into())?.apply(&topics);
        }
        let mut round = |scores: &Matrix, left_out: &[usize]| {
            tick()?;
            let guesses = guesses(scores, TEMPERATURES[1]);
            let mut weights = example_weights(&guesses);
            known.places.iter().for_each(|&place| weights[place] *= LABEL_WEIGHT);
            left_out.iter().for_each(|&place| weights[place] = 0.0);
            let model = fit_terms(matrix, &guesses, &weights)?;
            Ok::<_, crate::Error>((less_mean(matrix.per_text(&model.weight)?, &-&model.bias), model))
        };
        for _ in 1..TERM_ROUNDS {
            scores = round(&scores, &[])?.0;
        }
        // The model is surer of texts that it was fitted to, so new ones would mostly go to the largest class.
        let (scores, model) = round(&scores, &[&known.held_out, fresh].concat())?;
        let offsets = match fresh {
            [] => DVector::zeros(scores.nrows()),
            _ => balancing_offsets(&scores.select_columns(fresh), TEMPERATURES[2], &shares),
        };
        Ok((member(matrix, &axes, Affine { bias: model.bias + &offsets, ..model }), less_mean(scores, &-offsets)))
    })
}

/// Weighted ridge regression by conjugate gradients, for all classes side by side. Each class sees the terms scaled
/// by their naive Bayes ratios (Wang and Manning), which spares the telling ones most of the penalty.
fn fit_terms(matrix: &TermMatrix, labels: &Matrix, weights: &DVector<f32>) -> Result<Affine> {
    let weighted = |mut per_text: Matrix| {
        per_text.column_iter_mut().zip(weights).for_each(|(mut column, &weight)| column *= weight);
        per_text
    };
    let mean = |per_text: &Matrix| per_text * weights / weights.sum();
    let scales = ratios(&matrix.per_term(&weighted(labels.clone()))?);
    let forward = |per_term: &Matrix| matrix.per_text(&per_term.component_mul(&scales));
    let back = |per_text: Matrix| {
        let mean = mean(&per_text);
        matrix.per_term(&weighted(less_mean(per_text, &mean))).map(|per_term| per_term.component_mul(&scales))
    };
    let dots = |a: &Matrix, b: &Matrix| a.component_mul(b).column_sum().add_scalar(1e-30);
    let rows_times = |mut matrix: Matrix, factors: &DVector<f32>| {
        matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
        matrix
    };
    let mut residual = back(labels.clone())?;
    let (mut solution, mut direction) = (&residual * 0.0, residual.clone());
    for _ in 0..CONJUGATE_STEPS {
        let (image, before) = (back(forward(&direction)?)? + &direction * PENALTY, dots(&residual, &residual));
        let steps = before.component_div(&dots(&direction, &image));
        solution += rows_times(direction.clone(), &steps);
        residual -= rows_times(image, &steps);
        direction = rows_times(direction, &dots(&residual, &residual).component_div(&before)) + &residual;
    }
    Ok(Affine { bias: mean(labels) - mean(&forward(&solution)?), weight: solution.component_mul(&scales) })
}

/// From each term's count in each class to the size of its log ratio between that class and the others. Their
/// mean square over all uses of terms is 1.
fn ratios(counts: &Matrix) -> Matrix {
    let (totals, mut ratios) = (counts.row_sum(), counts.clone());
    for mut row in ratios.row_iter_mut() {
        let (inside, outside) = (row.add_scalar(SMOOTHING), (&totals - &row).map(|count| count.max(0.0) + SMOOTHING));
        let balance = outside.sum() / inside.sum();
        let sizes = inside.zip_map(&outside, |inside, outside| (balance * inside / outside).ln().abs());
        let mean_square = sizes.component_mul(&sizes).dot(&totals) / totals.sum().max(1e-12);
        row.copy_from(&(sizes / mean_square.sqrt().max(1e-6)));
    }
    ratios
}

/// The encoder gives the scores and then the topics, and the head only adds the bias to the scores.
fn member(matrix: &TermMatrix, axes: &Matrix, Affine { weight, bias }: Affine) -> Member {
    let outputs = weight.nrows();
    let mut table = weight.resize_vertically(outputs + axes.nrows(), 0.0);
    table.rows_mut(outputs, axes.nrows()).copy_from(axes);
    let Frozen { network, mut arrays } = matrix.encoder(&table);
    arrays.extend(Affine { weight: Matrix::identity(outputs, table.nrows()), bias }.arrays(HEAD));
    Member { weight: 1.0, architecture: Architecture { network, head: HeadSpec::Linear, outputs }, arrays }
}
