//! Decodes one image file to upright pixels of a given size.
//!
//! The `image` crate decodes all that it can, and `tiff_file.rs` the rest. Values that are not bytes pass through
//! [`Samples`], where the data set's [`PixelScale`] turns them into bytes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use image::ImageFormat;

use super::encoded::EncodedImage;
use super::header::Header;
use super::levels::Levels;
use super::remarks::Remark;
use super::samples::{Samples, without_false_opacity};
use super::tiff_file::TiffFile;
use super::{MemoryBudget, Picture, PixelScale};
use crate::data::dataset::Resolution;
use crate::data::formats::{File, Flaw};

/// The size of an image when it is upright, from its header alone.
pub fn resolution(file: &File) -> Result<Resolution, Flaw> {
    catch_panic(|| {
        let header = OpenImage::new(EncodedImage::open(file)?, false)?.header;
        Ok(header.turn(header.resolution))
    })
}

/// The levels of an image that affects the data set's scale; `None` for an ordinary image of bytes.
pub fn levels(file: &File, budget: &MemoryBudget) -> Result<Option<Levels>, Flaw> {
    catch_panic(|| {
        let encoded = EncodedImage::open(file)?;
        if !matches!(encoded.format, ImageFormat::Png | ImageFormat::Tiff) {
            return Ok(None);
        }
        let OpenImage { mut encoded, header, tiff, .. } = OpenImage::new(encoded, true)?;
        if !header.is_deep && tiff.as_ref().is_none_or(|tiff| tiff.channels == 1) {
            return Ok(None);
        }
        let _reservation = budget.take(header.memory(encoded.len));
        let samples = match tiff {
            Some(tiff) => Some(tiff.decode(encoded.rewound()?, true)?),
            None => Samples::of_deep(&encoded.decode()?),
        };
        Ok(samples.map(|mut samples| {
            samples.opacity.take_if(|band| encoded.format == ImageFormat::Tiff && band.is_false_opacity());
            samples.levels()
        }))
    })
}

/// Decodes an image, stretches it to `resolution` and turns it upright. The remarks say what was lost on the way.
pub fn read(
    file: &File,
    resolution: Resolution,
    scale: &PixelScale,
    budget: &MemoryBudget,
) -> Result<(Picture, Vec<Remark>), Flaw> {
    catch_panic(|| {
        let image = OpenImage::new(EncodedImage::open(file)?, scale.channels() > 1)?;
        let header = image.header;
        let _reservation = budget.take(header.memory(image.encoded.len));
        let mut remarks = Vec::new();
        let picture = image.picture(scale, &mut remarks)?;
        // The picture is turned last, when it is small and turning is cheap.
        Ok((picture.stretch(header.turn(resolution)).orient(header.orientation).grey_if_colourless(), remarks))
    })
}

/// Decoders may panic on a damaged file, which must not end the reading of the others.
fn catch_panic<T>(run: impl FnOnce() -> Result<T, Flaw>) -> Result<T, Flaw> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Flaw::Damaged))
}

/// An image file whose decoder has been chosen.
struct OpenImage {
    encoded: EncodedImage,
    header: Header,
    /// Set where the `image` crate cannot give what is wanted.
    tiff: Option<TiffFile>,
    channels: usize,
    has_other_pages: bool,
}

impl OpenImage {
    fn new(mut encoded: EncodedImage, wants_channels: bool) -> Result<Self, Flaw> {
        let usual = encoded.header();
        let tiff = if encoded.format == ImageFormat::Tiff { TiffFile::open(encoded.rewound()?).ok() } else { None };
        let (channels, has_other_pages) =
            tiff.as_ref().map_or((1, false), |tiff| (tiff.channels, tiff.has_other_pages));
        let tiff = tiff.filter(|_| matches!(usual, Err(Flaw::UnsupportedVariant)) || wants_channels && channels > 1);
        let header = tiff.as_ref().map_or(usual, TiffFile::header)?;
        Ok(Self { encoded, header, tiff, channels, has_other_pages })
    }

    fn picture(mut self, scale: &PixelScale, remarks: &mut Vec<Remark>) -> Result<Picture, Flaw> {
        if self.has_other_pages || self.encoded.has_more_frames() {
            remarks.push(Remark::PagesLeftOut);
        }
        if self.channels > scale.channels() {
            remarks.push(Remark::ChannelsLeftOut { read: scale.channels() });
        } else if self.channels < scale.channels() {
            remarks.push(Remark::ChannelsMissing { wanted: scale.channels() });
        }
        let doubts_alpha = scale.doubts_alpha && self.encoded.format == ImageFormat::Tiff;
        if let Some(tiff) = self.tiff {
            let mut samples = tiff.decode(self.encoded.rewound()?, scale.channels() > 1)?;
            if samples.opacity.take_if(|band| doubts_alpha && band.is_false_opacity()).is_some() {
                remarks.push(Remark::FalseOpacity);
            }
            let levels = samples.levels();
            let ranges = scale.ranges(&levels, remarks).filter(|_| !scale.is_foreign(&levels));
            return samples.to_picture(&ranges.ok_or(Flaw::UnknownRange)?);
        }
        let mut image = self.encoded.decode()?;
        if doubts_alpha && let Some(without) = without_false_opacity(&image) {
            remarks.push(Remark::FalseOpacity);
            image = without;
        }
        let Some(samples) = Samples::of_deep(&image) else {
            remarks.extend(scale.has_range().then_some(Remark::NotScaled));
            return Ok(Picture::flatten(image));
        };
        match scale.ranges(&samples.levels(), remarks) {
            Some(ranges) if scale.has_range() => samples.to_picture(&ranges),
            // The full range is left to the `image` crate, whose rounding stored models were trained on.
            Some(_) | None => Ok(Picture::flatten(image)),
        }
    }
}
