//! Streams data for a trained model.

use super::readable::{Piece, Stream};
use super::streams::LABEL;
use super::{ReaderOptions, originals};
use crate::data::dataset::{Censored, Dataset, Examples, Labels, Schema};
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels, rival_id, target};
use crate::data::strings::{fold, quote};
use crate::notices::warning;
use crate::settings::{ID, LABELS, LABELS_FILE, SERIES};
use crate::{Error, Result};

/// How many texts go to a transformer between two reports of progress.
pub const SLOW_CHUNK_LEN: usize = 256;

/// Consecutive examples of a file or a folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chunk {
    /// Each example's value in the id column, its path from the folder, or else its number counted from 1.
    pub ids: Vec<String>,
    /// The examples, with the schema's columns in the schema's order.
    pub examples: Examples,
    /// Their labels, where those were asked for. A class that the schema lacks is
    /// [`UNKNOWN_CLASS`](crate::data::UNKNOWN_CLASS).
    pub labels: Option<Labels>,
    /// Whether each example's file could not be read. Such an example is blank and has no label.
    pub unreadable: Vec<bool>,
    pub(crate) censored: Censored,
}

impl Chunk {
    /// Some examples of data that has been loaded, without their labels.
    pub(crate) fn of(data: &Dataset, chosen: &[usize]) -> Self {
        let ids = chosen.iter().map(|&example| data.origin.id(example)).collect();
        let unreadable = vec![false; chosen.len()];
        Self { ids, examples: data.examples.select(chosen), labels: None, unreadable, censored: Censored::default() }
    }

    /// The files that loading has skipped. The first example stands in for each.
    pub(crate) fn of_unreadable(data: &Dataset) -> Self {
        let ids = Vec::from_iter(data.origin.unreadable.iter().map(|file| file.name.clone()));
        let stand_ins = Self::of(data, &vec![0; ids.len()]);
        Self { unreadable: vec![true; ids.len()], ids, ..stand_ins }
    }
}

/// Reads a file or a folder against a [`Schema`], in chunks of at most 8,192 examples. It ends after its first error.
pub struct Reader {
    stream: Box<dyn Stream>,
    labels: Option<Labels>,
    censored: Censored,
    count: usize,
    done: usize,
    chunk_len: usize,
}

impl Reader {
    /// Opens a file and matches its columns by name. A table is checked to its end here, so a bad cell is
    /// reported before any chunk is. Unreadable files are named in a warning with the last chunk.
    pub fn open(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Reader> {
        if options.series.is_some() && schema.input.series_columns().is_none() {
            return source.refuse(format!("the model was not trained on series; leave out {SERIES}"));
        }
        let stream = schema.input.blanks(0).readable().stream(source, schema, options)?;
        let count = stream.count();
        let survey = stream.survey();
        if let Some(name) = schema.id.as_ref().filter(|&id| survey.is_some_and(|open| open.table.find(id).is_none())) {
            let finding = format!("there is no column {}, so rows are numbered from 1", quote(name));
            warning!("rows_are_numbered", format!("{source}: {finding}"));
        }
        let raw = options.with_labels.then(|| match stream.folder() {
            Some(folder) => originals::folder_labels_for(folder, &options.label_files(schema), true),
            None => stream
                .labels(schema, &options.label_files(schema))
                .unwrap_or_else(|| read_labels(source, &*stream, schema, options)),
        });
        let (labels, censored) = raw.map(|raw| target::for_model(raw?, schema)).transpose()?.unzip();
        if labels.as_ref().is_some_and(|labels| labels.indices(true).is_empty()) {
            return source.refuse(format!("no example has a label; fill in some, or give labels with {LABELS}"));
        }
        Ok(Reader { stream, labels, censored: censored.unwrap_or_default(), count, done: 0, chunk_len: usize::MAX })
    }

    /// How many examples there are in all, including those that cannot be read.
    pub fn examples(&self) -> usize {
        self.count
    }

    /// Gives texts in short chunks if they go to a slow encoder, so that the user sees progress and can stop.
    #[doc(hidden)]
    pub fn for_slow_encoder(self, is_slow: bool) -> Self {
        Self { chunk_len: if is_slow { SLOW_CHUNK_LEN } else { usize::MAX }, ..self }
    }

    fn read_chunk(&mut self) -> Result<Chunk> {
        let Piece { examples, mut ids, mut unreadable } =
            self.stream.read(self.chunk_len.min(self.count - self.done))?;
        if examples.is_empty() {
            return Err(Error::input("the data changed while it was being read; run again"));
        }
        let indices: Vec<usize> = (self.done..self.done + examples.len()).collect();
        self.done += indices.len();
        if let Some(folder) = self.stream.folder() {
            ids = indices.iter().map(|&i| folder.files[i].id.clone()).collect();
            if self.done == self.count {
                folder.report_blank();
            }
        } else if ids.is_empty() {
            ids = indices.iter().map(|i| (i + 1).to_string()).collect();
        }
        unreadable.resize(indices.len(), false);
        let mut labels = self.labels.as_ref().map(|labels| labels.select(&indices));
        if let Some(labels) = &mut labels {
            (0..indices.len()).filter(|&i| unreadable[i]).for_each(|i| labels.remove(i));
        }
        Ok(Chunk { ids, examples, labels, unreadable, censored: self.censored.select(&indices) })
    }
}

impl Iterator for Reader {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        (self.done < self.count).then(|| self.read_chunk().inspect_err(|_| self.done = self.count))
    }
}

/// The labels of a table or an array, from its target column and from label files.
fn read_labels(source: &Source, stream: &dyn Stream, schema: &Schema, options: &ReaderOptions) -> Result<RawLabels> {
    let count = stream.count();
    let survey = stream.survey();
    let has_files = !options.labels.is_empty();
    // A model that got its labels from label files or folder names has no target column. A column called `label` then
    // serves, unless it is one of the model's inputs. Texts may always have their labels there.
    let is_input = schema.input.column_names().any(|name| fold(name) == LABEL);
    let may_be_label = schema.target.is_none() || schema.input.columns().is_empty();
    let names = [schema.target.as_deref(), (may_be_label && !is_input).then_some(LABEL)];
    let target = survey.and_then(|survey| names.iter().flatten().find_map(|name| survey.table.find(name)));
    if target.is_none() && !has_files {
        if let (Some(survey), Some(name)) = (survey, names.iter().flatten().next()) {
            let hint = if schema.target.is_none() { " (give their column that name)" } else { "" };
            survey.table.require(name, &format!("with the labels, and no {LABELS} file{hint}"))?;
        }
        return source.refuse(format!("the labels are missing; give them with {LABELS_FILE}"));
    }
    let originals = match survey {
        Some(survey) => originals::of_table(survey, [schema.id.as_ref().and_then(|id| survey.table.find(id)), target]),
        None => stream.originals()?,
    };
    let mut raw = RawLabels::of_target(count, survey, target)?;
    let mut ids = None;
    if let Some(survey) = survey {
        let id = schema.id.as_ref().filter(|id| has_files && survey.table.find(id).is_some());
        ids = id.map(|id| survey.table.cells(id)).transpose()?;
        if ids.is_none() && rival_id(&survey.table, &options.labels)?.is_some() {
            let finding =
                format!("the ids in {LABELS} are taken as row numbers, as the model was trained without {ID}");
            warning!("ids_are_row_numbers", format!("{source}: {finding}"));
        }
    }
    options.label_files(schema).add_to(&mut raw, count, &Ids::column(ids.as_deref()), originals)?;
    Ok(raw)
}
