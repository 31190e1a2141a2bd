//! The directions in which a square grid of patches can be read.

use crate::Result;
use crate::nn::Parts;

/// Where the predicted parts lie, seen from their context.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// The paper's: down each column of an image, or onward through a text.
    Down,
    Up,
    Right,
    Left,
}

impl Direction {
    pub const OTHERS: [Self; 3] = [Self::Up, Self::Right, Self::Left];

    /// What the names of its parameters start with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Down => "cpc",
            Self::Up => "cpc.up",
            Self::Right => "cpc.right",
            Self::Left => "cpc.left",
        }
    }

    /// The same patches, ordered so that each sequence runs in this direction.
    pub fn turn(self, parts: &Parts) -> Result<Parts> {
        if self == Self::Down {
            return Ok(parts.clone());
        }
        let [_, examples, _, side, width] = parts.features.dims("cpc")?;
        let (patches, count) = (side * side, examples * side * side);
        let source = |i: usize| Some((i - i % patches + self.patch_at(i % patches / side, i % side, side)) as u32);
        let turned = parts.features.reshape(&[count, width])?.embedding(&Vec::from_iter((0..count).map(source)))?;
        Ok(Parts { features: turned.reshape(parts.features.shape())?, real: None })
    }

    /// The patch at one `step` of one of its sequences. An encoder gives patches column by column.
    fn patch_at(self, sequence: usize, step: usize, side: usize) -> usize {
        let (column, row) = match self {
            Self::Down => (sequence, step),
            Self::Up => (sequence, side - 1 - step),
            Self::Right => (step, sequence),
            Self::Left => (side - 1 - step, sequence),
        };
        column * side + row
    }
}
