//! What a kind of field supplies to be read: whole for training, and as a stream for a trained model.

use super::options::{ReadOptions, ReaderOptions};
use crate::Result;
use crate::data::columns::Survey;
use crate::data::dataset::{Column, Dataset, Examples, Input, Schema, each_field};
use crate::data::formats::{Folder, Format};
use crate::data::io::Source;
use crate::data::labels::{LabelFiles, Part, RawLabels, RowFinder, Sheet};

/// A source that is about to be read for training.
pub(crate) struct Found<'a> {
    pub source: &'a Source,
    pub format: Format,
    /// The list of its files, if it is a folder.
    pub folder: Option<Folder>,
    pub options: &'a ReadOptions,
}

/// How a kind of field is read. The methods are called on a field without examples.
pub(crate) trait Readable {
    /// Whether the source holds this kind. The kinds are asked from the last to the first, since tables take what is
    /// left.
    fn is_in(&self, found: &Found) -> bool;

    fn load(&self, found: Found) -> Result<Dataset>;

    /// Opens a source for the model with this `schema`.
    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>>;

    /// The folder without its other files, if each example of this kind can be a file.
    fn own_files(&self, _: Folder) -> Option<Result<Folder>> {
        None
    }

    /// How a request to a server carries the examples.
    fn payload<'a>(&self, _: &'a Input) -> Payload<'a> {
        Payload::File { what: "file", media_type: "application/*", formats: "file", is_known: |_| true }
    }
}

/// The forms in which examples travel over HTTP.
pub(crate) enum Payload<'a> {
    /// JSON objects with these fields.
    Cells(&'a [Column]),
    /// JSON strings, or objects that have a string in this field.
    Strings(&'a str),
    /// The whole body is one file. `what` names such a file, and `formats` lists those that `is_known` accepts.
    File { what: &'static str, media_type: &'static str, formats: &'static str, is_known: fn(&[u8]) -> bool },
}

/// An open source, whose examples are read in order.
pub(crate) trait Stream: Send {
    /// How many examples there are, including those that cannot be read.
    fn count(&self) -> usize;

    /// Reads at least one further example, and at most `most`. A stream may read fewer than `most` to save memory.
    fn read(&mut self, most: usize) -> Result<Piece>;

    /// The folder, if the examples are files.
    fn folder(&self) -> Option<&Folder> {
        None
    }

    /// The table, if the examples are its rows.
    fn survey(&self) -> Option<&Survey> {
        None
    }

    /// The labels, if the examples are neither files nor a table's rows, and yet may have labels or ids of their own.
    fn labels(&self, _: &Schema, _: &LabelFiles) -> Option<Result<RawLabels>> {
        None
    }

    /// What recognises the examples of a label file, where there is neither a folder nor a table.
    fn originals(&self) -> Result<RowFinder> {
        Ok(RowFinder::new(Sheet::of_inputs(vec![Part::Blank(self.count())], vec![String::new()])))
    }
}

/// Consecutive examples of a stream. A list is empty if the stream has no ids, or no files that could be unreadable.
pub(crate) struct Piece {
    pub examples: Examples,
    pub ids: Vec<String>,
    pub unreadable: Vec<bool>,
}

impl Examples {
    pub(super) fn readable(&self) -> &dyn Readable {
        each_field!(self, field => field)
    }
}

impl Input {
    pub(crate) fn payload(&self) -> Payload<'_> {
        self.blanks(0).readable().payload(self)
    }
}
