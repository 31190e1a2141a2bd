//! Tables, texts, arrays, series and IDX images, all seen as rows of hashed cells.

use std::collections::{BTreeMap, HashMap};
use std::iter;

use super::cell::{self, CellHash, Conventions};
use super::digits::hash;
use crate::data::columns::Survey;
use crate::data::dataset::ColumnKind;
use crate::data::formats::{ArrayFile, File, ImageFile, Table};
use crate::data::io::Source;
use crate::data::strings::{Convention, fold};
use crate::{Error, Result};

pub type Row = Vec<CellHash>;
type Rows<'a> = Box<dyn Iterator<Item = Result<Row>> + 'a>;

/// One of the files or folders that the examples come from.
pub enum Part {
    Table {
        table: Box<Table>,
        rows: usize,
        conventions: Vec<Conventions>,
    },
    TextFiles(Vec<File>),
    Array {
        source: Source,
        rows: usize,
    },
    Idx {
        source: Source,
        rows: usize,
    },
    /// Examples that are known only by a hash of their values.
    Hashed(Vec<u64>),
    /// A number of examples that have no cells.
    Blank(usize),
}

impl Part {
    pub fn of_table(survey: &Survey) -> Self {
        let of_kind = |column, kind| survey.evident_convention(column, &kind).unwrap_or(Convention::American);
        let conventions = (0..survey.table.header.len()).map(|column| Conventions {
            numbers: of_kind(column, ColumnKind::Number),
            dates: of_kind(column, ColumnKind::Date { day_first: None }),
        });
        Self::Table { table: survey.table.clone().into(), rows: survey.rows, conventions: conventions.collect() }
    }

    fn len(&self) -> usize {
        match self {
            Self::Table { rows, .. } | Self::Array { rows, .. } | Self::Idx { rows, .. } | Self::Blank(rows) => *rows,
            Self::TextFiles(files) => files.len(),
            Self::Hashed(hashes) => hashes.len(),
        }
    }
}

pub struct Sheet {
    pub parts: Vec<Part>,
    /// The names of the columns, as the first part has them.
    pub names: Vec<String>,
    /// The columns that make up an example. A text file or an image stands in the first of them.
    pub inputs: Vec<usize>,
    pub id: Option<usize>,
    pub target: Option<usize>,
}

impl Sheet {
    /// A sheet whose columns are all inputs.
    pub fn of_inputs(parts: Vec<Part>, names: Vec<String>) -> Self {
        Self { parts, inputs: (0..names.len()).collect(), names, id: None, target: None }
    }

    pub(super) fn len(&self) -> usize {
        self.parts.iter().map(Part::len).sum()
    }

    /// A hash of each column's name. `Fly Ash` and `fly_ash` agree, unless the sheet has both.
    pub(super) fn name_hashes(&self) -> Vec<u64> {
        let loose =
            Vec::from_iter(self.names.iter().map(|name| fold(name).replace(|c: char| !c.is_alphanumeric(), "")));
        let mut counts = HashMap::<&str, usize>::new();
        loose.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        let of_name =
            |(exact, loose): (&String, &String)| hash(if counts[&**loose] > 1 { exact } else { loose }.as_bytes());
        self.names.iter().zip(&loose).map(of_name).collect()
    }

    /// Reads all parts again.
    pub(super) fn rows(&self) -> impl Iterator<Item = Result<Row>> {
        self.parts.iter().flat_map(|part| {
            let changed = || Err(Error::input("the data changed while it was being read; run again"));
            let rows = self.rows_of(part).unwrap_or_else(|error| Box::new(iter::once(Err(error))));
            rows.chain(iter::repeat_with(changed)).take(part.len())
        })
    }

    fn rows_of<'a>(&'a self, part: &'a Part) -> Result<Rows<'a>> {
        let with_only = |cell: CellHash| {
            let mut row = vec![CellHash::default(); self.names.len()];
            self.inputs.first().into_iter().for_each(|&column| row[column] = cell);
            row
        };
        Ok(match part {
            Part::Table { table, conventions, .. } => {
                let places = Vec::from_iter(self.names.iter().map(|name| table.find(name)));
                Box::new(table.rows()?.map(move |record| {
                    let record = record?;
                    let of_place = |place: usize| cell::of_cell(record.get(place), conventions[place]);
                    Ok(places.iter().map(|place| place.map(of_place).unwrap_or_default()).collect())
                }))
            }
            Part::TextFiles(files) => Box::new(
                files.iter().map(move |file| Ok(with_only(cell::of_text(file.read_text().unwrap_or_default().trim())))),
            ),
            Part::Array { source, .. } => {
                let mut file = ArrayFile::open(source)?;
                Box::new(iter::repeat_with(move || {
                    let mut values = Vec::new();
                    file.read(1, &mut values)?;
                    values.resize(self.names.len(), f64::NAN);
                    Ok(values.into_iter().map(cell::of_number).collect())
                }))
            }
            Part::Idx { source, .. } => {
                let mut file = ImageFile::open(source)?;
                Box::new(iter::repeat_with(move || {
                    let mut pixels = Vec::new();
                    file.read(1, &mut pixels).map(|()| with_only(cell::of_bytes(&pixels)))
                }))
            }
            Part::Hashed(hashes) => {
                Box::new(hashes.iter().map(move |hash| Ok(with_only(cell::of_bytes(&hash.to_le_bytes())))))
            }
            Part::Blank(_) => Box::new(iter::repeat_with(move || Ok(with_only(CellHash::default())))),
        })
    }

    /// The texts of some cells, if all parts are tables.
    pub(super) fn cells(&self, examples: &[usize], columns: &[&str]) -> Result<Option<Vec<Vec<String>>>> {
        let mut found = BTreeMap::from_iter(examples.iter().map(|&example| (example, Vec::new())));
        let mut first = 0;
        for part in &self.parts {
            let Part::Table { table, rows, .. } = part else { return Ok(None) };
            let places = Vec::from_iter(columns.iter().map(|name| table.find(name)));
            for (example, record) in (first..first + rows).zip(table.rows()?) {
                if let Some(cells) = found.get_mut(&example) {
                    let record = record?;
                    cells.extend(places.iter().map(|place| place.map_or("", |place| record.get(place)).to_owned()));
                }
            }
            first += rows;
        }
        Ok(Some(examples.iter().map(|example| found[example].clone()).collect()))
    }
}
