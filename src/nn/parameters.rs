//! Declaring parameters, and keeping them in a few flat buffers.

use std::ops::Index;

use rand::RngExt;

use super::{Array, Arrays};
use crate::autograd::{Tape, Tensor};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::optim::average;
use crate::{Error, Key, Result};

/// A handle to one parameter.
#[derive(Clone, Copy, Debug)]
pub struct Param(usize);

/// How the optimiser treats a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A layer's weights, which decay.
    Weight,
    /// A bias or a gain, which does not.
    Offset,
    /// A GP's hyperparameter, which has a learning rate of its own.
    Kernel,
    /// Part of a pretrained encoder, which learns more slowly than the new layers on top of it.
    Pretrained,
    /// Something that training leaves as it is.
    Fixed,
}

/// A parameter's first values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Init {
    /// All equal.
    Constant(f32),
    /// Uniform within this distance of 0.
    Uniform(f32),
    /// One value for the first half of the last axis, and another for the second.
    Halves(f32, f32),
}

/// Collects the parameters that layers declare.
pub struct Builder<'a> {
    members: usize,
    key: Option<Key>,
    given: Option<&'a Arrays>,
    /// Within [`Self::twin`], the prefix being declared and the one whose draws it repeats.
    twins: Option<[String; 2]>,
    /// Within [`Self::as_role`], what replaces every role.
    role: Option<Role>,
    declared: Vec<(String, Role, Array)>,
}

impl<'a> Builder<'a> {
    /// Draws new values for `members` members. Each parameter's depend on the key and its name alone.
    pub fn random(members: usize, key: Key) -> Self {
        Self { members, key: Some(key), given: None, twins: None, role: None, declared: Vec::new() }
    }

    /// Takes every value from `arrays`; a parameter that they lack is an error.
    pub fn stored(members: usize, arrays: &'a Arrays) -> Self {
        Self { members, key: None, given: Some(arrays), twins: None, role: None, declared: Vec::new() }
    }

    /// Takes from `arrays` the parameters that they hold.
    pub fn starting_from(self, arrays: &'a Arrays) -> Self {
        Self { given: Some(arrays), ..self }
    }

    /// How many members train side by side.
    pub fn members(&self) -> usize {
        self.members
    }

    /// Declares a parameter of this shape for each member, so its tensor has one more, leading, axis.
    pub fn declare(&mut self, name: &str, shape: &[usize], role: Role, init: Init) -> Result<Param> {
        let shape = [&[self.members], shape].concat();
        let array = match (self.given.and_then(|arrays| arrays.get(name)), self.key) {
            (Some(array), _) if array.shape == shape && array.values.len() == shape.iter().product::<usize>() => {
                array.clone()
            }
            (None, Some(key)) => {
                let drawn_as = self.twins.as_ref().map(|[own, original]| name.replacen(own, original, 1));
                init.draw(shape, key.named(drawn_as.as_deref().unwrap_or(name)))?
            }
            _ => return Err(Error::input(format!("the weights hold no {name} of shape {shape:?}"))),
        };
        self.declared.push((name.to_owned(), self.role.unwrap_or(role), array));
        Ok(Param(self.declared.len() - 1))
    }

    /// What `declare` declares under the prefix `name` starts as a copy of what is under `original`.
    pub(crate) fn twin<T>(&mut self, name: &str, original: &str, declare: impl FnOnce(&mut Self) -> T) -> T {
        self.twins = Some([name.into(), original.into()]);
        let declared = declare(self);
        self.twins = None;
        declared
    }

    /// All that `declare` declares gets this role, unless an outer call has given it another.
    pub(crate) fn as_role<T>(&mut self, role: Role, declare: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.role;
        self.role = outer.or(Some(role));
        let declared = declare(self);
        self.role = outer;
        declared
    }

    /// How many parameters there are so far.
    pub(crate) fn declared(&self) -> usize {
        self.declared.len()
    }

    /// Moves the parameters to the device.
    pub fn build(self, gpu: &Gpu) -> Result<Parameters> {
        let (mut hosted, mut slots): (Vec<(Role, Vec<f32>)>, Vec<Slot>) = (Vec::new(), Vec::new());
        for (name, role, Array { shape, values }) in self.declared {
            let padded = values.len().max(1).next_multiple_of(gpu.view_alignment());
            let with_room =
                hosted.iter().position(|(r, flat)| *r == role && flat.len() + padded <= gpu.max_buffer_len());
            let flat = with_room.unwrap_or_else(|| {
                hosted.push((role, Vec::new()));
                hosted.len() - 1
            });
            let offset = hosted[flat].1.len();
            slots.push(Slot { name, flat, offset, len: values.len(), shape });
            hosted[flat].1.extend(values);
            hosted[flat].1.resize(offset + padded, 0.0);
        }
        let flats = hosted.into_iter().map(|(role, values)| Ok((role, gpu.upload(&values)?)));
        Parameters::new(flats.collect::<Result<_>>()?, slots)
    }
}

impl Init {
    fn draw(self, shape: Vec<usize>, key: Key) -> Result<Array> {
        const MAX_LEN: usize = 1 << 30;
        let len = shape.iter().fold(1, |len: usize, &size| len.saturating_mul(size));
        if len > MAX_LEN {
            return Err(Error::Limit {
                what: "a layer, in weights,".into(),
                needed: len as u64,
                limit: MAX_LEN as u64,
            });
        }
        let (mut rng, last) = (key.rng(), shape[shape.len() - 1]);
        let value = |i: usize| match self {
            Self::Constant(value) => value,
            Self::Uniform(bound) => bound * (2.0 * rng.random::<f32>() - 1.0),
            Self::Halves(first, second) => [first, second][2 * (i % last) / last],
        };
        Ok(Array { values: (0..len).map(value).collect(), shape })
    }
}

/// Where one parameter lies.
#[derive(Clone)]
pub(super) struct Slot {
    name: String,
    pub flat: usize,
    offset: usize,
    len: usize,
    shape: Vec<usize>,
}

impl Slot {
    /// Its part of a flat buffer, or of one laid out alike.
    pub fn within(&self, flat: &Buffer) -> Buffer {
        flat.view(self.offset, self.len)
    }
}

/// All parameters on the device, in one flat buffer per [`Role`] (more where the adapter's limit requires), so
/// that the optimiser takes a few dispatches however many layers there are.
pub struct Parameters {
    pub(super) flats: Vec<(Role, Buffer)>,
    pub(super) slots: Vec<Slot>,
    weights: Weights,
}

impl Parameters {
    fn new(flats: Vec<(Role, Buffer)>, slots: Vec<Slot>) -> Result<Self> {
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

    /// Moves a [`duplicate`](Self::duplicate) of `original` the share `rate` of the way toward it.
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

    /// The weights, with those whose role is `learned` watched on `tape`.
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

    /// One member's, as if it were the only one.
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
