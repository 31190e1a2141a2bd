//! Any encoder, frozen, followed by a fixed linear layer whose outputs may be scaled to unit length. That layer reads
//! all patches of an image side by side, and each sentence of a text on its own.

use std::rc::Rc;

use super::dictionary::square_root;
use super::{Encoder, Footprint, Inputs, Parts};
use crate::Result;
use crate::autograd::Activation;
use crate::nn::{Builder, Linear, Pooling, Weights};

/// The name of the projecting layer.
pub(crate) const PROJECTION: &str = "encoder.projection";

pub(super) struct Projected {
    base: Rc<dyn Encoder>,
    layer: Linear,
    width: usize,
    unit: bool,
}

impl Projected {
    pub fn new(builder: &mut Builder, base: Rc<dyn Encoder>, width: usize, unit: bool) -> Result<Self> {
        let inputs = if base.grid() > 1 { Pooling::Grid.width(base.shape()) } else { base.shape()[2] };
        Ok(Self { layer: Linear::new(builder, PROJECTION, inputs, width)?, base, width, unit })
    }
}

impl Encoder for Projected {
    fn shape(&self) -> [usize; 3] {
        let [sequences, length, _] = self.base.shape();
        if self.base.grid() > 1 { [1, 1, self.width] } else { [sequences, length, self.width] }
    }

    fn footprint(&self) -> Footprint {
        Footprint { kept: 0, ..self.base.footprint() }
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let mut parts = self.base.encode(weights, inputs)?;
        if self.base.grid() > 1 {
            let joined = Pooling::Grid.apply(&parts)?;
            let [members, examples, width] = joined.dims("projection")?;
            parts.features = joined.reshape(&[members, examples, 1, 1, width])?;
        }
        parts.map_rows(|rows| {
            let projected = self.layer.forward(weights, rows, Activation::Identity)?;
            if !self.unit {
                return Ok(projected);
            }
            projected.div(&square_root(&projected.square()?.sum_axis(2)?)?.reshape(&[rows.shape()[1], 1])?)
        })
    }
}
