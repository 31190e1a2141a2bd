//! The tf-idf matrix of a pool of texts on the device, and its latent semantic analysis.

use rayon::prelude::*;

use crate::data::{SparseRows, Terms};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::elementwise::Binary;
use crate::kernels::sparse::Sparse;
use crate::model::Frozen;
use crate::nn::{Array, EncoderSpec, NetworkSpec, Pooling, Preprocessing, TERM_WEIGHTS};
use crate::recipes::pool::report;
use crate::recipes::subspace::{
    LARGEST_RANK, Matrix, SPARE_RANK, leading_directions, less_mean, rank_for, unit_columns,
};
use crate::train::Observer;
use crate::{Error, Key, Result};

const MOST_TERMS: usize = 100_000;
/// Keeps the weights of a model with many classes below 64 MiB.
const MOST_WEIGHTS: usize = 1 << 24;
const TEXTS_AT_ONCE: usize = 256;
const PASSES: usize = 4;
/// A text's coordinate is scaled by its eigenvalue to this power: 0.5 would keep distances, and 0 whiten them.
const COORDINATE_POWER: f64 = 0.4;

/// Texts by terms, in blocks of texts that each fit the device.
pub(crate) struct TermMatrix {
    gpu: Gpu,
    pub terms: Terms,
    blocks: Vec<Block>,
}

struct Block {
    texts: usize,
    by_text: Sparse,
    by_term: Sparse,
}

impl TermMatrix {
    pub fn new(gpu: &Gpu, texts: &[&str], classes: usize, observer: &mut Observer) -> Result<Self> {
        let room = gpu.budget().buffer_len.min(1 << 25);
        // The pieces of a very common term's row need room too, hence the margin.
        let most_rows = room / classes.max(LARGEST_RANK + SPARE_RANK) * 7 / 8;
        let terms = Terms::fit(texts, MOST_TERMS.min(MOST_WEIGHTS / classes).min(most_rows));
        if terms.is_empty() {
            let remedy = "check that this is the right column, or add more texts";
            return Err(Error::input(format!("no word occurs in two texts; {remedy}")));
        }
        let (mut blocks, mut rows) = (Vec::new(), SparseRows::new(terms.len()));
        for (index, chunk) in texts.chunks(TEXTS_AT_ONCE).enumerate() {
            for bag in chunk.par_iter().map(|text| terms.bag(text)).collect::<Vec<_>>() {
                if rows.len() == most_rows || rows.entries().len() + bag.len() > room / 2 {
                    blocks.push(Block::new(gpu, &std::mem::replace(&mut rows, SparseRows::new(terms.len())))?);
                }
                rows.push(bag);
            }
            report(observer, "terms", index * TEXTS_AT_ONCE + chunk.len(), texts.len())?;
        }
        blocks.push(Block::new(gpu, &rows)?);
        Ok(Self { gpu: gpu.clone(), terms, blocks })
    }

    /// From a column for each term to a column for each text.
    pub fn per_text(&self, per_term: &Matrix) -> Result<Matrix> {
        self.gather(&self.gpu.upload(per_term.as_slice())?, per_term.nrows())
    }

    /// From a column for each text to a column for each term.
    pub fn per_term(&self, per_text: &Matrix) -> Result<Matrix> {
        Ok(Matrix::from_vec(per_text.nrows(), self.terms.len(), self.scatter(per_text)?.read()?))
    }

    /// Each text's coordinates along the leading principal components, scaled to unit length.
    pub fn coordinates(&self, key: Key, observer: &mut Observer) -> Result<Matrix> {
        let (texts, mut done) = (self.blocks.iter().map(|block| block.texts).sum(), 0);
        let centred = |matrix: Matrix| less_mean(matrix.clone(), &matrix.column_mean());
        let gram_times = |rows: &Matrix| {
            report(observer, "topics", done, PASSES)?;
            done += 1;
            self.gather(&self.scatter(&centred(rows.clone()))?, rows.nrows()).map(centred)
        };
        let coordinates = leading_directions([rank_for(texts), texts], COORDINATE_POWER, PASSES, key, gram_times)?;
        self.gpu.trim();
        Ok(unit_columns(coordinates))
    }

    /// The first `count` of those `coordinates`' topics, as directions among the terms.
    pub fn axes(&self, coordinates: &Matrix, count: usize) -> Result<Matrix> {
        let leading = Matrix::from(coordinates.rows(0, count.min(coordinates.nrows())));
        let mean = leading.column_mean();
        Ok(unit_columns(self.per_term(&less_mean(leading, &mean))?.transpose()).transpose())
    }

    /// What gives [`per_text`](Self::per_text) for any text.
    pub fn encoder(&self, per_term: &Matrix) -> Frozen {
        let (preprocessing, (width, terms)) = (Preprocessing::Terms(self.terms.clone()), per_term.shape());
        let table = Array { shape: vec![1, terms, width], values: per_term.as_slice().into() };
        let network = NetworkSpec { preprocessing, encoder: EncoderSpec::Bag { width }, pooling: Pooling::Mean };
        Frozen { network, arrays: [(TERM_WEIGHTS.into(), table)].into() }
    }

    fn gather(&self, per_term: &Buffer, len: usize) -> Result<Matrix> {
        let blocks = self.blocks.iter().map(|block| block.by_text.times(per_term, len)?.read::<f32>());
        let values = blocks.collect::<Result<Vec<_>>>()?.concat();
        Ok(Matrix::from_vec(len, values.len() / len, values))
    }

    fn scatter(&self, per_text: &Matrix) -> Result<Buffer> {
        let (len, mut rest) = (per_text.nrows(), per_text.as_slice());
        let mut share = |block: &Block| {
            let own;
            (own, rest) = rest.split_at(block.texts * len);
            block.by_term.times(&self.gpu.upload(own)?, len)
        };
        let first = share(&self.blocks[0])?;
        self.blocks[1..].iter().try_fold(first, |total, block| Binary::Add.flat(&total, &share(block)?))
    }
}

impl Block {
    fn new(gpu: &Gpu, rows: &SparseRows) -> Result<Self> {
        let (by_text, by_term) = (Sparse::upload(gpu, rows, 0)?, Sparse::upload(gpu, &rows.transposed(), 0)?);
        Ok(Self { texts: rows.len(), by_text, by_term })
    }
}
