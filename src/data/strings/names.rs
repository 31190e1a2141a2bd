//! Names of columns, categories and classes, which one file may spell in several ways.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::{Convention, Reading, list, number, quote};

/// The spelling that is stored: accents composed, single spaces, and `1.0` as `1`.
fn tidy(text: &str) -> String {
    match number::read(text) {
        Some((reading @ (Reading::Only(..) | Reading::Ambiguous { .. }), "")) if text.contains(['.', ',']) => {
            reading.value(Convention::American).to_string()
        }
        _ => text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect(),
    }
}

/// What stays the same when a name is typed again: no letter case, width, curly quotes or final period.
pub fn fold(text: &str) -> String {
    let plain = |c| match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2013}' | '\u{2014}' => '-',
        _ => c,
    };
    tidy(text).nfkc().map(plain).collect::<String>().to_lowercase().trim_end_matches('.').into()
}

/// Finds names by their exact spelling or, where only one fits, by a looser one.
#[derive(Clone)]
pub struct NameIndex {
    exact: HashMap<String, usize>,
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
        let exact = self.exact.get(name).or_else(|| self.exact.get(&tidy(name))).copied();
        exact.or_else(|| Self::loose_keys(name).iter().find_map(|key| *self.loose.get(key)?))
    }

    /// The second key lets `Fly Ash` find `fly_ash`. Beside a digit a separator may be a sign or a range.
    fn loose_keys(name: &str) -> [String; 2] {
        let folded = fold(name);
        let separators: &[char] = if folded.contains(char::is_numeric) { &[' ', '_'] } else { &[' ', '_', '-'] };
        let words = folded.trim_end_matches(separators);
        [format!("={folded}"), format!("~{}{}", words.replace(separators, ""), &folded[words.len()..])]
    }
}

/// How often each spelling occurs in a column.
#[derive(Default)]
pub struct Spellings(HashMap<String, usize>);

impl Spellings {
    pub fn add(&mut self, text: &str) {
        match self.0.get_mut(text) {
            Some(count) => *count += 1,
            None => _ = self.0.insert(text.into(), 1),
        }
    }

    pub fn distinct(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// The names, sorted, each in its commonest spelling. `subject` begins the message about other spellings.
    pub fn into_names(self, subject: &str) -> Vec<String> {
        let mut alike: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
        for (text, count) in self.0 {
            *alike.entry(fold(&text)).or_default().entry(tidy(&text)).or_default() += count;
        }
        let (mut names, mut merged, mut apart) = (Vec::new(), None, None);
        for (folded, spellings) in alike {
            let mut spellings: Vec<(String, usize)> = spellings.into_iter().collect();
            spellings.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            // In short codes the case may be the meaning, as in the genotypes AA, Aa and aa.
            let is_code = folded.chars().count() <= 2 && folded != "no";
            if let [(usual, _), (other, _), ..] = &spellings[..] {
                let example = if is_code { &mut apart } else { &mut merged };
                example.get_or_insert((quote(other), quote(usual)));
            }
            spellings.truncate(if is_code { usize::MAX } else { 1 });
            names.extend(spellings.into_iter().map(|(name, _)| name));
        }
        if let Some((other, usual)) = merged {
            log::info!("{subject}: {other} is read as {usual}");
        }
        if let Some((other, usual)) = apart {
            log::warn!("{subject}: {other} and {usual} are kept apart; if they mean the same, spell them alike");
        }
        let value = |name: &str| number::read(name).map(|(reading, _)| reading.value(Convention::American));
        if names.iter().all(|name| value(name).is_some()) {
            names.sort_by(|a, b| value(a).unwrap_or(0.0).total_cmp(&value(b).unwrap_or(0.0)));
        }
        names
    }
}

/// The remedy for a name that was not found: the nearest of `names`, or else the list of them.
pub fn suggest(wanted: &str, names: &[String]) -> String {
    let key = |name: &str| fold(name).chars().take(100).collect::<String>();
    let wanted = key(wanted);
    let scored = names.iter().map(|name| (strsim::normalized_damerau_levenshtein(&wanted, &key(name)), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness >= 0.7 => format!("did you mean {}?", quote(name)),
        _ => format!("the file has {}", list(names)),
    }
}
