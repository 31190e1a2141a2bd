//! TIFF pages with a palette. The `tiff` crate refuses them, though their indices are stored exactly as greys are. So
//! a copy of the file is marked as grey, and the decoded greys are looked up in the palette.

use tiff::decoder::DecodingResult;
use tiff::tags::{ByteOrder, IfdPointer, PhotometricInterpretation, Tag, Type};

/// Marks the page whose directory starts at `directory` as grey. `None` if it was not marked as having a palette.
pub fn mark_as_grey(file: &mut [u8], directory: IfdPointer, order: ByteOrder) -> Option<()> {
    let bytes = |number: u16| if order == ByteOrder::BigEndian { number.to_be_bytes() } else { number.to_le_bytes() };
    // A directory is a count and then entries. Each entry has a tag and a type, and ends with a field for its value.
    let (count_len, entry_len, field_len) = if file.get(2..4)? == bytes(43) { (8, 20, 8) } else { (2, 12, 4) };
    let entries = file.get_mut(usize::try_from(directory.0).ok()?.checked_add(count_len)?..)?;
    let start = [bytes(Tag::PhotometricInterpretation.to_u16()), bytes(Type::SHORT.to_u16())].concat();
    let entry = entries.chunks_exact_mut(entry_len).find(|entry| entry.starts_with(&start))?;
    let value = &mut entry[entry_len - field_len..][..2];
    (*value == bytes(PhotometricInterpretation::RGBPalette.to_u16()))
        .then(|| value.copy_from_slice(&bytes(PhotometricInterpretation::BlackIsZero.to_u16())))
}

/// The red, green and blue of each pixel. The `palette` lists all reds, then all greens, then all blues. Indices of
/// fewer than 8 `bits` are packed, and each row of `width` pixels starts a new byte.
pub fn colours(indices: &DecodingResult, bits: u8, width: usize, palette: &[u16]) -> Option<Vec<u8>> {
    let bits = usize::from(bits);
    if !matches!(bits, 1 | 2 | 4 | 8 | 16) || palette.len() != 3 << bits {
        return None;
    }
    // A palette should have 16 bits, but some programs write 8.
    let shift = if palette.iter().all(|&value| value < 256) { 0 } else { 8 };
    let colour = |index: usize| [0, 1, 2].map(|channel| (palette[(channel << bits) + index] >> shift) as u8);
    match indices {
        DecodingResult::U16(indices) => Some(indices.iter().flat_map(|&index| colour(index.into())).collect()),
        DecodingResult::U8(packed) => {
            let index = |row: &[u8], x: usize| usize::from(row[x * bits / 8] << (x * bits % 8)) >> (8 - bits);
            let rows = packed.chunks_exact((width * bits).div_ceil(8));
            Some(rows.flat_map(|row| (0..width).map(move |x| index(row, x))).flat_map(colour).collect())
        }
        _ => None,
    }
}
