//! The files that a reader's examples come from.

use std::path::PathBuf;

use super::ReaderOptions;
use super::originals::folder_labels_for;
use crate::data::dataset::Schema;
use crate::data::formats::{File, Folder};
use crate::data::io::Source;
use crate::data::labels::LabelFiles;
use crate::settings::SORT_INTO;
use crate::{Result, notices};

/// A file, the name of its first-level folder, and the label that a label file gives it.
type LabeledFile = (PathBuf, [Option<String>; 2]);

/// The files of a folder, in the order in which a [`Reader`](super::Reader) with this schema gives their examples.
pub fn files_of(source: &Source, schema: &Schema, labels: &[Source]) -> Result<Vec<LabeledFile>> {
    // The reader will tell which files it passes over.
    let own_files = || Folder::open(source).map(|all| schema.input.blanks(0).readable().own_files(all)).transpose();
    let Some(folder) = source.folder().and_then(|_| notices::collect(own_files).0) else {
        return source.refuse(format!("{SORT_INTO} needs a folder with a file for each example"));
    };
    let folder = folder??;
    let options = ReaderOptions { labels: labels.into(), ..Default::default() };
    // The caller weighs the names of the folders itself.
    let label_files = LabelFiles { folder_classes: Some(&[]), ..options.label_files(schema) };
    let raw = folder_labels_for(&folder, &label_files, false)?;
    let path = |file: &File| file.source.file_path().map(PathBuf::from).unwrap_or_default();
    let labels = raw.labels.into_iter().map(|label| label.map(|label| label.text.into()));
    let labeled = folder.files.iter().zip(labels);
    Ok(labeled.map(|(file, label)| (path(file), [file.class().map(Into::into), label])).collect())
}
