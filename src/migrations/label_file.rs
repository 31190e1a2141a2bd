//! The label file of release 0.2, which has no fingerprints.
//!
//! Ids that are row numbers would fit any data. But the file's hidden companion holds a hash of the rows that were
//! labeled. The file is used as it is if that hash still matches, and `scant label` adds fingerprints at its next save.

use std::path::Path;

use serde::Deserialize;

use crate::data::{Examples, Listing, PageFile, Purpose, ReadOptions, Source, load_listing};
use crate::files::companion_of;
use crate::{Error, Key, Result, notices};

#[derive(Deserialize)]
struct Companion {
    /// The data's file name, its number of examples, and their hash.
    numbered: (String, usize, u64),
}

/// Refuses each of these label `files` that names rows by their numbers, if the data has changed since it was saved.
pub(crate) fn require_same_rows(
    files: impl IntoIterator<Item = impl AsRef<Path>>,
    data: &Source,
    options: &ReadOptions,
) -> Result<()> {
    for file in files {
        let file = file.as_ref();
        let hidden = companion_of(file);
        let companion = std::fs::read(&hidden).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Some(Companion { numbered: (name, count, hash) }) = companion else { continue };
        let goes_by_numbers = || {
            let rows = PageFile::read(&Source::path(file)).map(|file| file.rows).unwrap_or_default();
            !rows.is_empty() && rows.iter().all(|row| row.mention.fingerprint.is_empty())
        };
        let has_hash = |options: ReadOptions| {
            load_listing(data, &options, None).is_ok_and(|it| hashes(&it, count).any(|own| own == hash))
        };
        if notices::collect(|| goes_by_numbers() && !readings(options).any(has_hash)).0 {
            // Data that cannot be read at all has an error of its own.
            let without_labels = ReadOptions { labels: Vec::new(), purpose: Purpose::Suggesting, ..options.clone() };
            notices::collect(|| load_listing(data, &without_labels, None)).0?;
            return Err(Error::input(format!(
                "{} names the rows of {name} by their numbers, and {data} differs from that file, so the labels may land \
                 on other rows. Run `scant label` on the data as it was and save one label, which adds fingerprints \
                 to the file. Or, if only the flags differ and no row has moved, delete {}",
                file.display(),
                hidden.display()
            )));
        }
    }
    Ok(())
}

/// The hash of the first `count` examples. For a table, the hashes without any one or two of the columns follow,
/// because the labeling page may have been told to ignore those columns.
fn hashes(listing: &Listing, count: usize) -> impl Iterator<Item = u64> {
    const MOST_CELLS_HASHED: usize = 100_000_000;
    let table = Some(listing.data.examples.cells()).filter(|rows| rows.columns > 0);
    let without = table.into_iter().flat_map(move |rows| {
        let singles = (0..rows.columns).map(|column| [column; 2]);
        let pairs = (0..rows.columns).flat_map(|first| (0..first).map(move |second| [first, second]));
        singles.chain(pairs).take(MOST_CELLS_HASHED / rows.values.len().max(1)).filter_map(move |ignored| {
            let kept = |row| {
                rows.row(row).iter().enumerate().filter(move |(it, _)| !ignored.contains(it)).map(|(_, &value)| value)
            };
            let examples = Examples::rows((0..count.min(rows.len())).map(|row| Vec::from_iter(kept(row)))).ok()?;
            Some((0..examples.len()).fold(Key(0), |key, row| Key(key.0 ^ examples.fingerprint(row)).at(0)).0)
        })
    });
    [listing.fingerprint(count)].into_iter().chain(without)
}

/// The ways in which release 0.2 may have read the data for the labeling page, which did not store its flags.
fn readings(today: &ReadOptions) -> impl Iterator<Item = ReadOptions> {
    let as_then = ReadOptions {
        labels: Vec::new(),
        corrections: Vec::new(),
        group: today.group.clone().or(Some("none".into())),
        order: Some("none".into()),
        labels_as_written: true,
        basic_reading: true,
        image_size: None,
        usual_image_size: None,
        largest_side: None,
        keep_labels: None,
        progress: None,
        purpose: Purpose::Suggesting,
        ..today.clone()
    };
    let mut all = vec![as_then];
    let changes: [fn(&mut ReadOptions) -> bool; 6] = [
        |options| options.id.take().is_some(),
        |options| !std::mem::take(&mut options.ignore).is_empty(),
        |options| options.target.take().is_some(),
        |options| options.group.replace("none".into()).is_some_and(|group| group != "none"),
        |options| {
            !std::mem::take(&mut options.categories).is_empty() | !std::mem::take(&mut options.missing).is_empty()
        },
        |options| options.like.take().is_some() | !std::mem::take(&mut options.unlabeled).is_empty(),
    ];
    for change in changes {
        let changed = all.clone().into_iter().filter_map(|mut options| change(&mut options).then_some(options));
        all.extend(changed);
    }
    all.into_iter()
}
