//! The tf-idf matrix of some texts on the device, and its latent semantic analysis.

use super::OnProgress;
use super::matrix::{Matrix, centred, normalise_columns};
use super::pca::{LARGEST_RANK, OVERSAMPLING, leading_directions, rank_for};
use crate::data::{SparseRows, Terms};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::elementwise::Binary;
use crate::kernels::sparse::Sparse;
use crate::parallel;
use crate::{Error, Key, Result};

const MOST_TERMS: usize = 100_000;
/// Keeps the weights of a model with many classes below 64 MiB.
const MOST_WEIGHTS: usize = 1 << 24;
const TEXTS_AT_ONCE: usize = 256;
const PASSES: usize = 4;
/// A text's coordinate is scaled by its eigenvalue to this power: 0.5 would keep distances, and 0 would whiten.
const COORDINATE_POWER: f64 = 0.4;

/// A sparse matrix of texts by terms, in blocks of texts that each fit the device.
pub struct TermMatrix {
    gpu: Gpu,
    pub terms: Terms,
    blocks: Vec<Block>,
}

/// Some texts' rows, and their transpose.
struct Block {
    texts: usize,
    by_text: Sparse,
    by_term: Sparse,
}

impl TermMatrix {
    /// As many terms as leave room for `outputs` weights each.
    pub fn most_terms(gpu: &Gpu, outputs: usize) -> usize {
        MOST_TERMS.min(MOST_WEIGHTS / outputs).min(room(gpu, outputs).1)
    }

    pub fn new(gpu: &Gpu, terms: Terms, texts: &[&str], outputs: usize, on_progress: &mut OnProgress) -> Result<Self> {
        let (buffer_len, most_rows) = room(gpu, outputs);
        if terms.is_empty() {
            let remedy = "check that this is the right column, or add more texts";
            return Err(Error::input(format!("no word occurs in two texts; {remedy}")));
        }
        let mut blocks = Vec::new();
        let mut rows = SparseRows::new(terms.len());
        for (index, chunk) in texts.chunks(TEXTS_AT_ONCE).enumerate() {
            for bag in parallel::map(chunk, |text| terms.bag(text)) {
                if rows.len() == most_rows || rows.entries().len() + bag.len() > buffer_len / 2 {
                    blocks.push(Block::new(gpu, &std::mem::replace(&mut rows, SparseRows::new(terms.len())))?);
                }
                rows.push(bag);
            }
            on_progress(index * TEXTS_AT_ONCE + chunk.len(), texts.len())?;
        }
        blocks.push(Block::new(gpu, &rows)?);
        Ok(Self { gpu: gpu.clone(), terms, blocks })
    }

    /// Takes a column for each term, and gives each text the weighted sum of its terms' columns.
    pub fn sum_by_text(&self, per_term: &Matrix) -> Result<Matrix> {
        self.gather(&self.gpu.upload(per_term.as_slice())?, per_term.nrows())
    }

    /// Takes a column for each text, and gives each term the weighted sum of the columns of the texts that use it.
    pub fn sum_by_term(&self, per_text: &Matrix) -> Result<Matrix> {
        Ok(Matrix::from_vec(per_text.nrows(), self.terms.len(), self.scatter(per_text)?.read()?))
    }

    /// Takes a column for each text, and multiplies by the dot products of the texts.
    pub fn times_gram(&self, per_text: &Matrix) -> Result<Matrix> {
        self.gather(&self.scatter(per_text)?, per_text.nrows())
    }

    /// Each text's coordinates along the leading principal components, its topics, scaled to unit length.
    pub fn topics(&self, key: Key, on_progress: &mut OnProgress) -> Result<Matrix> {
        let texts = self.blocks.iter().map(|block| block.texts).sum();
        let mut done = 0;
        let mut times_gram = |rows: &Matrix| {
            on_progress(done, PASSES)?;
            done += 1;
            self.times_gram(&centred(rows.clone())).map(centred)
        };
        let topics = leading_directions([rank_for(texts), texts], COORDINATE_POWER, PASSES, key, &mut times_gram)?;
        self.gpu.trim();
        Ok(normalise_columns(topics))
    }

    /// The first `count` of the `topics`, as rows of unit length with a weight for each term.
    pub fn topic_axes(&self, topics: &Matrix, count: usize) -> Result<Matrix> {
        let leading = centred(topics.rows(0, count.min(topics.nrows())).into());
        Ok(normalise_columns(self.sum_by_term(&leading)?.transpose()).transpose())
    }

    /// [`Self::sum_by_text`] of columns with `len` values that are on the device.
    fn gather(&self, per_term: &Buffer, len: usize) -> Result<Matrix> {
        let blocks = self.blocks.iter().map(|block| block.by_text.times(per_term, len)?.read::<f32>());
        let values = blocks.collect::<Result<Vec<_>>>()?.concat();
        Ok(Matrix::from_vec(len, values.len() / len, values))
    }

    /// [`Self::sum_by_term`], with the result left on the device.
    fn scatter(&self, per_text: &Matrix) -> Result<Buffer> {
        let len = per_text.nrows();
        let mut rest = per_text.as_slice();
        let mut sum_over = |block: &Block| {
            let columns;
            (columns, rest) = rest.split_at(block.texts * len);
            block.by_term.times(&self.gpu.upload(columns)?, len)
        };
        let first = sum_over(&self.blocks[0])?;
        self.blocks[1..].iter().try_fold(first, |total, block| Binary::Add.flat(&total, &sum_over(block)?))
    }
}

/// The most elements in a buffer, and the most rows of a sparse product with this many `outputs`.
fn room(gpu: &Gpu, outputs: usize) -> (usize, usize) {
    let buffer_len = gpu.budget().buffer_len.min(1 << 25);
    // The sparse product splits the row of a very common term into several, so an eighth is kept free for the extra
    // rows.
    (buffer_len, buffer_len / outputs.max(LARGEST_RANK + OVERSAMPLING) * 7 / 8)
}

impl Block {
    fn new(gpu: &Gpu, rows: &SparseRows) -> Result<Self> {
        let by_text = Sparse::upload(gpu, rows, 0)?;
        let by_term = Sparse::upload(gpu, &rows.transposed(), 0)?;
        Ok(Self { texts: rows.len(), by_text, by_term })
    }
}
