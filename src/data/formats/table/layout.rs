//! From the first rows of a delimited file or a sheet to the names of its columns, and the line where its data begins.

use std::collections::{HashMap, HashSet};

use super::{NumberedColumns, Record, TableOptions};
use crate::data::strings::{Cell, Notation, is_any, looks_like_unit, without_brackets};
use crate::notices::Level;
use crate::settings::NO_HEADER;

/// How many rows a header may have.
const MOST_LEVELS: usize = 4;
/// What Orange writes in the two rows below the names.
const ORANGE_TYPES: &[&str] = &["continuous", "discrete", "string", "time", "c", "d", "s", "t"];
const ORANGE_ROLES: &[&str] = &["class", "meta", "ignore", "weight", "c", "m", "i", "w"];
pub const HEADER_NOTE: &str = "taken as the header";

/// What stands above a table's data.
#[derive(Default)]
pub struct Layout {
    /// The column names. Its line is the header's first, or 0 if there is no header.
    pub names: Record,
    /// The data begins after this line.
    pub last_line: u64,
    /// Each column's cell in the row of units. The list is empty without such a row.
    pub units: Vec<String>,
    /// Notices for the user: the level, the line concerned and the text.
    pub notes: Vec<(Level, u64, String)>,
}

impl Layout {
    /// A header of one row, taken as it is.
    pub fn plain(names: Record) -> Self {
        Self { last_line: names.line, names, ..Self::default() }
    }

    /// `sample` holds the first rows that are not empty, and `at` is the index of the header or, if there is none, of
    /// the first row of data. An error is a problem with that row.
    pub fn find(sample: &[Record], at: usize, options: &TableOptions, kind: SampleKind) -> Result<Self, String> {
        // A sheet's rows end at their last filled cell, so only all of them show how wide it is.
        if options.no_header || (options.lacks_header() && !counts_up(&sample[at])) {
            let end = if kind.is_delimited { at + 1 } else { sample.len() };
            return Self::numbered(&sample[at..end], options.numbered_like);
        }
        let mut layout = Self::plain(sample[at].clone());
        if options.lacks_header() {
            layout.note(Level::Warning, sample[at].line, &format!("{HEADER_NOTE}; if it is data, pass {NO_HEADER}"));
        }
        if !kind.is_of_texts {
            let last = layout.join_levels(sample, at);
            layout.take_units(&sample[last + 1..]);
        }
        if !options.notation.is_basic {
            layout.skip_descriptions(&sample[sample.partition_point(|row| row.line <= layout.last_line)..]);
        }
        if kind.is_delimited {
            layout.allow_row_names(&sample[at + 1..], kind.is_of_texts);
        }
        if layout.names.line > 1 && layout.notes.is_empty() {
            layout.note(Level::Note, layout.names.line, HEADER_NOTE);
        }
        Ok(layout)
    }

    pub fn note(&mut self, level: Level, line: u64, text: &str) {
        self.notes.push((level, line, text.into()));
    }

    /// Names the columns by their number. Without names, only the width shows whether they match the training columns.
    fn numbered(rows: &[Record], like: Option<NumberedColumns>) -> Result<Self, String> {
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let mut layout = Self { last_line: rows[0].line - 1, ..Self::default() };
        let skipped = match like {
            Some(NumberedColumns { width: wanted, target: Some(target) }) if width + 1 == wanted => Some(target),
            Some(NumberedColumns { width: wanted, .. }) if width != wanted => {
                return Err(format!(
                    "there are {width} columns and no header, but training had {wanted}; make them match"
                ));
            }
            Some(_) | None => None,
        };
        if let Some(target) = skipped.filter(|&target| target < width) {
            let note = format!("there is one column less than in training, which is taken to be the target, {target}");
            layout.note(Level::Warning, rows[0].line, &note);
        }
        let numbers = (0..).filter(|&number| Some(number) != skipped).take(width);
        layout.names.cells = numbers.map(|number| number.to_string()).collect();
        Ok(layout)
    }

    /// Joins a header of several rows, whose upper rows name groups of columns. It returns the index of its last row.
    fn join_levels(&mut self, sample: &[Record], at: usize) -> usize {
        let (mut first, mut last) = (at, at);
        while last + 1 < sample.len().min(first + MOST_LEVELS) && continues_header(&sample[last..]) {
            last += 1;
        }
        while first > 0 && last - first + 1 < MOST_LEVELS && is_heading(&sample[first - 1], &sample[first]) {
            first -= 1;
        }
        if first == last {
            return last;
        }
        let names = joined_names(&sample[first..=last]);
        // Headings that add nothing to the names are a title like any other.
        if last > at || !names.iter().map(String::as_str).eq(sample[at].iter()) {
            self.names = Record { line: sample[first].line, cells: names.into() };
            self.last_line = sample[last].line;
            self.note(Level::Note, sample[first].line, &format!("the header has {} rows", last - first + 1));
        }
        last
    }

    /// Takes the first of `rows` as units if it holds no value, and mostly units above the columns of numbers.
    fn take_units(&mut self, rows: &[Record]) {
        let Some((row, below)) = rows.split_first() else { return };
        // A name that is merged over both rows stands in both.
        let cell = |column: usize| Some(row.get(column)).filter(|&cell| cell != self.names.get(column)).unwrap_or("");
        let words = (0..row.cells.len()).filter(|&column| is_word(cell(column)));
        let (over_values, others): (Vec<_>, Vec<_>) = words.partition(|&column| holds_values(below, column));
        let count_units = |columns: &[usize]| columns.iter().filter(|&&column| looks_like_unit(cell(column))).count();
        let units = count_units(&over_values);
        // A word in another column, such as an id, makes it a row of data, unless several units say otherwise.
        let is_units =
            units > 0 && 2 * units >= over_values.len() && (count_units(&others) == others.len() || units > 1);
        if is_units && !(0..row.cells.len()).any(|column| is_value(cell(column))) {
            let unit = |column| if over_values.contains(&column) { without_brackets(cell(column)) } else { "" };
            self.units = (0..row.cells.len()).map(|column| unit(column).into()).collect();
            self.last_line = row.line;
            self.note(Level::Note, row.line, "skipped, because it is a row of units");
        }
    }

    /// Skips the first of `rows` if they describe the columns, as the questions of a survey and the types of Orange do.
    fn skip_descriptions(&mut self, rows: &[Record]) {
        let has_no_value = |row: &&Record| !row.iter().any(is_value);
        let (leading, below) = rows.split_at(rows.iter().take(MOST_LEVELS).take_while(has_no_value).count());
        let value_columns = Vec::from_iter((0..self.names.cells.len()).filter(|&column| holds_values(below, column)));
        let words = |row: &Record| value_columns.iter().filter(|&&column| is_word(row.get(column))).count();
        // A row of data may lack its values too, but then it repeats one word for that, such as "lost".
        let is_description = |row: &Record| {
            let first = value_columns.first().map_or("", |&column| row.get(column));
            let differ = value_columns.iter().any(|&column| row.get(column) != first);
            words(row) == value_columns.len() && differ
        };
        let is_of_qualtrics = |row: &Record| row.get(0).starts_with(r#"{"ImportId""#);
        let has_types =
            |row: &Record| row.filled().filter(|cell| is_any(cell, ORANGE_TYPES)).count() > 1 && words(row) > 0;
        let describes = |row: &Record| is_description(row) || is_of_qualtrics(row) || has_types(row);
        let Some(last) = leading.iter().rposition(describes) else { return };
        let roles = leading.get(last + 1).filter(|row| row.filled().all(|cell| is_any(cell, ORANGE_ROLES)));
        self.last_line = roles.unwrap_or(&leading[last]).line;
        let note = format!("skipped down to line {}, because these rows describe the columns", self.last_line);
        self.note(Level::Note, leading[0].line, &note);
    }

    /// R leaves the column of row names out of the header. Those names all differ, and hold no decimals.
    fn allow_row_names(&mut self, rows: &[Record], is_of_texts: bool) {
        let width = self.names.cells.len();
        let mut seen = HashSet::new();
        let mut is_name = |(number, row): (usize, &Record)| match row.get(0) {
            // Texts may hold a separator by chance, so for them only the default names count.
            name if is_of_texts => name.parse() == Ok(number),
            name => {
                !name.is_empty() && !name.parse().is_ok_and(|v: f64| v.fract() != 0.0) && seen.insert(name.to_owned())
            }
        };
        // An extra cell that is always blank comes from a separator at the end of each line.
        let has_more = rows.iter().any(|row| !row.get(width).is_empty());
        if has_more && rows.len() > 1 && (1..).zip(rows).all(|row| row.1.cells.len() == width + 1 && is_name(row)) {
            self.names.cells = [""].into_iter().chain(self.names.iter()).collect();
            let note = "the header is one cell short, so each row's first cell is taken as its name, as R writes it";
            self.note(Level::Warning, self.names.line, note);
        }
    }
}

/// What the rows of a sample come from.
#[derive(Clone, Copy)]
pub struct SampleKind {
    pub is_delimited: bool,
    pub is_of_texts: bool,
}

/// Whether the filled cells are 0, 1, 2 and so on, as pandas names the columns of an array.
pub fn counts_up(row: &Record) -> bool {
    row.filled().enumerate().all(|(i, cell)| cell.parse() == Ok(i))
}

fn is_word(text: &str) -> bool {
    matches!(Notation::default().read(text).0, Cell::Word)
}

fn is_value(text: &str) -> bool {
    matches!(Notation::default().read(text).0, Cell::Number(..) | Cell::Date(_))
}

/// Whether most filled cells of a column are numbers or dates.
fn holds_values(rows: &[Record], column: usize) -> bool {
    let cells = || rows.iter().map(|row| row.get(column)).filter(|cell| !matches!(Cell::read(cell), Cell::Missing));
    2 * cells().filter(|cell| is_value(cell)).count() > cells().count()
}

/// The columns that are named only in `lower`, to the right of a name in `upper`.
fn grouped_columns(upper: &Record, lower: &Record) -> Vec<usize> {
    let start = upper.iter().position(|cell| !cell.is_empty()).unwrap_or(usize::MAX);
    (start..lower.cells.len()).filter(|&column| upper.get(column).is_empty() && !lower.get(column).is_empty()).collect()
}

/// Whether the second of `rows` belongs to the header, given that the first row does.
fn continues_header(rows: &[Record]) -> bool {
    let [upper, lower, below @ ..] = rows else { return false };
    let grouped = grouped_columns(upper, lower);
    let is_name = |column: usize| is_word(lower.get(column));
    let shares_a_name = (0..lower.cells.len()).any(|column| is_name(column) && upper.get(column) == lower.get(column));
    let names_values = !lower.iter().any(is_value) && grouped.iter().any(|&c| is_name(c) && holds_values(below, c));
    lower.line == upper.line + 1 && !grouped.is_empty() && (shares_a_name || names_values)
}

/// Whether the row above a header names groups of its columns, and is not a title or a line like `Operator: Kim`.
fn is_heading(upper: &Record, header: &Record) -> bool {
    let is_title =
        upper.filled().count() < 2 || upper.filled().any(|cell| cell.ends_with(':') || cell.starts_with('#'));
    header.line == upper.line + 1 && !is_title && !grouped_columns(upper, header).is_empty()
}

/// Each column's lowest name. Where that is a number or not unique, the names of its groups go before it.
fn joined_names(levels: &[Record]) -> Vec<String> {
    let width = levels.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    // The names above the current column. A group reaches to the right until a name begins at its level or above.
    let mut path = vec![""; levels.len()];
    let mut paths = Vec::new();
    for column in 0..width {
        let highest = levels.iter().position(|row| !row.get(column).is_empty());
        (highest.unwrap_or(0)..levels.len()).for_each(|level| path[level] = levels[level].get(column));
        let mut names = Vec::from_iter(path.iter().copied().filter(|name| !name.is_empty()));
        names.dedup();
        paths.push(names);
    }
    let mut counts = HashMap::new();
    paths.iter().for_each(|path| *counts.entry(path.last().copied()).or_insert(0) += 1);
    let name = |path: &Vec<&str>| match path.last() {
        Some(&own) if counts[&Some(own)] == 1 && !Cell::is_number(own) => own.into(),
        Some(_) | None => path.join(" "),
    };
    paths.iter().map(name).collect()
}
