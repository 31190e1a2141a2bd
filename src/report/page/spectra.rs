//! What matters along a spectrum: how far predictions move when one stretch of it takes another row's shape.
//!
//! Shuffling a single column would give a spike, which no real spectrum has and which a derivative would blow up. So a
//! stretch is faded in and out, and keeps its own baseline.

use std::f64::consts::PI;
use std::ops::Range;

use serde_json::{Value, json};

use super::columns::Ranking;
use crate::Result;
use crate::data::{Rows, axis_of};
use crate::model::Predictor;
use crate::report::plot::Plot;

/// A spectrum is tried in at most this many stretches, which overlap by three quarters.
const MOST_STRETCHES: usize = 60;
const SHORTEST_STRETCH: usize = 6;
const SIZE: [u32; 2] = [800, 220];

pub(super) struct Spectrum {
    columns: Range<usize>,
    /// The middle column of each stretch, and the mean change of a prediction.
    moves: Vec<(usize, f64)>,
}

pub(super) fn of(predictor: &Predictor, ranking: &Ranking) -> Result<Vec<Spectrum>> {
    let spectrum = |columns: &Range<usize>| {
        let len = (4 * columns.len()).div_ceil(MOST_STRETCHES).max(SHORTEST_STRETCH);
        let starts = Vec::from_iter((columns.start..=columns.end - len).step_by(len.div_ceil(4)));
        let rows = ranking.rows_for(starts.len());
        let mut values = rows.values.clone();
        for (&start, row) in starts.iter().flat_map(|start| (0..rows.len()).map(move |row| (start, row))) {
            let first = values.len() + start;
            values.extend(rows.row(row));
            take_shape(&mut values[first..][..len], &rows.row((row + 1) % rows.len())[start..][..len]);
        }
        let moves = ranking.moves_of(predictor, rows.len(), Rows { values, ..rows })?;
        Ok(Spectrum {
            columns: columns.clone(),
            moves: starts.iter().map(|start| start + len / 2).zip(moves).collect(),
        })
    };
    ranking.spectra.iter().map(spectrum).collect()
}

/// Moves a stretch toward the shape of the `other`, apart from the straight line between the ends of their difference.
fn take_shape(own: &mut [f64], other: &[f64]) {
    let last = own.len() - 1;
    let ends = [other[0] - own[0], other[last] - own[last]];
    for (point, (own, other)) in own.iter_mut().zip(other).enumerate() {
        let share = point as f64 / last as f64;
        let change = (other - *own - ends[0] - share * (ends[1] - ends[0])) * (PI * share).sin();
        *own += if change.is_finite() { change } else { 0.0 };
    }
}

/// The name of the middle column of each stretch, and its importance.
pub(super) fn facts(ranking: &Ranking, spectra: &[Spectrum]) -> Vec<Value> {
    let all = spectra.iter().flat_map(|spectrum| &spectrum.moves);
    all.map(|&(column, importance)| json!({ "name": ranking.columns[column].name, "importance": importance })).collect()
}

pub(super) fn section(Ranking { columns, rows, .. }: &Ranking, spectra: &[Spectrum]) -> Result<Vec<Value>> {
    let panel = |Spectrum { columns: own, moves }: &Spectrum| {
        let axis = axis_of(&columns[own.clone()]).unwrap_or_else(|| (1..=own.len()).map(|it| it as f64).collect());
        let mean = |column: usize| {
            let known = Vec::from_iter((0..rows.len()).map(|row| rows.row(row)[column]).filter(|cell| !cell.is_nan()));
            ([axis[column - own.start], known.iter().sum::<f64>() / known.len().max(1) as f64], None)
        };
        let means = vec![(String::new(), own.clone().map(mean).collect())];
        // The ends are drawn at zero, so that both charts have one axis.
        let [first, last] = [own.start, own.end - 1].map(|column| (column, 0.0));
        let points = [first].into_iter().chain(moves.iter().copied()).chain([last]);
        let changes =
            vec![(String::new(), points.map(|(column, moved)| ([axis[column - own.start], moved], None)).collect())];
        let most = moves.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(column, _)| &columns[column].name);
        Ok(json!({
            "most": most,
            "changes": Plot { lines: changes, size: SIZE, ..Plot::new("", "change") }.svg()?,
            "means": Plot { lines: means, size: SIZE, ..Plot::new("", "mean spectrum") }.svg()?,
        }))
    };
    spectra.iter().map(panel).collect()
}
