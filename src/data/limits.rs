//! How much the readers accept. `docs/data.md` lists the same figures.

/// Columns in a table or an array.
pub const COLUMNS: usize = 100_000;
/// Bytes in one row of a text file, and so in one cell.
pub const ROW_BYTES: usize = 16 << 20;
/// Cells held in memory at once: a training table, a sheet, or an array stored column by column.
pub const CELLS: usize = 500_000_000;
/// Values of a category column; one with more is left out.
pub const LEVELS: usize = 1_000;
/// Classes of a target.
pub const CLASSES: usize = 10_000;
/// Pixels in one image.
pub const IMAGE_PIXELS: usize = 4096 * 4096;
/// Bytes that a compressed file or a stream may unpack to.
pub const UNPACKED_BYTES: u64 = 16 << 30;
/// Bytes that a workbook may unpack to; lower, because it is held in memory.
pub const WORKBOOK_BYTES: u64 = 2 << 30;

/// How many examples of `width` values make one chunk: 8,192, or fewer where they are large.
pub fn chunk_len(width: usize) -> usize {
    ((8 << 20) / width.max(1)).clamp(1, 8192)
}
