//! The same three loops as the baseline shader's, on every thread.

use super::SIZE;
use crate::Result;
use crate::gpu::Buffer;

pub(super) fn matmul(a: &Buffer, b: &Buffer, c: &Buffer) -> Result<()> {
    a.gpu().call("gemm/baseline", &[SIZE; 3]).run([a, b], [c], |cpu, [a, b], [c]| {
        cpu.fill_rows(c, 1, SIZE, |first, outputs| {
            for (index, output) in (first..).zip(outputs) {
                let row = index / SIZE;
                let column = index % SIZE;
                *output = (0..SIZE).map(|k| a[row * SIZE + k] * b[k * SIZE + column]).sum();
            }
        });
    })
}
