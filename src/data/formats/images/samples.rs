//! A decoded image whose values still have the type that its file gave them.

use std::rc::Rc;

use image::{ColorType, DynamicImage, ImageBuffer};
use tiff::decoder::DecodingResult;

use super::Picture;
use super::levels::{Depth, Extent, Levels, Range, span};
use crate::data::dataset::Resolution;
use crate::data::formats::Flaw;

/// Files of floats often mark a missing value with the largest number of their type. No measurement is this large.
const LARGEST_VALUE: f64 = 1e30;

/// The values of one channel: every `step`th of a buffer, from `start` on.
pub struct Channel {
    pub buffer: Rc<DecodingResult>,
    pub start: usize,
    pub step: usize,
}

impl Channel {
    /// The channels of a buffer that holds the `count` values of each pixel together.
    pub fn interleaved(buffer: DecodingResult, count: usize) -> Vec<Self> {
        let buffer = Rc::new(buffer);
        (0..count).map(|start| Self { buffer: buffer.clone(), start, step: count }).collect()
    }

    fn depth(&self) -> Depth {
        use DecodingResult::*;
        match *self.buffer {
            U8(_) => Depth::Eight,
            U16(_) => Depth::Sixteen,
            F16(_) | F32(_) | F64(_) => Depth::Float,
            U32(_) | U64(_) | I8(_) | I16(_) | I32(_) | I64(_) => Depth::Other,
        }
    }

    /// Whether a band that is marked as opacity is rather a measurement, as the infrared of aerial photos often is. In
    /// a real alpha band, at least a tenth of the visible pixels are fully opaque.
    pub fn is_false_opacity(&self) -> bool {
        let Some([clear, opaque]) = self.depth().full_range() else { return true };
        let visible = || self.values().filter(|&value| value != clear);
        10 * visible().filter(|&value| value == opaque).count() < visible().count()
    }

    fn values(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        use DecodingResult::*;
        match &*self.buffer {
            U8(all) => self.pick(all, f64::from),
            U16(all) => self.pick(all, f64::from),
            U32(all) => self.pick(all, f64::from),
            U64(all) => self.pick(all, |value| value as f64),
            I8(all) => self.pick(all, f64::from),
            I16(all) => self.pick(all, f64::from),
            I32(all) => self.pick(all, f64::from),
            I64(all) => self.pick(all, |value| value as f64),
            F16(all) => self.pick(all, f64::from),
            F32(all) => self.pick(all, f64::from),
            F64(all) => self.pick(all, f64::from),
        }
    }

    fn pick<'a, T: Copy>(&self, all: &'a [T], convert: impl Fn(T) -> f64 + 'a) -> Box<dyn Iterator<Item = f64> + 'a> {
        Box::new(all.iter().copied().skip(self.start).step_by(self.step).map(convert))
    }
}

/// The image without its last band, if that band is [wrongly marked as opacity](Channel::is_false_opacity).
pub fn without_false_opacity(image: &DynamicImage) -> Option<DynamicImage> {
    let colour = Some(image.color()).filter(|colour| colour.has_alpha())?;
    let band = match Samples::of_deep(image) {
        Some(samples) => samples.opacity,
        None => Channel::interleaved(DecodingResult::U8(image.as_bytes().into()), colour.channel_count().into()).pop(),
    };
    band?.is_false_opacity().then(|| match colour {
        ColorType::La8 => image.to_luma8().into(),
        ColorType::La16 => image.to_luma16().into(),
        ColorType::Rgba16 => image.to_rgb16().into(),
        ColorType::Rgba32F => image.to_rgb32f().into(),
        _ => image.to_rgb8().into(),
    })
}

pub struct Samples {
    pub resolution: Resolution,
    /// Grey; red, green and blue; or up to three separate channels. All have the same depth.
    pub channels: Vec<Channel>,
    /// See [`Levels::are_separate`].
    pub are_separate: bool,
    pub opacity: Option<Channel>,
    /// The value that marks a pixel as missing, where the file names one.
    pub no_data: Option<f64>,
}

impl Samples {
    /// `None` for an image of bytes.
    pub fn of_deep(image: &DynamicImage) -> Option<Self> {
        let buffer = match image.as_flat_samples_u16() {
            Some(flat) => DecodingResult::U16(flat.samples.into()),
            None => DecodingResult::F32(image.as_flat_samples_f32()?.samples.into()),
        };
        let mut channels = Channel::interleaved(buffer, image.color().channel_count().into());
        let opacity = channels.pop_if(|_| image.color().has_alpha());
        let resolution = Resolution { width: image.width() as usize, height: image.height() as usize };
        Some(Self { resolution, channels, are_separate: false, opacity, no_data: None })
    }

    /// A channel's values, with NaN for a missing one.
    fn values<'a>(&self, channel: &'a Channel) -> impl Iterator<Item = f64> + use<'a> {
        let no_data = self.no_data;
        let values = channel.values().take(self.resolution.width * self.resolution.height);
        values.map(move |value| if Some(value) == no_data { f64::NAN } else { value })
    }

    pub fn levels(&self) -> Levels {
        let extent = |channel| {
            // What lies behind a transparent pixel is arbitrary.
            let mut opacities = self.opacity.as_ref().map(Channel::values);
            let visible = self.values(channel).filter(|_| opacities.as_mut().and_then(Iterator::next) != Some(0.0));
            Extent::of(visible.filter(|value| value.abs() < LARGEST_VALUE))
        };
        let each = self.channels.iter().map(extent);
        let extents = if self.are_separate { each.collect() } else { vec![each.flatten().reduce(Extent::join)] };
        Levels { depth: self.channels[0].depth(), are_separate: self.are_separate, extents }
    }

    /// Scales to bytes, with one of the `ranges` for each extent of its [`levels`](Self::levels). Separate channels
    /// become red, green and blue. A missing value is black, and so is a channel without a range.
    pub fn to_picture(&self, ranges: &[Range]) -> Result<Picture, Flaw> {
        let Resolution { width, height } = self.resolution;
        let colours = if self.channels.len() == 1 { 1 } else { 3 };
        let step = colours + usize::from(self.opacity.is_some());
        let mut bytes = vec![0; width * height * step];
        let mut fill = |place: usize, channel: &Channel, range: Range| {
            let factor = 255.0 / span(range);
            // The cast clips, and turns NaN into 0.
            let scaled = self.values(channel).map(|value| ((value - range[0]) * factor + 0.5) as u8);
            bytes.iter_mut().skip(place).step_by(step).zip(scaled).for_each(|(byte, value)| *byte = value);
        };
        for (place, channel) in self.channels.iter().enumerate() {
            if let Some(&range) = ranges.get(if self.are_separate { place } else { 0 }) {
                fill(place, channel, range);
            }
        }
        if let Some(opacity) = &self.opacity {
            fill(colours, opacity, self.channels[0].depth().full_range().ok_or(Flaw::UnsupportedVariant)?);
        }
        let (width, height) = (width as u32, height as u32);
        let image = match step {
            1 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLuma8),
            2 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLumaA8),
            3 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgb8),
            _ => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgba8),
        };
        image.map(Picture::flatten).ok_or(Flaw::Damaged)
    }
}
