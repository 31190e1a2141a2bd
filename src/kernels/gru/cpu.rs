//! A GRU's gates, natively, in PyTorch's order: reset, update, new.

use super::{GruStep, Strides};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

const CYCLES_PER_UNIT: usize = 7;

pub(super) fn forward(step: &GruStep, next_state: &Buffer) -> Result<()> {
    let units = step.units;
    let strides = step.strides();
    let shape = [3 * next_state.len()];
    let inputs = [Some(&step.from_inputs), Some(&step.from_state), step.state.as_ref()];
    next_state.gpu().call("gru/forward", &shape).run(inputs, [next_state], |cpu, inputs, [next]| {
        cpu.fill_rows(next, units, units * CYCLES_PER_UNIT, |first, next| {
            for (index, next) in (first..).zip(next.chunks_mut(units)) {
                vectorised!(cpu, advance(Sequence::new(inputs, strides, index, units), next));
            }
        });
    })
}

pub(super) fn backward(step: &GruStep, d_next_state: &Buffer, gradients: [&Buffer; 3]) -> Result<()> {
    if d_next_state.is_empty() {
        return Ok(());
    }
    let units = step.units;
    let strides = step.strides();
    let shape = [3 * d_next_state.len()];
    let inputs = [Some(d_next_state), Some(&step.from_inputs), Some(&step.from_state), step.state.as_ref()];
    d_next_state.gpu().call("gru/backward", &shape).run(inputs, gradients, |cpu, [d_next, inputs @ ..], gradients| {
        let [d_from_input, d_from_state, d_state] = gradients;
        let sequences = (d_from_input.chunks_mut(3 * units).zip(d_from_state.chunks_mut(3 * units)))
            .zip(d_state.chunks_mut(units))
            .enumerate();
        cpu.each_if_large(
            d_next.len() * CYCLES_PER_UNIT,
            sequences,
            |(index, ((d_from_input, d_from_state), d_state))| {
                let sequence = Sequence::new(inputs, strides, index, units);
                let d_next = &d_next[index * units..][..units];
                vectorised!(cpu, differentiate(sequence, d_next, [d_from_input, d_from_state, d_state]));
            },
        );
    })
}

/// One sequence's row of each input.
#[derive(Clone, Copy)]
struct Sequence<'a> {
    from_input: &'a [f32],
    from_state: &'a [f32],
    /// `None` for zeros.
    state: Option<&'a [f32]>,
    units: usize,
}

struct Gates<V> {
    reset: V,
    update: V,
    candidate: V,
    /// The state's share of the candidate, before the reset gate.
    recalled: V,
}

impl<'a> Sequence<'a> {
    fn new([from_inputs, from_state, state]: [&'a [f32]; 3], strides: Strides, index: usize, units: usize) -> Self {
        Self {
            from_input: &from_inputs[index * strides.input_row + strides.input_start..][..3 * units],
            from_state: &from_state[index / strides.sharing * 3 * units..][..3 * units],
            state: state.get(index * units..(index + 1) * units),
            units,
        }
    }

    #[inline(always)]
    fn state<V: Vector>(&self, unit: usize) -> V {
        match self.state {
            Some(state) => V::load(&state[unit..]),
            None => V::zero(),
        }
    }

    #[inline(always)]
    fn gates<V: Vector>(&self, unit: usize) -> Gates<V> {
        let at = [0, 1, 2].map(|gate| gate * self.units + unit);
        let reset = (V::load(&self.from_input[at[0]..]) + V::load(&self.from_state[at[0]..])).sigmoid();
        let update = (V::load(&self.from_input[at[1]..]) + V::load(&self.from_state[at[1]..])).sigmoid();
        let recalled = V::load(&self.from_state[at[2]..]);
        let candidate = reset.mul_add(recalled, V::load(&self.from_input[at[2]..])).tanh();
        Gates { reset, update, candidate, recalled }
    }
}

#[inline(always)]
fn advance<V: Vector>(sequence: Sequence, next: &mut [f32]) {
    for unit in V::starts(next.len()) {
        let Gates { update, candidate, .. } = sequence.gates::<V>(unit);
        let kept = update * sequence.state::<V>(unit);
        (V::splat(1.0) - update).mul_add(candidate, kept).store(&mut next[unit..]);
    }
}

#[inline(always)]
fn differentiate<V: Vector>(
    sequence: Sequence,
    d_next: &[f32],
    [d_from_input, d_from_state, d_state]: [&mut [f32]; 3],
) {
    let one = V::splat(1.0);
    let units = d_next.len();
    for unit in V::starts(units) {
        let Gates { reset, update, candidate, recalled } = sequence.gates::<V>(unit);
        let d = V::load(&d_next[unit..]);
        // With respect to each gate's argument.
        let d_candidate = d * (one - update) * (one - candidate * candidate);
        let d_update = d * (sequence.state::<V>(unit) - candidate) * update * (one - update);
        let d_reset = d_candidate * recalled * reset * (one - reset);

        let gate = |index: usize| index * units + unit..(index + 1) * units;
        d_reset.store(&mut d_from_input[gate(0)]);
        d_update.store(&mut d_from_input[gate(1)]);
        d_candidate.store(&mut d_from_input[gate(2)]);
        d_reset.store(&mut d_from_state[gate(0)]);
        d_update.store(&mut d_from_state[gate(1)]);
        (d_candidate * reset).store(&mut d_from_state[gate(2)]);
        (d * update).store(&mut d_state[unit..]);
    }
}
