//! Texts from a table's column or from `.txt` files.

use std::collections::VecDeque;

use super::text_column::{TextColumns, is_one_text, open_table, piped_text};
use crate::Result;
use crate::data::columns::Survey;
use crate::data::dataset::{Examples, Texts};
use crate::data::formats::{File, Flaw, Folder, Format, Records, TableOptions};
use crate::data::io::{Source, limits};
use crate::data::load::readable::{Piece, Stream};
use crate::notices::note;
use crate::parallel;
use crate::settings::{NO_HEADER, SHEET, TEXT};

/// How many files are read in parallel.
const BATCH: usize = 32;

/// The texts of a table or a folder, read in order. A folder's files are read in batches, and `ahead` holds those that
/// have not been handed out yet.
pub enum TextStream {
    Table { survey: Box<Survey>, rows: Records, column: usize, id: Option<usize> },
    Files { folder: Folder, done: usize, ahead: VecDeque<Result<String, Flaw>> },
}

impl TextStream {
    /// Opens a table, a folder, or one text in a `.txt` file or on standard input.
    pub fn open(source: &Source, options: &TableOptions, columns: TextColumns) -> Result<Self> {
        let is_folder = source.folder().is_some();
        if is_folder || is_one_text(source, options, columns) {
            if let Some(setting) = options.sheet.as_ref().map(|_| SHEET).or(columns.named.map(|_| TEXT)) {
                return source.refuse(format!("{setting} is for tables; leave it out"));
            }
            if !is_folder {
                note!(
                    "lines_as_one_text",
                    format!("{source}: read as one text"),
                    format!("for one per row, give a .csv file with a header, or pass {NO_HEADER}")
                );
            }
            return Ok(Self::of_folder(Folder::open(source)?.into_texts()?));
        }
        if !matches!(Format::of(source)?, Format::Table(_)) {
            return source.refuse("texts are needed here; give a table, a folder of .txt files or one .txt file");
        }
        let text = piped_text(source, options, columns)?;
        let (table, column) = open_table(text.as_ref().unwrap_or(source), options, columns, &[])?;
        Self::of_table(Survey::new(table)?, column, columns.id)
    }

    pub fn of_folder(folder: Folder) -> Self {
        Self::Files { folder, done: 0, ahead: VecDeque::new() }
    }

    pub fn of_table(survey: Survey, column: usize, id: Option<&str>) -> Result<Self> {
        survey.require_computed(column)?;
        let id = id.and_then(|id| survey.table.find(id));
        Ok(Self::Table { rows: survey.table.rows()?, survey: Box::new(survey), column, id })
    }
}

impl Stream for TextStream {
    fn survey(&self) -> Option<&Survey> {
        if let Self::Table { survey, .. } = self { Some(survey) } else { None }
    }

    fn folder(&self) -> Option<&Folder> {
        if let Self::Files { folder, .. } = self { Some(folder) } else { None }
    }

    fn count(&self) -> usize {
        match self {
            Self::Table { survey, .. } => survey.rows,
            Self::Files { folder, .. } => folder.files.len(),
        }
    }

    /// Reads up to `most` further texts, or fewer if they are long. An unreadable file gives an empty text.
    fn read(&mut self, most: usize) -> Result<Piece> {
        let mut texts = Texts::default();
        let mut ids = Vec::new();
        let mut unreadable = Vec::new();
        while texts.len() < most.min(limits::CHUNK_LEN) && texts.bytes() < limits::CHUNK_VALUES {
            match self {
                Self::Table { rows, column, id, .. } => {
                    let Some(row) = rows.next().transpose()? else { break };
                    texts.push(row.get(*column));
                    ids.extend(id.map(|id| row.get(id).to_owned()));
                    unreadable.push(false);
                }
                Self::Files { folder, done, ahead } => {
                    if ahead.is_empty() {
                        let rest = &folder.files[*done..];
                        *ahead = parallel::map(&rest[..rest.len().min(BATCH)], File::read_text).into();
                    }
                    let Some(text) = ahead.pop_front() else { break };
                    let text = text.map_err(|flaw| folder.unreadable.add(&folder.files[*done].id, flaw));
                    texts.push(text.as_deref().unwrap_or_default());
                    unreadable.push(text.is_err());
                    *done += 1;
                }
            }
        }
        Ok(Piece { examples: Examples::Texts(texts), ids, unreadable })
    }
}
