//! Folders with one file per example, whose first-level folder names are the classes.

mod kind;
mod unreadable;
mod walk;

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

pub use kind::{Kind, is_txt};
use unreadable::Unreadable;
pub use unreadable::{FILES_NAMED, Flaw, count_files, list_files};

use crate::Result;
use crate::data::io::{DecodedText, Source, Values, is_binary, limits};
use crate::data::strings::is_any;
use crate::notices::{note, warning};
use crate::parallel;

/// A file that may be an example.
#[derive(Clone)]
pub struct File {
    /// Its path from the folder, with `/` between the names.
    pub id: String,
    pub source: Source,
    pub kind: Kind,
    /// Whether the file came from a list in memory. Its id is then arbitrary, and says nothing of its class.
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
        if let Some(Values::Files(files)) = source.values() {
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
        let kinds = parallel::map(&found, |(id, source)| Kind::of(id, source));
        let file = |((id, source), kind)| File { kind, id, source, is_listed: false };
        let mut files = Vec::from_iter(found.into_iter().zip(kinds).map(file));
        exclude_documentation(&mut files);
        Ok(Self { source: source.clone(), files, unreadable: Unreadable::default() })
    }

    /// A list holds one kind of file: sounds or tables if most are, and otherwise images. Any other file counts as
    /// unreadable and keeps its place.
    fn of_list(source: &Source, files: &[Source]) -> Self {
        let file = |source: &Source| {
            let id = source.to_string();
            let kind =
                if matches!(source.values(), Some(Values::Table(_))) { Kind::Table } else { Kind::of(&id, source) };
            File { kind, id, source: source.clone(), is_listed: true }
        };
        let mut files = parallel::map(files, file);
        let is_of_most = |kind: &Kind| 2 * files.iter().filter(|file| file.kind == *kind).count() > files.len();
        let of_recordings = [Kind::Sound, Kind::Table].into_iter().find(is_of_most);
        for file in files.iter_mut().filter(|file| of_recordings.is_some() || !file.kind.is_picture()) {
            file.kind = of_recordings.unwrap_or(Kind::Image);
        }
        Self { source: source.clone(), files, unreadable: Unreadable::default() }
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

    /// [`Kind::Sound`] or [`Kind::Table`], if the folder's examples are recordings: such files outnumber its images and
    /// its texts. A text or a table that is named after a sound describes that sound, and does not count.
    pub fn kind_of_recordings(&self) -> Option<Kind> {
        let sounds = HashSet::<&str>::from_iter(self.files.iter().filter(|it| it.kind == Kind::Sound).map(File::stem));
        let count = |is_counted: &dyn Fn(&File) -> bool| self.files.iter().filter(|file| is_counted(file)).count();
        let on_its_own = |kind: Kind| count(&|file| file.kind == kind && !sounds.contains(file.stem()));
        let others = count(&|file| file.kind.is_picture()).max(on_its_own(Kind::Text));
        let tables = on_its_own(Kind::Table);
        if sounds.is_empty() && !self.has_images() && self.texts_are_logs() {
            return Some(Kind::Table);
        }
        match count(&|file| file.kind == Kind::Sound) {
            sounds if sounds > others && sounds >= tables => Some(Kind::Sound),
            // One table alone is more likely the data itself, and a table beside each image its annotation.
            _ => (tables > 1 && tables > 2 * others).then_some(Kind::Table),
        }
    }

    /// Whether its `.txt` files outnumber its tables, and a sample of them hold lines of numbers, as loggers write.
    fn texts_are_logs(&self) -> bool {
        const SAMPLED: usize = 9;
        let texts = Vec::from_iter(self.files.iter().filter(|file| file.kind == Kind::Text));
        let tables = self.files.iter().filter(|file| file.kind == Kind::Table).count();
        let sample = Vec::from_iter(texts.iter().step_by(texts.len().div_ceil(SAMPLED).max(1)));
        texts.len() > tables && 2 * sample.iter().filter(|file| kind::is_log(&file.source)).count() > sample.len()
    }

    /// Keeps only the sounds, whether or not they can be decoded.
    pub fn into_sounds(self) -> Result<Self> {
        if self.files.iter().all(|file| file.kind != Kind::Sound) {
            return self.source.refuse("it holds no sounds; give a folder of WAV, FLAC, Ogg or MP3 files");
        }
        Ok(self.keep("sounds", |kind| kind == Kind::Sound))
    }

    /// Keeps only the tables, apart from any of the `label_files` that lie among them.
    pub fn into_tables(mut self, label_files: &[Source]) -> Result<Self> {
        let label_paths = Vec::from_iter(label_files.iter().filter_map(Source::file_path));
        let holds_labels = |path: &Path| {
            let is_named_alike = |other: &&&Path| other.file_name() == path.file_name();
            label_paths.iter().filter(is_named_alike).any(|other| same_file::is_same_file(path, other).unwrap_or(false))
        };
        self.files.retain(|file| !file.source.file_path().is_some_and(holds_labels));
        if self.texts_are_logs() {
            return Ok(self.keep("tables", |kind| kind == Kind::Text));
        } else if self.files.iter().all(|file| file.kind != Kind::Table) {
            return self.source.refuse("it holds no .csv files; give a folder with one for each recording");
        }
        Ok(self.keep("tables", |kind| kind == Kind::Table))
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
