//! Reads a space's TOML file, and checks all that can be checked without the data.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::bounds::Bounds;
use super::requirement::Requirement;
use crate::data::formats::Table;
use crate::data::io::{DecodedText, Source};
use crate::data::strings::{NameIndex, fold, quote, suggest};
use crate::ordering::OrderBy;
use crate::settings::{GROUP, ID, IGNORE, REQUIRE};
use crate::{Error, Result};

const MOST_BYTES: u64 = 1 << 20;
const MOST_COLUMNS: usize = 200;
const MOST_SUMS: usize = 50;
const KEYS: [&str; 7] = ["min", "max", "step", "levels", "value", "scale", "input"];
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
    /// The sums of the file, and any further bounds on inputs.
    pub(super) requirements: Vec<Requirement>,
}

/// What one line says of one column.
#[derive(Clone, Debug)]
pub(in crate::data) struct Rule {
    pub column: String,
    pub line: usize,
    pub(super) allowed: Allowed,
    /// Whether the scale is logarithmic, if the line states it.
    pub is_log: Option<bool>,
    /// Whether the line says that the column is an input, whatever the data suggests.
    pub is_input: bool,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    columns: BTreeMap<Spanned<String>, Value>,
    #[serde(default, alias = "sums")]
    sum: Vec<Spanned<FileSum>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSum {
    columns: Vec<Spanned<String>>,
    weights: Option<Vec<f64>>,
    total: Option<Spanned<f64>>,
    min: Option<Spanned<f64>>,
    max: Option<Spanned<f64>>,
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
        let mut space = Self { name: source.to_string(), rules: Vec::new(), requirements: Vec::new() };
        let file: File = toml::from_str(&text).map_err(|cause| {
            let line = line_at(cause.span().map_or(0, |span| span.start));
            space.error(line, format!("{}; {EXAMPLE}", cause.message().trim().replace('\n', ", ")))
        })?;
        if !(1..=MOST_COLUMNS).contains(&file.columns.len()) {
            return source.refuse(format!("it must name from 1 to {MOST_COLUMNS} columns; {EXAMPLE}"));
        }
        if file.sum.len() > MOST_SUMS {
            return source.refuse(format!("it may have at most {MOST_SUMS} sums"));
        }
        let mut columns = Vec::from_iter(file.columns);
        columns.order_by_key(|(name, _)| name.span().start);
        for (name, value) in columns {
            let line = line_at(name.span().start);
            let error = |problem| space.error(line, format!("{}: {problem}", quote(name.get_ref())));
            space.rules.push(rule(name.get_ref(), line, &value).map_err(error)?);
        }
        let sums = file.sum.iter().map(|sum| space.sum(sum, line_at)).collect::<Result<_>>()?;
        Ok(Self { requirements: sums, ..space })
    }

    fn sum(&self, sum: &Spanned<FileSum>, line_at: impl Fn(usize) -> usize) -> Result<Requirement> {
        let FileSum { columns, weights, total, min, max } = sum.get_ref();
        let limit = [total, min, max].into_iter().find_map(Option::as_ref);
        let line = line_at(limit.map_or(sum.span(), Spanned::span).start);
        let [total, min, max] = [total, min, max].map(|limit| limit.as_ref().map(|limit| *limit.get_ref()));
        let weights = weights.clone().unwrap_or(vec![1.0; columns.len()]);
        if !weights.iter().chain(&total).chain(&min).chain(&max).all(|number| number.abs() < 1e150) {
            return Err(self.error(line, "these columns need finite numbers as their weights and bounds"));
        } else if weights.len() != columns.len() {
            return Err(
                self.error(line, format!("the sum has {} columns, but {} weights", columns.len(), weights.len()))
            );
        }
        let bounds = match (total, min.or(max)) {
            (Some(total), None) => Bounds::exactly(total),
            (None, Some(_)) => Bounds { min: min.unwrap_or(Bounds::ANY.min), max: max.unwrap_or(Bounds::ANY.max) },
            (Some(_), Some(_)) | (None, None) => {
                return Err(self.error(line, "give the sum either a total, or a min, a max or both"));
            }
        };
        if bounds.are_empty() {
            return Err(self.error(line, format!("the sum's min, {}, is above its max, {}", bounds.min, bounds.max)));
        }
        let names = Vec::from_iter(self.rules.iter().map(|rule| rule.column.clone()));
        let mut terms = Vec::<(String, f64)>::new();
        for (name, weight) in columns.iter().zip(weights) {
            let problem = match NameIndex::new(&names).find(name.get_ref()).map(|rule| &names[rule]) {
                None => format!("is not under [columns]; {}", suggest(name.get_ref(), &names)),
                Some(own) if terms.iter().any(|term| term.0 == *own) => "is in this sum already".into(),
                Some(own) => {
                    terms.push((own.clone(), weight));
                    continue;
                }
            };
            return Err(self.error(line_at(name.span().start), format!("{} {problem}", quote(name.get_ref()))));
        }
        Ok(Requirement { terms, bounds, place: self.place(line) })
    }

    /// Adds bounds on inputs.
    pub(in crate::data) fn require(&mut self, more: Vec<Requirement>) {
        self.requirements.extend(more);
    }

    /// Gives each column the name that it has in the `table`, so that names can be compared exactly.
    pub(in crate::data) fn spell_as(&mut self, table: &Table) -> Result<()> {
        let positions = self.find_among(&table.header, &table.name.to_string())?;
        for (rule, position) in self.rules.iter_mut().zip(positions) {
            let name = &table.header[position];
            let terms = self.requirements.iter_mut().flat_map(|requirement| &mut requirement.terms);
            terms.filter(|term| term.0 == rule.column).for_each(|term| term.0 = name.clone());
            rule.column = name.clone();
        }
        Ok(())
    }

    pub(in crate::data) fn rule_of(&self, column: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.column == column)
    }

    /// Whether a column is added to others in some requirement.
    pub(in crate::data) fn is_in_a_sum(&self, column: &str) -> bool {
        self.requirements.iter().any(|own| own.terms.len() > 1 && own.terms.iter().any(|term| term.0 == column))
    }

    /// Removes the line of a column that is measured, and returns its range as a requirement. `reason` says why the
    /// column is no input.
    pub(in crate::data) fn take_outcome(&mut self, column: &str, reason: &str) -> Result<Option<Requirement>> {
        let Some(index) = self.rules.iter().position(|rule| rule.column == column) else { return Ok(None) };
        let Rule { line, allowed, .. } = self.rules.remove(index);
        match allowed {
            Allowed::Between { min, max, .. } if min < max && !self.is_in_a_sum(column) => {
                let terms = vec![(column.into(), 1.0)];
                Ok(Some(Requirement { terms, bounds: Bounds { min, max }, place: self.place(line) }))
            }
            Allowed::Between { .. } | Allowed::Levels(_) => {
                let remedy = format!("bound it with {REQUIRE}; or if you set it yourself, give it `input = true`");
                Err(self.error(line, format!("{} {reason}, so no new row can state it; {remedy}", quote(column))))
            }
        }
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

fn rule(column: &str, line: usize, value: &Value) -> Result<Rule, String> {
    let mut given = [None; KEYS.len()];
    match value {
        Value::Table(table) => {
            for (key, value) in table {
                let unknown = || format!(r#"{} is none of min, max, step, levels, value, scale and input"#, quote(key));
                given[KEYS.iter().position(|known| *known == fold(key)).ok_or_else(unknown)?] = Some(value);
            }
        }
        Value::Array(pair) if pair.len() == 2 && pair.iter().all(|end| number(end).is_some()) => {
            return Err("two numbers may be bounds or levels; write { min = .., max = .. } or { levels = [..] }".into());
        }
        levels => given = KEYS.map(|key| (key == "levels").then_some(levels)),
    }
    let [values @ .., scale, input] = given;
    let is_log = match scale.map(|scale| scale.as_str().map(fold).unwrap_or_default()).as_deref() {
        None => None,
        Some("log" | "log10" | "logarithmic") => Some(true),
        Some("linear") => Some(false),
        Some(_) => return Err(r#"scale is "log" or "linear""#.into()),
    };
    let is_input = input.map_or(Some(false), Value::as_bool).ok_or("input is true or false, without quotes")?;
    Ok(Rule { column: column.into(), line, allowed: allowed(values)?, is_log, is_input })
}

/// From the values of the first five [`KEYS`].
fn allowed(given: [Option<&Value>; 5]) -> Result<Allowed, String> {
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
        [Some(_), None, None, None, None] | [None, Some(_), None, None, None] => {
            Err(format!("give min and max; or if it is a result, leave it out and bound it with {REQUIRE}"))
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
