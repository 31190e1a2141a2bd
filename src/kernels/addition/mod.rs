//! Adding several terms in one pass, each of which may be scaled, padded with zeros or repeated on the way.

mod cpu;
pub(super) mod wgsl;

use super::elementwise::Binary;
use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// The most terms of one addition. Their sizes must fit a launch's parameters.
pub(crate) const MAX_TERMS: usize = 4;

/// A term of `len` elements that is described rather than built. In each of its rows, the `run` columns from `start` on
/// hold the next `period` elements of the source, times `scale` and repeated to fill the run. The rest is zero.
pub(crate) struct Placed {
    source: Buffer,
    scale: f32,
    len: usize,
    row: usize,
    start: usize,
    run: usize,
    period: usize,
}

impl Placed {
    /// `scale` times the source.
    pub fn scaled(source: Buffer, scale: f32) -> Self {
        let len = source.len();
        Self { source, scale, len, row: len, start: 0, run: len, period: len }
    }

    /// A source `[rows, run]`, as the columns from `start` on of `[rows, row]`.
    pub fn padded(source: Buffer, [rows, row]: [usize; 2], start: usize, run: usize) -> Self {
        assert!(source.len() == rows * run && start + run <= row, "the source must fit the columns");
        Self { source, scale: 1.0, len: rows * row, row, start, run, period: run }
    }

    /// `scale` times a source `[outer, inner]`, repeated along the middle axis of `[outer, repeats, inner]`.
    pub fn repeated(source: Buffer, [outer, repeats, inner]: [usize; 3], scale: f32) -> Self {
        assert_eq!(source.len(), outer * inner, "the source must fit the other axes");
        let row = repeats * inner;
        Self { source, scale, len: outer * row, row, start: 0, run: row, period: inner }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The source, if the term is no different from it.
    pub fn as_buffer(&self) -> Option<&Buffer> {
        Some(&self.source).filter(|source| source.len() == self.len && self.scale == 1.0)
    }
}

/// The sum of one to [`MAX_TERMS`] terms of one length, added in their order.
pub(crate) fn add_up(terms: &[Placed]) -> Result<Buffer> {
    let gpu = terms[0].source.gpu();
    let len = terms[0].len;
    assert!(terms.len() <= MAX_TERMS && terms.iter().all(|term| term.len == len), "the terms must match");
    match (terms.len(), terms[0].as_buffer(), terms[terms.len() - 1].as_buffer()) {
        (1, Some(only), _) => Ok(only.clone()),
        (2, Some(first), Some(second)) => Binary::Add.flat(first, second),
        _ => {
            let result = gpu.alloc(len)?;
            on_backend!(gpu, add_up(terms, &result))?;
            Ok(result)
        }
    }
}
