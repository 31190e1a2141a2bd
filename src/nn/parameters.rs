//! Parameters on the device, in a few flat buffers.

use std::ops::{Index, Range};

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

/// Where one tensor lies in the flat buffers.
#[derive(Clone)]
pub(super) struct Slot {
    /// The name of its parameter, or of the several that are stacked along its leading axis.
    pub names: Vec<String>,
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

    /// The name of each of its parameters, and that parameter's elements in the tensor.
    fn shares(&self) -> impl Iterator<Item = (&String, Range<usize>)> {
        let len = self.len / self.names.len();
        self.names.iter().enumerate().map(move |(index, name)| (name, index * len..(index + 1) * len))
    }

    /// The shape of each of its parameters.
    fn share_shape(&self) -> Vec<usize> {
        [&[self.shape[0] / self.names.len()], &self.shape[1..]].concat()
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

    /// The handle of the parameter with this name. Parameters that are stacked in one tensor share its handle.
    pub fn find(&self, name: &str) -> Option<Param> {
        self.locate(name).map(|(param, _)| param)
    }

    /// Like [`Self::find`], with the elements of the tensor that are this parameter's.
    #[doc(hidden)]
    pub fn locate(&self, name: &str) -> Option<(Param, Range<usize>)> {
        self.slots.iter().enumerate().find_map(|(index, slot)| {
            slot.shares().find(|(own, _)| *own == name).map(|(_, elements)| (Param(index), elements))
        })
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
        self.slots.iter().try_for_each(|slot| {
            let shape = slot.share_shape();
            let mut values = Vec::with_capacity(slot.len);
            for name in &slot.names {
                match arrays.get(name).filter(|array| array.shape == shape) {
                    Some(array) => values.extend_from_slice(&array.values),
                    None => return Err(Error::input(format!("the weights hold no {name} of shape {shape:?}"))),
                }
            }
            slot.within(flats[slot.flat]).write(&values)
        })
    }

    /// Reads buffers that are laid out like the parameters.
    pub(super) fn read_from<'a>(&self, flats: impl Iterator<Item = &'a Buffer>) -> Result<Arrays> {
        let flats = flats.map(Buffer::read::<f32>).collect::<Result<Vec<_>>>()?;
        let mut arrays = Arrays::new();
        for slot in &self.slots {
            for (name, elements) in slot.shares() {
                let values = flats[slot.flat][slot.offset..][elements].to_vec();
                arrays.insert(name.clone(), Array { shape: slot.share_shape(), values });
            }
        }
        Ok(arrays)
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
