//! Files that only save time: tile choices, compiled pipelines and pretrained features. One that is missing, damaged
//! or cannot be written costs that time again, and nothing else.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::AdapterInfo;
use crate::files::{TEMPORARY_PREFIX, write_bytes};
use crate::ordering::OrderBy;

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

    /// Of the files whose names begin with `prefix`, in the folders of all devices, keeps those that were used last and
    /// together fit `most_bytes`. The half-written files of a process that was killed count too.
    pub fn trim(&self, prefix: &str, most_bytes: u64) {
        let Some(root) = self.0.as_ref().and_then(|folder| folder.parent()) else { return };
        let entries = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten();
        // The user may have named a folder that holds other things too.
        let is_device = |name: &str| name.len() == 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let folders = entries(root.into()).filter(|folder| folder.file_name().to_str().is_some_and(is_device));
        let files = folders.flat_map(|folder| entries(folder.path())).filter(|file| {
            file.file_name().to_str().is_some_and(|name| name.trim_start_matches(TEMPORARY_PREFIX).starts_with(prefix))
        });
        let mut files = Vec::from_iter(files.filter_map(|file| Some((file.path(), file.metadata().ok()?))));
        files.order_by_key(|(_, facts)| Reverse(facts.modified().ok().max(facts.accessed().ok())));
        let mut total = 0;
        for (path, facts) in files {
            total += facts.len();
            if total > most_bytes {
                drop(std::fs::remove_file(path));
            }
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

    #[test]
    fn trimming_keeps_the_files_that_were_used_last_and_all_that_are_not_its_own() {
        let root = tempfile::tempdir().unwrap();
        // Each has its name, when it was written, when it was read, and whether it stays.
        let files = [
            ("0000000a/features-new", 9, 9, true),
            ("0000000b/features-read", 1, 8, true),
            ("0000000a/features-old", 5, 5, false),
            ("0000000b/.scant-features-half", 2, 2, false),
            ("0000000a/tiles", 1, 1, true),
            ("my files/features-mine", 1, 1, true),
        ];
        for (name, written, read, _) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let day = |day: u64| std::time::UNIX_EPOCH + std::time::Duration::from_secs(86_400 * (10_000 + day));
            let file = std::fs::File::create(path).unwrap();
            file.set_len(100).unwrap();
            file.set_times(std::fs::FileTimes::new().set_modified(day(written)).set_accessed(day(read))).unwrap();
        }
        DiskCache(Some(root.path().join("0000000a"))).trim("features-", 250);
        assert_eq!(files.map(|file| root.path().join(file.0).exists()), files.map(|file| file.3));
    }
}
