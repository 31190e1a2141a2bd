//! Spectra: runs of a table's columns whose order matters, and the filters that chemists read them through.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::dataset::{Column, ColumnKind, Rows, mean_and_std};

/// A spectrum has at least this many columns.
pub(in crate::data) const FEWEST_POINTS: usize = 16;
/// Columns whose names tell nothing are a spectrum if most neighbours correlate this closely.
const LEAST_CORRELATION: f64 = 0.9;
const SAMPLED_ROWS: usize = 300;
/// The inputs of a spectrum are clamped to this size.
pub(super) const FURTHEST: f64 = 1e4;

/// The number in a column's name, such as 1100 in `x_1100nm`, and the text around it.
fn number_in(name: &str) -> Option<(f64, [&str; 2])> {
    let start = name.find(|c: char| c.is_ascii_digit())?;
    let len = name[start..].find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(name.len() - start);
    Some((name[start..][..len].replace(',', ".").parse().ok()?, [&name[..start], &name[start + len..]]))
}

/// Where each of these columns lies on its spectrum's axis, if their names are numbers that only rise or only fall.
pub(crate) fn axis_of(columns: &[Column]) -> Option<Vec<f64>> {
    let numbers = columns.iter().map(|column| Some(number_in(&column.name)?.0)).collect::<Option<Vec<_>>>()?;
    (numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)).then_some(numbers)
}

/// The runs of columns that hold a spectrum. They are named by wavelength, or else their neighbours correlate closely.
pub(crate) fn find_spectra(columns: &[Column], rows: &Rows) -> Vec<Range<usize>> {
    let are_of_a_kind = |a: &Column, b: &Column| {
        let around = [a, b].map(|column| number_in(&column.name).map(|(_, around)| around));
        a.kind == ColumnKind::Number && b.kind == ColumnKind::Number && around[0] == around[1]
    };
    let sample = Vec::from_iter((0..rows.len()).step_by(rows.len().div_ceil(SAMPLED_ROWS).max(1)));
    let mut spectra = Vec::new();
    let mut start = 0;
    for run in columns.chunk_by(are_of_a_kind) {
        let range = start..start + run.len();
        start = range.end;
        // Names that count from 0 or 1 may just as well be those of an embedding or a questionnaire.
        let has_wavelengths =
            || axis_of(run).is_some_and(|axis| axis.iter().all(|&number| number > run.len() as f64 / 4.0 + 1.0));
        let is_smooth = || {
            let is_close = |&column: &usize| correlation(rows, &sample, column) > LEAST_CORRELATION;
            2 * (range.start + 1..range.end).filter(is_close).count() >= run.len()
        };
        if run.len() >= FEWEST_POINTS && (has_wavelengths() || is_smooth()) {
            spectra.push(range);
        }
    }
    spectra
}

/// The correlation of a column with the one before it.
fn correlation(rows: &Rows, sample: &[usize], column: usize) -> f64 {
    let pairs = sample.iter().map(|&row| (rows.row(row)[column - 1], rows.row(row)[column]));
    let (before, own): (Vec<_>, Vec<_>) = pairs.filter(|(a, b)| !(a + b).is_nan()).unzip();
    let [(mean_before, std_before), (mean, std)] = [&before, &own].map(|cells| mean_and_std(cells));
    let products = before.iter().zip(&own).map(|(a, b)| (a - mean_before) / std_before * (b - mean) / std);
    products.sum::<f64>() / own.len() as f64
}

/// When a spectrum is brought to a mean of 0 and a standard deviation of 1. This standard normal variate (SNV) takes out
/// what the scattering of light adds to a spectrum, and multiplies it by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Snv {
    Never,
    BeforeDerivative,
    AfterDerivative,
}

/// One way to read a spectrum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpectrumFilter {
    pub snv: Snv,
    /// The first derivative takes out a baseline, and the second a slope too. 0 is the spectrum itself.
    pub derivative: u8,
    /// The most inputs to give. Where a spectrum has more points, neighbours are averaged.
    pub most_inputs: usize,
}

impl SpectrumFilter {
    /// A derivative is that of a parabola through this many points on each side (Savitzky and Golay). Saved models depend
    /// on this rule.
    fn reach(self, points: usize) -> usize {
        if self.derivative == 0 { 0 } else { (points / 8).min((points / 150).max(7)) }
    }

    /// The weights of neighbouring points in the derivative of a spectrum of this many `points`; none if none is taken.
    pub(super) fn derivative_weights(self, points: usize) -> Vec<f64> {
        let reach = self.reach(points);
        let mean_square = (reach * (reach + 1)) as f64 / 3.0;
        let weight = |offset: f64| if self.derivative == 1 { offset } else { offset * offset - mean_square };
        (0..=2 * reach).filter(|_| reach > 0).map(|point| weight(point as f64 - reach as f64)).collect()
    }

    /// How many neighbours among this number of `values` are averaged into one input.
    pub(super) fn run_len(self, values: usize) -> usize {
        values.div_ceil(self.most_inputs.max(1)).max(1)
    }

    fn apply(self, cells: &[f64]) -> Vec<f64> {
        let mut values = filled(cells);
        if self.snv == Snv::BeforeDerivative {
            standardise(&mut values);
        }
        let weights = self.derivative_weights(cells.len());
        if !weights.is_empty() {
            let weighted = |window: &[f64]| window.iter().zip(&weights).map(|(value, weight)| value * weight).sum();
            values = values.windows(weights.len()).map(weighted).collect();
        }
        if self.snv == Snv::AfterDerivative {
            standardise(&mut values);
        }
        let runs = values.chunks(self.run_len(values.len()));
        runs.map(|run| run.iter().sum::<f64>() / run.len() as f64).collect()
    }
}

fn standardise(values: &mut [f64]) {
    let (mean, std) = mean_and_std(values);
    values.iter_mut().for_each(|value| *value = (*value - mean) / std);
}

/// The cells, with each missing one on the line between its neighbours. They are all NaN if none is known.
fn filled(cells: &[f64]) -> Vec<f64> {
    let mut values = cells.to_vec();
    let mut before = None::<usize>;
    for (point, &cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan()) {
        let first = before.map_or(0, |before| before + 1);
        for (missing, value) in values.iter_mut().enumerate().take(point).skip(first) {
            let share = |before: usize| (point - missing) as f64 / (point - before) as f64;
            *value = before.map_or(cell, |before| cell + share(before) * (cells[before] - cell));
        }
        before = Some(point);
    }
    before.into_iter().for_each(|last| values[last..].fill(cells[last]));
    values
}

/// How a spectrum becomes inputs. They share one scale, since the noise of a flat stretch must not grow to a peak's size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SpectrumEncoding {
    pub points: usize,
    pub filter: SpectrumFilter,
    pub means: Vec<f64>,
    pub std: f64,
}

impl SpectrumEncoding {
    pub fn fit(rows: &Rows, columns: Range<usize>, filter: SpectrumFilter) -> Self {
        let sample = (0..rows.len()).step_by(rows.len().div_ceil(SAMPLED_ROWS).max(1));
        let filtered = sample.map(|row| filter.apply(&rows.row(row)[columns.clone()]));
        let filtered = Vec::from_iter(filtered.filter(|values| values.iter().all(|value| value.is_finite())));
        let width = filtered.first().map_or(0, Vec::len);
        let mean = |input: usize| filtered.iter().map(|values| values[input]).sum::<f64>() / filtered.len() as f64;
        let means = Vec::from_iter((0..width).map(mean));
        // Taking the upper quartile keeps one spoiled spectrum from setting the scale.
        let spread =
            |values: &Vec<f64>| values.iter().zip(&means).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / width as f64;
        let mut spreads = Vec::from_iter(filtered.iter().map(spread).filter(|spread| spread.is_normal()));
        spreads.sort_by(f64::total_cmp);
        let std = spreads.get(3 * spreads.len() / 4).map_or(1.0, |spread| spread.sqrt());
        Self { points: columns.len(), filter, means, std }
    }

    pub fn width(&self) -> usize {
        self.means.len()
    }

    /// Appends the inputs of the spectrum at the start of the `cells`. A blank spectrum counts as the mean.
    pub fn apply(&self, cells: &[f64], inputs: &mut Vec<f32>) {
        let values = self.filter.apply(cells.get(..self.points).unwrap_or_default());
        let scaled = |(input, mean): (usize, &f64)| values.get(input).map_or(0.0, |value| (value - mean) / self.std);
        let scaled = self.means.iter().enumerate().map(scaled);
        inputs.extend(scaled.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-FURTHEST, FURTHEST) as f32 }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    fn found(name: fn(usize) -> String, cell: fn(usize, usize) -> f64) -> Vec<(usize, usize)> {
        let names = ["batch".into()].into_iter().chain((0..40).map(name));
        let columns = Vec::from_iter(names.map(|name| Column { name, kind: ColumnKind::Number }));
        let rows = Rows { columns: 41, values: (0..50 * 41).map(|i| cell(i / 41, i % 41)).collect() };
        find_spectra(&columns, &rows).into_iter().map(|range| (range.start, range.end)).collect()
    }

    #[test]
    fn wavelengths_or_close_neighbours_show_a_spectrum_and_an_embedding_has_neither() {
        let noise = |row, column| (Key(0).at(row).at(column).0 % 100) as f64;
        assert_eq!(found(|i| format!("{} nm", 900 - 2 * i), noise), [(1, 41)]);
        assert_eq!(found(|i| format!("v{i}"), |row, column| (row as f64 + column as f64 / 9.0).sin()), [(1, 41)]);
        assert_eq!(found(|i| format!("v{i}"), noise), []);
    }

    #[test]
    fn each_filter_is_blind_to_what_it_should_take_out() {
        let peak = |point: usize| (-(point as f64 / 8.0 - 4.0).powi(2)).exp();
        let blind_to = |snv, derivative, change: fn(f64, f64) -> f64| {
            let filter = SpectrumFilter { snv, derivative, most_inputs: 100 };
            let changed = filter.apply(&Vec::from_iter((0..64).map(|point| change(peak(point), point as f64))));
            changed.iter().zip(filter.apply(&Vec::from_iter((0..64).map(peak)))).all(|(a, b)| (a - b).abs() < 1e-9)
        };
        assert!(blind_to(Snv::BeforeDerivative, 0, |value, _| 3.0 * value + 2.0));
        assert!(blind_to(Snv::Never, 1, |value, _| value + 2.0) && !blind_to(Snv::Never, 1, |value, at| value + at));
        assert!(blind_to(Snv::Never, 2, |value, at| value + at) && !blind_to(Snv::Never, 2, |value, _| 3.0 * value));
        assert!(blind_to(Snv::AfterDerivative, 2, |value, at| 3.0 * value + at));
    }

    #[test]
    fn a_missing_point_lies_between_its_neighbours() {
        assert_eq!(filled(&[f64::NAN, 1.0, f64::NAN, f64::NAN, 4.0, f64::NAN]), [1.0, 1.0, 2.0, 3.0, 4.0, 4.0]);
    }
}
