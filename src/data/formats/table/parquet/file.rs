//! One Parquet file. A pass holds one page of each column at a time, however large the file and its row groups are.

use std::fmt::Display;
use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use csv::StringRecord;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::chunk::Chunk;
use super::fields::{self, Field, Stored};
use crate::data::formats::table::{Record, Records};
use crate::data::io::{Source, limits};
use crate::data::strings::{NameIndex, quote};
use crate::{Error, Result};

/// How many cells are decoded at a time.
const BATCH_CELLS: usize = 1 << 16;

pub struct ParquetFile {
    source: Source,
    /// The whole file, if it is a pipe or gzipped and so cannot be read from its end.
    held: Option<Bytes>,
    fields: Vec<Field>,
    /// The columns whose values cannot be cells.
    pub unsupported: Vec<String>,
    pub rows: u64,
}

impl ParquetFile {
    pub fn open(source: &Source, whole: &NameIndex) -> Result<Arc<Self>> {
        let is_file = source.file_path().is_some_and(|path| path.is_file());
        let is_seekable = is_file && source.head(source.open_seekable()?, 3)? == b"PAR";
        let held = (!is_seekable).then(|| source.head(source.open()?, limits::FILE_BYTES + 1)).transpose()?;
        if held.as_ref().is_some_and(|bytes| bytes.len() as u64 > limits::FILE_BYTES) {
            let limit = limits::FILE_BYTES >> 30;
            return source.refuse(format!("Parquet in a pipe or in gzip may have {limit} GiB; give the plain file"));
        }
        let held = held.map(Bytes::from);
        let mut file = Self { source: source.clone(), held, fields: Vec::new(), unsupported: Vec::new(), rows: 0 };
        source.decode(|| {
            let reader = &*file.reader()?;
            file.rows = file.checked_rows(reader)?;
            (file.fields, file.unsupported) = fields::of(reader.metadata().file_metadata());
            file.fields.iter_mut().filter(|field| whole.find(&field.name).is_some()).for_each(Field::keep_whole);
            (0..file.fields.len()).try_for_each(|field| file.survey(reader, field))?;
            file.check_size(file.width())
        })?;
        Ok(file.into())
    }

    /// Each pass opens the file anew, since readers of one open file would share its position.
    fn reader(&self) -> Result<Box<dyn FileReader>> {
        let opened: parquet::errors::Result<Box<dyn FileReader>> = match (&self.held, self.source.file_path()) {
            (None, Some(path)) => {
                let file = File::open(path).map_err(|cause| self.source.error(cause))?;
                SerializedFileReader::new(file).map(|reader| Box::new(reader) as _)
            }
            (held, _) => SerializedFileReader::new(held.clone().unwrap_or_default()).map(|it| Box::new(it) as _),
        };
        opened.map_err(|cause| self.damaged(cause))
    }

    fn damaged(&self, cause: impl Display) -> Error {
        let cause = quote(cause.to_string().trim_start_matches("Parquet error: "));
        self.source.error(format!("the Parquet file is cut short or damaged ({cause}); copy or export it again"))
    }

    fn too_large<T>(&self) -> Result<T> {
        let limit = limits::UNPACKED_BYTES >> 30;
        self.source.refuse(format!("as text it would be over the limit of {limit} GiB; split it, or use a sample"))
    }

    /// A small file can state any size, so that is checked before anything is unpacked.
    fn checked_rows(&self, reader: &dyn FileReader) -> Result<u64> {
        let mut rows = 0u64;
        let mut values = 0u64;
        let mut bytes = 0u64;
        for group in reader.metadata().row_groups() {
            rows = rows.saturating_add(u64::try_from(group.num_rows()).map_err(|cause| self.damaged(cause))?);
            for column in group.columns() {
                values = values.saturating_add(column.num_values().unsigned_abs());
                bytes = bytes.saturating_add(column.uncompressed_size().unsigned_abs());
            }
        }
        if bytes > limits::UNPACKED_BYTES || rows.max(values) > limits::PARQUET_CELLS {
            return self.too_large();
        } else if values > rows.max(1) * limits::COLUMNS as u64 {
            self.check_size(usize::MAX)?;
        }
        Ok(rows)
    }

    fn check_size(&self, width: usize) -> Result<()> {
        if width > limits::COLUMNS {
            let problem = format!("its columns and list items are over the limit of {}", limits::COLUMNS);
            return self.source.refuse(format!("{problem}; keep fewer"));
        }
        if self.rows * width as u64 > limits::PARQUET_CELLS { self.too_large() } else { Ok(()) }
    }

    fn width(&self) -> usize {
        self.fields.iter().map(|field| field.width).sum()
    }

    /// Finds what only a field's values can tell: its longest list, or whether its categories are all numbers.
    fn survey(&mut self, reader: &dyn FileReader, index: usize) -> Result<()> {
        let field = &self.fields[index];
        let Some(leaf) = field.stored.leaf().filter(|_| !field.is_whole_list) else { return Ok(()) };
        let mut width = field.width;
        let mut are_numbers = field.is_categorical;
        let mut text = String::new();
        let mut values = 0;
        for group in (0..reader.num_row_groups()).filter(|_| leaf.is_list() || field.is_categorical) {
            let group = reader.get_row_group(group).map_err(|cause| self.damaged(cause))?;
            let mut chunk = Chunk::open(&*group, leaf).map_err(|cause| self.damaged(cause))?;
            for _ in 0..group.metadata().num_rows() {
                let items = chunk.next_row(BATCH_CELLS / width.max(1024), |value| {
                    text.clear();
                    are_numbers = are_numbers && value.write(&mut text).is_ok() && is_blank_or_number(&text);
                    Ok(())
                });
                let items = items.map_err(|cause| self.damaged(cause))?;
                (width, values) = (width.max(items), values + items.max(1));
                self.check_size(width)?;
                if !leaf.is_list() && !are_numbers {
                    break;
                }
            }
        }
        if width * self.rows as usize > limits::FREE_PADDED_CELLS.max(limits::CELLS_PER_VALUE * values)
            && leaf.is_list()
        {
            let problem =
                format!("the longest list in column {} has {width} items, and most have far fewer", quote(&field.name));
            let limit = format!("so its columns would have over {} cells for each value", limits::CELLS_PER_VALUE);
            return self.source.refuse(format!("{problem}, {limit}; cut the long lists, or drop the column"));
        }
        (self.fields[index].width, self.fields[index].is_categorical) = (width, are_numbers);
        Ok(())
    }

    pub fn column_names(&self) -> Vec<String> {
        self.fields.iter().flat_map(Field::names).collect()
    }

    /// The columns that the writer marks as categories, and that would otherwise be read as numbers.
    pub fn categories(&self) -> Vec<usize> {
        let each = self.fields.iter().flat_map(|field| std::iter::repeat_n(field.is_categorical, field.width));
        each.enumerate().filter_map(|(column, is_categorical)| is_categorical.then_some(column)).collect()
    }

    /// How many of the first columns are the index of a pandas frame.
    pub fn index_columns(&self) -> usize {
        self.fields.iter().take_while(|field| field.is_index).map(|field| field.width).sum()
    }

    pub fn records(self: &Arc<Self>) -> Result<Records> {
        let file = self.clone();
        let reader = self.source.decode(|| self.reader())?;
        let batch = (BATCH_CELLS / self.width().max(1)).clamp(1, 1024);
        let mut pass = Pass { file, reader, batch, chunks: Vec::new(), groups: 0, left_in_group: 0, done: 0, bytes: 0 };
        let source = self.source.clone();
        Ok(Box::new(std::iter::from_fn(move || {
            let row = (pass.done < pass.file.rows).then(|| source.decode(|| pass.next_record()))?;
            Some(row.inspect_err(|_| pass.done = pass.file.rows))
        })))
    }
}

fn is_blank_or_number(text: &str) -> bool {
    text.is_empty() || text.parse::<f64>().is_ok()
}

struct Pass {
    file: Arc<ParquetFile>,
    reader: Box<dyn FileReader>,
    /// The rows to decode at a time.
    batch: usize,
    /// For each field that has values in the file, its part of the current row group.
    chunks: Vec<Chunk>,
    /// How many row groups have been opened.
    groups: usize,
    left_in_group: i64,
    /// The rows so far, and their size as text.
    done: u64,
    bytes: u64,
}

impl Pass {
    fn next_record(&mut self) -> Result<Record> {
        let file = &*self.file;
        while self.left_in_group == 0 {
            let group = self.reader.get_row_group(self.groups).map_err(|cause| file.damaged(cause))?;
            let chunks = file.fields.iter().filter_map(|field| Some(Chunk::open(&*group, field.stored.leaf()?)));
            self.chunks = chunks.collect::<Result<_, _>>().map_err(|cause| file.damaged(cause))?;
            self.left_in_group = group.metadata().num_rows();
            self.groups += 1;
        }
        let mut cells = StringRecord::new();
        let mut text = String::new();
        let mut chunks = self.chunks.iter_mut();
        for field in &file.fields {
            let end = cells.len() + field.width;
            if let Stored::Range { start, step } = field.stored {
                cells.push_field(&(i128::from(start) + i128::from(step) * i128::from(self.done)).to_string());
            } else if field.is_whole_list
                && let Some(chunk) = chunks.next()
            {
                cells.push_field(&chunk.next_list().map_err(|cause| file.damaged(cause))?);
            } else if let Some(chunk) = chunks.next() {
                let items = chunk.next_row(self.batch, |value| {
                    text.clear();
                    if cells.as_slice().len() <= limits::ROW_BYTES {
                        value.write(&mut text)?;
                    }
                    cells.push_field(&text);
                    Ok(())
                });
                items.map_err(|cause| file.damaged(cause))?;
            }
            (cells.len()..end).for_each(|_| cells.push_field(""));
            cells.truncate(end);
        }
        self.left_in_group -= 1;
        self.done += 1;
        self.bytes += cells.as_slice().len() as u64;
        if cells.as_slice().len() > limits::ROW_BYTES {
            let problem = format!("row {} is over the limit of {} MiB", self.done, limits::ROW_BYTES >> 20);
            return file.source.refuse(format!("{problem}; shorten or remove it"));
        }
        if self.bytes > limits::UNPACKED_BYTES { file.too_large() } else { Ok(Record { line: self.done, cells }) }
    }
}
