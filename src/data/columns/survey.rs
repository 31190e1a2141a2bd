//! A first pass over a table: what each column holds, and how it spells its numbers and dates.

use crate::data::dataset::ColumnKind;
use crate::data::formats::{Record, Records, Table};
use crate::data::strings::{Cell, Convention, Reading, is_currency, quote};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// Numbers with this unit.
    Number(&'static str),
    Date,
    Boolean,
    Word,
}

impl Sort {
    /// The same as `==`, but fast enough to run on every cell. Most units are empty, and `==` hands empty strings to
    /// `memcmp` as dangling pointers, which some processors take hundreds of cycles over.
    fn is(self, other: Sort) -> bool {
        match (self, other) {
            (Sort::Number(unit), Sort::Number(other)) => unit.bytes().eq(other.bytes()),
            _ => self == other,
        }
    }

    /// Whether a cell of the `other` sort is at home in a column of this one. A currency sign may be left off.
    fn admits(self, other: Sort) -> bool {
        match (self, other) {
            (Sort::Number(""), Sort::Number(unit)) | (Sort::Number(unit), Sort::Number("")) if is_currency(unit) => {
                true
            }
            _ => self == other,
        }
    }
}

/// A cell for a message to point at.
struct Sample {
    line: u64,
    text: String,
}

/// The cells of one sort in one column.
struct Tally {
    sort: Sort,
    count: usize,
    first: Sample,
    /// Whether a cell showed each [`Convention`].
    shown: [bool; 2],
    ambiguous: Option<Sample>,
}

#[derive(Default)]
struct ColumnSurvey {
    tallies: Vec<Tally>,
    first_failed: Option<Sample>,
    /// The first number other than 0 and 1.
    first_non_binary: Option<Sample>,
}

impl ColumnSurvey {
    fn add(&mut self, text: &str, line: u64) {
        let sample = || Sample { line, text: text.chars().take(100).collect() };
        let (sort, reading) = match Cell::read(text) {
            Cell::Missing => return,
            Cell::Failed => {
                self.first_failed.get_or_insert_with(sample);
                return;
            }
            Cell::Number(reading, unit) => {
                if self.first_non_binary.is_none() && ![0.0, 1.0].contains(&reading.value(Convention::American)) {
                    self.first_non_binary = Some(sample());
                }
                (Sort::Number(unit), Some(reading))
            }
            Cell::Date(reading) => (Sort::Date, Some(reading)),
            Cell::Boolean(_) => (Sort::Boolean, None),
            Cell::Word => (Sort::Word, None),
        };
        let index = self.tallies.iter().position(|tally| tally.sort.is(sort)).unwrap_or_else(|| {
            self.tallies.push(Tally { sort, count: 0, first: sample(), shown: [false; 2], ambiguous: None });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[index];
        tally.count += 1;
        match reading {
            Some(Reading::Only(convention, _)) => tally.shown[convention as usize] = true,
            Some(Reading::Ambiguous { .. }) => _ = tally.ambiguous.get_or_insert_with(sample),
            _ => {}
        }
    }

    fn of(&self, wanted: impl Fn(Sort) -> bool) -> impl Iterator<Item = &Tally> {
        self.tallies.iter().filter(move |tally| wanted(tally.sort))
    }

    fn count(&self, wanted: impl Fn(Sort) -> bool) -> usize {
        self.of(wanted).map(|tally| tally.count).sum()
    }

    /// The commonest unit; where a currency sign is on some numbers only, that currency.
    fn unit(&self) -> &'static str {
        let units = self.tallies.iter().filter_map(|tally| match tally.sort {
            Sort::Number(unit) => Some((is_currency(unit), tally.count, unit)),
            _ => None,
        });
        units.max().map_or("", |(.., unit)| unit)
    }
}

fn is_number(sort: Sort) -> bool {
    matches!(sort, Sort::Number(_))
}

fn is_date(sort: Sort) -> bool {
    sort == Sort::Date
}

/// Which conventions appear in those of the columns that are mostly of this sort.
fn shown<'a>(columns: impl IntoIterator<Item = &'a ColumnSurvey>, sort: fn(Sort) -> bool) -> [bool; 2] {
    let tallies = columns.into_iter().filter(|column| 2 * column.count(sort) >= column.count(|_| true));
    tallies
        .flat_map(|column| column.of(sort))
        .fold([false; 2], |[a, e], tally| [a | tally.shown[0], e | tally.shown[1]])
}

fn sole(shown: [bool; 2]) -> Option<Convention> {
    match shown {
        [true, false] => Some(Convention::American),
        [false, true] => Some(Convention::European),
        _ => None,
    }
}

/// As many rows as hold about a megabyte; none at the end of the table.
fn next_batch(records: &mut Records) -> Result<Vec<Record>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < 1 << 20
        && let Some(row) = records.next().transpose()?
    {
        bytes += size_of::<Record>() + row.bytes();
        batch.push(row);
    }
    Ok(batch)
}

/// A table and what the first pass found in it.
pub struct Survey {
    pub table: Table,
    pub rows: usize,
    columns: Vec<ColumnSurvey>,
    /// What the file as a whole shows, for a column that gives no clue.
    file_numbers: Option<Convention>,
    file_dates: Option<Convention>,
}

impl Survey {
    pub fn new(table: Table) -> Result<Self> {
        let mut columns: Vec<ColumnSurvey> = table.header.iter().map(|_| ColumnSurvey::default()).collect();
        let mut records = table.first_pass()?;
        let mut batch = next_batch(&mut records)?;
        let mut rows = batch.len();
        let mut judge = |batch: &[Record]| {
            for row in batch {
                columns.iter_mut().zip(row.iter()).for_each(|(column, text)| column.add(text, row.line));
            }
        };
        // Another thread judges the cells of one batch while this one reads the next.
        while !batch.is_empty() {
            batch = rayon::in_place_scope(|scope| {
                scope.spawn(|_| judge(&batch));
                next_batch(&mut records)
            })?;
            rows += batch.len();
        }
        let (file_numbers, file_dates) = (sole(shown(&columns, is_number)), sole(shown(&columns, is_date)));
        Ok(Self { table, rows, columns, file_numbers, file_dates })
    }

    pub fn require_rows(self) -> Result<Self> {
        if self.rows == 0 { self.table.refuse("there is a header but no rows; export it again") } else { Ok(self) }
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.columns[column].tallies.is_empty()
    }

    /// What a training column holds. The names of a category are left for a later pass.
    pub fn kind(&self, column: usize) -> ColumnKind {
        let survey = &self.columns[column];
        let present = survey.count(|_| true);
        let numbers = survey.count(|sort| Sort::Number(survey.unit()).admits(sort));
        let (dates, booleans) = (survey.count(is_date), survey.count(|sort| sort == Sort::Boolean));
        // A few strays do not change a column's kind: `convention` names them.
        let is_nearly_all = |count: usize| 2 * count > present && present - count <= (present / 10).max(1);
        if booleans > 0 && booleans + numbers == present && survey.first_non_binary.is_none() {
            return ColumnKind::Boolean;
        } else if present == 0 || is_nearly_all(numbers) {
            return ColumnKind::Number;
        } else if is_nearly_all(dates) {
            return ColumnKind::Date { day_first: sole(shown([survey], is_date)).map(|c| c == Convention::European) };
        }
        let (sort, count, what) = match numbers >= dates {
            true => (Sort::Number(survey.unit()), numbers, "numbers"),
            false => (Sort::Date, dates, "dates"),
        };
        if let Some(Tally { first, .. }) =
            survey.of(|other| !sort.admits(other)).next().filter(|_| 10 * count >= present)
        {
            let (cell, text) = (self.table.cell(first.line, column), quote(&first.text));
            log::warn!(
                "{cell}: cells like {text} among the {what} make this column text; blank them to keep it as {what}"
            );
        }
        ColumnKind::Category(Vec::new())
    }

    /// Checks that every cell of a column can be read as `kind`, and says by which convention.
    pub fn convention(&self, column: usize, kind: &ColumnKind) -> Result<Convention> {
        let survey = &self.columns[column];
        let stray = |sort: Sort| survey.of(move |other| !sort.admits(other)).next().map(|tally| &tally.first);
        let (stray, expected) = match (kind, survey.unit()) {
            (ColumnKind::Category(_), _) => return Ok(Convention::American),
            (ColumnKind::Boolean, _) => {
                let word = survey.of(|sort| sort != Sort::Boolean && !is_number(sort)).next();
                (word.map(|tally| &tally.first).or(survey.first_non_binary.as_ref()), "true or false".into())
            }
            (ColumnKind::Date { .. }, _) => (stray(Sort::Date), "a date like 2024-01-31".into()),
            // A column of 0 and 1 may come back as true and false.
            (ColumnKind::Number, _) if stray(Sort::Boolean).is_none() => (None, String::new()),
            (ColumnKind::Number, "") => (stray(Sort::Number("")), "a number".into()),
            (ColumnKind::Number, unit) => (stray(Sort::Number(unit)), format!("a number in {unit}")),
        };
        if let Some(stray) = stray {
            return Err(self.error(column, stray, &format!("is not {expected}; correct the cell or leave it blank")));
        }
        self.report_failed(column);
        match kind {
            ColumnKind::Date { day_first } => self.date_convention(column, *day_first),
            _ => self.number_convention(column),
        }
    }

    pub fn unit(&self, column: usize) -> &'static str {
        self.columns[column].unit()
    }

    pub fn report_failed(&self, column: usize) {
        if let Some(Sample { line, text }) = &self.columns[column].first_failed {
            log::warn!("{}: {} and any cells like it count as missing", self.table.cell(*line, column), quote(text));
        }
    }

    pub fn number_convention(&self, column: usize) -> Result<Convention> {
        let survey = &self.columns[column];
        let Some(sample) = survey.of(is_number).find_map(|tally| tally.ambiguous.as_ref()) else {
            return Ok(Convention::American);
        };
        let own = shown([survey], is_number);
        if let Some(convention) = sole(own).or(self.file_numbers.filter(|_| own == [false; 2])) {
            return Ok(convention);
        }
        let (cell, text) = (self.table.cell(sample.line, column), quote(&sample.text));
        match (sample.text.contains(','), self.table.separator()) {
            // Files with decimal commas separate cells by semicolons.
            (false, Some(b';')) => log::warn!("{cell}: the point in {text} is read as a decimal point"),
            (false, _) => {}
            (true, Some(b',')) if own == [false; 2] => log::warn!("{cell}: the comma in {text} is read as thousands"),
            (true, _) => {
                let problem = "may have a decimal comma or a thousands comma; write it like 1234 or 1.234";
                return Err(self.error(column, sample, problem));
            }
        }
        Ok(Convention::American)
    }

    fn date_convention(&self, column: usize, trained_day_first: Option<bool>) -> Result<Convention> {
        let survey = &self.columns[column];
        let Some(sample) = survey.of(is_date).find_map(|tally| tally.ambiguous.as_ref()) else {
            return Ok(Convention::American);
        };
        let own = shown([survey], is_date);
        match (own == [true; 2], sole(own).or(self.file_dates), trained_day_first) {
            (false, Some(convention), _) => Ok(convention),
            (false, None, Some(day_first)) => {
                let (cell, first) = (self.table.cell(sample.line, column), if day_first { "day" } else { "month" });
                log::warn!("{cell}: {} is read with the {first} first, as in the training file", quote(&sample.text));
                Ok(if day_first { Convention::European } else { Convention::American })
            }
            _ => Err(self.error(column, sample, "may have the day or the month first; write dates like 2024-01-31")),
        }
    }

    fn error(&self, column: usize, sample: &Sample, problem: &str) -> Error {
        Error::input(format!("{}: {} {problem}", self.table.cell(sample.line, column), quote(&sample.text)))
    }
}
