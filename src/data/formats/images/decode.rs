//! One image file to upright pixels of a given size.

use std::io::{BufRead, Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{Budget, Picture};
use crate::data::dataset::Resolution;
use crate::data::formats::Flaw;
use crate::data::formats::detect::image_format;
use crate::data::formats::folder::{File, Kind};
use crate::data::io::{Seekable, limits};

/// The JPEG decoder reads all that it is given, so it gets this much first where only the header is wanted.
const JPEG_START: u64 = 128 << 10;

/// The size of an image when it is upright, from its header alone.
pub fn resolution(file: &File) -> Result<Resolution, Flaw> {
    guarded(|| {
        let header = Stored::open(file)?.header()?;
        Ok(header.turn(header.resolution))
    })
}

pub fn read(file: &File, resolution: Resolution, budget: &Budget) -> Result<Picture, Flaw> {
    guarded(|| {
        let mut stored = Stored::open(file)?;
        let header = stored.header()?;
        // A decoder may hold the file twice, and twice its output besides: a progressive JPEG's coefficients.
        let _share = budget.take(2 * stored.len + 3 * header.decoded_bytes);
        // Turning comes last, when the picture is small.
        let picture = Picture::flatten(stored.decode()?).stretch(header.turn(resolution));
        Ok(picture.orient(header.orientation).without_idle_colour())
    })
}

/// Decoders may panic on a damaged file.
fn guarded<T>(run: impl FnOnce() -> Result<T, Flaw>) -> Result<T, Flaw> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Flaw::Damaged))
}

struct Header {
    /// As it is stored.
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

    /// From a stored size to an upright one, or back.
    fn turn(&self, Resolution { width, height }: Resolution) -> Resolution {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => Resolution { width: height, height: width },
            _ => Resolution { width, height },
        }
    }
}

struct Stored {
    bytes: Box<dyn Seekable>,
    len: u64,
    format: ImageFormat,
}

impl Stored {
    fn open(file: &File) -> Result<Self, Flaw> {
        if let Kind::Foreign(format) = file.kind {
            return Err(Flaw::Format(format));
        }
        let mut bytes = file.source.open_seekable().map_err(|_| Flaw::Closed)?;
        let format = image_format(bytes.fill_buf().map_err(|_| Flaw::Closed)?);
        match bytes.seek(SeekFrom::End(0)).map_err(|_| Flaw::Closed)? {
            0 => Err(Flaw::Empty),
            len if len > limits::FILE_BYTES => Err(Flaw::ManyBytes(limits::FILE_BYTES)),
            len => Ok(Self { bytes, len, format: format.ok_or(Flaw::NoImage)? }),
        }
    }

    fn rewound(&mut self) -> Result<&mut Box<dyn Seekable>, Flaw> {
        self.bytes.rewind().map_err(|_| Flaw::Closed)?;
        Ok(&mut self.bytes)
    }

    fn start(&mut self, len: u64) -> Result<Vec<u8>, Flaw> {
        let mut bytes = Vec::with_capacity(len.min(self.len) as usize);
        self.rewound()?.take(len).read_to_end(&mut bytes).map_err(|_| Flaw::Closed)?;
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
        return Err(Flaw::ManyPixels);
    }
    // The default allowance is too small for the largest photos.
    let mut allowance = Limits::default();
    allowance.max_alloc = allowance.max_alloc.map(|bytes| bytes + 3 * decoder.total_bytes());
    decoder.set_limits(allowance).map_err(flaw)?;
    Ok(decoder)
}

fn flaw(cause: ImageError) -> Flaw {
    match cause {
        ImageError::Limits(_) => Flaw::ManyPixels,
        ImageError::Unsupported(_) => Flaw::Variant,
        _ => Flaw::Damaged,
    }
}

/// Whether a JPEG reaches its end marker; the decoder would fill in the rest with grey. Segments are stepped over,
/// since a thumbnail has an end marker of its own, and anything may follow the end.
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
