//! Declaring parameters, and initialising them.

use std::borrow::Cow;

use rand::RngExt;

use super::parameters::Slot;
use super::{Array, Arrays, Param, Parameters, Role};
use crate::gpu::Gpu;
use crate::{Error, Key, Result};

/// How a parameter is initialised.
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
    /// Inside [`Self::twin`]: the prefix being declared, and the prefix whose random values it repeats.
    twins: Option<[String; 2]>,
    /// Inside [`Self::stacked_on`]: the prefix being declared, and the prefix whose tensors it extends.
    stacking: Option<[String; 2]>,
    /// Inside [`Self::as_role`]: the role that every declared parameter gets.
    role: Option<Role>,
    /// Each tensor has one name, or one for each of the parameters that are stacked in it.
    declared: Vec<(Vec<String>, Role, Cow<'a, Array>)>,
}

impl<'a> Builder<'a> {
    /// Initialises `members` members at random. A parameter's values depend only on the key and on its name.
    pub fn random(members: usize, key: Key) -> Self {
        Self { members, key: Some(key), given: None, twins: None, stacking: None, role: None, declared: Vec::new() }
    }

    /// Takes every value from `arrays`; a parameter that they lack is an error.
    pub fn stored(members: usize, arrays: &'a Arrays) -> Self {
        Self { members, key: None, given: Some(arrays), twins: None, stacking: None, role: None, declared: Vec::new() }
    }

    /// Takes each parameter from `arrays` if they hold it, instead of initialising it.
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
                Cow::Borrowed(array)
            }
            (None, Some(key)) => {
                let drawn_as = self.twins.as_ref().map(|[own, original]| name.replacen(own, original, 1));
                Cow::Owned(init.draw(shape, key.named(drawn_as.as_deref().unwrap_or(name)))?)
            }
            _ => return Err(Error::input(format!("the weights hold no {name} of shape {shape:?}"))),
        };
        if let Some([own, base]) = &self.stacking {
            return self.extend(&name.replacen(own, base, 1), name, &array);
        }
        self.declared.push((vec![name.to_owned()], self.role.unwrap_or(role), array));
        Ok(Param(self.declared.len() - 1))
    }

    /// Puts the parameter `name` at the end of the tensor that begins with the parameter `base`.
    fn extend(&mut self, base: &str, name: &str, array: &Array) -> Result<Param> {
        let index =
            self.declared.iter().position(|(names, _, stack)| names[0] == base && stack.shape[1..] == array.shape[1..]);
        let index = index.ok_or_else(|| Error::shape("declare", format!("no {base} has the shape of {name}")))?;
        let (names, _, stack) = &mut self.declared[index];
        names.push(name.to_owned());
        let stack = stack.to_mut();
        stack.shape[0] += array.shape[0];
        stack.values.extend(&array.values);
        Ok(Param(index))
    }

    /// Runs `declare`, stacking each parameter under the prefix `name` on its counterpart under the prefix `base`. The
    /// two then share a handle and a tensor, whose leading axis grows, so that one batched kernel can serve both. Each
    /// is still initialised and stored under its own name.
    pub(crate) fn stacked_on<T>(&mut self, name: &str, base: &str, declare: impl FnOnce(&mut Self) -> T) -> T {
        self.stacking = Some([name.into(), base.into()]);
        let declared = declare(self);
        self.stacking = None;
        declared
    }

    /// Runs `declare`, giving each parameter under the prefix `name` the same random values as its counterpart under
    /// the prefix `original`.
    pub(crate) fn twin<T>(&mut self, name: &str, original: &str, declare: impl FnOnce(&mut Self) -> T) -> T {
        self.twins = Some([name.into(), original.into()]);
        let declared = declare(self);
        self.twins = None;
        declared
    }

    /// Runs `declare`, giving each of its parameters this role. In nested calls, the outermost role wins.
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
        let padded = |len: usize| len.max(1).next_multiple_of(gpu.view_alignment());
        let mut flat_lens: Vec<(Role, usize)> = Vec::new();
        let mut slots = Vec::new();
        for (names, role, array) in &self.declared {
            let len = array.values.len();
            let has_room = |&(own, used): &(Role, usize)| own == *role && used + padded(len) <= gpu.max_buffer_len();
            let flat = flat_lens.iter().position(has_room).unwrap_or_else(|| {
                flat_lens.push((*role, 0));
                flat_lens.len() - 1
            });
            slots.push(Slot { names: names.clone(), flat, offset: flat_lens[flat].1, len, shape: array.shape.clone() });
            flat_lens[flat].1 += padded(len);
        }
        let flats = flat_lens.into_iter().map(|(role, len)| Ok((role, gpu.alloc(len)?))).collect::<Result<Vec<_>>>()?;
        for (slot, (_, _, array)) in slots.iter().zip(&self.declared) {
            let flat = &flats[slot.flat].1;
            slot.within(flat).write(&array.values)?;
            flat.view(slot.offset + slot.len, padded(slot.len) - slot.len).clear();
        }
        Parameters::new(flats, slots)
    }
}

impl Init {
    fn draw(self, shape: Vec<usize>, key: Key) -> Result<Array> {
        const MAX_LEN: usize = 1 << 30;
        let len = shape.iter().fold(1, |len: usize, &size| len.saturating_mul(size));
        if len > MAX_LEN {
            let what = "a layer, in weights,".into();
            return Err(Error::Limit { what, needed: len as u64, limit: MAX_LEN as u64 });
        }
        let mut rng = key.rng();
        let last = shape[shape.len() - 1];
        let value = |i: usize| match self {
            Self::Constant(value) => value,
            Self::Uniform(bound) => bound * (2.0 * rng.random::<f32>() - 1.0),
            Self::Halves(first, second) => [first, second][2 * (i % last) / last],
        };
        Ok(Array { values: (0..len).map(value).collect(), shape })
    }
}
