//! Reading tables and `.npy` arrays, whose columns are the inputs.

mod arrays;
mod doubts;
mod form;
mod requirements;
mod streams;
mod training;
mod turned;

use self::arrays::load_array;
use self::streams::{ArrayStream, TableStream};
use self::training::load_table;
use crate::Result;
use crate::data::dataset::{Dataset, Input, Purpose, Rows, Schema};
use crate::data::formats::{ArrayFile, Format};
use crate::data::io::Source;
use crate::data::load::options::{ReadOptions, ReaderOptions};
use crate::data::load::readable::{Found, Payload, Readable, Stream};
use crate::data::load::refusals::{check_array_options, refuse_image_size, refuse_text_column};
use crate::data::space::Space;
use crate::settings::SPACE;

pub(super) use doubts::warn_of_columns;
pub use requirements::Requirements;

impl Readable for Rows {
    fn is_in(&self, found: &Found) -> bool {
        matches!(found.format, Format::Npy | Format::Table(_))
    }

    fn load(&self, Found { source, format, options, .. }: Found) -> Result<Dataset> {
        if options.image_size.is_some() {
            return refuse_image_size(source);
        } else if format != Format::Npy {
            return load_table(source, options, None);
        }
        let file = ArrayFile::open(source)?;
        check_array_options(source, options)?;
        load_array(source, file, options)
    }

    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
        refuse_text_column(source, options)?;
        Ok(match schema.array_width {
            Some(width) if Format::of(source)? == Format::Npy => Box::new(ArrayStream::open(source, schema, width)?),
            _ => Box::new(TableStream::open(source, schema, options)?),
        })
    }

    fn payload<'a>(&self, input: &'a Input) -> Payload<'a> {
        Payload::Cells(input.columns())
    }
}

/// Reads a table to [`design`](crate::recipes::design()) new rows for. It may have only a header, and the columns that
/// the `space` names are kept even if they are constant so far. The options' purpose is taken to be suggesting.
pub fn load_for_space(source: &Source, options: &ReadOptions, space: &Space) -> Result<Dataset> {
    if options.text.is_some() || !matches!(options.model_input(), None | Some(Input::Table(_))) {
        return source.refuse(format!("{SPACE} is for a table's columns, not for images or texts"));
    }
    let data = load_table(source, &ReadOptions { purpose: Purpose::Suggesting, ..options.clone() }, Some(space))?;
    warn_of_columns(source, &data);
    Ok(data)
}
