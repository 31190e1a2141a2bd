//! Folders with one file per example, whose first-level folder names are the classes.

mod kind;
mod unreadable;
mod walk;

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

pub use kind::{Kind, is_txt};
use unreadable::Unreadable;
pub use unreadable::{FILES_NAMED, Flaw, count_files, list_files};

use crate::Result;
use crate::data::io::{DecodedText, Source, Values, is_binary, limits};
use crate::data::strings::is_any;
use crate::notices::{note, warning};

/// A file that may be an example.
#[derive(Clone)]
pub struct File {
    /// Its path from the folder, with `/` between the names.
    pub id: String,
    pub source: Source,
    pub kind: Kind,
    /// Whether the file came from [`Source::image_files`]. Its id is then arbitrary, and says nothing of its class.
    is_listed: bool,
}

impl File {
    fn name(&self) -> &str {
        self.id.rsplit_once('/').map_or(&self.id, |(_, name)| name)
    }

    fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn read_text(&self) -> Result<String, Flaw> {
        let limit = limits::ROW_BYTES as u64;
        let reader = DecodedText::new(&self.source).and_then(|text| text.open()).map_err(|_| Flaw::CannotOpen)?;
        let mut bytes = Vec::new();
        if reader.take(limit + 1).read_to_end(&mut bytes).map_err(|_| Flaw::Damaged)? as u64 > limit {
            return Err(Flaw::TooManyBytes(limit));
        }
        if is_binary(&bytes) {
            return Err(Flaw::NoText);
        }
        String::from_utf8(bytes).map_err(|_| Flaw::Damaged)
    }

    /// The name of its first-level folder. It is `None` for a loose file, and in a folder of unlabeled examples.
    pub fn class(&self) -> Option<&str> {
        let folder = self.id.split_once('/').filter(|_| !self.is_listed)?.0.trim();
        (!is_any(folder, &["", "unlabeled", "unlabelled", "unsup"])).then_some(folder)
    }
}

pub struct Folder {
    pub source: Source,
    /// Sorted by id, or as a program listed them.
    pub files: Vec<File>,
    /// The files that have turned out to be unreadable so far.
    pub unreadable: Unreadable,
}

impl Folder {
    /// Lists a folder. A single file is taken as a folder that holds only it.
    pub fn open(source: &Source) -> Result<Self> {
        if let Some(Values::ImageFiles(files)) = source.values() {
            return Ok(Self::of_list(source, files));
        }
        let found = match source.folder() {
            Some(root) => walk::files(source, root)?,
            None => {
                // A path that does not exist is a mistake in the command, so it is an error here rather than an
                // unreadable example later.
                source.open()?;
                let name = source.to_string();
                let id = Path::new(&name).file_name().map_or(name.clone(), |name| name.to_string_lossy().into());
                vec![(id, source.clone())]
            }
        };
        let file = |(id, source): (String, Source)| File { kind: Kind::of(&id, &source), id, source, is_listed: false };
        let mut files: Vec<File> = found.into_par_iter().map(file).collect();
        exclude_documentation(&mut files);
        Ok(Self { source: source.clone(), files, unreadable: Unreadable::default() })
    }

    /// Every listed file was meant as an image, so any other file counts as unreadable and keeps its place.
    fn of_list(source: &Source, files: &[Source]) -> Self {
        let files = files.par_iter().cloned().map(|source| {
            let id = source.to_string();
            let kind = Some(Kind::of(&id, &source)).filter(|kind| kind.is_picture()).unwrap_or(Kind::Image);
            File { id, source, kind, is_listed: true }
        });
        Self { source: source.clone(), files: files.collect(), unreadable: Unreadable::default() }
    }

    /// Whether the user has given the order of the files.
    pub fn is_list(&self) -> bool {
        self.source.values().is_some()
    }

    pub fn has_images(&self) -> bool {
        self.files.iter().any(|file| file.kind.is_picture())
    }

    /// Whether the folder's examples are texts: it has some, and at least as many as it has images. A text that is
    /// named after an image is taken for that image's caption, and does not count.
    pub fn is_of_texts(&self) -> bool {
        // PDFs do not count as images here, because a text of the same name is more likely the PDF's content than a
        // caption.
        let images = self.files.iter().filter(|file| file.kind.is_picture() && file.kind != Kind::Unsupported("PDF"));
        let names: HashSet<&str> = images.clone().flat_map(|image| [image.name(), image.stem()]).collect();
        let texts = self.files.iter().filter(|file| file.kind == Kind::Text && !names.contains(file.stem()));
        texts.count() >= images.count().max(1)
    }

    /// Keeps only the `.txt` files, whether or not they can be read.
    pub fn into_texts(self) -> Result<Self> {
        if self.files.iter().all(|file| file.kind != Kind::Text) {
            return self.source.refuse("it holds no .txt files; give a folder of them, or a table of texts");
        }
        Ok(self.keep("texts", |kind| kind == Kind::Text))
    }

    /// Keeps only the images, whether or not they can be decoded.
    pub fn into_images(self) -> Result<Self> {
        if !self.has_images() {
            return self.source.refuse("it holds no images; give a folder of JPEG, PNG, WebP, BMP, TIFF or GIF files");
        }
        Ok(self.keep("images", Kind::is_picture))
    }

    fn keep(mut self, what: &str, is_wanted: impl Fn(Kind) -> bool) -> Self {
        let others: Vec<String> = self.files.extract_if(.., |file| !is_wanted(file.kind)).map(|file| file.id).collect();
        if !others.is_empty() {
            let names = list_files(&others, 3);
            let files = count_files(others.len());
            note!("other_files", format!("{}: passed over {files} other than {what}: {names}", self.source));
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
            some => warning!(
                "unreadable_files",
                format!("{source}: skipped {} that cannot be read; {unreadable}", count_files(some))
            ),
        }
        Ok(())
    }

    /// Warns of the unreadable files, for which prediction gives blank rows.
    pub fn report_blank(&self) {
        let Self { source, unreadable, .. } = self;
        if let count @ 1.. = unreadable.count() {
            warning!("unreadable_files", format!("{source}: {} cannot be read; {unreadable}", count_files(count)));
        }
    }
}

/// The ids of the examples of an `unlabeled` source: its path, followed by each file's id or each example's number.
/// The path keeps them apart from the ids of the main folder.
pub fn added_ids(source: &Source, folder: Option<&Folder>, count: usize) -> Vec<String> {
    let path = source.to_string().replace('\\', "/");
    let ids = folder.map_or_else(|| (1..=count).map(|number| number.to_string()).collect(), Folder::ids);
    ids.iter().map(|id| format!("{}/{id}", path.trim_end_matches('/'))).collect()
}

/// Marks as [`Kind::Other`] the `.txt` files beside the class folders that only describe the data: a README, a licence,
/// or a list like IMDB's `urls_pos.txt` for `pos/`.
fn exclude_documentation(files: &mut [File]) {
    let folders: HashSet<String> = files.iter().filter_map(|file| Some(file.id.split_once('/')?.0.into())).collect();
    for file in files.iter_mut().filter(|file| file.kind == Kind::Text && !file.id.contains('/')) {
        let is_note = !folders.is_empty() && is_any(file.stem(), &["readme", "license", "licence"]);
        if is_note || file.stem().strip_prefix("urls_").is_some_and(|folder| folders.contains(folder)) {
            file.kind = Kind::Other;
        }
    }
}
