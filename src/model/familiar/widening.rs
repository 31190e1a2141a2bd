//! Making the predictions for rows as unsure as their missing and far values warrant.
//!
//! The members cannot do that themselves. They read a missing cell as the median, which is where they are surest, and they
//! read a far value on a logarithmic scale.

use super::KnownColumns;
use super::rows::{KnownColumn, STAND_INS};
use crate::Result;
use crate::data::{Column, Rows};
use crate::metrics::Estimate;
use crate::model::calibration::{Calibration, Predictions};

/// Where this share of the labeled rows lacked a column, the held-out errors already show what that costs.
const CALIBRATED_BLANK_SHARE: f64 = 0.25;
/// A column can move the target by about four standard deviations over its range, and may go on doing so beyond it. This
/// is half of that, as a 90% interval reaches about two of its own standard deviations.
const DRIFT_PER_RANGE: f64 = 2.0;
/// The filled-in rows that are predicted at once hold about this many cells.
const CELLS_AT_ONCE: usize = 1 << 20;

/// Widens the `predictions` for the `chosen` rows. `predict` gives the model's plain predictions for other rows.
pub fn widen(
    (known, columns, calibration): (&KnownColumns, &[Column], &Calibration),
    (rows, chosen): (&Rows, &[usize]),
    predictions: &mut Predictions,
    predict: impl Fn(Rows) -> Result<Predictions>,
) -> Result<()> {
    let (target_std, needs_stand_ins): (_, fn(&KnownColumn) -> bool) = match calibration {
        Calibration::Regression { std, .. } => (*std, |known| known.blank_share < CALIBRATED_BLANK_SHARE),
        // A blank may itself point to a class, so stand-ins are only for columns in which no label has taught that.
        Calibration::Classification { .. } => (0.0, |known| known.blank_share == 0.0),
    };
    let cells = |position: usize| rows.row(chosen[position]).iter().zip(&known.0);
    let is_unknown = |(cell, known): (&f64, &KnownColumn)| cell.is_nan() && needs_stand_ins(known);
    let incomplete = Vec::from_iter((0..chosen.len()).filter(|&position| cells(position).any(is_unknown)));
    for block in incomplete.chunks((CELLS_AT_ONCE / STAND_INS / rows.columns).max(1)) {
        let filled = |&position: &usize| {
            let fill = move |k| cells(position).map(move |it| if is_unknown(it) { it.1.stand_ins[k] } else { *it.0 });
            (0..STAND_INS).flat_map(fill)
        };
        let guesses = predict(Rows { columns: rows.columns, values: block.iter().flat_map(filled).collect() })?;
        block.iter().enumerate().for_each(|(index, &position)| pool(predictions, position, &guesses, index));
    }
    for (position, &row) in chosen.iter().enumerate() {
        if let Some((_, excess)) = known.furthest(columns, rows.row(row)) {
            match predictions {
                Predictions::Values(all) => {
                    all[position].std = all[position].std.hypot(DRIFT_PER_RANGE * excess * target_std)
                }
                Predictions::Classes(all) => flatten(&mut all[position], excess),
            }
        }
    }
    Ok(())
}

/// Takes in the `index`th set of `guesses`, which were made with stand-ins for a row's missing cells (multiple imputation).
fn pool(predictions: &mut Predictions, position: usize, guesses: &Predictions, index: usize) {
    let own = index * STAND_INS..(index + 1) * STAND_INS;
    match (predictions, guesses) {
        (Predictions::Values(all), Predictions::Values(guesses)) => {
            let Estimate { mean, std, .. } = &mut all[position];
            let norm =
                guesses[own].iter().fold(0.0, |norm: f64, guess| norm.hypot(guess.std.hypot(guess.mean - *mean)));
            *std = std.max(norm / (STAND_INS as f64).sqrt());
        }
        (Predictions::Classes(all), Predictions::Classes(guesses)) => {
            for (class, probability) in all[position].iter_mut().enumerate() {
                *probability = guesses[own.clone()].iter().map(|guess| guess[class]).sum::<f64>() / STAND_INS as f64;
            }
        }
        (Predictions::Values(_), Predictions::Classes(_)) | (Predictions::Classes(_), Predictions::Values(_)) => {}
    }
}

/// Moves probabilities towards equal ones, the more so the further a row lies outside. Their order stays.
fn flatten(probabilities: &mut [f64], excess: f64) {
    let (trust, equal) = ((1.0 + excess * excess).recip().max(1e-4), 1.0 / probabilities.len() as f64);
    probabilities.iter_mut().for_each(|probability| *probability = trust * *probability + (1.0 - trust) * equal);
}
