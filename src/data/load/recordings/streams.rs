//! Opens recordings in any format, and reads all that several sources hold.

use super::files::RecordingFiles;
use super::whole::WholeSeries;
use crate::Result;
use crate::data::dataset::{Dataset, Examples, Input, RecordingStore, Recordings, Schema};
use crate::data::formats::Folder;
use crate::data::io::{Source, Values};
use crate::data::labels::RawLabels;
use crate::data::load::readable::Stream;
use crate::data::load::training_labels::label_examples;
use crate::data::load::{ReadOptions, ReaderOptions};
use crate::settings::SERIES;

/// Opens a source of any format for the model with this `schema`.
pub fn open(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
    let has_files = source.folder().is_some() || matches!(source.values(), Some(Values::Files(_)));
    match schema.input.series_columns() {
        Some(columns) if !has_files => Ok(Box::new(WholeSeries::open(source, columns, schema, options)?)),
        _ if options.series.is_some() => {
            source.refuse(format!("each of its files is one recording; leave out {SERIES}"))
        }
        _ => Ok(Box::new(RecordingFiles::for_model(Folder::open(source)?, schema, options)?)),
    }
}

/// The `unlabeled` sources, which are read as they would be for a model with the main source's `schema`.
pub fn open_unlabeled(schema: &Schema, options: &ReadOptions) -> Result<Vec<Box<dyn Stream>>> {
    let reading = ReaderOptions { no_header: options.no_header, ..Default::default() };
    options.unlabeled.iter().map(|more| open(more, schema, &reading)).collect()
}

/// All that some streams hold.
pub struct AllRecordings {
    pub readable: Recordings,
    pub is_read: Vec<bool>,
}

impl AllRecordings {
    pub fn read(streams: &mut [Box<dyn Stream>], input: &Input, options: &ReadOptions) -> Result<Self> {
        let total = streams.iter().map(|stream| stream.count()).sum();
        let mut store = RecordingStore::new();
        let mut is_read = Vec::new();

        for stream in streams {
            let end = is_read.len() + stream.count();
            while is_read.len() < end {
                let piece = stream.read(end - is_read.len())?;
                for (index, recording) in piece.examples.get::<Recordings>().iter().flat_map(|it| &it.each).enumerate()
                {
                    let is_readable = piece.unreadable.get(index) != Some(&true);
                    is_read.push(is_readable);
                    if is_readable {
                        store.push(recording)?;
                    }
                }

                options.report_progress(is_read.len(), total)?;
            }
            stream.folder().map_or(Ok(()), Folder::report_skipped)?;
        }
        Ok(Self { readable: Recordings::for_input(input).with(store.finish()?), is_read })
    }

    /// `schema` says how the recordings were read, and nothing of their labels.
    pub fn into_dataset(
        self,
        source: &Source,
        raw: RawLabels,
        ids: Option<Vec<String>>,
        streams: &[Box<dyn Stream>],
        schema: Schema,
        options: &ReadOptions,
    ) -> Result<Dataset> {
        let folders = streams.iter().filter_map(|stream| stream.folder());
        let examples = Examples::Recordings(self.readable);
        let mut data = label_examples(source, examples, raw, ids, &self.is_read, folders, options)?;
        data.schema.input = schema.input;
        data.schema.style.units = schema.style.units;
        data.schema.style.headerless_width = schema.style.headerless_width;
        Ok(data)
    }
}
