//! Files that cannot be read, gathered for one message.

use std::collections::BTreeMap;
use std::fmt;

use crate::data::dataset::Skipped;
use crate::data::io::limits;

/// How many files a warning names for one cause.
pub const FILES_NAMED: usize = 20;

/// Why a file cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// The system refused to open or read it.
    CannotOpen,
    Empty,
    Damaged,
    NoImage,
    NoText,
    TooManyPixels,
    /// Over this many bytes.
    TooManyBytes(u64),
    /// It is in this format, which cannot be decoded.
    Format(&'static str),
    /// Its format is supported, but its compression or its kind of pixel is not.
    UnsupportedVariant,
    /// Nothing says which of its values are black and white, and the model has no range for them.
    UnknownRange,
    NoSound,
    SampleRate,
    Silent,
    TooLong,
    /// A table that lacks a channel, or whose cells cannot be read as one.
    NoSeries,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotOpen => f.write_str("that cannot be opened (check links and permissions)"),
            Self::Empty => f.write_str("empty (copy again)"),
            Self::Damaged => f.write_str("cut short or damaged (copy again)"),
            Self::NoImage => f.write_str("with no image inside (copy again)"),
            Self::NoText => f.write_str("binary, or UTF-16 with no byte-order mark (save as UTF-8)"),
            Self::TooManyPixels => {
                let megapixels = limits::FILE_PIXELS / 1_000_000;
                let side = limits::FILE_SIDE;
                write!(f, "over the limit of {megapixels} megapixels or {side} pixels a side (shrink)")
            }
            Self::TooManyBytes(limit) => write!(f, "over the limit of {} MiB (shrink)", limit >> 20),
            Self::Format(format) => write!(f, "in {format} format (convert to JPEG or PNG)"),
            Self::UnsupportedVariant => f.write_str("with an unsupported compression or pixel type (convert to PNG)"),
            Self::UnknownRange => f.write_str("with pixel values on another scale than in training (save them alike)"),
            Self::NoSound => f.write_str(
                "with no WAV, AIFF, FLAC, Ogg Vorbis or MP3 sound inside in a usual encoding (convert to FLAC)",
            ),
            Self::SampleRate => {
                let (least, most) = limits::SAMPLE_RATES.into_inner();
                write!(f, "with a rate outside {least} to {most} samples a second (resample)")
            }
            Self::Silent => f.write_str("with only silence (record again)"),
            Self::TooLong => write!(f, "over the limit of {} hours (cut into parts)", limits::SOUND_HOURS),
            Self::NoSeries => f.write_str("with a broken row, or without the channels (save like the others)"),
        }
    }
}

/// The ids of unreadable files, by flaw.
#[derive(Default)]
pub struct Unreadable(BTreeMap<Flaw, Vec<String>>);

impl Unreadable {
    pub fn add(&mut self, id: &str, flaw: Flaw) {
        self.0.entry(flaw).or_default().push(id.into());
    }

    pub fn skipped(&self) -> impl Iterator<Item = Skipped> {
        let each = self.0.iter().flat_map(|(flaw, ids)| ids.iter().map(move |id| (flaw, id)));
        each.map(|(flaw, id)| Skipped { name: id.clone(), reason: format!("a file {flaw}") })
    }

    pub fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.0.iter().map(|(flaw, ids)| format!("{} {flaw}: {}", ids.len(), list_files(ids, FILES_NAMED)));
        f.write_str(&groups.collect::<Vec<_>>().join("; "))
    }
}

/// Lists the first few paths for a message. Unlike other names they are never cut short, since paths often differ only
/// at the end.
pub fn list_files(ids: &[String], shown: usize) -> String {
    let first = ids.iter().take(shown).map(|id| format!("{id:?}")).collect::<Vec<_>>().join(", ");
    if ids.len() > shown { format!("{first} and {} more", ids.len() - shown) } else { first }
}

pub fn count_files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}
