//! Image files of many kinds, made from pixels.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage};

pub const HEIC: &[u8] = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic";

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    encode(image, ImageFormat::Png)
}

/// A PNG of one shade.
pub fn grey(width: u32, height: u32, shade: u8) -> Vec<u8> {
    png(GrayImage::from_pixel(width, height, Luma([shade])))
}

/// A PNG of one pixel.
pub fn dot(shade: u8) -> Vec<u8> {
    grey(1, 1, shade)
}

pub const COLOURS: [[u8; 3]; 6] = [[200, 30, 40], [20, 180, 60], [10, 50, 220], [240, 230, 20], [0; 3], [255; 3]];

/// The six colours in squares of 8 pixels, three across and two down. JPEG keeps such squares almost exactly.
pub fn squares() -> RgbImage {
    RgbImage::from_fn(24, 16, |x, y| Rgb(COLOURS[(y / 8 * 3 + x / 8) as usize]))
}

/// A picture that compresses badly, so that its pixels make up most of any file.
pub fn noise() -> RgbImage {
    RgbImage::from_fn(48, 48, |x, y| Rgb([(x * y * 37) as u8, (x * 101 + y * y * 53) as u8, (x * x * 29 + y) as u8]))
}

pub fn with_orientation(image: &RgbImage, format: ImageFormat, orientation: u8) -> Vec<u8> {
    fn write(image: &RgbImage, orientation: u8, mut encoder: impl ImageEncoder) {
        let exif = [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation], &[0; 7]].concat();
        encoder.set_exif_metadata(exif).unwrap();
        image.write_with_encoder(encoder).unwrap();
    }
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Jpeg => write(image, orientation, JpegEncoder::new_with_quality(&mut bytes, 100)),
        _ => write(image, orientation, PngEncoder::new(&mut bytes)),
    }
    bytes
}

/// An 8-bit PNG with a palette, from rows of indices. Its header need not tell the truth.
pub fn palette_png(width: u32, height: u32, palette: &[[u8; 3]], rows: &[Vec<u8>]) -> Vec<u8> {
    let chunk = |name: &[u8], data: &[u8]| {
        let body = [name, data].concat();
        [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
    };
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::fast());
    rows.iter().for_each(|row| packed.write_all(&[&[0], &row[..]].concat()).unwrap());
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(b"IHDR", &[&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 3, 0, 0, 0]].concat()),
        chunk(b"PLTE", palette.as_flattened()),
        chunk(b"IDAT", &packed.finish().unwrap()),
        chunk(b"IEND", &[]),
    ]
    .concat()
}

pub fn cmyk_tiff(image: &RgbImage) -> Vec<u8> {
    let inks: Vec<u8> = image.pixels().flat_map(|&Rgb([r, g, b])| [255 - r, 255 - g, 255 - b, 0]).collect();
    let (width, height, len) = (image.width() as u16, image.height() as u16, inks.len() as u16);
    // The size, 8 bits a value, no compression, inks, where the pixels start, 4 inks, and how many bytes.
    let tags = [(256, width), (257, height), (258, 8), (259, 1), (262, 5), (273, 8), (277, 4), (279, len)];
    let directory = [&[8], tags.map(|(tag, value)| [tag, 3, 1, 0, value, 0]).as_flattened(), &[0, 0]].concat();
    let bytes = |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    [b"II*\0".to_vec(), bytes(&[8 + len, 0]), inks, bytes(&directory)].concat()
}

pub fn jpeg_segment(marker: u8, data: &[u8]) -> Vec<u8> {
    [&[0xff, marker][..], &(data.len() as u16 + 2).to_be_bytes(), data].concat()
}

/// [`squares`] as Photoshop writes a CMYK JPEG, in which 255 is no ink. Each block holds only its mean.
pub fn cmyk_jpeg() -> Vec<u8> {
    let (mut bits, mut previous) = (String::new(), [128; 4]);
    for [r, g, b] in COLOURS {
        for (value, previous) in [r, g, b, 255].map(i32::from).into_iter().zip(&mut previous) {
            let step = value - std::mem::replace(previous, value);
            let len = (32 - step.unsigned_abs().leading_zeros()) as usize;
            let digits = format!("{:032b}", if step < 0 { step - 1 } else { step });
            bits += &format!("{len:04b}{}0", &digits[32 - len..]);
        }
    }
    bits += &"1".repeat(bits.len().next_multiple_of(8) - bits.len());
    let scan = (0..bits.len()).step_by(8).map(|at| u8::from_str_radix(&bits[at..at + 8], 2).unwrap());
    [
        vec![0xff, 0xd8],
        jpeg_segment(0xee, b"Adobe\0\x64\0\0\0\0\0"),
        jpeg_segment(0xdb, &[&[0][..], &[8; 64]].concat()),
        jpeg_segment(0xc0, &[8, 0, 16, 0, 24, 4, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0, 4, 0x11, 0]),
        // Four bits give the length of a step, and one ends the block.
        jpeg_segment(0xc4, &[&[0x00, 0, 0, 0, 9][..], &[0; 12], &[0, 1, 2, 3, 4, 5, 6, 7, 8]].concat()),
        jpeg_segment(0xc4, &[&[0x10, 1][..], &[0; 16]].concat()),
        jpeg_segment(0xda, &[4, 1, 0, 2, 0, 3, 0, 4, 0, 0, 63, 0]),
        scan.flat_map(|byte| if byte == 0xff { vec![byte, 0] } else { vec![byte] }).collect(),
        vec![0xff, 0xd9],
    ]
    .concat()
}
