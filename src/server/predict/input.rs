//! The examples in a request's body. They go through the reader of files, so they get the values that a file would.

use std::collections::BTreeMap;

use hyper::StatusCode;
use hyper::body::Bytes;
use serde_json::value::RawValue;

use super::fields::WantedFields;
use crate::data::{
    Cells, Chunk, NameIndex, Payload, Reader, ReaderOptions, Schema, Source, did_you_mean, list, quote,
    without_python_words,
};
use crate::notices;
use crate::server::exchange::Refusal;

pub const MOST_BYTES: usize = 32 << 20;
pub const MOST_ROWS: usize = 10_000;

pub enum Body {
    /// The names and the cells of each row's fields.
    Rows(Vec<Vec<(String, String)>>),
    Texts(Vec<String>),
    /// What messages call the file, and its bytes.
    File(&'static str, Bytes),
}

/// The fields that each row needs.
pub fn needed_fields(schema: &Schema) -> Vec<&str> {
    match schema.input.payload() {
        Payload::Cells(_) => schema.input.column_names().collect(),
        Payload::Strings(field) => vec![field],
        Payload::File { .. } => Vec::new(),
    }
}

impl Body {
    /// The model's kind of input decides how the body is parsed. `Content-Type` is ignored, since `curl` claims a form
    /// by default.
    pub fn parse(body: &Bytes, schema: &Schema, wanted: &WantedFields) -> Result<Self, Refusal> {
        let (keys, expected): (&[_], _) = match schema.input.payload() {
            Payload::File { what, is_known, .. } if is_known(body) => return Ok(Self::File(what, body.clone())),
            Payload::File { what, formats, .. } => {
                let expected = format!("the bytes of one {formats}, as the whole body");
                let problem = format!("the body is no {what}, and this model reads {what}s; send {expected}");
                return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, problem));
            }
            Payload::Cells(_) => (&["rows"], r#"{"rows": [{"COLUMN": VALUE, ...}, ...]}"#),
            Payload::Strings(_) => (&["texts", "rows"], r#"{"texts": ["...", ...]}"#),
        };
        let refuse = |problem: String| Refusal::bad_request(format!("{problem}; this model takes {expected}"));
        let text = str::from_utf8(body).map_err(|_| refuse("the body is not JSON in UTF-8".into()))?;
        let text = text.trim_start_matches('\u{feff}');
        let repaired = serde_json::from_str::<&RawValue>(text).is_err().then(|| without_python_words(text));
        let whole = serde_json::from_str::<&RawValue>(repaired.as_deref().unwrap_or(text));
        let whole = whole.map_err(|cause| refuse(format!("the body is not JSON ({cause})")))?;
        let object = serde_json::from_str::<BTreeMap<String, &RawValue>>(whole.get());
        let object = object.map_err(|_| refuse("the body is not a JSON object".into()))?;
        if let Some(other) = object.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(refuse(format!("the field {} is unknown", quote(other))));
        } else if object.len() > 1 {
            return Err(refuse("the body has both texts and rows".into()));
        }
        let (key, items) =
            object.into_iter().next().ok_or_else(|| refuse(format!("the field {} is missing", keys[0])))?;
        let items = serde_json::from_str::<Vec<&RawValue>>(items.get());
        let items = items.map_err(|_| refuse(format!("the field {key} is not a list")))?;
        if items.len() > MOST_ROWS {
            let problem = format!("{} {key} are over the limit of {MOST_ROWS}; send fewer at a time", items.len());
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem));
        }
        let row = |(number, item): (usize, &RawValue)| match item.get().starts_with('{') {
            true => wanted.of_row(item).map_err(|cause| refuse(format!("rows, row {number}: {cause}"))),
            false => Err(refuse(format!("rows, row {number}: it is not an object"))),
        };
        let text = |(number, item): (usize, &RawValue)| {
            serde_json::from_str(item.get()).map_err(|_| refuse(format!("texts, text {number}: it is not a string")))
        };
        Ok(match key.as_str() {
            "rows" => Self::Rows((1..).zip(items).map(row).collect::<Result<_, _>>()?),
            _ => Self::Texts((1..).zip(items).map(text).collect::<Result<_, _>>()?),
        })
    }

    /// The examples as a model with this schema reads them, and the warnings about them.
    pub fn read(&self, schema: &Schema) -> Result<(Vec<Chunk>, Vec<String>), Refusal> {
        let chunks = |source: &Source, text: Option<&str>| {
            let options = ReaderOptions { text: text.map(Into::into), ..Default::default() };
            let (chunks, warnings) =
                notices::collect(|| Reader::open(source, schema, &options)?.collect::<crate::Result<Vec<_>>>());
            // A request seldom has ids, and its answers are in its own order.
            let warnings = warnings.iter().filter(|warning| warning.code != "rows_are_numbered");
            Ok::<_, Refusal>((chunks?, Vec::from_iter(warnings.map(ToString::to_string))))
        };
        let text_field = if let Payload::Strings(field) = schema.input.payload() { Some(field) } else { None };
        match self {
            Self::Rows(rows) if !rows.is_empty() => chunks(&table(rows, schema)?, text_field),
            Self::Texts(texts) if !texts.is_empty() => {
                chunks(&Source::table("texts", [(text_field.unwrap_or_default(), Cells::text(texts))])?, text_field)
            }
            Self::Rows(_) | Self::Texts(_) => Ok(Default::default()),
            Self::File(what, bytes) => {
                // Running on rayon's pool limits how many images are decoded at once, however many requests wait.
                let (chunks, warnings) = rayon::scope(|_| chunks(&Source::memory(what, bytes.to_vec()), None))?;
                if chunks.iter().any(|chunk| chunk.unreadable.contains(&true)) {
                    return Err(Refusal::bad_request(warnings.join("; ")));
                }
                Ok((chunks, warnings))
            }
        }
    }
}

/// The model's columns of the rows. Unlike a line of a file, each row must have them all, so that a misspelled name is
/// refused whether the row comes alone or with others.
fn table(rows: &[Vec<(String, String)>], schema: &Schema) -> Result<Source, Refusal> {
    let mut names = needed_fields(schema);
    let needed = names.len();
    names.extend(schema.id.as_deref().filter(|id| !names.contains(id)));
    let index = NameIndex::new(&names);
    let mut columns = vec![Vec::new(); names.len()];
    for (number, fields) in (1..).zip(rows) {
        let refuse = |problem: String| Err(Refusal::bad_request(format!("rows, row {number}: {problem}")));
        let mut own = vec![None::<&(String, String)>; names.len()];
        let mut others = Vec::new();
        for field in fields {
            match index.find(&field.0).map(|column| &mut own[column]) {
                Some(Some(twin)) => return refuse(format!("{} are one field; keep one", list(&[&twin.0, &field.0]))),
                Some(place) => *place = Some(field),
                None => others.push(field.0.clone()),
            }
        }
        let is_optional = |column: usize| schema.optional_columns.iter().any(|name| name == names[column]);
        if let Some(lacking) = (0..needed).find(|&column| own[column].is_none() && !is_optional(column)) {
            let guess = did_you_mean(names[lacking], &others);
            let remedy = guess.unwrap_or_else(|| "give one value, or null if it is not known".into());
            return refuse(format!("the field {} is missing; {remedy}", quote(names[lacking])));
        }
        columns.iter_mut().zip(own).for_each(|(cells, field)| cells.push(field.map_or("", |(_, cell)| cell)));
    }
    if columns[needed..].iter().flatten().all(|id| id.is_empty()) {
        columns.truncate(needed);
    }
    Ok(Source::table("rows", names.into_iter().zip(columns.into_iter().map(Cells::text)))?)
}
