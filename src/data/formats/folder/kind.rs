//! Tells whether a file in a folder is an image, a text, a sound, a table or none of these.

use image::ImageFormat;

use crate::data::formats::detect::{image_format, is_sound};
use crate::data::io::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// An image of a format that is read, or a file that is named like one.
    Image,
    /// An image or a video in a format that cannot be decoded. The format's name is kept for the warning.
    Unsupported(&'static str),
    Text,
    /// A sound, or a file that is named like one.
    Sound,
    /// A file that is named like delimited text.
    Table,
    Other,
}

/// The extensions of camera RAW files. Most are TIFF files on the outside, and decoding one would give only its
/// thumbnail.
const RAW: &str = "raw dng cr2 cr3 crw nef nrw arw srf sr2 orf rw2 raf pef srw x3f 3fr iiq";

/// The extensions of sounds, including those of formats that are not read.
const SOUNDS: &str = "wav wave aif aiff flac ogg oga mp3 opus m4a aac wma amr caf";

/// Formats that are not read, and their extensions.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("HEIC", "heic heif hif"),
    ("AVIF", "avif"),
    ("JPEG XL", "jxl"),
    ("JPEG 2000", "jp2 j2k jpf jpx"),
    ("PDF", "pdf"),
    ("SVG", "svg svgz"),
    ("PostScript", "eps ps ai"),
    ("Photoshop", "psd psb"),
    ("GIMP", "xcf"),
    ("DICOM", "dcm dicom"),
    ("NIfTI", "nii"),
    ("FITS", "fits fts"),
    ("Netpbm", "pbm pgm ppm pnm pam"),
    ("Targa", "tga"),
    ("PCX", "pcx"),
    ("DDS", "dds"),
    ("QOI", "qoi"),
    ("HDR", "exr hdr"),
    ("icon", "ico icns"),
    ("video", "mp4 m4v mov avi mkv webm mpg mpeg wmv flv 3gp mts"),
];

/// Whether a file starts with many lines, and most of them hold digits but no word.
pub fn is_log(source: &Source) -> bool {
    const FEWEST_LINES: usize = 8;
    let start = source.open_seekable().and_then(|file| source.head(file, 8192)).unwrap_or_default();
    let lines = Vec::from_iter(start.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()));
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let has_word = |line: &[u8]| line.windows(2).any(|pair| pair.iter().all(is_letter));
    let of_numbers = lines.iter().filter(|line| line.iter().any(u8::is_ascii_digit) && !has_word(line)).count();
    of_numbers >= FEWEST_LINES && 4 * of_numbers >= 3 * lines.len()
}

impl Kind {
    /// A file's first bytes decide. Where they say nothing, its extension tells what it was meant to be, so that a
    /// damaged `.jpg` is reported as an unreadable image.
    pub fn of(name: &str, source: &Source) -> Self {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_among = |known: &str| known.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
        let start = source.open_seekable().and_then(|file| source.head(file, 32)).unwrap_or_default();
        match image_format(&start) {
            // A `.txt` file may begin like an image by chance, but a real image's header also has control codes.
            format if is_txt(name) && (format.is_none() || start.iter().all(|&byte| byte >= b'\t')) => Self::Text,
            None | Some(ImageFormat::Tiff) if is_among(RAW) => Self::Unsupported("camera RAW"),
            Some(_) => Self::Image,
            None if is_among("csv tsv") || name.to_lowercase().ends_with(".csv.gz") => Self::Table,
            None if is_among(SOUNDS) || is_sound(&start) => Self::Sound,
            None => {
                let by_name = || UNSUPPORTED.iter().find(|(_, known)| is_among(known)).map(|&(format, _)| format);
                match unsupported_format(&start).or_else(by_name) {
                    Some(format) => Self::Unsupported(format),
                    None if is_among("jpg jpeg jpe jfif png webp bmp tif tiff gif") => Self::Image,
                    None => Self::Other,
                }
            }
        }
    }

    /// Whether the file is meant as an image, even if it cannot be decoded.
    pub fn is_picture(self) -> bool {
        matches!(self, Self::Image | Self::Unsupported(_))
    }
}

pub fn is_txt(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("txt"))
}

/// Recognises by content the unsupported formats that phones and browsers often save under the name `.jpg`.
fn unsupported_format(start: &[u8]) -> Option<&'static str> {
    match start.get(4..12).and_then(|brand| brand.strip_prefix(b"ftyp")) {
        Some(b"avif" | b"avis") => Some("AVIF"),
        Some([b'h', b'e', ..] | b"mif1" | b"msf1") => Some("HEIC"),
        Some(b"isom" | b"mp41" | b"mp42" | b"qt  ") => Some("video"),
        _ if start.starts_with(b"%PDF-") => Some("PDF"),
        _ if start.starts_with(b"\xff\x0a") || start.starts_with(b"\0\0\0\x0cJXL ") => Some("JPEG XL"),
        _ => None,
    }
}
