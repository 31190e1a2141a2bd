//! Reads series and sounds, from folders, long tables and arrays.

mod even_steps;
mod files;
mod layout;
mod long_table;
mod one_file;
mod streams;
mod whole;

use self::files::RecordingFiles;
use self::streams::{AllRecordings, open, open_unlabeled};
use super::readable::{Found, Payload, Readable, Stream};
use super::refusals::{refuse_image_size, refuse_text_column};
use super::training_labels::task_of;
use super::{ReadOptions, ReaderOptions, originals};
use crate::Result;
use crate::data::dataset::{Dataset, Input, Purpose, Recordings, Schema};
use crate::data::formats::{ArrayFile, Folder, Format, Kind, added_ids, is_sound};
use crate::data::io::Source;
use crate::data::labels::{folder_labels, report_unused_labels};

impl Readable for Recordings {
    fn is_in(&self, Found { source, format, folder, options }: &Found) -> bool {
        let model = options.model_input();
        match (folder, format) {
            (Some(folder), _) => model.map_or(folder.kind_of_recordings().is_some(), Input::is_of_recordings),
            (None, Format::Npy) => matches!(ArrayFile::shape_of_series(source), Ok(Some(_))),
            (None, Format::Table(_)) => options.series.is_some() || model.and_then(Input::series_columns).is_some(),
            (None, _) => false,
        }
    }

    fn load(&self, Found { source, format, folder, options }: Found) -> Result<Dataset> {
        if options.image_size.is_some() {
            return refuse_image_size(source);
        }
        match folder {
            Some(folder) => load_folder(folder, options),
            None if format == Format::Npy => one_file::load_array(source, options),
            None => one_file::load_table(source, options),
        }
    }

    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
        refuse_text_column(source, options)?;
        open(source, schema, options)
    }

    fn own_files(&self, folder: Folder) -> Option<Result<Folder>> {
        Some(if self.sample_rate.is_some() { folder.into_sounds() } else { folder.into_tables(&[]) })
    }

    fn payload<'a>(&self, _: &'a Input) -> Payload<'a> {
        if self.sample_rate.is_some() {
            let formats = "WAV, AIFF, FLAC, Ogg or MP3 file";
            return Payload::File { what: "sound", media_type: "audio/*", formats, is_known: is_sound };
        }
        let formats = "CSV, JSON Lines or .npy file";
        Payload::File { what: "recording", media_type: "text/csv", formats, is_known: |bytes| !bytes.is_empty() }
    }
}

fn load_folder(folder: Folder, options: &ReadOptions) -> Result<Dataset> {
    let source = &folder.source.clone();
    let (own, schema, left_out) = match (&options.like, folder.kind_of_recordings()) {
        (Some(schema), _) => {
            let reading =
                ReaderOptions { labels: options.labels.clone(), no_header: options.no_header, ..Default::default() };
            (RecordingFiles::for_model(folder, schema, &reading)?, schema.clone(), Vec::new())
        }
        (None, Some(Kind::Table)) => RecordingFiles::of_tables(folder, options)?,
        (None, _) => {
            let (own, schema) = RecordingFiles::of_sounds(folder)?;
            (own, schema, Vec::new())
        }
    };
    let added = open_unlabeled(&schema, options)?;
    let mut ids = own.folder.ids();
    for (stream, source) in added.iter().zip(&options.unlabeled) {
        ids.extend(added_ids(source, stream.folder(), stream.count()));
    }
    // Decoding takes long, so the labels are read and checked first.
    let parts = added.iter().map(|stream| (stream.folder(), stream.count()));
    let files = originals::of_pictures([(Some(&own.folder), own.count())].into_iter().chain(parts));
    let mut raw =
        folder_labels(&own.folder, &ids, files, &options.label_files(), options.purpose == Purpose::Training)?;
    task_of(source, &mut raw, options, true)?;

    let mut streams = Vec::from_iter([Box::new(own) as Box<dyn Stream>].into_iter().chain(added));
    let all = AllRecordings::read(&mut streams, &schema.input, options)?;
    streams[0].folder().into_iter().for_each(|own| report_unused_labels(own, &raw, &all.is_read, &options.labels));
    let mut data = all.into_dataset(source, raw, Some(ids), &streams, schema, options)?;
    data.origin.left_out = left_out;
    Ok(data)
}
