//! Writing files so that they appear whole or not at all, and can be read by nobody who cannot read the data.
//!
//! Every file that scant writes for a user goes through [`write_atomically`].

mod audience;
mod names;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub(crate) use audience::{keep_to_owner, keep_to_readers_of_data, note_data};
pub(crate) use names::format_named_by;

use crate::{Error, Result};

/// A temporary file's name is this prefix, the final name, and some random letters.
pub(crate) const TEMPORARY_PREFIX: &str = ".scant-";
const RANDOM_LETTERS: usize = 6;

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file that a symbolic link leads to, even if that is not there yet. Any other path stays as it is.
pub(crate) fn behind_links(path: &Path) -> PathBuf {
    // Linux has the same limit.
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

/// The hidden file in which the labeling page keeps its notes on the label file at `path`.
pub(crate) fn companion_of(path: &Path) -> PathBuf {
    let path = behind_links(path);
    path.with_file_name(format!(".{}.scant", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Lets `fill` write a temporary file beside `path`, then moves it into place. On any error the old file stays.
pub(crate) fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let target = &behind_links(path);
    let failed = |cause: io::Error| Error::write(path, cause);
    let file =
        temporary(|names| names.tempfile_in(folder_of(target)), target).map_err(|it| failed(it.kind().into()))?;
    // The lock tells `remove_leftovers` that the file is in use.
    drop(file.as_file().try_lock());
    let mut writer = BufWriter::new(file.as_file());
    fill(&mut writer)?;
    writer.flush().map_err(failed)?;
    drop(writer);
    audience::share(file.as_file(), target);
    file.as_file().sync_all().map_err(failed)?;
    file.persist(target).map(drop).map_err(|refusal| failed(refusal.error))
}

/// Lets `create` make a file or a folder under a temporary name for `path`.
pub(crate) fn temporary<T>(create: impl FnOnce(&tempfile::Builder) -> io::Result<T>, path: &Path) -> io::Result<T> {
    create(tempfile::Builder::new().prefix(&temporary_prefix(path)).rand_bytes(RANDOM_LETTERS))
}

fn temporary_prefix(path: &Path) -> String {
    TEMPORARY_PREFIX.chars().chain(path.file_name().unwrap_or_default().to_string_lossy().chars().take(40)).collect()
}

/// Removes the temporary files of processes that were killed while writing `path`.
pub(crate) fn remove_leftovers(path: &Path) {
    let path = &behind_links(path);
    let prefix = temporary_prefix(path);
    for entry in folder_of(path).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_temporary = name.to_string_lossy().strip_prefix(&prefix).is_some_and(|end| end.len() == RANDOM_LETTERS);
        if is_temporary && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            drop(fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())));
        }
    }
}

pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(|cause| Error::write(path, cause)))
}

/// Like [`write_bytes`], and when it returns, the new file also outlasts a power cut.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write_bytes(path, bytes)?;
    sync_folder(folder_of(&behind_links(path)));
    Ok(())
}

/// Makes the names in a folder outlast a power cut. Windows and some network file systems cannot do that.
pub(crate) fn sync_folder(folder: &Path) {
    drop(File::open(folder).and_then(|folder| folder.sync_all()));
}

/// Gives a file that will be moved to `path` the permissions that it would get if it were written there.
pub(crate) fn share_as(file: &Path, path: &Path) {
    File::open(file).into_iter().for_each(|file| audience::share(&file, path));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_that_fills_halfway_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("file");
        write_bytes(path, b"old").unwrap();
        let full = write_atomically(path, |file| {
            file.write_all(&[0; 100_000]).unwrap();
            Err(Error::write(path, std::io::ErrorKind::StorageFull))
        });
        assert!(full.is_err() && fs::read(path).unwrap() == b"old" && folder.path().read_dir().unwrap().count() == 1);
    }

    #[test]
    fn leftovers_are_removed_but_not_a_file_that_is_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let (path, leftover) = (&folder.path().join("file"), folder.path().join(".scant-fileabc123"));
        fs::write(&leftover, "half").unwrap();
        let fill = |file: &mut dyn Write| {
            remove_leftovers(path);
            file.write_all(b"new").map_err(|cause| Error::write(path, cause))
        };
        write_atomically(path, fill).unwrap();
        assert!(!leftover.exists() && fs::read(path).unwrap() == b"new");
    }
}
