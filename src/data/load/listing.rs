//! A data set as a person needs to see it: with its pictures at their own size, and its rows as they were written.

use std::sync::OnceLock;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat};

use super::roles::Roles;
use super::training_labels::label_examples;
use super::{ReadOptions, originals};
use crate::data::dataset::{Content, Dataset, Examples, ImageSize, Input};
use crate::data::formats::{
    File, Flaw, Folder, Format, MemoryBudget, Picture, PixelScale, Record, Table, added_ids, decode, image_format,
};
use crate::data::io::{Source, limits};
use crate::data::labels::folder_labels;
use crate::parallel;
use crate::{Error, Key, Result, notices};

/// A larger table is shown as the model reads it, and not kept twice.
const MOST_WRITTEN_CELLS: usize = 20_000_000;
/// The scale of deep images is fitted to about this many images.
const SCALE_SAMPLE: usize = 32;
/// A JPEG file is passed on as it is, if it has at most this many bytes for each pixel that is wanted.
const JPEG_BYTES_PER_PIXEL: usize = 4;

pub struct Listing {
    /// If the examples are image files, each is one blank pixel here, and some may turn out to be unreadable.
    pub data: Dataset,
    shown: Shown,
}

enum Shown {
    Files {
        files: Vec<File>,
        scale: OnceLock<PixelScale>,
        budget: MemoryBudget,
    },
    /// The rows of the main table, and its columns other than the target.
    Rows {
        rows: Vec<Record>,
        columns: Vec<(usize, String)>,
    },
    None,
}

impl Listing {
    pub(super) fn of_images(folder: Folder, options: &ReadOptions) -> Result<Self> {
        let own = folder.into_images()?;
        let added =
            options.unlabeled.iter().map(|more| Folder::open(more)?.into_images()).collect::<Result<Vec<_>>>()?;
        let mut ids = own.ids();
        ids.extend(added.iter().flat_map(|more| added_ids(&more.source, Some(more), more.files.len())));
        let pictures = originals::of_pictures([&own].into_iter().chain(&added).map(|it| (Some(it), it.files.len())));
        let raw = folder_labels(&own, &ids, pictures, &options.label_files(), false)?;
        let blanks = Examples::images(ImageSize { height: 1, width: 1, channels: 1 }, vec![0; ids.len()])?;
        let is_read = vec![true; ids.len()];
        let data = label_examples(&own.source, blanks, raw, Some(ids), &is_read, std::iter::empty(), options)?;
        let files = [own].into_iter().chain(added).flat_map(|folder| folder.files).collect();
        let budget = MemoryBudget::new(limits::DECODING_BYTES);
        Ok(Self { data, shown: Shown::Files { files, scale: OnceLock::new(), budget } })
    }

    pub(super) fn of_loaded(data: Dataset, source: &Source, options: &ReadOptions) -> Result<Self> {
        let is_table = matches!(&data.schema.input, Input::Table(columns) if !columns.is_empty());
        if !is_table || !matches!(Format::of(source)?, Format::Table(_)) {
            return Ok(Self { data, shown: Shown::None });
        }
        // Loading has given this table's warnings already.
        let table = notices::collect(|| Table::open(source, &options.table_options(), &Roles::names(options))).0?;
        if data.cells().0.iter().any(|column| table.find(&column.name).is_none()) {
            // The table was read turned, so its rows are not the examples.
            return Ok(Self { data, shown: Shown::None });
        }
        let rows = table.rows()?.take(MOST_WRITTEN_CELLS / table.header.len().max(1)).collect::<Result<_>>()?;
        let is_shown = |(_, name): &(usize, String)| !name.is_empty() && Some(name) != data.schema.target.as_ref();
        let columns = table.header.iter().cloned().enumerate().filter(is_shown).collect();
        Ok(Self { data, shown: Shown::Rows { rows, columns } })
    }

    /// Whether `data` holds the examples themselves.
    pub fn is_loaded(&self) -> bool {
        !matches!(self.shown, Shown::Files { .. })
    }

    /// A hash of the first `count` examples. For image files, it covers their names, sizes and times of change.
    pub fn fingerprint(&self, count: usize) -> u64 {
        let of_example = |i: usize| match &self.shown {
            Shown::Files { files, .. } => {
                let facts = files[i].source.file_path().and_then(|path| path.metadata().ok());
                Key(0).named(&format!("{:?}", (&files[i].id, facts.map(|it| (it.len(), it.modified().ok()))))).0
            }
            Shown::Rows { .. } | Shown::None => self.data.examples.fingerprint(i),
        };
        let all = parallel::map_indices(count.min(self.data.examples.len()), of_example);
        all.into_iter().fold(Key(0), |key, own| Key(key.0 ^ own).at(0)).0
    }

    /// The name and the text of each cell of row `i`.
    pub fn cells(&self, i: usize) -> Vec<[String; 2]> {
        match (&self.shown, self.data.content(i)) {
            (Shown::Rows { rows, columns }, _) if i < rows.len() => {
                columns.iter().map(|(column, name)| [name.clone(), rows[i].get(*column).into()]).collect()
            }
            (_, Content::Cells(columns, values)) => {
                let cells = columns.iter().zip(values);
                cells.map(|(column, &value)| [column.name.clone(), column.cell(value).unwrap_or_default()]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Image `i`, or a chart of recording `i`, in a format that browsers show, with that format's media type. It is meant to be about `side` pixels
    /// wide.
    pub fn picture(&self, i: usize, side: usize) -> Result<(&'static str, Vec<u8>)> {
        let unreadable = |flaw: Flaw| Error::input(format!("{} cannot be read: {flaw}", self.data.origin.id(i)));
        let picture = match (&self.shown, self.data.content(i)) {
            (Shown::Files { files, scale, budget }, _) => {
                let source = &files[i].source;
                let most = JPEG_BYTES_PER_PIXEL * side * side;
                let bytes = source.open_seekable().and_then(|file| source.head(file, most as u64)).unwrap_or_default();
                if bytes.len() < most && image_format(&bytes) == Some(ImageFormat::Jpeg) {
                    return Ok(("image/jpeg", bytes));
                }
                let sample = files.iter().step_by(files.len().div_ceil(SCALE_SAMPLE));
                let levels = sample.filter_map(|file| decode::levels(file, budget).ok()?);
                let scale = scale.get_or_init(|| PixelScale::fit(&Vec::from_iter(levels)));
                let resolution = decode::resolution(&files[i]).map_err(unreadable)?.within(side);
                decode::read(&files[i], resolution, scale, budget).map_err(unreadable)?.0
            }
            (_, Content::Picture(size, pixels)) => Picture { size, pixels: pixels.into() },
            (_, Content::Signal(signal)) => return Ok(("image/svg+xml", signal.svg(side as u32)?.into())),
            _ => return Err(Error::input("the examples are not images")),
        };
        Ok(("image/png", png(picture).ok_or_else(|| unreadable(Flaw::Damaged))?))
    }
}

/// Encodes a picture as PNG. Of two or four channels, only the first is shown.
fn png(Picture { size, pixels }: Picture) -> Option<Vec<u8>> {
    let (pixels, colour) = match size.channels {
        3 => (pixels, ExtendedColorType::Rgb8),
        channels => (pixels.into_iter().step_by(channels).collect(), ExtendedColorType::L8),
    };
    let mut file = Vec::new();
    let [width, height] = [size.width, size.height].map(|side| side as u32);
    PngEncoder::new(&mut file).write_image(&pixels, width, height, colour).ok()?;
    Some(file)
}
