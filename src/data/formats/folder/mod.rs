//! Folders with one file per example, whose first-level folder names are the classes.

mod kind;
mod unreadable;
mod walk;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

pub use kind::{Kind, image_format, is_txt};
pub use unreadable::{Flaw, Unreadable};
use unreadable::{NAMED, count_files, list_files};

use crate::Result;
use crate::data::io::{Format, Source};
use crate::data::labels::{Ids, RawLabels};
use crate::data::strings::{fold, is_any};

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
        let mut files: Vec<File> = files.collect();
        set_notes_aside(&mut files);
        Ok(Self { source: source.clone(), files })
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
            return Err(self.source.error("it holds no .txt files; give a folder of them, or a table of texts"));
        }
        Ok(self.keep("texts", |kind| kind == Kind::Text))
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

    pub fn ids(&self) -> Vec<String> {
        self.files.iter().map(|file| file.id.clone()).collect()
    }

    /// The labels of the examples with these `ids`, of which its own files are the first: from the label files if
    /// there are any, and else from the folder names.
    pub fn labels(&self, ids: &[String], label_files: &[Source], required: bool) -> Result<RawLabels> {
        let mut raw = RawLabels::blank(ids.len());
        if label_files.is_empty() {
            if required && self.files.iter().all(|file| file.class().is_none()) {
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
            raw.add_files(label_files, self.files.len(), &Ids::paths(ids.iter().map(String::as_str)))?;
            self.report_replaced_classes(&raw);
        }
        Ok(raw)
    }

    /// Folders that are named after classes were likely meant as labels too.
    fn report_replaced_classes(&self, raw: &RawLabels) {
        let classes: HashSet<_> = raw.labels.iter().flatten().map(|label| fold(&label.text)).collect();
        let unnamed = self.files.iter().zip(&raw.labels).filter(|(_, label)| label.is_none());
        let lost = unnamed.filter(|(file, _)| file.class().is_some_and(|class| classes.contains(&fold(class)))).count();
        if lost > 0 {
            let remedy = "`scant suggest --with-labeled` lists them";
            log::warn!(
                "--labels replaces folder names, so {} in class folders have no label; {remedy}",
                count_files(lost)
            );
        }
    }

    /// Warns of labels that label files give to unreadable files.
    pub fn report_unused_labels(&self, raw: &RawLabels, is_read: &[bool], label_files: &[Source]) {
        let lost = (0..self.files.len()).filter(|&i| !is_read[i] && raw.labels[i].is_some());
        let lost: Vec<String> = lost.map(|i| self.files[i].id.clone()).collect();
        if !lost.is_empty() && !label_files.is_empty() {
            let names = list_files(&lost, NAMED);
            log::warn!("--labels names files that cannot be read, so their labels are unused: {names}");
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
