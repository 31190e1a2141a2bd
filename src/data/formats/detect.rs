//! Recognises a source's format from its first bytes. Every format is registered here.

use image::ImageFormat;
use zip::ZipArchive;

use crate::Result;
use crate::data::io::{Source, Values};

/// What a source holds. A file's name plays no part, because files are often misnamed and pipes have no name.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A folder, or a list of files.
    Folder,
    /// A single image.
    Image,
    /// A single sound.
    Sound,
    Idx,
    Npy,
    Table(TableFormat),
    /// A list of labels in memory.
    Labels,
}

/// The formats with named columns. Outside `table/` they all look alike.
#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    /// Delimited text or JSON Lines, which are told apart once the text is decoded.
    Text,
    Workbook,
    Parquet,
    Memory,
}

impl Format {
    /// Formats that are known but not read, such as archives, are refused with a remedy.
    pub fn of(source: &Source) -> Result<Self> {
        match source.values() {
            Some(Values::Table(_)) => return Ok(Self::Table(TableFormat::Memory)),
            Some(Values::Labels(_)) => return Ok(Self::Labels),
            Some(Values::Files(_)) => return Ok(Self::Folder),
            None if source.folder().is_some() => return Ok(Self::Folder),
            None if source.parquet_parts().is_some() => return Ok(Self::Table(TableFormat::Parquet)),
            None => {}
        }
        let archive = || source.refuse("it is an archive; unpack it, and give the folder or the file that it holds");
        let unsupported = |what| source.refuse(format!("{what} is not supported; save the data as .csv or .xlsx"));
        // The signature of a tar archive lies furthest in, at bytes 257 to 262.
        let start = source.head(source.open()?, 263)?;
        match start[..] {
            [] => source.refuse("the file is empty; export it again"),
            [0, 0, 0x08..=0x0e, ..] => Ok(Self::Idx),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Self::Npy),
            _ if image_format(&start).is_some() => Ok(Self::Image),
            _ if is_sound(&start) => Ok(Self::Sound),
            _ if matches!(start.get(257..), Some(b"ustar\0" | b"ustar ")) && start.contains(&0) => archive(),
            [b'7', b'z', 0xbc, 0xaf, ..] | [0xfd, b'7', b'z', b'X', ..] => archive(),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => archive(),
            [b'P', b'K', 3, 4, ..] if source.decode(|| is_plain_zip(source))? => archive(),
            [b'P', b'K', 3, 4, ..] => Ok(Self::Table(TableFormat::Workbook)),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => unsupported("an .xls or password-protected workbook"),
            // A header of text may begin with these letters too, but no control code follows it so soon.
            [b'P', b'A', b'R', b'1', ref rest @ ..]
                if rest.iter().take(8).any(|byte| matches!(byte, 0..=8 | 14..32)) =>
            {
                Ok(Self::Table(TableFormat::Parquet))
            }
            [b'P', b'A', b'R', b'E', ..] if start.contains(&0) => unsupported("encrypted Parquet"),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => unsupported("Feather"),
            [0, 0, ..] => unsupported("this binary format"),
            _ => Ok(Self::Table(TableFormat::Text)),
        }
    }
}

/// Whether a zip file is a mere archive. Office documents are zip files too, but hold one of a few known entries.
fn is_plain_zip(source: &Source) -> Result<bool> {
    let office_entries = ["[Content_Types].xml", "xl/workbook.xml", "mimetype"];
    let zip = ZipArchive::new(source.open_seekable()?);
    Ok(zip.is_ok_and(|zip| office_entries.iter().all(|name| zip.index_for_name(name).is_none())))
}

/// The format of an image, from its first 32 bytes. It is `None` unless the format is one that can be decoded.
pub fn image_format(start: &[u8]) -> Option<ImageFormat> {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    match image::guess_format(start) {
        // A bitmap's signature is only "BM", and a text may begin with "BMW". But a bitmap goes on to give the size of
        // its header, whose upper three bytes are zero.
        Ok(Bmp) => (start.get(15..18) == Some(&[0; 3])).then_some(Bmp),
        Ok(format @ (Gif | Jpeg | Png | Tiff | WebP)) => Some(format),
        // The `image` crate decodes BigTIFF, but does not know its signature.
        _ => matches!(start, [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..]).then_some(Tiff),
    }
}

/// Whether a file's first bytes are those of a sound in a format that is read.
pub fn is_sound(start: &[u8]) -> bool {
    matches!(
        start,
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..]
            | [b'F', b'O', b'R', b'M', _, _, _, _, b'A', b'I', b'F', ..]
            | [b'f', b'L', b'a', b'C', 0 | 0x80, ..]
            | [b'O', b'g', b'g', b'S', 0, ..]
            | [b'I', b'D', b'3', 2..=4, ..]
            // The frame of an MP3 file without tags.
            | [0xff, 0xfa | 0xfb | 0xf2 | 0xf3 | 0xe2 | 0xe3, ..]
    )
}
