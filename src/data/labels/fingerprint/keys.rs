//! Finds rows by their keys, the cells of the few most varied columns, after columns were renamed, removed, rounded or
//! rewritten.

use std::collections::{HashMap, HashSet};

use super::digits::combine;
use super::layout::{Layout, short};
use super::row_print::RowPrint;
use super::sheet::Sheet;
use crate::Result;

/// The coarse hashes of all cells of a sheet.
pub struct CoarseCells {
    width: usize,
    cells: Vec<u32>,
}

/// Pairs of a key's index in the fingerprints and the column that holds it today.
type Mapping = [(usize, usize)];

impl CoarseCells {
    pub fn of(sheet: &Sheet) -> Result<Self> {
        let mut cells = Vec::new();
        for row in sheet.rows() {
            cells.extend(row?.iter().map(|cell| short(cell.coarse)));
        }
        Ok(Self { width: sheet.names.len().max(1), cells })
    }

    /// For each of these fingerprints, which share a layout, the rows that agree with it in all keys that are left.
    pub fn find(&self, prints: &[&RowPrint], layout: &Layout) -> Vec<Vec<usize>> {
        let mapping = self.map_keys(prints, layout);
        let mut rows = HashMap::<u64, Vec<usize>>::new();
        self.row_keys(&mapping).enumerate().for_each(|(row, keys)| rows.entry(keys).or_default().push(row));
        let keys = &prints[0].keys;
        let is_complete = mapping.len() == keys.len();
        // A key's column that still exists but disagrees may have been rewritten. Or the labeled rows may be gone,
        // while other rows match them in all other keys. So only a row that is identified without that key can be
        // trusted.
        let is_dropped = |key: usize| mapping.iter().all(|&(mapped, _)| mapped != key);
        let disagrees = (0..keys.len()).any(|key| is_dropped(key) && layout.tagged(keys[key].tag).next().is_some());
        // The share of rows that share their keys with another row estimates how often a row of other data would find a
        // match here. With fewer keys than were written, the fingerprints must agree far more often than that.
        let twins = rows.values().filter(|rows| rows.len() > 1).map(Vec::len).sum::<usize>();
        let by_chance = twins as f64 / (self.cells.len() / self.width) as f64;
        let is_convincing = self.agreeing(prints, &mapping) as f64 / prints.len() as f64 > 0.5 + by_chance;
        // Rows that differed only in a column that is gone are copies now.
        let contents = |row: usize| layout.content.iter().map(move |&column| self.cells[row * self.width + column]);
        let are_copies = |rows: &[usize]| rows.iter().all(|&row| contents(row).eq(contents(rows[0])));
        let rows_of = |print: &&RowPrint| {
            let found = rows.get(&print_keys(print, &mapping));
            let found = found.filter(|_| print.has_telling_keys && (print.has_spare_key || !disagrees));
            let is_clear =
                |found: &&Vec<usize>| is_complete || (is_convincing && (!print.is_unique || are_copies(found)));
            found.filter(is_clear).cloned().unwrap_or_default()
        };
        prints.iter().map(rows_of).collect()
    }

    /// Each key takes the column of its name, or else any other column, if most of the fingerprints that agreed so far
    /// still do.
    fn map_keys(&self, prints: &[&RowPrint], layout: &Layout) -> Vec<(usize, usize)> {
        let keys = &prints[0].keys;
        let mut mapping = Vec::new();
        let mut agreed = prints.len();
        for is_by_name in [true, false] {
            for (key, tagged) in keys.iter().enumerate() {
                let is_free = |&column: &usize| mapping.iter().all(|&(mapped, taken)| mapped != key && taken != column);
                let columns = (0..self.width).filter(|&it| !is_by_name || layout.tag(it) == tagged.tag).filter(is_free);
                let agreement = |column| (self.agreeing(prints, &[&mapping[..], &[(key, column)]].concat()), column);
                if let Some((count, column)) = columns.map(agreement).max().filter(|(count, _)| 2 * count > agreed) {
                    mapping.push((key, column));
                    agreed = count;
                }
            }
        }
        mapping
    }

    /// How many of the fingerprints agree with some row.
    fn agreeing(&self, prints: &[&RowPrint], mapping: &Mapping) -> usize {
        let mut unseen = HashSet::<u64>::from_iter(prints.iter().map(|print| print_keys(print, mapping)));
        self.row_keys(mapping).for_each(|keys| _ = unseen.remove(&keys));
        prints.iter().filter(|print| !unseen.contains(&print_keys(print, mapping))).count()
    }

    fn row_keys(&self, mapping: &Mapping) -> impl Iterator<Item = u64> {
        self.cells.chunks(self.width).map(|row| mapping.iter().map(|&(_, column)| row[column].into()).fold(0, combine))
    }
}

fn print_keys(print: &RowPrint, mapping: &Mapping) -> u64 {
    mapping.iter().map(|&(key, _)| print.keys[key].cell).fold(0, combine)
}
