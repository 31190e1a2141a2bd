//! Refusing the options that do not suit the format of the data.

use super::options::{ReadOptions, ReaderOptions};
use crate::Result;
use crate::data::dataset::Purpose;
use crate::data::formats::Folder;
use crate::data::io::Source;
use crate::settings::{
    CATEGORIES, GROUP, ID, IGNORE, IMAGE_SIZE, LABELS_FILE, NO_HEADER, ORDER, SHEET, Setting, TARGET, TEXT,
};

pub(super) fn open_folder(source: &Source, options: &ReadOptions) -> Result<Folder> {
    if let Some(name) = table_setting(options).or((!options.ignore.is_empty()).then_some(IGNORE)) {
        let remedy = match name {
            GROUP => format!("give the groups in a column `group` of {LABELS_FILE}"),
            _ => format!("leave it out, since a folder's labels are its folder names or come from {LABELS_FILE}"),
        };
        return source.refuse(format!("{name} is for tables; {remedy}"));
    }
    Folder::open(source)
}

/// The first setting in `options` that makes sense only for a table.
fn table_setting(options: &ReadOptions) -> Option<Setting> {
    let settings = [
        (TARGET, options.target.is_some()),
        (TEXT, options.text.is_some()),
        (ID, options.id.is_some()),
        (GROUP, options.group_column().is_some()),
        (ORDER, options.order_column().is_some()),
        (SHEET, options.sheet.is_some()),
        (CATEGORIES, !options.categories.is_empty()),
        (NO_HEADER, options.no_header),
    ];
    settings.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
}

/// IDX and `.npy` files have neither named columns nor labels, so they take no setting that names a column, and
/// training on them needs a label file.
pub(super) fn check_array_options(source: &Source, options: &ReadOptions) -> Result<()> {
    match table_setting(options) {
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
