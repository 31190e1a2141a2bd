//! The innermost loop of every product, convolution and triangular solve: a tile of sums that stays in registers.

use crate::kernels::simd::Vector;

/// With [`most_vectors`], this fills three quarters of the registers with sums, and leaves the rest for operands.
pub(crate) const TILE_ROWS: usize = 6;

/// The most vectors in a row of a tile.
pub(crate) const fn most_vectors<V: Vector>() -> usize {
    V::REGISTERS / 8
}

/// `for_width!(columns, kernel::<V>(a, b))` calls `kernel::<V, WIDTH>(a, b)`, with just enough vectors for that many
/// columns, or else the most that fit.
macro_rules! for_width {
    ($columns:expr, $kernel:ident::<$vector:ty>($($argument:expr),* $(,)?)) => {{
        let is_wide = const { $crate::kernels::gemm::cpu::most_vectors::<$vector>() > 2 };
        match usize::div_ceil($columns, <$vector>::LANES) {
            4.. if is_wide => $kernel::<$vector, 4>($($argument),*),
            3 if is_wide => $kernel::<$vector, 3>($($argument),*),
            2.. => $kernel::<$vector, 2>($($argument),*),
            0 | 1 => $kernel::<$vector, 1>($($argument),*),
        }
    }};
}
pub(crate) use for_width;

/// Where each term of a sum is in a row of the left operand.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    offsets: &'a [u32],
    largest: usize,
}

impl<'a> Terms<'a> {
    #[inline(always)]
    pub fn at(offsets: &'a [u32]) -> Self {
        Self { offsets, largest: offsets.iter().fold(0, |largest, &offset| offset.max(largest)) as usize }
    }
}

/// Some columns of the right operand, side by side, with a row for each term.
#[derive(Clone, Copy)]
pub(crate) struct Panel<'a> {
    pub values: &'a [f32],
    pub row_stride: usize,
}

/// [`multiply_tile`] for any number of terms. They are added in runs, so that rounding errors do not pile up.
#[inline(always)]
pub(crate) fn multiply_deep_tile<V: Vector, const WIDTH: usize>(
    left: &[f32],
    rows: [u32; TILE_ROWS],
    terms: Terms,
    panel: Panel,
) -> [[V; WIDTH]; TILE_ROWS] {
    const RUN: usize = 256;
    let mut totals = [[V::zero(); WIDTH]; TILE_ROWS];
    for (run, offsets) in terms.offsets.chunks(RUN).enumerate() {
        let panel = Panel { values: &panel.values[run * RUN * panel.row_stride..], ..panel };
        let sums = multiply_tile::<V, WIDTH>(left, rows, Terms { offsets, ..terms }, panel);
        for row in 0..TILE_ROWS {
            for index in 0..WIDTH {
                totals[row][index] = totals[row][index] + sums[row][index];
            }
        }
    }
    totals
}

/// `sums[i][j]`, over all terms `t` in order, of `left[rows[i] + terms[t]] * panel[t][j]`.
///
/// The left operand is read where it lies, one value at a time. So this one loop serves a matrix in any layout, and
/// the windows of a convolution too.
#[inline(always)]
pub(super) fn multiply_tile<V: Vector, const WIDTH: usize>(
    left: &[f32],
    rows: [u32; TILE_ROWS],
    terms: Terms,
    panel: Panel,
) -> [[V; WIDTH]; TILE_ROWS] {
    let mut sums = [[V::zero(); WIDTH]; TILE_ROWS];
    let Some(last_term) = terms.offsets.len().checked_sub(1) else { return sums };
    assert!(last_term * panel.row_stride + WIDTH * V::LANES <= panel.values.len());
    let mut row_starts = [left.as_ptr(); TILE_ROWS];
    for row in 0..TILE_ROWS {
        row_starts[row] = left[rows[row] as usize..][..=terms.largest].as_ptr();
    }

    let mut panel_row = panel.values.as_ptr();
    for &offset in terms.offsets {
        let mut right = [V::zero(); WIDTH];
        for (index, vector) in right.iter_mut().enumerate() {
            // SAFETY: the assertion above covers the last row of the panel, and so this one.
            *vector = unsafe { V::read(panel_row.wrapping_add(index * V::LANES)) };
        }
        for row in 0..TILE_ROWS {
            // SAFETY: each row start came from a slice that reaches the largest offset.
            let factor = V::splat(unsafe { row_starts[row].wrapping_add(offset as usize).read() });
            for index in 0..WIDTH {
                sums[row][index] = factor.mul_add(right[index], sums[row][index]);
            }
        }
        panel_row = panel_row.wrapping_add(panel.row_stride);
    }
    sums
}
