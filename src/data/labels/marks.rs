//! Marks for "no label", such as `NA`, `?`, `PENDING`, -1 and -9999. Programs and people write them in place of a
//! blank.
//!
//! The same text is a class in other data, so each mark is judged by the labels beside it.

use std::collections::{BTreeMap, BTreeSet};

use super::RawLabels;
use super::raw::{Meaning, RawLabel};
use crate::data::columns::missing_code;
use crate::data::dataset::{Schema, Task};
use crate::data::strings::{NameIndex, fold, is_absent, is_any, quote};
use crate::notices::note;
use crate::settings::LABELS_AS_WRITTEN;

/// Words that never name a class.
const NEVER_CLASSES: &[&str] = &[
    "unlabeled",
    "unlabelled",
    "not labeled",
    "not labelled",
    "no label",
    "to label",
    "tbd",
    "tba",
    "todo",
    "to do",
    "??",
    "???",
    "undefined",
];
/// Words that are marks among numbers. Among names they may be classes, unless most rows have that word and no row is
/// blank.
const MAY_BE_CLASSES: &[&str] = &[
    "pending",
    "unknown",
    "missing",
    "untested",
    "not tested",
    "unmeasured",
    "not measured",
    "not determined",
    "not available",
    "no data",
    "not done",
    "not yet",
    "in progress",
    "waiting",
    "planned",
];
/// Beside one of these, `NA` is North America or Namibia.
const PLACES: &[&str] = &[
    "EU", "EUR", "EMEA", "APAC", "LATAM", "ASIA", "MENA", "ANZ", "ROW", "SEA", "EUW", "OCE", "AF", "AS", "OC", "SA",
    "US", "UK", "GB", "ZA", "BW",
];
/// Measurements have at least this many different values, and classes fewer.
const MANY_VALUES: usize = 20;

impl RawLabels {
    /// Makes the examples with a mark unlabeled, and says so. No class of the `model` is a mark, and all of the model's
    /// own marks are removed.
    pub fn remove_marks(&mut self, task: Option<Task>, model: Option<&Schema>) {
        let seen = Seen::among(self);
        let is_numeric = task.map(Task::is_numeric).or(self.are_classes.then_some(false));
        let codes = seen.codes(is_numeric);
        let mut words = seen.words(is_numeric);
        words.extend(model.iter().flat_map(|schema| &schema.style.label_marks).cloned());
        let classes = NameIndex::new(model.map(Schema::class_names).unwrap_or_default());
        let is_mark = |label: &RawLabel| {
            let is_code = matches!(label.meaning, Meaning::Number(value) if codes.contains(&value));
            let is_word = words.contains(&*label.text) && !label.is_failure();
            (is_code || is_word) && self.may_be_mark(label) && classes.find(&label.text).is_none()
        };
        let marked = Vec::from_iter((0..self.labels.len()).filter(|&i| self.labels[i].as_ref().is_some_and(is_mark)));
        let mut found = BTreeMap::<Box<str>, (usize, String)>::new();
        for label in Vec::from_iter(marked.into_iter().filter_map(|example| self.labels[example].take())) {
            found.entry(label.text.clone()).or_insert_with(|| (0, self.place(&label))).0 += 1;
        }
        for (mark, (count, place)) in found {
            let finding = format!("{} is taken for \"no label\", in {count} rows", quote(&mark));
            note!(
                "mark_for_no_label",
                format!("{place}: {finding}"),
                format!("if it is a label, train with {LABELS_AS_WRITTEN}")
            );
            self.marks.push(mark.into());
        }
    }
}

/// A summary of the labels, by which marks are judged.
struct Seen {
    numbers: Vec<f64>,
    /// How often each text that is not a number occurs.
    texts: BTreeMap<String, usize>,
    has_blanks: bool,
}

impl Seen {
    fn among(raw: &RawLabels) -> Self {
        let mut seen = Self { numbers: Vec::new(), texts: BTreeMap::new(), has_blanks: false };
        for label in &raw.labels {
            match label {
                None => seen.has_blanks = true,
                Some(RawLabel { meaning: Meaning::Number(value), .. }) => seen.numbers.push(*value),
                Some(RawLabel { meaning: Meaning::Censored(_), .. }) => {}
                Some(label) if label.is_failure() => {}
                Some(RawLabel { text, .. }) => match seen.texts.get_mut(&**text) {
                    Some(count) => *count += 1,
                    None => _ = seen.texts.insert(text.to_string(), 1),
                },
            }
        }
        seen
    }

    /// The texts that may be names of classes: all but the short marks and the words that never name a class.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.texts.keys().map(String::as_str).filter(|text| !is_never_a_class(text) && !is_short_mark(text))
    }

    fn words(&self, is_numeric: Option<bool>) -> BTreeSet<String> {
        let may_be_class = |text: &str| is_any(&fold(text), MAY_BE_CLASSES);
        let is_among_numbers = is_numeric == Some(true) || (!self.numbers.is_empty() && self.names().all(may_be_class));
        let total = self.numbers.len() + self.texts.values().sum::<usize>();
        let is_mark = |text: &str, count: usize| {
            let is_most = 2 * count > total && !self.has_blanks;
            is_never_a_class(text)
                || (is_short_mark(text) && !self.has_peers(text, is_most))
                || (may_be_class(text) && (is_among_numbers || (is_most && self.names().count() > 2)))
        };
        self.texts.iter().filter(|&(text, &count)| is_mark(text, count)).map(|(text, _)| text.clone()).collect()
    }

    /// Whether `NA` stands beside other codes like it, or `-` beside `+`.
    fn has_peers(&self, text: &str, is_most: bool) -> bool {
        if !text.eq_ignore_ascii_case("na") {
            return self.names().any(|name| name.starts_with('+'));
        }
        let is_alike = |name: &&str| {
            let is_cased_alike = name.chars().map(char::is_uppercase).eq(text.chars().map(char::is_uppercase));
            is_cased_alike && name.chars().all(char::is_alphabetic) && !is_any(name, &["ok", "ng", "no"])
        };
        self.names().any(|name| is_any(name, PLACES)) || (!is_most && self.names().filter(is_alike).count() > 1)
    }

    /// The numbers that are marks.
    fn codes(&self, is_numeric: Option<bool>) -> Vec<f64> {
        let count = |code: f64| self.numbers.iter().filter(|&&value| value == code).count();
        let mut codes = missing_code(self.numbers.iter().copied()).map_or(Vec::new(), |far| far.values);
        // A single -9 may be the one frost among the temperatures, and a single 99 the one experiment that worked.
        codes.retain(|&code| !(-10.0..100.0).contains(&code) || count(code) > 1);
        let mut others = Vec::from_iter(self.numbers.iter().copied().filter(|it| *it != -1.0 && !codes.contains(it)));
        let other_rows = others.len();
        others.sort_by(f64::total_cmp);
        others.dedup();
        let are_from_zero = others.first() == Some(&0.0) && others.iter().all(|value| value.fract() == 0.0);
        let is_most = count(-1.0) >= other_rows;
        let is_minus_one_a_mark = match others.len() {
            _ if others.first().is_some_and(|&least| least < 0.0) => false,
            0 => self.names().count() > 1,
            1 => false,
            2 => is_most && is_numeric != Some(true),
            _ if are_from_zero && is_numeric == Some(false) => true,
            3..MANY_VALUES => is_most,
            // Among measurements, -1 must be far commoner than a real value is.
            different => count(-1.0) >= 5 * other_rows.div_ceil(different) && (is_most || !are_from_zero),
        };
        codes.extend(is_minus_one_a_mark.then_some(-1.0));
        codes
    }
}

fn is_never_a_class(text: &str) -> bool {
    is_absent(text) || is_any(&fold(text), NEVER_CLASSES) || (text.starts_with('#') && text.ends_with(['!', '?']))
}

/// Marks that are also short names. `Na` is sodium.
fn is_short_mark(text: &str) -> bool {
    ["NA", "na", "-", "--", ".", "\u{2013}", "\u{2014}"].contains(&text)
}
