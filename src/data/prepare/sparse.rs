//! A sparse matrix on the host, stored by rows.

use bytemuck::{Pod, Zeroable};

/// One value of a sparse row. `Entry` in `sparse/product.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// Its column.
    pub column: u32,
    /// Its value.
    pub value: f32,
}

/// A matrix in compressed sparse row (CSR) form, such as the words of each text or the neighbours of each example.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows {
    columns: usize,
    /// Where each row starts in `entries`, and where the last one ends.
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl SparseRows {
    /// A matrix with no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { columns, starts: vec![0], entries: Vec::new() }
    }

    /// Adds a row. The matrix widens to hold its entries.
    pub fn push(&mut self, row: impl IntoIterator<Item = Entry>) {
        for entry in row {
            self.columns = self.columns.max(entry.column as usize + 1);
            self.entries.push(entry);
        }
        self.starts.push(self.entries.len());
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The entries of each row.
    pub fn rows(&self) -> impl Iterator<Item = &[Entry]> {
        self.starts.windows(2).map(|ends| &self.entries[ends[0]..ends[1]])
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The transpose. It is built by a counting sort, so the entries of each new row are in order of column.
    pub(crate) fn transposed(&self) -> Self {
        let mut starts = vec![0; self.columns + 1];
        self.entries.iter().for_each(|entry| starts[entry.column as usize + 1] += 1);
        (0..self.columns).for_each(|column| starts[column + 1] += starts[column]);
        let mut entries = vec![Entry::default(); self.entries.len()];
        let mut next = starts.clone();
        for (index, row) in self.rows().enumerate() {
            for &Entry { column, value } in row {
                entries[next[column as usize]] = Entry { column: index as u32, value };
                next[column as usize] += 1;
            }
        }
        Self { columns: self.len(), starts, entries }
    }
}
