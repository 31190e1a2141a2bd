//! Streaming the rows of a table or an array in a model's columns.

use super::turned::{ID_COLUMN, Sought, turned};
use crate::Result;
use crate::data::columns::{RowEncoder, Survey, require_columns};
use crate::data::dataset::{Examples, Rows, Schema};
use crate::data::formats::{ArrayFile, Records, Table};
use crate::data::io::{Source, limits};
use crate::data::labels::RowFinder;
use crate::data::load::readable::{Piece, Stream};
use crate::data::load::{ReaderOptions, originals};
use crate::data::strings::Notation;

pub struct TableStream {
    survey: Survey,
    rows: Records,
    encoder: RowEncoder,
    id: Option<usize>,
    columns: usize,
}

impl TableStream {
    pub fn open(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Self> {
        let columns = schema.input.columns();
        let expected = Vec::from_iter(columns.iter().map(|column| column.name.as_str()).chain(schema.id.as_deref()));
        let table = Table::open(source, &options.table_options(schema), &expected)?;
        let sought = Sought { column: expected.first().copied(), ..Sought::default() };
        let upright = turned(&table, &options.table_options(schema), sought)?;
        let id = if upright.is_some() { Some(ID_COLUMN) } else { schema.id.as_deref() };
        let table = upright.unwrap_or(table);
        let required = columns.iter().filter(|column| !schema.optional_columns.contains(&column.name));
        require_columns(&table, &Vec::from_iter(required.cloned()))?;
        let survey = if options.with_labels { Survey::to_hold(table) } else { Survey::new(table) }?.require_rows()?;
        let id = id.and_then(|id| survey.table.find(id));
        let encoder =
            RowEncoder::new(&survey, columns, &schema.style)?.expecting_new(columns, &schema.optional_columns);
        Ok(Self { rows: survey.table.rows()?, survey, encoder, id, columns: columns.len() })
    }
}

impl Stream for TableStream {
    fn count(&self) -> usize {
        self.survey.rows
    }

    fn read(&mut self, most: usize) -> Result<Piece> {
        let mut values = Vec::new();
        let mut ids = Vec::new();
        for row in self.rows.by_ref().take(limits::chunk_len(self.columns).min(most)) {
            let row = row?;
            self.encoder.encode(&row, &mut values);
            ids.extend(self.id.map(|id| row.get(id).to_owned()));
        }
        Ok(Piece { examples: Examples::Rows(Rows { columns: self.columns, values }), ids, unreadable: Vec::new() })
    }

    fn survey(&self) -> Option<&Survey> {
        Some(&self.survey)
    }
}

pub struct ArrayStream {
    source: Source,
    file: ArrayFile,
    columns: Vec<usize>,
    notation: Notation,
}

impl ArrayStream {
    /// The model's columns are named by their index in the array that it was trained on, which had this `width`.
    pub fn open(source: &Source, schema: &Schema, width: usize) -> Result<Self> {
        let file = ArrayFile::open(source)?;
        let indices = schema.input.columns().iter().map(|column| column.name.parse().ok().filter(|&i| i < width));
        let Some(columns) = indices.collect::<Option<_>>().filter(|_| file.columns == width) else {
            let problem = format!("it has {} columns, but the model was trained on {width}", file.columns);
            return source.refuse(format!("{problem}; make them match"));
        };
        Ok(Self { source: source.clone(), file, columns, notation: Notation::new(&schema.style.missing) })
    }
}

impl Stream for ArrayStream {
    fn count(&self) -> usize {
        self.file.rows
    }

    fn read(&mut self, _: usize) -> Result<Piece> {
        let mut all = Vec::new();
        self.file.read(limits::chunk_len(self.file.columns), &mut all)?;
        self.notation.blank_missing_codes(&mut all);
        let values = all.chunks_exact(self.file.columns).flat_map(|row| self.columns.iter().map(|&c| row[c])).collect();
        let examples = Examples::Rows(Rows { columns: self.columns.len(), values });
        Ok(Piece { examples, ids: Vec::new(), unreadable: Vec::new() })
    }

    fn originals(&self) -> Result<RowFinder> {
        // A damaged header may state any count, so the file is read to its end before memory is taken for that many
        // labels.
        let mut file = ArrayFile::open(&self.source)?;
        let len = limits::chunk_len(file.columns);
        (0..file.rows).step_by(len).try_for_each(|_| file.read(len, &mut Vec::new()))?;
        Ok(originals::of_arrays([(self.source.clone(), file.rows)], file.columns))
    }
}
