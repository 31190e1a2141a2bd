//! Replacing the files of a run all at once.
//!
//! The new files are first written into a hidden subfolder, the model before the others. Moving the model into place is
//! the commit point: until then the old run counts, and from then on the new run. If the process ends before the other
//! files have moved, readers take them from the hidden folder, and the next writer moves them.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::files::{share_as, sync_folder};
use crate::model::FILE_NAME;
use crate::{Error, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const METRICS: &str = "metrics.jsonl";
pub(super) const HELD_OUT: &str = "held_out.jsonl";
/// Where `scant report` writes by default.
pub(crate) const REPORT: &str = "report.html";
/// The files of a finished run, in the order in which they are written and moved.
pub(super) const RUN_FILES: [&str; 4] = [FILE_NAME, CONFIG, METRICS, HELD_OUT];
const STAGING: &str = ".saving";

#[derive(Clone, Copy)]
enum Step {
    Write(&'static str),
    /// The report describes the model that is about to go.
    RemoveReport,
    Move(&'static str),
}

fn steps() -> impl Iterator<Item = Step> {
    RUN_FILES.map(Step::Write).into_iter().chain([Step::RemoveReport]).chain(RUN_FILES.map(Step::Move))
}

impl Step {
    fn take(self, folder: &Path, write: &impl Fn(&str, &Path) -> Result<()>) -> Result<()> {
        let staging = folder.join(STAGING);
        let failed = |cause| Error::write(folder, cause);
        match self {
            Self::Write(name) => {
                fs::create_dir_all(&staging).map_err(failed)?;
                write(name, &staging.join(name)).map_err(|error| match error {
                    Error::Write { cause, .. } => Error::write(&folder.join(name), cause),
                    other => other,
                })?;
                share_as(&staging.join(name), &folder.join(name));
                sync_folder(&staging);
                Ok(())
            }
            Self::RemoveReport if folder.join(FILE_NAME).exists() => {
                if_present(fs::remove_file(folder.join(REPORT))).map_err(failed)
            }
            Self::RemoveReport => Ok(()),
            Self::Move(name) => move_into_place(folder, name).map_err(failed),
        }
    }
}

fn move_into_place(folder: &Path, name: &str) -> io::Result<()> {
    fs::rename(folder.join(STAGING).join(name), folder.join(name)).inspect(|()| sync_folder(folder))
}

/// A file that is absent needs neither removing nor moving.
pub(super) fn if_present(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

/// Replaces the run in a locked `folder`. `write` gets the name of each file, and the path to write it to.
pub(super) fn replace(folder: &Path, write: impl Fn(&str, &Path) -> Result<()>) -> Result<()> {
    let outcome = steps().try_for_each(|step| step.take(folder, &write));
    outcome.and(settle(folder))
}

/// Finishes a replacement that was cut short after the model had moved, or else discards it.
pub(super) fn settle(folder: &Path) -> Result<()> {
    let staging = folder.join(STAGING);
    let is_abandoned = staging.join(FILE_NAME).exists();
    // Discard the model last, because the other files without it would look like a committed replacement.
    let clear = |name: &&str| match is_abandoned {
        true => if_present(fs::remove_file(staging.join(name))),
        false => if_present(move_into_place(folder, name)),
    };
    let cleared = RUN_FILES.iter().rev().try_for_each(clear);
    cleared.and_then(|()| if_present(fs::remove_dir_all(&staging))).map_err(|cause| Error::write(folder, cause))
}

/// The path of the file `name` that belongs to the model in `folder`. It may still be in the hidden folder.
pub(super) fn current(folder: &Path, name: &str) -> PathBuf {
    let staging = folder.join(STAGING);
    let has_yet_to_follow = staging.join(name).exists() && !staging.join(FILE_NAME).exists();
    if has_yet_to_follow { staging.join(name) } else { folder.join(name) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_bytes;

    fn version(text: &'static str) -> impl Fn(&str, &Path) -> Result<()> {
        move |_, path| write_bytes(path, text.as_bytes())
    }

    fn contents(folder: &Path) -> [String; 4] {
        RUN_FILES.map(|name| fs::read_to_string(current(folder, name)).unwrap())
    }

    #[test]
    fn a_kill_after_any_step_leaves_the_old_run_or_the_new_one() {
        for done in 0..=steps().count() {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path();
            replace(folder, version("old")).unwrap();
            steps().take(done).for_each(|step| step.take(folder, &version("new")).unwrap());
            let expected = [if done > RUN_FILES.len() + 1 { "new" } else { "old" }; 4];
            assert_eq!(contents(folder), expected, "after {done} steps");
            settle(folder).unwrap();
            assert!(contents(folder) == expected && folder.read_dir().unwrap().count() == 4, "after {done} steps");
        }
    }

    #[test]
    fn a_failed_write_of_any_file_leaves_the_old_run_with_its_report() {
        for failing in RUN_FILES {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path();
            replace(folder, version("old")).unwrap();
            fs::write(folder.join(REPORT), "old").unwrap();
            let write = |name: &str, path: &Path| match name == failing {
                true => Err(Error::write(path, ErrorKind::StorageFull)),
                false => write_bytes(path, b"new"),
            };
            assert!(replace(folder, write).is_err());
            assert!(contents(folder) == ["old"; 4] && folder.read_dir().unwrap().count() == 5, "{failing}");
        }
    }
}
