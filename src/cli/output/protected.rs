//! The files that a command's output must not replace.

use std::path::{Path, PathBuf};

use image::ImageFormat;
use same_file::Handle;

use crate::model::FILE_NAME;
use crate::run::belongs_to_run;
use crate::{Error, Result};

/// Refuses a `path` that is one of the `inputs`, or one of the files that make up a run.
pub fn check<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let existing = path.canonicalize().ok();
    let is_input = |file: &PathBuf| !file.is_file() || inputs.into_iter().any(|input| is_read_through(file, input));
    let problem = if existing.as_ref().is_some_and(is_input) {
        "is an input of this command, or not a plain file"
    } else if belongs_to_run(path) || existing.as_deref().is_some_and(belongs_to_run) {
        "is one of the files of a run"
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {problem}; give the output another name", path.display())))
}

/// Whether a command that is given `input` reads `file`, whose path is canonical.
fn is_read_through(file: &Path, input: &Path) -> bool {
    if input == Path::new("-") {
        return Handle::stdin().is_ok_and(|stdin| Handle::from_path(file).is_ok_and(|file| file == stdin));
    }
    let is_example_in = |folder: &Path| file.starts_with(folder) && ImageFormat::from_path(file).is_ok();
    input.canonicalize().is_ok_and(|input| input == file || is_example_in(&input))
        || input.join(FILE_NAME).canonicalize().is_ok_and(|model| model == file)
}
