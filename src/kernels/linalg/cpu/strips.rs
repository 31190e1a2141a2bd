//! How a factor is stored: as its transpose U, in strips of columns.
//!
//! Each strip is row-major, and ends with the square that holds its part of the diagonal; what lies below the diagonal
//! there has no meaning. A strip is thus a packed right operand as it stands, and the whole takes half a matrix.
//! The matrix is padded with rows of the identity, up to whole tiles.

use crate::kernels::gemm::cpu::TILE_ROWS;

/// The columns of one strip: whole tiles of rows, and whole vectors.
pub(super) const STRIP: usize = 48;

/// The offset of a strip.
pub(super) fn start_of(strip: usize) -> usize {
    STRIP * STRIP * strip * (strip + 1) / 2
}

/// The layout of one factor. `U[i][j]` is at `row_offsets[i] + column_offsets[j]`.
pub(super) struct Strips {
    pub n: usize,
    pub row_offsets: Vec<u32>,
    column_offsets: Vec<u32>,
}

/// A triangular matrix whose element (i, j) is at `rows[i] + columns[j]`.
#[derive(Clone, Copy)]
pub(super) struct Triangle<'a> {
    pub values: &'a [f32],
    pub rows: &'a [u32],
    pub columns: &'a [u32],
    pub is_lower: bool,
}

impl Triangle<'_> {
    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> f32 {
        self.values[self.rows[row] as usize + self.columns[column] as usize]
    }
}

impl Strips {
    pub fn new(n: usize) -> Self {
        let indices = 0..n.next_multiple_of(TILE_ROWS);
        let row_offsets = indices.clone().map(|row| (row * STRIP) as u32).collect();
        let column_offsets = indices.map(|column| (start_of(column / STRIP) + column % STRIP) as u32).collect();
        Self { n, row_offsets, column_offsets }
    }

    pub fn padded_rows(&self) -> usize {
        self.row_offsets.len()
    }

    pub fn count(&self) -> usize {
        self.n.div_ceil(STRIP)
    }

    /// The values that one factor takes. Its last strip has no more rows than the matrix.
    pub fn len(&self) -> usize {
        start_of(self.count() - 1) + self.padded_rows() * STRIP
    }

    /// U, given its first strips or all of them.
    pub fn upper<'a>(&'a self, values: &'a [f32]) -> Triangle<'a> {
        Triangle { values, rows: &self.row_offsets, columns: &self.column_offsets, is_lower: false }
    }

    /// L, given the first strips of U or all of them.
    pub fn lower<'a>(&'a self, values: &'a [f32]) -> Triangle<'a> {
        Triangle { values, rows: &self.column_offsets, columns: &self.row_offsets, is_lower: true }
    }
}
