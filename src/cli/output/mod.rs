//! Where a command's result goes. `protected.rs` says which files it may not replace, `table.rs` writes rows, and
//! `sorted.rs` sorts files into folders.

mod parquet_file;
mod protected;
mod sorted;
mod table;
mod workbook;

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub(super) use self::protected::Kind;
pub(super) use self::sorted::SortedFolder;
use self::table::{Table, TableFormat};
use super::console::{STDOUT_NAME, Stdout, catch_interrupts, for_stdout, is_terminal};
use crate::data::{Form, delimited, escape_cell, escape_table_cell, unambiguous};
use crate::files::{behind_links, folder_of, remove_leftovers, write_atomically};
use crate::{Error, Result};

// The flag of every command that writes a file.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Replacing {
    /// Replace the output file, even if it holds data or labels
    #[arg(long)]
    pub overwrite: bool,
}

/// A file that appears whole or not at all, or standard output.
pub(super) struct Output<'a>(Option<&'a Path>);

impl<'a> Output<'a> {
    /// Finds out before the work whether `path` can be written, and that writing it would destroy none of the user's
    /// data.
    pub fn reserve<'b>(
        path: Option<&'a PathBuf>,
        kind: Kind,
        Replacing { overwrite }: Replacing,
        inputs: impl IntoIterator<Item = &'b PathBuf>,
    ) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self(None)) };
        protected::check(path, kind, overwrite, inputs)?;
        tempfile::tempfile_in(folder_of(&behind_links(path))).map_err(|cause| Error::write(path, cause.kind()))?;
        remove_leftovers(path);
        Ok(Self(Some(path)))
    }

    pub fn path(&self) -> Option<&Path> {
        self.0
    }

    /// Whether the output is shown on a terminal, which acts on control codes.
    pub fn is_terminal(&self) -> bool {
        self.0.is_none() && is_terminal()
    }

    /// Whether the file's extension promises a table.
    pub fn is_named_as_table(&self) -> bool {
        self.0.is_some_and(|path| TableFormat::named_by(path).is_some())
    }

    /// Whether a table would be written as delimited text.
    pub fn is_text(&self, json: bool) -> bool {
        matches!(TableFormat::of(self.0, json), TableFormat::Csv | TableFormat::Tsv)
    }

    /// `fill` also gets the name to report a failure under.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write, &Path) -> Result<()>) -> Result<()> {
        let Some(path) = self.0 else { return fill(&mut Stdout, Path::new(STDOUT_NAME)) };
        catch_interrupts();
        write_atomically(path, |file| fill(file, path))
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        let text = if self.0.is_none() { for_stdout(text) } else { text.into() };
        self.write(|out, name| out.write_all(text.as_bytes()).map_err(|cause| Error::write(name, cause)))
    }

    /// Writes JSON if `json` is set, and otherwise the format that the file's extension names, or else CSV. `fill`
    /// passes each row to the function that it is given.
    pub fn write_table(
        &self,
        header: Vec<String>,
        json: bool,
        fill: impl FnOnce(&mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let format = TableFormat::of(self.0, json);
        self.write(|out, name| {
            let mut table = Table::start(out, name, format, header, self.is_terminal())?;
            fill(&mut |row| table.write(row))?;
            table.finish()
        })
    }

    /// Writes rows that will be appended to a table of this `form`. `rows` gets the separator, if they are written as
    /// text.
    pub fn write_in_form(
        &self,
        form: &Form,
        json: bool,
        rows: impl FnOnce(Option<u8>) -> Vec<Vec<Value>>,
    ) -> Result<()> {
        let header = Vec::from_iter(form.columns.iter().map(|(name, _)| name.clone()));
        let separator = match TableFormat::of(self.0, json) {
            TableFormat::Csv => form.separator.unwrap_or(b','),
            TableFormat::Tsv => b'\t',
            TableFormat::Json | TableFormat::JsonLines | TableFormat::Workbook | TableFormat::Parquet => {
                return self.write_table(header, json, |write_row| rows(None).into_iter().try_for_each(write_row));
            }
        };
        let header = form.has_header.then(|| Vec::from_iter(header.into_iter().map(Value::from)));
        let bytes = delimited(header.into_iter().chain(rows(Some(separator))), separator, escape_table_cell)?;
        self.write_text(&String::from_utf8_lossy(&bytes))
    }

    /// Like [`write_label_table`](Self::write_label_table), for a table that shows cells of data with decimal commas.
    /// In a text file its own numbers then get commas too, as no spreadsheet reads both kinds in one file.
    pub fn write_with_decimal_commas(&self, header: Vec<String>, json: bool, rows: Vec<Vec<Value>>) -> Result<()> {
        if !self.is_text(json) {
            return self.write_label_table(header, json, rows);
        }
        let with_comma = |cell: Value| if cell.is_f64() { unambiguous(cell).replace('.', ",").into() } else { cell };
        let rows = rows.into_iter().map(|row| row.into_iter().map(with_comma).collect());
        let header = Vec::from_iter(header.into_iter().map(Value::from));
        let separator = if matches!(TableFormat::of(self.0, json), TableFormat::Tsv) { b'\t' } else { b',' };
        let bytes = delimited([header].into_iter().chain(rows), separator, escape_table_cell)?;
        self.write_text(&String::from_utf8_lossy(&bytes))
    }

    /// Writes a table that the user will fill in and give back as a label file.
    ///
    /// Reading a label file of any format takes the apostrophe off a cell like `'=x`, since CSV puts it there and a
    /// spreadsheet keeps it. So text that really begins with an apostrophe gets a second apostrophe, in the other
    /// formats as in CSV.
    pub fn write_label_table(&self, header: Vec<String>, json: bool, mut rows: Vec<Vec<Value>>) -> Result<()> {
        let is_for_a_program = json && self.0.is_none();
        if !is_for_a_program && !self.is_text(json) {
            for cell in rows.iter_mut().flatten() {
                if let Some(text) = cell.as_str().filter(|text| text.starts_with('\'')) {
                    *cell = escape_cell(text).into_owned().into();
                }
            }
        }
        self.write_table(header, json, |write_row| rows.into_iter().try_for_each(write_row))
    }
}
