//! Training data from a long table or an array of series.

use super::layout::{self, Layout};
use super::long_table::{LongTable, recording_columns};
use super::streams::{AllRecordings, open_unlabeled};
use super::whole::WholeSeries;
use crate::Result;
use crate::data::dataset::field::Field;
use crate::data::dataset::{Clues, Dataset, Input, Purpose, Schema, SeriesColumns};
use crate::data::formats::{Table, added_ids};
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels};
use crate::data::load::readable::Stream;
use crate::data::load::refusals::check_array_options;
use crate::data::load::roles::Roles;
use crate::data::load::{ReadOptions, clues, originals};
use crate::notices::warning;
use crate::settings::{ID, IGNORE, SERIES, TEXT};

/// An array with this many times more channels than steps probably has the two in the wrong order.
const MOST_CHANNELS_PER_STEP: usize = 4;

pub fn load_array(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    check_array_options(source, options)?;
    if !options.ignore.is_empty() {
        return source.refuse(format!("{IGNORE} is for columns; slice the array in its place"));
    }
    let own = WholeSeries::of_array(source, &options.notation())?;
    let channels = own.all.channels;
    let steps = own.all.usual_len();
    if channels > MOST_CHANNELS_PER_STEP * steps {
        let finding = format!("{source}: read as series of {channels} channels and {steps} steps");
        warning!("more_channels_than_steps", finding, "if it is the other way round, swap the last two axes");
    }
    let has_its_channels = |input: &&Input| input.series_columns().is_some_and(|it| it.channels.len() == channels);
    let input = options.model_input().filter(has_its_channels).cloned().unwrap_or_else(|| own.all.input());
    let schema = Schema { style: options.style(), ..Schema::new(input, None) };
    load(own, RawLabels::default(), schema, options)
}

pub fn load_table(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    if let Some(setting) = options.id.as_ref().map(|_| ID).or(options.text.as_ref().map(|_| TEXT)) {
        return source.refuse(format!("the examples are the recordings that {SERIES} names; leave out {setting}"));
    }
    let of_model = options.model_input().and_then(Input::series_columns);
    let Some(name) = options.series.as_ref().or(of_model.and_then(|columns| columns.recording.as_ref())) else {
        return source.refuse(format!("name the column of each row's recording with {SERIES}"));
    };
    let table = Table::open(source, &options.table_options(), &Roles::names(options))?;
    let recordings = recording_columns(&table, name)?;
    let name = Vec::from_iter(recordings.iter().map(|&column| table.header[column].as_str())).join(",");
    // Only the last of these columns counts as the id. An earlier one, such as a subject, may still reveal groups.
    let id = recordings.last().map(|&column| table.header[column].clone());
    let roles = Roles::find(&table, &ReadOptions { id, ..options.clone() })?;
    let long = LongTable::new(table, &recordings)?;
    let Layout { columns, style, left_out } = match of_model {
        Some(columns) => Layout { columns: columns.clone(), style: options.style(), left_out: Vec::new() },
        None => {
            let found = layout::find(source, std::slice::from_ref(&long), &roles.taken, options)?;
            Layout { columns: SeriesColumns { recording: Some(name), ..found.columns }, ..found }
        }
    };
    let raw = long.labels(roles.target)?;
    let group_cells = roles.group.map(|column| long.cells(&long.survey.table.header[column])).transpose()?;
    // What describes whole recordings, such as their subject or their day, may show groups or an order among them.
    let names =
        Vec::from_iter(left_out.iter().map(|column| &column.name).filter(|_| options.purpose != Purpose::Suggesting));
    let of_rows =
        Clues { columns: clues::read(&names, &[(Some(&long.survey), long.survey.rows)])?, ..Clues::default() };
    let mut first_rows = Vec::from_iter(long.rows_of.iter().map(|rows| rows[0]));

    let mut schema = Schema { style, ..Schema::new(Input::Series(columns.clone()), None) };
    schema.style.headerless_width = schema.style.headerless_width.or(roles.numbered.map(|columns| columns.width));
    let mut data = load(WholeSeries::of_table(source, long, &columns, &schema)?, raw, schema, options)?;
    let count = data.examples.len();
    first_rows.resize(count, usize::MAX);
    data.clues = of_rows.select(&first_rows);
    data.groups = roles.groups(data.groups, |_| {
        // Each recording of the `unlabeled` sources is a group of its own.
        let own = group_cells.unwrap_or_default();
        let added = (own.len()..count).map(|example| format!("unlabeled {example}"));
        Ok(own.into_iter().chain(added).collect())
    })?;
    data.origin.left_out = left_out;
    data.schema = Schema { id: None, ..roles.into_schema(data.schema.input, data.schema.classes, data.schema.style) };
    Ok(data)
}

/// Adds the `unlabeled` sources and the label files. `raw` holds the labels of the table's own column.
fn load(own: WholeSeries, mut raw: RawLabels, schema: Schema, options: &ReadOptions) -> Result<Dataset> {
    let source = &own.source.clone();
    let own_count = own.count();
    let names = own.table.as_ref().map(|table| table.names.clone());
    let mut streams =
        Vec::from_iter([Box::new(own) as Box<dyn Stream>].into_iter().chain(open_unlabeled(&schema, options)?));
    let mut all = AllRecordings::read(&mut streams, &schema.input, options)?;
    let ids = names.map(|own| {
        let added = streams[1..].iter().zip(&options.unlabeled);
        let added = added.flat_map(|(stream, source)| added_ids(source, stream.folder(), stream.count()));
        let readable = own.into_iter().chain(added).zip(&all.is_read);
        Vec::from_iter(readable.filter_map(|(id, is_read)| is_read.then_some(id)))
    });
    // Labels are matched only now, so the files that could not be read need no place among them.
    all.is_read.retain(|&is_read| is_read);
    raw.labels.resize_with(all.is_read.len(), || None);
    let originals = originals::of_series(&all.readable.each);
    options.label_files().add_to(&mut raw, own_count, &Ids::column(ids.as_deref()), originals)?;
    all.into_dataset(source, raw, ids, &streams, schema, options)
}
