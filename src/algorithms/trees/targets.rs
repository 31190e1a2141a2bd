//! What trees learn: numbers, classes or tags, all as outputs whose squared error is to be small.

use crate::algorithms::matrix::Matrix;

/// What each example should be predicted as.
#[derive(Clone, Copy)]
pub enum Targets<'a> {
    Numbers(&'a [f32]),
    /// The class of each example, and the number of classes.
    Classes(&'a [u32], usize),
    /// The tags of each example, and the number of tags.
    Tags(&'a [&'a [u32]], usize),
}

impl<'a> Targets<'a> {
    pub(super) fn outputs(self) -> usize {
        match self {
            Self::Numbers(_) => 1,
            Self::Classes(_, count) | Self::Tags(_, count) => count,
        }
    }

    /// The outputs that are not 0 for this example, and the value that they share.
    pub(super) fn of(self, example: u32) -> (&'a [u32], f64) {
        match self {
            Self::Numbers(values) => (&[0], values[example as usize].into()),
            Self::Classes(classes, _) => (std::slice::from_ref(&classes[example as usize]), 1.0),
            Self::Tags(sets, _) => (sets[example as usize], 1.0),
        }
    }

    /// Calls `visit` with each of those outputs and its value.
    #[inline(always)]
    pub(super) fn each_of(self, example: u32, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Numbers(values) => visit(0, values[example as usize].into()),
            Self::Classes(classes, _) => visit(classes[example as usize] as usize, 1.0),
            Self::Tags(sets, _) => sets[example as usize].iter().for_each(|&tag| visit(tag as usize, 1.0)),
        }
    }

    /// All outputs, with a column for each of the first `count` examples.
    pub fn to_matrix(self, count: usize) -> Matrix {
        let mut all = Matrix::zeros(self.outputs(), count);
        (0..count)
            .for_each(|example| self.each_of(example as u32, |output, value| all[(output, example)] = value as f32));
        all
    }
}
