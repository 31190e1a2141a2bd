//! Images from folders and IDX files, brought to one size.

use crate::Result;
use crate::data::dataset::{ImageSize, Resolution};
use crate::data::formats::{Folder, Format, ImageFile, MemoryBudget, Picture, PixelScale, Remarks, decode};
use crate::data::io::{Source, limits};
use crate::notices::note;
use crate::parallel;

/// The images of an IDX file or a folder, read in order.
pub enum ImageStream {
    Idx(ImageFile),
    Files { folder: Folder, done: usize, scale: PixelScale, remarks: Remarks },
}

impl ImageStream {
    /// Opens an IDX file, a folder or a single image. Anything else is refused with the message `remedy`.
    pub fn open(source: &Source, remedy: &str) -> Result<Self> {
        let format = Format::of(source);
        if matches!(format, Ok(Format::Idx)) {
            return Ok(Self::Idx(ImageFile::open(source)?));
        }
        if source.values().is_some() && !matches!(format, Ok(Format::Folder)) {
            return source.refuse(remedy);
        }
        let folder = Folder::open(source)?;
        if folder.has_images() || format? == Format::Folder { Self::of(folder) } else { source.refuse(remedy) }
    }

    pub fn of(folder: Folder) -> Result<Self> {
        let folder = folder.into_images()?;
        Ok(Self::Files { folder, done: 0, scale: PixelScale::default(), remarks: Remarks::default() })
    }

    /// Sets how the files' values become bytes. An IDX file holds bytes already.
    pub fn set_scale(&mut self, wanted: &PixelScale) {
        if let Self::Files { scale, .. } = self {
            scale.clone_from(wanted);
        }
    }

    pub fn source(&self) -> &Source {
        match self {
            Self::Idx(file) => file.source(),
            Self::Files { folder, .. } => &folder.source,
        }
    }

    pub fn folder(&self) -> Option<&Folder> {
        if let Self::Files { folder, .. } = self { Some(folder) } else { None }
    }

    /// How many images there are, including those that cannot be read.
    pub fn count(&self) -> usize {
        match self {
            Self::Idx(file) => file.count,
            Self::Files { folder, .. } => folder.files.len(),
        }
    }

    /// Checks that the images can be converted to `size`, and notes if an IDX file's images will be.
    pub fn prepare(&self, size: ImageSize) -> Result<()> {
        let source = self.source();
        Resolution::of(size).check().map_err(|problem| source.error(problem))?;
        let own = if let Self::Idx(file) = self { file.size } else { ImageSize { channels: 3, ..size } };
        // Only grey and RGB are converted into each other. A second or fourth channel could be transparency, depth or
        // infrared, so there is no right way to add or drop it.
        if own.channels != size.channels && !matches!((own.channels, size.channels), (1, 3) | (3, 1)) {
            let problem = format!("its images have {} channels, but {} are needed", own.channels, size.channels);
            return source.refuse(format!("{problem}; give an IDX file with that many"));
        }
        if own != size && self.folder().is_none() {
            note!("images_converted", format!("{source}: its images of {own} are converted to {size}"));
        }
        Ok(())
    }

    /// Up to `most` further images; `None` for one that cannot be read. After the last image, it warns about files that
    /// were read with some loss.
    pub fn read(&mut self, most: usize, resolution: Resolution) -> Result<Vec<Option<Picture>>> {
        match self {
            Self::Idx(file) => {
                let size = file.size;
                let mut pixels = Vec::new();
                file.read(most.min(limits::chunk_len(size.bytes())), &mut pixels)?;
                let images = Vec::from_iter(pixels.chunks(size.bytes()));
                Ok(parallel::map(&images, |&pixels| Some(Picture { size, pixels: pixels.into() }.stretch(resolution))))
            }
            Self::Files { folder, done, scale, remarks } => {
                let files = &folder.files[*done..folder.files.len().min(*done + most)];
                *done += files.len();
                let budget = MemoryBudget::new(limits::DECODING_BYTES);
                let decoded = parallel::map(files, |file| decode::read(file, resolution, scale, &budget));
                let decoded = files.iter().zip(decoded);
                let pictures = Vec::from_iter(decoded.map(|(file, decoded)| {
                    let (picture, own) = decoded.map_err(|flaw| folder.unreadable.add(&file.id, flaw)).ok()?;
                    remarks.add(&file.id, own);
                    Some(picture)
                }));
                if *done == folder.files.len() {
                    std::mem::take(remarks).report(folder);
                }
                Ok(pictures)
            }
        }
    }
}
