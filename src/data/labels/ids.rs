//! Finds the example that an id in a label file means.

use std::collections::HashMap;
use std::hash::Hash;

use unicode_normalization::UnicodeNormalization;

/// The index of each id's example, or `None` where several examples share the id.
type Index<Id> = HashMap<Id, Option<usize>>;

/// The ids of a data set's examples: their numbers counted from 1, the cells of an id column, or the paths of files.
/// A path is looked up exactly, then without what differs between systems, and then as a bare file name. The `first`
/// path serves as an example in messages.
pub enum Ids<'a> {
    Numbers,
    Column(Index<&'a str>),
    Paths { exact: Index<&'a str>, plain: Index<String>, names: Index<String>, first: &'a str },
}

impl<'a> Ids<'a> {
    /// The cells of an id column or, without one, the examples' numbers.
    pub fn column(cells: Option<&'a [String]>) -> Self {
        cells.map_or(Self::Numbers, |cells| {
            let mut ids = index(cells.iter().map(String::as_str));
            ids.remove("");
            Self::Column(ids)
        })
    }

    pub fn paths(paths: impl Iterator<Item = &'a str> + Clone) -> Self {
        Self::Paths {
            exact: index(paths.clone()),
            plain: index(paths.clone().map(plain_path)),
            names: index(paths.clone().map(|path| plain_path(path.rsplit('/').next().unwrap_or(path)))),
            first: paths.into_iter().next().unwrap_or_default(),
        }
    }

    /// The index of the example with this id. An error is the end of a sentence that begins with the id.
    pub fn find(&self, id: &str, examples: usize) -> Result<usize, String> {
        match self {
            Self::Numbers => match id.trim_end_matches(".0").parse::<usize>() {
                Ok(number) if (1..=examples).contains(&number) => Ok(number - 1),
                _ => Err(format!("is not a number from 1 to {examples}; name the id column with --id")),
            },
            Self::Column(ids) => ids
                .get(id)
                .ok_or("is not in the data; spell it as the --id column does")?
                .ok_or_else(|| "names several rows of the data; give --id a column without repeats".into()),
            Self::Paths { exact, plain, names, first } => {
                let path = plain_path(id);
                let remedy = || format!("give its path from the data's folder, like {first:?}");
                (exact.get(id).or_else(|| plain.get(&path)).or_else(|| names.get(&path)))
                    .ok_or_else(|| format!("is not in the data; {}", remedy()))?
                    .ok_or_else(|| format!("names several files; {}", remedy()))
            }
        }
    }
}

fn index<Id: Hash + Eq>(ids: impl Iterator<Item = Id>) -> Index<Id> {
    let mut index = Index::new();
    for (example, id) in ids.enumerate() {
        index.entry(id).and_modify(|found| *found = None).or_insert(Some(example));
    }
    index
}

/// A path in the form that is the same on every system: forward slashes, no leading `./`, and composed accents.
fn plain_path(path: &str) -> String {
    path.trim().replace('\\', "/").trim_start_matches("./").nfc().collect()
}
