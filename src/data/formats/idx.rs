//! IDX, the format of MNIST: two zero bytes, a type, a rank, big-endian sizes, and the values.

use std::io::Read;

use crate::Result;
use crate::data::dataset::ImageSize;
use crate::data::io::{Bytes, Source, limits};
use crate::settings::LABELS;

const UNSIGNED_BYTE: u8 = 0x08;

/// An IDX file whose header has been read.
struct Idx {
    source: Source,
    bytes: Bytes,
    value_type: u8,
    shape: Vec<usize>,
}

impl Idx {
    fn open(source: &Source) -> Result<Self> {
        let mut bytes = source.open()?;
        let cut = || source.error("the IDX header is cut short; copy or download the file again");
        let [_, _, value_type, rank] = source.head(&mut bytes, 4)?[..] else { return Err(cut()) };
        let sizes = source.head(&mut bytes, 4 * u64::from(rank))?;
        let shape: Vec<usize> = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
        if shape.len() < rank.into() {
            return Err(cut());
        }
        Ok(Self { source: source.clone(), bytes, value_type, shape })
    }

    /// Appends items `done..done + count`, and checks that the file holds as many as its header states. A damaged
    /// header may state any size, so memory is taken only for bytes that really arrive.
    fn read(&mut self, done: usize, count: usize, item_bytes: usize, into: &mut Vec<u8>) -> Result<()> {
        let Self { source, bytes, shape, .. } = self;
        let stated = shape[0];
        let wanted = count as u64 * item_bytes as u64;
        let got = bytes.take(wanted).read_to_end(into).map_err(|cause| source.error(cause))?;
        let held = if (got as u64) < wanted {
            (done + got / item_bytes).to_string()
        } else if done + count == stated && !source.head(bytes, 1)?.is_empty() {
            "more".into()
        } else {
            return Ok(());
        };
        source.refuse(format!("the header states {stated} items, but the file holds {held}; copy or download it again"))
    }
}

/// The images of an IDX file, read in order.
pub struct ImageFile {
    idx: Idx,
    pub size: ImageSize,
    pub count: usize,
    done: usize,
}

impl ImageFile {
    pub fn open(source: &Source) -> Result<Self> {
        let idx = Idx::open(source)?;
        let rank = idx.shape.len();
        let (count, height, width, channels) = match idx.shape[..] {
            [count, height, width] => (count, height, width, 1),
            [count, height, width, channels] => (count, height, width, channels),
            [_] => {
                return source
                    .refuse(format!("this IDX file holds labels; give the images as DATA, and it with {LABELS}"));
            }
            _ => return source.refuse(format!("IDX images have 3 or 4 dimensions, but this file has {rank}")),
        };
        let size = ImageSize { height, width, channels };
        if idx.value_type != UNSIGNED_BYTE {
            source.refuse("the pixels are not unsigned bytes; save them as values from 0 to 255")
        } else if idx.shape.contains(&0) {
            source.refuse(format!(
                "the header states {count} images of {size}, so the file has no pixels; export it again"
            ))
        } else if height.saturating_mul(width) > limits::IMAGE_PIXELS {
            source
                .refuse(format!("images of {size} are over the limit of {} pixels; shrink them", limits::IMAGE_PIXELS))
        } else if channels > 4 {
            source.refuse(format!("images of {size} have over 4 channels; store them as height x width x channels"))
        } else {
            Ok(Self { idx, size, count, done: 0 })
        }
    }

    pub fn source(&self) -> &Source {
        &self.idx.source
    }

    /// Appends the pixels of up to `most` further images.
    pub fn read(&mut self, most: usize, pixels: &mut Vec<u8>) -> Result<()> {
        let count = most.min(self.count - self.done);
        self.idx.read(self.done, count, self.size.bytes(), pixels)?;
        self.done += count;
        Ok(())
    }
}

/// The labels of a one-dimensional IDX file, as text. `check_count` may refuse their number before any is read.
pub fn read_labels(source: &Source, check_count: impl Fn(usize) -> Result<()>) -> Result<Vec<String>> {
    fn texts<const N: usize, T: ToString>(idx: &mut Idx, decode: fn([u8; N]) -> T) -> Result<Vec<String>> {
        let mut bytes = Vec::new();
        idx.read(0, idx.shape[0], N, &mut bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|&value| decode(value).to_string()).collect())
    }
    let mut idx = Idx::open(source)?;
    let ([count] | [count, 1]) = idx.shape[..] else {
        return source
            .refuse(format!("this IDX file holds images or rows; give {LABELS} a file with one label per example"));
    };
    check_count(count)?;
    match idx.value_type {
        UNSIGNED_BYTE => texts(&mut idx, u8::from_be_bytes),
        0x09 => texts(&mut idx, i8::from_be_bytes),
        0x0b => texts(&mut idx, i16::from_be_bytes),
        0x0c => texts(&mut idx, i32::from_be_bytes),
        0x0d => texts(&mut idx, f32::from_be_bytes),
        0x0e => texts(&mut idx, f64::from_be_bytes),
        other => source.refuse(format!("{other:#04x} is not an IDX value type; export the file again")),
    }
}

/// The bytes of an IDX file with `count` images.
pub fn encode_images(count: usize, size: ImageSize, pixels: &[u8]) -> Vec<u8> {
    let shape = [count, size.height, size.width, size.channels].map(|len| (len as u32).to_be_bytes());
    [&[0, 0, UNSIGNED_BYTE, shape.len() as u8], shape.as_flattened(), pixels].concat()
}
