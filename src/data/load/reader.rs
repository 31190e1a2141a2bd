//! Streams data for a trained model.

use super::streams::{ImageStream, LABEL, TextChunk, TextColumns, TextStream};
use super::{ReaderOptions, originals};
use crate::data::columns::{Encoder, Survey, require_columns};
use crate::data::dataset::{Censored, Column, Dataset, Examples, ImageSize, Input, Labels, Rows, Schema};
use crate::data::formats::{ArrayFile, Folder, Format, ImageFile, Records, Table};
use crate::data::io::{Source, limits};
use crate::data::labels::{Ids, RawLabels, rival_id, target};
use crate::data::strings::{Notation, fold, quote};
use crate::notices::warning;
use crate::settings::{ID, LABELS, LABELS_FILE, SHEET, TEXT};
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

/// The open source of a [`Reader`], by kind of example.
enum Stream {
    Table { rows: Records, encoder: Encoder, id: Option<usize>, columns: usize },
    Array { file: ArrayFile, columns: Vec<usize>, notation: Notation },
    Images(ImageStream, ImageSize),
    Texts(TextStream),
}

impl Stream {
    /// The folder, if the examples are files.
    fn folder(&self) -> Option<&Folder> {
        match self {
            Self::Images(images, _) => images.folder(),
            Self::Texts(texts) => texts.folder(),
            Self::Table { .. } | Self::Array { .. } => None,
        }
    }
}

/// Reads a file or a folder against a [`Schema`], in chunks of at most 8,192 examples. It ends after its first error.
pub struct Reader {
    stream: Stream,
    labels: Option<Labels>,
    censored: Censored,
    count: usize,
    done: usize,
    most_texts: usize,
}

impl Reader {
    /// Opens a file and matches its columns by name. A table is checked to its end here, so a bad cell is
    /// reported before any chunk is. Unreadable files are named in a warning with the last chunk.
    pub fn open(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Reader> {
        let mut survey = None;
        let (stream, count) = match (&schema.input, schema.array_width) {
            (Input::Text { column }, _) => open_texts(source, schema, column.as_deref(), options)?,
            _ if options.text.is_some() => {
                return source.refuse(format!("the model was not trained on texts; leave out {TEXT}"));
            }
            (Input::Images(size), _) => {
                let remedy = "the model was trained on images; give a folder of them, one image or an IDX file";
                let images = ImageStream::open_for(source, schema, remedy)?;
                if options.sheet.is_some() {
                    return source.refuse(format!("{SHEET} is for tables; leave it out"));
                }
                images.prepare(*size)?;
                let count = images.count();
                (Stream::Images(images, *size), count)
            }
            (Input::Table(columns), Some(width)) if Format::of(source)? == Format::Npy => {
                open_array(source, columns, width, Notation::new(&schema.style.missing))?
            }
            (Input::Table(columns), _) => {
                let survey = survey.insert(survey_table(source, schema, columns, options)?);
                let id = schema.id.as_ref().and_then(|id| survey.table.find(id));
                let encoder =
                    Encoder::new(survey, columns, &schema.style)?.expecting_new(columns, &schema.optional_columns);
                (Stream::Table { rows: survey.table.rows()?, encoder, id, columns: columns.len() }, survey.rows)
            }
        };
        let survey = if let Stream::Texts(texts) = &stream { texts.survey() } else { survey.as_ref() };
        if let Some(name) = schema.id.as_ref().filter(|&id| survey.is_some_and(|open| open.table.find(id).is_none())) {
            warning!(
                "rows_are_numbered",
                format!("{source}: there is no column {}, so rows are numbered from 1", quote(name))
            );
        }
        let raw = options.with_labels.then(|| match stream.folder() {
            Some(folder) => originals::folder_labels_for(folder, schema, &options.label_files(schema), true),
            None => read_labels(source, survey, schema, options, count),
        });
        let (labels, censored) = raw.map(|raw| target::for_model(raw?, schema)).transpose()?.unzip();
        if labels.as_ref().is_some_and(|labels| labels.indices(true).is_empty()) {
            return source.refuse(format!("no example has a label; fill in some, or give labels with {LABELS}"));
        }
        Ok(Reader { stream, labels, censored: censored.unwrap_or_default(), count, done: 0, most_texts: usize::MAX })
    }

    /// How many examples there are in all, with those that cannot be read.
    pub fn examples(&self) -> usize {
        self.count
    }

    /// Gives texts in short chunks if they go to a slow encoder, so that the user sees progress and can stop.
    #[doc(hidden)]
    pub fn for_slow_encoder(self, is_slow: bool) -> Self {
        Self { most_texts: if is_slow { SLOW_CHUNK_LEN } else { usize::MAX }, ..self }
    }

    fn read_chunk(&mut self) -> Result<Chunk> {
        // A stream that has no ids or no unreadable files leaves these empty, and they are filled in below.
        let mut ids = Vec::new();
        let mut unreadable = Vec::new();
        let examples = match &mut self.stream {
            Stream::Table { rows, encoder, id, columns } => {
                let mut values = Vec::new();
                for row in rows.take(limits::chunk_len(*columns).min(self.count - self.done)) {
                    let row = row?;
                    encoder.encode(&row, &mut values);
                    ids.extend(id.map(|id| row.get(id).to_owned()));
                }
                Examples::Rows(Rows { columns: *columns, values })
            }
            Stream::Array { file, columns, notation } => {
                let mut all = Vec::new();
                file.read(limits::chunk_len(file.columns), &mut all)?;
                notation.blank_missing_codes(&mut all);
                let values = all.chunks_exact(file.columns).flat_map(|row| columns.iter().map(|&c| row[c])).collect();
                Examples::Rows(Rows { columns: columns.len(), values })
            }
            Stream::Images(stream, size) => {
                let images;
                (images, unreadable) = stream.read_chunk(*size)?;
                Examples::Images(images)
            }
            Stream::Texts(stream) => {
                let texts;
                TextChunk { texts, ids, unreadable } = stream.read(self.most_texts.min(self.count - self.done))?;
                Examples::Texts(texts)
            }
        };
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

fn open_texts(
    source: &Source,
    schema: &Schema,
    trained: Option<&str>,
    options: &ReaderOptions,
) -> Result<(Stream, usize)> {
    let Schema { id, target, .. } = schema;
    let columns = TextColumns { named: options.text.as_deref(), trained, id: id.as_deref(), target: target.as_deref() };
    let texts = TextStream::open(source, &options.table_options(schema), columns)?;
    match texts.count() {
        0 => source.refuse("there is a header but no rows; export it again"),
        count => Ok((Stream::Texts(texts), count)),
    }
}

/// The model's `columns` are named by their index in the array that it was trained on, which had this `width`.
fn open_array(source: &Source, columns: &[Column], width: usize, notation: Notation) -> Result<(Stream, usize)> {
    let file = ArrayFile::open(source)?;
    let columns: Option<Vec<usize>> = columns.iter().map(|c| c.name.parse().ok().filter(|&i| i < width)).collect();
    let Some(columns) = columns.filter(|_| file.columns == width) else {
        return source
            .refuse(format!("it has {} columns, but the model was trained on {width}; make them match", file.columns));
    };
    let count = file.rows;
    Ok((Stream::Array { file, columns, notation }, count))
}

fn survey_table(source: &Source, schema: &Schema, columns: &[Column], options: &ReaderOptions) -> Result<Survey> {
    let expected: Vec<&str> = columns.iter().map(|column| column.name.as_str()).chain(schema.id.as_deref()).collect();
    let table = Table::open(source, &options.table_options(schema), &expected)?;
    let required = columns.iter().filter(|column| !schema.optional_columns.contains(&column.name));
    require_columns(&table, &Vec::from_iter(required.cloned()))?;
    if options.with_labels { Survey::to_hold(table) } else { Survey::new(table) }?.require_rows()
}

/// The labels of a table or an array, from its target column and from label files.
fn read_labels(
    source: &Source,
    survey: Option<&Survey>,
    schema: &Schema,
    options: &ReaderOptions,
    count: usize,
) -> Result<RawLabels> {
    let has_files = !options.labels.is_empty();
    // A model that got its labels from label files or folder names has no target column. A column called `label` then
    // serves, unless it is one of the model's inputs. Texts may always have their labels there.
    let inputs = if let Input::Table(columns) = &schema.input { &columns[..] } else { &[] };
    let is_input = inputs.iter().any(|column| fold(&column.name) == LABEL);
    let may_be_label = schema.target.is_none() || matches!(schema.input, Input::Text { .. });
    let names = [schema.target.as_deref(), (may_be_label && !is_input).then_some(LABEL)];
    let target = survey.and_then(|survey| names.iter().flatten().find_map(|name| survey.table.find(name)));
    if target.is_none() && !has_files {
        if let (Some(survey), Some(name)) = (survey, names.iter().flatten().next()) {
            survey.table.require(name, &format!("with the labels, and no {LABELS} file"))?;
        }
        return source.refuse(format!("the labels are missing; give them with {LABELS_FILE}"));
    }
    // A damaged IDX or `.npy` header may state any count, so the file is checked to its end before memory is taken for
    // that many labels.
    if survey.is_none() {
        read_through(source)?;
    }
    let mut raw = RawLabels::of_target(count, survey, target)?;
    let mut ids = None;
    if let Some(survey) = survey {
        let id = schema.id.as_ref().filter(|id| has_files && survey.table.find(id).is_some());
        ids = id.map(|id| survey.table.cells(id)).transpose()?;
        if ids.is_none() && rival_id(&survey.table, &options.labels)?.is_some() {
            warning!(
                "ids_are_row_numbers",
                format!(
                    "{source}: the ids in {LABELS} are taken as row numbers, as the model was trained without {ID}"
                )
            );
        }
    }
    let originals = match survey {
        Some(survey) => originals::of_table(survey, [schema.id.as_ref().and_then(|id| survey.table.find(id)), target]),
        None if Format::of(source)? == Format::Idx => originals::of_idx(&[ImageStream::Idx(ImageFile::open(source)?)]),
        None => originals::of_arrays([(source.clone(), count)], ArrayFile::open(source)?.columns),
    };
    options.label_files(schema).add_to(&mut raw, count, &Ids::column(ids.as_deref()), originals)?;
    Ok(raw)
}

/// Reads an IDX or `.npy` file to its end without keeping anything, to check that it is complete.
fn read_through(source: &Source) -> Result<()> {
    if Format::of(source)? == Format::Idx {
        let mut file = ImageFile::open(source)?;
        let len = limits::chunk_len(file.size.bytes());
        (0..file.count).step_by(len).try_for_each(|_| file.read(len, &mut Vec::new()))
    } else {
        let mut file = ArrayFile::open(source)?;
        let len = limits::chunk_len(file.columns);
        (0..file.rows).step_by(len).try_for_each(|_| file.read(len, &mut Vec::new()))
    }
}
