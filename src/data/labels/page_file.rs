//! The label file of `scant label`: an ordinary label file, with a column that says how each example was picked.

use std::collections::HashMap;

use super::fingerprint::{Fingerprint, label_hash};
use super::layout::{GROUP, PICKED, allowing_short_rows};
use super::mentions::{Catalogue, Found, Mention, report, report_outdated};
use super::{EXACT_ID, FINGERPRINT, Ids};
use crate::data::columns::Survey;
use crate::data::dataset::{Dataset, Written};
use crate::data::formats::{Table, TableOptions};
use crate::data::io::Source;
use crate::data::strings::{Convention, delimited, escape_cell, unescape_cell};
use crate::notices::command;
use crate::settings::{LABELS, OUTPUT};
use crate::{Error, Result};

const COLUMNS: [&str; 6] = ["id", "label", PICKED, GROUP, EXACT_ID, FINGERPRINT];

#[derive(Default)]
pub struct PageFile {
    pub rows: Vec<PageRow>,
    /// The names of the columns that the user has added, such as one for notes.
    pub added_columns: Vec<String>,
    /// Whether a spreadsheet has saved its numbers like `1,5`.
    pub has_decimal_comma: bool,
}

/// Any of its texts may be blank.
#[derive(Clone, Default)]
pub struct PageRow {
    pub mention: Mention,
    pub label: String,
    pub picked: String,
    pub group: String,
    pub added_cells: Vec<String>,
}

/// What a row means for today's data.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    At(usize),
    /// Another label counts in place of this row's, such as one that the data has been given since.
    Outdated(usize),
    Gone,
}

impl PageFile {
    pub fn read(file: &Source) -> Result<Self> {
        let survey = Survey::to_hold(allowing_short_rows(Table::open(file, &TableOptions::default(), &COLUMNS)?))?;
        let table = &survey.table;
        let known @ [id, label, picked, group, exact_id, fingerprint] = COLUMNS.map(|name| table.find(name));
        let added = Vec::from_iter((0..table.header.len()).filter(|&column| !known.contains(&Some(column))));
        let is_foreign = picked.is_none() && added.iter().any(|&column| !table.header[column].is_empty());
        let Some(label_column) = label.filter(|_| id.is_some() && !is_foreign) else {
            let remedy = format!("pass it to {LABELS}, and give {OUTPUT} another name");
            return table.refuse(format!("`{}` did not write it, and would replace it; {remedy}", command("label")));
        };
        let mut rows = Vec::new();
        for row in table.rows()? {
            let row = row?;
            let cell = |column: Option<usize>| unescape_cell(column.map_or("", |column| row.get(column))).to_owned();
            let mention = Mention {
                id: cell(id),
                exact_id: cell(exact_id),
                fingerprint: cell(fingerprint),
                place: table.name.at(row.line),
                is_ours: picked.is_some(),
            };
            let added_cells = added.iter().map(|&column| cell(Some(column))).collect();
            rows.push(PageRow { mention, label: cell(label), picked: cell(picked), group: cell(group), added_cells });
        }
        let has_decimal_comma = survey.number_convention(label_column).is_ok_and(|it| it == Convention::European);
        let added_columns = added.iter().map(|&column| table.header[column].clone()).collect();
        Ok(Self { rows, added_columns, has_decimal_comma })
    }

    /// Finds each row's example in data that has just been read, and reports what has changed. The file has this
    /// `name`.
    pub fn place_rows(&self, name: &str, data: &Dataset) -> Result<Vec<Placement>> {
        let mentions = Vec::from_iter(self.rows.iter().map(|row| &row.mention));
        let found = find(&mentions, data)?;
        let is_own_work = |row: &PageRow| !row.label.is_empty() && !row.mention.copies_folder(&row.label);
        let labeled = self.rows.iter().zip(&found).filter(|(row, _)| is_own_work(row));
        let labeled = Vec::from_iter(labeled.map(|(row, found)| (&row.mention, *found)));
        report(&name, &labeled, &format!("give {OUTPUT} another name"))?;

        let written = written(data)?;
        let mut outdated = Vec::new();
        let place = |(row, found): (&PageRow, Found)| {
            let Some(example) = found.example else { return Placement::Gone };
            let position = data.origin.position(example);
            let hash = label_hash(&row.label, None);
            let is_copy = |then: u32| hash == then && !row.label.is_empty();
            let old_label = row.mention.outdated_label(position, &written.own_labels);
            let is_own_newer = old_label.is_some_and(|then| is_copy(then) || data.label(example).is_some());
            // A correction counts once. Another file's label replaces only a copy of that file's earlier label.
            let then = Fingerprint::parse(&row.mention.fingerprint).and_then(|print| print.added_label);
            let added = written.added_labels.get(&position).filter(|added| Some(added.hash) != then);
            if !is_own_newer && !added.is_some_and(|added| added.is_correction || then.is_some_and(is_copy)) {
                return Placement::At(example);
            }
            let now = label_hash(&data.written_label(example).unwrap_or_default(), None);
            outdated.extend((!row.label.is_empty() && hash != now).then(|| row.mention.id.clone()));
            Placement::Outdated(example)
        };
        let placements = Vec::from_iter(self.rows.iter().zip(found).map(place));
        report_outdated(&name, &outdated);
        self.refuse_repeats(placements)
    }

    /// Like [`Self::place_rows`], but while the labeling page is open. The data's files may have changed since they
    /// were read, so a fingerprint counts only if it is `known`, or is that of the example with its id.
    pub fn place_rows_again(
        &self,
        data: &Dataset,
        known: impl Fn(&Mention) -> Option<usize>,
    ) -> Result<Vec<Placement>> {
        let by_id_alone = |row: &PageRow| Mention { fingerprint: String::new(), ..row.mention.clone() };
        let unknown = Vec::from_iter(self.rows.iter().filter(|row| known(&row.mention).is_none()).map(by_id_alone));
        // A row whose example is gone may have a number beyond the last, which would be refused.
        let is_possible = |it: &Mention| {
            data.origin.ids.is_some() || it.id.parse().is_ok_and(|number: usize| number <= data.examples.len())
        };
        let mut by_id = find(&Vec::from_iter(unknown.iter().filter(|it| is_possible(it))), data)?.into_iter();
        let place = |PageRow { mention, .. }: &PageRow| {
            let fits = |&example: &usize| {
                let own = data.origin.fingerprints(&[example]).unwrap_or_default().concat();
                let [now, then] = [&own, &mention.fingerprint].map(|text| Some(Fingerprint::parse(text)?.of_example));
                mention.fingerprint.is_empty() || now == then
            };
            known(mention)
                .or_else(|| is_possible(mention).then(|| by_id.next()?.example.filter(fits))?)
                .map_or(Placement::Gone, Placement::At)
        };
        self.refuse_repeats(self.rows.iter().map(place).collect())
    }

    /// Refuses two rows that give one example different labels. A row that only repeats an earlier row is dropped.
    fn refuse_repeats(&self, mut placements: Vec<Placement>) -> Result<Vec<Placement>> {
        let mut rows = HashMap::<usize, &PageRow>::new();
        for (row, placement) in self.rows.iter().zip(&mut placements) {
            let Placement::At(example) = *placement else { continue };
            match rows.insert(example, row) {
                Some(earlier) if earlier.label == row.label => *placement = Placement::Outdated(example),
                Some(earlier) => {
                    let problem = format!("is listed twice, as in {}; keep one", earlier.mention.place);
                    return Err(row.mention.error(problem));
                }
                None => {}
            }
        }
        Ok(placements)
    }

    /// A column that would be blank throughout is left out, apart from the first three.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        fn own_cells(PageRow { mention, label, picked, group, .. }: &PageRow) -> [&str; 6] {
            [&mention.id, label, picked, group, &mention.exact_id, &mention.fingerprint]
        }
        let is_used = |&column: &usize| column < 3 || self.rows.iter().any(|row| !own_cells(row)[column].is_empty());
        let used = Vec::from_iter((0..COLUMNS.len()).filter(is_used));
        let line = |own: [&str; 6], added: &[String]| {
            let added = (0..self.added_columns.len()).map(|column| added.get(column).map_or("", String::as_str));
            used.iter().map(|&column| own[column]).chain(added).map(Into::into).collect()
        };
        let rows = self.rows.iter().map(|row| line(own_cells(row), &row.added_cells));
        delimited([line(COLUMNS, &self.added_columns)].into_iter().chain(rows), b',', escape_cell)
    }
}

fn written(data: &Dataset) -> Result<&Written> {
    data.origin.written.as_deref().ok_or_else(|| Error::Check("the data was read for training".into()))
}

/// Looks for rows among the examples of loaded data, which may lack some unreadable files.
fn find(mentions: &[&Mention], data: &Dataset) -> Result<Vec<Found>> {
    let written = written(data)?;
    let positions = Vec::from_iter((0..data.examples.len()).map(|example| data.origin.position(example)));
    let count = positions.last().map_or(0, |last| last + 1);
    let mut names = vec![String::new(); if data.origin.ids.is_some() { count } else { 0 }];
    data.origin.ids.iter().flatten().zip(&positions).for_each(|(id, &position)| names[position].clone_from(id));
    let ids = match &data.origin.ids {
        Some(_) if data.has_files() => Ids::paths(names.iter().map(String::as_str)),
        Some(_) => Ids::column(Some(&names)),
        None => Ids::Numbers,
    };
    let catalogue = Catalogue { ids: &ids, originals: &*written.originals, count, own_labels: &written.own_labels };
    let of_other_data =
        |error| Error::input(format!("{error}. If these labels are of other data, give {OUTPUT} another name"));
    let among_loaded =
        |found: Found| Found { example: found.example.and_then(|it| positions.binary_search(&it).ok()), ..found };
    Ok(catalogue.find(mentions).map_err(of_other_data)?.into_iter().map(among_loaded).collect())
}
