//! Refusing the options that do not suit the format of the data.

use super::options::{ReadOptions, ReaderOptions};
use crate::Result;
use crate::data::dataset::Purpose;
use crate::data::formats::{Folder, Kind};
use crate::data::io::Source;
use crate::settings::{
    CATEGORIES, GROUP, ID, IGNORE, IMAGE_SIZE, LABELS_FILE, NO_HEADER, ORDER, SERIES, SHEET, Setting, TARGET, TEXT,
};

pub(super) fn open_folder(source: &Source, options: &ReadOptions) -> Result<Folder> {
    let folder = Folder::open(source)?;
    let is_for_its_files =
        |name: &Setting| [ORDER, NO_HEADER, IGNORE].contains(name) && folder.kind_of_recordings() == Some(Kind::Table);
    if let Some(name) = table_settings(options)
        .chain((!options.ignore.is_empty()).then_some(IGNORE))
        .find(|name| !is_for_its_files(name))
    {
        let remedy = match name {
            GROUP => format!("give the groups in a column `group` of {LABELS_FILE}"),
            _ => format!("leave it out, since a folder's labels are its folder names or come from {LABELS_FILE}"),
        };
        return source.refuse(format!("{name} is for tables; {remedy}"));
    }
    Ok(folder)
}

/// The settings in `options` that make sense only for a table.
fn table_settings(options: &ReadOptions) -> impl Iterator<Item = Setting> {
    let settings = [
        (TARGET, options.target.is_some()),
        (TEXT, options.text.is_some()),
        (SERIES, options.series.is_some()),
        (ID, options.id.is_some()),
        (GROUP, options.group_column().is_some()),
        (ORDER, options.order_column().is_some()),
        (SHEET, options.sheet.is_some()),
        (CATEGORIES, !options.categories.is_empty()),
        (NO_HEADER, options.no_header),
    ];
    settings.into_iter().filter_map(|(name, is_set)| is_set.then_some(name))
}

/// IDX and `.npy` files have neither named columns nor labels, so they take no setting that names a column, and
/// training on them needs a label file.
pub(super) fn check_array_options(source: &Source, options: &ReadOptions) -> Result<()> {
    match table_settings(options).next() {
        Some(name) => source.refuse(format!("{name} is for tables; leave it out, and give labels with {LABELS_FILE}")),
        None if options.labels.is_empty() && options.purpose == Purpose::Training => {
            source.refuse(format!("this format holds no labels; give them with {LABELS_FILE}"))
        }
        None => Ok(()),
    }
}

pub(super) fn refuse_image_size<T>(source: &Source) -> Result<T> {
    source.refuse(format!("its examples are not images; leave out {IMAGE_SIZE}"))
}

pub(super) fn refuse_text_column(source: &Source, options: &ReaderOptions) -> Result<()> {
    match options.text {
        Some(_) => source.refuse(format!("the model was not trained on texts; leave out {TEXT}")),
        None => Ok(()),
    }
}
