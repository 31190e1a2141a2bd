//! The directions in which a square grid of patches, or one sequence of parts, can be read.

use crate::Result;
use crate::nn::Builder;

/// Where the predicted parts lie, seen from their context.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    /// The paper's direction: down each column of an image, or onward through a text.
    Down,
    Up,
    Right,
    Left,
}

impl Direction {
    pub const PUBLISHED: &[Self] = &[Self::Down];
    const ALL: &[Self] = &[Self::Down, Self::Up, Self::Right, Self::Left];

    /// All directions of an encoder of this shape. A single sequence is read onward and backward.
    pub fn all([sequences, ..]: [usize; 3]) -> &'static [Self] {
        if sequences == 1 { &Self::ALL[..2] } else { Self::ALL }
    }

    /// Stacks the parameters of the other `directions` on those of `Down`, which is the first. `declare` makes the
    /// layers of one direction from its prefix. The layers that were made for `Down` then serve all at once.
    pub fn declare_others<T>(
        directions: &[Self],
        builder: &mut Builder,
        declare: impl Fn(&mut Builder, &str) -> Result<T>,
    ) -> Result<()> {
        directions[1..].iter().map(|direction| direction.prefix()).try_for_each(|prefix| {
            builder.stacked_on(prefix, Self::Down.prefix(), |builder| declare(builder, prefix)).map(drop)
        })
    }

    /// What the names of its parameters start with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Down => "cpc",
            Self::Up => "cpc.up",
            Self::Right => "cpc.right",
            Self::Left => "cpc.left",
        }
    }

    /// The part of an example at one `step` of one of its sequences, which have this `length`. An encoder gives patches
    /// column by column.
    pub fn part_at(self, sequence: usize, step: usize, length: usize) -> usize {
        let (column, row) = match self {
            Self::Down => (sequence, step),
            Self::Up => (sequence, length - 1 - step),
            Self::Right => (step, sequence),
            Self::Left => (length - 1 - step, sequence),
        };
        column * length + row
    }
}
