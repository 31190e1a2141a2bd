//! How much the readers accept. `docs/limits.md` lists the same figures.

/// Columns in a table or an array.
pub const COLUMNS: usize = 100_000;
/// Bytes in one row of a text file, and so in one cell; also in one `.txt` example.
pub const ROW_BYTES: usize = 16 << 20;
/// Cells held in memory at once: a training table, a sheet, or an array stored column by column.
pub const CELLS: usize = 500_000_000;
/// Rows of a table that is trained on or scored. Each takes about 120 bytes besides its cells, mostly for its label.
pub const ROWS: usize = 25_000_000;
/// Every JSON key, and every item of the longest Parquet list, becomes a column, and rows are padded with blanks. A
/// table of up to this many cells may have any amount of padding.
pub const FREE_PADDED_CELLS: usize = 10_000_000;
/// Cells for each real value, in a padded table of more than [`FREE_PADDED_CELLS`].
pub const CELLS_PER_VALUE: usize = 500;
/// Different values in a category column. A column with more is left out.
pub const LEVELS: usize = 1_000;
/// Classes of a target.
pub const CLASSES: usize = 10_000;
/// Pixels in one image of an IDX file, or after resizing.
pub const IMAGE_PIXELS: usize = 4096 * 4096;
/// Pixels in one image file; phones take photos of 200 million.
pub const FILE_PIXELS: u64 = 300_000_000;
/// Pixels along one side of an image file.
pub const FILE_SIDE: u32 = 100_000;
/// Bytes in one image file, and in Parquet that must be held in memory.
pub const FILE_BYTES: u64 = 2 << 30;
/// Bytes that all threads together may hold while they decode images.
pub const DECODING_BYTES: u64 = 768 << 20;
/// Bytes of decoded images or recordings that stay in memory; more go to a temporary file.
pub const UNMAPPED_BYTES: usize = 16 << 20;
/// Channels of a series.
pub const CHANNELS: usize = 1_000;
/// Hours of sound in one file.
pub const SOUND_HOURS: u64 = 2;
/// Samples of sound in a second.
pub const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 500..=1_000_000;
/// Bytes that a compressed file or a stream may unpack to.
pub const UNPACKED_BYTES: u64 = 16 << 30;
/// Cells of a Parquet file: about as many as that much CSV has.
pub const PARQUET_CELLS: u64 = 4_000_000_000;
/// Bytes that a workbook may unpack to; lower, because it is held in memory.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// Examples in one chunk of a stream.
pub const CHUNK_LEN: usize = 8192;
/// Numbers, pixel values or bytes of text in one chunk. Large examples make for a shorter chunk.
pub const CHUNK_VALUES: usize = 8 << 20;

/// How many examples of `width` values make one chunk.
pub fn chunk_len(width: usize) -> usize {
    (CHUNK_VALUES / width.max(1)).clamp(1, CHUNK_LEN)
}
