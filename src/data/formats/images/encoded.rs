//! An open image file, and what the `image` crate decodes of it.

use std::io::{BufRead, Cursor, Read, Seek, SeekFrom};

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::header::{Header, checked_resolution};
use crate::data::formats::detect::image_format;
use crate::data::formats::folder::Kind;
use crate::data::formats::{File, Flaw};
use crate::data::io::{Seekable, limits};

/// The JPEG decoder reads all of its input even where only the header is wanted. So it is first given only this many
/// bytes, which nearly always hold the header.
const JPEG_START: u64 = 128 << 10;

/// An open image file of a supported format.
pub struct EncodedImage {
    bytes: Box<dyn Seekable>,
    pub len: u64,
    pub format: ImageFormat,
}

impl EncodedImage {
    pub fn open(file: &File) -> Result<Self, Flaw> {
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

    pub fn rewound(&mut self) -> Result<&mut dyn Seekable, Flaw> {
        self.bytes.rewind().map_err(|_| Flaw::CannotOpen)?;
        Ok(&mut *self.bytes)
    }

    fn start(&mut self, len: u64) -> Result<Vec<u8>, Flaw> {
        let mut bytes = Vec::with_capacity(len.min(self.len) as usize);
        self.rewound()?.take(len).read_to_end(&mut bytes).map_err(|_| Flaw::CannotOpen)?;
        Ok(bytes)
    }

    pub fn header(&mut self) -> Result<Header, Flaw> {
        let format = self.format;
        if format == ImageFormat::Jpeg
            && let Ok(header) = read_header(&mut Cursor::new(self.start(JPEG_START)?), format)
        {
            return Ok(header);
        }
        read_header(self.rewound()?, format)
    }

    pub fn decode(&mut self) -> Result<DynamicImage, Flaw> {
        let format = self.format;
        if format == ImageFormat::Jpeg && !jpeg_is_whole(&self.start(self.len)?) {
            return Err(Flaw::Damaged);
        }
        DynamicImage::from_decoder(decoder(self.rewound()?, format)?).map_err(flaw)
    }

    /// Whether the file is an animation. A GIF's header does not say, so its first two frames are decoded.
    pub fn has_more_frames(&mut self) -> bool {
        let format = self.format;
        let Ok(bytes) = self.rewound() else { return false };
        match format {
            ImageFormat::Gif => GifDecoder::new(bytes)
                .and_then(|mut gif| gif.set_limits(Limits::default()).map(|()| gif))
                .is_ok_and(|gif| gif.into_frames().take(2).map_while(Result::ok).count() == 2),
            ImageFormat::Png => {
                PngDecoder::with_limits(bytes, Limits::default()).and_then(|png| png.is_apng()).unwrap_or(false)
            }
            ImageFormat::WebP => WebPDecoder::new(bytes).is_ok_and(|webp| webp.has_animation()),
            _ => false,
        }
    }
}

fn read_header(bytes: &mut dyn Seekable, format: ImageFormat) -> Result<Header, Flaw> {
    let mut decoder = decoder(bytes, format)?;
    Ok(Header {
        resolution: checked_resolution(decoder.dimensions())?,
        // Damaged metadata is no reason to lose the picture.
        orientation: decoder.orientation().unwrap_or(Orientation::NoTransforms),
        decoded_bytes: decoder.total_bytes(),
        is_deep: decoder.color_type().bytes_per_pixel() > decoder.color_type().channel_count(),
    })
}

/// A decoder that has read the header and no pixels. Each further type of reader would compile every decoder again.
fn decoder(bytes: &mut dyn Seekable, format: ImageFormat) -> Result<impl ImageDecoder, Flaw> {
    let mut decoder = ImageReader::with_format(bytes, format).into_decoder().map_err(flaw)?;
    checked_resolution(decoder.dimensions())?;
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
