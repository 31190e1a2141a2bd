//! One image in memory, and changes to its size and channels.

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::DynamicImage;
use image::metadata::Orientation;

use crate::data::dataset::{ImageSize, Resolution};

/// A decoded image. It has at least one pixel, and 1 to 4 channels.
pub struct Picture {
    pub size: ImageSize,
    pub pixels: Vec<u8>,
}

impl Picture {
    /// Converts to 8-bit grey or RGB, with white behind whatever is transparent.
    pub fn flatten(image: DynamicImage) -> Self {
        let channels = if image.color().has_color() { 3 } else { 1 };
        let size = ImageSize { height: image.height() as usize, width: image.width() as usize, channels };
        let pixels = match (channels, image.color().has_alpha()) {
            (1, false) => image.into_luma8().into_raw(),
            (1, true) => on_white::<2>(&image.into_luma_alpha8()),
            (_, false) => image.into_rgb8().into_raw(),
            (_, true) => on_white::<4>(&image.into_rgba8()),
        };
        Self { size, pixels }
    }

    /// Resizes the whole picture without cropping. The bicubic filter widens as the picture shrinks, which avoids
    /// aliasing. On flower photos, timm's centre crop cost a ResNet two points of accuracy, and did not help DINOv2.
    pub fn stretch(self, to: Resolution) -> Self {
        let from = Resolution::of(self.size);
        let channels = self.size.channels;
        if from == to {
            return self;
        }
        // Each type of pixel adds a megabyte of code to compile, so the rare ones with alpha go one channel at a time.
        let pixels = match channels {
            1 => resized::<U8>(self.pixels, from, to),
            3 => resized::<U8x3>(self.pixels, from, to),
            _ => {
                let plane = |channel: usize| Vec::from_iter(self.pixels[channel..].iter().copied().step_by(channels));
                let planes = Vec::from_iter((0..channels).map(|channel| resized::<U8>(plane(channel), from, to)));
                (0..to.width * to.height).flat_map(|pixel| planes.iter().map(move |plane| plane[pixel])).collect()
            }
        };
        Self { size: to.with_channels(channels), pixels }
    }

    /// Turns and mirrors a stored picture so that it is upright.
    pub fn orient(self, orientation: Orientation) -> Self {
        let (transposed, from_right, from_bottom) = match orientation {
            Orientation::NoTransforms => return self,
            Orientation::FlipHorizontal => (false, true, false),
            Orientation::Rotate180 => (false, true, true),
            Orientation::FlipVertical => (false, false, true),
            Orientation::Rotate90FlipH => (true, false, false),
            Orientation::Rotate90 => (true, false, true),
            Orientation::Rotate270FlipH => (true, true, true),
            Orientation::Rotate270 => (true, true, false),
        };
        let ImageSize { height, width, channels } = self.size;
        let size = if transposed { ImageSize { height: width, width: height, channels } } else { self.size };
        let stored = |i: usize| {
            let (x, y) = if transposed { (i / size.width, i % size.width) } else { (i % size.width, i / size.width) };
            let (x, y) = (if from_right { width - 1 - x } else { x }, if from_bottom { height - 1 - y } else { y });
            &self.pixels[(y * width + x) * channels..][..channels]
        };
        Self { size, pixels: (0..width * height).flat_map(stored).copied().collect() }
    }

    /// Reduces an RGB picture to one channel if all its pixels are grey.
    pub fn grey_if_colourless(self) -> Self {
        if self.size.channels != 3 || self.pixels.as_chunks().0.iter().any(|[r, g, b]| r != g || g != b) {
            return self;
        }
        Self { size: ImageSize { channels: 1, ..self.size }, pixels: self.pixels.into_iter().step_by(3).collect() }
    }

    /// Appends the pixels, turning grey into RGB or the reverse where `channels` asks for it.
    pub fn append_to(&self, pixels: &mut Vec<u8>, channels: usize) {
        match (self.size.channels, channels) {
            (1, 3) => pixels.extend(self.pixels.iter().flat_map(|&grey| [grey; 3])),
            (3, 1) => pixels.extend(self.pixels.as_chunks().0.iter().map(|&rgb| luma(rgb))),
            _ => pixels.extend_from_slice(&self.pixels),
        }
    }
}

/// The brightness of a colour by Rec. 601, the formula that JPEG uses too.
fn luma(rgb: [u8; 3]) -> u8 {
    let [r, g, b] = rgb.map(u32::from);
    ((299 * r + 587 * g + 114 * b + 500) / 1000) as u8
}

/// Composites pixels over white. Each has `N` channels, of which the last is its opacity and is dropped.
fn on_white<const N: usize>(pixels: &[u8]) -> Vec<u8> {
    let mut flat = Vec::with_capacity(pixels.len() / N * (N - 1));
    for pixel in pixels.as_chunks::<N>().0 {
        let opacity = u32::from(pixel[N - 1]);
        flat.extend(pixel[..N - 1].iter().map(|&value| 255 - ((u32::from(255 - value) * opacity + 127) / 255) as u8));
    }
    flat
}

fn resized<P: PixelTrait>(mut pixels: Vec<u8>, from: Resolution, to: Resolution) -> Vec<u8> {
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom)).use_alpha(false);
    let mut result = vec![0; to.width * to.height * size_of::<P>()];
    // A source of the target's type lets both passes share their code, which halves what there is to compile.
    let source =
        TypedImage::<P>::from_buffer(from.width as u32, from.height as u32, &mut pixels).expect("pixels fill the size");
    let mut target =
        TypedImage::from_buffer(to.width as u32, to.height as u32, &mut result).expect("the result fills it too");
    Resizer::new().resize_typed(&source, &mut target, &options).expect("nothing is cropped");
    result
}
