//! Native gradient clipping, AdamW and running averages.

use super::{Flat, NOT_FINITE, RATES, Status};
use crate::Result;
use crate::gpu::{Buffer, Gpu};
use crate::kernels::reduce::sum_of_squares;
use crate::kernels::simd::{Math, Vector, vectorised};

const EPSILON: f32 = 1e-8;

/// A moment without gradients decays for ever. Below this it becomes 0, as subnormal numbers do on a GPU: some
/// processors take a hundred times as long over those.
const LEAST_MOMENT: f32 = 1e-32;

/// The sum of the squares of each buffer.
pub(super) fn squares(gpu: &Gpu, gradients: &[&Buffer]) -> Result<Buffer> {
    let partials = gpu.alloc(gradients.len())?;
    for (index, flat) in gradients.iter().enumerate() {
        partials.view(index, 1).copy_from(&sum_of_squares(flat, [1, flat.len(), 1])?);
    }
    Ok(partials)
}

pub(super) fn gate(status: &Buffer, loss: &Buffer, partials: &Buffer, max_norm: f32, loss_scale: f32) -> Result<()> {
    status.gpu().call("optim/gate", &[1]).run([loss, partials], [status], |_, [loss, partials], [status]| {
        let squared_norm = partials.iter().fold(0.0, |sum, partial| sum + partial);
        let status: &mut Status = &mut bytemuck::cast_slice_mut(status)[0];
        if status.faults == 0 && !(loss[0].is_finite() && squared_norm.is_finite()) {
            status.faults = NOT_FINITE;
        }
        if status.faults != 0 {
            return;
        }
        let norm = squared_norm.sqrt() / loss_scale;
        status.good_steps += 1;
        status.loss_sum += loss[0];
        status.gradient_norm = norm;
        status.clip_scale = if norm > max_norm { max_norm / norm } else { 1.0 } / loss_scale;
        for (correction, rate) in status.corrections.iter_mut().zip(RATES) {
            *correction += rate * (1.0 - *correction);
        }
    })
}

pub(super) fn adamw(status: &Buffer, state: [&Buffer; 3], flats: &[Flat], max_element: f32) -> Result<()> {
    flats.iter().try_for_each(|flat| {
        let own = state.map(|buffer| buffer.view(flat.offset, flat.weights.len()));
        update_flat(status, own.each_ref(), flat, max_element)
    })
}

fn update_flat(
    status: &Buffer,
    [gradients, means, squares]: [&Buffer; 3],
    flat: &Flat,
    max_element: f32,
) -> Result<()> {
    let Flat { weights, learning_rate, weight_decay, .. } = *flat;
    let shape = [weights.len()];
    let call = status.gpu().call("optim/adamw", &shape);
    call.run([status, gradients], [weights, means, squares], |cpu, [status, gradients], [weights, means, squares]| {
        let status: Status = bytemuck::cast_slice(status)[0];
        if status.faults != 0 {
            return;
        }
        let len = 16 * cpu.items_per_job(weights.len().div_ceil(16), 30);
        let parts =
            gradients.chunks(len).zip(weights.chunks_mut(len)).zip(means.chunks_mut(len).zip(squares.chunks_mut(len)));
        cpu.each(parts, |((gradients, weights), (means, squares))| {
            vectorised!(
                cpu,
                update(&status, learning_rate, weight_decay, max_element, gradients, [weights, means, squares])
            );
        });
    })
}

#[inline(always)]
fn update<V: Vector>(
    status: &Status,
    learning_rate: f32,
    weight_decay: f32,
    max_element: f32,
    gradients: &[f32],
    [weights, means, squares]: [&mut [f32]; 3],
) {
    let [mean_scale, square_scale] = status.corrections.map(f32::recip);
    let least = V::splat(LEAST_MOMENT);
    for at in V::starts(weights.len()) {
        let gradient = (V::load(&gradients[at..]) * status.clip_scale).at_most(max_element).at_least(-max_element);
        let mean = toward(V::load(&means[at..]), gradient, RATES[0]);
        let square = toward(V::load(&squares[at..]), gradient * gradient, RATES[1]);
        let direction = mean * mean_scale / ((square * square_scale).sqrt() + EPSILON);
        let weight = V::load(&weights[at..]);
        (weight - (direction + weight * weight_decay) * learning_rate).store(&mut weights[at..]);
        mean.abs().if_below(least, V::zero(), mean).store(&mut means[at..]);
        square.if_below(least, V::zero(), square).store(&mut squares[at..]);
    }
}

pub(super) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    weights.gpu().call("optim/average", &[weights.len()]).run([weights], [averages], |cpu, [weights], [averages]| {
        cpu.fill(averages, 8, |first, averages| vectorised!(cpu, follow(averages, &weights[first..], rate)));
    })
}

#[inline(always)]
fn follow<V: Vector>(averages: &mut [f32], weights: &[f32], rate: f32) {
    for at in V::starts(averages.len()) {
        toward(V::load(&averages[at..]), V::load(&weights[at..]), rate).store(&mut averages[at..]);
    }
}

/// Like WGSL's `mix`. It gives exactly `goal` at a rate of 1.
#[inline(always)]
fn toward<V: Vector>(start: V, goal: V, rate: f32) -> V {
    goal.mul_add(V::splat(rate), start.mul_add(V::splat(-rate), start))
}
