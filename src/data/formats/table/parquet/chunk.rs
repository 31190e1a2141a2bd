//! One column of one row group, read row by row.
//!
//! Parquet stores only the values that are there. Beside them, a *definition level* says whether each place holds a
//! value, and a *repetition level* of 0 marks the first place of a row.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;

use super::fields::Leaf;
use super::values::{Raw, Value};
use crate::data::io::limits;

const LISTS_AT_ONCE: usize = 64;

pub struct Chunk {
    reader: ColumnReader,
    leaf: Leaf,
    batch: Batch,
}

/// Some whole rows, and how far they have been read.
#[derive(Default)]
struct Batch {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: std::vec::IntoIter<Raw>,
    places: usize,
    done: usize,
}

impl Chunk {
    pub fn open(group: &dyn RowGroupReader, leaf: &Leaf) -> Result<Self> {
        Ok(Self { reader: group.get_column_reader(leaf.position)?, leaf: leaf.clone(), batch: Batch::default() })
    }

    /// Visits the next row's value, or each item of its list, and returns their number. When the batch is used up, the
    /// next `rows` rows are decoded.
    pub fn next_row(&mut self, rows: usize, mut visit: impl FnMut(Value) -> Result<()>) -> Result<usize> {
        if self.batch.done == self.batch.places {
            self.batch = self.decode(rows.max(1))?;
        }
        let batch = &mut self.batch;
        let descriptor = &self.leaf.descriptor;
        let mut items = 0;
        loop {
            let definition = batch.definitions.get(batch.done).copied().unwrap_or(0);
            // A list that is empty or null has a place, but no item.
            if definition >= descriptor.repeated_ancestor_def_level() {
                let raw = (definition == descriptor.max_def_level()).then(|| batch.values.next().ok_or_else(too_short));
                visit(Value { raw: raw.transpose()?, meaning: self.leaf.meaning })?;
                items += 1;
            }
            batch.done += 1;
            if batch.repetitions.get(batch.done).is_none_or(|&level| level == 0) {
                return Ok(items);
            }
        }
    }

    /// The next row's list as JSON, or a blank if the list is null.
    pub fn next_list(&mut self) -> Result<String> {
        let mut items = Vec::new();
        let mut bytes = 0;
        self.next_row(LISTS_AT_ONCE, |value| {
            let mut text = String::new();
            if bytes <= limits::ROW_BYTES {
                value.write(&mut text)?;
                bytes += text.len() + 1;
                items.push(text);
            }
            Ok(())
        })?;
        // An empty list is defined one level short of its items, and a null list is defined less still.
        let definition = self.batch.definitions.get(self.batch.done - 1).copied().unwrap_or(0);
        let is_null = definition + 1 < self.leaf.descriptor.repeated_ancestor_def_level();
        Ok(if is_null { String::new() } else { serde_json::Value::from(items).to_string() })
    }

    fn decode(&mut self, rows: usize) -> Result<Batch> {
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => Batch::read(reader, rows, Raw::Boolean),
            ColumnReader::Int32ColumnReader(reader) => Batch::read(reader, rows, |it| Raw::Integer(it.into())),
            ColumnReader::Int64ColumnReader(reader) => Batch::read(reader, rows, Raw::Integer),
            ColumnReader::Int96ColumnReader(reader) => Batch::read(reader, rows, |it| Raw::Integer(it.to_micros())),
            ColumnReader::FloatColumnReader(reader) => Batch::read(reader, rows, Raw::Single),
            ColumnReader::DoubleColumnReader(reader) => Batch::read(reader, rows, Raw::Double),
            ColumnReader::ByteArrayColumnReader(reader) => Batch::read(reader, rows, Raw::Bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                Batch::read(reader, rows, |it| Raw::Bytes(it.into()))
            }
        }
    }
}

impl Batch {
    fn read<T: DataType>(reader: &mut ColumnReaderImpl<T>, rows: usize, wrap: fn(T::T) -> Raw) -> Result<Self> {
        let mut definitions = Vec::new();
        let mut repetitions = Vec::new();
        let mut values = Vec::new();
        let (_, _, places) = reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        let values = Vec::from_iter(values.into_iter().map(wrap)).into_iter();
        if places == 0 { Err(too_short()) } else { Ok(Self { definitions, repetitions, values, places, done: 0 }) }
    }
}

fn too_short() -> ParquetError {
    ParquetError::General("a column has too few values".into())
}
