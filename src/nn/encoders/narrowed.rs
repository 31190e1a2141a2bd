//! Any encoder followed by a linear layer down to a few features, for a deep kernel. The layer is linear, so it makes
//! no difference that it comes before pooling.

use std::rc::Rc;

use super::{Encoder, Footprint, Inputs, Parts};
use crate::Result;
use crate::autograd::Activation;
use crate::nn::{Builder, Linear, Weights};

/// The name of the narrowing layer.
pub(crate) const NARROWING: &str = "encoder.narrowing";

pub(super) struct Narrowed {
    base: Rc<dyn Encoder>,
    layer: Linear,
    members: usize,
    width: usize,
}

impl Narrowed {
    pub fn new(builder: &mut Builder, base: Rc<dyn Encoder>, width: usize) -> Result<Self> {
        let layer = Linear::new(builder, NARROWING, base.shape()[2], width)?;
        Ok(Self { base, layer, members: builder.members(), width })
    }
}

impl Encoder for Narrowed {
    fn shape(&self) -> [usize; 3] {
        let [sequences, length, _] = self.base.shape();
        [sequences, length, self.width]
    }

    fn grid(&self) -> usize {
        self.base.grid()
    }

    fn footprint(&self) -> Footprint {
        let one = self.base.footprint();
        Footprint { kept: one.kept.saturating_mul(self.members), ..one }
    }

    /// Convolutions cannot run several members at once, so the base encoder runs once for each.
    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let encode_member = |member| self.base.encode(&weights.member(member)?, inputs);
        let all = (1..self.members).try_fold(encode_member(0)?, |all, member| {
            Ok::<_, crate::Error>(Parts { features: all.features.concat(&encode_member(member)?.features, 0)?, ..all })
        })?;
        all.map_rows(|rows| self.layer.forward(weights, rows, Activation::Identity))
    }
}
