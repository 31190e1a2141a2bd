//! Puts formats, columns and labels together. [`load()`] reads a whole data set for training, with one file here for
//! each kind of example, and a [`Reader`] streams data for a trained model. The options of both are in `options.rs`.

mod class_list;
mod clues;
mod files;
mod image_store;
mod images;
mod listing;
mod mixed;
mod numbers;
mod options;
mod originals;
pub(crate) mod readable;
mod reader;
mod recordings;
mod refusals;
mod roles;
mod streams;
mod table_options;
mod tables;
mod targets;
mod texts;
pub(crate) mod training_labels;

use strum::IntoEnumIterator;

use self::readable::Found;
use self::refusals::open_folder;
use self::tables::warn_of_columns;
use crate::Result;
use crate::data::dataset::{Dataset, Examples, OrderChoice, WordRules};
use crate::data::formats::{Folder, Format, Kind};
use crate::data::io::Source;
use crate::data::labels::{LabelFiles, class_folders};
use crate::settings::LABELS;

pub use files::files_of;
pub use images::image_schema;
pub use listing::Listing;
pub use options::{Progress, ReadOptions, ReaderOptions};
pub(crate) use readable::Payload;
pub use reader::{Chunk, Reader, SLOW_CHUNK_LEN};
pub use tables::{Requirements, load_for_space};
pub use targets::for_each_target;

/// Reads training data and works out its schema. Notes and warnings go to the [front end](crate::notices).
pub fn load(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let format = Format::of(source)?;
    let folder = (format == Format::Folder).then(|| open_folder(source, options)).transpose()?;
    let found = Found { source, format, folder, options };
    let Some(kind) = Examples::iter().rev().find(|kind| kind.readable().is_in(&found)) else {
        return source.refuse(match format {
            Format::Image => "it is a single image; give a folder that holds one folder per class".into(),
            Format::Sound => "it is a single sound; give a folder that holds one folder per class".into(),
            Format::Labels => format!("it holds only labels; give the examples as the data, and it with {LABELS}"),
            _ => "it holds no images, sounds, .txt files or .csv recordings; for a table, give the file itself".into(),
        });
    };
    let mut data = kind.readable().load(found)?;
    data.schema.task = data.labels.stated_task();
    data.schema.descriptions = options.descriptions_of(data.schema.class_names())?;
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

/// Whether [`load`] would find images in the source. It reads none of them.
pub fn holds_images(source: &Source) -> Result<bool> {
    Ok(match Format::of(source)? {
        Format::Folder => {
            let folder = Folder::open(source)?;
            !folder.is_of_texts() && folder.kind_of_recordings().is_none()
        }
        Format::Idx | Format::Image => true,
        Format::Sound | Format::Npy | Format::Table(_) | Format::Labels => false,
    })
}

/// Whether the source is a sound, or a folder or a list of sounds.
pub fn holds_sounds(source: &Source) -> Result<bool> {
    Ok(match Format::of(source)? {
        Format::Folder => Folder::open(source)?.kind_of_recordings() == Some(Kind::Sound),
        format => format == Format::Sound,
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
        let are_images = folder.has_images() && !folder.is_of_texts() && folder.kind_of_recordings().is_none();
        if are_images && options.unlabeled.iter().all(|more| more.folder().is_some()) {
            return Listing::of_images(folder, options);
        }
    }
    Listing::of_loaded(load(source, options)?, source, options)
}
