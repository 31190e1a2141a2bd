//! Names of columns, categories and classes, which one file may spell in several ways.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::{Convention, Notation, Reading, list, number, quote, unambiguous, unescape_cell};
use crate::notices::{note, warning};
use crate::ordering::OrderBy;

/// A name with its accents composed and its runs of white space collapsed.
fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// The spelling under which a name is stored. It is the user's own, so `250.10` keeps its zero. Only a zero that
/// [`unambiguous`] added to a number from JSON or a workbook is removed.
fn as_written(text: &str) -> String {
    spaced(text.strip_suffix('0').filter(|number| unambiguous(number) == text).unwrap_or(text))
}

/// Like [`spaced`], and a number has its shortest spelling: `1.0` becomes `1`.
fn tidy(text: &str) -> String {
    if let Some((reading @ (Reading::Only(..) | Reading::Ambiguous { .. }), "")) = number::read(text)
        && text.contains(['.', ','])
    {
        return reading.value(Convention::American).to_string();
    }
    spaced(text)
}

/// A key under which two spellings of one name are equal. It ignores letter case, full-width forms, the style of
/// apostrophes and dashes, and a final period.
///
/// Label fingerprints hash this key, so it must never change. That rules out a crate's Unicode case folding, which
/// turns `ß` into `ss`.
pub fn fold(text: &str) -> String {
    let plain = |c| match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2013}' | '\u{2014}' => '-',
        _ => c,
    };
    tidy(text).nfkc().map(plain).collect::<String>().to_lowercase().trim_end_matches('.').into()
}

/// Whether a name is so short that its letter case may carry meaning, as in the genotypes AA, Aa and aa.
fn is_code(folded: &str) -> bool {
    folded.chars().count() <= 2 && folded != "no"
}

/// Whether training takes two names in one file for the same class or category.
pub fn are_one_name(a: &str, b: &str) -> bool {
    let folded = fold(a);
    folded == fold(b) && !have_decimal_twins([a, b]) && (!is_code(&folded) || tidy(a) == tidy(b))
}

/// Finds a name's index by its exact spelling, or else by a looser spelling that fits only one name.
#[derive(Clone)]
pub struct NameIndex {
    exact: HashMap<String, usize>,
    /// `None` where several names share the key.
    loose: HashMap<String, Option<usize>>,
}

impl NameIndex {
    pub fn new(names: &[impl AsRef<str>]) -> Self {
        let mut index = Self { exact: HashMap::new(), loose: HashMap::new() };
        for (i, name) in names.iter().map(AsRef::as_ref).enumerate().filter(|(_, name)| !name.is_empty()) {
            index.exact.insert(name.into(), i);
            for key in Self::loose_keys(name) {
                index.loose.entry(key).and_modify(|found| *found = found.filter(|&j| j == i)).or_insert(Some(i));
            }
        }
        index
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get(name).or_else(|| self.exact.get(&tidy(name)));
        exact
            .or_else(|| self.exact.get(unescape_cell(name)))
            .copied()
            .or_else(|| Self::loose_keys(name).iter().find_map(|key| *self.loose.get(key)?))
    }

    /// Whether any name matches `name`, even if several match and [`Self::find`] cannot choose.
    pub fn has_one_like(&self, name: &str) -> bool {
        self.exact.contains_key(name) || Self::loose_keys(name).iter().any(|key| self.loose.contains_key(key))
    }

    /// The folded name, and the same without separators, which lets `Fly Ash` find `fly_ash`. A name with a digit keeps
    /// its hyphens, since they may be minus signs or mark a range. The prefixes keep the two kinds of key apart.
    pub(super) fn loose_keys(name: &str) -> [String; 2] {
        let folded = fold(name);
        let separators: &[char] = if folded.contains(char::is_numeric) { &[' ', '_'] } else { &[' ', '_', '-'] };
        let words = folded.trim_end_matches(separators);
        [format!("={folded}"), format!("~{}{}", words.replace(separators, ""), &folded[words.len()..])]
    }
}

/// The value of a name like `1.10`: a plain number that is not whole.
fn fractional_value(text: &str) -> Option<f64> {
    let (reading, "") = number::read(text)? else { return None };
    Some(reading.value(Convention::American)).filter(|value| value.fract() != 0.0)
}

/// Whether two of the names differ only in zeros at the end, as `1.1` and `1.10` do. Such names are section or
/// version numbers, so they must be taken as they are written.
pub fn have_decimal_twins<'a>(names: impl IntoIterator<Item = &'a str>) -> bool {
    let mut lengths = HashMap::new();
    names.into_iter().any(|name| {
        let key = fractional_value(name).map(|_| name.trim_end_matches('0'));
        key.is_some_and(|key| *lengths.entry(key).or_insert(name.len()) != name.len())
    })
}

/// How often each spelling occurs in a column.
#[derive(Default)]
pub struct Spellings {
    counts: HashMap<String, usize>,
    /// Whether numbers like `1.10` keep their zeros; see [`have_decimal_twins`].
    pub keeps_decimals: bool,
}

impl Spellings {
    pub fn add(&mut self, text: &str) {
        match self.counts.get_mut(text) {
            Some(count) => *count += 1,
            None => _ = self.counts.insert(text.into(), 1),
        }
    }

    pub fn distinct(&self) -> usize {
        self.counts.len()
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.counts.keys().map(String::as_str)
    }

    /// Merges the spellings of each name into the commonest one, and sorts the names: by value if all are numbers, and
    /// otherwise alphabetically without regard to case. Notes about the spellings begin with `subject`.
    pub fn into_names(self, subject: &str, notation: &Notation) -> Vec<String> {
        const REMEDY: &str = "if they mean the same, spell them alike";
        let mut alike: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
        // For each tidy spelling, the count and the text of its commonest spelling in the file.
        let mut written = HashMap::<String, (usize, Reverse<String>)>::new();
        for (text, count) in self.counts {
            let is_exact = self.keeps_decimals && fractional_value(&text).is_some();
            let (key, spelling) = if is_exact { (text.clone(), text.clone()) } else { (fold(&text), tidy(&text)) };
            if !is_exact && !notation.is_basic {
                let commonest = written.entry(spelling.clone()).or_default();
                *commonest = std::mem::take(commonest).max((count, Reverse(as_written(&text))));
            }
            *alike.entry(key).or_default().entry(spelling).or_default() += count;
        }
        if self.keeps_decimals {
            warning!("decimal_twins", format!("{subject}: names like 1.1 and 1.10 are kept apart"), REMEDY);
        }
        let mut names = Vec::new();
        // One example of each outcome, for the notes.
        let mut merged = None;
        let mut apart = None;
        for (folded, spellings) in alike {
            let mut spellings: Vec<(String, usize)> = spellings.into_iter().collect();
            spellings.order_by_key(|&(_, count)| Reverse(count));
            let is_code = is_code(&folded);
            if let [(usual, _), (other, _), ..] = &spellings[..] {
                let example = if is_code { &mut apart } else { &mut merged };
                example.get_or_insert((quote(other), quote(usual)));
            }
            spellings.truncate(if is_code { usize::MAX } else { 1 });
            names.extend(spellings.into_iter().map(|(name, _)| written.remove(&name).map_or(name, |(_, own)| own.0)));
        }
        if let Some((other, usual)) = merged {
            note!("spellings_merged", format!("{subject}: {other} is read as {usual}"));
        }
        if let Some((other, usual)) = apart {
            warning!("spellings_kept_apart", format!("{subject}: {other} and {usual} are kept apart"), REMEDY);
        }
        if names.iter().all(|name| number::value(name).is_some()) {
            names.order_by(|a, b| number::value(a).unwrap_or(0.0).total_cmp(&number::value(b).unwrap_or(0.0)));
        }
        names
    }
}

/// The remedy for a name that was not found: the nearest of `names`, or else the list of them.
pub fn suggest(wanted: &str, names: &[String]) -> String {
    did_you_mean(wanted, names).unwrap_or_else(|| format!("the file has {}", list(names)))
}

/// Asks whether the nearest of `names` was meant, if any is near.
pub fn did_you_mean(wanted: &str, names: &[String]) -> Option<String> {
    let key = |name: &str| fold(name).chars().take(100).collect::<String>();
    let wanted = key(wanted);
    let scored = names.iter().map(|name| (strsim::normalized_damerau_levenshtein(&wanted, &key(name)), name));
    let (likeness, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness >= 0.7).then(|| format!("did you mean {}?", quote(name)))
}
