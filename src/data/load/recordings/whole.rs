//! Long tables and arrays of series. The rows of a recording may lie anywhere in a table, so these are read whole.

use super::even_steps;
use super::long_table::{LongTable, recording_columns};
use crate::Result;
use crate::data::dataset::{Examples, Recordings, Schema, SeriesColumns};
use crate::data::formats::{ArrayFile, Format, Table};
use crate::data::io::{Source, limits};
use crate::data::labels::{Ids, LabelFiles, RawLabels};
use crate::data::load::readable::{Piece, Stream};
use crate::data::load::streams::LABEL;
use crate::data::load::{ReaderOptions, originals};
use crate::data::strings::{Notation, quote};
use crate::notices::{note, warning};
use crate::settings::{LABELS_FILE, SERIES};

pub struct WholeSeries {
    pub source: Source,
    pub all: Recordings,
    pub table: Option<LongTable>,
    done: usize,
}

impl WholeSeries {
    /// For a model that reads these `columns`.
    pub fn open(source: &Source, columns: &SeriesColumns, schema: &Schema, options: &ReaderOptions) -> Result<Self> {
        if Format::of(source)? == Format::Npy {
            let array = Self::of_array(source, &Notation::new(&schema.style.missing))?;
            let [own, trained] = [array.all.channels, columns.channels.len()];
            let problem = format!("its series have {own} channels, but the model reads {trained}");
            let remedy = "give an array of the shape (examples, channels, steps)";
            return if own == trained { Ok(array) } else { source.refuse(format!("{problem}; {remedy}")) };
        }
        let name = options.series.as_ref().or(columns.recording.as_ref());
        let expected = Vec::from_iter(columns.channels.iter().map(|it| &it.name).chain(name).map(String::as_str));
        let table = Table::open(source, &options.table_options(schema), &expected)?;
        let recordings = match &options.series {
            Some(names) => recording_columns(&table, names)?,
            None => name.and_then(|names| recording_columns(&table, names).ok()).unwrap_or_default(),
        };
        if let Some(name) = name.filter(|_| recordings.is_empty()) {
            let finding = format!("{source}: there is no column {}, so all rows are one recording", quote(name));
            warning!("one_recording", finding, format!("{SERIES} names another column"));
        } else if recordings.is_empty() {
            note!("one_recording", format!("{source}: read as one recording"), format!("for several, pass {SERIES}"));
        }
        Self::of_table(source, LongTable::new(table, &recordings)?, columns, schema)
    }

    pub fn of_table(source: &Source, table: LongTable, columns: &SeriesColumns, schema: &Schema) -> Result<Self> {
        let all = Recordings::of_series(columns.channels.len(), table.recordings(columns, &schema.style)?);
        Ok(Self { source: source.clone(), all, table: Some(table), done: 0 })
    }

    pub fn of_array(source: &Source, notation: &Notation) -> Result<Self> {
        let (mut file, channels) = ArrayFile::open_series(source)?;
        let steps = file.columns / channels;
        let mut each = Vec::new();
        for _ in 0..file.rows {
            let mut values = Vec::new();
            file.read(1, &mut values)?;
            notation.blank_missing_codes(&mut values);
            each.push(even_steps::series(steps, channels, |step, channel| values[channel * steps + step], None));
        }
        Ok(Self { source: source.clone(), all: Recordings::of_series(channels, each), table: None, done: 0 })
    }
}

impl Stream for WholeSeries {
    fn count(&self) -> usize {
        self.all.each.len()
    }

    fn read(&mut self, most: usize) -> Result<Piece> {
        let range = self.done..self.count().min(self.done + most.min(limits::CHUNK_LEN));
        self.done = range.end;
        let ids = self.table.as_ref().map_or(Vec::new(), |table| table.names[range.clone()].into());
        Ok(Piece {
            examples: Examples::Recordings(self.all.with(self.all.each[range].into())),
            ids,
            unreadable: Vec::new(),
        })
    }

    fn labels(&self, schema: &Schema, files: &LabelFiles) -> Option<Result<RawLabels>> {
        let names = schema.target.as_deref().into_iter().chain([LABEL]);
        let target = self.table.as_ref().and_then(|own| names.into_iter().find_map(|it| own.survey.table.find(it)));
        if target.is_none() && files.labels.is_empty() {
            let column =
                schema.target.as_ref().map_or(String::new(), |name| format!("in a column {}, or ", quote(name)));
            return Some(self.source.refuse(format!("the labels are missing; give them {column}with {LABELS_FILE}")));
        }
        let own = self.table.as_ref().map_or(Ok(RawLabels::blank(self.count())), |table| table.labels(target));
        Some(own.and_then(|mut raw| {
            let ids = Ids::column(self.table.as_ref().map(|table| &table.names[..]));
            files.add_to(&mut raw, self.count(), &ids, originals::of_series(&self.all.each)).map(|()| raw)
        }))
    }
}
