//! Files that only save time: tile choices, compiled pipelines and pretrained features. One that is missing, damaged
//! or cannot be written costs that time again, and nothing else.

use std::path::PathBuf;

use super::AdapterInfo;
use crate::files::write_bytes;

/// One adapter's and driver's folder, if there is a cache at all.
pub(crate) struct DiskCache(Option<PathBuf>);

impl DiskCache {
    pub fn new(root: Option<&PathBuf>, info: &AdapterInfo) -> Self {
        let owner = [env!("CARGO_PKG_VERSION"), &info.name, info.backend, &info.driver].join("\n");
        Self(root.map(|root| root.join(format!("{:08x}", crc32fast::hash(owner.as_bytes())))))
    }

    pub fn is_enabled(&self) -> bool {
        self.0.is_some()
    }

    /// Exactly what [`Self::write`] was given.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let file = std::fs::read(self.0.as_ref()?.join(name)).ok()?;
        let (contents, checksum) = file.split_last_chunk()?;
        (crc32fast::hash(contents).to_le_bytes() == *checksum).then(|| contents.to_vec())
    }

    pub fn write(&self, name: &str, contents: &[u8]) {
        if let Some(folder) = self.0.as_ref().filter(|folder| std::fs::create_dir_all(folder).is_ok()) {
            drop(write_bytes(&folder.join(name), &[contents, &crc32fast::hash(contents).to_le_bytes()].concat()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_or_cut_file_reads_as_none_and_an_unwritable_folder_is_no_error() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (DiskCache(Some(folder.path().into())), folder.path().join("file"));
        cache.write("file", b"contents");
        assert_eq!(cache.read("file").unwrap(), b"contents");
        let whole = std::fs::read(&path).unwrap();
        for damaged in [&whole[..0], &whole[..7], &[b"C", &whole[1..]].concat()] {
            std::fs::write(&path, damaged).unwrap();
            assert_eq!(cache.read("file"), None);
        }
        let blocked = DiskCache(Some(path.join("below-a-file")));
        blocked.write("file", b"contents");
        assert_eq!(blocked.read("file"), None);
    }
}
