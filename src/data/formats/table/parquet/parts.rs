//! A table in one Parquet file, or in a folder of them as Spark, Hive and pyarrow write it.
//!
//! The parts are joined by the names of their columns. A folder like `site=a` gives the rows below it the column
//! `site`.

use std::collections::HashMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::file::ParquetFile;
use crate::Result;
use crate::data::formats::table::{Record, Records};
use crate::data::io::Source;
use crate::data::strings::NameIndex;

/// The name of the folder for rows that have no value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct ParquetTable {
    parts: Vec<Part>,
    names: Vec<String>,
}

struct Part {
    file: Arc<ParquetFile>,
    /// The cells that its folders' names give each row, after the file's own.
    of_folders: Vec<String>,
    /// The table's column for each cell of a row: first the file's cells, then the folders' cells.
    columns: Vec<usize>,
}

impl ParquetTable {
    /// The lists that are named in `whole` stay one cell.
    pub fn open(source: &Source, whole: &NameIndex) -> Result<Arc<Self>> {
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let mut parts = Vec::new();
        for (folders, part) in source.parquet_parts().unwrap_or_else(|| vec![(Vec::new(), source.clone())]) {
            let file = ParquetFile::open(&part, whole)?;
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let mut own = file.column_names();
            let mut of_folders = Vec::new();
            for (name, value) in folders.iter().filter_map(|folder| folder.split_once('=')) {
                if !own.contains(&decode(name)) {
                    own.push(decode(name));
                    of_folders.push(if value == NO_VALUE { String::new() } else { decode(value) });
                }
            }
            // The first part's names are taken as they are, so that a repeated name is refused as in any header.
            let column = |name: String| match known.get(&name).filter(|_| !parts.is_empty()) {
                Some(&column) => column,
                None => {
                    known.insert(name.clone(), names.len());
                    names.push(name);
                    names.len() - 1
                }
            };
            let columns = own.into_iter().map(column).collect();
            parts.push(Part { file, of_folders, columns });
        }
        Ok(Self { parts, names }.into())
    }

    /// The first file. Its metadata, such as which columns are an index or categories, is used for all parts.
    pub fn first(&self) -> &ParquetFile {
        &self.parts[0].file
    }

    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.file.rows).sum()
    }

    pub fn header(&self) -> Record {
        Record { line: 0, cells: self.names.iter().collect() }
    }

    pub fn records(self: &Arc<Self>) -> Result<Records> {
        if let [only] = &self.parts[..]
            && only.of_folders.is_empty()
        {
            return only.file.records();
        }
        let table = self.clone();
        let rows = (0..self.parts.len()).flat_map(move |index| {
            let table = table.clone();
            let rows = table.parts[index].file.records().unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
            rows.map(move |row| {
                let row = row?;
                let Part { of_folders, columns, .. } = &table.parts[index];
                let mut cells = vec![""; table.names.len()];
                let own = row.cells.iter().chain(of_folders.iter().map(String::as_str));
                own.zip(columns).for_each(|(cell, &column)| cells[column] = cell);
                Ok(cells.into())
            })
        });
        Ok(Box::new((1..).zip(rows).map(|(line, cells)| cells.map(|cells| Record { line, cells }))))
    }
}
