//! Folders with one file per example, whose first-level folder names are the classes.

mod kind;
mod unreadable;
mod walk;

use std::path::Path;

use rayon::prelude::*;

pub use kind::{Kind, image_format};
pub use unreadable::{Flaw, Unreadable, count_files, list_files};

use super::Source;
use super::cells::is_any;
use super::ids::Ids;
use super::label_files::RawLabels;
use super::source::Format;
use crate::Result;

pub struct File {
    /// Its path from the folder, with `/` between the names.
    pub id: String,
    pub source: Source,
    pub kind: Kind,
}

impl File {
    fn class(&self) -> Option<&str> {
        let folder = self.id.split_once('/')?.0.trim();
        (!is_any(folder, &["", "unlabeled", "unlabelled", "unsup"])).then_some(folder)
    }
}

pub struct Folder {
    pub source: Source,
    /// Sorted by id.
    pub files: Vec<File>,
}

impl Folder {
    /// Lists a folder. A single file is taken as a folder that holds only it.
    pub fn open(source: &Source) -> Result<Self> {
        let found = match source.folder() {
            Some(root) => walk::files(source, root)?,
            None => {
                // A file that is not there is a mistake in the command, not an unreadable example.
                source.open()?;
                let name = source.to_string();
                let id = Path::new(&name).file_name().map_or(name.clone(), |name| name.to_string_lossy().into());
                vec![(id, source.clone())]
            }
        };
        let files = found.into_par_iter().map(|(id, source)| File { kind: Kind::of(&id, &source), id, source });
        Ok(Self { source: source.clone(), files: files.collect() })
    }

    pub fn has_images(&self) -> bool {
        self.files.iter().any(|file| file.kind.is_picture())
    }

    /// Keeps the images, with those that cannot be read.
    pub fn into_images(self) -> Result<Self> {
        if !self.has_images() {
            return Err(self
                .source
                .error("it holds no images; give a folder of JPEG, PNG, WebP, BMP, TIFF or GIF files"));
        }
        Ok(self.keep("images", Kind::is_picture))
    }

    fn keep(mut self, what: &str, is_wanted: impl Fn(Kind) -> bool) -> Self {
        let others: Vec<String> = self.files.extract_if(.., |file| !is_wanted(file.kind)).map(|file| file.id).collect();
        if !others.is_empty() {
            let (count, names) = (count_files(others.len()), list_files(&others, 3));
            log::info!("{}: passed over {count} other than {what}: {names}", self.source);
        }
        self
    }

    /// One entry per file: from the label files if there are any, and else from the folder names.
    pub fn labels(&self, label_files: &[Source]) -> Result<RawLabels> {
        let mut raw = RawLabels::blank(self.files.len());
        if label_files.is_empty() {
            if self.files.iter().all(|file| file.class().is_none()) {
                let remedy = "put the labeled files in one folder per class, or give labels with --labels FILE";
                return Err(self.source.error(format!("no example has a label; {remedy}")));
            }
            raw.add_folder_names(&self.source, self.files.iter().map(File::class));
        }
        for file in label_files {
            // Bare labels would rest on an order of files that nobody sees.
            if matches!(file.format()?, Format::Idx | Format::Npy) {
                return Err(file.error("it does not name the files; give a table with the columns file and label"));
            }
        }
        if !label_files.is_empty() {
            raw.add_files(label_files, self.files.len(), &Ids::paths(self.files.iter().map(|file| &*file.id)))?;
        }
        Ok(raw)
    }
}
