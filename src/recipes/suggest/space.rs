//! Features that need no labels, in which near examples tend to have like labels.

use super::Request;
use crate::Result;
use crate::data::{Dataset, Examples, Input, Scaling};
use crate::gpu::Gpu;
use crate::model::{HeadSpec, Model, Pretrained};
use crate::nn::{GpKernel, LOG_LENGTHS};
use crate::recipes::subspace::{Matrix, less_mean};
use crate::recipes::term_matrix::TermMatrix;
use crate::recipes::{Options, images};
use crate::train::Observer;
use crate::{Error, Key};

/// A very wide table gets a smaller pool.
const MOST_VALUES: usize = 1 << 26;

/// The known examples and then the pool, centred, with a mean squared length of 1.
pub(super) struct Space {
    features: Matrix,
    known: usize,
}

impl Space {
    pub fn new(
        gpu: &Gpu,
        data: &Dataset,
        known: &[usize],
        pool: &[usize],
        request: Request,
        observer: &mut Observer,
    ) -> Result<Self> {
        let chosen = [known, pool].concat();
        let features = match (&data.examples, &data.schema.input) {
            (Examples::Rows(rows), Input::Table(columns)) => {
                let scaling = Scaling::fit(columns, rows);
                let most = (MOST_VALUES / scaling.width().max(1)).max(known.len() + request.count).min(chosen.len());
                let mut values = scaling.inputs(rows, &chosen[..most]);
                let lengths = lengths(request.model, scaling.width());
                values.iter_mut().zip(lengths.iter().cycle()).for_each(|(value, length)| *value /= length);
                Matrix::from_vec(scaling.width(), most, values)
            }
            (Examples::Images(all), _) => {
                let pretrained = request.pretrained.cloned().or_else(|| request.model.and_then(Pretrained::of));
                let options =
                    &Options { seed: request.seed, pretrained: pretrained.map(Into::into), ..Default::default() };
                images::Job { gpu, data, size: all.size, options }.encode(&chosen, observer)?.features
            }
            (Examples::Texts(texts), _) => {
                let chosen: Vec<_> = chosen.iter().map(|&i| texts.text(i)).collect();
                TermMatrix::new(gpu, &chosen, 1, observer)?.coordinates(Key(request.seed), observer)?
            }
            _ => return Err(Error::input("the examples are not what their schema describes")),
        };
        let mean = features.column_mean();
        let mut features = less_mean(features, &mean);
        let total: f64 = features.column_iter().map(|column| f64::from(column.norm_squared())).sum();
        features /= (total / features.ncols() as f64).sqrt().max(1e-12) as f32;
        Ok(Self { features, known: known.len() })
    }

    pub fn pooled(&self) -> usize {
        self.features.ncols() - self.known
    }

    pub fn known(&self) -> Matrix {
        self.features.columns(0, self.known).into()
    }

    pub fn pool(&self, places: &[usize]) -> Matrix {
        self.features.select_columns(&Vec::from_iter(places.iter().map(|place| self.known + place)))
    }
}

/// A length for each of a table's inputs, from the model's GPs. The rough one's mislead on a few labels, and count half.
fn lengths(model: Option<&Model>, width: usize) -> Vec<f32> {
    let mut lengths = vec![1.0; width];
    for member in model.iter().flat_map(|model| &model.members) {
        let power = if member.architecture.head == HeadSpec::Gp(GpKernel::Rough) { 0.5 } else { 1.0 };
        if let Some(logs) = member.arrays.get(LOG_LENGTHS).filter(|logs| logs.values.len() == width) {
            lengths.iter_mut().zip(&logs.values).for_each(|(length, log)| *length *= (power * log).exp());
        }
    }
    lengths
}
