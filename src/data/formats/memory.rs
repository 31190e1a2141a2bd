//! Tables, images and labels that a program holds in memory, read as one more format.
//!
//! Values are turned into the rows of text that a file's reader would give. That costs some time, but every later
//! rule then applies to them without a second implementation that could drift apart from the first.

use std::borrow::Cow;

use super::{Record, Records, idx};
use crate::data::dataset::{ImageSize, Images};
use crate::data::io::{CellValues, Cells, Source, Values};
use crate::data::strings::{quote, unambiguous};
use crate::{Error, Result};

impl Source {
    /// A table of named columns, which [`load`](crate::data::load()) and a [`Reader`](crate::data::Reader) read by the
    /// same rules as a file. Messages call it `name`, and count its rows from 1. Columns of unequal length are refused.
    ///
    /// Every row is an example, even an empty one or a last one that says "total", so predictions line up with the
    /// rows. For a data set of texts, name their column in [`ReadOptions::text`](crate::data::ReadOptions::text).
    ///
    /// ```
    /// use scant::data::{Cells, Examples, Labels, ReadOptions, Reader, ReaderOptions, Source, load};
    ///
    /// let plots = Source::table("plots", [
    ///     ("plot_id", Cells::numbers([17.0, 4.0, 92.0, 35.0])),
    ///     ("rain", Cells::numbers([Some(0.5), None, Some(2.5), Some(4.0)])),
    ///     ("soil", Cells::categories(["clay", "sand", "Clay", "clay"])),
    ///     ("yield", Cells::numbers([Some(2.0), Some(3.5), None, Some(6.0)])),
    /// ])?;
    /// let data = load(&plots, &ReadOptions { target: Some("yield".into()), ..Default::default() })?;
    /// assert_eq!(data.labels, Labels::Values(vec![Some(2.0), Some(3.5), None, Some(6.0)]));
    /// assert_eq!(data.origin.left_out[0].name, "plot_id");
    ///
    /// // For prediction, columns are matched to the schema by name.
    /// let new = Source::table("new plots", [("Soil", Cells::text(["sand"])), ("Rain", Cells::numbers([1.5]))])?;
    /// for chunk in Reader::open(&new, &data.schema, &ReaderOptions::default())? {
    ///     assert!(matches!(chunk?.examples, Examples::Rows(rows) if rows.row(0) == [1.5, 1.0]));
    /// }
    /// # Ok::<(), scant::Error>(())
    /// ```
    pub fn table(name: &str, columns: impl IntoIterator<Item = (impl Into<String>, Cells)>) -> Result<Self> {
        let columns: Vec<(String, Cells)> = columns.into_iter().map(|(name, cells)| (name.into(), cells)).collect();
        if let Some(pair) = columns.windows(2).find(|pair| pair[0].1.len() != pair[1].1.len()) {
            let [one, other] = [&pair[0], &pair[1]].map(|(name, cells)| format!("{} has {}", quote(name), cells.len()));
            return Err(Error::input(format!("{name}: the columns need equally many cells, but {one} and {other}")));
        }
        Ok(Self::of_values(name, Values::Table(columns)))
    }

    /// Images of one size, one after another, each with its channels innermost. They are copied, and then read just
    /// as an IDX file called `name` would be. Their labels come from [`Source::labels`] or a label file.
    pub fn images(name: &str, size: ImageSize, pixels: &[u8]) -> Result<Self> {
        Ok(Self::memory(name, idx::encode_images(Images::count_in(pixels, size)?, size, pixels)))
    }

    /// Image files in this order, each from [`Source::path`] or [`Source::memory`], whose names are their ids. They are
    /// read like the files of a folder, so they may differ in size, and training skips any that cannot be read. Their
    /// labels come from [`Source::labels`].
    pub fn image_files(name: &str, files: impl IntoIterator<Item = Self>) -> Self {
        Self::of_values(name, Values::Files(files.into_iter().collect()))
    }

    /// Like [`Source::image_files`], for sounds, or for tables that each hold one series.
    pub fn recording_files(name: &str, files: impl IntoIterator<Item = Self>) -> Self {
        Self::image_files(name, files)
    }

    /// One label for each example, in order, to be given in [`ReadOptions::labels`](crate::data::ReadOptions::labels)
    /// or [`ReaderOptions::labels`](crate::data::ReaderOptions::labels). An example whose cell is missing is unlabeled.
    ///
    /// ```
    /// use scant::data::{Cells, ImageSize, ReadOptions, Source, load};
    ///
    /// let images = Source::images("dots", ImageSize { height: 1, width: 2, channels: 1 }, &[0, 9, 9, 0, 5, 5])?;
    /// let labels = Source::labels("sizes", Cells::categories(["10", "9", ""]));
    /// let data = load(&images, &ReadOptions { labels: vec![labels], ..Default::default() })?;
    /// assert_eq!(data.schema.classes, Some(vec!["9".into(), "10".into()]));
    /// assert_eq!(data.unlabeled(), [2]);
    /// # Ok::<(), scant::Error>(())
    /// ```
    pub fn labels(name: &str, labels: Cells) -> Self {
        Self::of_values(name, Values::Labels(labels))
    }
}

/// The columns of a table in memory. Any other source has none.
pub fn columns(source: &Source) -> &[(String, Cells)] {
    if let Some(Values::Table(columns)) = source.values() { columns } else { &[] }
}

/// The names of the columns. They are on line 0, so that the rows are counted from 1.
pub fn header(source: &Source) -> Record {
    Record { line: 0, cells: columns(source).iter().map(|(name, _)| name).collect() }
}

pub fn records(source: &Source) -> Records {
    let rows = columns(source).first().map_or(0, |(_, cells)| cells.len());
    let source = source.clone();
    Box::new((0..rows).map(move |row| {
        let cells = columns(&source).iter().map(|(_, cells)| cell_text(cells, row));
        Ok(Record { line: row as u64 + 1, cells: cells.collect() })
    }))
}

/// The labels as text, and whether they were given as classes. `check_count` may refuse their number.
pub fn read_labels(source: &Source, check_count: impl Fn(usize) -> Result<()>) -> Result<(Vec<String>, bool)> {
    let Some(Values::Labels(labels)) = source.values() else { return source.refuse("it holds no list of labels") };
    check_count(labels.len())?;
    Ok(((0..labels.len()).map(|i| cell_text(labels, i).into()).collect(), labels.are_categories()))
}

fn cell_text(cells: &Cells, row: usize) -> Cow<'_, str> {
    match &cells.0 {
        CellValues::Numbers(numbers) if numbers[row].is_nan() => "".into(),
        CellValues::Numbers(numbers) => unambiguous(numbers[row]).into(),
        CellValues::Categories(cells) | CellValues::Text(cells) => cells[row].as_str().into(),
    }
}
