//! Rows as a Parquet file.
//!
//! A column's type must be known before its first value is written, and a later row may need a wider type. So the rows
//! wait in a temporary file, and memory holds one row group at a time.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};

use parquet::basic::{Compression, LogicalType, Type as PhysicalType};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use serde_json::Value;

const CELLS_IN_GROUP: usize = 1 << 18;

/// A column's type. Each variant can hold the values of the earlier variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Blank,
    Whole,
    Number,
    Text,
}

pub struct ParquetRows {
    columns: Vec<(String, Kind)>,
    waiting: BufWriter<File>,
}

impl ParquetRows {
    pub fn new(header: Vec<String>) -> io::Result<Self> {
        let columns = header.into_iter().map(|name| (name, Kind::Blank)).collect();
        Ok(Self { columns, waiting: BufWriter::new(tempfile::tempfile()?) })
    }

    pub fn add(&mut self, row: &[Value]) -> io::Result<()> {
        for ((_, kind), cell) in self.columns.iter_mut().zip(row) {
            *kind = (*kind).max(match cell {
                Value::Null => Kind::Blank,
                Value::Number(number) if number.is_i64() => Kind::Whole,
                Value::Number(_) => Kind::Number,
                _ => Kind::Text,
            });
        }
        Ok(serde_json::to_writer(&mut self.waiting, row)?)
    }

    pub fn finish(self, out: &mut dyn Write) -> io::Result<()> {
        let mut waiting = self.waiting.into_inner()?;
        waiting.rewind()?;
        let mut rows = serde_json::Deserializer::from_reader(BufReader::new(waiting)).into_iter::<Vec<Value>>();
        let fields =
            self.columns.iter().map(|(name, kind)| field(name, *kind).map(Into::into)).collect::<Result<_>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        // The writer needs a sink that can go to another thread, so it fills a buffer that is emptied after each group.
        let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
        loop {
            let group = rows.by_ref().take(CELLS_IN_GROUP.div_ceil(self.columns.len().max(1)));
            let group = group.collect::<serde_json::Result<Vec<_>>>()?;
            if group.is_empty() {
                out.write_all(&writer.into_inner()?)?;
                return out.flush();
            }
            let mut columns = writer.next_row_group()?;
            for (index, (_, kind)) in self.columns.iter().enumerate() {
                let Some(column) = columns.next_column()? else { break };
                write_column(column, *kind, &Vec::from_iter(group.iter().map(|row| &row[index])))?;
            }
            columns.close()?;
            out.write_all(&std::mem::take(writer.inner_mut()))?;
        }
    }
}

fn field(name: &str, kind: Kind) -> Result<Type> {
    let (physical, logical) = match kind {
        // Parquet's type of nulls lets the user fill the column with numbers or with names.
        Kind::Blank => (PhysicalType::INT32, Some(LogicalType::Unknown)),
        Kind::Whole => (PhysicalType::INT64, None),
        Kind::Number => (PhysicalType::DOUBLE, None),
        Kind::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
    };
    Type::primitive_type_builder(name, physical).with_logical_type(logical).build()
}

fn write_column(column: SerializedColumnWriter, kind: Kind, cells: &[&Value]) -> Result<()> {
    let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), Into::into);
    match kind {
        Kind::Blank => write_typed::<Int32Type>(column, cells, |_| 0),
        Kind::Whole => write_typed::<Int64Type>(column, cells, |cell| cell.as_i64().unwrap_or_default()),
        Kind::Number => write_typed::<DoubleType>(column, cells, |cell| cell.as_f64().unwrap_or_default()),
        Kind::Text => write_typed::<ByteArrayType>(column, cells, |cell| text(cell).into_bytes().into()),
    }
}

fn write_typed<T: DataType>(
    mut column: SerializedColumnWriter,
    cells: &[&Value],
    convert: impl Fn(&Value) -> T::T,
) -> Result<()> {
    let definitions = Vec::from_iter(cells.iter().map(|cell| i16::from(!cell.is_null())));
    let values = Vec::from_iter(cells.iter().filter(|cell| !cell.is_null()).map(|cell| convert(cell)));
    column.typed::<T>().write_batch(&values, Some(&definitions), None)?;
    column.close()
}
