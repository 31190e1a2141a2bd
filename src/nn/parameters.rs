//! Parameters on the device, in a few flat buffers.

use std::ops::Index;

use super::{Array, Arrays};
use crate::autograd::{Tape, Tensor};
use crate::gpu::Buffer;
use crate::kernels::optim::average;
use crate::{Error, Result};

/// A handle to one parameter.
#[derive(Clone, Copy, Debug)]
pub struct Param(pub(super) usize);

/// How the optimiser treats a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A layer's weights, which get weight decay.
    Weight,
    /// A bias or a gain, which gets no weight decay.
    Offset,
    /// A GP's hyperparameter, which has a learning rate of its own.
    Kernel,
    /// Part of a pretrained encoder, which learns more slowly than the new layers on top of it.
    Pretrained,
    /// Something that training leaves as it is.
    Fixed,
}

/// Where one parameter lies in the flat buffers.
#[derive(Clone)]
pub(super) struct Slot {
    pub name: String,
    pub flat: usize,
    pub offset: usize,
    pub len: usize,
    pub shape: Vec<usize>,
}

impl Slot {
    /// The parameter's slice of its flat buffer, or of a buffer with the same layout, such as its gradients'.
    pub fn within(&self, flat: &Buffer) -> Buffer {
        flat.view(self.offset, self.len)
    }
}

/// All parameters on the device, in one flat buffer per [`Role`] (more where the device's limit requires), so
/// that the optimiser takes a few dispatches however many layers there are.
pub struct Parameters {
    pub(super) flats: Vec<(Role, Buffer)>,
    pub(super) slots: Vec<Slot>,
    weights: Weights,
}

impl Parameters {
    pub(super) fn new(flats: Vec<(Role, Buffer)>, slots: Vec<Slot>) -> Result<Self> {
        let tensors = slots.iter().map(|slot| Tensor::from_buffer(slot.within(&flats[slot.flat].1), &slot.shape));
        Ok(Self { weights: Weights(tensors.collect::<Result<_>>()?), flats, slots })
    }

    /// A copy that the optimiser does not update.
    pub fn duplicate(&self) -> Result<Self> {
        let copy = |(role, flat): &(Role, Buffer)| {
            let copy = flat.gpu().alloc(flat.len())?;
            copy.copy_from(flat);
            Ok((*role, copy))
        };
        Self::new(self.flats.iter().map(copy).collect::<Result<_>>()?, self.slots.clone())
    }

    /// Moves a [`duplicate`](Self::duplicate) of `original` toward it by the fraction `rate`: one step of an
    /// exponential moving average.
    pub fn move_toward(&self, original: &Self, rate: f32) -> Result<()> {
        let lengths = |all: &Self| all.flats.iter().map(|(_, flat)| flat.len()).collect::<Vec<_>>();
        if lengths(self) != lengths(original) {
            return Err(Error::shape("move_toward", "the parameters are not laid out alike"));
        }
        self.flats.iter().zip(&original.flats).try_for_each(|((_, own), (_, theirs))| average(own, theirs, rate))
    }

    /// The weights, for a pass that needs no gradient. They follow the optimiser's updates.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The weights for a training pass. Those whose role `learned` accepts are watched on `tape`, and so get gradients.
    pub fn watch(&self, tape: &Tape, learned: impl Fn(Role) -> bool) -> Weights {
        let watch = |(slot, tensor): (&Slot, &Tensor)| {
            if learned(self.flats[slot.flat].0) { tape.watch(tensor) } else { tensor.clone() }
        };
        Weights(self.slots.iter().zip(&self.weights.0).map(watch).collect())
    }

    pub(crate) fn flats(&self) -> Vec<&Buffer> {
        self.flats.iter().map(|(_, flat)| flat).collect()
    }

    /// The handle of the parameter with this name.
    pub fn find(&self, name: &str) -> Option<Param> {
        self.slots.iter().position(|slot| slot.name == name).map(Param)
    }

    /// Reads all parameters back.
    pub fn download(&self) -> Result<Arrays> {
        self.read_from(self.flats.iter().map(|(_, flat)| flat))
    }

    /// Replaces all parameters with what [`download`](Self::download) gave.
    pub fn restore(&self, arrays: &Arrays) -> Result<()> {
        self.write_to(&self.flats(), arrays)
    }

    /// Fills buffers that are laid out like the parameters.
    pub(super) fn write_to(&self, flats: &[&Buffer], arrays: &Arrays) -> Result<()> {
        self.slots.iter().try_for_each(|slot| match arrays.get(&slot.name).filter(|array| array.shape == slot.shape) {
            Some(array) => slot.within(flats[slot.flat]).write(&array.values),
            None => Err(Error::input(format!("the weights hold no {} of shape {:?}", slot.name, slot.shape))),
        })
    }

    /// Reads buffers that are laid out like the parameters.
    pub(super) fn read_from<'a>(&self, flats: impl Iterator<Item = &'a Buffer>) -> Result<Arrays> {
        let flats = flats.map(Buffer::read::<f32>).collect::<Result<Vec<_>>>()?;
        let array = |slot: &Slot| Array {
            shape: slot.shape.clone(),
            values: flats[slot.flat][slot.offset..][..slot.len].to_vec(),
        };
        Ok(self.slots.iter().map(|slot| (slot.name.clone(), array(slot))).collect())
    }
}

/// The tensors of one pass, indexed by [`Param`].
pub struct Weights(pub(super) Vec<Tensor>);

impl Weights {
    /// A parameter of a single member, without its leading axis.
    pub fn single(&self, param: Param) -> Result<Tensor> {
        self[param].reshape(&self[param].shape()[1..])
    }

    pub(super) fn members(&self) -> usize {
        self.0.first().map_or(1, |tensor| tensor.shape()[0])
    }

    /// The weights of one member, as if it were the only one.
    pub(super) fn member(&self, member: usize) -> Result<Self> {
        self.0.iter().map(|tensor| tensor.narrow(0, member..member + 1)).collect::<Result<_>>().map(Self)
    }

    /// The same values, for a pass that needs no gradient.
    pub fn detach(&self) -> Self {
        Self(self.0.iter().map(Tensor::detach).collect())
    }
}

impl Index<Param> for Weights {
    type Output = Tensor;

    fn index(&self, param: Param) -> &Tensor {
        &self.0[param.0]
    }
}
