//! Writing files so that they appear whole or not at all.

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// A file in the making is named this, then its own name, then some random letters.
pub(crate) const TEMPORARY_PREFIX: &str = ".scant-";

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Lets `fill` write a temporary file beside `path`, then moves it into place. On any error the old file stays.
pub(crate) fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::write(path, cause);
    let mut builder = tempfile::Builder::new();
    // Temporary files are private by default; this one should follow the umask like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
    let file = builder
        .prefix(&format!("{TEMPORARY_PREFIX}{name}"))
        .tempfile_in(folder_of(path))
        .map_err(|cause| failed(cause.kind().into()))?;
    let mut writer = BufWriter::new(file.as_file());
    fill(&mut writer)?;
    writer.flush().and_then(|()| file.as_file().sync_all()).map_err(failed)?;
    drop(writer);
    file.persist(path).map(drop).map_err(|refusal| failed(refusal.error))
}

pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(|cause| Error::write(path, cause)))
}

/// Like [`write_bytes`], and when it returns, the new file also outlasts a power cut.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write_bytes(path, bytes)?;
    // Windows and some network file systems cannot sync a folder.
    drop(std::fs::File::open(folder_of(path)).and_then(|folder| folder.sync_all()));
    Ok(())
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
        assert!(
            full.is_err() && std::fs::read(path).unwrap() == b"old" && folder.path().read_dir().unwrap().count() == 1
        );
    }
}
