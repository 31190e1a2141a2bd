//! How the operands of a native product lie in memory, and copying them into the order that its tiles read.

use crate::gpu::Cpu;
use crate::kernels::simd::{MAX_LANES, Vector, vectorised};

/// Where the indices along one axis of a matrix lie. An index counts through up to three nested runs, as a pixel's
/// does through columns, lines and images.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Axis {
    /// The lengths of the two inner runs, innermost first.
    pub runs: [usize; 2],
    pub strides: [usize; 3],
}

impl Axis {
    pub const fn strided(stride: usize) -> Self {
        Self { runs: [usize::MAX, 1], strides: [stride, 0, 0] }
    }

    /// Its stride, if it is one plain run.
    pub(super) fn stride(&self) -> Option<usize> {
        (*self == Self::strided(self.strides[0])).then_some(self.strides[0])
    }

    /// The offsets of the indices from `first` on.
    #[inline(always)]
    pub(super) fn list(&self, first: usize, mut offsets: &mut [u32]) {
        let Self { runs, strides } = *self;
        let mut inner = first % runs[0];
        let mut middle = first / runs[0] % runs[1];
        let mut outer = first / runs[0] / runs[1];
        while !offsets.is_empty() {
            let (run, rest) = offsets.split_at_mut(offsets.len().min(runs[0] - inner));
            let mut offset = (outer * strides[2] + middle * strides[1] + inner * strides[0]) as u32;
            for listed in run {
                *listed = offset;
                offset = offset.wrapping_add(strides[0] as u32);
            }
            offsets = rest;
            inner = 0;
            (middle, outer) = if middle + 1 == runs[1] { (0, outer + 1) } else { (middle + 1, outer) };
        }
    }
}

/// The left operand: element (i, t) is at the offset of row i plus that of term t.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub values: &'a [f32],
    pub rows: Axis,
    pub terms: Axis,
}

/// A matrix that starts at `values[0]`. One of its strides is 1.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub values: &'a [f32],
    pub row_stride: usize,
    pub column_stride: usize,
}

impl<'a> Strided<'a> {
    pub fn row_major(values: &'a [f32], row_stride: usize) -> Self {
        Self { values, row_stride, column_stride: 1 }
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    /// The part whose top left element is at `row`, `column`.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> Self {
        let start = row * self.row_stride + column * self.column_stride;
        Self { values: &self.values[start.min(self.values.len())..], ..self }
    }

    /// Fills `target` with its first rows, of `columns` values each.
    pub fn copy_to(self, cpu: &Cpu, columns: usize, target: &mut [f32]) {
        self.pack(cpu, [target.len() / columns, columns], target, columns);
    }

    /// Copies its first `rows` x `columns` into `target`, with rows `width` apart and zeros after each row's end.
    pub fn pack(self, cpu: &Cpu, [rows, columns]: [usize; 2], target: &mut [f32], width: usize) {
        let target = &mut target[..rows * width];
        if self.column_stride == 1 {
            vectorised!(cpu, copy_rows(self, columns, target, width));
        } else {
            assert_eq!(self.row_stride, 1);
            vectorised!(cpu, transpose_columns(self, [rows, columns], target, width));
        }
    }
}

impl<'a> From<Strided<'a>> for Left<'a> {
    fn from(matrix: Strided<'a>) -> Self {
        Self {
            values: matrix.values,
            rows: Axis::strided(matrix.row_stride),
            terms: Axis::strided(matrix.column_stride),
        }
    }
}

#[inline(always)]
fn copy_rows<V: Vector>(source: Strided, columns: usize, target: &mut [f32], width: usize) {
    for (row, target) in target.chunks_exact_mut(width).enumerate() {
        let source = &source.values[row * source.row_stride..][..columns];
        for at in V::starts(width) {
            let vector = if at < columns { V::load(&source[at..]) } else { V::zero() };
            vector.store(&mut target[at..]);
        }
    }
}

/// Works in squares of one vector by one vector, each of which is turned over in registers.
#[inline(always)]
fn transpose_columns<V: Vector>(source: Strided, [rows, columns]: [usize; 2], target: &mut [f32], width: usize) {
    for left in V::starts(width) {
        for top in V::starts(rows) {
            let height = V::LANES.min(rows - top);
            let mut square = [V::zero(); MAX_LANES];
            for (column, vector) in (left..columns).zip(&mut square[..V::LANES]) {
                *vector = V::load(&source.values[column * source.column_stride + top..][..height]);
            }
            // Each round moves one bit of an element's row number into its column number.
            for _ in 0..V::LANES.ilog2() {
                let before = square;
                for pair in 0..V::LANES / 2 {
                    [square[2 * pair], square[2 * pair + 1]] = before[pair].zip(before[pair + V::LANES / 2]);
                }
            }
            for (row, vector) in (top..rows).zip(&square[..V::LANES]) {
                vector.store(&mut target[row * width..][left..width]);
            }
        }
    }
}
