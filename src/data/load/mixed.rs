//! Reading rows that have free text. They are read as any table is, with the texts beside the cells.

use super::options::{ReadOptions, ReaderOptions};
use super::readable::{Found, Payload, Readable, Stream};
use super::roles::Roles;
use crate::Result;
use crate::data::dataset::{Dataset, Input, Mixed, Rows, Schema};
use crate::data::formats::{Format, Table};
use crate::data::io::Source;
use crate::notices;
use crate::settings::TEXT;

impl Readable for Mixed {
    /// A table of which nothing is said is read as rows, and turns out to have texts or not.
    fn is_in(&self, Found { source, format, options, .. }: &Found) -> bool {
        let is_for_model = options.model_input().is_some_and(|input| !input.text_columns().is_empty());
        matches!(format, Format::Table(_)) && (is_for_model || names_several_texts(source, options))
    }

    fn load(&self, found: Found) -> Result<Dataset> {
        Rows::default().load(found)
    }

    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
        if options.text.is_some() {
            return source.refuse(format!("the model finds its columns of texts by their names; leave out {TEXT}"));
        }
        Rows::default().stream(source, schema, options)
    }

    fn payload<'a>(&self, input: &'a Input) -> Payload<'a> {
        Payload::Cells(input.columns())
    }
}

/// Whether the setting `text` is a list of columns. A column whose own name has a comma wins over its parts.
fn names_several_texts(source: &Source, options: &ReadOptions) -> bool {
    let Some(names) = options.text.as_ref().filter(|names| names.contains(',')) else { return false };
    let expected = [Roles::names(options), vec![names]].concat();
    let table = notices::collect(|| Table::open(source, &options.table_options(), &expected)).0;
    table.is_ok_and(|table| table.find(names).is_none())
}
