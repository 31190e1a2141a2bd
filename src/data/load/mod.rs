//! Puts formats, columns and labels together. [`load()`] reads a whole data set for training, with one file here for
//! each kind of example, and a [`Reader`] streams data for a trained model. The options of both are in `options.rs`.

mod arrays;
mod clues;
mod doubts;
mod files;
mod form;
mod image_store;
mod images;
mod listing;
mod options;
mod originals;
mod reader;
mod roles;
mod streams;
mod table_options;
mod tables;
mod targets;
mod texts;
mod training_labels;

use crate::Result;
use crate::data::dataset::{Dataset, Input, OrderChoice, Purpose, Task, WordRules};
use crate::data::formats::{ArrayFile, FASTTEXT_COLUMNS, Folder, Format, ImageFile, is_fasttext};
use crate::data::io::Source;
use crate::data::labels::{LabelFiles, class_folders};
use crate::data::space::Space;
use crate::notices::note;
use crate::settings::{
    CATEGORIES, GROUP, ID, IGNORE, IMAGE_SIZE, LABELS, LABELS_FILE, NO_HEADER, ORDER, SHEET, SPACE, Setting, TARGET,
    TEXT,
};
use arrays::load_array;
use doubts::warn_of_columns;
pub use files::files_of;
pub use images::image_schema;
use images::load_images;
pub use listing::Listing;
pub use options::{Progress, ReadOptions, ReaderOptions};
pub use reader::{Chunk, Reader, SLOW_CHUNK_LEN};
use streams::ImageStream;
use tables::load_table;
pub use targets::for_each_target;
use texts::{load_text_folder, load_text_table};

/// Reads training data and works out its schema. Notes and warnings go to the [`log`] crate.
pub fn load(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let mut data = load_by_format(source, options)?;
    data.clues.has_no_groups = options.has_no_groups();
    if options.has_no_order() {
        data.clues.order = OrderChoice::None;
    }
    if options.basic_reading {
        data.word_rules = WordRules::LowerCase;
    }
    warn_of_columns(source, &data);
    match options.model_input().filter(|input| !input.is_like(&data.schema.input)) {
        Some(input) => source.refuse(format!("it gives {}, but the model reads {input}", data.schema.input)),
        None => Ok(data),
    }
}

/// Reads a table to [`design`](crate::recipes::design()) new rows for. It may have only a header, and the columns that the
/// `space` names are kept even if they are constant so far. The options' purpose is taken to be suggesting.
pub fn load_for_space(source: &Source, options: &ReadOptions, space: &Space) -> Result<Dataset> {
    if options.text.is_some() || !matches!(options.model_input(), None | Some(Input::Table(_))) {
        return source.refuse(format!("{SPACE} is for a table's columns, not for images or texts"));
    }
    let data = load_table(source, &ReadOptions { purpose: Purpose::Suggesting, ..options.clone() }, Some(space))?;
    warn_of_columns(source, &data);
    Ok(data)
}

/// Whether [`load`] would find images in the source. It reads none of them.
pub fn holds_images(source: &Source) -> Result<bool> {
    Ok(match Format::of(source)? {
        Format::Folder => !Folder::open(source)?.is_of_texts(),
        Format::Idx | Format::Image => true,
        Format::Npy | Format::Table(_) | Format::Labels => false,
    })
}

/// Whether the source is a folder or a list of image files, whose size must be chosen before they are read.
pub fn holds_image_files(source: &Source) -> bool {
    let may_be_folder = source.folder().is_some() || source.values().is_some();
    may_be_folder && holds_images(source).unwrap_or(false)
}

/// Reads data for a person to look at. It is like [`load`], but quick on folders of images, of which it decodes none.
/// The labels of the `page_file` are not added, but they show which sub-folders are classes.
pub fn load_listing(source: &Source, options: &ReadOptions, page_file: Option<Source>) -> Result<Listing> {
    let options = &mut options.clone();
    if source.folder().is_some() && Format::of(source)? == Format::Folder {
        let folder = open_folder(source, options)?;
        let labels = Vec::from_iter(options.labels.iter().cloned().chain(page_file));
        let classes = class_folders(&folder, &LabelFiles { labels: &labels, ..options.label_files() })?;
        let leaves_some_out =
            folder.files.iter().any(|file| file.class().is_some_and(|class| !classes.contains(class)));
        options.folder_classes =
            Some(if leaves_some_out { classes.into_iter().map(Into::into).collect() } else { vec!["all".into()] });
        if options.unlabeled.iter().all(|more| more.folder().is_some()) && folder.has_images() && !folder.is_of_texts()
        {
            return Listing::of_images(folder, options);
        }
    }
    Listing::of_loaded(load(source, options)?, source, options)
}

fn load_by_format(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let model_text = if let Some(Input::Text { column }) = options.model_input() { column.as_ref() } else { None };
    match Format::of(source)? {
        Format::Folder => load_folder(source, options),
        Format::Idx => load_idx(source, options),
        Format::Image => source.refuse("it is a single image; give a folder that holds one folder per class"),
        Format::Labels => {
            source.refuse(format!("it holds only labels; give the examples as the data, and it with {LABELS}"))
        }
        Format::Npy | Format::Table(_) if options.image_size.is_some() => refuse_image_size(source),
        Format::Npy => {
            let file = ArrayFile::open(source)?;
            check_array_options(source, options)?;
            load_array(source, file, options)
        }
        Format::Table(_) if is_fasttext(source)? => {
            let [label, text] = FASTTEXT_COLUMNS;
            note!("fasttext_format", format!("{source}: read in fastText's format, as the columns {label} and {text}"));
            let target = options.target.clone().or(Some(label.into()));
            let task = options.task.or(options.like.is_none().then_some(Task::Classification));
            load_text_table(
                source,
                options.text.as_deref().unwrap_or(text),
                &ReadOptions { target, task, ..options.clone() },
            )
        }
        Format::Table(_) => match options.text.as_ref().or(model_text) {
            Some(column) => load_text_table(source, column, options),
            None => load_table(source, options, None),
        },
    }
}

fn open_folder(source: &Source, options: &ReadOptions) -> Result<Folder> {
    if let Some(name) = table_setting(options).or((!options.ignore.is_empty()).then_some(IGNORE)) {
        let remedy = match name {
            GROUP => format!("give the groups in a column `group` of {LABELS_FILE}"),
            _ => format!("leave it out, since a folder's labels are its folder names or come from {LABELS_FILE}"),
        };
        return source.refuse(format!("{name} is for tables; {remedy}"));
    }
    Folder::open(source)
}

fn load_folder(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let folder = open_folder(source, options)?;
    match (folder.is_of_texts(), folder.has_images()) {
        (true, _) if options.image_size.is_some() => refuse_image_size(source),
        (true, _) => load_text_folder(folder, options),
        (false, true) => load_images(ImageStream::of(folder)?, options),
        (false, false) => source.refuse("it holds no images and no .txt files; for a table, give the file itself"),
    }
}

fn load_idx(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let file = ImageFile::open(source)?;
    check_array_options(source, options)?;
    if !options.ignore.is_empty() {
        return source.refuse(format!("images have no columns; leave out {IGNORE}"));
    }
    load_images(ImageStream::Idx(file), options)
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

/// IDX and `.npy` files have neither named columns nor labels, so they take no name that names a column, and training
/// on them needs a label file.
fn check_array_options(source: &Source, options: &ReadOptions) -> Result<()> {
    match table_setting(options) {
        Some(name) => source.refuse(format!("{name} is for tables; leave it out, and give labels with {LABELS_FILE}")),
        None if options.labels.is_empty() && options.purpose == Purpose::Training => {
            source.refuse(format!("this format holds no labels; give them with {LABELS_FILE}"))
        }
        None => Ok(()),
    }
}

fn refuse_image_size<T>(source: &Source) -> Result<T> {
    source.refuse(format!("its examples are not images; leave out {IMAGE_SIZE}"))
}
