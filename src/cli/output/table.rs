//! Rows in the format that the user asked for.

use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::parquet_file::ParquetRows;
use super::workbook::Sheet;
use crate::cli::console::{printable, printable_json};
use crate::data::escape_cell;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum TableFormat {
    Csv,
    Tsv,
    /// One list of objects.
    Json,
    JsonLines,
    Workbook,
    Parquet,
}

impl TableFormat {
    /// The format for this file, or for standard output.
    pub fn of(path: Option<&Path>, json: bool) -> Self {
        if json { Self::Json } else { path.and_then(Self::named_by).unwrap_or(Self::Csv) }
    }

    /// The format that the file's extension names.
    pub fn named_by(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "json" => Some(Self::Json),
            "jsonl" => Some(Self::JsonLines),
            "xlsx" => Some(Self::Workbook),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }
}

/// A table that is being written.
pub struct Table<'a> {
    writer: Writer<'a>,
    /// The name to report a failure under.
    name: &'a Path,
    /// A terminal gets control codes escaped, and a file or a pipe gets them as they are.
    is_terminal: bool,
}

enum Writer<'a> {
    Delimited(Box<csv::Writer<&'a mut dyn Write>>),
    Json { out: &'a mut dyn Write, header: Vec<String>, separator: &'static str },
    JsonLines { out: &'a mut dyn Write, header: Vec<String> },
    Workbook { out: &'a mut dyn Write, sheet: Box<Sheet> },
    Parquet { out: &'a mut dyn Write, rows: ParquetRows },
}

impl<'a> Table<'a> {
    pub fn start(
        out: &'a mut dyn Write,
        name: &'a Path,
        format: TableFormat,
        header: Vec<String>,
        is_terminal: bool,
    ) -> Result<Self> {
        let failed = |cause| Error::write(name, cause);
        let delimited =
            |out, delimiter| Writer::Delimited(csv::WriterBuilder::new().delimiter(delimiter).from_writer(out).into());
        let first_row = header.iter().map(|name| name.as_str().into()).collect();
        let writer = match format {
            TableFormat::Csv => delimited(out, b','),
            TableFormat::Tsv => delimited(out, b'\t'),
            TableFormat::Json => {
                write!(out, "[").map_err(failed)?;
                Writer::Json { out, header, separator: "" }
            }
            TableFormat::JsonLines => Writer::JsonLines { out, header },
            TableFormat::Workbook => Writer::Workbook { out, sheet: Box::default() },
            TableFormat::Parquet => Writer::Parquet { out, rows: ParquetRows::new(header).map_err(failed)? },
        };
        let mut table = Self { writer, name, is_terminal };
        if matches!(table.writer, Writer::Delimited(_) | Writer::Workbook { .. }) {
            table.write(first_row)?;
        }
        Ok(table)
    }

    pub fn write(&mut self, row: Vec<Value>) -> Result<()> {
        let object = |header: &[String], row| Value::Object(header.iter().cloned().zip(row).collect());
        let written = match &mut self.writer {
            Writer::Delimited(writer) => write_record(writer, &row, self.is_terminal),
            Writer::Json { out, header, separator } => {
                let separator = std::mem::replace(separator, ",");
                let object = object(header, row).to_string();
                write!(out, "{separator}\n{}", if self.is_terminal { printable_json(&object) } else { object })
            }
            Writer::JsonLines { out, header } => writeln!(out, "{}", object(header, row)),
            Writer::Workbook { sheet, .. } => return sheet.add(&row, self.name),
            Writer::Parquet { rows, .. } => rows.add(&row),
        };
        written.map_err(|cause| Error::write(self.name, cause))
    }

    pub fn finish(self) -> Result<()> {
        let written = match self.writer {
            Writer::Delimited(mut writer) => writer.flush(),
            Writer::Json { out, .. } => writeln!(out, "\n]").and_then(|()| out.flush()),
            Writer::JsonLines { out, .. } => out.flush(),
            Writer::Workbook { out, sheet } => sheet.into_bytes().and_then(|bytes| out.write_all(&bytes)),
            Writer::Parquet { out, rows } => rows.finish(out),
        };
        written.map_err(|cause| Error::write(self.name, cause))
    }
}

fn write_record(writer: &mut csv::Writer<&mut dyn Write>, row: &[Value], is_terminal: bool) -> io::Result<()> {
    let mut digits = Vec::with_capacity(32);
    for cell in row {
        match cell {
            Value::String(text) if is_terminal => writer.write_field(printable(&escape_cell(text)))?,
            Value::String(text) => writer.write_field(escape_cell(text).as_bytes())?,
            Value::Null => writer.write_field("")?,
            number => {
                digits.clear();
                serde_json::to_writer(&mut digits, number)?;
                writer.write_field(&digits)?;
            }
        }
    }
    Ok(writer.write_record(None::<&[u8]>)?)
}
