//! A first pass over a table: what each column holds, and how it spells its numbers and dates.

use super::levels::Levels;
use super::units::Unit;
use crate::data::dataset::ColumnKind;
use crate::data::formats::{Record, Records, Table};
use crate::data::io::limits;
use crate::data::strings::{Cell, Convention, Notation, Qualifier, Reading, UNCOMPUTED, duration, is_currency, quote};
use crate::notices::{note, warning};
use crate::settings::CATEGORIES;
use crate::{Error, Result};

/// The type of a cell that is not missing.
#[derive(Clone, Copy, PartialEq)]
enum CellType {
    /// Numbers with this unit.
    Number(&'static str),
    Date,
    Boolean,
    Word,
}

impl CellType {
    /// The same as `==`, but fast enough to run on every cell. Most units are empty, and `==` passes empty strings to
    /// `memcmp` as dangling pointers, which costs hundreds of cycles on some processors.
    fn is(self, other: CellType) -> bool {
        let (Self::Number(unit), Self::Number(other_unit)) = (self, other) else { return self == other };
        unit.bytes().eq(other_unit.bytes())
    }

    /// Whether a cell of the `other` type fits in a column of this type. A currency sign may be on some numbers only.
    fn admits(self, other: CellType) -> bool {
        let (Self::Number(unit), Self::Number(other_unit)) = (self, other) else { return self == other };
        self == other || (unit.is_empty() && is_currency(other_unit)) || (other_unit.is_empty() && is_currency(unit))
    }
}

/// A cell for a message to point at.
struct SampleCell {
    line: u64,
    text: String,
}

/// What was seen of the cells of one type in one column.
struct TypeCount {
    cell_type: CellType,
    count: usize,
    first: SampleCell,
    /// For each [`Convention`], whether there was a cell that only it can read.
    seen: [bool; 2],
    /// The first cell that the conventions read differently.
    ambiguous: Option<SampleCell>,
}

#[derive(Default)]
struct ColumnSurvey {
    counts: Vec<TypeCount>,
    /// The first infinity or spreadsheet error.
    first_failed: Option<SampleCell>,
    /// The line of the first formula without a value.
    first_uncomputed: Option<u64>,
    /// How many cells are a time of day alone. They count as durations if the column also has cells like `45:30:00`, or
    /// if the model expects seconds.
    clock_times: usize,
    /// The first number other than 0 and 1.
    first_non_binary: Option<SampleCell>,
    /// For each [`Qualifier`], how many cells have it, and the first of them.
    qualified: [(usize, Option<SampleCell>); 3],
    /// The largest absolute value.
    largest: f64,
    /// The distinct numbers, without bounds such as `<0.5`.
    levels: Levels,
}

impl ColumnSurvey {
    fn add(&mut self, text: &str, line: u64, notation: &Notation) {
        let sample = || SampleCell { line, text: text.chars().take(100).collect() };
        let (cell, qualifier) = notation.read(text);
        if let Some(qualifier) = qualifier {
            let (count, first) = &mut self.qualified[qualifier as usize];
            *count += 1;
            first.get_or_insert_with(sample);
        }
        let (cell_type, reading) = match cell {
            Cell::Missing => return,
            Cell::Failed if text == UNCOMPUTED => {
                self.first_uncomputed.get_or_insert(line);
                return;
            }
            Cell::Failed => {
                self.first_failed.get_or_insert_with(sample);
                return;
            }
            Cell::Number(reading, unit) => {
                let value = reading.value(Convention::American);
                if self.first_non_binary.is_none() && (qualifier.is_some() || ![0.0, 1.0].contains(&value)) {
                    self.first_non_binary = Some(sample());
                }
                self.largest = self.largest.max(value.abs());
                if qualifier != Some(Qualifier::Bound) {
                    self.levels.add(value, text.len());
                }
                (CellType::Number(unit), Some(reading))
            }
            Cell::Date(reading) => {
                if let Some((seconds, _)) = duration::read(text) {
                    self.clock_times += 1;
                    self.levels.add(seconds, text.len());
                }
                (CellType::Date, Some(reading))
            }
            Cell::Boolean(_) => (CellType::Boolean, None),
            Cell::Word => (CellType::Word, None),
        };
        let index = self.counts.iter().position(|typed| typed.cell_type.is(cell_type)).unwrap_or_else(|| {
            self.counts.push(TypeCount { cell_type, count: 0, first: sample(), seen: [false; 2], ambiguous: None });
            self.counts.len() - 1
        });
        let typed = &mut self.counts[index];
        typed.count += 1;
        match reading {
            Some(Reading::Only(convention, _)) => typed.seen[convention as usize] = true,
            Some(Reading::Ambiguous { .. }) => _ = typed.ambiguous.get_or_insert_with(sample),
            Some(Reading::Plain(_)) | None => {}
        }
    }

    fn of(&self, wanted: impl Fn(CellType) -> bool) -> impl Iterator<Item = &TypeCount> {
        self.counts.iter().filter(move |typed| wanted(typed.cell_type))
    }

    /// The first cell that does not fit in a column of this type.
    fn stray(&self, cell_type: CellType) -> Option<&SampleCell> {
        self.of(move |other| !cell_type.admits(other)).next().map(|typed| &typed.first)
    }

    fn count(&self, wanted: impl Fn(CellType) -> bool) -> usize {
        self.of(wanted).map(|typed| typed.count).sum()
    }

    /// Whether all cells are durations in one format, or times of day.
    fn holds_durations(&self) -> bool {
        let spans = self.count(|it| duration::is_duration(self.unit()) && it == CellType::Number(self.unit()));
        spans + self.clock_times > 0 && spans + self.clock_times == self.count(|_| true)
    }

    /// The unit of the column's numbers: a currency if any of them has one, and otherwise the commonest unit.
    fn unit(&self) -> &'static str {
        let units = self.counts.iter().filter_map(|typed| match typed.cell_type {
            CellType::Number(unit) => Some((is_currency(unit), typed.count, unit)),
            CellType::Date | CellType::Boolean | CellType::Word => None,
        });
        units.max().map_or("", |(.., unit)| unit)
    }
}

fn is_number(cell_type: CellType) -> bool {
    matches!(cell_type, CellType::Number(_))
}

fn is_date(cell_type: CellType) -> bool {
    cell_type == CellType::Date
}

/// For each [`Convention`], whether a cell of the `wanted` type was seen that only it can read. Only columns that are
/// mostly of that type count, since a number among words is no evidence.
fn conventions_seen(columns: &[ColumnSurvey], wanted: fn(CellType) -> bool) -> [bool; 2] {
    let columns = columns.iter().filter(|column| 2 * column.count(wanted) >= column.count(|_| true));
    let counts = columns.flat_map(|column| column.of(wanted));
    counts.fold([false; 2], |[american, european], typed| [american | typed.seen[0], european | typed.seen[1]])
}

/// The convention that was seen, unless both were or neither was.
fn only_convention(seen: [bool; 2]) -> Option<Convention> {
    match seen {
        [true, false] => Some(Convention::American),
        [false, true] => Some(Convention::European),
        [true, true] | [false, false] => None,
    }
}

/// The next rows, about a megabyte of them. There are none at the end of the table.
fn next_batch(records: &mut Records) -> Result<Vec<Record>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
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
    /// The conventions of the file as a whole, which decide for a column that gives no clue of its own.
    file_numbers: Option<Convention>,
    file_dates: Option<Convention>,
}

impl Survey {
    pub fn new(table: Table) -> Result<Self> {
        Self::up_to(table, usize::MAX)
    }

    /// For a table whose rows or labels will be held in memory. The pass stops with an error at the row limit.
    pub fn to_hold(table: Table) -> Result<Self> {
        Self::up_to(table, limits::ROWS)
    }

    fn up_to(table: Table, most_rows: usize) -> Result<Self> {
        let too_long = || table.error(format!("it is over the limit of {most_rows} rows; use a sample of them"));
        if table.stated_rows().is_some_and(|rows| rows > most_rows as u64) {
            return Err(too_long());
        }
        let mut columns: Vec<ColumnSurvey> = table.header.iter().map(|_| ColumnSurvey::default()).collect();
        let mut records = table.first_pass()?;
        let mut batch = next_batch(&mut records)?;
        let mut rows = batch.len();
        let mut count_cells = |batch: &[Record]| {
            for row in batch {
                for (column, text) in columns.iter_mut().zip(row.iter()) {
                    column.add(text, row.line, &table.notation);
                }
            }
        };
        // Another thread counts the cells of one batch while this one reads the next.
        while !batch.is_empty() {
            batch = rayon::in_place_scope(|scope| {
                scope.spawn(|_| count_cells(&batch));
                next_batch(&mut records)
            })?;
            rows += batch.len();
            if rows > most_rows {
                return Err(too_long());
            }
        }
        let file_numbers = only_convention(conventions_seen(&columns, is_number));
        let file_dates = only_convention(conventions_seen(&columns, is_date));
        Ok(Self { table, rows, columns, file_numbers, file_dates })
    }

    pub fn require_rows(self) -> Result<Self> {
        if self.rows == 0 { self.table.refuse("there is a header but no rows; export it again") } else { Ok(self) }
    }

    /// Whether numbers are written like `1,5`. If no cell shows that, a semicolon as the separator implies it.
    pub fn has_decimal_commas(&self) -> bool {
        self.file_numbers.map_or(self.table.separator() == Some(b';'), |it| it == Convention::European)
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.columns[column].counts.is_empty()
    }

    /// Infers the kind of a training column. A category comes without its names, which take another pass to collect.
    pub fn kind(&self, column: usize) -> ColumnKind {
        let survey = &self.columns[column];
        let present = survey.count(|_| true);
        let numbers = survey.count(|cell_type| CellType::Number(survey.unit()).admits(cell_type));
        let dates = survey.count(is_date);
        let booleans = survey.count(|cell_type| cell_type == CellType::Boolean);
        // A few cells of another type are taken for typos. They do not change the column's kind, and `convention` then
        // refuses them by line.
        let is_nearly_all = |count: usize| 2 * count > present && present - count <= (present / 10).max(1);
        let [_, (bounds, _), (undetected, _)] = survey.qualified;
        // A bound beside a few levels, as in 1, 2, 3 and >3, names a category. And so does "ND" beside "yes".
        let has_open_level = bounds > 0 && !is_nearly_all(numbers.saturating_sub(bounds)) && survey.levels.are_few();
        let are_ratios = duration::may_be_ratios(survey.unit()) && survey.levels.are_few();
        let are_names = has_open_level || are_ratios || (booleans > 0 && undetected > 0);
        if are_names || (present > 0 && self.table.declares_categories(column)) {
            return ColumnKind::Category(Vec::new());
        } else if numbers > 0 && survey.holds_durations() {
            return ColumnKind::Number;
        } else if booleans > 0 && booleans + numbers == present && survey.first_non_binary.is_none() {
            return ColumnKind::Boolean;
        } else if present == 0 || is_nearly_all(numbers) {
            return ColumnKind::Number;
        } else if is_nearly_all(dates) {
            let own = only_convention(conventions_seen(&self.columns[column..=column], is_date));
            return ColumnKind::Date { day_first: own.map(|convention| convention == Convention::European) };
        }
        let (cell_type, count, what) = match numbers >= dates {
            true => (CellType::Number(survey.unit()), numbers, "numbers"),
            false => (CellType::Date, dates, "dates"),
        };
        // Many numbers or dates among the words suggest that the column was not meant as a category.
        if let Some(SampleCell { line, text }) = survey.stray(cell_type).filter(|_| 10 * count >= present) {
            let cell = self.table.cell(*line, column);
            let finding = format!("{cell}: cells like {} among the {what} make this column text", quote(text));
            warning!("column_read_as_text", finding, format!("blank them to keep it as {what}"));
        }
        ColumnKind::Category(Vec::new())
    }

    /// The kind of most cells of a column that is not an input. Unlike [`kind`](Self::kind), it warns of nothing.
    pub fn plain_kind(&self, column: usize) -> ColumnKind {
        let survey = &self.columns[column];
        match [is_number, is_date].map(|wanted| 2 * survey.count(wanted) > survey.count(|_| true)) {
            [true, _] => ColumnKind::Number,
            [_, true] => ColumnKind::Date { day_first: None },
            [false, false] => ColumnKind::Category(Vec::new()),
        }
    }

    /// The convention that the column's own cells show, or else the rest of the file.
    pub fn evident_convention(&self, column: usize, kind: &ColumnKind) -> Option<Convention> {
        let own = |wanted| only_convention(conventions_seen(&self.columns[column..=column], wanted));
        match kind {
            ColumnKind::Date { .. } => own(is_date).or(self.file_dates),
            _ => own(is_number).or(self.file_numbers).or(Some(Convention::American)),
        }
    }

    /// Checks that every cell of a column can be read as `kind`, and returns the convention for its ambiguous cells.
    pub fn convention(&self, column: usize, kind: &ColumnKind) -> Result<Convention> {
        let survey = &self.columns[column];
        let stray = |cell_type| survey.stray(cell_type);
        let (stray, expected) = match (kind, survey.unit()) {
            (ColumnKind::Number | ColumnKind::Date { .. }, _) if survey.holds_durations() => (None, String::new()),
            (ColumnKind::Category(_), _) => return Ok(Convention::American),
            (ColumnKind::Boolean, _) => {
                let word = survey.of(|cell_type| cell_type != CellType::Boolean && !is_number(cell_type)).next();
                (word.map(|typed| &typed.first).or(survey.first_non_binary.as_ref()), "true or false".into())
            }
            (ColumnKind::Date { .. }, _) => (stray(CellType::Date), "a date like 2024-01-31".into()),
            // A column of 0 and 1 may come back as true and false.
            (ColumnKind::Number, _) if stray(CellType::Boolean).is_none() => (None, String::new()),
            (ColumnKind::Number, "") => (stray(CellType::Number("")), "a number".into()),
            (ColumnKind::Number, unit) => (stray(CellType::Number(unit)), format!("a number in {unit}")),
        };
        if let Some(stray) = stray {
            return Err(self.error(column, stray, &format!("is not {expected}; correct the cell or leave it blank")));
        }
        self.report_failed(column);
        self.report_qualified(column);
        match kind {
            ColumnKind::Date { day_first } => self.date_convention(column, *day_first),
            ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Category(_) => self.number_convention(column),
        }
    }

    /// Refuses a column in which a formula has no stored value.
    pub fn require_computed(&self, column: usize) -> Result<()> {
        let Some(line) = self.columns[column].first_uncomputed else { return Ok(()) };
        let problem = "the workbook holds a formula here, but not its value";
        let remedy = "open it in a spreadsheet, have it recalculate, and save it";
        Err(Error::input(format!("{}: {problem}; {remedy}", self.table.cell(line, column))))
    }

    /// The unit that a column's cells are written with, or nothing.
    pub fn cell_unit(&self, column: usize) -> &'static str {
        self.columns[column].unit()
    }

    /// The unit of a column's numbers, from its cells or else from the row of units.
    pub fn unit(&self, column: usize) -> Unit {
        let own = Some(self.cell_unit(column)).filter(|unit| !unit.is_empty() && !duration::is_duration(unit));
        let name = own.unwrap_or(self.table.stated_unit(column));
        let largest = self.columns[column].largest;
        Unit { name: name.into(), may_be_fractions: 0.0 < largest && largest <= 1.0 }
    }

    /// Says how cells like `12 ± 1`, `<0.5` and `n.d.` are read.
    fn report_qualified(&self, column: usize) {
        let kinds = [Qualifier::Uncertain, Qualifier::Bound, Qualifier::NotDetected];
        for (qualifier, (count, first)) in kinds.into_iter().zip(&self.columns[column].qualified) {
            if let Some(SampleCell { line, text }) = first {
                let cell = self.table.cell(*line, column);
                note!("qualified_numbers", format!("{cell}: {}", qualifier.note(text, *count)));
            }
        }
    }

    /// Warns if a column of numbers has both `1.1` and `1.10`, which may be names.
    pub fn report_twins(&self, column: usize) {
        if let Some(value) = self.columns[column].levels.twin() {
            let column = format!("{}, column {}", self.table.name, quote(&self.table.header[column]));
            let finding = format!("{column}: {value} and {value}0 are read as one number");
            warning!("decimal_twins", finding, format!("if they are names, pass {CATEGORIES}"));
        }
    }

    /// Warns if the column has infinities or spreadsheet errors.
    pub fn report_failed(&self, column: usize) {
        if let Some(SampleCell { line, text }) = &self.columns[column].first_failed {
            let cell = self.table.cell(*line, column);
            warning!("failed_cells", format!("{cell}: {} and any cells like it count as missing", quote(text)));
        }
    }

    /// How to read a column's ambiguous numbers, such as `1,234`. Its other cells decide, or else the rest of the file,
    /// or else the separator. If the doubt remains, a point is a decimal point and a comma is refused.
    pub fn number_convention(&self, column: usize) -> Result<Convention> {
        let survey = &self.columns[column];
        let Some(sample) = survey.of(is_number).find_map(|typed| typed.ambiguous.as_ref()) else {
            return Ok(Convention::American);
        };
        let own = conventions_seen(&self.columns[column..=column], is_number);
        if let Some(convention) = only_convention(own).or(self.file_numbers.filter(|_| own == [false; 2])) {
            return Ok(convention);
        }
        let cell = self.table.cell(sample.line, column);
        let text = quote(&sample.text);
        match (sample.text.contains(','), self.table.separator()) {
            // Files with decimal commas usually have semicolons as separators, so there a point may mark thousands.
            (false, Some(b';')) => {
                warning!("ambiguous_number", format!("{cell}: the point in {text} is read as a decimal point"))
            }
            (false, _) => {}
            (true, Some(b',')) if own == [false; 2] => {
                warning!("ambiguous_number", format!("{cell}: the comma in {text} is read as thousands"))
            }
            (true, _) => {
                let problem = "may have a decimal comma or a thousands comma; write it like 1234 or 1.234";
                return Err(self.error(column, sample, problem));
            }
        }
        Ok(Convention::American)
    }

    /// How to read a column's ambiguous dates, such as `01/02/2024`. Its other cells decide, or else the rest of the
    /// file, or else the file that the model was trained on. A column that has both orders is refused.
    fn date_convention(&self, column: usize, trained_day_first: Option<bool>) -> Result<Convention> {
        let survey = &self.columns[column];
        let Some(sample) = survey.of(is_date).find_map(|typed| typed.ambiguous.as_ref()) else {
            return Ok(Convention::American);
        };
        let own = conventions_seen(&self.columns[column..=column], is_date);
        match (own == [true; 2], only_convention(own).or(self.file_dates), trained_day_first) {
            (false, Some(convention), _) => Ok(convention),
            (false, None, Some(day_first)) => {
                let cell = self.table.cell(sample.line, column);
                let first = if day_first { "day" } else { "month" };
                let reading = format!("{} is read with the {first} first", quote(&sample.text));
                warning!("ambiguous_date", format!("{cell}: {reading}, as in the training file"));
                Ok(if day_first { Convention::European } else { Convention::American })
            }
            _ => Err(self.error(column, sample, "may have the day or the month first; write dates like 2024-01-31")),
        }
    }

    fn error(&self, column: usize, sample: &SampleCell, problem: &str) -> Error {
        Error::input(format!("{}: {} {problem}", self.table.cell(sample.line, column), quote(&sample.text)))
    }
}
