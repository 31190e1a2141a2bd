//! `failed` among numbers: a run that was made, and gave no number. Unlike a blank, it is not to be made again.

use std::collections::HashSet;

use super::RawLabels;
use super::raw::{Meaning, RawLabel};
use crate::data::dataset::Task;
use crate::data::strings::{fold, quote};
use crate::notices::note;

const WORDS: [&str; 4] = ["failed", "fail", "failure", "run failed"];

/// A reason may follow the word, as in `failed (gelled)`.
pub fn says_failed(text: &str) -> bool {
    let text = fold(text);
    WORDS.iter().filter_map(|word| text.strip_prefix(word)).any(|rest| !rest.starts_with(char::is_alphanumeric))
}

impl RawLabel {
    /// Whether [`RawLabels::find_failures`] has taken it for a failed run.
    pub(super) fn is_failure(&self) -> bool {
        self.is_missing() && says_failed(&self.text)
    }
}

impl RawLabels {
    /// Takes `failed` for a run without a number, and says so. Beside classes such as `passed`, it stays a class.
    pub fn find_failures(&mut self, task: Option<Task>) {
        let is_candidate = |label: &RawLabel| label.meaning == Meaning::Word && says_failed(&label.text);
        let may_be_numbers = task.map_or(!self.are_classes, Task::is_numeric);
        let Some(first) = self.labels.iter().flatten().find(|label| may_be_numbers && is_candidate(label)) else {
            return;
        };
        if task.is_none() && !self.are_measurements() {
            return;
        }
        let finding = format!("{}: {} marks a run that gave no number", self.place(first), quote(&first.text));
        let mut count = 0;
        for label in self.labels.iter_mut().flatten().filter(|label| is_candidate(label)) {
            label.meaning = Meaning::Missing;
            count += 1;
            if !self.marks.iter().any(|mark| **mark == *label.text) {
                self.marks.push(label.text.to_string());
            }
        }
        note!("failed_runs", format!("{finding}, {count} in all"));
    }

    /// Whether the numbers vary more than the words beside them.
    fn are_measurements(&self) -> bool {
        let mut numbers = HashSet::new();
        let mut words = HashSet::new();
        for label in self.labels.iter().flatten() {
            match label.meaning {
                Meaning::Number(value) => _ = numbers.insert(value.to_bits()),
                Meaning::Word if !says_failed(&label.text) => _ = words.insert(&label.text),
                Meaning::Word | Meaning::Censored(_) | Meaning::Missing => {}
            }
        }
        numbers.len() > words.len().max(2)
    }

    /// The examples whose runs have failed, in order.
    pub fn failed(&self) -> Vec<usize> {
        (0..self.labels.len()).filter(|&i| self.labels[i].as_ref().is_some_and(RawLabel::is_failure)).collect()
    }
}
