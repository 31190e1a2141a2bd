//! AdamW with gradient clipping. The device itself skips updates while a fault flag is set, so a step reads nothing
//! back.

use super::{Arrays, Parameters, Role, Weights, prefixed, unprefixed};
use crate::Result;
use crate::autograd::{Fault, Faults, Gradients, PendingGradients, Tensor};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::optim::{Flat, MAX_FLATS, Status, adamw, gate};

/// The index of each of Adam's moments in `AdamW::state`, and the prefix of its names in a checkpoint.
const MOMENTS: [(usize, &str); 2] = [(1, "means."), (2, "squares.")];

/// A pretrained encoder learns at this fraction of the rate. With its batch norms folded into the convolutions, the
/// rate that suits a new layer would ruin it.
const PRETRAINED_RATE_FACTOR: f32 = 0.01;

/// The optimiser's settings for one step. A role whose rate is 0 is frozen.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The learning rate of layers.
    pub network: f32,
    /// The learning rate of a GP's hyperparameters.
    pub kernel: f32,
    /// Decoupled weight decay, for [`Role::Weight`].
    pub weight_decay: f32,
    /// How large gradients are cut down.
    pub clipping: Clipping,
}

/// A limit on the gradients of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clipping {
    /// There is none.
    None,
    /// All gradients together are scaled down to this length.
    Norm(f32),
    /// Each element is cut down to this size.
    Elements(f32),
}

impl Rates {
    /// The learning rate of a role.
    pub fn of(&self, role: Role) -> f32 {
        match role {
            Role::Weight | Role::Offset => self.network,
            Role::Pretrained => PRETRAINED_RATE_FACTOR * self.network,
            Role::Kernel => self.kernel,
            Role::Fixed => 0.0,
        }
    }
}

/// What has happened on the device since the last call of [`AdamW::tally`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tally {
    /// The updates that were made. Every step after them was skipped.
    pub steps: usize,
    /// Their mean loss; NaN if there were none.
    pub mean_loss: f32,
    /// The norm of the last update's gradient, before clipping.
    pub gradient_norm: f32,
    /// Why the later steps were skipped.
    pub fault: Option<Fault>,
}

/// The gradients and both moments of some flat buffers, one after another, so that one launch updates them all.
struct Bank {
    state: [Buffer; 3],
    /// The index of each flat buffer, and where its part starts.
    flats: Vec<(usize, usize)>,
}

impl Bank {
    /// Takes the flat buffers from `first` on, up to the limits of one launch and one buffer, but always at least one.
    fn starting_at(gpu: &Gpu, parameters: &Parameters, first: usize) -> Result<Self> {
        let mut flats = Vec::new();
        let mut len = 0;
        for (index, (_, flat)) in parameters.flats.iter().enumerate().skip(first).take(MAX_FLATS) {
            if index > first && len + flat.len() > gpu.max_buffer_len() {
                break;
            }
            flats.push((index, len));
            len += flat.len();
        }
        Ok(Self { state: [gpu.zeros(len)?, gpu.zeros(len)?, gpu.zeros(len)?], flats })
    }
}

/// The optimiser's state: betas 0.9 and 0.999, epsilon 1e-8.
pub struct AdamW {
    banks: Vec<Bank>,
    /// The gradients and both moments of each flat buffer, as views of the banks.
    state: Vec<[Buffer; 3]>,
    status: Buffer,
    /// The factor that the incoming gradients have been multiplied by, which the update divides out.
    pub(crate) loss_scale: f32,
}

impl AdamW {
    /// An optimiser for these parameters, which every later call must be given too.
    pub fn new(gpu: &Gpu, parameters: &Parameters) -> Result<Self> {
        if parameters.flats.iter().any(|(_, flat)| flat.gpu() != gpu) {
            return Err(crate::Error::Device("AdamW and its parameters are on different devices".into()));
        }
        let mut banks = Vec::new();
        let mut state = Vec::new();
        while state.len() < parameters.flats.len() {
            let bank = Bank::starting_at(gpu, parameters, state.len())?;
            for &(index, offset) in &bank.flats {
                state.push(bank.state.each_ref().map(|all| all.view(offset, parameters.flats[index].1.len())));
            }
            banks.push(bank);
        }
        Ok(Self { banks, state, status: gpu.upload(&[Status::default()])?, loss_scale: 1.0 })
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
        for (slot, tensor) in parameters.slots.iter().zip(&weights.0) {
            let target = slot.within(&self.state[slot.flat][0]);
            match gradients.of(tensor) {
                Some(gradient) => target.copy_from(gradient.buffer()),
                None => target.clear(),
            }
        }
        self.update(parameters, loss.buffer(), rates)
    }

    /// Finishes the gradients of the watched `weights` in the optimiser's flat buffers.
    pub(crate) fn gather(
        &self,
        parameters: &Parameters,
        weights: &Weights,
        mut pending: PendingGradients,
    ) -> Result<()> {
        self.banks.iter().try_for_each(|Bank { state: [gradients, ..], flats }| {
            let placed = parameters.slots.iter().zip(&weights.0).filter_map(|(slot, tensor)| {
                let (_, offset) = flats.iter().find(|(index, _)| *index == slot.flat)?;
                Some((tensor, offset + slot.offset))
            });
            pending.write_into(placed, gradients)
        })
    }

    /// The flat gradient buffers of the parameters that `rates` does not freeze.
    pub(crate) fn flat_gradients<'a>(&'a self, parameters: &'a Parameters, rates: Rates) -> Vec<&'a Buffer> {
        let learned = parameters.flats.iter().zip(&self.state).filter(|((role, _), _)| rates.of(*role) > 0.0);
        learned.map(|(_, [gradients, ..])| gradients).collect()
    }

    pub(crate) fn gradients(&self, parameters: &Parameters) -> Result<Arrays> {
        parameters.read_from(self.state.iter().map(|[gradients, ..]| gradients))
    }

    pub(crate) fn update(&self, parameters: &Parameters, loss: &Buffer, rates: Rates) -> Result<()> {
        let (max_norm, max_element) = match rates.clipping {
            Clipping::None => (f32::MAX, f32::MAX),
            Clipping::Norm(most) => (most, f32::MAX),
            Clipping::Elements(most) => (f32::MAX, most),
        };
        gate(&self.status, loss, &self.flat_gradients(parameters, rates), max_norm, self.loss_scale)?;
        let flat = |&(index, offset): &(usize, usize)| {
            let (role, weights) = &parameters.flats[index];
            let weight_decay = match role {
                Role::Weight => rates.weight_decay,
                Role::Offset | Role::Kernel | Role::Pretrained | Role::Fixed => 0.0,
            };
            Flat { weights, offset, learning_rate: rates.of(*role), weight_decay }
        };
        self.banks.iter().try_for_each(|bank| {
            let learned = Vec::from_iter(bank.flats.iter().map(flat).filter(|flat| flat.learning_rate > 0.0));
            adamw(&self.status, bank.state.each_ref(), &learned, max_element)
        })
    }

    /// Reads the moments and the status back for a checkpoint. Unlike `tally`, this resets nothing.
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
