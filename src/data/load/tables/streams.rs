//! Streaming the rows of a table or an array in a model's columns.

use super::turned::{ID_COLUMN, Sought, turned};
use crate::Result;
use crate::data::columns::{RowEncoder, Survey, push_texts, require_columns, text_positions};
use crate::data::dataset::{Examples, Mixed, Rows, Schema, Texts};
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
    /// Where the table has each of the model's columns of texts.
    texts: Vec<Option<usize>>,
}

impl TableStream {
    pub fn open(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Self> {
        let columns = schema.input.columns();
        let expected = Vec::from_iter(schema.input.column_names().chain(schema.id.as_deref()));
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
        let texts = text_positions(&survey, schema.input.text_columns(), &schema.optional_columns)?;
        Ok(Self { rows: survey.table.rows()?, survey, encoder, id, columns: columns.len(), texts })
    }
}

impl Stream for TableStream {
    fn count(&self) -> usize {
        self.survey.rows
    }

    fn read(&mut self, most: usize) -> Result<Piece> {
        let mut values = Vec::new();
        let mut ids = Vec::new();
        let mut texts = vec![Texts::default(); self.texts.len()];
        for row in self.rows.by_ref().take(limits::chunk_len(self.columns + texts.len()).min(most)) {
            let row = row?;
            self.encoder.encode(&row, &mut values);
            push_texts(&self.survey.table, &row, &self.texts, &mut texts);
            ids.extend(self.id.map(|id| row.get(id).to_owned()));
            if texts.iter().map(Texts::bytes).sum::<usize>() >= limits::CHUNK_VALUES {
                break;
            }
        }
        let rows = Rows { columns: self.columns, values };
        let examples = if texts.is_empty() { Examples::Rows(rows) } else { Examples::Mixed(Mixed { rows, texts }) };
        Ok(Piece { examples, ids, unreadable: Vec::new() })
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
