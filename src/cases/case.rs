//! One case, and its three uses: checking values, checking gradients, and timing.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rand::RngExt;
use serde::Serialize;

use crate::autograd::{Tape, Tensor};
use crate::gpu::Gpu;
use crate::{Error, Key, Result};

pub(super) type Values = Vec<f64>;
type Run = dyn Fn(&Gpu, &[Tensor]) -> Result<Vec<Tensor>>;
type Reference = dyn Fn(&[Values]) -> Vec<Values>;
/// From an element's index and a uniform draw between -1 and 1 to its value.
type Fill = dyn Fn(usize, f32) -> f32;

/// The float64 results that checks have needed so far. They take longer than the kernels do, and are the same for every
/// device and setting.
static REMEMBERED: Mutex<BTreeMap<String, Arc<Vec<Values>>>> = Mutex::new(BTreeMap::new());

/// Sizes as a case's name spells them: `3x4x5`.
pub(crate) fn spelled(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

/// A kernel, or an op, at one size.
pub struct Case {
    name: String,
    inputs: Vec<(Vec<usize>, Box<Fill>)>,
    run: Box<Run>,
    reference: Box<Reference>,
    differentiable: bool,
    tolerance: f64,
    flops: usize,
    fits_f16: bool,
}

/// The result of timing a case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The case's name.
    pub name: String,
    /// The median time of a warm run, from recording to completion.
    pub ms: f64,
    /// The range of the middle half of those times, over their median.
    pub spread: f64,
    /// The arithmetic that the problem needs, per second.
    pub gflops: f64,
    /// The bytes of its inputs and outputs, per second.
    pub gbps: f64,
    /// The [`relative_error`] of the result.
    pub error: f64,
}

/// The largest difference, over the largest expected value. NaN, or another length, gives infinity.
pub fn relative_error(got: &[f32], expected: &[f64]) -> f64 {
    let differences = got.iter().zip(expected).map(|(&got, expected)| (f64::from(got) - expected).abs());
    let worst = differences.fold(0.0, |worst, gap| if gap.is_nan() { f64::INFINITY } else { gap.max(worst) });
    match got.len() == expected.len() {
        true if worst == 0.0 => 0.0,
        true => worst / expected.iter().fold(0.0, |largest, value| value.abs().max(largest)),
        false => f64::INFINITY,
    }
}

impl Case {
    /// A differentiable op with one result, on inputs drawn between -1 and 1.
    pub(super) fn op(
        name: String,
        shapes: &[&[usize]],
        run: impl Fn(&[Tensor]) -> Result<Tensor> + 'static,
        reference: impl Fn(&[Values]) -> Values + 'static,
    ) -> Self {
        let case = Self::kernel(name, shapes, move |_, x| Ok(vec![run(x)?]), move |x| vec![reference(x)]);
        Self { differentiable: true, ..case }
    }

    /// Kernels that are not on the tape.
    pub(super) fn kernel(
        name: String,
        shapes: &[&[usize]],
        run: impl Fn(&Gpu, &[Tensor]) -> Result<Vec<Tensor>> + 'static,
        reference: impl Fn(&[Values]) -> Vec<Values> + 'static,
    ) -> Self {
        let inputs = shapes.iter().map(|shape| (shape.to_vec(), Box::new(|_, draw| draw) as Box<Fill>)).collect();
        let run = Box::new(run);
        let reference = Box::new(reference);
        Self { name, inputs, run, reference, differentiable: false, tolerance: 1e-4, flops: 0, fits_f16: false }
    }

    pub(super) fn fill(mut self, input: usize, fill: impl Fn(usize, f32) -> f32 + 'static) -> Self {
        self.inputs[input].1 = Box::new(fill);
        self
    }

    pub(super) fn through_cholesky(self) -> Self {
        Self { tolerance: 1e-3, ..self }
    }

    pub(super) fn flops(self, flops: usize) -> Self {
        Self { flops, ..self }
    }

    /// Draws numbers that f16 holds exactly, so that a product in f16 can meet the same tolerance.
    pub(super) fn fitting_f16(self) -> Self {
        Self { fits_f16: true, ..self }
    }

    /// The family, a slash, and the sizes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The results on the device.
    pub fn results(&self, gpu: &Gpu) -> Result<Vec<Vec<f32>>> {
        (self.run)(gpu, &self.upload(gpu, &self.draw())?)?.iter().map(Tensor::to_vec).collect()
    }

    /// The results on the device, and for an op the gradients of a random projection of its result.
    pub fn results_and_gradients(&self, gpu: &Gpu) -> Result<Vec<Vec<f32>>> {
        let gradients = if self.differentiable { self.gradients(gpu)?.1 } else { Vec::new() };
        Ok([self.results(gpu)?, gradients].concat())
    }

    /// Compares the results with the reference, and for an op the gradients with the reference's finite
    /// differences. Returns the largest relative error, which is at most 1e-4, or 1e-3 through a Cholesky factor.
    pub fn check(&self, gpu: &Gpu) -> Result<f64> {
        let expected = self.remembered("results", || (self.reference)(&self.draw()));
        let error = self.value_error(&self.results(gpu)?, &expected)?;
        if self.differentiable { Ok(error.max(self.gradient_error(gpu)?)) } else { Ok(error) }
    }

    /// Times warm runs, and checks the result.
    pub fn measure(&self, gpu: &Gpu) -> Result<Measurement> {
        let inputs = self.upload(gpu, &self.draw())?;
        let results = self.results(gpu)?;
        let error = self.value_error(&results, &(self.reference)(&self.draw()))?;
        let time = |repeats| gpu.time_repeats(repeats, || (self.run)(gpu, &inputs).map(drop));
        // Short runs are repeated within a sample, so that the round trip to the device does not count.
        let repeats = Duration::from_millis(20).div_duration_f64(time(1)?).clamp(1.0, 100.0) as u32;
        // Samples span a second or more, so that a moment of other load cannot move their median.
        let start = Instant::now();
        let mut samples = Vec::new();
        while samples.len() < 7 || start.elapsed() < Duration::from_millis(1500) {
            samples.push(time(repeats)?);
        }
        samples.sort();
        let nanoseconds = samples[samples.len() / 2].as_nanos() as f64;
        let spread = (samples[3 * samples.len() / 4] - samples[samples.len() / 4]).as_nanos() as f64 / nanoseconds;
        let elements = inputs.iter().map(Tensor::len).chain(results.iter().map(Vec::len)).sum::<usize>();
        let gflops = self.flops as f64 / nanoseconds;
        let gbps = 4.0 * elements as f64 / nanoseconds;
        Ok(Measurement { name: self.name.clone(), ms: nanoseconds / 1e6, spread, gflops, gbps, error })
    }

    fn draw(&self) -> Vec<Values> {
        let draw = |(index, (shape, fill)): (usize, &(Vec<usize>, Box<Fill>))| {
            let draws = self.uniform(Key(0).named(&self.name).at(index), shape.iter().product());
            draws.into_iter().enumerate().map(|(i, draw)| f64::from(fill(i, draw))).collect()
        };
        self.inputs.iter().enumerate().map(draw).collect()
    }

    fn upload(&self, gpu: &Gpu, inputs: &[Values]) -> Result<Vec<Tensor>> {
        let upload =
            |values: &Values, shape| Tensor::new(gpu, &values.iter().map(|&v| v as f32).collect::<Vec<_>>(), shape);
        inputs.iter().zip(&self.inputs).map(|(values, (shape, _))| upload(values, shape)).collect()
    }

    fn remembered(&self, what: &str, compute: impl FnOnce() -> Vec<Values>) -> Arc<Vec<Values>> {
        let key = format!("{} {} {what}", self.name, self.fits_f16);
        let all = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all().get(&key).cloned();
        known.unwrap_or_else(|| {
            let computed = Arc::new(compute());
            all().insert(key, computed.clone());
            computed
        })
    }

    fn value_error(&self, results: &[Vec<f32>], expected: &[Values]) -> Result<f64> {
        let errors = results.iter().zip(expected).map(|(got, expected)| relative_error(got, expected));
        self.within_tolerance(
            "result",
            if results.len() == expected.len() { errors.fold(0.0, f64::max) } else { f64::INFINITY },
        )
    }

    /// The weights of a random projection of the result, and its gradient in each input.
    fn gradients(&self, gpu: &Gpu) -> Result<(Vec<f32>, Vec<Vec<f32>>)> {
        let tape = Tape::new();
        let watched: Vec<_> = self.upload(gpu, &self.draw())?.iter().map(|input| tape.watch(input)).collect();
        let result = (self.run)(gpu, &watched)?.remove(0);
        let probe = self.uniform(Key(1).named(&self.name), result.len());
        let gradients = tape.backward(&result.mul(&Tensor::new(gpu, &probe, result.shape())?)?.sum()?)?;
        let read =
            |input: &Tensor| gradients.of(input).map_or(Ok(vec![0.0; input.len()]), |gradient| gradient.to_vec());
        Ok((probe, watched.iter().map(read).collect::<Result<_>>()?))
    }

    /// Some single elements of each gradient are compared, and its product with a random direction, which no wrong
    /// element escapes.
    fn gradient_error(&self, gpu: &Gpu) -> Result<f64> {
        const SAMPLES: usize = 12;
        let (probe, gradients) = self.gradients(gpu)?;
        let mut worst = 0.0f64;
        for (index, gradient) in gradients.iter().enumerate().filter(|(_, gradient)| !gradient.is_empty()) {
            let slope = |name: String, direction: &dyn Fn(usize) -> f64| {
                self.remembered(&format!("input {index} {name}"), || vec![vec![self.slope(&probe, index, direction)]])
                    [0][0]
            };
            let len = gradient.len();
            let samples = SAMPLES.min(gradient.len());
            let largest = (0..len).max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs()));
            let spread = (0..samples).map(|k| k * (len - 1) / (samples - 1).max(1));
            let (mut got, mut expected): (Vec<_>, Vec<_>) = spread
                .chain(largest)
                .map(|at| (gradient[at], slope(format!("at {at}"), &|i| f64::from(i == at))))
                .unzip();
            let direction = self.uniform(Key(1).named(&self.name).at(index), len);
            let unit = (len as f64).sqrt().recip();
            got.push(
                gradient.iter().zip(&direction).map(|(&g, &d)| f64::from(g) * f64::from(d) * unit).sum::<f64>() as f32
            );
            expected.push(slope("at random".into(), &|i| f64::from(direction[i]) * unit));
            worst = worst.max(self.within_tolerance(&format!("gradient {index}"), relative_error(&got, &expected))?);
        }
        Ok(worst)
    }

    /// How fast the reference's projection changes as one input moves in `direction`, by central differences.
    fn slope(&self, probe: &[f32], input: usize, direction: &dyn Fn(usize) -> f64) -> f64 {
        const STEP: f64 = 1e-6;
        let values = self.remembered("inputs", || self.draw());
        let [ahead, behind] = [STEP, -STEP].map(|step| {
            let mut moved = values.to_vec();
            moved[input].iter_mut().enumerate().for_each(|(i, value)| *value += step * direction(i));
            (self.reference)(&moved).remove(0)
        });
        let changes = ahead.iter().zip(&behind).zip(probe).map(|((a, b), &weight)| (a - b) * f64::from(weight));
        changes.sum::<f64>() / (2.0 * STEP)
    }

    fn within_tolerance(&self, what: &str, error: f64) -> Result<f64> {
        if error <= self.tolerance {
            return Ok(error);
        }
        Err(Error::Check(format!(
            "{}: {what} is off by {error:.1e} of its size, over {:.0e}",
            self.name, self.tolerance
        )))
    }

    fn uniform(&self, key: Key, len: usize) -> Vec<f32> {
        let mut rng = key.rng();
        let rounded = |draw: f32| if self.fits_f16 { (2048.0 * draw).round() / 2048.0 } else { draw };
        (0..len).map(|_| rounded(rng.random_range(-1.0..1.0))).collect()
    }
}
