//! Who may read what scant writes: nobody who may not read the data.
//!
//! Runs, reports, caches and label files all hold parts of the data. So the process notes what restricts each file that
//! it reads, and applies all of those restrictions to each file that it writes. Only Unix has the modes that this
//! needs; on Windows a new file inherits the permissions of its folder.

#[cfg(not(unix))]
pub use elsewhere::*;
#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use std::collections::BTreeSet;
    use std::fs::{File, Metadata, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::{Path, PathBuf};
    use std::sync::{Mutex, MutexGuard, PoisonError};

    const READ: u32 = 0o4;
    const ENTER: u32 = 0o1;
    const OF_GROUP: u32 = 0o070;
    const OF_OTHERS: u32 = 0o007;

    /// A file or a folder that is not open to everyone.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Restriction {
        /// The group that has access, if any.
        group: Option<u32>,
        /// The path, if this is a folder. Files written inside the folder are already protected by it.
        folder: Option<PathBuf>,
    }

    impl Restriction {
        fn of(facts: &Metadata, right: u32, folder: Option<&Path>) -> Option<Self> {
            let group = (facts.mode() & right << 3 != 0).then(|| facts.gid());
            (facts.mode() & right == 0).then(|| Self { group, folder: folder.map(Into::into) })
        }
    }

    struct Noted {
        restrictions: BTreeSet<Restriction>,
        /// The folders whose restrictions, and whose ancestors' restrictions, have been noted.
        folders: BTreeSet<PathBuf>,
    }

    fn noted() -> MutexGuard<'static, Noted> {
        static NOTED: Mutex<Noted> = Mutex::new(Noted { restrictions: BTreeSet::new(), folders: BTreeSet::new() });
        NOTED.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the file at `path` is being read.
    pub fn note_data(path: &Path) {
        let Ok(own) = path.symlink_metadata() else { return };
        if own.is_symlink() {
            return path.canonicalize().iter().for_each(|target| note_data(target));
        } else if !own.is_file() {
            return;
        }
        let folder = path.parent().unwrap_or(path);
        let mut noted = noted();
        noted.restrictions.extend(Restriction::of(&own, READ, None));
        if !noted.folders.contains(folder) {
            noted.folders.insert(folder.into());
            let whole = path.canonicalize().unwrap_or_default();
            let above = whole.ancestors().skip(1);
            noted.restrictions.extend(above.filter_map(|it| Restriction::of(&it.metadata().ok()?, ENTER, Some(it))));
        }
    }

    /// The `mode` of a file of this `group` at `path`, without the permissions that the data does not grant.
    fn restricted(mode: u32, group: u32, path: &Path) -> Permissions {
        let folder = path.ancestors().skip(1).find_map(|it| Path::new(".").join(it).canonicalize().ok());
        let is_protected = |by: &PathBuf| folder.as_ref().is_some_and(|folder| folder.starts_with(by));
        let restrictions = &noted().restrictions;
        let applying = restrictions.iter().filter(|it| !it.folder.as_ref().is_some_and(is_protected));
        let denied = applying.map(|it| if it.group == Some(group) { OF_OTHERS } else { OF_GROUP | OF_OTHERS });
        Permissions::from_mode(denied.fold(mode & 0o7777, |mode, denied| mode & !denied))
    }

    /// Opens a private temporary `file` to those who may read it once it is moved to `path`. It takes the mode and the
    /// group of the file that it replaces, or else those of any new file there. Errors are ignored, since some file
    /// systems have no modes.
    pub fn share(file: &File, path: &Path) {
        let of_new_file = || {
            let mut names = tempfile::Builder::new();
            let empty = names.permissions(Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))?;
            empty.as_file().metadata()
        };
        let Ok(wanted) = path.metadata().or_else(|_| of_new_file()) else { return };
        let has_same_group =
            |own: Metadata| own.gid() == wanted.gid() || fchown(file, None, Some(wanted.gid())).is_ok();
        let mode = if file.metadata().is_ok_and(has_same_group) { wanted.mode() } else { wanted.mode() & !OF_GROUP };
        drop(file.set_permissions(restricted(mode, wanted.gid(), path)));
    }

    /// Restricts a `folder` that will be moved to `path`, so that only readers of the data have access.
    pub fn keep_to_readers_of_data(folder: &Path, path: &Path) {
        let restrict = |own: Metadata| std::fs::set_permissions(folder, restricted(own.mode(), own.gid(), path));
        drop(folder.metadata().and_then(restrict));
    }

    /// Makes a file private to its owner. Returns true if that worked and the file was already private.
    pub fn keep_to_owner(file: &File) -> bool {
        let was_private = file.metadata().is_ok_and(|facts| facts.mode() & (OF_GROUP | OF_OTHERS) == 0);
        file.set_permissions(Permissions::from_mode(0o600)).is_ok() && was_private
    }
}

#[cfg(not(unix))]
mod elsewhere {
    use std::fs::File;
    use std::path::Path;

    pub fn note_data(_: &Path) {}

    pub fn share(_: &File, _: &Path) {}

    pub fn keep_to_readers_of_data(_: &Path, _: &Path) {}

    pub fn keep_to_owner(_: &File) -> bool {
        true
    }
}
