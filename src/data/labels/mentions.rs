//! Finds the example that each row of a label file means: by its fingerprint, or by its id if it has none.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Display;

use super::fingerprint::{FINGERPRINT, Fingerprint};
use super::ids::Miss;
use super::{Ids, exact_id};
use crate::data::dataset::{Match, Originals};
use crate::data::formats::{FILES_NAMED, list_files};
use crate::data::strings::{are_one_name, quote};
use crate::notices::{note, warning};
use crate::settings::ID;
use crate::{Error, Result};

/// A file is refused as belonging to other data if it has at least this many labels and none of their examples is
/// found.
const FEWEST_TO_REFUSE: usize = 3;

/// How a row of a label file names its example. Only the id is required.
#[derive(Clone, Default)]
pub struct Mention {
    pub id: String,
    pub exact_id: String,
    pub fingerprint: String,
    /// Where the row is, for a message.
    pub place: String,
    /// Whether scant wrote the file. In any other file, an id that the data lacks is more likely mistyped than gone.
    pub is_ours: bool,
}

/// The examples that label files may name.
#[derive(Clone, Copy)]
pub struct Catalogue<'a> {
    pub ids: &'a Ids<'a>,
    pub originals: &'a dyn Originals,
    pub count: usize,
    /// See [`Written::own_labels`](crate::data::dataset::Written::own_labels).
    pub own_labels: &'a [u32],
}

#[derive(Clone, Copy, Default)]
pub struct Found {
    /// `None` if the example is gone.
    pub example: Option<usize>,
    /// Whether the row's id names another example today, or none.
    pub has_moved: bool,
    pub is_edited: bool,
}

impl Mention {
    /// The hash of the label that the data gave its example when this row was written, if that has changed since.
    pub fn outdated_label(&self, example: usize, own_labels: &[u32]) -> Option<u32> {
        let now = own_labels.get(example)?;
        Fingerprint::parse(&self.fingerprint)?.own_label.filter(|then| then != now)
    }

    /// Whether this row only repeats the name of its file's folder, as the labeling page writes for each file in a
    /// class folder. Such a row needs no fingerprint, and nothing is lost if its file is gone.
    pub fn copies_folder(&self, label: &str) -> bool {
        self.is_ours && self.fingerprint.is_empty() && self.folder().is_some_and(|folder| are_one_name(folder, label))
    }

    pub fn folder(&self) -> Option<&str> {
        Some(self.id.split_once('/')?.0.trim())
    }

    pub(super) fn error(&self, problem: impl Display) -> Error {
        Error::input(format!("{}: the id {} {problem}", self.place, quote(&self.id)))
    }
}

impl Catalogue<'_> {
    /// All rows are looked for together, so that the labels of copies go to different copies.
    pub fn find(&self, mentions: &[&Mention]) -> Result<Vec<Found>> {
        let mut found = vec![Found::default(); mentions.len()];
        let mut printed = Vec::new();
        let mut unknown = Vec::new();
        for (index, mention) in mentions.iter().enumerate() {
            let print = Fingerprint::parse(&mention.fingerprint);
            if print.is_none() && mention.is_ours && !mention.fingerprint.is_empty() {
                return Err(mention.error(format!("has a damaged {FINGERPRINT}; clear that cell to go by the id")));
            }
            match (exact_id::find(self.ids, &mention.id, &mention.exact_id, self.count), print) {
                (Err(Miss::Contradicted(why)), _) | (Err(Miss::Unclear(why)), None) => return Err(mention.error(why)),
                (by_id, Some(print)) => {
                    printed.push((index, print, by_id.ok().or_else(|| self.ids.converted(&mention.id))))
                }
                (Ok(example), None) => found[index].example = Some(example),
                (Err(Miss::Absent(_)), None) if mention.is_ours => {
                    found[index].example = mention.folder().and_then(|_| self.ids.moved_deeper(&mention.id));
                }
                (Err(Miss::Absent(why)), None) => unknown.push((mention, why)),
            }
        }
        if let [(first, why), others @ ..] = &unknown[..] {
            let others = Vec::from_iter(others.iter().map(|(mention, _)| mention.id.clone()));
            let more =
                if others.is_empty() { String::new() } else { format!(". The same goes for {}", list_ids(&others)) };
            return Err(first.error(format!("{why}{more}")));
        }
        if printed.is_empty() {
            return Ok(found);
        }
        let matches =
            self.originals.find(&Vec::from_iter(printed.iter().map(|(_, print, by_id)| (print.of_example, *by_id))))?;
        let claim = |(&(index, print, by_id), matched): (&(usize, Fingerprint<'_>, Option<usize>), Match)| Claim {
            row: (print.of_example.into(), mentions[index].id.clone()),
            by_id,
            own_label: print.own_label,
            matched,
        };
        let claims = Vec::from_iter(printed.iter().zip(matches).map(claim));
        let examples = self.assign_examples(&claims, found.iter().filter_map(|found| found.example).collect());
        for (((index, ..), claim), example) in printed.iter().zip(&claims).zip(examples) {
            let is_edited = example.is_some() && matches!(claim.matched, Match::Edited(_));
            found[*index] = Found { example, has_moved: example.is_some() && example != claim.by_id, is_edited };
        }
        Ok(found)
    }

    /// Gives each claim an example. Among copies it prefers a copy that had the same label in the data, and then the
    /// copy with the same id. No copy is given out twice, or if it is `taken` already.
    fn assign_examples(&self, claims: &[Claim], mut taken: HashSet<usize>) -> Vec<Option<usize>> {
        let mut given = HashMap::<&(String, String), usize>::new();
        for claim in claims {
            if let Match::Exactly(example) = claim.matched {
                given.insert(&claim.row, example);
                taken.insert(example);
            }
        }
        // For each set of copies, known by its first member, the copies that are still to be tried.
        let mut queues = HashMap::<(usize, usize, Option<u32>), VecDeque<usize>>::new();
        for (wants_label, wants_id) in [(true, true), (true, false), (false, true), (false, false)] {
            for claim in claims {
                let Match::AnyOf(copies) = &claim.matched else { continue };
                if given.contains_key(&claim.row) {
                    continue;
                }
                let label = claim.own_label.filter(|_| wants_label && !self.own_labels.is_empty());
                let has_label = |example: &usize| label.is_none_or(|label| self.own_labels[*example] == label);
                let example = if wants_id {
                    claim.by_id.filter(|it| copies.binary_search(it).is_ok() && has_label(it) && taken.insert(*it))
                } else {
                    let queue = queues.entry((copies[0], copies.len(), label));
                    let queue = queue.or_insert_with(|| copies.iter().copied().filter(has_label).collect());
                    std::iter::from_fn(|| queue.pop_front()).find(|&example| taken.insert(example))
                };
                given.extend(example.map(|example| (&claim.row, example)));
            }
        }
        let edited = |claim: &Claim| if let Match::Edited(example) = claim.matched { Some(example) } else { None };
        let example = |claim: &Claim| given.get(&claim.row).copied().or(edited(claim).filter(|it| !taken.contains(it)));
        claims.iter().map(example).collect()
    }
}

/// A row with a fingerprint, which has yet to be assigned an example.
struct Claim {
    /// Its fingerprint and its id. Two files may hold the same row, and then mean the same example.
    row: (String, String),
    by_id: Option<usize>,
    own_label: Option<u32>,
    matched: Match,
}

/// Says what became of the labeled `rows` of one file. It refuses a file of other data, with this `remedy`.
pub fn report(file: &impl Display, rows: &[(&Mention, Found)], remedy: &str) -> Result<()> {
    let ids = |wanted: fn(&Found) -> bool| {
        Vec::from_iter(rows.iter().filter(|row| wanted(&row.1)).map(|row| row.0.id.clone()))
    };
    let gone = ids(|found| found.example.is_none());
    if gone.len() == rows.len() && gone.len() >= FEWEST_TO_REFUSE {
        let problem =
            format!("none of its {} labeled examples is in the data, such as {}", gone.len(), list_files(&gone, 3));
        let by_ids = format!("if they are the same examples, and their ids are right, delete its column {FINGERPRINT}");
        let by_ids = if rows[0].0.fingerprint.is_empty() { format!("or check {ID}") } else { by_ids };
        return Err(Error::input(format!("{file}: {problem}; if they are of other data, {remedy}; {by_ids}")));
    } else if !gone.is_empty() {
        let finding = format!("the examples of {} labels are gone or have changed: {}", gone.len(), list_ids(&gone));
        warning!("examples_gone", format!("{file}: {finding}; those labels stay in the file, and are not used"));
    }
    if let edited @ [_, ..] = &ids(|found| found.is_edited)[..] {
        warning!(
            "rows_edited",
            format!(
                "{file}: {} labeled rows have been edited, and keep their labels: {}",
                edited.len(),
                list_ids(edited)
            )
        );
    }
    if let moved @ 1.. = ids(|found| found.has_moved).len() {
        note!("labels_moved", format!("{file}: {moved} labels have followed their examples, which have other ids now"));
    }
    Ok(())
}

/// Says that the data's own labels of these examples are used in place of a file's older labels.
pub fn report_outdated(file: &impl Display, ids: &[String]) {
    if !ids.is_empty() {
        let finding = format!("newer labels have come with the data for {} examples, and are used", ids.len());
        warning!("labels_outdated", format!("{file}: {finding}: {}", list_ids(ids)));
    }
}

fn list_ids(ids: &[String]) -> String {
    list_files(ids, FILES_NAMED)
}
