//! Where a command's result goes, and rows as CSV or JSON.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::console::{STDOUT_NAME, Stdout, catch_interrupts};
use crate::data::escape_cell;
use crate::files::{folder_of, write_atomically};
use crate::model::FILE_NAME;
use crate::{Error, Result};

/// A file that appears whole or not at all, or standard output.
pub(super) struct Output<'a>(Option<&'a Path>);

impl<'a> Output<'a> {
    /// Finds out before the work whether `path` can be written, and that it is none of the `inputs`.
    pub fn reserve<'b>(path: Option<&'a PathBuf>, inputs: impl IntoIterator<Item = &'b PathBuf>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self(None)) };
        if let Ok(existing) = path.canonicalize() {
            let mut inputs = inputs.into_iter().flat_map(|input| [input.clone(), input.join(FILE_NAME)]);
            if !existing.is_file() || inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
                let problem = "is an input of this command, or not a plain file";
                return Err(Error::input(format!("{} {problem}; give the output another name", path.display())));
            }
        }
        tempfile::tempfile_in(folder_of(path)).map_err(|cause| Error::write(path, cause.kind()))?;
        Ok(Self(Some(path)))
    }

    pub fn path(&self) -> Option<&Path> {
        self.0
    }

    /// `fill` also gets the name to report a failure under.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write, &Path) -> Result<()>) -> Result<()> {
        let Some(path) = self.0 else { return fill(&mut Stdout, Path::new(STDOUT_NAME)) };
        catch_interrupts();
        write_atomically(path, |file| fill(file, path))
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|out, name| out.write_all(text.as_bytes()).map_err(|cause| Error::write(name, cause)))
    }

    /// `fill` passes each row to the function that it is given.
    pub fn write_table(
        &self,
        header: Vec<String>,
        json: bool,
        fill: impl FnOnce(&mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.write(|out, name| {
            let failed = |cause| Error::write(name, cause);
            let mut table = Table::start(out, header, json).map_err(failed)?;
            fill(&mut |row| table.write(row).map_err(failed))?;
            table.finish().map_err(failed)
        })
    }
}

/// Streams rows as CSV, or as one JSON list of objects.
enum Table<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Json { out: W, header: Vec<String>, separator: &'static str },
}

impl<W: Write> Table<W> {
    pub fn start(mut out: W, header: Vec<String>, json: bool) -> std::io::Result<Self> {
        if json {
            write!(out, "[")?;
            return Ok(Self::Json { out, header, separator: "" });
        }
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(header)?;
        Ok(Self::Csv(Box::new(writer)))
    }

    pub fn write(&mut self, row: Vec<Value>) -> std::io::Result<()> {
        match self {
            Self::Csv(writer) => {
                let mut digits = Vec::with_capacity(32);
                for cell in &row {
                    match cell {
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
            Self::Json { out, header, separator } => {
                let object = Value::Object(header.iter().cloned().zip(row).collect::<Map<_, _>>());
                write!(out, "{}\n{object}", std::mem::replace(separator, ","))
            }
        }
    }

    pub fn finish(self) -> std::io::Result<()> {
        match self {
            Self::Csv(mut writer) => writer.flush(),
            Self::Json { mut out, .. } => writeln!(out, "\n]").and_then(|()| out.flush()),
        }
    }
}
