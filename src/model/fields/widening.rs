//! Makes predictions less sure for rows with missing or far-out values.
//!
//! The members cannot do that themselves. They read a missing cell as the median, where they are surest, and they
//! compress a far-out value logarithmically.

use crate::Result;
use crate::data::Rows;
use crate::model::calibration::Predictions;
use crate::model::familiar::{KnownColumn, KnownColumns, STAND_INS};
use crate::model::saved::Model;

/// The filled-in rows that are predicted at once hold about this many cells.
const CELLS_AT_ONCE: usize = 1 << 20;

/// Widens the `predictions` for the `chosen` rows. `predict` gives the model's plain predictions for other rows, and is
/// told which of the `rows` each is made from.
pub fn widen(
    model: &Model,
    known: &KnownColumns,
    rows: &Rows,
    chosen: &[usize],
    predictions: &mut Predictions,
    predict: impl Fn(Rows, &dyn Fn(usize) -> usize) -> Result<Predictions>,
) -> Result<()> {
    let target = model.schema.task().predicted();
    let cells = |position: usize| rows.row(chosen[position]).iter().zip(&known.0);
    let is_unknown = |(cell, known): (&f64, &KnownColumn)| cell.is_nan() && target.imputes(known.blank_share);
    let incomplete = Vec::from_iter((0..chosen.len()).filter(|&position| cells(position).any(is_unknown)));
    for block in incomplete.chunks((CELLS_AT_ONCE / STAND_INS / rows.columns).max(1)) {
        let filled = |&position: &usize| {
            let fill = move |k| cells(position).map(move |it| if is_unknown(it) { it.1.stand_ins[k] } else { *it.0 });
            (0..STAND_INS).flat_map(fill)
        };
        let filled = Rows { columns: rows.columns, values: block.iter().flat_map(filled).collect() };
        let guesses = predict(filled, &|row| chosen[block[row / STAND_INS]])?;
        for (index, &position) in block.iter().enumerate() {
            target.pool(predictions, position, &guesses, index * STAND_INS..(index + 1) * STAND_INS);
        }
    }
    for (position, &row) in chosen.iter().enumerate() {
        if let Some((_, excess)) = known.furthest(model.schema.input.columns(), rows.row(row)) {
            target.doubt(model, predictions, position, excess);
        }
    }
    Ok(())
}
