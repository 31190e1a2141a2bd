//! Folders in which each file is one recording: a sound, or a table with a row for each step.

use std::collections::VecDeque;

use super::layout::{self, Layout};
use super::long_table::LongTable;
use crate::data::dataset::{Examples, Input, Recording, Recordings, Schema, Skipped};
use crate::data::formats::{File, Flaw, Folder, SoundFile, Table, TableOptions, list_files};
use crate::data::io::limits;
use crate::data::load::readable::{Piece, Stream};
use crate::data::load::{ReadOptions, ReaderOptions};
use crate::notices::{self, warning};
use crate::parallel;
use crate::settings::{IGNORE, SHEET};
use crate::{Error, Result};

/// The rates that sounds are learned at. At each, a frame of the spectrogram has a length with small factors. Little that
/// tells sounds apart lies above 12 kHz, and lossy formats drop what does.
const RATES: [u32; 5] = [4000, 8000, 12_000, 16_000, 24_000];
/// The columns of a folder of tables are chosen by this many of its files.
const SAMPLED_TABLES: usize = 15;
/// Each thread decodes this many files of a batch.
const FILES_PER_THREAD: usize = 4;

pub struct RecordingFiles {
    pub folder: Folder,
    schema: Schema,
    table_options: TableOptions,
    done: usize,
    /// The files that have been decoded, but not handed out yet.
    ahead: VecDeque<Result<Recording, Flaw>>,
    /// Whether a warning has said in full why some table cannot be read.
    has_explained: bool,
}

impl RecordingFiles {
    pub fn for_model(folder: Folder, schema: &Schema, options: &ReaderOptions) -> Result<Self> {
        if options.sheet.is_some() {
            return folder.source.refuse(format!("{SHEET} is for workbooks; leave it out"));
        } else if schema.input.series_columns().is_some() {
            return Ok(Self::new(folder.into_tables(&options.labels)?, schema, options.table_options(schema)));
        }
        let folder = folder.into_sounds()?;
        rates_of(&folder)?;
        Ok(Self::new(folder, schema, TableOptions::default()))
    }

    /// With the schema of a model that learns them, whose rate is the lowest that keeps what most of the files hold.
    pub fn of_sounds(folder: Folder) -> Result<(Self, Schema)> {
        let folder = folder.into_sounds()?;
        let mut rates = rates_of(&folder)?;
        rates.sort_unstable();
        let usual = rates.get(rates.len() / 2).copied().unwrap_or_default();
        let sample_rate = RATES.into_iter().find(|&rate| rate >= usual).unwrap_or(RATES[RATES.len() - 1]);
        let schema = Schema::new(Input::Sounds { sample_rate }, None);
        Ok((Self::new(folder, &schema, TableOptions::default()), schema))
    }

    /// With the schema of a model that learns them, and the columns that it leaves out.
    pub fn of_tables(folder: Folder, options: &ReadOptions) -> Result<(Self, Schema, Vec<Skipped>)> {
        let folder = folder.into_tables(&[&options.labels[..], &options.corrections].concat())?;
        let table_options = options.table_options();
        let sample = folder.files.iter().step_by(folder.files.len().div_ceil(SAMPLED_TABLES));
        let open = |file| open_table(file, &table_options);
        let (opened, errors): (Vec<_>, Vec<_>) = notices::collect(|| sample.map(open).partition(Result::is_ok)).0;
        let mut tables = Vec::from_iter(opened.into_iter().flatten());
        let headers = Vec::from_iter(tables.iter().map(|table| table.survey.table.header.clone()));
        let Some(usual) = headers.iter().max_by_key(|&own| headers.iter().filter(|&other| other == own).count()) else {
            return Err(errors.into_iter().find_map(Result::err).unwrap_or_else(|| Error::input("there is no table")));
        };
        tables.retain(|table| table.survey.table.header == *usual);
        let ignored = options.ignore.iter().map(|name| tables[0].survey.table.require(name, &format!("for {IGNORE}")));
        let ignored = ignored.collect::<Result<Vec<_>>>()?;
        let Layout { columns, style, left_out } = layout::find(&folder.source, &tables, &ignored, options)?;
        let schema = Schema { style, ..Schema::new(Input::Series(columns), None) };
        Ok((Self::new(folder, &schema, table_options), schema, left_out))
    }

    fn new(folder: Folder, schema: &Schema, table_options: TableOptions) -> Self {
        Self { folder, schema: schema.clone(), table_options, done: 0, ahead: VecDeque::new(), has_explained: false }
    }

    fn decode_batch(&mut self) -> Result<()> {
        let rest = &self.folder.files[self.done..];
        let batch = &rest[..rest.len().min(FILES_PER_THREAD * rayon::current_num_threads())];
        if let Input::Sounds { sample_rate } = self.schema.input {
            let decode = |file: &File| {
                SoundFile::open(&file.source).map_or_else(|flaw| Ok(Err(flaw)), |it| it.decode(sample_rate))
            };
            self.ahead = parallel::map(batch, decode).into_iter().collect::<Result<_>>()?;
            return Ok(());
        }
        let columns = self.schema.input.series_columns().ok_or_else(|| Error::input("the model reads no series"))?;
        // Each file would give the same notes, so only the first one's warnings are passed on.
        let read = |file: &File| {
            notices::collect(|| open_table(file, &self.table_options)?.recordings(columns, &self.schema.style))
        };
        for (index, (read, warnings)) in (self.done..).zip(parallel::map(batch, read)) {
            warnings.iter().filter(|_| index == 0).for_each(notices::Notice::tell);
            if let Some(error) = read.as_ref().err().filter(|_| !std::mem::replace(&mut self.has_explained, true)) {
                warning!("unreadable_table", error);
            }
            self.ahead.push_back(read.ok().and_then(|mut all| all.pop()).ok_or(Flaw::NoSeries));
        }
        Ok(())
    }
}

/// The rates of the sounds that can be opened. It reads only their headers, and refuses a sound that is too long.
fn rates_of(folder: &Folder) -> Result<Vec<u32>> {
    let header = |file: &File| SoundFile::open(&file.source).ok().map(|sound| (sound.rate, sound.is_too_long()));
    let headers = parallel::map(&folder.files, header);
    let too_long = folder.files.iter().zip(&headers).filter(|(_, header)| matches!(header, Some((_, true))));
    match &Vec::from_iter(too_long.map(|(file, _)| file.id.clone()))[..] {
        [] => Ok(headers.into_iter().flatten().map(|(rate, _)| rate).collect()),
        ids => {
            let problem =
                format!("a sound may last {} hours, and {} is longer", limits::SOUND_HOURS, list_files(ids, 3));
            folder.source.refuse(format!("{problem}; cut it into parts"))
        }
    }
}

/// Loggers often write numbers alone, so a first row that cannot be a header is the first step.
fn open_table(file: &File, options: &TableOptions) -> Result<LongTable> {
    let without_header = || Table::open(&file.source, &TableOptions { no_header: true, ..options.clone() }, &[]);
    let table = Table::open(&file.source, options, &[]).or_else(|error| without_header().map_err(|_| error))?;
    LongTable::new(table, &[])
}

impl Stream for RecordingFiles {
    fn count(&self) -> usize {
        self.folder.files.len()
    }

    /// An unreadable file gives a blank recording.
    fn read(&mut self, most: usize) -> Result<Piece> {
        let mut recordings = Recordings::for_input(&self.schema.input);
        let mut unreadable = Vec::new();
        let mut values = 0;
        while unreadable.len() < most.min(limits::CHUNK_LEN) && values < limits::CHUNK_VALUES {
            if self.ahead.is_empty() {
                self.decode_batch()?;
            }
            let Some(decoded) = self.ahead.pop_front() else { break };
            let decoded = decoded.map_err(|flaw| self.folder.unreadable.add(&self.folder.files[self.done].id, flaw));
            unreadable.push(decoded.is_err());
            let recording = decoded.unwrap_or_else(|()| recordings.blank());
            values += recording.values().len();
            recordings.each.push(recording);
            self.done += 1;
        }
        Ok(Piece { examples: Examples::Recordings(recordings), ids: Vec::new(), unreadable })
    }

    fn folder(&self) -> Option<&Folder> {
        Some(&self.folder)
    }
}
