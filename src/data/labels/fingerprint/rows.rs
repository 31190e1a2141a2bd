//! Gives rows their fingerprints, and finds them again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use super::digits::combine;
use super::keys::CoarseCells;
use super::layout::{Layout, short};
use super::row_print::{MOST_KEYS, RowPrint, Tagged};
use super::sheet::Sheet;
use crate::Result;
use crate::data::dataset::{Match, Originals};

/// Where at most one row in this many has a copy, a row with the same content is taken for the same row.
const ROWS_PER_COPY: usize = 20;

pub struct RowFinder {
    sheet: Sheet,
    layout: OnceLock<Layout>,
    /// The hashes of all rows. Only writing fingerprints needs them.
    hashes: OnceLock<Vec<RowHashes>>,
}

struct RowHashes {
    content: u64,
    name: u32,
    keys: [u32; MOST_KEYS],
    is_fragile: bool,
    copies: usize,
    has_telling_keys: bool,
    has_spare_key: bool,
}

/// What today's rows have in common with one fingerprint.
struct Candidates {
    same_content: Arc<[usize]>,
    /// `None` if the row had no name, or its column is gone.
    same_name: Option<Vec<usize>>,
    /// Whether the row of its anchor is still there, under the same name.
    is_anchored: bool,
}

impl RowFinder {
    pub fn new(sheet: Sheet) -> Self {
        Self { sheet, layout: OnceLock::new(), hashes: OnceLock::new() }
    }

    fn layout(&self) -> Result<&Layout> {
        get_or_compute(&self.layout, || Layout::of(&self.sheet))
    }

    fn hash_rows(&self, layout: &Layout) -> Result<Vec<RowHashes>> {
        let mut all = Vec::new();
        let columns = layout.named(&layout.content);
        for row in self.sheet.rows() {
            let row = row?;
            all.push(RowHashes {
                content: columns.content_hash(&row),
                name: layout.name.map_or(0, |column| short(row[column].exact)),
                keys: std::array::from_fn(|key| layout.keys.get(key).map_or(0, |&column| short(row[column].coarse))),
                is_fragile: layout.content.iter().any(|&column| row[column].is_fragile),
                copies: 0,
                has_telling_keys: true,
                has_spare_key: true,
            });
        }
        let by_content = counts(all.iter().map(|row| row.content));
        all.iter_mut().for_each(|row| row.copies = by_content[&row.content]);
        for dropped in (0..layout.keys.len()).map(Some).chain([None]) {
            let keys = |row: &RowHashes| {
                std::array::from_fn::<_, MOST_KEYS, _>(|key| if Some(key) == dropped { 0 } else { row.keys[key] })
            };
            let by_keys = counts(all.iter().map(keys));
            for row in &mut all {
                let tells = by_keys[&keys(row)] == row.copies;
                *(if dropped.is_some() { &mut row.has_spare_key } else { &mut row.has_telling_keys }) &= tells;
            }
        }
        Ok(all)
    }

    /// Looks for fingerprints that share a layout.
    fn find_alike(&self, prints: &[&RowPrint], coarse: &OnceLock<CoarseCells>) -> Result<Vec<Match>> {
        let layout = self.layout()?;
        let tagged =
            prints[0].name.and_then(|name| layout.tagged(name.tag).max_by_key(|&column| Some(column) == layout.name));
        // The column of names may have been renamed itself.
        let name_column = tagged.or(layout.name.filter(|_| prints[0].name.is_some()));
        let (mut candidates, has_few_copies) = self.candidates(prints, name_column)?;
        let is_missing = |found: &Candidates| found.same_content.is_empty();

        // If most rows are missing, a column has changed. Otherwise only the rows that were rounded get a second look.
        let are_most_missing = 2 * candidates.iter().filter(|found| is_missing(found)).count() > prints.len();
        let is_retried =
            |print: &RowPrint, found: &Candidates| is_missing(found) && (are_most_missing || print.is_fragile);
        if prints.iter().zip(&candidates).any(|(print, found)| is_retried(print, found)) {
            let coarse = get_or_compute(coarse, || CoarseCells::of(&self.sheet))?;
            for ((print, found), rows) in prints.iter().zip(&mut candidates).zip(coarse.find(prints, layout)) {
                if is_retried(print, found) {
                    found.same_content = rows.into();
                }
            }
        }

        let is_renumbered = is_renumbered(prints, &candidates, has_few_copies);
        let signs_of_an_id =
            [tagged.is_some(), prints[0].has_id, name_column.is_some() && name_column == self.sheet.id];
        let keeps_ids = !is_renumbered && signs_of_an_id.iter().filter(|&&sign| sign).count() >= 2;
        let decide = |(print, Candidates { same_content, same_name, is_anchored }): (&&RowPrint, Candidates)| {
            let has_content = |row: &&usize| same_content.binary_search(row).is_ok();
            let with_both = Vec::from_iter(same_name.iter().flatten().filter(has_content).copied());
            let follows_content = same_name.is_none() || is_renumbered || (print.is_unique && has_few_copies);
            // A counter would match any other data too, and any renumbering, so it needs its anchor.
            let may_be_edited = keeps_ids && (print.anchor.is_none() || is_anchored);
            match (&with_both[..], &same_content[..], same_name.as_deref()) {
                (&[row], ..) => Match::Exactly(row),
                ([_, ..], ..) => Match::AnyOf(with_both.into()),
                (_, &[row], _) if follows_content && print.is_unique => Match::Exactly(row),
                (_, [_, ..], _) if follows_content => Match::AnyOf(same_content),
                (_, _, Some(&[row])) if may_be_edited => Match::Edited(row),
                _ => Match::Gone,
            }
        };
        Ok(prints.iter().zip(candidates).map(decide).collect())
    }

    /// The candidates of each fingerprint, and whether few of all rows have a copy.
    fn candidates(&self, prints: &[&RowPrint], name_column: Option<usize>) -> Result<(Vec<Candidates>, bool)> {
        let layout = self.layout()?;
        let columns =
            layout.recover(prints[0].columns, &prints.iter().map(|print| print.content).collect(), &self.sheet)?;
        let columns = columns.unwrap_or_else(|| layout.named(&layout.content));
        let mut lost_anchors = HashSet::<u64>::from_iter(prints.iter().filter_map(|print| print.anchor));
        let name_of =
            |print: &RowPrint| print.name.map(|name| name.cell as u32).filter(|&it| it != 0 && name_column.is_some());
        let mut by_content = HashMap::<u64, Vec<usize>>::from_iter(prints.iter().map(|it| (it.content, Vec::new())));
        let mut by_name =
            HashMap::<u32, Vec<usize>>::from_iter(prints.iter().filter_map(|it| Some((name_of(it)?, Vec::new()))));
        let mut contents = Vec::new();
        for (index, row) in self.sheet.rows().enumerate() {
            let row = row?;
            let content = columns.content_hash(&row);
            by_content.entry(content).and_modify(|rows| rows.push(index));
            if let Some(column) = name_column {
                let name = short(row[column].exact);
                by_name.entry(name).and_modify(|rows| rows.push(index));
                lost_anchors.remove(&anchor(name, content));
            }
            contents.push(content);
        }
        let copies = counts(contents.into_iter()).into_values().filter(|&count| count > 1).sum::<usize>();
        let by_content =
            HashMap::<u64, Arc<[usize]>>::from_iter(by_content.into_iter().map(|(key, rows)| (key, rows.into())));
        let of_print = |print: &&RowPrint| Candidates {
            same_content: by_content[&print.content].clone(),
            same_name: name_of(print).map(|name| by_name[&name].clone()),
            is_anchored: print.anchor.is_some_and(|anchor| !lost_anchors.contains(&anchor)),
        };
        Ok((prints.iter().map(of_print).collect(), ROWS_PER_COPY * copies <= self.sheet.len()))
    }
}

/// Whether the rows have been renumbered, so that their names no longer say which row is which. That shows in rows that
/// are still there while their names have gone to others, or in most rows having lost their names.
fn is_renumbered(prints: &[&RowPrint], candidates: &[Candidates], has_few_copies: bool) -> bool {
    let mut passed_on = 0;
    let mut renamed = 0;
    for (print, Candidates { same_content, same_name, .. }) in prints.iter().zip(candidates) {
        let Some(named) = same_name else { continue };
        if !same_content.is_empty() && named.iter().all(|row| same_content.binary_search(row).is_err()) {
            passed_on += usize::from(print.is_unique && !named.is_empty());
            // A name that is gone may have gone with its row, and left copies of the row behind.
            renamed += usize::from(!named.is_empty() || (print.is_unique && has_few_copies));
        }
    }
    passed_on > usize::from(!has_few_copies) || (renamed > 1 && 2 * renamed > prints.len())
}

impl Originals for RowFinder {
    fn fingerprints(&self, examples: &[usize]) -> Result<Vec<String>> {
        let layout = self.layout()?;
        let hashes = get_or_compute(&self.hashes, || self.hash_rows(layout))?;
        let columns = layout.checksum(&layout.content);
        let last = hashes.last().filter(|_| layout.name.is_some_and(|column| layout.counters.contains(&column)));
        let tagged = |column: usize, cell: u32| Tagged { tag: layout.tag(column), cell: cell.into() };
        let print = |row: &RowHashes| RowPrint {
            columns,
            content: row.content,
            name: layout.name.map(|column| tagged(column, row.name)),
            keys: layout.keys.iter().zip(row.keys).map(|(&column, cell)| tagged(column, cell)).collect(),
            is_unique: row.copies == 1,
            has_telling_keys: row.has_telling_keys,
            has_spare_key: row.has_spare_key,
            anchor: last.map(|last| anchor(last.name, last.content)),
            is_fragile: row.is_fragile,
            has_id: self.sheet.id.is_some(),
        };
        Ok(examples.iter().map(|&example| print(&hashes[example]).to_string()).collect())
    }

    fn find(&self, wanted: &[(&str, Option<usize>)]) -> Result<Vec<Match>> {
        let mut by_layout = BTreeMap::<_, Vec<(usize, RowPrint)>>::new();
        for (index, print) in wanted.iter().enumerate().filter_map(|(i, (text, _))| Some((i, RowPrint::parse(text)?))) {
            by_layout.entry(print.layout()).or_default().push((index, print));
        }
        let mut matches = vec![Match::Gone; wanted.len()];
        let coarse = OnceLock::new();
        for alike in by_layout.into_values() {
            let found = self.find_alike(&Vec::from_iter(alike.iter().map(|(_, print)| print)), &coarse)?;
            alike.iter().zip(found).for_each(|((index, _), found)| matches[*index] = found);
        }
        Ok(matches)
    }

    fn cells(&self, examples: &[usize], columns: &[&str]) -> Result<Option<Vec<Vec<String>>>> {
        self.sheet.cells(examples, columns)
    }
}

fn anchor(name: u32, content: u64) -> u64 {
    short(combine(name.into(), content)).into()
}

fn counts<T: Hash + Eq>(values: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}

fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}
