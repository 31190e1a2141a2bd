//! Reverse-mode differentiation: ops push closures, and `backward` runs them last to first.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::Tensor;
use super::addends::{Addend, Addends};
use crate::gpu::Buffer;
use crate::kernels::elementwise::filled;
use crate::{Error, Result};

type Entries = RefCell<Vec<Entry>>;
type Backward = Box<dyn FnOnce(Buffer) -> Result<Vec<(usize, Addend)>>>;

/// How one tensor came about: `None` for a watched one, otherwise a closure from its gradient to those of its inputs.
type Entry = Option<Backward>;

/// A tensor's place on a tape. Once the tape is gone, the tensor is an ordinary constant.
#[derive(Clone)]
pub(super) struct Node {
    tape: Weak<Entries>,
    index: usize,
}

/// Records the ops on watched tensors. Ops on other tensors keep nothing.
#[derive(Default)]
pub struct Tape(Rc<Entries>);

/// The gradients of the watched tensors.
pub struct Gradients {
    tape: Weak<Entries>,
    buffers: Vec<Option<Buffer>>,
}

/// The gradients of the watched tensors, with their last additions and sums still to be done.
pub(crate) struct PendingGradients {
    tape: Weak<Entries>,
    addends: Vec<Addends>,
}

fn push(tape: &Rc<Entries>, entry: Entry) -> Node {
    let mut entries = tape.borrow_mut();
    entries.push(entry);
    Node { tape: Rc::downgrade(tape), index: entries.len() - 1 }
}

/// The tape that any of `inputs` are on.
fn tape_of<'a>(op: &'static str, inputs: impl IntoIterator<Item = &'a Tensor>) -> Result<Option<Rc<Entries>>> {
    let mut tapes = inputs.into_iter().filter_map(|input| input.node.as_ref()?.tape.upgrade());
    match tapes.next() {
        Some(tape) if tapes.any(|other| !Rc::ptr_eq(&other, &tape)) => {
            Err(Error::shape(op, "its inputs are on different tapes"))
        }
        tape => Ok(tape),
    }
}

impl Tape {
    /// An empty tape.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same values, as a tensor whose gradient will be computed.
    pub fn watch(&self, tensor: &Tensor) -> Tensor {
        Tensor { node: Some(push(&self.0, None)), ..tensor.clone() }
    }

    /// Differentiates `loss`, which has one element. Each activation is freed after its last use.
    pub fn backward(self, loss: &Tensor) -> Result<Gradients> {
        self.scaled_backward(loss, 1.0)?.finish()
    }

    /// Differentiates `scale` times the loss.
    pub(crate) fn scaled_backward(self, loss: &Tensor, scale: f32) -> Result<PendingGradients> {
        if loss.len() != 1 {
            return Err(Error::shape("backward", format!("the loss must have one element, not {:?}", loss.shape)));
        }
        self.backward_from(loss, filled(loss.gpu(), 1, scale)?)
    }

    fn backward_from(self, result: &Tensor, gradient: Buffer) -> Result<PendingGradients> {
        let tape = Rc::downgrade(&self.0);
        let entries = self.0.take();
        let last = result.index_on(&tape).ok_or_else(|| Error::shape("backward", "the loss is not on this tape"))?;
        drop(self);
        let mut addends = Vec::from_iter(entries.iter().map(|_| Addends::default()));
        addends[last].push(gradient.into())?;
        for (index, entry) in entries.into_iter().enumerate().rev() {
            let Some(backward) = entry else { continue };
            let Some(gradient) = std::mem::take(&mut addends[index]).total()? else { continue };
            for (input, addend) in backward(gradient)? {
                addends[input].push(addend)?;
            }
        }
        Ok(PendingGradients { tape, addends })
    }
}

impl PendingGradients {
    /// Finishes the gradients of those `tensors` that are watched, each at its offset in `target`.
    pub fn write_into<'a>(
        &mut self,
        tensors: impl Iterator<Item = (&'a Tensor, usize)>,
        target: &Buffer,
    ) -> Result<()> {
        let placed = tensors.filter_map(|(tensor, offset)| {
            Some((std::mem::take(&mut self.addends[tensor.index_on(&self.tape)?]), offset..offset + tensor.len()))
        });
        Addends::write_totals(placed.collect(), target)
    }

    fn finish(self) -> Result<Gradients> {
        Ok(Gradients { tape: self.tape, buffers: Addends::totals(self.addends)? })
    }
}

impl Gradients {
    /// The gradient of a watched tensor; `None` if the loss does not depend on it.
    pub fn of(&self, tensor: &Tensor) -> Option<Tensor> {
        let buffer = self.buffers.get(tensor.index_on(&self.tape)?)?.clone()?;
        Some(Tensor { buffer, shape: tensor.shape.clone(), node: None })
    }
}

impl Tensor {
    /// The result of an op on `inputs`. This is all that a new op needs.
    ///
    /// If an input is on a tape, `backward` is kept. It gets the result's gradient and which inputs want theirs,
    /// and returns one for each of those. It may return the others too; they are dropped.
    pub fn from_op<const N: usize>(
        op: &'static str,
        inputs: [&Tensor; N],
        result: Buffer,
        shape: &[usize],
        backward: impl FnOnce(Buffer, [bool; N]) -> Result<[Option<Buffer>; N]> + 'static,
    ) -> Result<Self> {
        Self::from_op_with_addends(op, inputs, result, shape, |gradient, wanted| {
            Ok(backward(gradient, wanted)?.map(|gradient| gradient.map(Addend::from)))
        })
    }

    /// Like [`Self::from_op`], for an op that can describe some of its gradients rather than compute them.
    pub(super) fn from_op_with_addends<const N: usize>(
        op: &'static str,
        inputs: [&Tensor; N],
        result: Buffer,
        shape: &[usize],
        backward: impl FnOnce(Buffer, [bool; N]) -> Result<[Option<Addend>; N]> + 'static,
    ) -> Result<Self> {
        let result = Self::from_buffer(result, shape)?;
        let Some(tape) = tape_of(op, inputs)? else { return Ok(result) };
        let tracked = inputs.map(|input| input.index_on(&Rc::downgrade(&tape)).map(|index| (index, input.len())));
        let entry = move |gradient| {
            let gradients = backward(gradient, tracked.map(|input| input.is_some()))?;
            let wanted = tracked.into_iter().zip(gradients).filter_map(|(input, gradient)| Some((input?, gradient)));
            wanted
                .map(|((index, len), gradient)| match gradient {
                    Some(gradient) if gradient.len() == len => Ok((index, gradient)),
                    _ => Err(Error::shape(op, format!("backward must give {len} values for an input of that size"))),
                })
                .collect()
        };
        Ok(Self { node: Some(push(&tape, Some(Box::new(entry)))), ..result })
    }

    /// Puts `self`, which `function` gave on detached `inputs`, on their tape. The backward pass runs `function`
    /// again, so its activations take no memory until then.
    pub(crate) fn recomputed(
        &self,
        inputs: &[Tensor],
        function: impl FnOnce(Vec<Tensor>) -> Result<Tensor> + 'static,
    ) -> Result<Self> {
        let Some(outer) = tape_of("recomputed", inputs)? else { return Ok(self.clone()) };
        let inputs: Vec<_> = inputs.iter().map(|x| (x.index_on(&Rc::downgrade(&outer)), x.detach())).collect();
        let entry = move |gradient| {
            let inner = Tape::new();
            let watch = |(index, x): &(Option<usize>, Tensor)| if index.is_some() { inner.watch(x) } else { x.clone() };
            let watched: Vec<_> = inputs.iter().map(watch).collect();
            let result = function(watched.clone())?;
            if !result.is_tracked() {
                return Ok(Vec::new());
            }
            let gradients = inner.backward_from(&result, gradient)?.finish()?;
            let pairs = inputs.iter().zip(&watched);
            Ok(pairs.filter_map(|((index, _), x)| Some(((*index)?, gradients.of(x)?.buffer.into()))).collect())
        };
        Ok(Self { node: Some(push(&outer, Some(Box::new(entry)))), ..self.clone() })
    }

    pub(super) fn is_tracked(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.tape.strong_count() > 0)
    }

    fn index_on(&self, tape: &Weak<Entries>) -> Option<usize> {
        self.node.as_ref().filter(|node| node.tape.ptr_eq(tape)).map(|node| node.index)
    }
}
