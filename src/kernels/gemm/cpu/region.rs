//! Rectangles of one matrix that threads fill at the same time.

use std::marker::PhantomData;

/// The sole right to a rectangle of a row-major matrix. Slices cannot express that, as the rows of two rectangles
/// that lie side by side alternate in memory.
pub(crate) struct Region<'a> {
    start: *mut f32,
    rows: usize,
    columns: usize,
    row_stride: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: it stands for one `&mut [f32]` for each row, and those are `Send`.
unsafe impl Send for Region<'_> {}

impl<'a> Region<'a> {
    pub fn new(values: &'a mut [f32], [rows, columns]: [usize; 2], row_stride: usize) -> Self {
        assert!(columns <= row_stride && (rows == 0 || (rows - 1) * row_stride + columns <= values.len()));
        Self { start: values.as_mut_ptr(), rows, columns, row_stride, borrow: PhantomData }
    }

    /// The same rectangle, for a shorter time.
    pub fn borrowed(&mut self) -> Region<'_> {
        Region { borrow: PhantomData, ..*self }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f32] {
        assert!(row < self.rows);
        // SAFETY: `new` checked that every row lies in the borrowed slice, and `split` gives no element to two parts.
        unsafe { std::slice::from_raw_parts_mut(self.start.wrapping_add(row * self.row_stride), self.columns) }
    }

    /// Parts of at most `height` x `width`, each with the row and column of its top left element.
    pub fn split(self, [height, width]: [usize; 2]) -> impl Iterator<Item = ([usize; 2], Self)> {
        let Self { start, rows, columns, row_stride, borrow } = self;
        let across = columns.div_ceil(width);
        (0..rows.div_ceil(height) * across).map(move |index| {
            let (top, left) = (index / across * height, index % across * width);
            let start = start.wrapping_add(top * row_stride + left);
            let (rows, columns) = (height.min(rows - top), width.min(columns - left));
            ([top, left], Self { start, rows, columns, row_stride, borrow })
        })
    }
}
