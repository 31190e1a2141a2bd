//! Reads a space's TOML file, and checks all that can be checked without the data.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::data::formats::Table;
use crate::data::io::{DecodedText, Source};
use crate::data::strings::{NameIndex, fold, quote, suggest};
use crate::settings::{GROUP, ID, IGNORE};
use crate::{Error, Result};

const MOST_BYTES: u64 = 1 << 20;
const MOST_COLUMNS: usize = 200;
const KEYS: [&str; 5] = ["min", "max", "step", "levels", "value"];
const EXAMPLE: &str = r#"a space has a line [columns], and under it lines like "pH value" = { min = 4, max = 9.5 }"#;

/// The values that the inputs of new rows may take.
///
/// ```
/// use scant::data::{Source, Space};
///
/// let file = r#"
///     [columns]
///     flour = { min = 40, max = 70 }
///     water = { min = 25, max = 50, step = 0.5 }
///     salt = { value = 2 }
///     oven = { levels = ["gas", "wood"] }
///
///     [[sum]]
///     columns = ["flour", "water", "salt"]
///     total = 100
/// "#;
/// Space::read(&Source::memory("bread.toml", file.as_bytes()))?;
/// # Ok::<(), scant::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Space {
    pub(super) name: String,
    pub(super) rules: Vec<Rule>,
    pub(super) sums: Vec<SumRule>,
}

/// What one line says of one column.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub column: String,
    pub line: usize,
    pub allowed: Allowed,
}

#[derive(Clone, Debug)]
pub(super) enum Allowed {
    Between {
        min: f64,
        max: f64,
        step: Option<f64>,
    },
    /// The levels as text, since their meaning depends on the column. A fixed value is a single level.
    Levels(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) struct SumRule {
    /// Indices into [`Space::rules`].
    pub rules: Vec<usize>,
    pub total: f64,
    pub line: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    columns: BTreeMap<Spanned<String>, Value>,
    #[serde(default, alias = "sums")]
    sum: Vec<FileSum>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSum {
    columns: Vec<Spanned<String>>,
    total: Spanned<f64>,
}

impl Space {
    /// Reads a TOML file. An error names the line.
    pub fn read(source: &Source) -> Result<Self> {
        let mut text = String::new();
        let read = DecodedText::new(source)?.unfenced()?.open()?.take(MOST_BYTES + 1).read_to_string(&mut text);
        if read.map_err(|cause| source.error(cause))? as u64 > MOST_BYTES {
            return source.refuse(format!("it is over the limit of {MOST_BYTES} bytes; {EXAMPLE}"));
        }
        let line_at = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let mut space = Self { name: source.to_string(), rules: Vec::new(), sums: Vec::new() };
        let file: File = toml::from_str(&text).map_err(|cause| {
            let line = line_at(cause.span().map_or(0, |span| span.start));
            space.error(line, format!("{}; {EXAMPLE}", cause.message().trim().replace('\n', ", ")))
        })?;
        if !(1..=MOST_COLUMNS).contains(&file.columns.len()) {
            return source.refuse(format!("it must name from 1 to {MOST_COLUMNS} columns; {EXAMPLE}"));
        }
        let mut columns = Vec::from_iter(file.columns);
        columns.sort_by_key(|(name, _)| name.span().start);
        for (name, value) in columns {
            let line = line_at(name.span().start);
            let column = name.into_inner();
            let allowed =
                allowed(&value).map_err(|problem| space.error(line, format!("{}: {problem}", quote(&column))))?;
            space.rules.push(Rule { column, line, allowed });
        }
        let names = Vec::from_iter(space.rules.iter().map(|rule| rule.column.clone()));
        let mut is_summed = vec![false; names.len()];
        for FileSum { columns, total } in file.sum {
            let mut find = |name: &Spanned<String>| {
                let refuse = |problem| {
                    Err(space.error(line_at(name.span().start), format!("{} {problem}", quote(name.get_ref()))))
                };
                match NameIndex::new(&names).find(name.get_ref()) {
                    None => refuse(format!("is not under [columns]; {}", suggest(name.get_ref(), &names))),
                    Some(rule) if std::mem::replace(&mut is_summed[rule], true) => refuse("is in a sum already".into()),
                    Some(rule) => Ok(rule),
                }
            };
            let rules = columns.iter().map(&mut find).collect::<Result<_>>()?;
            space.sums.push(SumRule { rules, total: *total.get_ref(), line: line_at(total.span().start) });
        }
        Ok(space)
    }

    pub(super) fn place(&self, line: usize) -> String {
        format!("{}, line {line}", self.name)
    }

    pub(super) fn error(&self, line: usize, problem: impl std::fmt::Display) -> Error {
        Error::input(format!("{}: {problem}", self.place(line)))
    }

    /// For each rule, the index of its column among the `names` of some data.
    pub(super) fn find_among(&self, names: &[String], data: &str) -> Result<Vec<usize>> {
        let index = NameIndex::new(names);
        let mut found = Vec::new();
        for Rule { column, line, .. } in &self.rules {
            let problem = match index.find(column.trim()) {
                None => format!("{data} has no column {}; {}", quote(column), suggest(column, names)),
                Some(position) if found.contains(&position) => format!("{} is named twice", quote(&names[position])),
                Some(position) => {
                    found.push(position);
                    continue;
                }
            };
            return Err(self.error(*line, problem));
        }
        Ok(found)
    }

    /// The table's own names for the space's columns. None of them may be `taken` for another role.
    pub(in crate::data) fn columns_in(&self, table: &Table, taken: &[usize]) -> Result<Vec<String>> {
        let positions = self.find_among(&table.header, &table.name.to_string())?;
        match positions.iter().zip(&self.rules).find(|(position, _)| taken.contains(position)) {
            Some((_, rule)) => {
                let problem =
                    format!("is a target, or is given to {ID}, {GROUP} or {IGNORE}, and a space has only inputs");
                Err(self.error(rule.line, format!("{} {problem}", quote(&rule.column))))
            }
            None => Ok(positions.into_iter().map(|position| table.header[position].clone()).collect()),
        }
    }
}

fn allowed(value: &Value) -> Result<Allowed, String> {
    let table = match value {
        Value::Table(table) => table,
        Value::Array(pair) if pair.len() == 2 && pair.iter().all(|end| number(end).is_some()) => {
            return Err("two numbers may be bounds or levels; write { min = .., max = .. } or { levels = [..] }".into());
        }
        other => return levels(other),
    };
    let mut given = [None; KEYS.len()];
    for (key, value) in table {
        let unknown = || format!("{} is none of min, max, step, levels and value", quote(key));
        given[KEYS.iter().position(|known| *known == fold(key)).ok_or_else(unknown)?] = Some(value);
    }
    match given {
        [None, None, None, Some(list), None] => levels(list),
        [None, None, None, None, Some(value)] => Ok(Allowed::Levels(vec![cell(value)?])),
        [Some(min), Some(max), step, None, None] => {
            let read = |value| number(value).ok_or("min, max and step must be finite numbers, without quotes");
            let min = read(min)?;
            let max = read(max)?;
            let step = step.map(read).transpose()?;
            match step {
                _ if min > max => Err(format!("min, {min}, is above max, {max}")),
                Some(step) if step <= 0.0 || (min < max && step > (max - min) * (1.0 + 1e-9)) => {
                    Err(format!("step must be above 0, and at most max - min, not {step}"))
                }
                Some(_) | None => Ok(Allowed::Between { min, max, step }),
            }
        }
        _ => Err("give min and max, with a step if you like; or levels; or a value".into()),
    }
}

/// The value as a number. The limit on its size keeps sums and ranges finite.
fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64)).filter(|number| number.abs() < 1e150)
}

fn levels(value: &Value) -> Result<Allowed, String> {
    match value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        [] => Err("the list of levels is empty".into()),
        values => values.iter().map(cell).collect::<Result<_, _>>().map(Allowed::Levels),
    }
}

fn cell(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Ok(text.trim().into()),
        Value::Boolean(flag) => Ok(flag.to_string()),
        Value::Datetime(date) => Ok(date.to_string()),
        other => {
            Ok(number(other).ok_or("a level must be a number, a date, true, false, or a text in quotes")?.to_string())
        }
    }
}
