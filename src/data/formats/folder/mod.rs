//! Folders with one file per example, whose first-level folder names are the classes.

mod kind;
mod unreadable;
mod walk;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

pub use kind::{Kind, is_txt};
use unreadable::Unreadable;
pub use unreadable::{Flaw, NAMED, count_files, list_files};

use crate::Result;
use crate::data::io::Source;
use crate::data::strings::is_any;

pub struct File {
    /// Its path from the folder, with `/` between the names.
    pub id: String,
    pub source: Source,
    pub kind: Kind,
}

impl File {
    fn name(&self) -> &str {
        self.id.rsplit_once('/').map_or(&self.id, |(_, name)| name)
    }

    fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn class(&self) -> Option<&str> {
        let folder = self.id.split_once('/')?.0.trim();
        (!is_any(folder, &["", "unlabeled", "unlabelled", "unsup"])).then_some(folder)
    }
}

pub struct Folder {
    pub source: Source,
    /// Sorted by id.
    pub files: Vec<File>,
    /// The files that have turned out to be unreadable so far.
    pub unreadable: Unreadable,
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
        let mut files: Vec<File> = files.collect();
        set_notes_aside(&mut files);
        Ok(Self { source: source.clone(), files, unreadable: Unreadable::default() })
    }

    pub fn has_images(&self) -> bool {
        self.files.iter().any(|file| file.kind.is_picture())
    }

    /// Whether it has texts, and no fewer than images. One named after an image is that image's caption.
    pub fn is_of_texts(&self) -> bool {
        // Beside a PDF, a text is more likely its content.
        let images = self.files.iter().filter(|file| file.kind.is_picture() && file.kind != Kind::Foreign("PDF"));
        let names: HashSet<&str> = images.clone().flat_map(|image| [image.name(), image.stem()]).collect();
        let texts = self.files.iter().filter(|file| file.kind == Kind::Text && !names.contains(file.stem()));
        texts.count() >= images.count().max(1)
    }

    /// Keeps the texts, with those that cannot be read.
    pub fn into_texts(self) -> Result<Self> {
        if self.files.iter().all(|file| file.kind != Kind::Text) {
            return self.source.refuse("it holds no .txt files; give a folder of them, or a table of texts");
        }
        Ok(self.keep("texts", |kind| kind == Kind::Text))
    }

    /// Keeps the images, with those that cannot be read.
    pub fn into_images(self) -> Result<Self> {
        if !self.has_images() {
            return self.source.refuse("it holds no images; give a folder of JPEG, PNG, WebP, BMP, TIFF or GIF files");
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

    pub fn ids(&self) -> Vec<String> {
        self.files.iter().map(|file| file.id.clone()).collect()
    }

    /// Warns that training skips the unreadable files, or refuses the folder if that is all of them.
    pub fn report_skipped(&self) -> Result<()> {
        let Self { source, files, unreadable } = self;
        match unreadable.count() {
            0 => {}
            all if all == files.len() => return source.refuse(format!("no file can be read; {unreadable}")),
            some => log::warn!("{source}: skipped {} that cannot be read; {unreadable}", count_files(some)),
        }
        Ok(())
    }

    /// Warns of the unreadable files, for which prediction gives blank rows.
    pub fn report_blank(&self) {
        if let count @ 1.. = self.unreadable.count() {
            log::warn!("{}: {} cannot be read; {}", self.source, count_files(count), self.unreadable);
        }
    }
}

/// The ids of examples that are added to a folder's own: each behind the path of its source.
pub fn added_ids(source: &Source, folder: Option<&Folder>, count: usize) -> Vec<String> {
    let path = source.to_string().replace('\\', "/");
    let ids = folder.map_or_else(|| (1..=count).map(|number| number.to_string()).collect(), Folder::ids);
    ids.iter().map(|id| format!("{}/{id}", path.trim_end_matches('/'))).collect()
}

/// A `.txt` file beside the class folders may describe them, as a README does, or IMDB's `urls_pos.txt` for `pos/`.
fn set_notes_aside(files: &mut [File]) {
    let folders: HashSet<String> = files.iter().filter_map(|file| Some(file.id.split_once('/')?.0.into())).collect();
    for file in files.iter_mut().filter(|file| file.kind == Kind::Text && !file.id.contains('/')) {
        let is_note = !folders.is_empty() && is_any(file.stem(), &["readme", "license", "licence"]);
        if is_note || file.stem().strip_prefix("urls_").is_some_and(|folder| folders.contains(folder)) {
            file.kind = Kind::Other;
        }
    }
}
