//! Finds the example that an id in a label file means.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::data::strings::quote;
use crate::notices::note;
use crate::settings::ID;

/// The index of each id's example, or `None` where several examples share the id.
type Index<Id> = HashMap<Id, Option<usize>>;

/// Why an id names no example. Each text is the end of a sentence that begins with the id.
pub enum Miss {
    Absent(String),
    /// The id may mean several examples, or be of another kind than the data's ids.
    Unclear(String),
    /// The id's row also names another example.
    Contradicted(String),
}

/// The ids of a data set's examples: their numbers counted from 1, the cells of an id column, or the paths of files.
pub enum Ids<'a> {
    Numbers,
    Column(Index<&'a str>),
    Paths(Box<Paths<'a>>),
}

impl<'a> Ids<'a> {
    /// The cells of an id column or, without one, the examples' numbers.
    pub fn column(cells: Option<&'a [String]>) -> Self {
        cells.map_or(Self::Numbers, |cells| {
            let mut ids = index(cells.iter().map(String::as_str).zip(0..));
            ids.remove("");
            Self::Column(ids)
        })
    }

    pub fn paths(paths: impl Iterator<Item = &'a str>) -> Self {
        Self::Paths(Box::new(Paths::new(paths.collect())))
    }

    /// Notes that a file's ids were matched to paths that are spelled differently, if any were.
    pub fn report_loose_match(&self, file: &impl Display) {
        if let Self::Paths(paths) = self
            && let Some((id, example)) = paths.loose_match.take()
        {
            let finding = format!("ids like {} are taken for files like {}", quote(&id), quote(paths.all[example]));
            note!("ids_matched_loosely", format!("{file}: {finding}"));
        }
    }

    /// The index of the example with this id.
    pub fn find(&self, id: &str, examples: usize) -> Result<usize, Miss> {
        match self {
            Self::Numbers => match id.trim_end_matches(".0").parse::<usize>() {
                Ok(number) if (1..=examples).contains(&number) => Ok(number - 1),
                // If a row is gone, the numbers of the others have changed too.
                _ => Err(Miss::Unclear(format!("is not a number from 1 to {examples}; name the id column with {ID}"))),
            },
            Self::Column(ids) => match ids.get(id) {
                Some(Some(example)) => Ok(*example),
                Some(None) => {
                    Err(Miss::Unclear(format!("names several rows of the data; give {ID} a column without repeats")))
                }
                None => Err(Miss::Absent(format!("is not in the data; spell it as the {ID} column does"))),
            },
            Self::Paths(paths) => paths.find(id),
        }
    }

    /// The only file whose path ends in `id`, as after its folder has been moved into another.
    pub fn moved_deeper(&self, id: &str) -> Option<usize> {
        let Self::Paths(paths) = self else { return None };
        let all = paths.all.iter().enumerate();
        let ends = all.flat_map(|(example, path)| endings(path).map(move |end| (plain_path(end), example)));
        *paths.endings.get_or_init(|| index(ends)).get(&plain_path(id))?
    }

    /// The only file whose path differs from `id` in its extension alone.
    pub fn converted(&self, id: &str) -> Option<usize> {
        let Self::Paths(paths) = self else { return None };
        *paths.stems.get(stem(&plain_path(id)))?
    }
}

/// A path is looked up exactly, then without what differs between systems, and then as a bare file name. After that
/// come the spellings of labeling tools: without the extension, or below the folder that the tool saw it in.
pub struct Paths<'a> {
    all: Vec<&'a str>,
    exact: Index<&'a str>,
    plain: Index<String>,
    names: Index<String>,
    stems: Index<String>,
    endings: OnceCell<Index<String>>,
    /// The first id of the current file that was found in a tool's spelling, and its example.
    loose_match: RefCell<Option<(String, usize)>>,
}

impl<'a> Paths<'a> {
    fn new(all: Vec<&'a str>) -> Self {
        let plain = Vec::from_iter(all.iter().map(|path| plain_path(path)));
        let by = |part: fn(&str) -> &str| index(plain.iter().map(|path| part(path).to_owned()).zip(0..));
        let mut stems = by(|path| stem(file_name(path)));
        stems.extend(by(stem));
        let names = by(file_name);
        let exact = index(all.iter().copied().zip(0..));
        let plain = index(plain.into_iter().zip(0..));
        Self { all, exact, plain, names, stems, endings: OnceCell::new(), loose_match: RefCell::default() }
    }

    fn find(&self, id: &str) -> Result<usize, Miss> {
        let path = plain_path(id);
        let remedy = || format!("give its path from the data's folder, like {:?}", self.all.first().unwrap_or(&""));
        let usual = self.exact.get(id).or_else(|| self.plain.get(&path)).or_else(|| self.names.get(&path));
        let found = usual.or_else(|| self.find_exported(&path));
        let found = found.ok_or_else(|| Miss::Absent(format!("is not in the data; {}", remedy())))?;
        let example = found.ok_or_else(|| Miss::Unclear(format!("names several files; {}", remedy())))?;
        if usual.is_none() {
            self.loose_match.borrow_mut().get_or_insert_with(|| (id.into(), example));
        }
        Ok(example)
    }

    fn find_exported(&self, path: &str) -> Option<&Option<usize>> {
        // Addresses write a space as %20, and Label Studio puts a local path after `?d=`.
        let path = percent_decode_str(path).decode_utf8_lossy().replace("?d=", "").nfc().collect::<String>();
        // A relative path such as `test/1.jpg` may well mean a file outside the data.
        let is_absolute = path.starts_with('/') || path.contains(":/");
        // Label Studio keeps an upload under eight hexadecimal digits, a hyphen and its name.
        let is_hash = |&(hash, _): &(&str, &str)| hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        let uploaded = file_name(&path).split_once('-').filter(is_hash).map(|(_, name)| name);
        (self.stems.get(&path))
            .or_else(|| endings(&path).find_map(|end| self.plain.get(end)).filter(|_| is_absolute))
            .or_else(|| self.names.get(uploaded?))
    }
}

/// What follows each slash of a path.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn index<Id: Hash + Eq>(ids: impl Iterator<Item = (Id, usize)>) -> Index<Id> {
    let mut index = Index::new();
    for (id, example) in ids {
        index.entry(id).and_modify(|found| *found = None).or_insert(Some(example));
    }
    index
}

/// A path in the form that is the same on every system: forward slashes, no leading `./`, and composed accents.
fn plain_path(path: &str) -> String {
    path.trim().replace('\\', "/").trim_start_matches("./").nfc().collect()
}
