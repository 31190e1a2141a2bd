//! AdamW with gradient clipping. It needs no read-back: while a fault flag is set, the device skips the update.

use super::{Arrays, Parameters, Role, Weights, prefixed, unprefixed};
use crate::Result;
use crate::autograd::{Fault, Faults, Gradients, Tensor};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::optim::{Status, adamw, gate};

/// Where each moment lies in the state, and what a checkpoint calls it.
const MOMENTS: [(usize, &str); 2] = [(1, "means."), (2, "squares.")];

/// With its norms folded in, a pretrained encoder is spoilt by the steps that suit a new layer.
const PRETRAINED_SHARE: f32 = 0.01;

/// The optimiser's settings for one step. A role whose rate is 0 is frozen.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The learning rate of layers.
    pub network: f32,
    /// The learning rate of a GP's hyperparameters.
    pub kernel: f32,
    /// Decoupled weight decay, for [`Role::Weight`].
    pub weight_decay: f32,
    /// The whole gradient is scaled down to this norm.
    pub max_gradient_norm: Option<f32>,
}

impl Rates {
    /// The learning rate of a role.
    pub fn of(&self, role: Role) -> f32 {
        match role {
            Role::Weight | Role::Offset => self.network,
            Role::Pretrained => PRETRAINED_SHARE * self.network,
            Role::Kernel => self.kernel,
            Role::Fixed => 0.0,
        }
    }
}

/// What happened on the device since the last look.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tally {
    /// The updates that were made. Every step after them was skipped.
    pub steps: usize,
    /// Their mean loss; NaN if there were none.
    pub mean_loss: f32,
    /// The norm of the last one's gradient, before clipping.
    pub gradient_norm: f32,
    /// Why the later steps were skipped.
    pub fault: Option<Fault>,
}

/// The optimiser's state: betas 0.9 and 0.999, epsilon 1e-8.
pub struct AdamW {
    /// The gradients and both moments of each flat buffer.
    state: Vec<[Buffer; 3]>,
    status: Buffer,
    /// What the gradients that it is given have been multiplied by.
    pub(crate) loss_scale: f32,
}

impl AdamW {
    /// An optimiser for these parameters, which every later call must be given too.
    pub fn new(gpu: &Gpu, parameters: &Parameters) -> Result<Self> {
        if parameters.flats.iter().any(|(_, flat)| flat.gpu() != gpu) {
            return Err(crate::Error::Device("AdamW and its parameters are on different devices".into()));
        }
        let zeros = |len| Ok([gpu.zeros(len)?, gpu.zeros(len)?, gpu.zeros(len)?]);
        let state = parameters.flats.iter().map(|(_, flat)| zeros(flat.len())).collect::<Result<_>>()?;
        Ok(Self { state, status: gpu.upload(&[Status::default()])?, loss_scale: 1.0 })
    }

    /// The flags that stop the updates, for ops that can fail.
    pub fn faults(&self) -> Faults {
        Faults(self.status.view(0, 1))
    }

    /// Records one update from the gradients of `loss` with respect to the watched `weights`.
    pub fn step(
        &self,
        parameters: &Parameters,
        weights: &Weights,
        loss: &Tensor,
        gradients: &Gradients,
        rates: Rates,
    ) -> Result<()> {
        self.gather(parameters, weights, gradients);
        self.update(parameters, loss.buffer(), rates)
    }

    /// Copies the gradients into its flat buffers.
    pub(crate) fn gather(&self, parameters: &Parameters, weights: &Weights, gradients: &Gradients) {
        for (slot, tensor) in parameters.slots.iter().zip(&weights.0) {
            let target = slot.within(&self.state[slot.flat][0]);
            match gradients.of(tensor) {
                Some(gradient) => target.copy_from(gradient.buffer()),
                None => target.clear(),
            }
        }
    }

    /// Those of them that these rates learn from.
    pub(crate) fn flat_gradients<'a>(&'a self, parameters: &'a Parameters, rates: Rates) -> Vec<&'a Buffer> {
        self.learned(parameters, rates).map(|(_, [gradients, ..])| gradients).collect()
    }

    /// Each flat buffer that is not frozen, with its state.
    fn learned<'a>(
        &'a self,
        parameters: &'a Parameters,
        rates: Rates,
    ) -> impl Iterator<Item = (&'a (Role, Buffer), &'a [Buffer; 3])> {
        parameters.flats.iter().zip(&self.state).filter(move |((role, _), _)| rates.of(*role) > 0.0)
    }

    pub(crate) fn gradients(&self, parameters: &Parameters) -> Result<Arrays> {
        parameters.read_from(self.state.iter().map(|[gradients, ..]| gradients))
    }

    pub(crate) fn update(&self, parameters: &Parameters, loss: &Buffer, rates: Rates) -> Result<()> {
        gate(
            &self.status,
            loss,
            &self.flat_gradients(parameters, rates),
            rates.max_gradient_norm.unwrap_or(f32::MAX),
            self.loss_scale,
        )?;
        self.learned(parameters, rates).try_for_each(|((role, flat), [gradients, means, squares])| {
            let decay = match role {
                Role::Weight => rates.weight_decay,
                Role::Offset | Role::Kernel | Role::Pretrained | Role::Fixed => 0.0,
            };
            adamw(&self.status, [flat, gradients, means, squares], rates.of(*role), decay)
        })
    }

    /// The moments and the status, which reading leaves as they are.
    pub(crate) fn state(&self, parameters: &Parameters) -> Result<(Arrays, Vec<u32>)> {
        let mut arrays = Arrays::new();
        for (index, prefix) in MOMENTS {
            arrays.extend(prefixed(parameters.read_from(self.state.iter().map(|state| &state[index]))?, prefix));
        }
        Ok((arrays, self.status.read()?))
    }

    pub(crate) fn restore(&self, parameters: &Parameters, arrays: &Arrays, status: &[u32]) -> Result<()> {
        for (index, prefix) in MOMENTS {
            let flats = Vec::from_iter(self.state.iter().map(|state| &state[index]));
            parameters.write_to(&flats, &unprefixed(arrays, prefix))?;
        }
        self.status.write(status)
    }

    /// Waits for the recorded steps, reports on them, and clears any fault so that updates go on.
    pub fn tally(&self) -> Result<Tally> {
        let status = self.status.read::<Status>()?[0];
        self.status.write(&[Status { faults: 0, good_steps: 0, loss_sum: 0.0, ..status }])?;
        Ok(Tally {
            steps: status.good_steps as usize,
            mean_loss: status.loss_sum / status.good_steps as f32,
            gradient_norm: status.gradient_norm,
            fault: Fault::from_flags(status.faults),
        })
    }
}
