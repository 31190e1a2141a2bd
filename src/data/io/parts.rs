//! Recognises a folder that is one table, stored in several Parquet files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::ordering::OrderBy;

/// The files in order, or `None` if the folder holds none, or anything else. Like other readers of Parquet, this passes
/// over hidden files and markers like `_SUCCESS`.
pub fn find(folder: &Path) -> Option<Vec<PathBuf>> {
    let is_data = |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with(['.', '_']);
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_data);
    let is_part = |path: &PathBuf| {
        path.extension().is_some_and(|it| ["parquet", "parq", "pq"].iter().any(|own| it.eq_ignore_ascii_case(own)))
    };
    let files = entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()));
    let mut parts = files.map(|file| Some(file.ok()?.into_path()).filter(is_part)).collect::<Option<Vec<_>>>()?;
    // Shorter names go first, so that part 2 comes before part 10.
    parts.order_by_key(|path| (path.parent().map(PathBuf::from), path.as_os_str().len(), path.clone()));
    (!parts.is_empty()).then_some(parts)
}
