//! Finds the files of a folder, in the same order on every system.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use walkdir::{DirEntry, WalkDir};

use crate::Result;
use crate::data::io::Source;
use crate::data::strings::is_any;
use crate::ordering::OrderBy;

/// The id and the source of each file under `root`, sorted by id.
pub fn files(source: &Source, root: &Path) -> Result<Vec<(String, Source)>> {
    let cannot_list = |path: &Path, cause| Source::path(path).error(format!("{cause}; check the folder's permissions"));
    let first_level = fs::read_dir(root).map_err(|cause| cannot_list(root, cause.to_string()))?.flatten();
    let folders = first_level.filter(|entry| !is_litter(&entry.file_name()) && entry.path().is_dir());
    refuse_splits(source, root, folders.map(|entry| entry.file_name().to_string_lossy().into()).collect())?;

    let real_root = fs::canonicalize(root).unwrap_or_else(|_| root.into());
    // `walkdir` detects a link that leads back into the walk, but not one that leads to a folder above the root.
    let leads_above = |entry: &DirEntry| {
        entry.path_is_symlink()
            && entry.file_type().is_dir()
            && fs::canonicalize(entry.path()).is_ok_and(|target| real_root.starts_with(target))
    };
    let walk = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| !is_litter(entry.file_name()) && !leads_above(entry)) {
        let path = match entry {
            // Opening a pipe or a device could wait for ever.
            Ok(entry) if !entry.file_type().is_file() => continue,
            Ok(entry) => entry.into_path(),
            Err(cause) => match (cause.path().unwrap_or(root), cause.io_error()) {
                // An error with no I/O error behind it is a loop of links.
                (_, None) => continue,
                (path, _) if path != root && path.file_name().is_some_and(is_litter) => continue,
                // A broken link is a file that cannot be read.
                (path, _) if path.is_symlink() && !path.exists() => path.into(),
                (path, Some(cause)) => return Err(cannot_list(path, cause.to_string())),
            },
        };
        let names: Vec<_> = path.strip_prefix(root).unwrap_or(&path).iter().map(OsStr::to_string_lossy).collect();
        files.push((names.join("/"), path));
    }
    // macOS stores accents decomposed, so they are composed to give one order everywhere. Sorting `/` as the lowest
    // character keeps each folder's files together.
    files.order_by_key(|(id, path)| (id.replace('/', "\0").nfc().collect::<String>(), path.clone()));
    Ok(files.into_iter().map(|(id, path)| (id, Source::path(path))).collect())
}

/// Whether a name is hidden, or is one that operating systems and programs leave in folders.
fn is_litter(name: &OsStr) -> bool {
    const FILES: &[&str] = &["Thumbs.db", "ehthumbs.db", "desktop.ini", "Icon\r"];
    const FOLDERS: &[&str] =
        &["__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"];
    let name = name.to_string_lossy();
    name.starts_with('.') || name.ends_with(":Zone.Identifier") || is_any(&name, FILES) || is_any(&name, FOLDERS)
}

/// Refuses a folder that holds a training split beside a test split, such as `train` and `test`, or `seg_train` and
/// `seg_test`. They would be learned as two classes.
fn refuse_splits(source: &Source, root: &Path, mut folders: Vec<String>) -> Result<()> {
    folders.sort();
    for train in &folders {
        let name = train.to_lowercase();
        let Some((before, after)) = name.split_once("training").or(name.split_once("train")) else { continue };
        let twins = ["test", "testing", "val", "valid", "validation", "dev"].map(|word| [before, word, after].concat());
        if let Some(test) = twins.iter().find_map(|twin| folders.iter().find(|other| other.eq_ignore_ascii_case(twin)))
        {
            let problem = format!("it holds {train}/ and {test}/, which are splits and not classes");
            let [train, test] = [train, test].map(|split| root.join(split).display().to_string());
            return source.refuse(format!("{problem}; give {train} to train on, and {test} to score"));
        }
    }
    Ok(())
}
