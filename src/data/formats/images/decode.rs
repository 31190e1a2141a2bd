//! Decodes one image file to upright pixels of a given size.

use std::io::{BufRead, Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{MemoryBudget, Picture};
use crate::data::dataset::Resolution;
use crate::data::formats::detect::image_format;
use crate::data::formats::folder::Kind;
use crate::data::formats::{File, Flaw};
use crate::data::io::{Seekable, limits};

/// The JPEG decoder reads all of its input even where only the header is wanted. So it is first given only this many
/// bytes, which nearly always hold the header.
const JPEG_START: u64 = 128 << 10;

/// The size of an image when it is upright, from its header alone.
pub fn resolution(file: &File) -> Result<Resolution, Flaw> {
    catch_panic(|| {
        let header = EncodedImage::open(file)?.header()?;
        Ok(header.turn(header.resolution))
    })
}

/// Decodes an image, stretches it to `resolution` and turns it upright.
pub fn read(file: &File, resolution: Resolution, budget: &MemoryBudget) -> Result<Picture, Flaw> {
    catch_panic(|| {
        let mut encoded = EncodedImage::open(file)?;
        let header = encoded.header()?;
        // At worst a decoder holds two copies of the file, its output, and twice its output again for the coefficients
        // of a progressive JPEG.
        let _reservation = budget.take(2 * encoded.len + 3 * header.decoded_bytes);
        // The picture is turned last, when it is small and turning is cheap.
        let picture = Picture::flatten(encoded.decode()?).stretch(header.turn(resolution));
        Ok(picture.orient(header.orientation).grey_if_colourless())
    })
}

/// Decoders may panic on a damaged file, which must not end the reading of the others.
fn catch_panic<T>(run: impl FnOnce() -> Result<T, Flaw>) -> Result<T, Flaw> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Flaw::Damaged))
}

struct Header {
    /// The size before the image is turned upright.
    resolution: Resolution,
    orientation: Orientation,
    decoded_bytes: u64,
}

impl Header {
    fn read(bytes: impl BufRead + Seek, format: ImageFormat) -> Result<Self, Flaw> {
        let mut decoder = decoder(bytes, format)?;
        let (width, height) = decoder.dimensions();
        Ok(Self {
            resolution: Resolution { width: width as usize, height: height as usize },
            // Damaged metadata is no reason to lose the picture.
            orientation: decoder.orientation().unwrap_or(Orientation::NoTransforms),
            decoded_bytes: decoder.total_bytes(),
        })
    }

    /// Swaps the width and the height if the image is stored on its side.
    fn turn(&self, Resolution { width, height }: Resolution) -> Resolution {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        let is_sideways = matches!(self.orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
        if is_sideways { Resolution { width: height, height: width } } else { Resolution { width, height } }
    }
}

/// An open image file of a supported format.
struct EncodedImage {
    bytes: Box<dyn Seekable>,
    len: u64,
    format: ImageFormat,
}

impl EncodedImage {
    fn open(file: &File) -> Result<Self, Flaw> {
        if let Kind::Unsupported(format) = file.kind {
            return Err(Flaw::Format(format));
        }
        let mut bytes = file.source.open_seekable().map_err(|_| Flaw::CannotOpen)?;
        let format = image_format(bytes.fill_buf().map_err(|_| Flaw::CannotOpen)?);
        match bytes.seek(SeekFrom::End(0)).map_err(|_| Flaw::CannotOpen)? {
            0 => Err(Flaw::Empty),
            len if len > limits::FILE_BYTES => Err(Flaw::TooManyBytes(limits::FILE_BYTES)),
            len => Ok(Self { bytes, len, format: format.ok_or(Flaw::NoImage)? }),
        }
    }

    fn rewound(&mut self) -> Result<&mut Box<dyn Seekable>, Flaw> {
        self.bytes.rewind().map_err(|_| Flaw::CannotOpen)?;
        Ok(&mut self.bytes)
    }

    fn start(&mut self, len: u64) -> Result<Vec<u8>, Flaw> {
        let mut bytes = Vec::with_capacity(len.min(self.len) as usize);
        self.rewound()?.take(len).read_to_end(&mut bytes).map_err(|_| Flaw::CannotOpen)?;
        Ok(bytes)
    }

    fn header(&mut self) -> Result<Header, Flaw> {
        let format = self.format;
        if format == ImageFormat::Jpeg
            && let Ok(header) = Header::read(Cursor::new(self.start(JPEG_START)?), format)
        {
            return Ok(header);
        }
        Header::read(self.rewound()?, format)
    }

    fn decode(mut self) -> Result<DynamicImage, Flaw> {
        let format = self.format;
        if format == ImageFormat::Jpeg && !jpeg_is_whole(&self.start(self.len)?) {
            return Err(Flaw::Damaged);
        }
        DynamicImage::from_decoder(decoder(self.rewound()?, format)?).map_err(flaw)
    }
}

/// A decoder that has read the header and no pixels.
fn decoder<'a>(bytes: impl BufRead + Seek + 'a, format: ImageFormat) -> Result<impl ImageDecoder + 'a, Flaw> {
    let mut decoder = ImageReader::with_format(bytes, format).into_decoder().map_err(flaw)?;
    let (width, height) = decoder.dimensions();
    if width == 0 || height == 0 {
        return Err(Flaw::Damaged);
    } else if width.max(height) > limits::FILE_SIDE || u64::from(width) * u64::from(height) > limits::FILE_PIXELS {
        return Err(Flaw::TooManyPixels);
    }
    // The `image` crate's default limit on memory is too small for the largest photos.
    let mut allowance = Limits::default();
    allowance.max_alloc = allowance.max_alloc.map(|bytes| bytes + 3 * decoder.total_bytes());
    decoder.set_limits(allowance).map_err(flaw)?;
    Ok(decoder)
}

fn flaw(cause: ImageError) -> Flaw {
    match cause {
        ImageError::Limits(_) => Flaw::TooManyPixels,
        ImageError::Unsupported(_) => Flaw::UnsupportedVariant,
        _ => Flaw::Damaged,
    }
}

/// Whether a JPEG reaches its end marker. The decoder would silently fill the rest of a truncated one with grey.
///
/// Looking at the last bytes is not enough, because other data may follow the marker. Nor is a plain search, because an
/// embedded thumbnail has an end marker of its own. So each segment is skipped by its stated length.
fn jpeg_is_whole(mut rest: &[u8]) -> bool {
    while let Some(marker) = rest.iter().position(|&byte| byte == 0xff) {
        rest = &rest[marker + 1..];
        match *rest {
            [0xd9, ..] => return true,
            [0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                rest = rest.get(1 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
            }
            _ => {}
        }
    }
    false
}
