//! A table's scaling as part of an ONNX graph. It mirrors `scaling.rs`, `calendar.rs` and `spectra.rs`.

use std::f64::consts::{FRAC_PI_2, SQRT_2, TAU};

use super::calendar::{Cycle, DAY, WEEKEND_INPUTS, YEAR};
use super::scaling::{Encoding, FAR, Scaling, Warp};
use super::spectra::{FURTHEST, Snv, SpectrumEncoding};
use crate::onnx::{Element, Value};

/// The settings of an [`Encoding::Number`], and the column that it reads.
struct Number {
    column: usize,
    median: f64,
    warp: Warp,
    mean: f64,
    std: f64,
}

/// Inputs that are computed together, each with its position among all inputs.
struct Block<T> {
    sources: Vec<T>,
    positions: Vec<usize>,
}

impl<T> Block<T> {
    fn new() -> Self {
        Self { sources: Vec::new(), positions: Vec::new() }
    }

    fn push(&mut self, source: T, position: usize) {
        self.sources.push(source);
        self.positions.push(position);
    }

    fn export<'g>(self, inputs: impl FnOnce(&[T]) -> Value<'g>) -> Option<(Value<'g>, Vec<usize>)> {
        (!self.sources.is_empty()).then(|| (inputs(&self.sources), self.positions))
    }
}

impl Scaling {
    /// The [`inputs`](Self::inputs) for `cells` of shape `[rows, columns]`; `None` if there are no inputs.
    ///
    /// All numbers are scaled by the same few operations, as are all categories, since a graph with operations for each
    /// of a thousand columns is slow to load.
    pub(crate) fn export<'g>(&self, cells: Value<'g>) -> Option<Value<'g>> {
        let mut numbers = Block::new();
        let mut flags = Block::new();
        let mut levels = Block::new();
        let mut parts = Vec::new();
        let mut start = 0;
        for (column, encoding) in self.0.iter().enumerate() {
            let positions = start..start + encoding.width();
            match encoding {
                &Encoding::Number { median, warp, mean, std, flag_missing } => {
                    numbers.push(Number { column, median, warp, mean, std }, start);
                    if flag_missing {
                        flags.push(column, start + 1);
                    }
                }
                Encoding::OneHot { .. } => positions.clone().for_each(|at| levels.push((column, at - start), at)),
                Encoding::Date { trend, span, cycles } => {
                    let date = cells.column(column);
                    let within = span.map_or(date, |[first, last]| date.is_nan().select(date, date.clamp(first, last)));
                    let trend = trend.as_ref().and_then(|trend| Self(vec![(**trend).clone()]).export(within));
                    let own = Vec::from_iter(trend.into_iter().chain(cycles.iter().map(|cycle| cycle.export(date))));
                    parts.extend((!own.is_empty()).then(|| (Value::joined(&own, 1), positions.clone().collect())));
                }
                Encoding::Spectrum(spectrum) if !positions.is_empty() => {
                    let own = spectrum.export(cells.columns(column..column + spectrum.points));
                    parts.push((own, positions.clone().collect()));
                }
                Encoding::Unread | Encoding::Spectrum(_) => {}
            }
            start = positions.end;
        }
        parts.extend(numbers.export(|numbers| scaled(cells, numbers)));
        parts.extend(flags.export(|columns| cells.columns(columns.iter().copied()).is_nan().doubles()));
        parts.extend(levels.export(|levels| {
            let wanted = cells.graph.vector(levels.iter().map(|&(_, level)| level as f64));
            cells.columns(levels.iter().map(|&(column, _)| column)).equals(wanted).doubles()
        }));
        let (values, positions): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut order = vec![0; start];
        positions.concat().into_iter().enumerate().for_each(|(index, position)| order[position] = index);
        // Trees compare inputs with thresholds, so the inputs must be rounded as they are for `predict`.
        (start > 0).then(|| Value::joined(&values, 1).columns(order).cast(Element::Float).doubles())
    }
}

/// Both warps are computed for every column, and each column then takes its own.
fn scaled<'g>(cells: Value<'g>, numbers: &[Number]) -> Value<'g> {
    let each = |setting: &dyn Fn(&Number) -> f64| cells.graph.vector(numbers.iter().map(setting));
    let origin_and_unit = |number: &Number| match number.warp {
        Warp::Asinh { spread } | Warp::Straight { spread } => [number.median, spread],
        Warp::Log { least } => [least, number.median - least],
    };
    let own = cells.columns(numbers.iter().map(|number| number.column));
    let filled = own.is_nan().select(each(&|it| it.median), own);
    let ratio = (filled - each(&|it| origin_and_unit(it)[0])) / each(&|it| origin_and_unit(it)[1]);
    let is_log = cells.graph.flags(numbers.iter().map(|number| matches!(number.warp, Warp::Log { .. })));
    let warped = is_log.select((ratio.clamp(0.0, FAR) + 0.1).ln(), ratio.clamp(-FAR, FAR).asinh());
    (warped - each(&|it| it.mean)) / each(&|it| it.std)
}

impl Cycle {
    fn export<'g>(self, date: Value<'g>) -> Value<'g> {
        let circle = |turns: Value<'g>| {
            let angle = turns * TAU;
            // Older releases of ONNX Runtime have no cosine in double precision.
            vec![angle.sin() * SQRT_2, (angle + FRAC_PI_2).sin() * SQRT_2]
        };
        let inputs = match self {
            Self::Hour => [circle(date / DAY), circle(date * 2.0 / DAY)].concat(),
            Self::Weekday => {
                let days = (date / DAY).floor() + 3.0;
                let weekday = days - (days / 7.0).floor() * 7.0;
                let [on_weekdays, on_weekends] = WEEKEND_INPUTS.map(f64::from);
                [vec![weekday.exceeds(4.5).select(on_weekends, on_weekdays)], circle(weekday / 7.0)].concat()
            }
            Self::Season => circle(date / YEAR),
        };
        date.is_nan().select(0.0, Value::joined(&inputs, 1))
    }
}

impl SpectrumEncoding {
    fn export<'g>(&self, cells: Value<'g>) -> Value<'g> {
        let graph = cells.graph;
        let mut values = filled(cells, self.points);
        if self.filter.snv == Snv::BeforeDerivative {
            values = standardised(values);
        }
        let weights = self.filter.derivative_weights(self.points);
        let len = self.points + 1 - weights.len().max(1);
        let terms = weights.iter().enumerate().map(|(first, &weight)| values.columns(first..first + len) * weight);
        values = terms.reduce(|sum, term| sum + term).unwrap_or(values);
        if self.filter.snv == Snv::AfterDerivative {
            values = standardised(values);
        }
        let run_len = self.filter.run_len(len);
        let share =
            |point: usize, run: usize| f64::from(point / run_len == run) / run_len.min(len - run * run_len) as f64;
        let runs = len.div_ceil(run_len);
        let averages = graph.numbers(&[len, runs], (0..len * runs).map(|index| share(index / runs, index % runs)));
        let scaled = (values.matmul(averages) - graph.vector(self.means.iter().copied())) / self.std;
        scaled.is_nan().select(0.0, scaled.clamp(-FURTHEST, FURTHEST))
    }
}

fn standardised(values: Value) -> Value {
    let centred = values - values.mean(1);
    let std = centred.square().mean(1).sqrt();
    let is_flat = (values - values.column(0)).abs().greatest(1).equals(0.0);
    centred / is_flat.select(1.0, std)
}

/// The cells, with each missing one on the line between its neighbours.
fn filled<'g>(cells: Value<'g>, points: usize) -> Value<'g> {
    let places = cells.graph.vector((0..points).map(|point| point as f64));
    let is_missing = cells.is_nan();
    let known = is_missing.negated().doubles();
    // Each row lists the places of its known cells first, in order.
    let known_places = (places + is_missing.doubles() * points as f64).positions_of_least(points);
    let last_rank = (known.sum(1) - 1.0).max(0.0);
    let known_so_far = known.running_sum(1);
    let place_at = |rank: Value<'g>| known_places.elements_at(last_rank.min(rank).max(0.0)).doubles();
    let before = place_at(known_so_far - 1.0);
    let after = place_at(known_so_far);
    let share = (places - before) / (after - before).max(1.0);
    let start = cells.elements_at(before);
    is_missing.select(start + share * (cells.elements_at(after) - start), cells)
}
