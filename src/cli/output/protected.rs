//! The check that every output file goes through, so that no command replaces labels or data by accident.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use image::ImageFormat;
use same_file::Handle;

use crate::data::{Source, TableOutline};
use crate::files::format_named_by;
use crate::model::FILE_NAME;
use crate::report::{are_estimate_columns, are_prediction_columns, are_suggestion_columns, is_label_column};
use crate::run::belongs_to_run;
use crate::{Error, Result};

/// What a command writes. Without `--overwrite`, it replaces only a file of the same kind that nobody has added to.
#[derive(Clone, Copy)]
pub enum Kind {
    Predictions,
    Suggestions,
    Estimates,
    /// A table for the user to edit. Edits cannot be detected, so it is never replaced without `--overwrite`.
    Worksheet,
    Ids,
    /// A file that has this text near its start.
    Marked(&'static str),
}

impl Kind {
    fn may_replace(self, path: &Path) -> bool {
        let outline = || TableOutline::of(&Source::path(path), is_label_column).ok();
        match self {
            Self::Predictions => outline().is_some_and(|table| are_prediction_columns(&table.header)),
            Self::Suggestions => outline().is_some_and(|it| are_suggestion_columns(&it.header) && !it.is_filled_in),
            Self::Estimates => outline().is_some_and(|table| are_estimate_columns(&table.header)),
            Self::Worksheet => false,
            Self::Ids => outline().is_some_and(|table| table.header == ["id"]),
            Self::Marked(mark) => {
                let mut start = Vec::new();
                let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
                read.is_ok() && String::from_utf8_lossy(&start).contains(mark)
            }
        }
    }
}

/// Refuses a `path` that is one of the `inputs` or of the files of a run. Unless the user asks to `overwrite`, it also
/// refuses a file that holds anything but an earlier output of this `kind`.
pub fn check<'a>(
    path: &Path,
    kind: Kind,
    overwrite: bool,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let existing = path.canonicalize().ok();
    let is_input = |file: &PathBuf| !file.is_file() || inputs.into_iter().any(|input| is_read_through(file, input));
    let is_table = !matches!(kind, Kind::Marked(_));
    let foreign_format = format_named_by(path).filter(|it| is_table && !TABLE_FORMATS.contains(it));
    let refusal = if existing.as_ref().is_some_and(is_input) {
        "is an input of this command or of its run, or not a plain file; give the output another name".into()
    } else if belongs_to_run(path) || existing.as_deref().is_some_and(belongs_to_run) {
        "is one of the files of a run; give the output another name".into()
    } else if let Some(format) = foreign_format {
        format!("is named as a .{format} file, which scant does not write; end it in .{}", TABLE_FORMATS.join(", ."))
    } else if !overwrite && path.metadata().is_ok_and(|it| it.len() > 0) && !kind.may_replace(path) {
        "exists, and may hold data or labels that were filled in; give the output another name, or add --overwrite"
            .into()
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {refusal}", path.display())))
}

const TABLE_FORMATS: [&str; 6] = ["csv", "tsv", "json", "jsonl", "xlsx", "parquet"];

/// Whether a command that is given `input` reads `file`, whose path is canonical.
fn is_read_through(file: &Path, input: &Path) -> bool {
    if input == Path::new("-") {
        return Handle::stdin().is_ok_and(|stdin| Handle::from_path(file).is_ok_and(|file| file == stdin));
    }
    let is_example = ImageFormat::from_path(file).is_ok() || file.extension().is_some_and(|it| it == "txt");
    input.canonicalize().is_ok_and(|input| input == file || (is_example && file.starts_with(input)))
        || input.join(FILE_NAME).canonicalize().is_ok_and(|model| model == file)
}
