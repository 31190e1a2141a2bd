//! Which columns hold durations.
//!
//! Parquet has no such type, so writers store plain integers. Polars and pyarrow, and pandas through it, put the unit
//! in an Arrow schema beside the file's own.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

/// A message starts with a marker and its length.
const MESSAGE_PREFIX: usize = 8;
/// The fields to look at for each column, lists and structs around it included. A damaged schema may have no end.
const FIELDS_PER_COLUMN: usize = 16;

/// For each of the file's columns that holds durations, how many of its units make a second. `None` if the file has no
/// Arrow schema that fits its columns.
pub fn ticks_of_columns(metadata: &FileMetaData) -> Option<Vec<Option<i64>>> {
    let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "ARROW:schema")?;
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    let message = MessageRef::read_as_root(bytes.get(MESSAGE_PREFIX..)?).ok()?;
    let MessageHeaderRef::Schema(schema) = message.header().ok()?? else { return None };
    let columns = metadata.schema_descr().num_columns();
    // Both schemas have the same leaves, in the same order.
    let mut ticks = Vec::new();
    let mut levels = vec![schema.fields().ok()??.iter()];
    for _ in 0..=FIELDS_PER_COLUMN * columns {
        let Some(level) = levels.last_mut() else { return (ticks.len() == columns).then_some(ticks) };
        let Some(field) = level.next().transpose().ok()? else {
            levels.pop();
            continue;
        };
        match field.children().ok()?.filter(|children| !children.is_empty()) {
            Some(children) => levels.push(children.iter()),
            None => ticks.push(ticks_of(field)),
        }
    }
    None
}

fn ticks_of(field: FieldRef) -> Option<i64> {
    let TypeRef::Duration(duration) = field.type_().ok()?? else { return None };
    Some(match duration.unit().ok()? {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    })
}
