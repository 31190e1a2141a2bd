//! Native element-wise functions, broadcasting, filling and copying.

use super::{Axis, Binary, Columns, MAX_AXES, Unary};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

/// For sixteen elements that are only moved, or nearly so.
const MOVING_CYCLES: usize = 6;

pub(super) fn unary(op: Unary, x: &Buffer, y: &Buffer) -> Result<()> {
    let cycles = match op {
        Unary::Affine { .. } | Unary::Relu | Unary::Square => MOVING_CYCLES,
        Unary::Sigmoid | Unary::Tanh | Unary::Exp { .. } | Unary::Log | Unary::Softplus | Unary::Gelu => 30,
    };
    x.gpu().call("elementwise/unary", &[x.len()]).variant(&[op.name(), "forward"]).run([x], [y], |cpu, [x], [y]| {
        cpu.fill(y, cycles, |first, y| vectorised!(cpu, apply(op, &x[first..][..y.len()], y)));
    })
}

#[inline(always)]
fn apply<V: Vector>(op: Unary, x: &[f32], y: &mut [f32]) {
    for at in V::starts(y.len()) {
        let x = V::load(&x[at..]);
        let value = match op {
            Unary::Affine { scale, shift } => x.mul_add(V::splat(scale), V::splat(shift)),
            Unary::Relu => x.at_least(0.0),
            Unary::Sigmoid => x.sigmoid(),
            Unary::Tanh => x.tanh(),
            Unary::Exp { scale } => (x * scale).exp(),
            Unary::Log => x.ln(),
            Unary::Square => x * x,
            Unary::Softplus => x.at_least(0.0) + ((x.abs() * -1.0).exp() + 1.0).ln(),
            Unary::Gelu => x.gelu(),
        };
        value.store(&mut y[at..]);
    }
}

pub(super) fn unary_gradient(op: Unary, saved: &Buffer, d_output: &Buffer, d_input: &Buffer) -> Result<()> {
    let shape = [saved.len()];
    let variant = [op.name(), "backward"];
    let call = saved.gpu().call("elementwise/unary", &shape).variant(&variant);
    call.run([saved, d_output], [d_input], |cpu, [saved, dy], [dx]| {
        cpu.fill(dx, MOVING_CYCLES, |first, dx| {
            let part = first..first + dx.len();
            vectorised!(cpu, differentiate(op, &saved[part.clone()], &dy[part], dx));
        });
    })
}

#[inline(always)]
fn differentiate<V: Vector>(op: Unary, saved: &[f32], dy: &[f32], dx: &mut [f32]) {
    let one = V::splat(1.0);
    for at in V::starts(dx.len()) {
        let saved = V::load(&saved[at..]);
        let dy = V::load(&dy[at..]);
        let value = match op {
            Unary::Affine { scale, .. } => dy * scale,
            Unary::Relu => dy.where_positive(saved),
            Unary::Sigmoid => dy * saved * (one - saved),
            Unary::Tanh => dy * (one - saved * saved),
            Unary::Exp { scale } => dy * saved * scale,
            Unary::Log => dy / saved,
            Unary::Square => dy * saved * 2.0,
            Unary::Softplus => dy * saved.sigmoid(),
            Unary::Gelu => {
                let [below, density] = saved.normal_distribution();
                dy * saved.mul_add(density, below)
            }
        };
        value.store(&mut dx[at..]);
    }
}

pub(super) fn binary(op: Binary, [a, b]: [&Buffer; 2], axes: &[Axis], scale: f32, result: &Buffer) -> Result<()> {
    let shape = [result.len()];
    let variant = [op.name()];
    let mut all_axes = [Axis { size: 1, strides: [0, 0] }; MAX_AXES];
    all_axes[..axes.len()].copy_from_slice(axes);
    result.gpu().call("elementwise/binary", &shape).variant(&variant).run(
        [a, b],
        [result],
        |cpu, operands, [result]| {
            cpu.fill(result, MOVING_CYCLES, |first, part| {
                vectorised!(cpu, combine(op, operands, &all_axes, scale, first, part));
            });
        },
    )
}

/// Fills the result from the element `first` on, in runs along the innermost axis.
#[inline(always)]
fn combine<V: Vector>(
    op: Binary,
    [a, b]: [&[f32]; 2],
    axes: &[Axis; MAX_AXES],
    scale: f32,
    first: usize,
    mut result: &mut [f32],
) {
    let mut position = [0; MAX_AXES];
    let mut outer = first;
    for (index, axis) in position.iter_mut().zip(axes) {
        (*index, outer) = (outer % axis.size, outer / axis.size);
    }
    let [inner, second, ..] = *axes;
    while !result.is_empty() {
        let start = |side: usize| position.iter().zip(axes).map(|(index, axis)| index * axis.strides[side]).sum();
        let (a_start, b_start): (usize, usize) = (start(0), start(1));
        // Runs are often short, so all whole runs along the second axis share the work of finding their place.
        let len = result.len().min(inner.size - position[0]);
        let runs = if len == inner.size { (result.len() / len).min(second.size - position[1]) } else { 1 };
        let (own, rest) = result.split_at_mut(runs * len);
        let operands = [&a[a_start..], &b[b_start..]];
        // With a constant op in each arm, each loop is compiled without a branch on it.
        match op {
            Binary::Add => combine_runs::<V>(Binary::Add, operands, [inner, second], scale, len, own),
            Binary::Multiply => combine_runs::<V>(Binary::Multiply, operands, [inner, second], scale, len, own),
            Binary::Subtract => combine_runs::<V>(Binary::Subtract, operands, [inner, second], scale, len, own),
            Binary::Divide => combine_runs::<V>(Binary::Divide, operands, [inner, second], scale, len, own),
        }
        result = rest;
        position[0] = 0;
        position[1] += runs - 1;
        for (index, axis) in position[1..].iter_mut().zip(&axes[1..]) {
            *index += 1;
            if *index < axis.size {
                break;
            }
            *index = 0;
        }
    }
}

/// Fills runs of `len` values along the `inner` axis, which follow each other along the `second`.
#[inline(always)]
fn combine_runs<V: Vector>(
    op: Binary,
    [a, b]: [&[f32]; 2],
    [inner, second]: [Axis; 2],
    scale: f32,
    len: usize,
    result: &mut [f32],
) {
    for run in 0..result.len() / len {
        let [a, b] = [&a[run * second.strides[0]..], &b[run * second.strides[1]..]];
        // A whole vector is stored sooner than a part. Its excess lands in the next runs, which overwrite it.
        let rest = &mut result[run * len..];
        for at in V::starts(len) {
            let x = if inner.strides[0] == 0 { V::splat(a[0]) } else { V::load(&a[at..]) };
            let y = if inner.strides[1] == 0 { V::splat(b[0]) } else { V::load(&b[at..]) };
            let value = match op {
                Binary::Add => x + y,
                Binary::Subtract => x - y,
                Binary::Multiply => x * y,
                Binary::Divide => x / y,
            };
            (value * scale).store(&mut rest[at..]);
        }
    }
}

pub(super) fn fill(value: f32, result: &Buffer) -> Result<()> {
    result.gpu().call("elementwise/fill", &[result.len()]).run([None], [result], |cpu, _, [result]| {
        cpu.fill(result, MOVING_CYCLES / 2, |_, part| part.fill(value));
    })
}

pub(super) fn copy_columns(source: Columns, result: Columns, rows: usize, run: usize) -> Result<()> {
    if rows * run == 0 {
        return Ok(());
    }
    let source_row = source.row;
    let source_start = source.start;
    let result_row = result.row;
    let result_start = result.start;
    let shape = [rows, run];
    let call = source.buffer.gpu().call("elementwise/copy", &shape).moves(2 * rows * run);
    call.run([source.buffer], [result.buffer], |cpu, [source], [result]| {
        let result = &mut result[result_start..][..(rows - 1) * result_row + run];
        cpu.fill_rows(result, result_row, 10 + run * MOVING_CYCLES / 16, |first, part| {
            for (row, target) in (first..).zip(part.chunks_mut(result_row)) {
                target[..run].copy_from_slice(&source[row * source_row + source_start..][..run]);
            }
        });
    })
}
