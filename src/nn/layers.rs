//! Layers: parameters declared under a name, and a forward pass over them.

use super::{Builder, Init, Param, Role, Weights};
use crate::Result;
use crate::autograd::{Activation, Tensor};

/// PyTorch's default initialisation for a layer with this many inputs to each output.
pub(crate) fn fan_in(inputs: usize) -> Init {
    Init::Uniform((inputs.max(1) as f32).sqrt().recip())
}

/// A fully connected layer.
pub struct Linear {
    weight: Param,
    bias: Param,
}

impl Linear {
    /// A layer with PyTorch's default initialisation.
    pub fn new(builder: &mut Builder, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Self::starting_at(builder, name, [inputs, outputs], fan_in(inputs), fan_in(inputs))
    }

    /// A layer with Xavier initialisation, and a bias that starts at zero.
    pub fn xavier(builder: &mut Builder, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let bound = (6.0 / (inputs as f32 + outputs as f32)).sqrt();
        Self::starting_at(builder, name, [inputs, outputs], Init::Uniform(bound), Init::Constant(0.0))
    }

    /// A layer whose `size` is `[inputs, outputs]`, with the given initialisation.
    pub fn starting_at(builder: &mut Builder, name: &str, size: [usize; 2], weight: Init, bias: Init) -> Result<Self> {
        Self::named(builder, [&format!("{name}.weight"), &format!("{name}.bias")], size, [weight, bias])
    }

    fn named(builder: &mut Builder, names: [&str; 2], [inputs, outputs]: [usize; 2], inits: [Init; 2]) -> Result<Self> {
        Ok(Self {
            weight: builder.declare(names[0], &[outputs, inputs], Role::Weight, inits[0])?,
            bias: builder.declare(names[1], &[outputs], Role::Offset, inits[1])?,
        })
    }

    /// From `[rows, inputs]` or `[members, rows, inputs]` to `[members, rows, outputs]`.
    pub fn forward(&self, weights: &Weights, x: &Tensor, activation: Activation) -> Result<Tensor> {
        x.linear(&weights[self.weight], &weights[self.bias], activation)
    }
}

/// A one-layer GRU, with PyTorch's parameters and conventions.
pub struct Gru {
    from_input: Linear,
    from_state: Linear,
}

impl Gru {
    /// A GRU from `inputs` features to a state of `units`.
    pub fn new(builder: &mut Builder, name: &str, inputs: usize, units: usize) -> Result<Self> {
        let mut gates = |side: &str, inputs| {
            let names = ["weight", "bias"].map(|kind| format!("{name}.{kind}_{side}"));
            Linear::named(builder, [&names[0], &names[1]], [inputs, 3 * units], [fan_in(units); 2])
        };
        Ok(Self { from_input: gates("ih", inputs)?, from_state: gates("hh", units)? })
    }

    /// Reads `[sequences, steps, inputs]` from a state of zero, and returns the last state, `[sequences, units]`.
    pub fn last_state(&self, weights: &Weights, x: &Tensor) -> Result<Tensor> {
        let layer = |Linear { weight, bias }: &Linear| [&weights[*weight], &weights[*bias]];
        x.gru(layer(&self.from_input), layer(&self.from_state))
    }
}
