//! Says, for each kind of data, what makes up an example, so that label files can recognise it.

use super::roles::Roles;
use super::streams::{ImageStream, TextStream};
use crate::Result;
use crate::data::columns::Survey;
use crate::data::dataset::Recording;
use crate::data::formats::{Folder, Table};
use crate::data::io::Source;
use crate::data::labels::{LabelFiles, Part, Pictures, RawLabels, RowFinder, Sheet, folder_labels};

/// The name that text files and IDX images have as a column. Fingerprints hold a hash of it.
const ONLY_COLUMN: &str = "text";

/// A row is made up of its named columns, apart from the target, the id and the ignored ones.
pub fn of_tables(surveys: &[Survey], roles: &Roles) -> RowFinder {
    let table = &surveys[0].table;
    let is_input = |column: &usize| !roles.taken.contains(column) || roles.group == Some(*column);
    let inputs = named_columns(table).filter(is_input).collect();
    of_columns(table, surveys.iter().map(Part::of_table).collect(), inputs, [roles.id, roles.target])
}

/// Like [`of_tables`], for a trained model's table.
pub fn of_table(survey: &Survey, roles @ [id, target]: [Option<usize>; 2]) -> RowFinder {
    let inputs = named_columns(&survey.table).filter(|&column| ![id, target].contains(&Some(column))).collect();
    of_columns(&survey.table, vec![Part::of_table(survey)], inputs, roles)
}

/// A text is known by its words alone, whatever the other columns of its `table` hold.
pub fn of_text_table(streams: &[TextStream], table: &Table, column: usize, roles: &Roles) -> RowFinder {
    of_columns(table, streams.iter().map(text_part).collect(), vec![column], [roles.id, roles.target])
}

pub fn of_text_files(folder: &Folder, added: &[TextStream]) -> RowFinder {
    let parts = [Part::TextFiles(folder.files.clone())].into_iter().chain(added.iter().map(text_part));
    RowFinder::new(Sheet::of_inputs(parts.collect(), vec![ONLY_COLUMN.into()]))
}

/// The labels of the files in a folder that is read for a trained model. The folder holds only files of the model's
/// kind.
pub fn folder_labels_for(folder: &Folder, files: &LabelFiles, required: bool) -> Result<RawLabels> {
    match folder.is_of_texts() {
        true => folder_labels(folder, &folder.ids(), of_text_files(folder, &[]), files, required),
        false => {
            folder_labels(folder, &folder.ids(), of_pictures([(Some(folder), folder.files.len())]), files, required)
        }
    }
}

/// Each array comes with its number of rows. Its columns are named as those of a table without a header.
pub fn of_arrays(arrays: impl IntoIterator<Item = (Source, usize)>, width: usize) -> RowFinder {
    let parts = arrays.into_iter().map(|(source, rows)| Part::Array { source, rows }).collect();
    RowFinder::new(Sheet::of_inputs(parts, (0..width).map(|column| column.to_string()).collect()))
}

/// Recognises series by their values.
pub fn of_series(each: &[Recording]) -> RowFinder {
    RowFinder::new(Sheet::of_inputs(
        vec![Part::Hashed(each.iter().map(Recording::hash).collect())],
        vec![ONLY_COLUMN.into()],
    ))
}

/// Recognises images whose main source is an IDX file.
pub fn of_idx(streams: &[ImageStream]) -> RowFinder {
    let part = |stream: &ImageStream| match stream {
        ImageStream::Idx(file) => Part::Idx { source: file.source().clone(), rows: file.count },
        ImageStream::Files { .. } => Part::Blank(stream.count()),
    };
    RowFinder::new(Sheet::of_inputs(streams.iter().map(part).collect(), vec![ONLY_COLUMN.into()]))
}

/// Recognises images or recordings whose main source is a folder. Each source is its folder, if it is one, and its number
/// of examples.
pub fn of_pictures<'a>(sources: impl IntoIterator<Item = (Option<&'a Folder>, usize)>) -> Pictures {
    let files = |(folder, count): (Option<&'a Folder>, usize)| (0..count).map(move |i| Some(folder?.files[i].clone()));
    Pictures::new(sources.into_iter().flat_map(files))
}

fn named_columns(table: &Table) -> impl Iterator<Item = usize> {
    (0..table.header.len()).filter(|&column| !table.header[column].is_empty())
}

fn of_columns(table: &Table, parts: Vec<Part>, inputs: Vec<usize>, [id, target]: [Option<usize>; 2]) -> RowFinder {
    RowFinder::new(Sheet { parts, names: table.header.clone(), inputs, id, target })
}

fn text_part(stream: &TextStream) -> Part {
    match stream {
        TextStream::Table { survey, .. } => Part::of_table(survey),
        TextStream::Files { folder, .. } => Part::TextFiles(folder.files.clone()),
    }
}
