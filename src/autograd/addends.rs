//! What the backward pass has yet to add up into a gradient.
//!
//! A gradient that is only another one scaled, padded, repeated or summed stays a description until it is needed. Then
//! one kernel builds and adds all the addends of a tensor, and the short sums of all parameters share their launches.

use std::ops::Range;

use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::addition::{MAX_TERMS, Placed, add_up};
use crate::kernels::reduce::PendingSum;

/// Addends longer than this are added as they come: keeping them would take much memory, and save little time.
const MAX_KEPT_LEN: usize = 1 << 18;

/// One op's contribution to the gradient of one of its inputs.
pub(super) enum Addend {
    Placed(Placed),
    Summed(PendingSum),
}

impl From<Buffer> for Addend {
    fn from(buffer: Buffer) -> Self {
        Self::Placed(Placed::scaled(buffer, 1.0))
    }
}

impl From<Placed> for Addend {
    fn from(placed: Placed) -> Self {
        Self::Placed(placed)
    }
}

impl From<PendingSum> for Addend {
    fn from(sum: PendingSum) -> Self {
        sum.as_buffer().cloned().map_or(Self::Summed(sum), Self::from)
    }
}

impl Addend {
    /// The sum along the middle axis of `[outer, len, inner]`.
    pub fn sum(source: &Buffer, shape: [usize; 3]) -> Result<Self> {
        PendingSum::new(source, shape).map(Self::from)
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Placed(placed) => placed.len(),
            Self::Summed(sum) => sum.len(),
        }
    }

    fn pending(&self) -> Option<&PendingSum> {
        match self {
            Self::Placed(_) => None,
            Self::Summed(sum) => Some(sum),
        }
    }
}

/// The addends of one tensor's gradient so far.
#[derive(Default)]
pub(super) struct Addends(Vec<Addend>);

impl Addends {
    pub fn push(&mut self, addend: Addend) -> Result<()> {
        let most = if addend.len() > MAX_KEPT_LEN { 2 } else { MAX_TERMS };
        self.0.push(addend);
        if self.0.len() == most {
            self.0 = Vec::from_iter(std::mem::take(self).total()?.map(Addend::from));
        }
        Ok(())
    }

    /// The gradient, or `None` if there are no addends.
    pub fn total(self) -> Result<Option<Buffer>> {
        let sums = PendingSum::finish_all(&Vec::from_iter(self.pending()))?;
        self.total_with(&mut sums.into_iter())
    }

    /// The total of each.
    pub fn totals(all: Vec<Self>) -> Result<Vec<Option<Buffer>>> {
        let mut sums = PendingSum::finish_all(&Vec::from_iter(all.iter().flat_map(Self::pending)))?.into_iter();
        all.into_iter().map(|addends| addends.total_with(&mut sums)).collect()
    }

    /// Writes each total, which is zero without addends, to its range of `target`. A sum that is a whole gradient goes
    /// there without a copy.
    pub fn write_totals(all: Vec<(Self, Range<usize>)>, target: &Buffer) -> Result<()> {
        let (sums, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(addends, _)| matches!(addends.0[..], [Addend::Summed(_)]));
        let placed = sums.iter().flat_map(|(addends, range)| addends.pending().map(|sum| (sum, range.start)));
        PendingSum::finish_into(&Vec::from_iter(placed), target)?;
        let (others, ranges): (Vec<_>, Vec<_>) = others.into_iter().unzip();
        for (total, range) in Self::totals(others)?.into_iter().zip(ranges) {
            let own = target.view(range.start, range.len());
            match total {
                Some(total) => own.copy_from(&total),
                None => own.clear(),
            }
        }
        Ok(())
    }

    fn pending(&self) -> impl Iterator<Item = &PendingSum> {
        self.0.iter().filter_map(Addend::pending)
    }

    /// Takes the results of its pending sums from the front of `sums`.
    fn total_with(self, sums: &mut impl Iterator<Item = Buffer>) -> Result<Option<Buffer>> {
        let terms = Vec::from_iter(self.0.into_iter().filter_map(|addend| match addend {
            Addend::Placed(placed) => Some(placed),
            Addend::Summed(_) => sums.next().map(|sum| Placed::scaled(sum, 1.0)),
        }));
        (!terms.is_empty()).then(|| add_up(&terms)).transpose()
    }
}
