//! Networks of a table's rows, and the kernels of Gaussian processes, as parts of an ONNX graph.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::encoders::{EncoderSpec, PROJECTION};
use super::gp_head::{GpHead, GpKernel, LOG_LENGTHS, OFFSET, STEPS};
use super::{Array, Arrays, NetworkSpec, Preprocessing};
use crate::autograd::Correlation;
use crate::onnx::Value;
use crate::{Error, Result};

/// Keeps a vector of zeros from being divided by zero.
const LEAST_LENGTH: f64 = 1e-6;

/// The refusal of a part that has no form in ONNX. It names the part as the model's file does.
fn unexportable(role: &str, part: &impl Serialize) -> Error {
    let name = match json!(part) {
        Json::Object(fields) => fields.keys().next().cloned().unwrap_or_default(),
        other => other.as_str().unwrap_or_default().into(),
    };
    Error::input(format!("the model's {role} is {name:?}, which cannot be exported to ONNX"))
}

fn stored<'a>(arrays: &'a Arrays, name: &str) -> Result<&'a Array> {
    arrays.get(name).ok_or_else(|| Error::input(format!("the model lacks {name}; train it again")))
}

/// The [`Linear`](super::Linear) layer of this `name`, applied to `inputs`.
pub(crate) fn export_linear<'g>(arrays: &Arrays, name: &str, inputs: Value<'g>) -> Result<Value<'g>> {
    let weight = &stored(arrays, &format!("{name}.weight"))?.values;
    let bias = &stored(arrays, &format!("{name}.bias"))?.values;
    let weight = inputs.graph.floats(&[bias.len(), weight.len() / bias.len().max(1)], weight);
    Ok(inputs.matmul(weight.transposed()) + inputs.graph.floats(&[bias.len()], bias))
}

impl NetworkSpec {
    /// The features of rows of `inputs`, which are a table's cells or a trunk's features.
    pub(crate) fn export<'g>(&self, arrays: &Arrays, inputs: Value<'g>) -> Result<Value<'g>> {
        let prepared = match &self.preprocessing {
            Preprocessing::Table(scaling) => {
                scaling.export(inputs).ok_or_else(|| Error::input("the model reads no column; train it again"))?
            }
            Preprocessing::Features { width } => inputs * (*width as f64).sqrt(),
            other => return Err(unexportable("preprocessing", other)),
        };
        self.encoder.export(arrays, prepared)
    }
}

impl EncoderSpec {
    fn export<'g>(&self, arrays: &Arrays, inputs: Value<'g>) -> Result<Value<'g>> {
        match self {
            Self::Mlp { widths } => (0..widths.len()).try_fold(inputs, |x, layer| {
                export_linear(arrays, &format!("encoder.{layer}"), if layer == 0 { x } else { x.max(0.0) })
            }),
            Self::Projected { base, unit, .. } => {
                let projected = export_linear(arrays, PROJECTION, base.export(arrays, inputs)?)?;
                Ok(if *unit { projected / projected.square().sum(1).sqrt().max(LEAST_LENGTH) } else { projected })
            }
            other => Err(unexportable("encoder", other)),
        }
    }
}

/// What a Gaussian process assumes of some rows before it has seen a label.
pub(crate) struct ExportedPrior<'g> {
    /// With each of its points: `[rows, points]`.
    pub covariances: Value<'g>,
    /// `[rows, 1]`, without noise.
    pub variances: Value<'g>,
}

impl GpHead {
    /// The prior at `features`, beside the `points` of shape `[points, width]`.
    pub(crate) fn export<'g>(
        &self,
        arrays: &Arrays,
        features: Value<'g>,
        points: Value<'g>,
    ) -> Result<ExportedPrior<'g>> {
        let parameter = |name: &str| {
            let logs = &stored(arrays, name)?.values;
            Ok::<_, Error>(features.graph.floats(&[logs.len()], logs).exp())
        };
        let lengths = parameter(LOG_LENGTHS)?;
        let signal = parameter("gp.log_signal")?.square();
        let [own, others] = [features, points].map(|values| values / lengths);
        // Expanding the square would cancel in single precision, but is accurate enough in double.
        let squares = own.square().sum(1) + others.square().sum(1).transposed() - own.matmul(others.transposed()) * 2.0;
        let stationary = correlations(self.correlation(), squares.max(0.0)) * signal;

        let slope = || parameter("gp.log_slope");
        let weights = match self.kernel {
            GpKernel::Rbf => {
                return Ok(ExportedPrior { covariances: stationary, variances: features.zeros() + signal });
            }
            GpKernel::Rough | GpKernel::Sparse => slope()? / lengths,
            GpKernel::Smooth | GpKernel::Offset => slope()? / (self.width as f64).sqrt(),
            GpKernel::Additive => slope()?.columns((0..self.width * STEPS.len()).map(|index| index / STEPS.len())),
        };
        let [own, others] = [features, points].map(|values| self.export_basis(values) * weights);
        Ok(ExportedPrior {
            covariances: stationary + own.matmul(others.transposed()),
            variances: own.square().sum(1) + signal,
        })
    }

    fn export_basis<'g>(&self, features: Value<'g>) -> Value<'g> {
        match self.kernel {
            GpKernel::Rbf | GpKernel::Smooth | GpKernel::Rough | GpKernel::Sparse => features,
            GpKernel::Offset => features * 0.0 + f64::from(OFFSET),
            GpKernel::Additive => {
                let [size, slope, centre] = [0, 1, 2].map(|i| features.graph.vector(STEPS.map(|step| step[i].into())));
                let steps = ((features.reshaped(&[0, 0, 1]) - centre) * slope).tanh() * size;
                steps.reshaped(&[0, (self.width * STEPS.len()) as i64])
            }
        }
    }
}

/// The correlations of points at these squared distances.
fn correlations<'g>(correlation: Correlation, squares: Value<'g>) -> Value<'g> {
    let decay = |distances: Value<'g>| (distances * -1.0).exp();
    match correlation {
        Correlation::Rbf => decay(squares / 2.0),
        Correlation::Matern12 => decay(squares.sqrt()),
        Correlation::Matern32 => {
            let s = (squares * 3.0).sqrt();
            (s + 1.0) * decay(s)
        }
        Correlation::Matern52 => {
            let s = (squares * 5.0).sqrt();
            (s + s.square() / 3.0 + 1.0) * decay(s)
        }
    }
}
