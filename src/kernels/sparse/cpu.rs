//! The native sparse product: each row of the result is a weighted sum of rows of the dense matrix.

use super::Sparse;
use crate::Result;
use crate::data::Entry;
use crate::gpu::Buffer;
use crate::kernels::gemm::cpu::{for_width, most_vectors};
use crate::kernels::simd::{Vector, vectorised};

pub(super) fn times(sparse: &Sparse, dense: &Buffer, len: usize, result: &Buffer) -> Result<()> {
    let shape = [sparse.starts.len() - 1, len];
    let call = dense.gpu().call("sparse/product", &shape).flops(sparse.entries.len() * len);
    call.run([&sparse.starts, &sparse.entries, dense], [result], |cpu, [starts, entries, dense], [result]| {
        let starts: &[u32] = bytemuck::cast_slice(starts);
        let entries: &[Entry] = bytemuck::cast_slice(entries);
        let cycles_per_row = (1 + entries.len() / starts.len()) * (8 + len / 4);
        cpu.fill_rows(result, len, cycles_per_row, |first, rows| {
            vectorised!(cpu, fill_rows(&starts[first..], entries, dense, len, rows));
        });
    })
}

#[inline(always)]
fn fill_rows<V: Vector>(starts: &[u32], entries: &[Entry], dense: &[f32], len: usize, rows: &mut [f32]) {
    for (bounds, row) in starts.windows(2).zip(rows.chunks_mut(len)) {
        let entries = &entries[bounds[0] as usize..bounds[1] as usize];
        for column in (0..len).step_by(most_vectors::<V>() * V::LANES) {
            for_width!(len - column, weigh_rows::<V>(entries, dense, column, row));
        }
    }
}

/// Fills some vectors of `row`, from `column` on.
#[inline(always)]
fn weigh_rows<V: Vector, const WIDTH: usize>(entries: &[Entry], dense: &[f32], column: usize, row: &mut [f32]) {
    let mut sums = [V::zero(); WIDTH];
    for entry in entries {
        let values = &dense[entry.column as usize * row.len() + column..];
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = V::splat(entry.value).mul_add(V::load(&values[index * V::LANES..]), *sum);
        }
    }
    for (index, sum) in sums.into_iter().enumerate() {
        sum.store(&mut row[column + index * V::LANES..]);
    }
}
