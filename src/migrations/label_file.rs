//! The label file of release 0.2, which has no fingerprints.
//!
//! Where its ids are row numbers, they would fit any data. But its hidden companion holds a hash of the rows that it was
//! made for. The file is used as it is if that hash still holds, and `scant label` adds fingerprints at its next save.

use std::path::Path;

use serde::Deserialize;

use crate::data::{PageFile, Purpose, ReadOptions, Source, load_listing};
use crate::files::companion_of;
use crate::{Error, Result, messages};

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
        let (file, hidden) = (file.as_ref(), companion_of(file.as_ref()));
        let companion = std::fs::read(&hidden).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Some(Companion { numbered: (name, count, hash) }) = companion else { continue };
        let goes_by_numbers = || {
            let rows = PageFile::read(&Source::path(file)).map(|file| file.rows).unwrap_or_default();
            !rows.is_empty() && rows.iter().all(|row| row.mention.fingerprint.is_empty())
        };
        let has_hash =
            |options: ReadOptions| load_listing(data, &options, None).is_ok_and(|it| it.fingerprint(count) == hash);
        if messages::collect(|| goes_by_numbers() && !readings(options).any(has_hash)).0 {
            // Data that cannot be read at all has an error of its own.
            messages::collect(|| {
                load_listing(
                    data,
                    &ReadOptions { labels: Vec::new(), purpose: Purpose::Suggesting, ..options.clone() },
                    None,
                )
            })
            .0?;
            return Err(Error::input(format!(
                "{} names the rows of {name} by their numbers, and {data} is not as that was, so the labels may land on \
                 other rows. Run `scant label` on the data as it was and save one label, which adds fingerprints to the \
                 file. Or, if no row has been moved, inserted or removed, delete {}",
                file.display(),
                hidden.display()
            )));
        }
    }
    Ok(())
}

/// The ways in which release 0.2 may have read the data for the page, whose flags were not stored.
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
