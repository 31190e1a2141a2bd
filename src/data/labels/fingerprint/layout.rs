//! Which columns go into a row's fingerprint, and which of today's columns went into an earlier fingerprint.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::digits::{combine, shorten};
use super::row_print::{CELL_DIGITS, COLUMNS_DIGITS, CONTENT_DIGITS, MOST_KEYS, TAG_DIGITS};
use super::sheet::{Row, Sheet};
use crate::Result;
use crate::data::columns::is_named_like_an_id;
use crate::ordering::OrderBy;

/// The columns are judged by the first rows, up to this many rows and this many cells.
const SAMPLE_ROWS: usize = 2000;
const SAMPLE_CELLS: usize = 2_000_000;
/// With fewer rows, a column may look like a counter by chance.
const FEWEST_COUNTED: usize = 5;
/// In a wider table, trying all pairs of columns would take long, and give false hits.
const MOST_PAIRED_COLUMNS: usize = 200;

pub struct Layout {
    /// The hash of the name of each column of the sheet.
    name_hashes: Vec<u64>,
    pub content: Vec<usize>,
    pub name: Option<usize>,
    pub keys: Vec<usize>,
    /// The columns that count the rows. Sorting a table or deleting from it often renumbers them.
    pub counters: HashSet<usize>,
}

impl Layout {
    pub fn of(sheet: &Sheet) -> Result<Self> {
        let width = sheet.names.len();
        let sample: Vec<Row> =
            sheet.rows().take(SAMPLE_ROWS.min(SAMPLE_CELLS / width.max(1))).collect::<Result<_>>()?;
        let cells = |column: usize| sample.iter().map(move |row| row[column]);
        let variety =
            |column| HashSet::<u64>::from_iter(cells(column).map(|cell| cell.coarse).filter(|&it| it != 0)).len();
        let varieties = Vec::from_iter((0..width).map(variety));
        let all_differ = |column: &usize| varieties[*column] == sample.len() && Some(*column) != sheet.target;
        let counts = |column: &usize| {
            let integers = cells(*column).map(|cell| cell.integer).collect::<Option<BTreeSet<_>>>().unwrap_or_default();
            let span = integers.first().zip(integers.last()).map(|(least, most)| most.abs_diff(*least));
            sample.len() >= FEWEST_COUNTED && span.is_some_and(|span| span < 2 * sheet.len() as u64)
        };
        let counters = HashSet::from_iter((0..width).filter(all_differ).filter(counts));
        let is_like_an_id = |column: &usize| all_differ(column) && is_named_like_an_id(&sheet.names[*column]);
        let only_names = |column: &usize| counters.contains(column) || is_like_an_id(column);

        // A column that is still blank is likely to be filled in.
        let filled = || sheet.inputs.iter().copied().filter(|&column| varieties[column] > 0);
        let mut content = Vec::from_iter(filled().filter(|column| !only_names(column)));
        if content.iter().all(|&column| varieties[column] == 1) {
            content = filled().collect();
        }
        let others = || (0..width).filter(all_differ).filter(|column| content.binary_search(column).is_err());
        let name = sheet.id.or_else(|| others().min_by_key(|it| (counters.contains(it), !is_like_an_id(it))));
        let mut keys = content.clone();
        keys.order_by_key(|&column| Reverse(varieties[column]));
        keys.truncate(MOST_KEYS);
        let name_hashes = sheet.name_hashes().into_iter().map(|hash| shorten(hash, COLUMNS_DIGITS)).collect();
        Ok(Self { name_hashes, content, name, keys, counters })
    }

    pub fn tag(&self, column: usize) -> u64 {
        shorten(self.name_hashes[column], TAG_DIGITS)
    }

    /// The columns whose names have this tag. Tags are short, so there may be several.
    pub fn tagged(&self, tag: u64) -> impl Iterator<Item = usize> {
        (0..self.name_hashes.len()).filter(move |&column| self.tag(column) == tag)
    }

    pub fn checksum(&self, columns: &[usize]) -> u64 {
        columns.iter().fold(0, |sum, &column| sum ^ self.name_hashes[column])
    }

    /// These columns, under their present names.
    pub fn named(&self, columns: &[usize]) -> NamedColumns {
        NamedColumns(columns.iter().map(|&column| (column, self.name_hashes[column])).collect())
    }

    /// The columns behind the fingerprints that have this `checksum` and these `contents`, under the names that they
    /// had then. Returns `None` if one of the columns has been removed, or too much has changed.
    pub fn recover(&self, checksum: u64, contents: &HashSet<u64>, sheet: &Sheet) -> Result<Option<NamedColumns>> {
        if let Some(columns) = self.columns_with(checksum) {
            return Ok(Some(self.named(&columns)));
        }
        // If one column was renamed, the checksum gives the hash of its old name. The rows show which column it was.
        let mut columns = self.named(&self.content);
        let change = checksum ^ self.checksum(&self.content);
        let mut hits = vec![0; columns.0.len()];
        for row in sheet.rows() {
            let row = row?;
            let sum = columns.content_hash(&row);
            for (&(column, name), hits) in columns.0.iter().zip(&mut hits) {
                let [now, then] = [name, name ^ change].map(|name| combine(name, row[column].exact));
                *hits +=
                    usize::from(contents.contains(&shorten(sum.wrapping_sub(now).wrapping_add(then), CONTENT_DIGITS)));
            }
        }
        let Some(renamed) = (0..hits.len()).filter(|&index| hits[index] > 0).max_by_key(|&index| hits[index]) else {
            return Ok(None);
        };
        columns.0[renamed].1 ^= change;
        Ok(Some(columns))
    }

    /// The columns whose present names have this `checksum`. They may be today's content columns without a block that
    /// was inserted, or differ from the content columns in up to four columns, or be any four columns.
    fn columns_with(&self, checksum: u64) -> Option<Vec<usize>> {
        let inserted = checksum ^ self.checksum(&self.content);
        let mut starts = HashMap::from([(0, 0)]);
        let mut before = 0;
        for (end, &column) in (1..).zip(&self.content) {
            before ^= self.name_hashes[column];
            starts.insert(before, end);
            if let Some(&start) = starts.get(&(before ^ inserted)) {
                return Some([&self.content[..start], &self.content[end..]].concat());
            }
        }
        // Two sets of up to two columns each make up the difference, so each set is tried in turn, and its partner is
        // looked up.
        let width = self.name_hashes.len();
        let pairs = (0..width).filter(|_| width <= MOST_PAIRED_COLUMNS).flat_map(|a| (0..a).map(move |b| vec![a, b]));
        let sets = Vec::from_iter([Vec::new()].into_iter().chain((0..width).map(|column| vec![column])).chain(pairs));
        let by_checksum =
            HashMap::<u64, &Vec<usize>>::from_iter(sets.iter().rev().map(|set| (self.checksum(set), set)));
        [&self.content[..], &[]].into_iter().find_map(|start| {
            let difference = checksum ^ self.checksum(start);
            let (one, other) =
                sets.iter().find_map(|set| Some((set, by_checksum.get(&(difference ^ self.checksum(set)))?)))?;
            let mut columns = BTreeSet::from_iter(start.iter().copied());
            for &column in one.iter().chain(*other) {
                if !columns.remove(&column) {
                    columns.insert(column);
                }
            }
            Some(columns.into_iter().collect())
        })
    }
}

/// Columns of a sheet, each with a hash of its name.
pub struct NamedColumns(Vec<(usize, u64)>);

impl NamedColumns {
    pub fn content_hash(&self, row: &Row) -> u64 {
        let of_cell = |&(column, name): &(usize, u64)| combine(name, row[column].exact);
        shorten(self.0.iter().map(of_cell).fold(0, u64::wrapping_add), CONTENT_DIGITS)
    }
}

/// As much of a cell's hash as a fingerprint holds.
pub fn short(hash: u64) -> u32 {
    shorten(hash, CELL_DIGITS) as u32
}
