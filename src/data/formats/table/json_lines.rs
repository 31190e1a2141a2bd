//! JSON Lines, with one object per line, and JSON arrays of objects. Nested values become columns such as `size.width`
//! and `scores.0`. A list that is asked for by its own name, as a target of tags is, stays one cell of JSON.

use std::collections::HashMap;

use serde_json::Value;

use super::json_array::ArrayItems;
use super::{Record, Records};
use crate::Result;
use crate::data::io::{DecodedText, limits};
use crate::data::strings::{NameIndex, trim, unambiguous};

const LINES_REMEDY: &str = "write one whole JSON object per line";
const ARRAY_REMEDY: &str = "write one JSON object for each row";

/// One object's column names and cells.
type Fields = Vec<(String, String)>;

/// Whether text starts as JSON does. One bracket is not enough to tell, since a CSV header may start with one too.
pub fn begins(start: &[u8]) -> bool {
    // JSON below a comment counts too. It is refused, but with a clearer message than it would get as CSV.
    let has_preface = start.starts_with(b"//");
    let mut marks =
        start.iter().skip_while(|&&byte| has_preface && byte != b'\n').filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{')))
}

/// All keys, in order of first appearance.
pub fn header(text: &DecodedText, whole: &NameIndex) -> Result<Record> {
    // Any line may bring a new key, so the whole file is read.
    let mut header = Record { line: 1, ..Record::default() };
    let mut seen = HashMap::new();
    let mut values = 0;
    for (rows, object) in (1..).zip(objects(text, whole.clone())?) {
        let (line, fields) = object?;
        values += fields.len();
        for (key, _) in fields {
            seen.entry(key).or_insert_with_key(|key| header.cells.push_field(key));
        }
        if seen.len() > limits::COLUMNS {
            break;
        } else if rows * seen.len() > limits::FREE_PADDED_CELLS.max(limits::CELLS_PER_VALUE * values) {
            let keys = seen.len();
            let limit = limits::CELLS_PER_VALUE;
            let problem =
                format!("up to line {line} there are {keys} keys, over the limit of {limit} cells for each value");
            return text.source.refuse(format!("{problem}; give the lines the same keys, with ids as values"));
        }
    }
    Ok(header)
}

pub fn records(text: &DecodedText, header: &[String], whole: &NameIndex) -> Result<Records> {
    let columns: HashMap<String, usize> = header.iter().cloned().zip(0..).collect();
    let width = header.len();
    Ok(Box::new(objects(text, whole.clone())?.map(move |object| {
        let (line, fields) = object?;
        let mut cells = vec![""; width];
        for (key, value) in &fields {
            if let Some(&column) = columns.get(key) {
                cells[column] = value;
            }
        }
        Ok(Record { line, cells: cells.into() })
    })))
}

/// Each object with the number of its line.
type Objects = Box<dyn Iterator<Item = Result<(u64, Fields)>> + Send>;

/// Blank lines are skipped.
fn objects(text: &DecodedText, whole: NameIndex) -> Result<Objects> {
    let source = text.source.clone();
    if source.head(text.open()?, 4096)?.trim_ascii_start().starts_with(b"[") {
        return Ok(Box::new(ArrayItems::new(text.open()?).map(move |(line, json)| {
            let fields = json.and_then(|json| parse(&json, &whole, ARRAY_REMEDY));
            Ok((line, fields.map_err(|problem| source.error_in_line(line, problem))?))
        })));
    }
    Ok(Box::new(text.lines("object")?.map(move |numbered| {
        let (line, json) = numbered?;
        Ok((line, parse(&json, &whole, LINES_REMEDY).map_err(|problem| source.error_in_line(line, problem))?))
    })))
}

fn parse(json: &str, whole: &NameIndex, remedy: &str) -> Result<Fields, String> {
    // The second try accepts the `NaN` and `Infinity` that Python writes.
    match serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_python_words(json))) {
        Ok(object @ Value::Object(_)) => {
            let mut fields = Vec::new();
            flatten(String::new(), object, &|key| whole.find(key).is_some(), &mut fields);
            Ok(fields)
        }
        Ok(_) => Err(format!("this is not a JSON object; {remedy}")),
        Err(cause) => {
            let cause = cause.to_string().replace(" at line 1 column ", " at byte ");
            Err(format!("invalid JSON ({}); {remedy}", cause.trim_end_matches(" at line 2 column 0")))
        }
    }
}

/// Python writes `NaN` and `Infinity`, which are not JSON. They are replaced wherever they stand outside a string.
pub fn without_python_words(json: &str) -> String {
    const WORDS: [(&str, &str); 4] =
        [("NaN", "null"), ("-NaN", "null"), ("Infinity", "\"inf\""), ("-Infinity", "\"inf\"")];
    let mut valid = String::new();
    let mut rest = json;
    let mut is_in_string = false;
    let mut is_escaped = false;
    while let Some(next) = rest.chars().next() {
        let word = WORDS.into_iter().find(|(word, _)| !is_in_string && rest.starts_with(word));
        let (taken, put) = word.unwrap_or((&rest[..next.len_utf8()], &rest[..next.len_utf8()]));
        valid.push_str(put);
        rest = &rest[taken.len()..];
        is_in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
    }
    valid
}

/// Flattens a value into column names and cells. `name` is the value's key, or empty for a whole row.
pub fn json_fields(name: &str, value: Value) -> Fields {
    let mut fields = Vec::new();
    flatten(name.into(), value, &|_| false, &mut fields);
    fields
}

fn flatten(key: String, value: Value, stays_whole: &dyn Fn(&str) -> bool, fields: &mut Fields) {
    let inner = |name: &str| if key.is_empty() { trim(name).into() } else { format!("{key}.{}", trim(name)) };
    match value {
        Value::Object(object) => {
            object.into_iter().for_each(|(name, value)| flatten(inner(&name), value, stays_whole, fields))
        }
        Value::Array(ref items)
            if items.iter().all(|item| !item.is_object() && !item.is_array()) && stays_whole(&key) =>
        {
            fields.push((key, value.to_string()))
        }
        Value::Array(items) => {
            items
                .into_iter()
                .enumerate()
                .for_each(|(i, value)| flatten(inner(&i.to_string()), value, stays_whole, fields));
        }
        Value::Null => fields.push((key, String::new())),
        Value::Bool(value) => fields.push((key, value.to_string())),
        Value::Number(number) => fields.push((key, unambiguous(number))),
        Value::String(text) => fields.push((key, text)),
    }
}
