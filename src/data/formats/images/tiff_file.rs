//! TIFF files as microscopes save them: with several channels, a palette, floats or signed numbers.

use std::io::Cursor;
use std::rc::Rc;

use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ExtraSamples, PhotometricInterpretation, SampleFormat, Tag};
use tiff::{ColorType, TiffError, TiffResult};

use super::channel_pages::{MOST_CHANNELS, Stack};
use super::header::{Header, checked_resolution};
use super::palette;
use super::samples::{Channel, Samples};
use crate::data::formats::Flaw;
use crate::data::io::{Seekable, limits};

/// At most this many pages are skipped as thumbnails or masks.
const MOST_THUMBNAILS: usize = 32;
/// A page may unpack to no more than the largest RGBA image of floats does.
const MOST_PAGE_BYTES: u64 = 16 * limits::FILE_PIXELS;

type Pages<'a> = Decoder<&'a mut dyn Seekable>;

/// What the values of a pixel on one page mean.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Grey,
    Colour,
    Palette,
    /// Each value is a separate measurement.
    Separate,
}

/// How one page stores its pixels.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    size: (u32, u32),
    meaning: Meaning,
    values_per_pixel: usize,
    has_opacity: bool,
    bits: u8,
    is_unsigned: bool,
}

/// What a TIFF file holds, from its directories alone.
pub struct TiffFile {
    /// How many separate channels its image has. That is 1 for an image in colour too.
    pub channels: usize,
    /// Whether it holds more than one image, leaving aside channels and thumbnails.
    pub has_other_pages: bool,
    /// The first page's layout; `None` if it is unsupported.
    layout: Option<Layout>,
    /// The page of each channel that is read, or else only the first page.
    pages: Vec<usize>,
    orientation: Orientation,
    no_data: Option<f64>,
}

impl TiffFile {
    pub fn open(bytes: &mut dyn Seekable) -> TiffResult<Self> {
        let mut file = Decoder::new(bytes)?;
        let layout = Layout::of(&mut file).ok().flatten();
        // Damaged metadata is no reason to lose the picture.
        let orientation = file.get_tag_unsigned(Tag::Orientation).ok().and_then(Orientation::from_exif);
        let no_data = file.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse().ok());
        let description = file.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let mut tiff = Self {
            channels: layout.filter(|it| it.meaning == Meaning::Separate).map_or(1, |it| it.values_per_pixel),
            has_other_pages: false,
            layout,
            pages: vec![0],
            orientation: orientation.unwrap_or(Orientation::NoTransforms),
            no_data,
        };
        let may_be_channel = layout.is_some_and(|it| it.values_per_pixel == 1 && it.bits >= 8);
        match Stack::described_by(&description).filter(|stack| stack.pages > 1) {
            // ImageJ may list only the first page of a stack. OME may describe pages that lie in other files.
            Some(_) if !file.more_images() => tiff.has_other_pages = description.starts_with("ImageJ"),
            Some(stack) if may_be_channel && stack.channels > 1 && has_all_pages(&mut file, &stack) => {
                tiff.has_other_pages = stack.pages > stack.channels || has_further_image(&mut file);
                (tiff.channels, tiff.pages) = (stack.channels, stack.channel_pages);
            }
            Some(_) => tiff.has_other_pages = true,
            None => tiff.has_other_pages = has_further_image(&mut file),
        }
        Ok(tiff)
    }

    pub fn header(&self) -> Result<Header, Flaw> {
        // Of values that are packed into less than a byte, only a palette's indices are unpacked here.
        let layout = self.layout.filter(|it| it.bits >= 8 || it.meaning == Meaning::Palette);
        let layout = layout.ok_or(Flaw::UnsupportedVariant)?;
        let resolution = checked_resolution(layout.size)?;
        let page_bytes = layout.bytes(layout.size.0)?;
        Ok(Header {
            resolution,
            orientation: self.orientation,
            // A pixel also takes up to three bytes once it is in colour.
            decoded_bytes: (page_bytes * self.pages.len() as u64)
                .max(3 * (resolution.width * resolution.height) as u64),
            is_deep: layout.meaning != Meaning::Palette && (layout.bits > 8 || !layout.is_unsigned),
        })
    }

    /// Decodes the image, with only the first of its separate channels unless `with_channels` is set.
    pub fn decode(&self, bytes: &mut dyn Seekable, with_channels: bool) -> Result<Samples, Flaw> {
        let mut layout = self.layout.ok_or(Flaw::UnsupportedVariant)?;
        let resolution = self.header()?.resolution;
        let pages = if with_channels { &self.pages[..] } else { &[0] };
        let has_palette = layout.meaning == Meaning::Palette;
        let mut copy;
        let mut file = if has_palette {
            (copy, layout.meaning) = (Cursor::new(marked_as_grey(bytes, pages)?), Meaning::Grey);
            open_for_pixels(&mut copy)?
        } else {
            open_for_pixels(bytes)?
        };
        let mut channels = Vec::new();
        for &page in pages {
            file.seek_to_image(page).map_err(flaw)?;
            channels.extend(read_page(&mut file, layout)?);
        }
        let are_separate = with_channels && self.channels > 1;
        // The palette of a separate channel only says how to show it, and the indices are its measurements.
        if has_palette && !are_separate {
            let colours = file.get_tag_u16_vec(Tag::ColorMap).map_err(flaw)?;
            let colours = palette::colours(&channels[0].buffer, layout.bits, resolution.width, &colours);
            channels = Channel::interleaved(DecodingResult::U8(colours.ok_or(Flaw::Damaged)?), 3);
        }
        let opacity = channels.pop_if(|_| layout.has_opacity);
        channels.truncate(if self.channels > 1 && !with_channels { 1 } else { MOST_CHANNELS });
        // The no-data value is written in decimal, so it must be rounded as the file's values were.
        let is_single = matches!(*channels[0].buffer, DecodingResult::F32(_));
        let no_data = self.no_data.filter(|_| !has_palette).map(|it| if is_single { f64::from(it as f32) } else { it });
        Ok(Samples { resolution, channels, are_separate, opacity, no_data })
    }
}

impl Layout {
    /// The layout of the current page; `None` if it is unsupported.
    fn of(file: &mut Pages) -> TiffResult<Option<Self>> {
        let mut first = |tag| file.find_tag_unsigned_vec::<u16>(tag).map(|values| values?.first().copied());
        let is_unsigned = first(Tag::SampleFormat)?.is_none_or(|format| format == SampleFormat::Uint.to_u16());
        let opacities = [ExtraSamples::AssociatedAlpha, ExtraSamples::UnassociatedAlpha].map(|extra| extra.to_u16());
        let extra_is_opacity = first(Tag::ExtraSamples)?.is_some_and(|extra| opacities.contains(&extra));
        let has_palette =
            first(Tag::PhotometricInterpretation)? == Some(PhotometricInterpretation::RGBPalette.to_u16());
        let bits = first(Tag::BitsPerSample)?.unwrap_or(1);
        let is_alone = first(Tag::SamplesPerPixel)?.unwrap_or(1) == 1;
        let (meaning, values_per_pixel, has_opacity) = match file.colortype() {
            _ if has_palette && is_alone && is_unsigned && bits <= 16 => (Meaning::Palette, 1, false),
            Ok(ColorType::Gray(_)) => (Meaning::Grey, 1, false),
            Ok(ColorType::Multiband { num_samples: 2, .. }) if extra_is_opacity => (Meaning::Grey, 2, true),
            Ok(ColorType::Multiband { num_samples, .. }) => (Meaning::Separate, num_samples.into(), false),
            Ok(ColorType::RGB(_)) => (Meaning::Colour, 3, false),
            Ok(ColorType::RGBA(_)) => (Meaning::Colour, 4, true),
            _ => return Ok(None),
        };
        let is_read = matches!(bits, 1 | 2 | 4 | 8 | 16 | 32 | 64);
        let size = file.dimensions()?;
        Ok(is_read.then_some(Self { size, meaning, values_per_pixel, has_opacity, bits: bits as u8, is_unsigned }))
    }

    /// The bytes that the page unpacks to, with rows of this `width`.
    fn bytes(self, width: u32) -> Result<u64, Flaw> {
        let row = u64::from(width) * self.values_per_pixel as u64 * u64::from(self.bits.div_ceil(8));
        row.checked_mul(self.size.1.into()).filter(|&bytes| bytes <= MOST_PAGE_BYTES).ok_or(Flaw::TooManyPixels)
    }
}

/// Whether this file holds all of the stack, with each channel on a page of its own. If so, the decoder is left on the
/// stack's last page.
fn has_all_pages(file: &mut Pages, Stack { pages, channel_pages, .. }: &Stack) -> bool {
    let is_own = |(i, page): (usize, &usize)| page < pages && !channel_pages[..i].contains(page);
    channel_pages.iter().enumerate().all(is_own) && file.seek_to_image(pages - 1).is_ok()
}

/// Whether a page follows the current one that is neither a thumbnail nor a mask.
fn has_further_image(file: &mut Pages) -> bool {
    const THUMBNAIL_OR_MASK: u32 = 0b101;
    for _ in 0..MOST_THUMBNAILS {
        if !file.more_images() {
            return false;
        }
        let kind = file.next_image().and_then(|()| file.get_tag_u32(Tag::NewSubfileType));
        if !kind.is_ok_and(|kind| kind & THUMBNAIL_OR_MASK != 0) {
            break;
        }
    }
    true
}

/// A copy of the file in which these pages have no palette.
fn marked_as_grey(bytes: &mut dyn Seekable, pages: &[usize]) -> Result<Vec<u8>, Flaw> {
    let mut copy = Vec::new();
    bytes.read_to_end(&mut copy).and_then(|_| bytes.rewind()).map_err(|_| Flaw::CannotOpen)?;
    for &page in pages {
        let mut file = open_for_pixels(bytes)?;
        file.seek_to_image(page).map_err(flaw)?;
        // A page that is left as it was either is grey already or is refused when it is decoded.
        file.ifd_pointer().and_then(|directory| palette::mark_as_grey(&mut copy, directory, file.byte_order()));
    }
    Ok(copy)
}

fn open_for_pixels(bytes: &mut dyn Seekable) -> Result<Pages<'_>, Flaw> {
    bytes.rewind().map_err(|_| Flaw::CannotOpen)?;
    // The crate's default limit on a strip is too small for a large image in one strip.
    let mut allowance = Limits::default();
    allowance.intermediate_buffer_size = limits::FILE_BYTES as usize;
    Ok(Decoder::new(bytes).map_err(flaw)?.with_limits(allowance))
}

/// The channels of the current page, which must have this layout.
fn read_page(file: &mut Pages, layout: Layout) -> Result<Vec<Channel>, Flaw> {
    if Layout::of(file).map_err(flaw)? != Some(layout) {
        return Err(Flaw::UnsupportedVariant);
    }
    // The decoder holds a whole row of a tile, which may be wider than the image.
    layout.bytes(file.chunk_dimensions().0.max(layout.size.0))?;
    let planes = file.image_buffer_layout().map_err(flaw)?;
    let mut buffer = DecodingResult::U8(Vec::new());
    buffer.resize_to(&planes, &Limits::unlimited()).map_err(flaw)?;
    file.read_image_bytes(buffer.as_buffer(0).as_bytes_mut()).map_err(flaw)?;
    if planes.planes == 1 {
        return Ok(Channel::interleaved(buffer, layout.values_per_pixel));
    }
    let buffer = Rc::new(buffer);
    let pixels = layout.size.0 as usize * layout.size.1 as usize;
    Ok((0..planes.planes).map(|plane| Channel { buffer: buffer.clone(), start: plane * pixels, step: 1 }).collect())
}

fn flaw(cause: TiffError) -> Flaw {
    match cause {
        TiffError::LimitsExceeded => Flaw::TooManyPixels,
        TiffError::UnsupportedError(_) => Flaw::UnsupportedVariant,
        _ => Flaw::Damaged,
    }
}
