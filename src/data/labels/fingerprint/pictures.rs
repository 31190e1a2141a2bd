//! The fingerprints of image files, and of the files of recordings, which have only their bytes.
//!
//! A file is known by its bytes, under any name. A file that has kept its name, or has changed only its extension, is
//! also known by its looks, so a label outlasts new metadata, another format and a smaller size.

use std::collections::HashMap;
use std::fmt;
use std::io::BufRead;
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::Xxh3;

use super::digits::{Digits, hash, push_digits, shorten};
use crate::Result;
use crate::data::dataset::{Match, Originals, Resolution};
use crate::data::formats::{File, MemoryBudget, PixelScale, decode};
use crate::data::io::limits;
use crate::parallel;

const LETTER: char = 'p';
const LENGTH_DIGITS: u32 = 5;
const HASH_DIGITS: u32 = 9;
const THUMBNAIL_SIDE: usize = 4;
/// Decoding is slow, so where more pictures than this need a fingerprint at once, their fingerprints leave out the
/// `Looks`.
const MOST_DECODED: usize = 500;
/// Thumbnails are alike within this many of their 32 grey levels, and clearly unlike beyond three times that.
const ALIKE: u8 = 1;

#[derive(Clone, Copy)]
struct PicturePrint {
    length: u64,
    bytes: u64,
    looks: Option<Looks>,
}

#[derive(Clone, Copy)]
struct Looks {
    /// A hash of all pixels.
    pixels: u64,
    thumbnail: [u8; THUMBNAIL_SIDE * THUMBNAIL_SIDE],
}

pub fn is_fingerprint(text: &str) -> bool {
    PicturePrint::parse(text).is_some()
}

impl PicturePrint {
    fn parse(text: &str) -> Option<Self> {
        let mut digits = Digits::after(LETTER, text)?;
        let length = digits.take(LENGTH_DIGITS)?;
        let bytes = digits.take(HASH_DIGITS)?;
        if digits.is_empty() {
            return Some(Self { length, bytes, looks: None });
        }
        let mut looks = Looks { pixels: digits.take(HASH_DIGITS)?, thumbnail: Default::default() };
        for level in &mut looks.thumbnail {
            *level = digits.take(1)? as u8;
        }
        digits.is_empty().then_some(Self { length, bytes, looks: Some(looks) })
    }
}

impl fmt::Display for PicturePrint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::from(LETTER);
        push_digits(&mut text, self.length, LENGTH_DIGITS);
        push_digits(&mut text, self.bytes, HASH_DIGITS);
        if let Some(Looks { pixels, thumbnail }) = self.looks {
            push_digits(&mut text, pixels, HASH_DIGITS);
            thumbnail.iter().for_each(|&level| push_digits(&mut text, level.into(), 1));
        }
        f.write_str(&text)
    }
}

impl Looks {
    fn distance(&self, other: &Self) -> u8 {
        self.thumbnail.iter().zip(other.thumbnail).map(|(own, other)| own.abs_diff(other)).max().unwrap_or(0)
    }
}

/// An example, and what has been read of its file so far.
#[derive(Default)]
struct Entry {
    /// `None` for an image of an IDX file.
    file: Option<File>,
    length_and_bytes: OnceLock<Option<(u64, u64)>>,
    looks: OnceLock<Option<Looks>>,
}

pub struct Pictures {
    entries: Vec<Entry>,
    budget: MemoryBudget,
}

impl Pictures {
    pub fn new(files: impl Iterator<Item = Option<File>>) -> Self {
        let entries = files.map(|file| Entry { file, ..Entry::default() }).collect();
        Self { entries, budget: MemoryBudget::new(limits::DECODING_BYTES) }
    }

    fn length_and_bytes(&self, example: usize) -> Option<(u64, u64)> {
        let entry = &self.entries[example];
        *entry.length_and_bytes.get_or_init(|| {
            let mut reader = entry.file.as_ref()?.source.open_seekable().ok()?;
            let mut length = 0;
            let mut hasher = Xxh3::new();
            while let block @ [_, ..] = reader.fill_buf().ok()? {
                let count = block.len();
                hasher.update(block);
                reader.consume(count);
                length += count as u64;
            }
            Some((shorten(length, LENGTH_DIGITS), shorten(hasher.digest(), HASH_DIGITS)))
        })
    }

    fn looks(&self, example: usize) -> Option<Looks> {
        let entry = &self.entries[example];
        *entry.looks.get_or_init(|| {
            let file = entry.file.as_ref()?;
            let (picture, _) =
                decode::read(file, decode::resolution(file).ok()?, &PixelScale::default(), &self.budget).ok()?;
            let pixels = shorten(hash(&picture.pixels), HASH_DIGITS);
            let mut grey = Vec::new();
            picture.stretch(Resolution { width: THUMBNAIL_SIDE, height: THUMBNAIL_SIDE }).append_to(&mut grey, 1);
            Some(Looks { pixels, thumbnail: std::array::from_fn(|pixel| grey[pixel] / 8) })
        })
    }

    /// The files of each length, so that looking for a renamed file reads hardly any others.
    fn by_length(&self) -> HashMap<u64, Vec<usize>> {
        let length = |entry: &Entry| Some(entry.file.as_ref()?.source.file_path()?.metadata().ok()?.len());
        let mut by_length = HashMap::<u64, Vec<usize>>::new();
        for (example, length) in parallel::map(&self.entries, length).into_iter().enumerate() {
            length.into_iter().for_each(|it| by_length.entry(shorten(it, LENGTH_DIGITS)).or_default().push(example));
        }
        by_length
    }

    fn by_bytes(&self, examples: &[usize]) -> HashMap<u64, Arc<[usize]>> {
        let mut index = HashMap::<u64, Vec<usize>>::new();
        for &example in examples {
            if let Some((_, bytes)) = self.length_and_bytes(example) {
                index.entry(bytes).or_default().push(example);
            }
        }
        index.into_iter().map(|(bytes, examples)| (bytes, examples.into())).collect()
    }

    /// Whether an example looks as a fingerprint says. A mere likeness counts only if the picture is clearly unlike the
    /// `others` that were labeled, since the frames of one camera are all alike.
    fn looks_like(&self, example: usize, print: &PicturePrint, others: &[Looks]) -> bool {
        let Some((then, now)) = print.looks.and_then(|then| Some((then, self.looks(example)?))) else { return false };
        let others = || others.iter().filter(|other| other.pixels != then.pixels);
        let stands_out = || others().count() > 1 && others().all(|other| other.distance(&then) > 3 * ALIKE);
        then.pixels == now.pixels || (then.distance(&now) <= ALIKE && stands_out())
    }
}

impl Originals for Pictures {
    fn fingerprints(&self, examples: &[usize]) -> Result<Vec<String>> {
        let undecoded = examples.iter().filter(|&&example| self.entries[example].looks.get().is_none()).count();
        let print = |&example: &usize| {
            let (length, bytes) = self.length_and_bytes(example)?;
            let looks = if undecoded <= MOST_DECODED { self.looks(example) } else { None };
            Some(PicturePrint { length, bytes, looks }.to_string())
        };
        Ok(parallel::map(examples, |example| print(example).unwrap_or_default()))
    }

    fn find(&self, wanted: &[(&str, Option<usize>)]) -> Result<Vec<Match>> {
        let prints = Vec::from_iter(wanted.iter().map(|(text, _)| PicturePrint::parse(text)));
        let has_bytes =
            |example: usize, print: &PicturePrint| self.length_and_bytes(example) == Some((print.length, print.bytes));
        let in_place = |index: usize| {
            let (print, (_, by_id)) = (prints[index], wanted[index]);
            by_id.filter(|&example| print.is_some_and(|print| has_bytes(example, &print)))
        };
        let in_place = parallel::map_indices(wanted.len(), in_place);
        let by_length = if in_place.contains(&None) { self.by_length() } else { HashMap::new() };
        let all_looks = Vec::from_iter(prints.iter().filter_map(|print| print.as_ref()?.looks));
        // Uncompressed pictures of one size all have one length, so the files of a length are indexed only once.
        let by_bytes: HashMap<_, _> = by_length.keys().map(|&length| (length, OnceLock::new())).collect();
        let copies = |print: &PicturePrint| {
            let index = by_bytes.get(&print.length)?.get_or_init(|| self.by_bytes(&by_length[&print.length]));
            index.get(&print.bytes).cloned()
        };
        let find = |index: usize| {
            let print = prints[index].as_ref()?;
            let by_id = wanted[index].1;
            let alike = || by_id.filter(|&example| self.looks_like(example, print, &all_looks));
            in_place[index].map(|it| [it].into()).or_else(|| copies(print)).or_else(|| alike().map(|it| [it].into()))
        };
        Ok(parallel::map_indices(wanted.len(), |index| find(index).map_or(Match::Gone, Match::AnyOf)))
    }
}
